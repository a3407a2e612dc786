"""A user's own parts, and what is said when they go wrong."""

from pathlib import Path

import pandas as pd
import pytest
from support import own_module, run_own, write

import tftrun
from tftrun.cli.main import main

SOURCE = """\
import numpy as np
from tftrun import Agent, Bandit, Drift, Metric, Outcome, Rule, Trait, compiled

@compiled
class Faulty(Agent):
    def __init__(self, task, fault: str):
        self.p, self.total, self.seen = np.full(4, 0.25), 0, []
        self.fault = ["raises", "sums", "none"].index(fault)
    def policy(self, cue):
        if self.fault == 0:
            raise KeyError("no")
        return self.p

@compiled
class Truncating(Faulty):
    def observe(self, outcome):
        self.total += outcome.reward

@compiled
class Listing(Faulty):
    def observe(self, outcome):
        self.seen.append(1)

class Unbuilt(Agent):
    def __init__(self, task):
        self.p = task.arms

class Overdone(Rule):
    def policy(self, belief):
        return self.probabilities + 1

class Spoiled(Drift):
    def offset(self, t, i):
        return np.nan if t == 7 else 0.0

class Square(Metric):
    def __init__(self, gauge: str):
        self.gauges = self.curves = (gauge,)
        self.square = self.regret = self.seed = 0.0
    def record(self, env, agent, policy, outcome):
        self.square = 9.0

class Usurper(Metric):
    def record(self, env, agent, policy, outcome): pass
    def run_columns(self, env):
        return {"regret": 0.0}

class Tripping(Drift):
    amplitude = 0.0
    def __init__(self, rng):
        self.rng = rng
    def offset(self, t, i):
        return [0.0][t == 13 and self.rng.random() < 2]

class Mute(Agent):
    pass

class Silent(Agent):
    def policy(self, cue):
        pass

class Late(Usurper):
    def run_columns(self, env):
        return {"late": env.nothing}

class Swapped(Bandit):
    def __init__(self, rng, unit: bool = False):
        super().__init__(rng, None, 2, [0.5, 9.0])
        self.unit, self.provides = unit, {Trait.REWARDS, Trait.UNIT_REWARDS}
    def step(self, policy):
        return Outcome(1, 9.0) if self.unit else Outcome(0.5, 1)
"""
RUN = ["--config-dir", "own", "-m", "runs=2", "steps=20", "workers=1", "out=o"]


@pytest.fixture(autouse=True)
def own():
    write("own/own_parts.py", SOURCE)
    for name in ("Faulty", "Truncating", "Listing"):
        write(f"own/agent/{name.lower()}.yaml", f"_target_: own_parts.{name}\nfault: none")
    for path, name in (("agent", "Unbuilt"), ("agent/explore", "Overdone"), ("drift", "Spoiled")):
        write(f"own/{path}/{name.lower()}.yaml", f"_target_: own_parts.{name}")
    for path, name in (("drift", "Tripping"), ("agent", "Mute"), ("agent", "Silent")):
        write(f"own/{path}/{name.lower()}.yaml", f"_target_: own_parts.{name}")
    write("own/metrics/late.yaml", "late: {_target_: own_parts.Late}")
    write("own/env/swapped.yaml", "_target_: own_parts.Swapped\nunit: false")
    write("own/metrics/usurper.yaml", "usurper: {_target_: own_parts.Usurper}")
    write("own/metrics/square.yaml", "square: {_target_: own_parts.Square, gauge: square}")


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("agent=faulty agent.fault=raises", 1, ["Faulty.policy", "line 11", "step 1 "]),
        ("agent=truncating", 1, ["Truncating", "line 17", "such as 0.0"]),
        ("agent=listing", 1, ["Listing", "line 22", "'seen' a number, an array"]),
        ("agent=unbuilt", 2, ["Unbuilt", "line 26", "AttributeError"]),
        ("agent/explore=overdone", 1, ["Overdone.policy", "line 29", "not a distribution"]),
        ("drift=spoiled agent/explore=uniform", 1, ["Spoiled", "step 7"]),
        ("metrics=square metrics.square.gauge=regret", 2, ["another name for 'regret'"]),
        ("metrics=square metrics.square.gauge=cube", 2, ["must set its gauge 'cube'"]),
        ("metrics=square metrics.square.gauge=seed", 1, ["Square needs another name for 'seed'"]),
        ("metrics=usurper", 1, ["Usurper needs another name for 'regret'"]),
        ("drift=tripping", 1, ["Tripping.offset", "line 53", "IndexError", "step 13 of run 0"]),
        ("agent=mute agent/detector=m_test", 1, ["Mute must define policy"]),
        ("agent=silent", 1, ["Silent.policy", "returned None at step 1", "over 4 actions"]),
        ("metrics=late", 1, ["Late.run_columns", "AttributeError", "step 20 of run 0"]),
        ("env=swapped", 1, ["Swapped.step", "returned the action 0.5"]),
        ("env=swapped env.unit=true agent=klucb", 1, ["Swapped.step", "paid 9"]),
    ],
)
def test_a_fault_is_named_in_one_line(line, code, words, capsys):
    assert main([*RUN, *line.split()]) == code
    (said,) = capsys.readouterr().err.splitlines()
    assert all(word in said for word in words), said


def test_a_users_metric_is_shown(capsys):
    assert main([*RUN, "metrics=square"]) == main(["report", "o"]) == 0
    assert "square" in capsys.readouterr().out
    assert pd.read_csv("o/tables/cells.csv").square.tolist() == [9]
    assert Path("o/figures/square.png").exists()


def test_an_agent_that_fails_in_tuning_costs_no_other(capsys):
    agents = "{Mine: 'agent=faulty agent.fault=raises,none', Q: 'agent.alpha=0.1,0.2'}"
    write("own/study/s.yaml", f"stages: {{only: {{tune: {{runs: 2}}, agents: {agents}}}}}")
    assert main([*RUN, "study=s", "compile=false"]) == 1
    assert "tftrun report o" in capsys.readouterr().out
    assert main(["report", "o"]) == 0
    assert pd.read_csv("o/tables/ranking.csv").agent.tolist() == ["Q"]


def test_a_grid_written_as_a_list_is_one_grid():
    policies = [f"agent.explore.epsilon={epsilon}" for epsilon in (0, 0.3, 1)]
    world = "env.means=[0,1] env.sigma=0 agent.initial=-1 agent.alpha=1"
    stage = f"{{common: '{world}', tune: {{}}, agents: {{Q: {policies}}}}}"
    write("own/study/s.yaml", f"stages: {{only: {stage}}}")
    assert main([*RUN, "study=s", "compile=false", "runs=40", "steps=60"]) == 0
    assert main(["report", "o"]) == 0
    (row,) = pd.read_csv("o/tables/tuning.csv", na_filter=False).to_dict("records")
    assert (row["chosen"], row["at the edge"]) == ("agent.explore.epsilon=0.3", "")


@pytest.mark.parametrize("name", ["obsreve", "update"])
def test_an_agent_whose_observe_has_another_name_is_refused(name):
    source = f"""
    class Mine(Agent):
        def policy(self, cue): return 0
        def {name}(self, outcome): pass
    """
    own_module(source, agent="Mine")
    with pytest.raises(tftrun.InputError, match=f"Mine would never learn.* its '{name}'"):
        run_own("agent=mine")
