# Tests each split of an arm's rewards by its likelihood ratio.
_target_: tftrun.families.bandits.detectors.glr.Glr
changes: 4  # how many to expect, which sets the two nulls
delta: null
forced: null
sigma: 1.0  # the noise, unless rewards lie in [0, 1]
every: 10  # test this often, for the best of the splits this far apart
restart: local  # or global
keep: since_change  # the arm's rewards that outlive an alarm; or nothing
