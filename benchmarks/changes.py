"""Measures how often `tftrun diagnose` finds real changes, and how often it lists false ones.

    python benchmarks/changes.py [--files 300] [--seed 0] [WORD ...]

It prints the tables of docs/guide/changes.md. Words keep only the cases whose names have one.
"""

import argparse

import numpy as np
from scipy.signal import lfilter

from tftrun.data.records import Layout, Table
from tftrun.data.timeline import Timeline
from tftrun.diagnosis.arms import movement_of, observed_arms

QUIET_FACTOR = 5
"""Rates near 1% need this many times more files."""


def table(values, trials=None, times=None):
    values = np.column_stack([values]).astype(float)
    times = np.arange(len(values), dtype=float) if times is None else times
    trials = None if trials is None else np.column_stack([trials])
    names = [str(arm) for arm in range(values.shape[1])]
    return Table(Layout("wide", {}), names, Timeline(times), values, trials)


def after(row, rows):
    return np.arange(rows) >= row


def steps(rows, sizes, arms=1):
    """Gaussian noise, in which the first arm moves by each of the `sizes` at its row."""

    def make(rng):
        values = rng.normal(size=(rows, arms))
        values[:, 0] += sum(size * after(row, rows) for row, size in sizes.items())
        return table(values)

    return make, list(sizes)


def walk(rng, rows, ratio):
    return rng.normal(0, ratio**0.5, rows).cumsum() + rng.normal(size=rows)


def ar1(rng, rows, correlation):
    shocks = rng.normal(0, (1 - correlation**2) ** 0.5, rows + 100)
    return lfilter([1], [1, -correlation], shocks)[100:]


def sine(rng, rows, period):
    return np.sin(2 * np.pi * (np.arange(rows) / period + rng.random()))


def counts(rng, rates, trials, spread=0.0):
    """Each row's rate is off by a share of itself, with the deviation `spread`."""
    trials = np.round(trials).astype(int)
    successes = rng.binomial(trials, rates * rng.lognormal(0, spread, len(trials)))
    return table(successes / trials, trials)


def with_gaps(rng):
    times = np.flatnonzero(np.arange(400) % 7 < 4)
    return table(walk(rng, 400, 0.1)[times], times=times)


