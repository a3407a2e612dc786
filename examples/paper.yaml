# A new agent against five tuned baselines: a paper's experiments section.
common: runs=200 steps=4000 points=400 traces=0

stages:
  main:
    tune: {runs: 40}  # each agent has twelve settings, and keeps its best in each world
    worlds:
      Rare jumps: drift=jumps drift.rate=0.001 drift.amplitude=2
      Frequent jumps: drift=jumps drift.rate=0.01 drift.amplitude=2
      Random walk: drift=random_walk drift.q=0.001
      Seasons: drift=periodic drift.period=1000 drift.amplitude=1.5
    agents: &agents
      Wary: agent=wary.Wary agent.memory=30,120,500,2000 agent.threshold=0.35,0.6,1
      SW-UCB: agent=sw_ucb agent.window=30,120,500,2000 agent.explore.c=0.25,0.5,1
      D-UCB: agent=d_ucb agent.discount=0.93,0.98,0.994,0.998 agent.explore.c=0.15,0.35,0.8
      D-TS: >-
        agent=discounted agent/explore=thompson
        agent.discount=0.93,0.98,0.994,0.998 agent.sigma=0.15,0.35,0.8
      CUSUM-UCB: >-
        agent=cusum_ucb agent.detector.warm_up=10 agent.detector.threshold=1,2.5,6
        agent.detector.forced=0.02,0.08 agent.explore.c=0.9,2
      Kalman: agent=kalman agent.q=3e-4,2e-3,0.015,0.1 agent.explore.width=0.6,1.2,2.4

  horizon:  # each arm jumps four times on average, however long the run
    tune: {runs: 20}
    worlds:
      Four jumps an arm: >-
        steps=1000,2000,4000,8000,16000
        drift=jumps drift.rate=${eval:'4 / steps'} drift.amplitude=2
    agents: *agents

  arms:
    tune: {runs: 20}
    worlds:
      Rare jumps: env.arms=2,4,8,16 drift=jumps drift.rate=0.001 drift.amplitude=2
    agents: *agents

  sensitivity:
    worlds:
      Rare jumps: drift=jumps drift.rate=0.001 drift.amplitude=2
      Random walk: drift=random_walk drift.q=0.001
    agents:
      Wary: agent=wary.Wary agent.memory=50,300,2000 agent.threshold=0.3,0.45,0.6,0.9,1.3,2

report:
  title: Forgetting when surprised
  font: serif
  colours: {Wary: black}
  labels: {steps: Horizon T, env.arms: Arms K}
  tables:
    regret: {stage: main}
  figures:
    regret: {stage: main, columns: 4}
    best_arm: {stage: main, y: best_rate, agents: [Wary, Kalman], worlds: [Rare jumps, Seasons]}
    horizon: {stage: horizon, x: steps, log: xy, width: one_column}
    arms: {stage: arms, x: env.arms, log: xy, width: one_column}
    sensitivity: {stage: sensitivity, x: agent.threshold}
