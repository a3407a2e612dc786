"""A `policy` that returns an arm plays exactly as one that returns that arm's array."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from support import failure, line_of, own_module, run_own, write

from tftrun import Agent, Outcome, Task, build_agent, draw
from tftrun.core.arms import accept_arms, release_arms
from tftrun.families.bandits.detectors.base import Detector

SMALL = "runs=2 steps=12 log=2"
CYCLE = """
@compiled
class Cycle(Agent):
    needs = frozenset()

    def __init__(self, task, form: int):
        self.form = form
        self.array = np.zeros(task.actions + getattr(task, "sources", 0))
        if hasattr(task, "states"):
            self.array = np.zeros((task.states, task.actions))
        self.t = 0

    def policy(self, cue):
        arm = self.t % self.array.shape[-1]
        if self.form == 1 or (self.form == 2 and self.t % 3 == 0):
            if self.t % 4 == 3:
                return np.where(arm < 0, 0, arm)
            return arm if self.t % 2 else np.int32(arm)
        self.array[:] = 0.0
        self.array[..., arm] = 1.0
        return self.array

    def observe(self, outcome):
        self.t += 1


@compiled
class Hedged(Wrapper):
    needs = frozenset()

    def __init__(self, agent):
        self.agent = agent

    def policy(self, cue):
        inner = self.agent.policy(cue)
        return 0.5 * inner + 0.5 / len(inner)

    def observe(self, outcome):
        self.agent.observe(outcome)
"""
"""It returns arrays with form=0, arms with form=1, and now one and now the other with form=2."""


def assert_alike(first, *others):
    for other in others:
        assert_frame_equal(first.runs, other.runs, check_exact=True)
        assert first.summary.checksums == other.summary.checksums


@pytest.mark.parametrize(
    "world",
    [
        "env=bandit",
        "env=newcomb",
        "env=advised",
        "env=mdp env.states=3",
        "env=bernoulli agent/detector=cusum agent.detector.restart=global",
        "env=bandit agent/hedge=half",
    ],
)
def test_an_arm_plays_as_its_array_does(world):
    own_module(CYCLE, agent="Cycle, form: 0")
    write("own/agent/hedge/half.yaml", "_target_: mine.Hedged")
    cells = run_own(f"agent=mine agent.form=0,1,2 {world} {SMALL} compile=false")
    assert len(cells) == 3
    assert_alike(*cells)


def test_compiled_code_may_return_an_arm_on_one_line_and_an_array_on_another():
    own_module(CYCLE, agent="Cycle, form: 0")
    write("own/agent/hedge/half.yaml", "_target_: mine.Hedged")
    line = f"agent=mine agent/hedge=half env.means=[0,1,2] {SMALL}"
    mixed = run_own(f"{line} agent.form=2").one()
    assert mixed.summary.provenance.compiled
    assert_alike(mixed, run_own(f"{line} compile=false").one())


def test_a_rule_may_return_an_arm():
    own_module("""
        class LeastPulled(Rule):
            def policy(self, belief):
                return belief.counts.argmin()
    """)
    write("own/agent/explore/least.yaml", "_target_: mine.LeastPulled")
    cell = run_own(f"agent/explore=least env.means=[0,1,2] {SMALL} compile=false").one()
    assert cell.runs.regret.tolist() == [12.0, 12.0]  # four rounds of 2 + 1 + 0


RETURNS = """
@compiled
class Mine(Agent):
    def policy(self, cue):
        return {}
"""
WANTED = "which is not an arm, as an integer from 0 to 2, or an array of probabilities"


@pytest.mark.parametrize(
    ("value", "shown", "compile"),
    [
        ("3", "3", False),
        ("-1", "-1", False),
        ("1.0", "1.0", False),
        ("True", "True", False),
        ("np.True_", "True", False),
        ("-1", "-1", True),
    ],
)
def test_what_is_not_an_arm_is_blamed_on_the_users_method(value, shown, compile):
    own_module(RETURNS.format(value), agent="Mine")
    detector = "agent/detector=cusum agent.detector.restart=global" if not compile else ""
    message = failure(f"agent=mine env.means=[0,1,2] {detector} {SMALL} compile={compile}")
    where = f"Mine.policy {line_of('def policy')}"
    assert message.endswith(f"{where} returned {shown} at step 1 of run 0, {WANTED}")


def test_a_policy_that_takes_no_cue_is_not_blamed_on_the_conversion():
    own_module(RETURNS.format(0).replace("self, cue", "self"), agent="Mine")
    message = failure(f"agent=mine {SMALL} compile=false")
    assert message.startswith("bandit-none-mine: TypeError: Mine.policy() takes 1 positional")


def test_an_agent_without_the_runner_gives_the_array():
    own_module(RETURNS.format(2), agent="Mine")
    agent = build_agent("agent=mine", Task(actions=3), config_dir="own")
    assert agent.policy(None).tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match=r"Mine\.policy returned 2, which is not an arm"):
        build_agent("agent=mine", Task(actions=2), config_dir="own").policy(None)


def test_draw_takes_an_arm_and_uses_the_stream_as_its_array_would():
    one, other = np.random.default_rng(0), np.random.default_rng(0)
    assert draw(np.int64(1), one) == draw(np.array([0.0, 1.0]), other) == 1
    assert one.random() == other.random()
    for wrong in (-1, 1.0, True):
        with pytest.raises(ValueError, match="arm"):
            draw(wrong, one)


def test_an_environment_with_its_own_kind_of_policy_gets_the_number_as_it_is():
    own_module(
        """
        class Till(Env):
            actions, dimensions, truth = 1, 0, np.zeros(0)
            def advance(self, t, offsets):
                pass
            def accepts(self, policy):
                return policy > 0
            def step(self, policy):
                return Outcome(0, float(policy), 1.0)

        class Seven(Agent):
            needs = frozenset()
            def policy(self, cue):
                return 7
        """,
        env="Till",
        agent="Seven",
    )
    cell = run_own(f"env=mine agent=mine {SMALL} compile=false").one()
    assert cell.runs.reward.tolist() == [7, 7]


class Stay(Agent):
    arm = 0

    def policy(self, cue, shift=0):
        return self.arm + shift


class Next(Stay):
    def policy(self, cue, shift=0):
        return super().policy(cue, shift) + 1


class Silent(Detector):
    def test(self, arm, n, reward):
        self.restart(arm)


def test_super_gives_the_arm_and_further_arguments_pass():
    agent = Next()
    accept_arms(agent, (3,))
    assert agent.policy(None).tolist() == [0, 1, 0]
    assert agent.policy(cue=None, shift=1).tolist() == [0, 0, 1]


def test_a_detector_made_by_hand_takes_arms_before_and_after_a_restart():
    detector = Silent(Task(actions=2), Stay(), forced=0.5, restart="global")
    for _ in range(2):
        assert detector.policy(None).tolist() == [0.75, 0.25]
        detector.observe(Outcome(0, 1.0))


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))]
)
def test_a_copy_plays_from_its_own_state(duplicate):
    agent = Stay()
    accept_arms(agent, (2,))
    twin = duplicate(agent)
    twin.arm = 1
    assert (agent.policy(None).tolist(), twin.policy(None).tolist()) == ([1, 0], [0, 1])


def test_a_released_agent_is_freed_without_the_garbage_collector():
    agent = Stay()
    accept_arms(agent, (2,))
    release_arms([agent])
    gc.disable()
    try:
        alive = weakref.ref(agent)
        del agent
        assert alive() is None
    finally:
        gc.enable()
