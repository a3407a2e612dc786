# Death in Damascus: the agent dies if it goes where Death expects it.
defaults:
  - newcomb
  - _self_

payoffs: [[0, 10], [10, 0]]
