"""Which arm is best now, on logs and tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tftrun
from tftrun.data.options import ReadOptions
from tftrun.data.records import Layout, Log, Table
from tftrun.data.shapes import read_frame
from tftrun.data.timeline import Timeline
from tftrun.diagnosis.log_evidence import LogEvidence
from tftrun.diagnosis.rejection import rounds
from tftrun.diagnosis.standings import contenders, find_standings
from tftrun.diagnosis.table_evidence import TableEvidence


def logged(actions, rewards, propensities=None, times=None, randomised=False):
    timeline = Timeline(np.arange(len(actions)) if times is None else times)
    arms = list("abcdefgh"[: max(actions) + 1])
    log = Log(Layout("log", {}), arms, timeline, actions, rewards * 1.0, propensities)
    return LogEvidence(log, randomised)


def played(rng, means, chances, **options):
    """A log of two arms with rewards of 0 and 1. `chances` are the second arm's."""
    actions = (rng.random(len(means)) < chances).astype(int)
    rewards = rng.random(len(means)) < means[np.arange(len(means)), actions]
    propensities = None if options else np.where(actions, chances, 1 - chances)
    return logged(actions, rewards, propensities, **options)


def tabled(values, trials=None):
    arms = list("abcdefgh"[: values.shape[1]])
    timeline = Timeline(np.arange(len(values)))
    return TableEvidence(Table(Layout("wide", {}), arms, timeline, values, trials))


def winner(evidence, sign=1, period=None):
    standings = find_standings(evidence, sign, period)
    return None if standings.rivals else standings.leader


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("options", [{}, {"randomised": True}])
def test_a_ramp_while_the_rates_fall_neither_biases_nor_names_a_winner(options):
    rng = np.random.default_rng(1)
    falling = np.linspace([0.8, 0.8], [0.2, 0.2], 1000)
    logs = [played(rng, falling, np.linspace(0.1, 0.9, 1000), **options) for _ in range(400)]
    values = [log.value(arm) for log in logs for arm in (0, 1)]
    assert 0.93 <= np.mean([covers(value, 0.5) for value in values]) <= 0.97
    robust = [log.details(arm) for log in logs for arm in (0, 1)]
    covered = [each["doubly robust_low"] <= 0.5 <= each["doubly robust_high"] for each in robust]
    assert 0.93 <= np.mean(covered) <= 0.97
    assert np.mean([winner(log) is not None for log in logs]) <= 0.05


def test_the_simulators_own_logs_are_read_and_covered():
    line = "env.means=[0,0,0] runs=60 log=60 steps=400 compile=false workers=1"
    learner, deterministic = tftrun.run(f"{line} agent=q_learning agent.explore.epsilon=0.3,0")

    def logs(cell):
        frames = (steps for _, steps in cell.steps.groupby("run"))
        return [LogEvidence(read_frame(frame, ReadOptions()), False) for frame in frames]

    covered = [covers(log.value(arm), 0) for log in logs(learner) for arm in range(3)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)
    assert not any(log.obstacle for log in logs(learner))
    assert all(log.obstacle for log in logs(deterministic))


def test_the_arm_that_leads_now_wins_although_the_other_has_the_higher_mean():
    rng = np.random.default_rng(0)
    means = np.where(np.arange(4000)[:, None] < 3000, [0.6, 0.4], [0.4, 0.6])
    for log in (played(rng, means, 0.5) for _ in range(20)):
        assert log.value(0).mean > log.value(1).mean
        assert (winner(log), winner(log, sign=-1)) == (1, 0)


def test_a_reversal_too_slight_to_prove_seldom_leaves_the_old_winner():
    rng = np.random.default_rng(0)
    means = np.where(np.arange(400)[:, None] < 300, [0.6, 0.4], [0.4, 0.6])
    assert np.mean([winner(played(rng, means, 0.5)) == 0 for _ in range(200)]) <= 0.05


