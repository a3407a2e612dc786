"""The promises about numbers: reproducible, paired, and never silently wrong."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import config, measure, own_agent, play, write

import tftrun
from tftrun.engine import block_size, buffer
from tftrun.engine.block import Block

WALK = "drift=random_walk"


def test_workers_and_sweep_order_change_no_number():
    sweep = f"{WALK} runs=2500"
    one = tftrun.run(f"{sweep} agent=q_learning,kalman workers=1 out=one")
    two = tftrun.run(f"{sweep} agent=kalman,q_learning workers=2 out=two")
    for cell in one:
        twin = two.one({"agent": cell["agent"]})
        assert cell.summary.checksums == twin.summary.checksums
        assert cell.summary.provenance.compiled


def test_more_runs_change_no_row_and_other_seeds_change_all():
    few, many = play(f"{WALK} runs=7"), play(f"{WALK} runs=40")
    pd.testing.assert_frame_equal(few, many[:7], check_exact=True)
    assert not set(many.reward) & set(play(f"{WALK} runs=40 seed=1").reward)


def test_agents_meet_the_same_world_and_the_same_noise():
    best_plus_noise = [
        (runs.reward + runs.regret / 1000).to_numpy()
        for arm in ("1,0,0,0", "0,0,0,1")
        for runs in [play(f"{WALK} agent=constant agent.policy=[{arm}] runs=5")]
    ]
    assert best_plus_noise[0] == pytest.approx(best_plus_noise[1], abs=1e-12)


def test_the_size_of_the_buffer_changes_no_number(monkeypatch):
    whole = measure(f"{WALK} runs=5 steps=100")
    monkeypatch.setattr(buffer, "CACHED_VALUES", 28)
    pieces = measure(f"{WALK} runs=5 steps=100")
    assert (whole.traces == pieces.traces).all()


def test_curves_pool_across_blocks_as_one_sample(monkeypatch):
    monkeypatch.setattr(block_size, "MOST_RUNS", 3)
    cell = tftrun.run(f"{WALK} runs=11 traces=11 steps=50 points=20 workers=1").one()
    expected = cell.traces.groupby(["metric", "step"]).value.agg(["mean", "std", "sem"])
    found = cell.curves.set_index(["metric", "step"]).sort_index()
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-12)
    assert found.loc["regret"].index[-1] == 50
    assert len(found.loc["regret"]) == 20
    assert found.loc[("regret", 50), "mean"] == pytest.approx(cell.runs.regret.mean())


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        chosen = config(f"{WALK} steps={steps}")
        tracemalloc.start()
        Block(chosen, range(1)).play()
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(20_000)  # loads the kernels
    assert peak(2_000_000) < 1.2 * peak(20_000)


def test_failing_cells_are_named_and_cost_no_other():
    own_agent("self.choice[0] = 1\nassert self.t < 3, 'too late'", "raises", mark="")
    dies_while_sending = """\
    frame = sys._getframe()
    while "result_queue" not in frame.f_locals:
        frame = frame.f_back
    with frame.f_locals["result_queue"]._wlock:
        os.write(frame.f_locals["result_queue"]._writer.fileno(), bytes([0, 1, 0, 0]))
        os._exit(1)"""
    own_agent(dies_while_sending, "dies", mark="", top="import os, sys")
    with pytest.raises(tftrun.RunError) as raised:
        tftrun.run("agent=raises,q_learning,dies,kalman runs=4 workers=2 out=o", config_dir="own")
    first, second = raised.value.failures
    assert "Mine.policy (raises.py, line 14) raised AssertionError: too late, at step 3" in first
    assert second.startswith("agent=dies: its worker process died")
    results = tftrun.load("o")
    assert results.cells.agent.tolist() == ["q_learning", "kalman"]
    assert len(results.failed) == 2


def test_a_result_that_is_not_finite_fails_its_cell():
    with pytest.raises(tftrun.RunError, match="reward is inf in run 0"):
        tftrun.run("env.means=[1e308] agent=constant steps=20 runs=2 compile=false out=o")
    assert not list(Path("o").glob("cells/*"))


def test_one_run_has_no_interval_and_still_gives_valid_json():
    cell = tftrun.run("runs=1 steps=10 compile=false").one()
    summary = json.loads((cell.folder / "summary.json").read_text(), parse_constant=pytest.fail)
    assert summary["metrics"]["reward"]["low"] is None
    assert np.isnan(cell.curves["sem"]).all()


def test_curves_do_not_alias_a_periodic_drift():
    fixed = "env.means=[0,0] agent=constant agent.policy=[1,0] compile=false"
    measured = measure(f"drift=periodic {fixed} runs=2 steps=200 points=4")
    assert measured.traces[:, :, measured.curves.index("best_rate")] == pytest.approx(0.5)


def test_compiled_normal_draws_are_numpys_to_the_bit():
    """Enough of them to reach the ziggurat's wedges and its tail."""
    block = Block(config(f"{WALK} drift.q=1 runs=1 steps=4096"), range(20))
    move = block.prepare(block.path_writer)
    for run in range(20):
        move(run, 1, 1, 4096)
        block.streams["drift"].rewind(run)
        draws = block.streams["drift"].rng.standard_normal((4096, 4))
        assert (block.buffer.path[block.buffer.path_slot()] == draws.cumsum(axis=0)).all()
    assert block.compiled


