defaults:
  - _self_
  - env: bandit
  - drift: none
  - agent: q_learning
  - metrics: basic
  - study: null

runs: ${oc.select:env.runs,1000}
steps: ${oc.select:env.steps,1000}
seed: 0
points: 1000   # the most steps that a curve records
traces: 5      # how many runs are kept in detail
log: 0         # how many runs keep every step, in steps.parquet
compile: true  # false plays the same parts as Python, for a debugger
workers: null  # null uses every usable core
out: null      # null names a folder under outputs/ from the command
