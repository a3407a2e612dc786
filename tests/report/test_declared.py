"""An experiment file's `report:` section."""

import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, overview, own_module, write

import tftrun
from tftrun.cli.main import main
from tftrun.config.request import Request
from tftrun.engine.users.workspace import importing_from
from tftrun.report.figures import log_ticks
from tftrun.report.fonts import fonts_for
from tftrun.report.latex import escaped
from tftrun.report.sections import sections_of
from tftrun.runners.execute import Progress, Tally
from tftrun.study.plan import plan_for
from tftrun.study.session import Session

STUDY = """
runs: 20
compile: false
common: env.means=[0,1] steps=8 traces=0
stages:
  main:
    worlds: {Still: ""}
    agents:
      Bad: agent=constant agent.policy=[0.75,0.25]
      Good: agent=constant agent.policy=[0.25,0.75]
      Peek: agent=oracle
  horizon:
    common: steps=4,16,64 runs=2
    agents:
      Root: agent=constant agent.policy=[${eval:'steps**-0.5'},${eval:'1 - steps**-0.5'}]
      Half: agent=constant agent.policy=[0.5,0.5]
  knob:
    common: runs=2
    agents: {Learner: "agent.alpha=0.1,0.2,0.3", Rival: agent=oracle}
"""
COMMAND = ["paper.yaml", "workers=1", "out=o"]


def declare(report):
    write("paper.yaml", f"{STUDY}report: {report}\n")


def inches(pdf):
    return float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", Path(pdf).read_bytes())[1]) / 72


def test_the_declared_figures_and_tables_are_drawn_and_follow_an_edit(capsys):
    declare("""
  title: My paper
  font: serif
  labels: {Good: Ours & co, steps: Horizon}
  order: [Good]
  colours: {Good: red}
  tables: {main: {}, rate: {column: best_rate, best: highest, rows: worlds}}
  figures:
    growth: {stage: horizon, x: steps, log: xy, width: one_column, caption: It grows.}
    knob: {stage: knob, x: agent.alpha, y: reward, width: two_columns}""")
    assert main(COMMAND) == 0
    page = tftrun.load("o").report().read_text()
    assert Path("o/tables/main.md").read_text().splitlines()[2:] == [
        r"| Ours \& co | **2** |",
        r"| Bad | 6\*\*\* |",
        "| Peek (oracle) | 0 |",
    ]
    assert r"\textbf{0.75}" in Path("o/tables/rate.tex").read_text()
    exponents = pd.read_csv("o/tables/growth_exponents.csv").set_index("agent").exponent
    assert exponents.to_dict() == pytest.approx({"Root": 0.5, "Half": 1})
    assert {path.name for path in Path("o/figures").glob("*.pdf")} == {"growth.pdf", "knob.pdf"}
    assert [inches(f"o/figures/{name}.pdf") for name in ("growth", "knob")] == [3.3, 6.9]
    assert b"STIX" in Path("o/figures/growth.pdf").read_bytes()
    assert b"/Type3" not in Path("o/figures/growth.pdf").read_bytes()
    order = ["<h1", 'id="figure-growth"', 'id="table-main"', "<nav", 'id="figure-knob"']
    assert sorted(order, key=page.index) == order
    assert "It grows. Cumulative regret against Horizon" in page
    included = re.findall(r"\\(?:input|includegraphics){(.*?)}", Path("o/report.tex").read_text())
    assert len(included) == 5
    assert all(Path("o", name).is_file() for name in included)
    assert set(pd.read_csv("o/tables/cpu_time.csv").query("stage == 'knob'")["played as"]) == {
        "Python"
    }

    findings = overview(tftrun.load("o"))
    lines, levels = findings.analysis.figures[1].panels[0].layers
    assert findings.tables[lines.table].x.tolist() == [0.1, 0.2, 0.3]
    assert findings.tables[levels.table].agent.tolist() == ["Rival (oracle)"]

    played = {path: path.stat().st_mtime_ns for path in Path("o/cells").rglob("*")}
    declare("{figures: {curve: {agents: [Good], x: agent, log: y}}}")
    assert main(["report"]) == 0
    assert [path.name for path in Path("o/figures").glob("*.pdf")] == ["curve.pdf"]
    assert played == {path: path.stat().st_mtime_ns for path in Path("o/cells").rglob("*")}

    declare("{figures: {curve: {agents: [God]}}}")
    assert main(["report"]) == 2
    assert "paper.yaml: report.figures.curve.agents: 'God'" in capsys.readouterr().err
    write("paper.yaml", "{agents: {New: agent=ucb}, report: {order: [New]}}")
    assert "no longer fits" in sections_of(tftrun.load("o"))["paper"].problem
    Path("paper.yaml").unlink()  # as on a reader's machine
    assert overview(tftrun.load("o")).analysis.title == "My paper"


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ("{figurs: {}}", "unknown key 'report.figurs'; did you mean 'figures'"),
        ("{figures: {a: {colums: 2}}}", "'report.figures.a.colums'; did you mean 'columns'"),
        ("{figures: {a: {stage: nob}}}", "report.figures.a.stage: .*did you mean 'knob'"),
        ("{figures: {a: {x: steps}}}", "report.figures.a.x: .*set stage to horizon"),
        ("{figures: {a: {y: late_reward}}}", "report.figures.a.y: 'late_reward' is not a curve"),
        ("{tables: {a: {column: regrte}}}", "report.tables.a.column: .*did you mean 'regret'"),
        ("{tables: {a: {column: best_rate}}}", "report.tables.a.best needs a value"),
        ("{tables: {../a: {}}}", "report.tables.../a"),
        ("{colours: {Good: rouge}}", "report.colours.Good='rouge'"),
        ("{labels: {Gud: x}}", "report.labels: 'Gud'"),
        ("{width: wide}", "report.width='wide': should be one_column"),
        ("[1]", r"report=\[1\]: should hold keys"),
    ],
)
def test_a_mistake_is_named_with_its_file_before_anything_runs(report, message, capsys):
    declare(report)
    assert main(COMMAND) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.match(f"tftrun: paper.yaml: .*{message}", line)
    assert not Path("o").exists()


