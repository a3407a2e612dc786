"""What a report says of several agents, and the tables that it writes for a paper."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import trim_mean
from support import overview

import tftrun
from tftrun.cli.main import main
from tftrun.report import comparison
from tftrun.report.tables import export, plain
from tftrun.stats.intervals import interquartile_mean

EXAMPLES = Path(__file__).parents[2] / "examples" / "conf"
QUICK = "runs=3 steps=30 compile=false workers=1"


def figures(overrides):
    findings = overview(tftrun.run(f"{overrides} {QUICK}"))
    return {figure.name: figure for figure in findings.analysis.figures}, findings.tables


def test_each_swept_number_gets_a_plot_and_each_pair_a_heat_map():
    drawn, tables = figures("drift=random_walk drift.q=0.001,0.1 agent.alpha=0.1,0.2,0.3")
    assert len(drawn["sensitivity_agent_alpha"].panels) == 2
    assert tables["regret_by_drift_q"].agent.nunique() == 3
    (panel,) = drawn["sensitivity_drift_q_agent_alpha"].panels
    assert (panel.layers[0].mark, drawn["sensitivity_drift_q"].panels[0].log) == ("tiles", "x")
    assert len(tables["overall"]) == 3


def test_an_interpolated_key_follows_its_sweep():
    drawn, tables = figures("drift=random_walk drift.q=0.01,0.1 agent=kalman agent.q=${drift.q}")
    assert [name for name in drawn if "sensitivity" in name] == ["sensitivity_drift_q"]
    assert tables["regret_by_drift_q"].x.tolist() == [0.01, 0.1]


def test_a_detector_names_its_agent_and_changes_are_marked():
    _, tables = figures("drift=piecewise drift.at=[10] agent=ucb agent/detector=null,cusum")
    assert set(tables["ranking"].agent) == {"ucb", "ucb, cusum"}
    assert tables["changes"].step.tolist() == [10]


def test_the_interquartile_mean_and_its_coverage():
    rng = np.random.default_rng(0)
    samples = [[rng.normal(centre, 1, 30) for centre in (-1, 1)] for _ in range(100)]
    found = [interquartile_mean(worlds) for worlds in samples]
    assert found[0].mean == pytest.approx(trim_mean(np.concatenate(samples[0]), 0.25))
    assert 87 <= sum(each.low < 0 < each.high for each in found) <= 99


def test_text_stays_text_in_every_table_format():
    names = ["<b>", "$x_1$", "a&b|c", "=1+1", r"[\input]"]
    files = export(plain(pd.DataFrame({"@name": names, "x": -1.5})))
    assert files["md"].decode().splitlines()[2:6] == [
        rf"| {text} | -1.5 |" for text in (r"\<b\>", r"\$x\_1\$", r"a\&b\|c", "=1+1")
    ]
    for escaped in (r"{\$x\_1\$}", r"a\&b", r"{[{\textbackslash}input]}", r"\ensuremath{<}b"):
        assert escaped in files["tex"].decode()
    sheet = pd.read_csv(io.BytesIO(files["csv"]))
    assert sheet["'@name"].tolist() == [*names[:3], "'=1+1", names[4]]
    assert set(sheet.x) == {-1.5}


def test_the_example_study_is_tuned_on_other_seeds_and_reported():
    assert main(["--config-dir", str(EXAMPLES), "study=my_paper", *QUICK.split(), "out=o"]) == 0
    assert main(["report", "o"]) == 0
    assert set(pd.read_csv("o/tables/ranking.csv").agent) == {"Curious", "SW-UCB", "auto"}
    assert pd.read_csv("o/tables/tuning.csv")["settings tried"].tolist() == [9, 9, 1] * 2
    seeds = {(cell.entry.tuning, cell["seed"]) for cell in tftrun.load("o")}
    assert seeds == {(False, 0), (True, 2**62 + 1)}
    assert Path("o/figures/tuning_agent_gain_agent_bonus.pdf").exists()


def test_the_example_parts_compile_to_the_same_numbers():
    line = "env=heavy_tails drift=sawtooth agent=curious compile=true,false runs=3 workers=1"
    fast, slow = tftrun.run(line, config_dir=EXAMPLES)
    assert fast.summary.provenance.compiled
    assert fast.runs.regret.tolist() == pytest.approx(slow.runs.regret.tolist())


def test_a_world_is_ranked_once_for_the_whole_report(monkeypatch):
    sizes = []
    real = comparison.ranking
    monkeypatch.setattr(comparison, "ranking", lambda each: sizes.append(len(each)) or real(each))
    figures("agent.alpha=0.1,0.2,0.3")
    assert sizes == [3]
