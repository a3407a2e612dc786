"""Compares tftrun with the same experiment written by hand, in one run and on one core.

    python benchmarks/speed.py

Each figure is the best of a few repeats, after a warm-up that compiles. tftrun's time is that of
a whole `tftrun.run` call: composing the config, playing, and storing the results.
"""

import resource
import subprocess
import sys
import tempfile
import time

import rivals

import tftrun

EXPERIMENT = "drift=random_walk agent=q_learning agent/explore=ucb"


def with_tftrun(runs, steps):
    with tempfile.TemporaryDirectory() as out:
        results = tftrun.run(f"{EXPERIMENT} runs={runs} steps={steps} workers=1 out={out}")
        return [results.one().runs.regret], None


def timed(function, *args):
    start = time.perf_counter()
    result = function(*args)
    return time.perf_counter() - start, result


def compare(runs, steps):
    print(f"{runs:,} runs × {steps:,} steps")
    base = None
    for function in (rivals.with_numpy, rivals.with_fused_numba, with_tftrun):
        function(10, 1000)
        seconds, (rows, _) = min(
            (timed(function, runs, steps) for _ in range(3)), key=lambda r: r[0]
        )
        base = base or seconds
        print(
            f"  {function.__name__[5:]:12} {runs * steps / seconds / 1e6:6.1f} M steps/s"
            f"  {base / seconds:5.1f} × NumPy   mean regret {rows[0].mean():.1f}"
        )


def command(overrides):
    with tempfile.TemporaryDirectory() as out:
        words = [sys.executable, "-m", "tftrun", *overrides.split(), f"out={out}"]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    command(f"{EXPERIMENT} runs=20000 steps=1000")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")
    print(f"A small warm command: {timed(command, f'{EXPERIMENT} runs=100')[0]:.1f} s")
    compare(20_000, 1_000)