def test_an_ordinary_config_declares_its_report_too():
    write(
        "sweep.yaml",
        """
        {runs: 2, steps: 5, compile: false, hydra: {sweeper: {params: {drift: "none,jumps"}}},
         report: {figures: {by_drift: {x: drift}}}}
        """,
    )
    findings = overview(tftrun.run("sweep.yaml workers=1"))
    ((panel,),) = (figure.panels for figure in findings.analysis.figures)
    assert findings.tables[panel.layers[0].table].x.tolist() == ["none", "jumps"]
    assert findings.tables["comparison"].world.tolist() == ["No drift", "Jumps"]


def test_a_noisy_curve_is_smoothed_but_not_across_a_change():
    world = "drift=piecewise drift.means=[[0,0],[3,3]] drift.at=[200]"
    results = tftrun.run(f"{world} agent=oracle runs=3 steps=400 compile=false workers=1")
    findings = overview(results)
    truth = np.repeat([0, 3], 200)
    raw = results.one().curve("reward")["mean"].to_numpy()
    drawn = findings.tables["reward"]["mean"].to_numpy()
    assert np.std(drawn - truth) < 0.5 * np.std(raw - truth)
    assert drawn[199] < 1 < 2 < drawn[205]
    regret, reward = findings.analysis.figures[:2]
    assert "moving averages" in reward.caption
    assert "moving averages" not in regret.caption


def test_a_character_is_drawn_in_a_font_that_has_it_or_is_named():
    assert fonts_for("Regret ε", "serif") == (["STIXGeneral"], [])
    assert fonts_for("Հայ", "serif") == (["STIXGeneral", "DejaVu Sans"], [])
    (problem,) = fonts_for("a", "No Such Font").problems
    assert "'No Such Font' is not installed" in problem


def test_latex_has_greek_as_symbols_and_other_scripts_as_they_are():
    assert escaped("δ_1 Мир 算法") == r"\ensuremath{\delta}\_1 Мир 算法"


def test_the_example_paper_passes_every_check_and_is_a_fair_contest():
    """It takes minutes to play, so it is only planned, at two of each world's sizes."""
    text = (ROOT / "examples/paper.yaml").read_text()
    write("paper.yaml", re.sub(r"((?:steps|arms)=\d+,\d+)\S*", r"\1", text))
    shutil.copy(ROOT / "examples/wary.py", ".")
    request = Request(["paper.yaml"])
    with importing_from(request.composer.catalog.module_folders()):
        cells = plan_for(Session(request, Progress(), Tally(), "paper")).known_cells()
    grids = Counter(tuple(cell.names.values()) for cell in cells if cell.stage == "main_tuning")
    assert list(grids.values()) == [12] * 24


@given(st.floats(-8, 8), st.floats(0.001, 12), st.integers(2, 8))
def test_a_log_axis_always_has_numbers_on_it(start, decades, most):
    low, high = 10**start, 10 ** (start + decades)
    ticks = log_ticks(low, high, most)
    assert 2 <= len(ticks) <= most
    assert low <= min(ticks) < max(ticks) <= high


def test_a_report_says_that_its_file_or_its_agent_has_changed(undrawn, capsys):
    own_module("class Mine(Agent):\n    def policy(self, cue): return 0")
    study = "{runs: 1, steps: 2, compile: false, agents: {算法: agent=mine.Mine}}"
    write("own/s.yaml", study)
    results = tftrun.run("own/s.yaml workers=1")
    with pytest.warns(UserWarning, match="compile it with lualatex"):
        assert "fontspec" in results.report().with_suffix(".tex").read_text(encoding="utf-8")
    assert main(["report"]) == 0
    assert "hanged" not in capsys.readouterr().err
    write("own/s.yaml", study.replace("runs: 1", "runs: 2"))
    own_module("class Mine(Agent):\n    def policy(self, cue): return 1")
    assert main(["report"]) == 0
    said = capsys.readouterr().err
    assert "s.yaml has changed" in said
    assert "Changed since cells read it: mine.py" in said
