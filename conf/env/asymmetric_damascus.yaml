# Death in Damascus, for an agent who would rather die in Aleppo.
defaults:
  - newcomb
  - _self_

payoffs: [[0, 10], [10, 5]]
