# Given rows of means, which replace the environment's own.
_target_: tftrun.drift.tables.Piecewise
means: [[1, 0], [0, 1]]
at: [500]  # the next row applies after each of these step counts
