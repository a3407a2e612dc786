# One fixed policy.
_target_: tftrun.agents.constant.Constant
policy: null  # a probability for each action; null is uniform
