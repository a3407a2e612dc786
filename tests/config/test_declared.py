"""Nothing is assumed of a user's world, and no key is accepted and then ignored."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    CATALOG,
    CITIES,
    COMPOSER,
    config,
    failure,
    line_of,
    overview,
    own_module,
    parts,
    play,
    run_own,
    write,
)

import tftrun
from tftrun.cli.main import main
from tftrun.config.overrides import parse

SMALL = "runs=3 steps=20 compile=false"
WORLDS = """
class Arms(Bandit):
    def __init__(self, rng, unit: float = 1.0, bounds: list[float] | None = None):
        super().__init__(rng, None, 2, [5 * unit, 9 * unit])
        self.unit = unit
        if bounds:
            self.reward_range = tuple(bounds)
    def pay(self, mean):
        return mean + self.unit * self.rng.standard_normal()

class Blind(Env):
    actions, dimensions, provides = 2, 2, {Trait.REWARDS}
    def advance(self, t, offsets):
        pass
    def step(self, policy):
        return Outcome(int(policy.argmax()), float(policy[1]))

class Ramp(Drift):
    def offset(self, t, i):
        return 0.1 * t

class Picky(Agent):
    def __init__(self):
        self.needs = {Trait.UNIT_REWARDS}
    def policy(self, cue):
        return np.full(4, 0.25)
