"""A report follows what the experiment declares: its stages, its names and its tuning."""

import html
import json
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import overview, own_agent, write

import tftrun
from tftrun.cli.main import main
from tftrun.report.figures import series_names

TINY = "runs=2 steps=6 traces=0 compile=false"


def run_study(text):
    write("study.yaml", f"common: {TINY}\n{text}")
    return tftrun.run("study.yaml workers=1 out=o")


def figures_of(findings):
    return {figure.name: figure for figure in findings.analysis.figures}


def rows_of(findings, figure):
    return findings.tables[figures_of(findings)[figure].panels[0].layers[0].table]


AGENTS = st.dictionaries(
    st.sampled_from(["Ours", "SW-UCB", "ε & co", "my agent", "算法", "7"]),
    st.sampled_from(
        [
            "agent=ucb",
            "agent=kalman",
            "agent.alpha=0.1,0.9",
            "agent=sw_ucb agent.window=2,5",
            "agent=sw_ucb agent.window=${eval:'steps // 2'}",
            "agent=ucb,kalman",
        ]
    ),
    min_size=1,
    max_size=3,
)
WORLDS = st.dictionaries(
    st.sampled_from(["Calm", "P1", "Мир"]),
    st.sampled_from(["drift=none", "drift=jumps", "env.arms=2,3", "steps=4,8"]),
    min_size=1,
    max_size=2,
)
STAGES = st.dictionaries(
    st.sampled_from(["main", "knob", "third"]),
    st.fixed_dictionaries(
        {"worlds": WORLDS, "agents": AGENTS, "common": st.sampled_from(["", "runs=3"])},
        optional={"tune": st.just({"runs": 2})},
    ),
    min_size=1,
    max_size=2,
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(STAGES)
def test_any_studys_names_reach_every_output_and_stay_in_their_stage(undrawn, capsys, stages):
    folder = Path(tempfile.mkdtemp(dir="."))
    write(folder / "s.yaml", yaml.safe_dump({"common": TINY, "stages": stages}, sort_keys=False))
    assert main([str(folder / "s.yaml"), "workers=1", f"out={folder}/o"]) == 0
    printed = capsys.readouterr().out
    results = tftrun.load(folder / "o")
    page = html.unescape(results.report().read_text(encoding="utf-8"))
    findings = overview(results)
    ranking = pd.read_csv(folder / "o/tables/ranking.csv", dtype=str)
    boards = [findings.tables[name] for name in findings.scoreboards]
    curves = [
        name
        for name in figures_of(findings)
        if name in ("regret", "knob_regret", "main_regret", "third_regret")
    ]

    for (name, stage), board, figure in zip(stages.items(), boards, curves, strict=True):
        declared = {(world, agent) for world in stage["worlds"] for agent in stage["agents"]}
        for frame in (results.cells, results.runs, results.curves):
            rows = frame[frame.stage == name]
            assert set(zip(rows.world, rows.label, strict=True)) == declared
        ranked = ranking[ranking.stage == name] if len(stages) > 1 else ranking
        assert len(ranked) == len(board) == len(results.stage(name))
        for table in (ranked, board, rows_of(findings, figure)):
            worlds = table.world.str.split("[ ,]").str[0]
            assert set(zip(worlds, table.agent.str.split(",").str[0], strict=True)) == declared
            if "tune" in stage:
                assert set(table.agent) == set(stage["agents"])
        for text in (printed, page):
            assert all(world in text and agent in text for world, agent in declared)
        if board.world.nunique() > 1 and board.agent.nunique() > 1:
            overall = findings.tables["overall"]
            in_stage = overall[overall.stage == name] if len(stages) > 1 else overall
            assert len(in_stage) == board.agent.nunique()


def test_a_sweep_in_one_stage_does_not_drop_its_agent_from_another():
    results = run_study("""
stages:
  main: {worlds: {P1: drift=none, P2: drift=jumps}, agents: {Ours: agent=kalman, SW: agent=sw_ucb}}
  knob: {common: runs=5, worlds: {P1: drift=none}, agents: {Ours: "agent=kalman agent.q=0.01,1"}}
""")
    tables = overview(results).tables
    assert set(tables["overall"].agent) == {"Ours", "SW"}
    assert tables["ranking"].groupby("stage").agent.agg(set).to_dict() == {
        "main": {"Ours", "SW"},
        "knob": {"Ours, q=0.01", "Ours, q=1"},
    }


@pytest.fixture
def tuned():
    """The best arm differs between the worlds, and so does the setting that tuning chooses."""
    return run_study("""
tune: {runs: 2}
worlds:
  First: env.means=[1,0] steps=4,8 env.sigma=1,2
  Second: env.means=[0,1] steps=4,8 env.sigma=1,2
agents:
  Fixed: agent=constant agent.policy=[0.75,0.25],[0.25,0.75]
  Even: agent=constant agent.policy=[0.5,0.5]
""")


def test_a_tuned_agent_is_one_line_and_one_whole_heat_map(tuned):
    findings = overview(tuned)
    lines = rows_of(findings, "sensitivity_steps")
    assert set(lines.groupby(["world", "agent"]).size()) == {2}
    assert (lines.value / lines.x).groupby(lines.agent).agg(set).to_dict() == {
        "Fixed": {0.25},
        "Even": {0.5},
    }
    assert findings.tables["exponents_steps"].exponent.tolist() == pytest.approx([1] * 8)
    tiles = rows_of(findings, "sensitivity_env_sigma_steps")
    assert tiles.groupby(["world", "agent"]).size().tolist() == [4] * 4
    for figure in findings.analysis.figures[:4]:
        assert series_names(figure, findings.tables) == ["Fixed", "Even"]

    manifest = json.loads(Path("o/manifest.json").read_text())  # as earlier releases wrote it
    del manifest["reports"]
    for entry in manifest["cells"]:
        del entry["tuned"], entry["formulas"]
    Path("o/manifest.json").write_text(json.dumps(manifest))
    assert rows_of(overview(tftrun.load("o")), "sensitivity_steps").equals(lines)


def test_what_is_left_out_is_named():
    alphas = ",".join(str(n / 20) for n in range(1, 11))
    findings = overview(
        run_study(f"""
worlds: {{A: drift=none, B: drift=jumps}}
agents:
  Many: env.means=[0,9] agent.alpha={alphas}
  Worst: env.means=[0,9] agent=constant agent.policy=[1,0]
""")
    )
    regret = figures_of(findings)["regret"]
    shown = rows_of(findings, "regret").query("world == 'A'").agent.unique()
    assert "Worst" in shown
    hidden = set(findings.tables["comparison"].agent) - set(shown)
    assert len(hidden) == 3
    assert all(f"{name} in A" in regret.caption for name in hidden)


def test_an_agent_that_lacks_a_world_is_named_under_the_overall_ranking():
    tftrun.run(f"{TINY} workers=1 out=o agent=ucb,kalman drift=none,jumps")
    tftrun.run(f"{TINY} workers=1 out=o agent=thompson")
    findings = overview(tftrun.load("o"))
    assert "for want of some worlds: thompson." in findings.analysis.captions["overall"]
    assert findings.tables["comparison"]["mean"].isna().sum() == 1


def test_agents_named_in_python_keep_their_names_and_display():
    agents = {"<i>Mine": "agent=kalman", "Same": "agent=kalman"}
    results = tftrun.run(f"{TINY} workers=1 drift=jumps", agents=agents)
    assert results.cells.label.tolist() == list(agents)
    assert "&lt;i&gt;Mine" in results._repr_html_()
    assert overview(results).tables["comparison"].best.tolist() == [True, True]


def test_a_formula_over_a_files_variables_is_a_line_for_each_constant():
    config = """
        {T: 4, c: 1, runs: 1, compile: false, steps: "${T}", agent: sw_ucb,
         agent.window: "${eval:'c * T // 4'}", hydra: {sweeper: {params: {T: "4,8", c: "1,2"}}}}
    """
    write("formula.yaml", config)
    lines = rows_of(overview(tftrun.run("formula.yaml workers=1")), "sensitivity_steps")
    assert lines.groupby("agent").x.agg(list).to_dict() == {
        f"sw_ucb, window = c * T // 4 with c={c}": [4, 8] for c in (1, 2)
    }


def test_many_cells_that_fail_alike_get_one_line(capsys):
    own_agent("raise KeyError('slip')", mark="")
    assert main(f"-cd own -m agent=mine seed=range(13) {TINY} workers=1".split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("tftrun: 13 cells failed alike, the first of them: seed=0: ")


def test_an_oracle_is_listed_and_never_wins():
    findings = overview(tftrun.run(f"{TINY} workers=1 agent=oracle,ucb,kalman drift=none,jumps"))
    assert not any("oracle has" in sentence for sentence in findings.analysis.summary)
    assert set(findings.tables["overall"].agent) == {"ucb", "kalman"}
    assert "since they see the truth: oracle." in findings.analysis.captions["overall"]
    assert findings.tables["ranking"].verdict.tolist()[2::3] == ["oracle", "oracle"]
    assert "oracle" in set(rows_of(findings, "regret").agent)


def test_an_agents_key_needs_an_effect_in_only_one_world_of_its_stage():
    agents = "agents: {TS: agent=thompson agent.sigma=0.4}"
    assert len(run_study(f"worlds: {{A: env=bernoulli, B: env=bandit}}\n{agents}")) == 2
    with pytest.raises(tftrun.InputError, match=r"agents\.TS: agent\.sigma would have no effect"):
        run_study(f"worlds: {{A: env=bernoulli}}\n{agents}")
