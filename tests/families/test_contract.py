"""What holds for every option. A new YAML file is found here without being listed."""

import shlex

import numpy as np
import pytest
from support import (
    CATALOG,
    CITIES,
    assert_same_measurements,
    config,
    measure,
    measure_without_lanes,
    parts,
)

from tftrun.config import cells
from tftrun.core.compiled import COMPILED
from tftrun.core.errors import InputError

GROUPS = [group for group in sorted(CATALOG.groups) if group != "study"]
OPTIONS = [f"{group}={option}" for group in GROUPS for option in sorted(CATALOG.options(group))]
SETTINGS = [
    "drift=random_walk",
    "drift=random_walk agent=kalman",
    "env=bernoulli drift=periodic agent=discounted",
    "env=advised drift=random_walk agent=trusting",
    "env=damascus",
    "env=linear drift=random_walk agent=lin_kalman",
    "env=episodic drift=periodic agent=tabular_q",
    "env=mdp drift=periodic agent=sdar metrics=spectral",  # as the docs play it, to share kernels
    f"env=replay {shlex.quote(f'env.path={CITIES}')}",
]
"""Each option is tried in the first of these that accepts it."""


SCOPES, BETA = ("local", "global"), "env=bernoulli agent=thompson"
FLIPS = "drift=piecewise drift.means=[[.9,.1,.1,.1],[.1,.1,.1,.9],[.1,.9,.1,.1]] drift.at=[130,260]"
QUIET_FLIPS = f"{FLIPS} env.sigma=0.1"
ADR_TS = f"{QUIET_FLIPS} agent=adr_ts agent.detector.sigma=0.1"
LIARS = "env.sources=[turncoat,jamming,promote,swap,discrediting] env.turn_at=60 env.jam_steps=9"
SHORT_M_TEST = "agent.detector.window=20 agent.detector.threshold=4"
THREE_ACTIONS = "env.payoffs=[[0,1,1],[1,0,1],[1,1,0]]"
KNIGHTIAN = "{knightian:[{payoffs:[[0,10],[10,0]]},{payoffs:[[0,10],[10,5]]}]}"
CROSSINGS = {
    "agent=adr_klucb": [f"env=bernoulli {FLIPS} agent.detector.bound=bernstein"],
    "agent=adr_ts": [ADR_TS],
    "agent=auto": [QUIET_FLIPS, "drift=multi_tone env.sigma=0.2"],
    "agent=cusum_ucb": [
        f"env=bernoulli {FLIPS} agent.detector.warm_up=9 agent.detector.keep=since_change"
    ],
    "agent=d_ucb": ["env.means=[0,0,0,9] agent.discount=0.1 agent/explore=greedy"],
    "agent=fixed_policy": ["steps=60"],
    "agent=forecast": ["env.feedback=samples steps=120"],
    "agent=glr_klucb": [FLIPS, f"{FLIPS} agent.detector.restart=global"],
    "agent=grafting": [
        f"env=seasonal drift=multi_tone agent.every=50 agent.asks={asks}"
        for asks in ("values", "model agent.harmonics=2")
    ],
    "agent=infrabayes": ["", f"env=damascus agent.hypotheses={KNIGHTIAN}"],
    "agent=m_ucb": [f"{QUIET_FLIPS} {SHORT_M_TEST} agent.detector.restart={r}" for r in SCOPES],
    "agent=oracle": ["", "env=advised", f"env=damascus {THREE_ACTIONS} drift=periodic"],
    "agent=payoff_table": [
        f"env=damascus agent.decay_steps=100 agent.learning_rate={r}" for r in ("null", 0.3)
    ],
    "agent=periodic_restart": ["env.feedback=preview env.rms=0.2 steps=60"],
    "agent=policy_regression": ["env=damascus agent.discount=0.98 env.sigma=1"],
    "agent=restart_q_ucb": ["agent.restart_every=60"],
    "agent=rexp3": ["agent.batch=70"],
    "agent=sdar": [
        "env.feedback=samples env.budget=3 steps=60",
        "env.perturbation=additive env.one_sided=true env.budget=9 steps=60",
        "env.perturbation=additive env.states=5 drift.amplitude=99 steps=60",  # empties rows
    ],
    "agent=sdar_q": ["env.kind=lock drift=none env.swap_every=50 agent.pool=5"],
    "agent=sliding_window": ["agent.window=30 agent/detector=oracle drift=jumps"],
    "agent=sw_klucb": ["agent.window=30"],
    "agent=sw_lin_ucb": ["agent.window=30"],
    "agent=sw_ts": ["agent.window=30"],
    "agent=sw_ucb": ["agent.window=30"],
    "agent=sw_ucbvi": ["agent.window=100"],
    "agent=trust_oracle": [LIARS],
    "agent=trusting": [
        f"{LIARS} agent.checks=pulls",
        f"{LIARS} agent.checks=belief agent.query_rule=ciy env.tempo=0.05",
    ],
    "agent=ucb": ["steps=4200 runs=1"],  # past the buffer, and UCB's table of widths
    "agent=window_model": ["env.feedback=trajectory env.moves=40 agent.epsilon=0.2 steps=60"],
    "agent/detector=adr": [f"{ADR_TS} agent.detector.every=1"],
    "agent/detector=adwin": [ADR_TS],
    "agent/detector=cusum": [f"{QUIET_FLIPS} agent.detector.warm_up=9 agent.detector.sigma=0.2"],
    "agent/detector=glr": [f"{QUIET_FLIPS} agent.detector.sigma=0.1"],
    "agent/detector=m_test": [f"{QUIET_FLIPS} {SHORT_M_TEST}"],
    "agent/detector=oracle": [
        *(f"{FLIPS} agent.detector.restart={r}" for r in SCOPES),
        "env=linear agent=lin_kalman drift=piecewise drift.means=[[1,0],[0,1]] drift.at=[130]",
    ],
    "agent/explore=ciy": [
        f"{FLIPS} agent=kalman agent.explore.by_uncertainty=true agent.explore.by_horizon=true "
        "agent.explore.by_drift=true agent.explore.by_mismatch=true agent.explore.first_pulls=2",
        BETA,
    ],
    "agent/explore=epsilon": ["agent.explore.final=0 agent.explore.decay_steps=100"],
    "agent/explore=gittins": ["", BETA],
    "agent/explore=ids": [f"{b} agent.explore.samples=10" for b in ("", BETA)],
    "agent/explore=knowledge_gradient": ["", BETA],
    "agent/explore=softmax": ["agent.explore.final=0.1 agent.explore.decay_steps=100"],
    "agent/explore=thompson": ["", BETA],
    "drift=changes": [
        "drift=periodic+changes agent=sliding_window agent.window=30 agent/detector=oracle"
    ],
    # Two arms, to share the kernels of piecewise and ramps.
    "drift=abrupt_reversal": ["drift.means=[[1,0],[0,1],[1,0]]"],
    "drift=gradual_reversal": ["drift.means=[[1,0],[0,1]] drift.at=[1,300]"],
    "drift=piecewise": ["drift.at=[130]"],
    "drift=problem_1": ["drift.at=[80,160,240,320]"],
    "drift=problem_2": ["drift.at=[80,160,240,320]"],
    "drift=ramps": ["drift.at=[100,300]"],
    "drift=random_walk": ["", "drift.amplitude=0.3"],
    "env=advised": [f"{LIARS} env.channel=0.1 env.private_var=0.1 agent=fixed_trust"],
    "env=gym": ["agent=tabular_q drift=none"],
    "env=heavy_tailed": ["", "env.skewed=true"],
    "env=linear": ["", "env.dims=5 env.arms=6 steps=100"],  # short rows, and long ones
    "env=mdp": ["steps=60", "env.states=64 steps=8 drift.period=7 agent.window=4"],  # LAPACK's size
    "env=switching": ["env.switch_at=130"],
    "env=trap": ["env.p_risky=1 env.p_catastrophe=0.1"],
    "metrics=policy": ["", "env=damascus"],
}
"""Settings under which a few hundred steps fill an option's windows, raise its alarms and pass its
switches. An option that has none is played as it comes."""
CASES = [(option, extra) for option in OPTIONS for extra in CROSSINGS.get(option, [""])]
SPANS = ("window", "batch", "warm_up", "decay_steps", "at", "switch_at", "period")
EVENTS = ("restarts", "fallbacks", "catastrophe")


