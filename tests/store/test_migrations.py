"""Summaries of the first release, whose parts declared nothing, report as they did then."""

import json
from pathlib import Path

import pytest
from support import ROOT, overview, own_module, run_own

import tftrun
from tftrun.report.labels import metric_labels

SMALL = "runs=2 steps=10 compile=false"


@pytest.fixture(autouse=True)
def own_folder():
    Path("own").mkdir()


def as_first_release(overrides, **changes):
    """Play a cell, and load it again with only the keys that the first release wrote."""
    path = run_own(f"{SMALL} {overrides}").one().folder / "summary.json"
    summary = json.loads(path.read_text(encoding="utf-8"))
    for key in ("labels", "references", "change_points", "oracle", "inputs", "seal"):
        del summary[key]
    del summary["provenance"]["metrics_source"]
    path.write_text(json.dumps(summary | {"own": []} | changes))
    return tftrun.load("o")


def layers(findings, figure_name):
    (figure,) = [figure for figure in findings.analysis.figures if figure.name == figure_name]
    return {layer.label: findings.tables[layer.table] for layer in figure.panels[0].layers}


def test_the_first_releases_cells_keep_their_labels():
    assert metric_labels(tftrun.load(ROOT / "tests/fixtures/format_1")) == {
        "regret": "Cumulative regret",
        "reward": "Reward per step",
        "late_reward": "Reward over the last tenth",
        "best_rate": "P(best action)",
        "fixed_regret": "Regret against the best fixed arm",
    }


@pytest.mark.parametrize(
    ("overrides", "steps"),
    [
        ("drift=piecewise drift.means=[[0,1],[1,0],[0,1],[1,0]] drift.at=[3,7,50]", [3, 7]),
        ("env=switching env.switch_at=4", [4]),
    ],
)
def test_older_cells_get_their_changes_marked(overrides, steps):
    findings = overview(as_first_release(overrides))
    assert layers(findings, "regret")["True change"].step.tolist() == steps


def test_older_cells_with_policy_metrics_get_the_optimum_beside_their_reward():
    findings = overview(as_first_release("env=newcomb metrics=policy"))
    assert layers(findings, "reward")["Optimum"]["mean"].tolist() == [10] * 10
    assert list(layers(findings, "regret")) == [None]


def test_older_cells_show_a_users_own_gauges():
    source = """
    class Mine(Metric):
        gauges = curves = ("luck", "unlisted")
        def __init__(self): self.luck = self.unlisted = 0.0
        def record(self, env, agent, policy, outcome): pass
    """
    own_module(source, metrics="Mine")
    results = as_first_release("metrics=mine", own=["luck"])
    figures = [figure.name for figure in overview(results).analysis.figures]
    assert figures == ["regret", "reward", "best_rate", "luck", "spread"]


@pytest.mark.parametrize("damage", [{"own": 3}, {"config": {"env": 1, "drift": 2}}, {"config": []}])
def test_a_malformed_older_summary_counts_as_damaged(damage):
    with pytest.raises(tftrun.InputError, match=r"summary\.json is missing or damaged"):
        as_first_release("", **damage)
