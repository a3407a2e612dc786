from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import agrees, play

import tftrun
from tftrun.core.capabilities import UnitRewards
from tftrun.families.information.belief_ciy import BeliefCiy
from tftrun.stats.divergences import gaussian_kl


def test_the_closed_forms():
    found = tftrun.gaussian_ciy([0, 1, 3], reference="uniform")
    assert found.values == pytest.approx([5 / 3, 5 / 6, 13 / 6])
    assert found.reference == "uniform"
    assert gaussian_kl(0, 5.25, 0, 13.25) == pytest.approx(0.161, abs=5e-4)
    kl = 0.2 * np.log(0.2 / 0.7) + 0.8 * np.log(0.8 / 0.3)
    assert tftrun.bernoulli_ciy([0.2, 0.7], policy=[0, 1]).values == pytest.approx([kl, 0])


@given(arrays(float, (4, 3), elements=st.floats(1e-3, 10)))
def test_ciy_is_never_negative_and_is_zero_for_equal_actions(numbers):
    rows = numbers / numbers.sum(axis=1, keepdims=True)
    assert tftrun.categorical_ciy(rows[:3], rows[3]).values.min() >= 0
    assert tftrun.gaussian_ciy(numbers[0], numbers[1], rows[3]).values.min() >= 0
    assert not tftrun.categorical_ciy(rows[[0, 0, 0]], rows[3]).values.any()


@given(arrays(float, (3, 7), elements=st.floats(1e-3, 0.999)), st.floats(-1e4, 1e4))
def test_a_beliefs_yields_are_those_of_comparing_every_pair_of_arms(numbers, level):
    means, variances, q = numbers[0], numbers[1], numbers[2] / numbers[2].sum()

    def measured(means, *capabilities):
        belief = SimpleNamespace(means=means, variance=variances.item)
        task = tftrun.Task(actions=7, capabilities=frozenset(capabilities))
        return pytest.approx(BeliefCiy(task, list(q)).measure(belief, 0.01), abs=1e-9)

    assert measured(means, UnitRewards) == tftrun.bernoulli_ciy(means, q).values
    assert measured(means + level) == tftrun.gaussian_ciy(means + level, variances + 0.01, q).values


def test_the_proxy_is_negative_only_when_the_action_picks_the_sensor():
    sensors = np.eye(2)[[[0, 0], [0, 1], [1, 0], [1, 1]]] / 8
    assert tftrun.ciy_proxy(sensors) == pytest.approx(-np.log(2) / 2)
    action_sets_the_state = np.eye(2)[:, :, None] * np.eye(2)[:, None] / 2
    assert tftrun.ciy_proxy(action_sets_the_state) == pytest.approx(np.log(2))


def test_regime_a_converges_on_the_closed_form():
    rng = np.random.default_rng(0)

    def error(rows):
        actions = rng.integers(3, size=rows)
        rewards = np.array([0, 1, 3])[actions] + rng.standard_normal(rows)
        found = tftrun.estimate_ciy(actions, rewards, "A", reference="uniform")
        return abs(found.values / [5 / 3, 5 / 6, 13 / 6] - 1).max()

    small, large = (np.mean([error(rows) for _ in range(10)]) for rows in (300, 100_000))
    assert large < 0.02 < small


def test_regime_b_and_propensities_undo_confounding():
    rng = np.random.default_rng(0)
    cause = rng.choice([-1, 1], 50_000)
    chance = 0.5 + 0.3 * cause
    actions = rng.random(len(cause)) < chance
    log = actions, actions + cause + rng.standard_normal(len(cause))
    adjusted = tftrun.estimate_ciy(*log, "B", reference="uniform", confounder=cause)
    weighted = tftrun.estimate_ciy(
        *log, "A", reference="uniform", propensities=np.where(actions, chance, 1 - chance)
    )
    assert [*adjusted.values, *weighted.values] == pytest.approx([1 / 8] * 4, rel=0.1)
    assert "confounder" in adjusted.qualifier
    assert tftrun.estimate_ciy(*log, "A", reference="uniform").values.min() > 0.5


@pytest.mark.parametrize("check", ["variation", "regime", "reference", "stationarity"])
def test_each_check_of_the_gate_refuses_with_its_reason(check):
    rng = np.random.default_rng(0)
    actions = rng.integers(1 if check == "variation" else 2, size=1000)
    rewards = rng.standard_normal(1000) + (check == "stationarity") * np.linspace(0, 2, 1000)
    with pytest.raises(tftrun.GateError) as raised:
        tftrun.estimate_ciy(
            actions,
            rewards,
            None if check == "regime" else "A",
            reference=[1, 1] if check == "reference" else "policy",
        )
    assert raised.value.check == check


