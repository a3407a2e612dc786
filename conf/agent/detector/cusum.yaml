# Sums each arm's departures from its early mean.
_target_: tftrun.agents.detectors.Cusum
warm_up: 50  # rewards
margin: 0.1  # in units of reward, as is the threshold
threshold: 10.0
forced: 0.05  # the share of uniform play
restart: local  # or global
