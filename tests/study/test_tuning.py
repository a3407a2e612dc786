"""How a tuned stage chooses a setting."""

from pathlib import Path

import pytest
from support import write

import tftrun


def test_tuning_uses_other_seeds_and_flags_a_choice_at_the_edge():
    write(
        "own/study/mine.yaml",
        """
        common: env.means=[0,1] runs=4 steps=30 compile=false
        stages:
          contest:
            tune: {runs: 3}
            agents:
              Fixed: agent=constant agent.policy=[1,0],[0,1],[0.5,0.5]
              Learner: env.sigma=1 agent.explore.epsilon=0.3,0.9,1
        """,
    )
    results = tftrun.run("study=mine workers=1", config_dir="own")
    cells = results.cells
    final, trials = cells[cells.stage == "contest"], cells[cells.stage == "contest_tuning"]
    assert (len(final), len(trials)) == (2, 6)
    assert not set(final.seed) & set(trials.seed)
    table = results.findings["mine"].tables["tuning"]
    assert table.chosen.tolist() == ["agent.policy=[0,1]", "agent.explore.epsilon=0.3"]
    assert table["at the edge"].tolist() == ["", "agent.explore.epsilon"]


def test_tuning_can_seek_the_most_of_a_column():
    study = """
        common: env.means=[0,1] runs=2 steps=5 compile=false
        tune: {maximise: regret, runs: 2}
        agents: {Fixed: "agent=constant agent.policy=[0,1],[1,0]"}
    """
    write("most.yaml", study)
    assert tftrun.run("most.yaml workers=1").stage("main").one().estimate("regret").mean == 5


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ("{tune: {minimise: regert}, agents: {A: 'agent=ucb,kalman'}}", "tune.minimise: 'regert'"),
        ("{agents: {A: agent=ucb}, stages: {one: {}}}", "agents stands beside stages"),
        ("{agents: {A: agent=ucb}, comon: runs=2}", "unknown key 'comon'; did you mean 'common'"),
        ("{agents: {A: {agent: ucb}}}", "agents.A=.*should be overrides as on the command line"),
        ("{stages: {one: {agents: {A: agent.alfa=1}}}}", "stages.one, agents.A: unknown key"),
        ("agents:\n  A: agent.alpha=${eval:'1/0'}", "agents.A: agent.alpha.*zero"),
        ("agents:\n  A: agent=sw_ucb agent.window=${eval:'steps/3'}", "agents.A: agent.window"),
    ],
)
def test_a_mistake_in_a_studys_file_is_named_with_its_key(study, message):
    write("mine.yaml", study)
    with pytest.raises(tftrun.InputError, match=f"^mine.yaml: {message}"):
        tftrun.run("mine.yaml")
    assert not Path("outputs").exists()
