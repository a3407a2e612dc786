# A new agent against the baselines, each tuned for each world.
common: env=heavy_tails points=200

stages:
  contest:
    tune: {runs: 50}  # without this line, every setting is reported
    worlds:
      Sawtooth: drift=sawtooth
      Random walk: drift=random_walk
    agents:
      Curious: agent=curious agent.gain=0.1,0.3,0.9 agent.bonus=0.02,0.06,0.2
      SW-UCB: agent=sw_ucb agent.window=20,80,320 agent.explore.c=0.2,0.6,2
      auto: agent=auto
