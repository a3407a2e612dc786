"""Arms that start late, pause or retire."""

from itertools import permutations

import numpy as np
import pytest
from support import COMPOSER, failure, measure, own_module, parts, play, run_own, write

from tftrun import InputError, Outcome, Task, Trait, draw
from tftrun.config.agents import standalone_agent
from tftrun.core.units import measure_units
from tftrun.families.bandits.ranking import best_ranking

RULES = "credible epsilon gittins greedy hoeffding information_gain kl_ucb knowledge_gradient "
RULES += "revisiting softmax thompson ucb uniform ids"
BLIND_TO_ARM_COUNT = [
    *(f"agent=discounted agent/explore={rule}" for rule in RULES.split()),
    "agent=kalman agent/explore=information_gain agent.explore.first_pulls=2",
    "agent=kalman agent/explore=ciy agent.explore.reference=uniform "
    "agent.explore.by_uncertainty=true",
    "agent=q_learning",
    "agent=sw_ts",
    "agent=committed",
    "agent=payoff_table",
    "agent=gradient",
    "agent=constant",
    "agent=auto",
    "agent=cusum_ucb agent.detector.warm_up=2 agent.detector.threshold=0.5",
    "agent=cusum_ucb agent.detector.warm_up=2 agent.detector.threshold=0.5 "
    "agent.detector.restart=global",
    "agent=ucb agent/detector=adwin",
]
OTHERS = [
    "agent=exp3",
    "agent=exp3s",
    "agent=rexp3 agent.batch=20",
    "agent=policy_regression",
    "agent=kalman agent/explore=ids",
    "agent=kalman agent/explore=knowledge_gradient",
    "agent=kalman agent/explore=ciy agent.explore.gate=true",
    "agent=glr_klucb",
    "agent=m_ucb",
    "agent=adr_ts",
]
STEPS = 40


def built(options, arms, sleeping=True):
    traits = {Trait.REWARDS, Trait.UNIT_REWARDS} | ({Trait.SLEEPING_ARMS} if sleeping else set())
    task = Task(arms, steps=1000, capabilities=traits)
    return standalone_agent(COMPOSER, options.split(), task, seed=0), task.availability


def policies(options, means, masks=None, lag=None):
    """What the agent publishes on Bernoulli arms. With a lag, it is taught through `learn_late`."""
    agent, availability = built(options, len(means), sleeping=masks is not None)
    rng = np.random.default_rng(0)
    published, outcomes = [], []
    for t in range(STEPS if masks is None else len(masks)):
        if masks is not None:
            availability.set(masks[t])
        policy = agent.policy(None).copy()
        published.append(policy)
        arm = draw(policy, rng)
        outcomes.append(Outcome(arm, float(rng.random() < means[arm]), policy[arm]))
        if lag is None:
            agent.observe(outcomes[t])
        else:
            if t >= lag:
                agent.learn_late(outcomes[t - lag], lag)
            agent.tick()
    return np.array(published)


@pytest.mark.parametrize("options", BLIND_TO_ARM_COUNT)
def test_an_arm_that_is_never_available_might_as_well_not_exist(options):
    without = policies(options, [0.3, 0.7, 0.5])
    masked = policies(options, [0.9, 0.3, 0.7, 0.5], [[False, True, True, True]] * STEPS)
    assert masked[:, 1:] == pytest.approx(without)


@pytest.mark.parametrize("options", BLIND_TO_ARM_COUNT + OTHERS)
def test_an_agent_spreads_all_of_its_policy_over_the_available_arms(options):
    rng = np.random.default_rng(1)
    masks = rng.random((STEPS, 3)) < 0.5
    masks[range(STEPS), rng.integers(3, size=STEPS)] = True
    learns_late = "payoff_table" not in options and "regression" not in options
    published = policies(options, [0.3, 0.7, 0.5], masks, lag=2 if learns_late else None)
    assert (published[~masks] == 0).all() and (published >= 0).all()
    assert published.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("options", ["agent=thompson", "agent=exp3s", "agent=gradient"])
def test_with_every_arm_available_an_agent_is_exactly_its_plain_self(options):
    everything = np.ones((STEPS, 2), dtype=bool)
    assert (policies(options, [0.3, 0.7], everything) == policies(options, [0.3, 0.7])).all()


@pytest.mark.parametrize(
    ("options", "first_chance"),
    [("agent=ucb", 1), ("agent=auto", 1), ("agent=exp3", 1 / 3), ("agent=gradient", 1 / 3)],
)
def test_a_late_arm_is_tried_first_or_starts_with_the_average_weight(options, first_chance):
    masks = [[True, True, False]] * 100 + [[True, True, True]]
    assert policies(options, [0.2, 0.9, 0.5], masks)[-1, 2] == pytest.approx(first_chance)


def test_constant_is_renormalised_and_spreads_out_if_none_of_its_arms_is_left():
    masks = [[False, True, True, True], [False, False, False, True]]
    mixed = policies("agent=constant agent.policy=[0.6,0.1,0.3,0]", [0] * 4, masks)
    assert mixed == pytest.approx(np.array([[0, 0.25, 0.75, 0], [0, 0, 0, 1]]))


