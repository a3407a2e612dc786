"""Cells in one world share the writing of its path, and that changes nothing in their results."""

from itertools import groupby
from pathlib import Path

import pytest
from support import COMPOSER, contents, own_module, run_own, write

import tftrun
from tftrun.config.cells import sweep
from tftrun.config.overrides import parse
from tftrun.engine.block import Block
from tftrun.runners import pool, scheduling

GAINS = (0.1, 0.3, 0.5)
GRID = f"agent.alpha={','.join(map(str, GAINS))}"
ALONE = [f"agent.alpha={gain}" for gain in GAINS]


@pytest.fixture
def paths_written(monkeypatch):
    """Gains an entry whenever a block gets ready to write a path."""
    written = []
    make = Block.path_writer
    monkeypatch.setattr(
        Block, "path_writer", lambda block: written.append(block.runs) or make(block)
    )
    return written


def assert_stored_as_if_alone(world, together, alone, workers=1):
    config_dir = "own" if Path("own").exists() else None
    tftrun.run(f"{world} {together} workers={workers} out=together", config_dir)
    for each in alone:
        tftrun.run(f"{world} {each} workers=1 out=alone", config_dir)
    assert contents("together/cells") == contents("alone/cells")
    assert len(list(Path("alone/cells").iterdir())) == len(alone)


def test_a_grid_writes_each_block_of_each_world_once(paths_written):
    tftrun.run(f"drift=random_walk seed=0,1 {GRID} runs=5000 steps=20 workers=1")
    assert paths_written == [range(4096), range(4096, 5000)] * 2


@pytest.mark.parametrize("workers", [1, 2])
def test_a_grid_stores_what_its_cells_do_alone(workers):
    assert_stored_as_if_alone("drift=random_walk runs=2500", GRID, ALONE, workers)


def test_a_worker_that_is_out_of_time_hands_back_the_rest_of_its_bundle(monkeypatch):
    sizes = []
    submit = pool.Pool._submit
    monkeypatch.setattr(pool, "BUNDLE_SECONDS", 0)
    monkeypatch.setattr(
        pool.Pool, "_submit", lambda self, bundle: sizes.append(len(bundle)) or submit(self, bundle)
    )
    assert_stored_as_if_alone("drift=random_walk runs=9000 steps=20", GRID, ALONE, workers=2)
    assert max(sizes) == 3
    assert len(sizes) == 9  # each of three blocks of three cells was a bundle's first job


@pytest.mark.parametrize(
    "world",
    [
        "drift=random_walk runs=2 steps=12345",  # in stretches when alone, and with no lanes
        "drift=random_walk runs=3 steps=40 log=2",
        "drift=random_walk runs=3 steps=40 compile=false",
    ],
)
def test_no_way_of_playing_shows_that_the_path_was_shared(world):
    assert_stored_as_if_alone(world, GRID, ALONE)


def test_an_agent_that_reads_the_changes_shares_a_world_with_one_that_does_not():
    world = "drift=periodic+changes agent=sliding_window agent.window=30 runs=3 steps=400"
    detectors = ["agent/detector=null", "agent/detector=oracle"]
    assert_stored_as_if_alone(world, "agent/detector=null,oracle", detectors)


def test_a_users_drift_in_python_is_shared(paths_written):
    own_module(
        """
        class Mine(Drift):
            def __init__(self, rng):
                self.rng = rng
            def offset(self, t, i):
                return self.rng.random()
        """,
        drift="Mine",
    )
    assert_stored_as_if_alone("drift=mine runs=3 steps=20", GRID, ALONE)
    block = range(3)
    paths_written.clear()
    run_own(f"drift=mine runs=3 steps=20 {GRID}")
    assert paths_written.count(block) == 3  # a drift in Python is built again for each run


def test_every_cell_depends_on_the_file_that_a_users_drift_reads():
    write("level.dat", "1")
    own_module(
        """
        class Mine(Drift):
            def offset(self, t, i):
                return float(open("level" + ".dat").read()) * i
        """,
        drift="Mine",
    )
    assert_stored_as_if_alone("drift=mine runs=2 steps=5", GRID, ALONE)
    for cell in tftrun.load("together"):
        assert "level.dat" in [each.name for each in cell.summary.inputs]


def test_an_environment_that_writes_into_its_offsets_spoils_no_other_cell():
    own_module(
        """
        class Mine(Bandit):
            def __init__(self, rng):
                super().__init__(rng, None, 2, [0.0, 1.0])
            def advance(self, t, offsets):
                offsets *= 2
                self.move_means(offsets)
            def pay(self, mean):
                return mean
        """,
        env="Mine",
    )
    assert_stored_as_if_alone("env=mine drift=random_walk runs=3 steps=20", GRID, ALONE)


def test_a_faulty_drift_fails_every_cell_that_meets_it():
    own_module(
        """
        class Mine(Drift):
            def offset(self, t, i):
                return np.random.random()
        """,
        drift="Mine",
    )
    with pytest.raises(tftrun.RunError) as raised:
        run_own(f"drift=mine runs=2 steps=5 {GRID}")
    assert ["uses np.random" in message for message in raised.value.failures] == [True] * 3


def test_cells_with_large_results_are_not_all_open_at_once():
    cells = list(sweep(COMPOSER, parse([GRID, "runs=5000", "steps=20"], COMPOSER)))
    jobs = scheduling.schedule(cells, {}, lambda cell: scheduling.MOST_OPEN_BYTES / 2)
    rounds = [len(list(group)) for _, group in groupby(jobs, key=lambda job: job.runs)]
    assert rounds == [2, 2, 1, 1]