def test_the_chance_of_one_fixed_treatment_is_not_taken_for_a_propensity():
    actions = (np.random.default_rng(0).random(1000) < 0.2).astype(int)
    assert "do not match" in logged(actions, actions, np.full(1000, 0.2)).obstacle
    assert logged(actions, actions, np.where(actions, 0.2, 0.8)).obstacle is None


def test_a_late_arm_is_compared_only_with_its_own_times():
    """All rates rise when it starts, so its mean is the highest although it is the worst."""
    rng = np.random.default_rng(0)
    arms = np.where(np.arange(6000) < 4000, 2, 3)
    actions = rng.integers(arms)
    rewards = rng.normal(np.array([0, 0.5, -0.5])[actions] + 3 * (arms == 3))
    log = logged(actions, rewards, 1 / arms)
    assert log.obstacle is None
    assert log.spans[2].start == pytest.approx(4000, abs=15)
    assert log.value(2).mean > log.value(1).mean
    assert winner(log) == 1


def test_a_paused_arm_is_compared_from_its_return():
    rng = np.random.default_rng(0)
    arms = np.where(np.arange(6000) // 2000 == 1, 2, 3)
    actions = rng.integers(arms)
    log = logged(actions, rng.normal(np.array([0, 0, 0.5])[actions] + 3 * (arms == 2)), 1 / arms)
    assert log.obstacle is None
    assert [span.start for span in log.spans] == pytest.approx([0, 0, 4000], abs=15)
    assert winner(log) == 2


def test_an_arm_that_is_spared_the_hard_rows_is_not_compared():
    rng = np.random.default_rng(0)
    arms = np.where(rng.random(30_000) < 0.08, 2, 3)
    actions = rng.integers(arms)
    assert "the log has c" in logged(actions, rng.normal(-150 * (arms == 2)), 1 / arms).obstacle


def test_a_log_that_ends_with_one_arm_compares_nothing():
    rng = np.random.default_rng(0)
    log = played(rng, np.full((1000, 2), 0.5), np.where(np.arange(1000) < 700, 0.5, 1))
    assert "only one arm" in log.obstacle


def test_the_order_of_rows_that_share_a_time_changes_nothing():
    rng = np.random.default_rng(0)
    days, actions = np.repeat(np.arange(10), 200), rng.integers(2, size=2000)
    rewards = rng.normal(actions * (days - 3) / 5)
    order = np.lexsort((rewards, actions, days))
    mixed = logged(actions, rewards, times=days, randomised=True)
    grouped = logged(actions[order], rewards[order], times=days, randomised=True)
    assert grouped.value(1) == pytest.approx(mixed.value(1))
    standings = [find_standings(log, 1, None) for log in (mixed, grouped)]
    assert standings[0].start == standings[1].start > 0
    assert standings[0].leads[0] == pytest.approx(standings[1].leads[0])
    assert rounds(grouped, [0, 1], seed=0).values[:, 0].mean() == pytest.approx(0, abs=0.15)


def test_a_round_lasts_until_it_holds_every_arm_and_gives_each_ones_first_reward():
    actions = np.array([0, 0, 1, 1, 0, 1, 1, 1, 0, 0])
    found = rounds(logged(actions, np.arange(10), np.full(10, 0.5)), [0, 1], seed=0)
    assert found.rows.tolist() == [0, 3, 5]
    assert found.values.tolist() == [[0, 2], [4, 3], [8, 5]]


def test_rejection_undoes_propensities_that_depend_on_the_visitor():
    rng = np.random.default_rng(0)
    is_keen = rng.random(40_000) < 0.5
    chances = np.where(is_keen, 0.8, 0.2)
    actions = (rng.random(40_000) < chances).astype(int)
    log = logged(actions, is_keen, np.where(actions, chances, 1 - chances))
    assert rounds(log, [0, 1], seed=0).values.mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.025)
    assert [log.value(arm).mean for arm in (0, 1)] == pytest.approx([0.5, 0.5], abs=0.015)


