# The trusting agents' filter and rule, with no queries.
defaults:
  - kalman
  - _self_