def test_arrays_that_overlap_stay_one_memory_when_compiled():
    write(
        "own/views.py",
        """\
        import numpy as np
        from tftrun.core.agent import Agent
        from tftrun.core.compiled import compiled

        @compiled
        class Views(Agent):
            def __init__(self, rng, shift: int):
                memory = np.zeros(8)
                self.rng, self.choice, self.other = rng, memory[:4], memory[shift : shift + 4]

            def policy(self, cue):
                self.choice[2], self.choice[3] = 1.0, 0.0
                self.other[0] = self.rng.standard_normal(2)[1] > 0
                self.choice[3] = 1 - self.choice[2]
                return self.choice
        """,
    )
    write("own/agent/views.yaml", "_target_: views.Views\nshift: 4")
    line = "agent=views agent.shift=4,2 compile=true,false runs=3 steps=50 workers=1"
    apart, slow_apart, shared, slow_shared = tftrun.run(line, config_dir="own").cells.regret
    assert (apart, shared) == pytest.approx((slow_apart, slow_shared))
    assert apart != pytest.approx(shared)


def test_more_metrics_change_no_column():
    plain, full = (play(f"{WALK} runs=2 steps=9000 metrics={m}") for m in ("basic", "tft"))
    pd.testing.assert_frame_equal(plain, full[plain.columns], check_exact=True)


def test_recorded_steps_that_straddle_the_buffer_are_means_of_their_steps(monkeypatch):
    monkeypatch.setattr(buffer, "MOST_ROWS", 7)
    every, few = (measure(f"{WALK} runs=2 steps=100 points={n}") for n in (100, 5))
    reward, regret = map(every.curves.index, ("reward", "regret"))
    means = every.traces[:, :, reward].reshape(2, 5, 20).mean(axis=2)
    assert few.traces[:, :, reward] == pytest.approx(means)
    assert (few.traces[:, :, regret] == every.traces[:, 19::20, regret]).all()
    assert few.rows[0]["late_reward"] == pytest.approx(every.traces[:, 90:, reward].mean(axis=1))


@pytest.mark.parametrize(
    "line", ["self.choice[1:] += self.choice[:-1]", "self.choice *= self.choice[::-1]"]
)
def test_arithmetic_in_place_on_overlapping_views_means_what_it_does_in_numpy(line):
    own_agent(f"self.choice[:] = np.arange(1, 5)\n{line}\nself.choice /= self.choice.sum()")
    both = tftrun.run("agent=mine compile=true,false runs=2 steps=5 workers=1", config_dir="own")
    assert both.stored[0].summary.provenance.compiled
    assert both.cells.regret[0] == pytest.approx(both.cells.regret[1])
