"""Times whole commands with and without lanes, in one run and on one core. Linux only.

    python benchmarks/lanes.py

The first command of each pair finds nothing compiled. The warm time is the best of two more.
"""

import tempfile

from speed import EXPERIMENT, one_core, process_seconds

GRID = "agent.alpha=0.03,0.1,0.2,0.4 agent.explore.c=0.3,0.7,1.5"
CASES = {
    "The README's four cells": "agent=q_learning,kalman drift=periodic,random_walk",
    "One cell, 170,000 runs × 1,300 steps": f"{EXPERIMENT} runs=170000 steps=1300",
    "12 cells, 5,000 × 4,300": f"{EXPERIMENT} {GRID} runs=5000 steps=4300",
    "Kalman, 7 arms, 70,000 × 1,300": "drift=jumps agent=kalman env.arms=7 runs=70000 steps=1300",
    "klUCB, 20,000 × 1,300": "env=bernoulli drift=jumps agent=klucb runs=20000 steps=1300",
}
WITH_LANES = "import tftrun.__main__"
WITHOUT_LANES = (
    f"from tftrun.engine import block; block.suits_lanes = lambda *_: False; {WITH_LANES}"
)


def cold_and_warm(program, overrides):
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for turn in range(3):
            words = ["-c", program, "-m", *overrides.split(), "workers=1", f"out=results{turn}"]
            times.append(process_seconds(words, folder, cache=folder))
    return times[0], min(times[1:])


if __name__ == "__main__":
    print("| | Cold, s | Gain | Warm, s | Gain |\n|---|--:|--:|--:|--:|")
    with one_core():
        for name, overrides in CASES.items():
            without = cold_and_warm(WITHOUT_LANES, overrides)
            within = cold_and_warm(WITH_LANES, overrides)
            pairs = zip(without, within, strict=True)
            cells = [f"{new:.1f} | {old / new:.2f}" for old, new in pairs]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
