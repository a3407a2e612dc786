"""What holds for every option. A new YAML file is found here without being listed."""

import shlex

import numpy as np
import pytest
from support import CATALOG, CITIES, config, measure, parts

from tftrun.errors import InputError
from tftrun.part import COMPILED

GROUPS = [group for group in sorted(CATALOG.groups) if group != "study"]
OPTIONS = [f"{group}={option}" for group in GROUPS for option in sorted(CATALOG.options(group))]
SETTINGS = [
    "drift=random_walk",
    "drift=random_walk agent=kalman",
    "env=bernoulli drift=periodic agent=discounted",
    "env=advised drift=random_walk agent=trusting",
    "env=damascus",
    "env=mdp drift=periodic agent=sdar",
    f"env=replay {shlex.quote(f'env.path={CITIES}')}",
]
"""Each option is tried in the first of these that accepts it."""


def fitting(option):
    for setting in SETTINGS:
        overrides = f"{setting} {option} runs=3 steps=60"
        try:
            config(overrides)
        except InputError:
            continue
        return overrides
    pytest.fail(f"no setting accepts {option}")


@pytest.mark.parametrize("option", OPTIONS)
def test_compiled_and_interpreted_parts_agree(option):
    overrides = fitting(option)
    fast, slow = measure(overrides), measure(f"{overrides} compile=false")
    built = parts(overrides)
    marked = all(type(p) in COMPILED for p in (built.env, built.agent, *built.metrics))
    assert (fast.compiled, slow.compiled) == (marked, False)
    for name, values in fast.rows[0].items():
        assert np.isfinite(values).all()
        assert values == pytest.approx(slow.rows[0][name], rel=1e-7, abs=1e-9), name
    assert fast.traces == pytest.approx(slow.traces, rel=1e-7, abs=1e-9)
    regret = fast.traces[:, :, fast.curves.index("regret")]
    assert (np.diff(regret, prepend=0) >= -1e-9).all()


@pytest.mark.parametrize("group", CATALOG.groups)
def test_every_option_says_what_it_is(group):
    assert all(CATALOG.describe(group, option) for option in CATALOG.options(group))