"""


@pytest.mark.parametrize(
    ("env", "line", "cause"),
    [
        ("Arms", "env=mine agent=exp3", "set reward_range in your environment's class"),
        ("Arms", "drift=mine agent=exp3", "amplitude in your drift's"),
        ("Arms", f"drift=mine env=replay env.path={CITIES}", "takes only drift=none"),
        ("Arms", "agent=mine", r"agent=mine needs rewards in \[0, 1\]"),
        ("Blind", "env=mine agent=oracle", "needs a known best policy"),
        ("Blind", "env=mine drift=periodic", "makes no use of a drift's offsets"),
    ],
)
def test_what_is_not_declared_is_refused_to_those_who_need_it(env, line, cause):
    own_module(WORLDS, env=env, drift="Ramp", agent="Picky")
    with pytest.raises(tftrun.InputError, match=cause):
        run_own(f"{SMALL} {line}")


def test_a_range_may_come_from_the_world_or_from_the_agent():
    own_module(WORLDS, env="Arms", drift="Ramp", agent="Picky")
    lines = ("+env.bounds=[2,12]", "agent.reward_range=[2,12]")
    first, second = (run_own(f"{SMALL} env=mine agent=exp3 {line}").runs.regret for line in lines)
    assert first.equals(second)
    assert len(run_own(f"{SMALL} drift=mine")) == len(run_own(f"{SMALL} env=bernoulli agent=mine"))


def test_a_range_that_the_drift_leaves_fails_only_the_agents_that_rely_on_it():
    own_module(WORLDS, env="Arms, bounds: [2, 12]")
    message = failure(f"{SMALL} env=mine drift=linear drift.rate=9 agent=exp3,ucb")
    assert f"agent=exp3: Arms.__init__ {line_of('tuple(bounds)')} tells the agent" in message


def test_a_default_that_json_cannot_hold_reaches_the_constructor_as_it_is():
    source = """
    class Mine(Agent):
        def __init__(self, pair=(1, 2), most=math.inf, p=np.eye(4)[0]):
            assert (pair, most) == ((1, 2), math.inf)
            self.p = p
        def policy(self, cue):
            return self.p
    """
    own_module(source, agent="Mine")
    assert run_own(f"{SMALL} agent=mine env.means=[0,1,0,0]").cells.regret.tolist() == [20]


def test_a_world_with_no_optimum_has_no_regret_and_is_ranked_and_tuned_by_reward():
    own_module(WORLDS, env="Blind")
    grid = "agent=constant agent.policy=[1,0],[0,1]"
    assert "regret" not in run_own(f"{SMALL} env=mine {grid}").runs
    run_own(f"{SMALL} env=mine agent.explore.epsilon=0.5,1")
    assert main(["report", "o"]) == 0
    page = Path("o/report.html").read_text(encoding="utf-8")
    assert "constant, policy = [0,1] has the highest reward, 1 a step" in page
    write("own/study/s.yaml", f"stages: {{only: {{tune: {{}}, common: 'env=mine {grid}'}}}}")
    assert run_own(f"{SMALL} study=s").stage("only").one()["agent.policy"] == [0, 1]


FOUR_WIDE = "drift=piecewise drift.means=[[1,2,3,4],[4,3,2,1]]"
IGNORED = {
    "drift=piecewise env.means=[3,4]": "env.means",
    "drift=piecewise env.arms=5": "env.arms",
    "env.arms=3 env.means=[0,1]": "env.arms",
    f"env=newcomb {FOUR_WIDE} env.payoffs=[[1,0],[0,1]]": "env.payoffs",
    "agent.explore.decay_steps=50": "agent.explore.decay_steps",
    "env=newcomb agent=payoff_table agent.final=null agent.decay_steps=5": "agent.decay_steps",
    "env=bernoulli agent=thompson agent.sigma=0.5": "agent.sigma",
    "env=bandit,bernoulli agent=thompson agent.sigma=0.5": "agent.sigma",
    "agent=sw_ucb agent.sigma=2": "agent.sigma",
    "env=bernoulli agent=glr_klucb agent.detector.sigma=2": "agent.detector.sigma",
    "agent=m_ucb agent.detector.threshold=9 agent.detector.sigma=2": "agent.detector.sigma",
    "env=mdp agent=sdar env.samples=5": "env.samples",
    "env=mdp agent=sdar agent.spectral=false agent.window=9": "agent.window",
    "env=advised env.turn_at=5": "env.turn_at",
    "env=trap metrics=ciy metrics.ciy.reference=uniform": "metrics.ciy.reference",
    f"env=replay env.path={CITIES} env.sheet=a": "env.sheet",
    "agent=mine": "agent.sigma",
}


@pytest.mark.parametrize(("line", "key"), IGNORED.items())
def test_a_key_with_no_effect_is_refused(line, key):
    write("own/agent/mine.yaml", "defaults: [ucb, _self_]\nsigma: 3")
    with pytest.raises(
        tftrun.InputError, match=rf"^(own/agent/mine.yaml: )?{key}(=\d)? would have no effect"
    ):
        run_own(f"{SMALL} {line}")


@pytest.mark.parametrize(
    "line",
    [
        "env.arms=2 env.means=[0,1]",
        "drift=piecewise env.means=null",
        "agent.explore.final=null,0.01 agent.explore.decay_steps=5",
        "agent=thompson agent.sigma=2",
        "agent=ucb agent.sigma=2 metrics=ciy",
        "env=mdp agent=sdar metrics=ciy metrics.ciy.reference=uniform",
        "env=copied drift=piecewise",
    ],
)
def test_a_key_that_has_an_effect_or_asks_for_none_is_taken(line):
    write("own/env/copied.yaml", CATALOG.options("env")["bandit"].read_text())
    assert len(run_own(f"{SMALL} {line}"))


def test_the_stored_number_of_arms_is_the_one_that_was_played():
    assert config("env.means=[0,1]").env["arms"] == 2


def table(name, scale=1.0, shift=0.0):
    """Four arms in units of 0 to 100, of which the first is the worst."""
    rewards = np.random.default_rng(0).normal([30, 45, 60, 75], 4, (1000, 4))
    pd.DataFrame(scale * rewards + shift, columns=list("abcd")).to_csv(name, index=False)
    return f"env=replay env.path={name} runs=5"


@pytest.mark.parametrize(
    "agent",
    [
        "kalman",
        "thompson",
        "sw_ucb",
        "gradient",
        "cusum_ucb",
        "q_learning agent/explore=softmax",
        "bayesian agent/explore=information_gain",
    ],
)
def test_defaults_play_alike_in_any_units(agent):
    plain = play(f"{table('a.csv')} agent={agent} compile=false")
    other = play(f"{table('b.csv', 1e3, -4e5)} agent={agent} compile=false")
    assert other.regret.tolist() == pytest.approx(1e3 * plain.regret, rel=1e-4)


def test_kalman_keeps_up_with_ucb_in_foreign_units_and_a_chosen_scale_stands():
    world = table("a.csv")
    kalman, ucb = (play(f"{world} agent={agent}").regret.mean() for agent in ("kalman", "ucb"))
    assert kalman < 4 * ucb
    assert config(f"{world} agent=kalman").agent["sigma"] == pytest.approx(4, rel=0.05)
    assert config(f"{world} agent=kalman agent.sigma=1").agent["sigma"] == 1
    assert config("env.sigma=50 agent=kalman").agent["sigma"] == 1


def test_the_units_of_a_users_world_are_measured_and_one_agent_keeps_one_name():
    own_module(WORLDS, env="Arms")
    results = run_own("env=mine +env.unit=10,1000 agent=kalman,ucb runs=5 steps=100 compile=false")
    small, large = results.where({"agent": "kalman"})
    assert small["agent.sigma"] == pytest.approx(10, rel=0.15)
    assert large.runs.regret.tolist() == pytest.approx(100 * small.runs.regret, rel=1e-6)
    assert set(overview(results).tables["overall"].agent) == {"kalman", "ucb"}


def values(text):
    return parse([f"seed={text}"], COMPOSER)["seed"].values


def test_ranges_give_the_values_that_were_meant():
    assert values("range(0.1,0.4,0.1)") == [0.1, 0.2, 0.3]
    assert values("sort(range(0.7,0,-0.25))") == [0.2, 0.45, 0.7]
    assert values("sort(range(1,10,4),reverse=true)") == [9, 5, 1]


@given(st.integers(-99, 99), st.integers(-99, 99), st.integers(-30, 30).filter(bool))
def test_a_range_of_hundredths_is_that_of_the_integers(start, stop, step):
    if expected := [number / 100 for number in range(start, stop, step)]:
        text = f"range({start / 100},{stop / 100},{step / 100})"
        assert values(text) == expected
        assert values(f"sort({text})") == sorted(values(f"shuffle({text})")) == sorted(expected)


def test_a_plus_adds_to_the_metrics():
    both = config("metrics=[tft,spectral]").metrics
    assert config("metrics=tft +metrics=spectral").metrics == both
    write("own/experiment/wide.yaml", "# @package _global_\ndefaults: [override /metrics: tft]")
    cell = run_own(f"{SMALL} +experiment=wide +metrics=spectral").one()
    assert cell.summary.config["metrics"] == both
    write(
        "own/metrics/rival.yaml",
        "spectral: {_target_: tftrun.families.bandits.tracking_metrics.Mismatch}",
    )
    with pytest.raises(tftrun.InputError, match=r"metrics\.spectral names both"):
        run_own("metrics=[spectral,rival]")


def test_only_an_agent_takes_a_detector():
    with pytest.raises(tftrun.InputError, match=r"unknown key 'env\.detector'"):
        parts("+env.detector=1")


def test_a_users_own_attribute_may_be_called_unused():
    source = """
    class Mine(Agent):
        def __init__(self, task): self.unused = list(range(task.actions))
        def policy(self, cue): return self.unused[0]
    """
    own_module(source, agent="Mine")
    assert run_own(f"{SMALL} agent=mine env.means=[0,1]").one().estimate("regret").mean == 20
