"""A cell's CPU time. A clock that only the test moves shows what is counted."""

import time

import pytest
from support import own_module, run_own

import tftrun
from tftrun.store.timing import Timing, pooled, read_timing

SMALL = "runs=3 steps=5 compile=false workers=1"
SPENDERS = """
import sys, types

def spend(seconds):
    time.thread_time.spend(seconds)

class Slow(Agent):
    def __init__(self, imports: bool):
        self.imports = imports
        spend(1000)
    def policy(self, cue):
        if self.imports and "late_library" not in sys.modules:
            sys.modules["late_library"] = types.ModuleType("late_library")
            spend(1000)
        spend(2)
        return 0
    def observe(self, outcome):
        spend(1)

class SlowDrift(Drift):
    def offset(self, t, i):
        spend(1000)
        return 0.0
"""


class Clock:
    now = 0.0

    def __call__(self):
        return self.now

    def spend(self, seconds):
        self.now += seconds


@pytest.mark.parametrize(("imports", "timed_steps"), [(False, 15), (True, 10)])
def test_playing_counts_but_no_constructor_drift_check_or_import(monkeypatch, imports, timed_steps):
    monkeypatch.setattr(time, "thread_time", Clock())
    own_module(SPENDERS, agent=f"Slow, imports: {imports}", drift="SlowDrift")
    timing = read_timing(run_own(f"agent=mine drift=mine {SMALL}").one().folder)
    assert (timing.seconds_per_step, timing.steps, timing.compiled) == (3, timed_steps, False)


def test_every_block_is_timed_and_a_kernel_says_so():
    timing = read_timing(tftrun.run("runs=5000 steps=5 workers=1").one().folder)
    assert (timing.steps, timing.compiled) == (25_000, True)


def test_blocks_are_weighted_by_their_steps():
    short, long = (Timing(seconds=4, steps=steps, compiled=True) for steps in (1, 3))
    assert pooled(short, long).seconds_per_step == 2
    assert pooled(None, long) == pooled(long, None) == long


def test_a_lost_or_damaged_timing_costs_nothing_else():
    cell = tftrun.run(SMALL).one()
    file = cell.folder / "timing.json"
    summary = (cell.folder / "summary.json").read_bytes()
    no_steps = b'{"seconds": 1, "steps": 0, "compiled": true}'
    not_a_number = b'{"seconds": NaN, "steps": 1, "compiled": true}'
    for content in (b"", b"\xff", b"[]", b"[" * 10**5, no_steps, not_a_number):
        file.write_bytes(content)
        assert read_timing(cell.folder) is None
    file.unlink()
    assert tftrun.run(SMALL).one().folder == cell.folder
    assert read_timing(cell.folder) is None
    assert (cell.folder / "summary.json").read_bytes() == summary
