"""A results folder keeps what is good, says what is missing, and spares the user's own files."""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, contents, overview, own_agent, own_module, run_own, start, until, write

import tftrun
from tftrun.api import carry_out
from tftrun.cli.main import main
from tftrun.config.request import Request
from tftrun.report.notices import notices
from tftrun.report.privacy import without_folders
from tftrun.runners import execute
from tftrun.runners.execute import Progress, Tally

SMALL = "runs=5 steps=20 compile=false workers=1 out=o"


def page(folder="o"):
    assert main(["report", folder]) == 0
    return Path(folder, "report.html").read_text(encoding="utf-8")


def said():
    return [line for notice in notices(tftrun.load("o")) for line in notice.lines]


class Impatient(Progress):
    def __init__(self, blocks=None):
        self.blocks, self.steps = blocks, []

    def advance(self, steps):
        self.steps.append(steps)
        if len(self.steps) == self.blocks:
            raise KeyboardInterrupt


def interrupt(line, blocks):
    with pytest.raises(KeyboardInterrupt):
        carry_out(Request(line.split(), config_dirs=["own"]), Impatient(blocks), Tally())


@pytest.fixture(autouse=True)
def own_folder():
    Path("own").mkdir()


def test_a_report_replaces_no_file_that_it_did_not_write(undrawn, capsys):
    tftrun.run(f"{SMALL} out=paper")
    theirs = ("figures/regret.pdf", "report.html", "tables/ranking.tex")
    for name in theirs:
        write(f"paper/{name}", "mine")
    before = contents("paper")
    assert main(["report", "paper"]) == 2
    assert f"{', '.join(theirs)}; move them" in capsys.readouterr().err
    assert contents("paper") == before

    assert main(["report", "paper", "--out", "fresh"]) == 0
    write("fresh/tables/ranking.tex", "edited by hand")
    assert main(["report", "paper", "--out", "fresh"]) == 2
    assert Path("fresh/tables/ranking.tex").read_text() == "edited by hand"


def test_a_report_of_an_earlier_release_is_ours(undrawn):
    tftrun.run(SMALL)
    write("o/report.html", "<title>Results · tftrun</title>")
    for name in ("figures/regret.pdf", "figures/gone.pdf"):
        write(f"o/{name}", "old")
    write("o/figures/.written", "regret.pdf\ngone.pdf")
    assert "has regret" in page()
    assert not Path("o/figures/gone.pdf").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("manifest.json", '{"name": "my app"}'),
        ("manifest.json", '{"format": 1, "cells": []}'),
        ("manifest.json", "name: my app"),
        ("claims.json", "[1]"),
        ("studies/mine/analysis.json", "{}"),
    ],
)
def test_a_command_replaces_no_file_that_it_did_not_write(name, text):
    write("own/study/mine.yaml", "stages: {only: {}}")
    write("o/cells/notes.txt", "a biologist's")
    write(f"o/{name}", text)
    before = contents("o")
    with pytest.raises(tftrun.InputError, match=f"{name} is not tftrun's"):
        run_own(f"{SMALL} study=mine")
    assert contents("o") == before


def test_mending_a_cell_spares_the_notes_that_were_left_in_it():
    folder = tftrun.run(SMALL).one().folder
    write(folder / "notes.txt", "mine")
    before = contents("o")
    (folder / "curves.parquet").unlink()
    tftrun.run(SMALL)
    assert contents("o") == before


def test_an_edited_table_is_another_world():
    for seed, agents in enumerate(("q_learning,kalman", "ucb")):
        rewards = np.random.default_rng(seed).random((40, 2))
        pd.DataFrame(rewards, columns=["a", "b"]).to_csv("t.csv", index=False)
        tftrun.run(f"{SMALL} env=replay env.path=t.csv agent={agents}")
    ranking = overview(tftrun.load("o")).tables["ranking"]
    assert ranking.groupby("world", sort=False).agent.agg(set).tolist() == [
        {"q_learning", "kalman"},
        {"ucb"},
    ]
    assert "Each version is a world of its own" in said()[0]


def test_an_edited_drift_is_another_world():
    for level, agent in enumerate(("kalman", "ucb")):
        own_module(f"class Mine(Drift):\n  def offset(self, t, i): return {level}.0", drift="Mine")
        run_own(f"{SMALL} drift=mine agent={agent}")
    assert overview(tftrun.load("o")).tables["ranking"].world.nunique() == 2


def test_two_versions_of_a_class_are_named_as_such():
    source = """
    class Mine(Agent):
        def __init__(self, gain: float): pass
        def policy(self, cue): return np.eye(4)[{}]
    """
    for arm, gain in enumerate((0.1, 0.2)):
        own_module(source.format(arm), agent="Mine, gain: 0")
        run_own(f"{SMALL} agent=mine agent.gain={gain}")
    findings = overview(tftrun.load("o"))
    assert findings.tables["ranking"].agent.str.contains("input_version=mine.py@").all()
    assert not any("sensitivity" in figure.name for figure in findings.analysis.figures)
    assert "differ by more than their settings" in said()[0]


