import os
from pathlib import Path

import pytest

import tftrun
from tftrun.store.manifest import read_manifest

SWEEP = "runs=3 steps=20 log=1 seed=0,1,2 compile=false workers=1 out=o"


@pytest.fixture
def flushed(monkeypatch):
    """The inodes that have been flushed. It fails if a manifest lists a cell with any other."""
    inodes = set()
    real_replace = os.replace

    def replace(source, target):
        real_replace(source, target)
        if Path(target).name == "manifest.json":
            for entry in read_manifest(Path("o")).cells:
                assert inodes_of(f"cells/{entry.id}/*") <= inodes

    monkeypatch.setattr(os, "fsync", lambda descriptor: inodes.add(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(os, "replace", replace)
    return inodes


def inodes_of(pattern):
    return {file.stat().st_ino for file in Path("o").glob(pattern) if file.name != "timing.json"}


def test_a_cell_is_flushed_before_it_is_listed(flushed):
    tftrun.run(SWEEP)
    assert len(inodes_of("cells/*/*") & flushed) == 3 * 6


def test_a_cell_that_a_killed_command_left_unlisted_is_flushed_when_reused(flushed):
    tftrun.run(SWEEP)
    Path("o/manifest.json").unlink()
    flushed.clear()
    tftrun.run(SWEEP)
    assert inodes_of("cells/*/*") <= flushed


def test_a_listed_cell_is_not_flushed_again(monkeypatch):
    tftrun.run(SWEEP)
    inodes = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: inodes.add(os.fstat(descriptor).st_ino))
    tftrun.run(SWEEP)
    assert inodes.isdisjoint(inodes_of("cells/*/*"))


@pytest.mark.parametrize(
    "harm", [lambda _: b"", lambda whole: whole[:-20], lambda whole: bytes(99) + whole[99:]]
)
def test_a_config_file_that_a_power_cut_damaged_is_made_again(harm):
    file = tftrun.run(SWEEP).stored[0].folder / "config.yaml"
    whole = file.read_bytes()
    file.write_bytes(harm(whole))
    tftrun.run(SWEEP)
    assert file.read_bytes() == whole


def test_an_edit_to_a_config_file_stays():
    file = tftrun.run(SWEEP).stored[0].folder / "config.yaml"
    edited = file.read_text().replace("runs: 3", "runs: 30")
    file.write_text(edited)
    tftrun.run(SWEEP)
    assert file.read_text() == edited
