# A coordination game against a copy of the agent's own policy.
defaults:
  - newcomb
  - _self_

payoffs: [[2, 0], [0, 1]]
