"""Measures what a live agent costs its caller.

    python benchmarks/live.py

A time is the CPU time of a choice and an update together, as the best of a few repeats. Late
rewards come in a random order, about 100 choices after their own. Compiling starts from an empty
cache, and the first agent also pays for starting the compiler.
"""

import os
import random
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from speed import judge

import tftrun

SIMPLE = [
    "q_learning",
    "ucb",
    "sw_ucb",
    "d_ucb",
    "kalman",
    "thompson",
    "klucb",
    "exp3",
    "cusum_ucb",
]
TARGETS = dict.fromkeys(SIMPLE, 50) | {"auto": 200}
"""In microseconds."""
ARMS = (2, 5, 10)
STEPS = 10_000
REPEATS = 3
LATE_BY = 100
LOG_ROWS = 1_000_000


def seconds(call, *arguments):
    start = time.process_time()
    result = call(*arguments)
    return time.process_time() - start, result


def serve(agent, late_by):
    rng = random.Random(0)
    rates = {arm: rng.uniform(0.1, 0.5) for arm in agent.arms}
    waiting = []
    for _ in range(STEPS):
        waiting.append(agent.choose())
        if len(waiting) > late_by:
            choice = waiting.pop(int(rng.random() * len(waiting)))
            agent.update(choice, rng.random() < rates[choice.arm])


def microseconds(agent, late_by):
    return min(seconds(serve, agent, late_by)[0] for _ in range(REPEATS)) / STEPS * 1e6


def steps():
    worst = {}
    print(f"{'':12}{'arms':>5}{'to make, s':>12}{'at once, µs':>13}{'late, µs':>10}")
    for name in TARGETS:
        for count in ARMS:
            making, agent = seconds(tftrun.make_agent, f"agent={name}", list(range(count)))
            prompt, late = microseconds(agent, 0), microseconds(agent, LATE_BY)
            worst[name] = max(worst.get(name, 0), prompt, late)
            print(f"{name:12}{count:5}{making:12.1f}{prompt:13.1f}{late:10.1f}")
    for name, most in TARGETS.items():
        judge(f"{name}, µs at worst", worst[name], most=most)


def logs_and_files(folder):
    rng = np.random.default_rng(0)
    actions = rng.integers(10, size=LOG_ROWS)
    log = pd.DataFrame({"action": actions, "reward": 1.0 * (rng.random(LOG_ROWS) < actions / 50)})
    for name in ("thompson", "auto"):
        agent = tftrun.make_agent(f"agent={name}", list(range(10)))
        starting, _ = seconds(agent.warm_start, log)
        saving, _ = seconds(agent.save, folder / name)
        loading, _ = seconds(tftrun.load_agent, folder / name)
        print(
            f"{name}, 10 arms: {starting:.1f} s for a log of {LOG_ROWS:,} rows, "
            f"{saving * 1e3:.0f} ms to save, {loading * 1e3:.0f} ms to load, "
            f"{(folder / name).stat().st_size / 1e3:,.0f} kB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TFTRUN_CACHE"] = scratch
        steps()
        logs_and_files(Path(scratch))
