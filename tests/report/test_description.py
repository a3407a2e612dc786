"""What parts declare for the report is shown, is checked, and stays text."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support import overview, own_module, run_own, write

import tftrun
from tftrun.cli.main import main
from tftrun.study import Findings, add_curves, worlds

SMALL = "runs=2 steps=10 compile=false traces=0"


@pytest.fixture(autouse=True)
def own_folder():
    Path("own").mkdir()


def page():
    return tftrun.load("o").report().read_text(encoding="utf-8")


def own_metric(gauges, declarations=""):
    """A metric whose gauges stay at 0, 1, 2 and so on."""
    source = f"""
    class Mine(Metric):
        gauges = curves = {gauges!r}
        {declarations}
        def __init__(self):
            for value, name in enumerate(self.gauges):
                setattr(self, name, float(value))
        def record(self, env, agent, policy, outcome): pass
    """
    own_module(source, metrics="Mine")


def own_drift(change_points):
    source = f"""
    class Mine(Drift):
        def __init__(self): self.change_points = {change_points}
        def offset(self, t, i): return 0.0
    """
    own_module(source, drift="Mine")


def test_an_oracle_is_marked_once_in_every_table(undrawn, capsys):
    source = """
    class Peeker(Agent):
        sees_truth = True
        def __init__(self, env): self.env = env
        def policy(self, cue): return self.env.best_policy()
    """
    own_module(source, agent="Peeker")
    assert main(f"--config-dir own -m agent=mine,oracle,ucb {SMALL} workers=1 out=o".split()) == 0
    rows = capsys.readouterr().out.splitlines()[1:4]
    page()
    expected = ["agent=mine (oracle)", "agent=oracle", "agent=ucb"]
    assert [row.split("  ")[0] for row in rows] == expected
    assert pd.read_csv("o/tables/cells.csv").settings.tolist() == expected
    assert set(pd.read_csv("o/tables/ranking.csv").agent) == {"mine (oracle)", "oracle", "ucb"}


def test_one_line_of_provenance_lists_every_source(undrawn):
    results = run_own(f"{SMALL} agent=ucb,kalman drift=none,periodic metrics=ciy")
    text = page()
    assert text.count("Made with") == 1
    assert len({cell.summary.provenance.source for cell in results}) > 1
    for cell in results:
        assert f"{cell.summary.provenance.source}+{cell.summary.provenance.metrics_source}" in text


def test_odd_names_and_labels_stay_text_and_in_their_folder():
    name = r"=../../<b>&\input{x}"
    label = r"<script>$\frac{$"
    own_metric((name,), f"labels = {{{name!r}: {label!r}}}; references = {{'reward': {name!r}}}")
    run_own(f"{SMALL} metrics=mine")
    text = page()
    assert "<script>" not in text
    assert "../<b>" not in text
    assert r"&lt;script&gt;$\frac{$: the mean" in text
    assert [path.relative_to("o").as_posix() for path in Path("o").rglob("*input*.png")] == [
        "figures/________b___input_x_.png"
    ]
    assert f"'{name}" in pd.read_csv("o/tables/cells.csv")
    assert r"\input" not in Path("o/tables/cells.tex").read_text()


def test_a_metric_may_have_a_name_that_the_report_uses(undrawn):
    gauges = ("ranking", "changes", "spread", "Regret", "settings", "δ", "ρ")
    own_metric(gauges, "references = {'reward': 'ranking'}")
    results = run_own(f"{SMALL} traces=1 metrics=mine drift=piecewise drift.at=[4]")
    findings = overview(results)
    drawn = {}
    for figure in findings.analysis.figures[3:-1]:
        curve, marks = (findings.tables[layer.table] for layer in figure.panels[0].layers)
        drawn[figure.panels[0].ylabel] = curve["mean"].mean()
        assert marks.step.tolist() == [4]
    assert drawn == {name: value for value, name in enumerate(gauges)}

    page()
    stems = {path.stem.lower() for path in Path("o/figures").iterdir()}
    assert len(stems) == len(gauges) + 4  # regret, reward, best_rate and single runs
    assert pd.read_csv("o/tables/ranking.csv")["rank"].tolist() == [1]
    cells = pd.read_csv("o/tables/cells.csv")
    assert (cells.settings[0], cells.settings_[0]) == (
        "env=bandit drift=piecewise agent=q_learning",
        4,
    )


def test_curves_added_twice_keep_their_own_tables():
    first, second = worlds(run_own(f"{SMALL} drift=piecewise drift.at=[3],[6]"))
    findings = Findings("Twice")
    add_curves(findings, [first], "regret")
    add_curves(findings, [second], "regret")
    marks = [figure.panels[0].layers[1].table for figure in findings.analysis.figures]
    assert [findings.tables[name].step.tolist() for name in marks] == [[3], [6]]


def test_worlds_that_differ_only_in_a_nested_option_are_kept_apart():
    source = """
    class Low(Part): level = 1.0
    class High(Part): level = 2.0
    class Mine(Bandit):
        def __init__(self, rng, top): super().__init__(rng, None, 2, [0.0, top.level])
        def pay(self, mean): return mean
    """
    own_module(source)
    write("own/env/mine.yaml", "defaults: [top: low, _self_]\n_target_: mine.Mine")
    write("own/env/top/low.yaml", "_target_: mine.Low")
    write("own/env/top/high.yaml", "_target_: mine.High")
    found = worlds(run_own(f"{SMALL} env=mine env/top=low,high"))
    assert [world.name.split()[-1] for world in found] == ["env/top=low", "env/top=high"]


@pytest.mark.parametrize(
    "declared", ["np.array([6, 3])", "[np.int32(3), np.int64(6)]", "np.linspace(3, 6, 2)"]
)
def test_change_points_may_come_from_numpy(declared):
    own_drift(declared)
    path = run_own(f"{SMALL} drift=mine").one().folder / "summary.json"
    assert json.loads(path.read_text(encoding="utf-8"))["change_points"] == [3, 6]


@pytest.mark.parametrize(
    "declared", ["3", "None", "'36'", "[2.5]", "[-1]", "[math.nan]", "np.eye(2)", "np.ones(9) > 0"]
)
def test_nonsense_change_points_are_refused_before_anything_runs(declared):
    own_drift(declared)
    with pytest.raises(tftrun.InputError, match=r"^Mine's change_points must be a list of whole"):
        run_own(f"{SMALL} drift=none,mine")
    assert not list(Path("o").glob("cells/*"))


@pytest.mark.parametrize("declared", ["labels = ['a']", "labels = {'a': 1}", "references = 'a'"])
def test_nonsense_labels_are_refused_before_anything_runs(declared):
    own_metric(("a",), declared)
    with pytest.raises(tftrun.InputError, match=f"^Mine's {declared.split()[0]} must be a dict"):
        run_own(f"{SMALL} metrics=mine")