@pytest.mark.parametrize("days", [1, 7, 60])
@pytest.mark.parametrize("scatter", [0, 0.1])
def test_equal_counts_seldom_have_a_winner_though_traffic_is_ramped(days, scatter):
    rng = np.random.default_rng(0)
    trials = np.linspace([9000, 1000], [1000, 9000], days).round()
    named = []
    for _ in range(300):
        jitter = rng.lognormal(0, scatter * (days > 1), (days, 2))
        rates = np.linspace(0.1, 0.03, days)[:, None] * jitter
        named.append(winner(tabled(rng.binomial(trials.astype(int), rates) / trials, trials)))
    assert np.mean([each is not None for each in named]) <= 0.06


def test_counts_are_weighted_by_each_rows_whole_traffic():
    """b is better on both days, and has the lower rate in all: Simpson's paradox."""
    trials = np.array([[9000.0, 1000], [1000, 9000]])
    counts = tabled(np.array([[0.5, 0.6], [0.1, 0.2]]), trials)
    assert [counts.value(arm).mean for arm in (0, 1)] == pytest.approx([0.3, 0.4])
    assert winner(counts) == 1


def test_what_moves_all_arms_alike_hides_no_gap_and_makes_none():
    rng = np.random.default_rng(0)
    shared = rng.normal(0, 5, (300, 1)).cumsum(axis=0)
    standings = find_standings(tabled(shared + rng.normal([0, 0.5], 1, (300, 2))), 1, None)
    assert (standings.start, standings.leader, standings.rivals) == (0, 1, [])
    named = [winner(tabled(shared + rng.normal(size=(300, 2)))) for _ in range(300)]
    assert np.mean([each is not None for each in named]) <= 0.05


def test_a_fast_cycle_is_judged_over_whole_periods():
    """a is ahead in the last days of each week, and behind over the week."""
    hours = np.arange(168 * 12)
    means = np.column_stack([5 * np.cos(2 * np.pi * (hours + 20) / 168), np.ones(len(hours))])
    table = tabled(np.random.default_rng(0).normal(means, 0.1))
    assert (winner(table), winner(table, period=168)) == (0, 1)


@given(st.integers(0, 99), st.permutations(range(4)), st.floats(1e-6, 1e6))
def test_the_winner_depends_on_neither_order_nor_units(seed, order, unit):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.normal(0, 0.3, (80, 4)).cumsum(axis=0))
    found = winner(tabled(-unit * (values[:, order] + 100)), sign=-1)
    assert winner(tabled(values)) == (None if found is None else order[found])


@pytest.mark.parametrize("days", [1, 2, 3, 4])
def test_a_winner_that_has_just_collapsed_is_not_named(days):
    trials = np.full((90, 2), 5000)
    rates = np.where(np.arange(90)[:, None] < 90 - days, [0.05, 0.07], [0.05, 0.01])
    counts = tabled(np.random.default_rng(0).binomial(trials, rates) / trials, trials * 1.0)
    standings = find_standings(counts, 1)
    assert (standings.leader, standings.start) == (0, 90 - days)


def test_users_who_recur_make_no_false_winners():
    named, covered = [], []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        users = rng.permutation(np.repeat(np.arange(200), rng.geometric(0.1, 200)))
        clicks = rng.random(len(users)) < rng.beta(1, 4, 200)[users]
        frame = pd.DataFrame(
            {"user_id": users, "variant": np.where(users % 2, "a", "b"), "click": clicks}
        )
        log = LogEvidence(read_frame(frame, ReadOptions()), randomised=True)
        named.append(winner(log) is not None)
        covered += [covers(log.value(arm), 0.2) for arm in (0, 1)]
    assert np.mean(named) <= 0.06
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)


def test_retired_and_brand_new_arms_are_not_contenders():
    values = np.random.default_rng(0).normal([0, 1, 9, 9], 1, (60, 4))
    values[30:, 2] = values[:56, 3] = np.nan
    assert contenders(tabled(values)) == [0, 1]
    assert winner(tabled(values)) == 1
