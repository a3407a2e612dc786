# Greedy, but uniform with probability epsilon.
_target_: tftrun.agents.explore.EpsilonGreedy
epsilon: 0.1
final: null  # null keeps it constant
decay_steps: null  # null is the whole run