def test_a_report_after_ctrl_c_names_what_is_missing():
    agents = ["ucb", "kalman", "exp3", "gradient", "thompson", "sw_ucb", "d_ucb"]
    line = f"{SMALL} agent={','.join(agents)}"
    interrupt(line, blocks=2)
    missing = "; ".join(f"agent={agent}" for agent in agents[2:])
    assert f"No winner can be named while these cells are missing: {missing}." in page()
    run_own(line)
    assert not said()


def test_a_bare_report_finds_the_last_folder_even_if_its_command_was_killed(capsys):
    tftrun.run(f"{SMALL} out=outputs/older")
    own_agent("time.sleep(60)", mark="", top="import time")
    out = Path("far/away/from/here")
    parent = start(f"--config-dir own -m {SMALL} agent=ucb,mine out={out}")
    until((out / "manifest.json").exists)
    until(lambda: any(out.glob("cells/[!.]*")))
    parent.kill(), parent.wait()
    main(["report"])
    assert str(out) in "".join(capsys.readouterr())
    assert "agent=mine" in [entry.label for entry in tftrun.load(out).pending]


def test_fewer_runs_leave_the_fuller_cell_in_the_report(capsys):
    assert main([*SMALL.split(), "runs=30"]) == main([*SMALL.split(), "runs=2"]) == 0
    assert "keeps the earlier results with more runs" in capsys.readouterr().out
    assert tftrun.load("o").cells.runs.tolist() == [30]


def test_a_failed_rerun_leaves_the_good_cell_and_a_good_one_says_what_it_replaced(capsys):
    line = f"--config-dir own agent=mine env.means=[0,1] {SMALL}".split()
    for body, code, regret in (("self.choice[0] = 1", 0, 20), ("1 / 0", 1, 20)):
        own_agent(body, mark="")
        assert (main(line), tftrun.load("o").cells.regret.tolist()) == (code, [regret])
    assert said()[0].endswith("at step 1 of run 0 (an earlier result is shown)")
    own_agent("self.choice[1] = 1", mark="")
    assert (main(line), tftrun.load("o").cells.regret.tolist()) == (0, [0])
    assert "have left the report" in capsys.readouterr().out
    assert [notice.title for notice in notices(tftrun.load("o"))] == [
        "Earlier results that a later command replaced"
    ]


def test_each_value_of_a_variable_is_a_command_of_its_own(monkeypatch):
    write("own/agent/mine.yaml", "defaults: [q_learning, _self_]\nalpha: ${oc.decode:${oc.env:A}}")
    for alpha in ("0.2", "0.3"):
        monkeypatch.setenv("A", alpha)
        run_own(f"{SMALL} agent=mine")
    cells = tftrun.load("o")
    assert [cell["agent.alpha"] for cell in cells] == [0.2, 0.3]
    assert [cell.entry.command[:12] for cell in cells] == ["A=0.2 tftrun", "A=0.3 tftrun"]


LONG = "agent=mine env.means=[0,1] runs=12 steps=2048 workers=1"
"""Six blocks of two runs."""


@pytest.fixture
def spooled(monkeypatch):
    monkeypatch.setattr(execute, "SAVE_SECONDS", 0)
    monkeypatch.setattr(execute.Pace, "is_due", lambda pace: True)
    own_agent("self.choice[0] = 1", mark="")
    interrupt(f"{LONG} out=o", blocks=4)


def test_a_cell_that_is_cut_short_resumes_on_one_machine(spooled):
    carry_out(Request(f"{LONG} out=o".split(), config_dirs=["own"]), rest := Impatient(), Tally())
    assert len(rest.steps) == 2
    run_own(f"{LONG} out=whole")
    assert contents("o") == contents("whole")


def test_runs_that_were_spooled_before_an_edit_are_dropped(spooled):
    own_agent("self.choice[1] = 1", mark="")
    assert run_own(LONG).runs.regret.tolist() == [0] * 12


def test_a_small_cell_is_never_spooled(monkeypatch):
    monkeypatch.setattr(execute, "SAVE_SECONDS", 3600)
    interrupt("runs=12 steps=2048 compile=false workers=1 out=o", blocks=4)
    assert not Path("o/.blocks").exists()


def test_a_page_names_no_folder_of_the_machine(tmp_path):
    secret = tmp_path / "a secret"
    shutil.copytree(ROOT / "examples", secret)
    shutil.copy(secret / "data/city_temperatures.csv", secret / "other.csv")
    own_agent(f"open('{secret}/absent')", mark="")
    shutil.copytree("own", secret / "conf", dirs_exist_ok=True)
    os.chdir("own")
    for file in ("data/city_temperatures.csv", "other.csv"):
        paths = f"--config-dir '{secret}/conf' env=replay 'env.path={secret}/{file}'"
        assert main(shlex.split(f"{paths} -m agent=ucb,mine {SMALL}")) == 1
    assert "other.csv" in page()
    assert not [name for name, data in contents("o/tables").items() if b"secret" in data]
    assert "secret" not in page()


def test_only_absolute_paths_are_cut():
    kept = "agent/explore=ucb ρ/δ 1 / 2 outputs/a/b https://hydra.cc/docs/intro"
    assert without_folders(f"{kept} a.path=/home/x/t.csv") == f"{kept} a.path=…/t.csv"
