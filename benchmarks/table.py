"""Times every family and kind of agent, and every interface. Linux only.

    python benchmarks/table.py [agents] [interfaces]

All play on one core, and all times include storing the results. The cache of kernels starts empty.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from diagnose import table
from speed import one_core, process_seconds, with_tftrun

WALK = "drift=random_walk"
AGENTS = {
    "Q-learning with UCB, 4 arms": (f"{WALK} agent/explore=ucb", 7000, 1300),
    "The same, 13 arms": (f"{WALK} agent/explore=ucb env.arms=13", 2000, 1300),
    "The same, 90 arms": (f"{WALK} agent/explore=ucb env.arms=90", 300, 1300),
    "The same, periodic drift": ("drift=periodic agent/explore=ucb", 7000, 1300),
    "The same, `metrics=tft`": (f"{WALK} agent/explore=ucb metrics=tft", 3000, 1300),
    "The same, late rewards": (f"{WALK} agent/explore=ucb env.delay=17", 5000, 1300),
    "Sliding window": (f"{WALK} agent=sw_ucb", 5000, 1300),
    "Kalman": (f"{WALK} agent=kalman", 7000, 1300),
    "Thompson, Beta": ("env=bernoulli drift=jumps agent=d_ts", 1000, 1300),
    "klUCB": ("env=bernoulli drift=jumps agent=klucb", 1000, 1300),
    "EXP3.S": ("env=bernoulli drift=jumps agent=exp3s", 2000, 1300),
    "CUSUM": ("drift=jumps agent=cusum_ucb", 3000, 1300),
    "GLR": ("env=bernoulli drift=jumps agent=glr_klucb", 200, 4300),
    "ADWIN": ("drift=jumps agent=adr_ts", 1000, 1300),
    "`auto`": ("drift=jumps agent=auto", 100, 1300),
    "Causal information": (f"{WALK} agent=kalman agent/explore=ciy", 1000, 1300),
    "Advice": (f"env=advised {WALK} agent=trusting", 700, 1300),
    "Grafting": ("env=seasonal drift=periodic agent=grafting", 500, 1300),
    "Game, policy regression": ("env=damascus agent=policy_regression", 1000, 1300),
    "Game, infra-Bayesian": ("env=newcomb agent=infrabayes", 400, 1300),
    "Linear bandit": (f"env=linear {WALK} agent=lin_ucb", 400, 1300),
    "Episodic Q-learning": ("env=episodic drift=periodic agent=tabular_q", 200, 13_000),
    "MDP, SDAR": ("env=mdp drift=periodic agent=sdar", 400, 130),
    "Gymnasium": ("env=gym agent=tabular_q", 7, 1300),
    "Your agent, compiled": (f"{WALK} agent=own_agents.CompiledGreedy", 5000, 1300),
    "Your agent, plain Python": (f"{WALK} agent=own_agents.Greedy", 170, 1300),
}
"""Each with the runs and steps of its large size."""
SMALL = 20, 300
LIVE = """
import tftrun
agent = tftrun.make_agent("agent=sw_ucb", list("abcde"))
for step in range({}):
    agent.update(agent.choose(), step % 3)
"""


def seconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def agents(folder):
    print("| | First use, s | Small, ms | Large: runs × steps | Million steps a second |")
    print("|---|--:|--:|--:|--:|")
    with_tftrun(*SMALL, "agent=constant")  # starts the compiler
    for name, (overrides, runs, steps) in AGENTS.items():
        first, *small = (seconds(with_tftrun, *SMALL, overrides) for _ in range(4))
        large = min(seconds(with_tftrun, runs, steps, overrides) for _ in range(3))
        speed = runs * steps / large / 1e6
        when_small = f"{first:.1f} | {min(small) * 1e3:.0f}"
        print(f"| {name} | {when_small} | {runs:,} × {steps:,} | {speed:.2g} |", flush=True)


def interfaces(folder):
    """Each is a process of its own: cold with nothing compiled, and then warm."""
    print("| Seconds | Cold | Warm |\n|---|--:|--:|")
    small = f"{WALK} agent=sw_ucb,kalman runs=50 workers=1"
    windows, widths = "agent.window=range(10,210,10)", "agent.explore.c=range(0.2,2.2,0.2)"
    large = f"{WALK} agent=sw_ucb {windows} {widths} runs=300 workers=1"
    for rows in (2000, 300_000):
        table(np.random.default_rng(0), rows, arms=5).to_csv(folder / f"{rows}.csv", index=False)

    def script(overrides):
        return ["-c", f"import tftrun; tftrun.run('{overrides} out=OUT').cells"]

    commands = {
        "Command, 2 cells": ["-m", "tftrun", "-m", *small.split(), "out=OUT"],
        "Its report": ["-m", "tftrun", "report"],
        "Command, 200 cells": ["-m", "tftrun", "-m", *large.split(), "out=OUT"],
        "Their report": ["-m", "tftrun", "report"],
        "Python, 2 cells": script(small),
        "Python, 200 cells": script(large),
        "Diagnosis, 2,000 rows": ["-m", "tftrun", "diagnose", "2000.csv", "out=OUT"],
        "Diagnosis, 300,000 rows": ["-m", "tftrun", "diagnose", "300000.csv", "out=OUT"],
        "Live agent, 100 choices": ["-c", LIVE.format(100)],
        "Live agent, 300,000 choices": ["-c", LIVE.format(300_000)],
    }
    for number, (name, words) in enumerate(commands.items()):
        if "report" not in words:  # which finds the last results through the cache
            cache = folder / f"kernels{number}"
        times = []
        for state in ("cold", "warm"):
            line = [word.replace("OUT", f"{state}{number}") for word in words]
            times.append(process_seconds(line, folder, cache))
        print(f"| {name} | {times[0]:.1f} | {times[1]:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, one_core():
        os.environ["TFTRUN_CACHE"] = scratch
        for part in (agents, interfaces):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
