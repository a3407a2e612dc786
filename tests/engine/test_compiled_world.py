"""An agent in plain Python meets a compiled world, and nothing but the speed shows it."""

import pytest
from support import failure, own_module, run_own

from tftrun.engine.compiled_world import WithCompiledWorld

AGENT = """
class Mine(Agent):
    needs = set()
    def __init__(self, task, rng):
        self.rng, self.actions, self.total = rng, task.actions, 0.0
    def policy(self, cue):
        arm = int(abs(self.total) * 7 + self.rng.integers(2)) % self.actions
        return {returned}
    def learn_late(self, outcome, age):
        self.total += outcome.reward
"""


@pytest.fixture
def runs_in_compiled_world(monkeypatch):
    runs = []
    take = WithCompiledWorld._take
    monkeypatch.setattr(WithCompiledWorld, "_take", lambda *given: runs.append(take(*given)))
    return runs


@pytest.mark.parametrize(
    ("world", "returned"),
    [
        ("drift=random_walk", "arm"),
        ("drift=random_walk", "np.eye(4, dtype=int)[arm]"),
        ("drift=random_walk", "[0.5, 0.25, 0.25, 0]"),
        ("drift=random_walk", "np.eye(4)[:, arm]"),
        ("drift=random_walk env.delay=3 log=2", "arm"),
        ("env=advised", "arm"),
        ("env=advised", "np.eye(self.actions + 1)[-1]"),  # a query, which lies past the arms
        ("env=mdp drift=periodic env.states=5", "arm"),
    ],
)
def test_it_gets_what_it_would_in_python(world, returned, runs_in_compiled_world):
    own_module(AGENT.format(returned=returned), agent="Mine")
    compiled, python = run_own(f"{world} agent=mine runs=3 steps=30 compile=true,false")
    assert runs_in_compiled_world
    assert compiled.runs.to_numpy(float) == pytest.approx(python.runs.to_numpy(float), abs=1e-9)
    assert not compiled.summary.provenance.compiled


@pytest.mark.parametrize(
    "returned", ["np.full(4, 0.3)", "np.ones(1)", "np.ones((1, 4)) / 4", "'a'"]
)
def test_an_invalid_policy_gets_the_same_message(returned):
    own_module(AGENT.format(returned=returned), agent="Mine")
    compiled, python = (failure(f"agent=mine runs=1 compile={each}") for each in ("true", "false"))
    assert "at step 1 of run 0" in compiled
    assert compiled == python


def test_a_metric_of_the_agents_estimates_keeps_the_world_in_python(runs_in_compiled_world):
    own_module(
        """
        class Mine(Belief):
            def gain(self, arm):
                return 0.5
        """,
        agent="Mine",
    )
    assert (
        run_own("agent=mine agent/explore=greedy metrics=tft runs=2 steps=9").one().runs.gain[0]
        == 0.5
    )
    assert not runs_in_compiled_world
