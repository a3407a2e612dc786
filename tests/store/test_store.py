import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, write

import tftrun
from tftrun.api import carry_out
from tftrun.cli.main import main
from tftrun.config.request import Request
from tftrun.runners.execute import Progress, Tally

SMALL = "runs=3 steps=20 compile=false workers=1"


def tally_of(overrides, progress=None):
    tally = Tally()
    carry_out(Request(f"{SMALL} {overrides}".split()), progress or Progress(), tally)
    return len(tally.computed), len(tally.reused)


def test_the_folder_has_the_documented_files_and_columns():
    results = tftrun.run(f"{SMALL} agent.alpha=0.1,0.2 out=o")
    (entry, _) = json.loads(Path("o/manifest.json").read_text())["cells"]
    assert (entry["axes"], entry["stage"], entry["study"]) == ({"agent.alpha": 0.1}, None, None)
    folder = Path("o/cells", entry["id"])
    names = {"summary.json", "runs.parquet", "curves.parquet", "traces.parquet"}
    assert {file.name for file in folder.iterdir()} == names | {"config.yaml", "timing.json"}
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["format"], summary["config"]["agent"]["explore"]["epsilon"]) == (1, 0.1)
    assert str(Path.cwd()) not in json.dumps([summary, entry])
    cell = results.one({"agent.alpha": 0.1})
    assert list(cell.runs) == [
        "run",
        "reward",
        "late_reward",
        "regret",
        "best_rate",
        "fixed_regret",
    ]
    assert list(cell.curves) == ["step", "metric", "mean", "std", "sem"]
    assert results.runs.groupby("agent.alpha").size().to_dict() == {0.1: 3, 0.2: 3}
    assert tftrun.load("o").curves.equals(results.curves)


def test_a_repeated_command_computes_only_what_is_missing():
    class Impatient(Progress):
        done = 0

        def advance(self, steps):
            self.done += 1
            if self.done == 3:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tally_of("seed=range(6)", Impatient())
    (folder,) = Path("outputs").iterdir()
    assert len(tftrun.load(folder)) == 3
    assert tally_of("seed=range(6)") == (3, 3)
    assert tally_of("seed=range(6)") == (0, 6)


def test_spellings_of_one_config_are_one_cell():
    assert tally_of("out=o env.sigma=2 steps=20") == (1, 0)
    assert tally_of("out=o env.sigma=2.0 steps=2e1 env=bandit") == (0, 1)


def test_a_folder_gathers_experiments_and_keeps_the_latest_of_each():
    for overrides in ("agent=kalman", "agent=bayesian", "agent=kalman runs=5"):
        tftrun.run(f"{SMALL} {overrides} out=o")
    cells = tftrun.load("o").cells
    assert dict(zip(cells.agent, cells.runs, strict=True)) == {"bayesian": 3, "kalman": 5}
    assert len(list(Path("o/cells").iterdir())) == 3


def test_a_newer_format_is_refused_and_left_alone():
    tftrun.run(f"{SMALL} out=o")
    manifest = Path("o/manifest.json")
    manifest.write_text(newer := manifest.read_text().replace('"format": 1', '"format": 2'))
    for attempt in (lambda: tftrun.load("o"), lambda: tftrun.run(f"{SMALL} out=o")):
        with pytest.raises(tftrun.InputError, match="format 2"):
            attempt()
    assert manifest.read_text() == newer


def test_a_manifest_cannot_point_outside_its_folder():
    cell = tftrun.run(f"{SMALL} out=o").one()
    manifest = Path("o/manifest.json")
    manifest.write_text(manifest.read_text().replace(cell.entry.id, f"../cells/{cell.entry.id}"))
    with pytest.raises(tftrun.InputError, match="damaged"):
        tftrun.load("o")


def test_a_label_that_is_not_unicode_counts_as_damage():
    path = tftrun.run(f"{SMALL} out=o").one().folder / "summary.json"
    path.write_bytes(path.read_bytes().replace(b"Cumulative", rb"\ud800"))
    with pytest.raises(tftrun.InputError, match="damaged"):
        tftrun.load("o")


def test_reading_results_imports_no_part_and_no_compiler():
    tftrun.run(f"{SMALL} out=o")
    script = (
        "import sys, tftrun, tftrun.report.page; tftrun.load('o').runs;"
        "sys.exit(bool({'numba', 'hydra', 'tftrun.families'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_worker_imports_nothing_that_only_stores_or_reports():
    script = (
        "import sys, tftrun.runners.pool;"
        "sys.exit(bool({'pyarrow', 'pandas', 'scipy.special', 'hydra'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_any_command_gets_one_short_folder_name():
    means = ",".join(["0.5"] * 100)
    (folder,) = tftrun.run(f"{SMALL} agent/explore=ucb env.means=[{means}]").folders
    assert folder.parent == Path("outputs")
    assert len(folder.name) < 60


def test_a_repeated_command_replaces_what_it_made_before_an_edit():
    for alpha in (0.2, 0.3):
        write("own/agent/mine.yaml", f"defaults: [q_learning, _self_]\nalpha: {alpha}")
        tftrun.run(f"{SMALL} agent=mine out=o", config_dir="own")
    assert tftrun.load("o").cells["agent.alpha"].tolist() == [0.3]


def test_a_finished_study_survives_an_interrupted_rerun():
    class Impatient(Progress):
        def advance(self, steps):
            raise KeyboardInterrupt

    write("own/study/mine.yaml", "stages: {only: {common: 'agent.alpha=0.1,0.2'}}")
    before = tftrun.run(f"study=mine {SMALL} out=o", config_dir="own").cells
    request = Request(f"study=mine {SMALL} runs=4 out=o".split(), config_dirs=["own"])
    with pytest.raises(KeyboardInterrupt):
        carry_out(request, Impatient(), Tally())
    assert tftrun.load("o").cells.equals(before)
    assert list(tftrun.load("o").findings) == ["mine"]


def test_a_folder_of_format_1_opens_whole_reports_and_takes_more_cells():
    shutil.copytree(ROOT / "tests/fixtures/format_1", "o")
    results = tftrun.load("o")
    regrets = [8.507125, 9.673395, 9.25, 11.977565, 11.411469, 8.240748]
    assert results.cells.regret.tolist() == pytest.approx(regrets)
    assert [cell.runs.regret.mean() for cell in results] == pytest.approx(regrets)
    assert (len(results.runs), len(results.curves), len(results.traces)) == (18, 72, 72)
    assert len(results.one({"env": "replay"}).sample("reward").blocks) == 20
    assert results.claims[["id", "verdict"]].to_numpy().tolist() == [["sample.regret", "holds"]]
    assert main(["report", "o"]) == 0
    assert "A sample study" in Path("o/report.html").read_text(encoding="utf-8")
    tftrun.run(f"{SMALL} agent=bayesian out=o")
    assert tftrun.load("o").cells.regret[:-1].tolist() == pytest.approx(regrets)
