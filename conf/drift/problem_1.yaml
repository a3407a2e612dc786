# Besson's problem 1: one arm changes at a time. Use it with env=bernoulli steps=5000.
_target_: tftrun.drift.tables.Piecewise
means: [[0.3, 0.5, 0.9], [0.3, 0.2, 0.9], [0.3, 0.2, 0.1], [0.7, 0.2, 0.1], [0.7, 0.5, 0.1]]
at: [1000, 2000, 3000, 4000]
