# Information-directed sampling, with the variance-based ratio.
_target_: tftrun.agents.information.InformationDirected
samples: 1000
