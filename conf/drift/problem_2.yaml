# Besson's problem 2: all arms change together. Use it with env=bernoulli steps=5000.
_target_: tftrun.drift.tables.Piecewise
means: [[0.4, 0.5, 0.9], [0.5, 0.4, 0.7], [0.6, 0.3, 0.5], [0.7, 0.2, 0.3], [0.8, 0.1, 0.1]]
at: [1000, 2000, 3000, 4000]
