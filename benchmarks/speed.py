"""Measures tftrun against its rivals and against itself, in one run. Linux only.

    pip install -e '.[benchmark]'
    python benchmarks/speed.py [rivals] [grid] [workers] [scaling] [memory]

Times are the best of a few repeats, taken in turns after a warm-up that compiles. tftrun's time is
that of a whole `tftrun.run` call: composing the config, playing, and storing the results.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial

import tftrun

EXPERIMENT = "drift=random_walk agent=q_learning agent/explore=ucb"


@contextmanager
def one_core():
    """Threads that are started inside, such as JAX's, stay on that core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    yield
    os.sched_setaffinity(0, cores)


def with_tftrun(runs, steps, overrides=EXPERIMENT, workers=1):
    with tempfile.TemporaryDirectory() as out:
        results = tftrun.run(f"{overrides} runs={runs} steps={steps} workers={workers} out={out}")
        table = results.cells if len(results) > 1 else results.one().runs
        return [table.get("regret")], None  # a Gymnasium environment has none


def process_seconds(words, folder, cache):
    """The time that Python takes on these arguments, with its kernels kept in `cache`."""
    environment = os.environ | {"TFTRUN_CACHE": str(cache)}
    line = [sys.executable, *words]
    start = time.perf_counter()
    subprocess.run(line, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def race(entrants, repeats):
    """Each entrant's best time, and its mean regret."""
    best = {}
    for _ in range(repeats):
        for name, play in entrants.items():
            start = time.perf_counter()
            rows, _ = play()
            took = time.perf_counter() - start, float(rows[0].mean())
            best[name] = min(took, best.get(name, took))
    return best


def show(times, steps):
    for name, (seconds, regret) in times.items():
        print(f"  {name:20} {steps / seconds / 1e6:7.2f} M steps/s  regret {regret:,.0f}")


def judge(name, value, least=None, most=None):
    met = value >= least if least else value <= most
    target = f"at least {least}" if least else f"at most {most}"
    print(f"  {name:40} {value:7.2f}   target {target}: {'met' if met else 'MISSED'}")


@one_core()
def rivals():
    from rivals import with_fused_numba, with_jax, with_numpy

    tools = {
        "NumPy": with_numpy,
        "JAX": with_jax,
        "fused numba": with_fused_numba,
        "tftrun": with_tftrun,
    }
    races = (20_000, 1000, 7, {"NumPy": 3, "JAX": 2}), (10, 10**6, 2, {"NumPy": 20})
    for runs, steps, repeats, targets in races:
        print(f"{runs:,} runs × {steps:,} steps, on one core")
        times = race({name: partial(tool, runs, steps) for name, tool in tools.items()}, repeats)
        show(times, runs * steps)
        for name, least in targets.items():
            judge(f"tftrun over {name}", times[name][0] / times["tftrun"][0], least=least)


@one_core()
def grid():
    from rivals import GAINS, WIDTHS, grid_with_plain_jax, grid_with_tuned_jax

    gains, widths = (",".join(map(str, values)) for values in (GAINS, WIDTHS))
    sweep = f"{EXPERIMENT} agent.alpha={gains} agent.explore.c={widths}"
    settings = len(GAINS) * len(WIDTHS)
    tools = {
        "plain JAX": grid_with_plain_jax,
        "tuned JAX": grid_with_tuned_jax,
        "tftrun": partial(with_tftrun, overrides=sweep),
    }
    for runs, steps in (1000, 1000), (100, 10_000), (700, 6000):
        print(f"{settings} settings × {runs:,} runs × {steps:,} steps, on one core")
        times = race({name: partial(tool, runs, steps) for name, tool in tools.items()}, 4)
        show(times, settings * runs * steps)
        for name in ("plain JAX", "tuned JAX"):
            judge(f"tftrun over {name}", times[name][0] / times["tftrun"][0], least=2)


def workers():
    for runs in (200_000, 10**6):
        print(f"{runs:,} runs × 1,000 steps, with the time that workers take to start")
        times = race({n: partial(with_tftrun, runs, 1000, workers=n) for n in (1, 2)}, 2)
        judge("two workers over one", times[1][0] / times[2][0], least=1.7)


@one_core()
def scaling():
    print("Time against that of 20,000 runs × 1,000 steps")
    sizes = {"base": (20_000, 1000), "runs": (200_000, 1000), "steps": (20_000, 10_000)}
    times = race({name: partial(with_tftrun, *size) for name, size in sizes.items()}, 3)
    for name in ("runs", "steps"):
        judge(f"ten times the {name}", times[name][0] / times["base"][0], most=12)


def memory():
    print("Peak memory of the whole command, in GB")
    for size in ("runs=1 steps=1e8", "runs=1e6 steps=1000"):
        with tempfile.TemporaryDirectory() as out:
            words = [*f"{EXPERIMENT} {size} workers=1".split(), f"out={out}"]
            child = subprocess.Popen(
                [sys.executable, "-m", "tftrun", *words], stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        judge(size, usage.ru_maxrss / 1e6, most=1)


if __name__ == "__main__":
    # A child's peak memory counts its parent's, so memory is measured before this one grows.
    parts = {part.__name__: part for part in (memory, rivals, grid, workers, scaling)}
    parser = argparse.ArgumentParser(description="Benchmark tftrun.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    chosen = parser.parse_args().parts or parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part called {min(unknown)}")
    for name, part in parts.items():
        if name in chosen:
            part()
