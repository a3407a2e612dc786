"""`log=N` keeps the raw steps of the first N runs, and changes nothing else."""

import numpy as np
import pandas as pd
import pytest
from support import config, measure

import tftrun
from tftrun.engine.block import Block
from tftrun.runners.capacity import needs
from tftrun.store.cell import Cell, Fingerprint
from tftrun.store.cell_folder import cell_folder, read_summary, write_cell
from tftrun.store.files import DamagedError
from tftrun.store.spool import Spool

PYTHON = "compile=false workers=1"


def logged(overrides):
    cell = tftrun.run(f"{overrides} {PYTHON}").one()
    return cell, pd.read_parquet(cell.folder / "steps.parquet")


@pytest.mark.parametrize(
    "world", ["env=bandit", "env=newcomb", "env=advised", "env=mdp env.states=3 agent=oracle"]
)
def test_logged_rewards_average_to_each_runs_and_no_other_number_changes(world):
    cell, steps = logged(f"{world} runs=3 steps=7 log=2")
    assert list(steps) == ["run", "step", "action", "reward", "propensity"]
    assert steps.run.tolist() == [0] * 7 + [1] * 7
    assert steps.step.tolist() == [*range(1, 8)] * 2
    assert steps.groupby("run").reward.mean().tolist() == pytest.approx(cell.runs.reward[:2])
    has_actions = "mdp" not in world
    assert (steps[["action", "propensity"]].notna() == has_actions).all(axis=None)

    plain = tftrun.run(f"{world} runs=3 steps=7 {PYTHON}").one()
    assert not (plain.folder / "steps.parquet").exists()
    assert plain.summary.checksums.items() < cell.summary.checksums.items()


def test_each_row_holds_the_arm_with_its_own_pay_and_probability_and_log_may_exceed_runs():
    _, steps = logged(
        "env.means=[3,5] env.sigma=0 agent=constant agent.policy=[0.25,0.75] runs=2 steps=30 log=9"
    )
    assert len(steps) == 60
    assert steps.action.dtype == np.int64
    rows = steps[["action", "reward", "propensity"]].itertuples(index=False, name=None)
    assert set(rows) == {(0, 3.0, 0.25), (1, 5.0, 0.75)}


@pytest.mark.parametrize("size", ["runs=5 steps=20 log=3", "runs=2 steps=4100 log=1"])
def test_compiled_code_logs_the_same_whether_runs_share_the_buffer_or_overflow_it(size):
    line = f"env.arms=5 points=10 {size}"
    (compiled,) = measure(line).log
    (python,) = measure(f"{line} compile=false").log
    np.testing.assert_array_equal(compiled, python)


def test_blocks_and_resuming_leave_no_mark_on_the_file(tmp_path):
    chosen = config("runs=5 steps=6 log=3 compile=false")
    cell = Cell.of(chosen, Fingerprint("source"))
    spool = Spool(tmp_path)
    joined = Block(chosen, range(2)).play()
    for runs in (range(2, 4), range(4, 5)):
        spool.write(cell.id, None, joined)
        spool.write(cell.id, runs, Block(chosen, runs).play())
        joined = spool.read(cell.id, None)
        joined.extend(spool.read(cell.id, runs))

    files = []
    for name, measured in {"pieces": joined, "whole": Block(chosen, range(5)).play()}.items():
        out = tmp_path / name
        out.mkdir()
        files.append(cell_folder(out, write_cell(out, cell, measured)) / "steps.parquet")
    assert files[0].read_bytes() == files[1].read_bytes()


def test_a_damaged_log_is_noticed_and_played_again():
    cell, steps = logged("runs=2 steps=5 log=1")
    (cell.folder / "steps.parquet").write_bytes(b"")
    with pytest.raises(DamagedError, match=r"steps\.parquet"):
        read_summary(cell.folder)
    assert logged("runs=2 steps=5 log=1")[1].equals(steps)


def test_too_long_a_log_is_refused_before_anything_runs(tmp_path):
    with pytest.raises(tftrun.InputError, match=r"11,000,000 steps .* 10,000,000; set log=10 or"):
        tftrun.run(f"runs=11 steps=1000000 log=50 out={tmp_path / 'out'}")
    assert not (tmp_path / "out").exists()


def test_admission_counts_the_log():
    without, with_log = (needs(config(f"runs=10 steps=1000000 log={n}")) for n in (0, 10))
    raw_bytes = 10**7 * 3 * 8
    assert with_log.disk - without.disk >= raw_bytes
    assert with_log.parent - without.parent >= 2 * raw_bytes
    assert with_log.worker - without.worker >= raw_bytes / 10