@pytest.mark.parametrize("mask", [[False, False], [True], [0, 1]])
def test_a_bad_mask_is_refused_and_changes_nothing(mask):
    availability = Task(2, capabilities={Trait.SLEEPING_ARMS}).availability
    with pytest.raises(ValueError, match="arm"):
        availability.set(mask)
    assert availability.mask.all() and availability.count() == 2


LAUNCH = """
    class Launch(Bandit):
        def __init__(self, rng, first: int = 0):
            super().__init__(rng, None, 3, [0.0, 1.0, 3.0])
            self.first = first

        def is_available(self, t, arm):
            return t > (10 if arm == 2 else self.first)

        def pay(self, mean):
            return mean

    class Fixed(Agent):
        def __init__(self, shares: list[float]):
            self.shares = np.array(shares)

        def policy(self, cue):
            return self.shares
"""


@pytest.mark.parametrize(
    ("shares", "regret", "misplaced"),
    [("[0,0,1]", 10 * 0.5, 0.5), ("[0.1,0.4,0.5]", 10 * 0.2 + 10 * 1.1, 0.25)],
)
def test_an_agent_that_ignores_availability_is_restricted_and_the_result_says_so(
    shares, regret, misplaced
):
    own_module(LAUNCH)
    results = run_own(f"env=mine.Launch agent=mine.Fixed agent.shares={shares} runs=1 steps=20")
    (run,) = results.one().runs.itertuples()
    assert (run.regret, run.misplaced_rate) == pytest.approx((regret, misplaced))
    assert not hasattr(run, "fixed_regret")


def test_a_step_with_no_arm_fails_with_the_cause():
    own_module(LAUNCH)
    message = failure("env=mine.Launch env.first=1 agent=constant runs=1 steps=20")
    assert "must leave at least one arm" in message and "step 1" in message


def test_the_best_ranking_is_the_best_of_all_rankings_of_three_arms():
    def total(rewards, ranking):
        ranked = rewards[:, ranking]
        return ranked[range(len(ranked)), np.isfinite(ranked).argmax(axis=1)].sum()

    rng = np.random.default_rng(0)
    for _ in range(30):
        rewards = rng.normal(size=(20, 3))
        rewards[rng.random(rewards.shape) < 0.4] = np.nan
        rewards = rewards[np.isfinite(rewards).any(axis=1)]
        best = max(total(rewards, list(each)) for each in permutations(range(3)))
        assert total(rewards, best_ranking(rewards)) == pytest.approx(best)


def test_units_pass_over_the_steps_at_which_an_arm_is_unavailable():
    gapped = np.array([[1, np.nan], [np.nan, 5], [3, 9]])
    assert measure_units(gapped) == measure_units(np.array([[1.0, 5], [3, 9]]))


# c is the best until it retires, and b starts late. a is the best at step 4 alone.
TABLE = "t,a,b,c\n1,1,,5\n2,2,,6\n3,1,4,7\n4,9,3,\n5,1,8,\n6,2,6,\n"
REPLAY = "env=replay env.path=table.csv env.missing=unavailable runs=2"
BEST_TOTAL, RANKED_TOTAL = 5 + 6 + 7 + 9 + 8 + 6, 5 + 6 + 7 + 3 + 8 + 6


@pytest.mark.parametrize(
    ("options", "total", "best_rate"),
    [
        ("agent=oracle", BEST_TOTAL, 1),
        ("agent=constant agent.policy=[1,0,0]", 16, 1 / 6),
        ("agent=constant agent.policy=[0,0,1]", 18 + 29 / 2, 4.5 / 6),
    ],
)
def test_regret_is_against_the_best_available_arm_and_the_best_ranking(options, total, best_rate):
    write("table.csv", TABLE)
    measured = measure(f"{REPLAY} {options} metrics=policy compile=false")
    runs = measured.rows[0]
    assert runs["regret"] == pytest.approx(BEST_TOTAL - total)
    assert runs["fixed_regret"] == pytest.approx(RANKED_TOTAL - total)
    assert runs["best_rate"] == pytest.approx(best_rate)
    assert measured.blocks["fixed_regret"].mean() == pytest.approx(RANKED_TOTAL - total)
    assert all(np.isfinite(column).all() for column in runs.values())


def test_a_kernel_plays_a_table_with_gaps_as_python_does():
    write("table.csv", TABLE)
    line = f"{REPLAY} agent=exp3 env.delay=1"
    kernel, python = play(line), play(f"{line} compile=false")
    assert kernel.to_numpy() == pytest.approx(python.to_numpy())
    assert (kernel.misplaced_rate == 0).all()


@pytest.mark.parametrize("metrics", ["tft", "spectral"])
def test_a_measure_of_every_arm_is_refused_only_if_the_steps_played_have_gaps(metrics):
    write("table.csv", "t,a,b\n0,1,\n" + "".join(f"{t},1,{t % 3}\n" for t in range(1, 30)))
    with pytest.raises(InputError, match="some arms are unavailable"):
        parts(f"{REPLAY} steps=20 metrics={metrics}")
    assert "misplaced_rate" not in play(
        f"{REPLAY} steps=20 metrics={metrics} env.skip=1 compile=false"
    )