REAL = {
    "2σ in 100 rows": steps(100, {50: 2}),
    "2σ in 100 rows, 4 arms": steps(100, {50: 2}, arms=4),
    "1σ in 400 rows": steps(400, {200: 1}),
    "1σ in 400 rows, 4 arms": steps(400, {200: 1}, arms=4),
    "0.5σ in 2,000 rows": steps(2000, {1000: 0.5}),
    "0.5σ in 2,000 rows, 4 arms": steps(2000, {1000: 0.5}, arms=4),
    "1σ in 100 rows": steps(100, {50: 1}),
    "3σ in 20 rows": steps(20, {10: 3}),
    "3σ in the last 5 of 200 rows": steps(200, {195: 3}),
    "2σ up, and back after 30 of 300 rows": steps(300, {140: 2, 170: -2}),
    "Three steps of 2σ in 400 rows": steps(400, {100: 2, 200: -2, 300: 2}),
    "8σ on a walk with q = 0.05σ²": (
        lambda rng: table(walk(rng, 400, 0.05) + 8 * after(200, 400)),
        [200],
    ),
    "2σ on a cycle of 3σ": (
        lambda rng: table(rng.normal(3 * sine(rng, 400, 24) + 2 * after(200, 400))),
        [200],
    ),
    "0/1, from 2% to 8% in 2,000 rows": (
        lambda rng: table(rng.random(2000) < 0.02 + 0.06 * after(1000, 2000)),
        [1000],
    ),
    "60 days of 2,000 trials, from 3% to 4%": (
        lambda rng: counts(rng, 0.03 + 0.01 * after(30, 60), np.full(60, 2000)),
        [30],
    ),
}
QUIET = {
    "Gaussian, 20 rows": lambda rng: table(rng.normal(size=20)),
    "Gaussian, 400 rows": lambda rng: table(rng.normal(size=400)),
    "Gaussian, 100 rows, 4 arms": lambda rng: table(rng.normal(size=(100, 4))),
    "Log-normal, 1,000 rows": lambda rng: table(rng.lognormal(size=1000)),
    "Student's t with 2 degrees, 200 rows": lambda rng: table(rng.standard_t(2, 200)),
    "0/1 at 2%, 1,000 rows": lambda rng: table(rng.random(1000) < 0.02),
    "Poisson with mean 0.5, 200 rows": lambda rng: table(rng.poisson(0.5, 200)),
    "Revenue, 90% zeros, 500 rows": lambda rng: table(
        (rng.random(500) < 0.1) * rng.lognormal(size=500)
    ),
    "Overdispersed counts, 50 to 50,000 trials": lambda rng: counts(
        rng, 0.03, np.geomspace(50, 50_000, 90), spread=0.1
    ),
}
MOVING = {
    "Walk, q = 0.01σ², 100 rows": lambda rng: table(walk(rng, 100, 0.01)),
    "Walk, q = 0.1σ², 100 rows": lambda rng: table(walk(rng, 100, 0.1)),
    "Walk, q = σ², 100 rows": lambda rng: table(walk(rng, 100, 1)),
    "Walk, q = 0.001σ², 400 rows": lambda rng: table(walk(rng, 400, 0.001)),
    "Walk, q = 0.01σ², 400 rows": lambda rng: table(walk(rng, 400, 0.01)),
    "Walk, q = 0.1σ², 400 rows": lambda rng: table(walk(rng, 400, 0.1)),
    "Walk, q = 0.001σ², 2,000 rows": lambda rng: table(walk(rng, 2000, 0.001)),
    "Walk, q = 0.01σ², 2,000 rows": lambda rng: table(walk(rng, 2000, 0.01)),
    "Walk in heavy-tailed noise": lambda rng: table(
        rng.normal(0, 0.1**0.5, 400).cumsum() + rng.standard_t(2, 400)
    ),
    "Walk, q = 0.1σ², seen 4 days a week": with_gaps,
    "Trend of 2σ over 100 rows": lambda rng: table(rng.normal(np.linspace(0, 2, 100))),
    "Trend of 2σ over 400 rows": lambda rng: table(rng.normal(np.linspace(0, 2, 400))),
    "AR(1) noise at 0.6, 400 rows": lambda rng: table(ar1(rng, 400, 0.6)),
    "Cycle of 1σ, 8 times in 400 rows": lambda rng: table(rng.normal(sine(rng, 400, 50))),
    "Noise that triples, 400 rows": lambda rng: table(rng.normal(0, 1 + 2 * after(300, 400))),
}


def movements(data):
    return [movement_of(arm, len(data.arms)) for arm in observed_arms(data)]


def real_outcomes(rng, case):
    """A change is found if one is listed within a twentieth of the rows of it, or within 2."""
    make, rows = case
    data = make(rng)
    listed = movements(data)[0].steps
    reach = max(len(data.values) // 20, 2)
    found = all(any(abs(step.start - row) <= reach for step in listed) for row in rows)
    is_clear = found and not any(step.is_doubtful for step in listed)
    return bool(listed), found, is_clear, len(listed) > len(rows)


def false_outcomes(rng, make):
    arms = movements(make(rng))
    listed = [step for arm in arms for step in arm.steps]
    is_clear = any(not step.is_doubtful for step in listed)
    has_drift = any(arm.q or arm.slope for arm in arms)
    return bool(listed), is_clear, len(listed) > 1, has_drift, any(arm.cycles for arm in arms)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--files", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    false_header = ["Any change", "A clear one", "Several", "Drift", "Period"]
    parts = [
        (["Change", "Listed", "In place", "And clear", "Too many"], REAL, real_outcomes, 1),
        (["Still arms", *false_header], QUIET, false_outcomes, QUIET_FACTOR),
        (["Gradual movement", *false_header], MOVING, false_outcomes, 1),
    ]
    for header, cases, outcomes, factor in parts:
        print(f"\n| {' | '.join(header)} |\n|---|{'--:|' * len(header[1:])}")
        for name, case in cases.items():
            if options.words and not any(word in name for word in options.words):
                continue
            rng = np.random.default_rng([options.seed, *name.encode()])
            rates = np.mean([outcomes(rng, case) for _ in range(factor * options.files)], axis=0)
            texts = [f"{rate:.1%}" if factor > 1 else f"{rate:.0%}" for rate in rates]
            print(f"| {name} | {' | '.join(texts)} |", flush=True)


if __name__ == "__main__":
    main()
