# Q-learning that draws its action first, and publishes it as its policy.
defaults:
  - explore: epsilon
  - _self_

_target_: tftrun.agents.newcomb.Committed
alpha: 0.1
