"""Runs in lanes get the scalar kernel's numbers. `test_contract.py` holds each option to that."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_measurements, config, measure, measure_without_lanes, own_agent

import tftrun
from tftrun.engine.block import Block
from tftrun.engine.errors import PlayError
from tftrun.engine.failures import explain

WALK = "drift=random_walk"


@pytest.mark.parametrize(
    ("overrides", "in_lanes"),
    [
        (f"{WALK} agent/explore=ucb", True),
        (f"{WALK} agent/explore=ucb runs=1 steps=50000", False),
        ("env=damascus", True),
        ("env=advised drift=random_walk agent=trusting", True),
        ("agent=auto", False),
        (f"{WALK} agent=kalman agent/explore=ids", False),
        (f"{WALK} agent=payoff_table", False),  # which searches among four actions
        ("compile=false", False),
    ],
)
def test_a_cell_records_whether_it_was_played_in_lanes(overrides, in_lanes):
    assert measure(f"runs=2 steps=50 {overrides}").timing.in_lanes == in_lanes


@given(
    agent=st.sampled_from(["q_learning agent/explore=ucb", "sw_ucb agent.window=23"]),
    arms=st.sampled_from([4, 9, 13, 40]),
    runs=st.integers(1, 40),
    steps=st.integers(30, 130),
    seed=st.integers(0, 1000),
)
def test_no_size_changes_a_number(agent, arms, runs, steps, seed):
    """The sizes leave lanes idle, and end in the middle of a tile."""
    overrides = f"{WALK} agent={agent} env.arms={arms} runs={runs} steps={steps} seed={seed}"
    assert_same_measurements(measure(overrides), measure_without_lanes(overrides))


def test_long_runs_reach_the_tails_of_the_noise_and_round_their_sums_alike():
    overrides = f"{WALK} agent/explore=ucb runs=11 steps=30001 points=70"
    in_lanes = measure(overrides)
    assert in_lanes.timing.in_lanes
    assert_same_measurements(in_lanes, measure_without_lanes(overrides))


def test_a_branch_that_makes_no_sense_for_so_few_arms_costs_only_the_lanes():
    """The oracle's code for a query would index past two arms."""
    overrides = "env=advised env.means=[3,-4] agent=oracle runs=9 steps=20"
    assert_same_measurements(measure(overrides), measure_without_lanes(overrides))


@np.errstate(all="ignore")
def test_an_error_in_one_lane_is_placed_at_its_run_and_step():
    """Only in some runs does a reward overflow, which leaves NaN among the estimates."""
    chosen = config("env.means=[0,0,0,0] env.sigma=6e307 agent.alpha=1 runs=12 steps=30")
    messages = []
    for compiled in (True, False):
        block = Block(chosen.model_copy(update={"compile": compiled}), range(12))
        with pytest.raises(PlayError) as raised:
            block.play()
        messages.append(explain(block, raised.value))
    assert messages[0] == messages[1]
    assert "run 0" not in messages[0]


def test_a_users_compiled_agent_is_left_to_the_kernel_that_checks_it():
    own_agent("self.choice[0] = 1")
    cell = tftrun.run("agent=mine runs=16 steps=20 workers=1", config_dir="own").one()
    timing = (cell.folder / "timing.json").read_text()
    assert '"compiled": true' in timing
    assert '"in_lanes": false' in timing
