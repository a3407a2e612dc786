# Every arm equally often.
_target_: tftrun.agents.explore.Uniform