@pytest.fixture(autouse=True)
def no_remedies(monkeypatch):
    """Most settings refuse most options, and finding what would suit them is slow."""
    monkeypatch.setattr(cells, "with_remedies", lambda composer, error, *_: str(error))


def fitting(option, extra):
    for setting in SETTINGS:
        overrides = f"runs=2 steps=400 {setting} {option} {extra}"
        try:
            config(overrides)
        except InputError:
            continue
        return overrides
    pytest.fail(f"no setting accepts {option}")


@pytest.mark.parametrize(("option", "extra"), CASES)
def test_parts_agree_in_lanes_compiled_and_interpreted(option, extra):
    overrides = fitting(option, extra)
    chosen = config(overrides)
    assert all(
        np.max(spec.get(key) or 0) < chosen.steps for spec in chosen.specs() for key in SPANS
    )
    fast, slow = measure(overrides), measure(f"{overrides} compile=false")
    if fast.timing.in_lanes:
        assert_same_measurements(fast, measure_without_lanes(overrides))
    built = parts(overrides)
    marked = all(type(p) in COMPILED for p in (built.env, built.agent, *built.metrics))
    assert (fast.compiled, slow.compiled) == (marked, False)
    for name, values in fast.rows[0].items():
        assert np.isfinite(values).all()
        assert values == pytest.approx(slow.rows[0][name], rel=1e-7, abs=1e-9), name
        assert name not in EVENTS or values.any(), f"the runs cross no {name}"
    assert fast.traces == pytest.approx(slow.traces, rel=1e-7, abs=1e-9)
    if option != "env=gym":  # whose optimum is not known
        regret = fast.traces[:, :, fast.curves.index("regret")]
        assert (np.diff(regret, prepend=0) >= -1e-9).all()


@pytest.mark.parametrize("group", CATALOG.groups)
def test_every_option_says_what_it_is(group):
    assert all(CATALOG.describe(group, option) for option in CATALOG.options(group))