def query_log(rng, rows, sign=1, levels=(-1.0, 1.0)):
    """The truth is a known level + N(0, 1). The agent moves halfway to sign × truth."""
    actions = rng.integers(2, size=rows)
    before = np.array(levels)[actions]
    truth = rng.normal(before)
    answers = sign * truth
    checks = np.where(rng.random(rows) < 0.5, rng.normal(truth), np.nan)
    after = (before + answers) / 2
    return {
        "actions": actions,
        "outcomes": answers,
        "before": before,
        "after": after,
        "checks": checks,
    }


@pytest.mark.parametrize(("sign", "disturbance"), [(1, 1 / 4 - 1), (-1, 1 + 9 / 4 - 1)])
def test_regime_c_covers_the_closed_forms_of_an_honest_source_and_a_liar(sign, disturbance):
    """Both have a CIY of ½·2²/2. The squared error was 1, and becomes ¼, or else 1 + (3/2)²."""
    rng = np.random.default_rng(0)
    found = [tftrun.estimate_ciy(regime="C", **query_log(rng, 2000, sign)) for _ in range(40)]
    for name, truth in {"information": 1, "disturbance": disturbance}.items():
        means, lows, highs = np.transpose([getattr(each, name) for each in found])
        assert agrees(means, truth)
        assert ((lows < truth) & (truth < highs)).mean() >= 0.85
        assert (highs - lows).mean() / 4 == pytest.approx(means.std(), rel=0.4)


def test_questions_that_change_nothing_have_no_information_and_never_less():
    log = query_log(np.random.default_rng(0), 2000, levels=(0.0, 0.0))
    information = tftrun.estimate_ciy(regime="C", **log).information
    assert 0 == information.low <= information.mean < 0.01


def test_regime_c_weighs_questions_by_how_often_they_are_asked_not_checked():
    """Only question 1's answers are believed, and it is seldom checked."""
    rng = np.random.default_rng(0)
    log = query_log(rng, 20_000)
    log["after"] = np.where(log["actions"], log["after"], log["before"])
    log["checks"][(log["actions"] == 1) & (rng.random(20_000) < 0.8)] = np.nan
    disturbance = tftrun.estimate_ciy(regime="C", **log).disturbance
    assert disturbance.mean == pytest.approx(-3 / 8, abs=0.1)


def test_regime_c_takes_answers_of_yes_or_no():
    """A source that is always right takes the squared error from p·(1 − p) to 0."""
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=5000)
    chances = np.array([0.2, 0.8])[actions]
    truth = rng.random(5000) < chances
    found = tftrun.estimate_ciy(
        actions, truth, "C", before=chances, after=truth, checks=1.0 * truth
    )
    assert found.information.low < 0.3 * np.log(4) < found.information.high
    assert found.disturbance.low < -0.16 < found.disturbance.high


def test_the_gate_refuses_a_log_that_cannot_separate_information_from_disturbance():
    log = query_log(np.random.default_rng(0), 2000, sign=-1)
    checks, is_late = log["checks"], np.arange(2000) >= 1000
    only_good_news = np.where(log["outcomes"] > 0, checks, np.nan)
    faults = {
        "checks is missing": {"checks": None},
        "under 10 answers to 1": {"checks": np.where(log["actions"], np.nan, checks)},
        "depends on what they said": {"checks": only_good_news},
        "disturbance of action 0 drifts": {"after": np.where(is_late, log["before"], log["after"])},
    }
    for reason, fault in faults.items():
        with pytest.raises(tftrun.GateError, match=reason):
            tftrun.estimate_ciy(regime="C", **log | fault)
    with pytest.raises(ValueError, match="one value for each query"):
        tftrun.estimate_ciy(regime="C", **log | {"before": [0]})
    with pytest.raises(ValueError, match="must be finite"):
        tftrun.estimate_ciy(regime="C", **log | {"after": checks})
    with pytest.raises(ValueError, match="with NaN where it did not check"):
        tftrun.estimate_ciy(regime="C", **log | {"checks": ~np.isnan(checks)})


def test_an_agent_whose_actions_stop_varying_falls_back_and_counts_it():
    settled = "env.means=[0,9] agent=bayesian agent/explore=ciy runs=2 steps=400 compile=false"
    assert play(f"{settled} agent.explore.price=0").fallbacks.min() > 100
    assert play(f"{settled} agent.explore.price=0 agent.explore.gate=false").fallbacks.max() == 0


def test_an_mdps_rows_have_a_yield():
    assert play("env=mdp agent=fixed_policy metrics=ciy runs=1 steps=2").ciy[0] > 0
