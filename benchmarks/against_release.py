"""Measures this checkout against an earlier commit, in one run and on one core. Linux only.

    python benchmarks/against_release.py [COMMIT]

The default is release 0.1.0. Each version plays in a process of its own, and the two take turns. A
time is that of a whole `tftrun.run` call, and the best of a few after one that compiles.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from speed import EXPERIMENT, judge, one_core

RELEASE = "d2a4d3b"
REPEATS = 3
ROOT = Path(__file__).resolve().parents[1]
CASES = {
    "One cell, 4 arms": (f"{EXPERIMENT} runs=9000", 1),
    "5 arms": (f"{EXPERIMENT} env.arms=5 runs=5000", 1.3),
    "9 arms": (f"{EXPERIMENT} env.arms=9 runs=3000", 1.3),
    "16 arms": (f"{EXPERIMENT} env.arms=16 runs=2000", 1.3),
    "Periodic drift": (f"{EXPERIMENT} drift=periodic runs=5000", 1.7),
    "Several tones": (f"{EXPERIMENT} drift=multi_tone runs=3000", 1.7),
    "metrics=tft": (f"{EXPERIMENT} metrics=tft runs=3000", 1.7),
    "metrics=tft, 300 arms": (f"{EXPERIMENT} metrics=tft env.arms=300 runs=40", 1.7),
    "klUCB": ("env=bernoulli drift=jumps agent=klucb runs=1000", 2.5),
    "auto": ("drift=jumps agent=auto runs=100 steps=2000", 2),
    "GLR, 200,000 steps": ("env=bernoulli agent=glr_klucb runs=1 steps=200000", 5),
    "A plain-Python agent": ("drift=random_walk agent=greedy runs=100", 3),
    "The same, 400 runs": ("drift=random_walk agent=greedy runs=400", 3),
}
"""Each with the ratio that it should reach."""
SERVE = """
import sys, tempfile, time, tftrun
for line in sys.stdin:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        results = tftrun.run(f"{line} workers=1 out={out}", config_dir="own")
        print(time.perf_counter() - start, results.one().runs.regret.mean(), flush=True)
"""


def serve(checkout, folder):
    path = os.pathsep.join([str(checkout), str(ROOT / "benchmarks")])
    environment = os.environ | {"PYTHONPATH": path, "TFTRUN_CACHE": str(folder / "kernels")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", SERVE], cwd=folder, env=environment, **pipes)


def play(server, overrides):
    """The seconds, and the mean regret."""
    print(overrides, file=server.stdin, flush=True)
    return tuple(map(float, server.stdout.readline().split()))


@one_core()
def main(commit, folder):
    earlier = folder / "earlier"
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, earlier], check=True)
    subprocess.run(["git", "checkout", "--quiet", commit], cwd=earlier, check=True)
    option = folder / "own" / "agent" / "greedy.yaml"
    option.parent.mkdir(parents=True)
    option.write_text("_target_: own_agents.Greedy\n")

    with serve(earlier, folder) as before, serve(ROOT, folder) as now:
        for name, (overrides, least) in CASES.items():
            turns = [(play(before, overrides), play(now, overrides)) for _ in range(1 + REPEATS)]
            (old, old_regret), (new, new_regret) = map(min, zip(*turns[1:], strict=True))
            print(f"{old:.2f} s, now {new:.2f} s; regret {old_regret:.4f}, now {new_regret:.4f}")
            judge(name, old / new, least=least)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else RELEASE, Path(scratch))
