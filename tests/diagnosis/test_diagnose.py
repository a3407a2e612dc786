"""Replaying a table, and `diagnose` from end to end."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import CITIES, config

import tftrun
from tftrun.cli.main import main
from tftrun.core.errors import InputError
from tftrun.stats.intervals import Sample

pytestmark = pytest.mark.usefixtures("undrawn")
CASES = Path(__file__).parents[1] / "fixtures" / "tables"
REPLAY = f"env=replay {shlex.quote(f'env.path={CITIES}')}"


def diagnose(capsys, *words):
    assert main(["diagnose", *words, "out=o", "workers=1"]) == 0
    return capsys.readouterr().out


def case(name, **keys):
    return tftrun.diagnose(CASES / name, workers=1, **keys)


def values(found):
    return {arm: estimate["value"] for arm, estimate in found.estimates.items()}


def line_after(start, text):
    return next(line for line in text.splitlines() if line.startswith(start)).partition(": ")[2]


def test_the_totals_of_the_example():
    line = f"{REPLAY} runs=1 compile=false workers=1"
    oracle = tftrun.run(f"{line} agent=oracle").cells.iloc[0]
    assert oracle.reward * oracle.steps == pytest.approx(504_121.9)
    assert oracle.fixed_regret == pytest.approx(498_598.3 - 504_121.9)
    fixed = tftrun.run(f"{line} agent=constant agent.policy=[0,1]").cells.iloc[0]
    assert fixed.regret == pytest.approx(504_121.9 - 498_598.3)
    assert (fixed.fixed_regret_low, fixed.fixed_regret_high) == (0, 0)
    assert fixed.regret_high - fixed.regret_low > fixed.regret  # one summer is little evidence
    coldest = tftrun.run(f"{line} agent=oracle env.lower_is_better=true").cells.iloc[0]
    assert -coldest.reward == pytest.approx(pd.read_csv(CITIES).iloc[:, 1:].min(axis=1).mean())


@pytest.mark.parametrize(
    ("extra", "cause"), [("steps=9000", "8,759 rows"), ("drift=ar1", "drift=none")]
)
def test_a_replay_cannot_be_stretched_or_moved(extra, cause):
    with pytest.raises(InputError, match=cause):
        config(f"{REPLAY} {extra}")


def test_a_metric_that_needs_many_steps_gets_the_tables():
    assert config(f"{REPLAY} metrics=spectral").steps == 8759


def test_intervals_over_time_cover_although_all_runs_agree():
    blocks = np.random.default_rng(0).normal(size=(1000, 20))
    found = [Sample(np.full(50, each.mean()), each).interval() for each in blocks]
    assert 935 <= sum(each.low < 0 < each.high for each in found) <= 985


def test_json_is_one_object_and_the_same_as_from_a_path_or_a_frame(capsys):
    printed = json.loads(diagnose(capsys, str(CASES / "step_2sd.csv"), "--json"))
    assert Path(printed.pop("report")).exists()
    assert printed["shape"] == "wide"
    assert printed["roles"] == {"t": "time", "A": "arm", "B": "arm"}
    assert [(change["arm"], change["row"]) for change in printed["changes"]] == [("A", 51)]
    assert printed["recommendation"]["arm"] == "A"
    assert case("step_2sd.csv").to_dict() == printed
    frame = pd.read_csv(CASES / "step_2sd.csv")
    assert tftrun.diagnose(frame, time="t").to_dict() == printed


def test_a_log_is_only_described_unless_its_chances_are_known():
    described = case("ab_numeric_220.csv")
    assert values(described) == pytest.approx({"0": 0.098, "1": 0.286}, abs=0.0005)
    assert described.recommendation["arm"] is described.now is None
    assert "confounded" in described.recommendation["reason"]
    assert case("ab_numeric_220.csv", randomised=True).recommendation["arm"] == "1"


@pytest.mark.parametrize("name", ["counts_click.csv", "counts_200.csv"])
def test_the_higher_rate_wins_and_not_the_most_clicks(name):
    found = case(name)
    assert values(found) == pytest.approx({"A": 0.02, "B": 0.04}, abs=0.001)
    assert found.recommendation["arm"] == "B"


def test_a_ramp_is_weighted_away():
    found = case("ramp_log.csv")
    assert values(found) == pytest.approx({"a": 0.553, "b": 0.557}, abs=0.0005)
    assert found.recommendation["arm"] is None
    assert found.estimates["a"]["effective_size"] == pytest.approx(68.8, abs=0.05)


def test_a_few_clicks_decide_nothing():
    found = case("rare_log.csv", randomised=True)
    assert found.recommendation["arm"] is None
    assert "too few events" in found.recommendation["reason"]
    assert not found.changes
    assert "keep up" not in str(found)


@pytest.mark.parametrize("missing", ["error", "previous", "skip"])
def test_a_retired_arm_is_paid_nothing_and_never_recommended(missing):
    found = case("retired.csv", missing=missing)
    assert values(found) == pytest.approx(
        pd.read_csv(CASES / "retired.csv").iloc[:, 1:].mean().to_dict()
    )
    assert found.recommendation["arm"] == "B"


def test_the_output_starts_with_the_roles_and_the_direction(capsys):
    shape, roles, direction, *_ = diagnose(capsys, str(CASES / "latency.csv")).splitlines()
    assert "wide table" in shape
    assert "east_ms, west_ms, eu_ms" in roles
    assert "env.lower_is_better=true" in direction
    assert "east_ms sounds like a cost" in case("latency.csv").recommendation["reason"]
    assert case("latency.csv", lower_is_better=True).now["leader"] == "east_ms"


def test_a_name_cannot_colour_the_terminal(capsys):
    pd.read_csv(CASES / "step_2sd.csv").rename(columns={"A": "\x1b[31mA"}).to_csv(
        "red.csv", index=False
    )
    said = diagnose(capsys, "red.csv")
    assert "\x1b" not in said
    assert r"Play \x1b[31mA." in said


def test_one_series_is_described():
    found = tftrun.diagnose(pd.read_csv(CASES / "weekly_gaps.csv")[["date", "A"]])
    assert (found.shape, found.recommendation["arm"]) == ("series", None)
    assert found.periods[0]["steps"] == pytest.approx(7, abs=0.05)


def test_the_arm_that_has_overtaken_is_recommended():
    found = case("overtake.csv")
    assert found.recommendation["arm"] == "new"
    assert found.now["behind"]["old"]["value"] > 5
    chosen = next(
        each for each in found.learners if each["setting"] == found.recommendation["agent"]
    )
    assert chosen["gains"]["old"]["value"] > 1.5  # an oracle gains 2.0, and one that is stuck none


def test_a_learner_is_recommended_just_if_its_row_shows_a_clear_gain():
    found = case("sunspots_flat.csv")
    table = found.tables["learners"]
    clear = table[(table.filter(like="_low") > 0).any(axis=1)]
    assert found.recommendation["agent"] == clear.setting.iloc[0]
    assert "No learner" not in str(found)


def test_the_printed_lines_repeat_the_test_and_run_the_learner_and_names_stay_text(capsys):
    names = ["<b>$x_1$", "=1+1"]
    waves = np.sin(np.arange(2000)[:, None] / 40 + np.array([0, np.pi]))
    table = pd.DataFrame(np.random.default_rng(0).normal(waves, 0.3), columns=names)
    (1e6 - 1000 * table).to_csv("my coûts.csv", index=False)
    said = diagnose(capsys, "my coûts.csv", "env.lower_is_better=true")
    assert "deploy the learner" in said
    tested = pd.read_csv("o/tables/learners.csv").iloc[0]
    assert 400 < tested.iloc[1] < 2000 / np.pi + 100  # which is what an oracle gains
    again = tftrun.run([*shlex.split(line_after("To repeat", said))[1:], "workers=1"])
    assert (
        again.cells.reward.item()
        == tftrun.load("o").named(agent=tested.learner).cells.reward.iloc[-1]
    )
    assert "<td>&lt;b&gt;$x_1$</td>" in Path("o/report.html").read_text()
    assert pd.read_csv("o/tables/arms.csv").arm.tolist() == [names[0], "'=1+1"]

    agent = eval(line_after("To run it", said).removesuffix(")") + ", compile=False)")
    chosen = []
    for _ in range(50):
        choice = agent.choose()
        agent.update(choice, 1e6 + (-900 if choice.arm == names[1] else 900))
        chosen.append(choice.arm)
    assert chosen.count(names[1]) > 35


def test_learners_are_replayed_on_a_log_and_only_its_rewards_are_kept():
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=6000)
    is_best = actions == np.arange(6000) // 500 % 2
    log = pd.DataFrame(
        {"email": "a@b.example", "action": actions, "reward": rng.normal(is_best, 0.3)}
    )
    found = tftrun.diagnose(log.assign(propensity=0.5), workers=1)
    assert found.recommendation["agent"] == found.learners[0]["setting"]
    for gain in found.learners[0]["gains"].values():
        assert 0.35 < gain["value"] < 0.55  # an oracle gains a half
    assert "by rejection" in str(found)
    kept = pd.read_parquet(found.folder / "studies/diagnose/replayed.parquet")
    assert list(kept) == ["a1", "a2"]
    assert len(kept) == pytest.approx(6000 / 3, rel=0.05)  # a round of two arms takes three rows


def test_learners_play_the_end_of_a_long_table_without_its_retired_arms(monkeypatch):
    monkeypatch.setattr("tftrun.diagnosis.trials._MOST_STEPS", 400)
    values = np.random.default_rng(0).normal([9, 0, 1], 1, (1000, 3))
    values[500:, 0] = np.nan
    found = tftrun.diagnose(pd.DataFrame(values, columns=["gone", "b", "c"]), workers=1)
    kept = pd.read_parquet(found.folder / "studies/diagnose/replayed.parquet")
    assert np.array_equal(kept, values[600:, 1:])
    assert found.tables["gains"].time.agg(["min", "max"]).tolist() == [801, 1000]
    assert "arms=['b', 'c']" in str(found)


def test_an_arm_that_has_died_is_never_recommended():
    means = np.column_stack([np.where(np.arange(3000) < 2900, 10, 0), np.full(3000, 5)])
    table = pd.DataFrame(np.random.default_rng(0).normal(means), columns=["a", "b"])
    assert tftrun.diagnose(table, learners=False).recommendation["arm"] == "b"


def test_a_refusal_ends_with_a_command_that_works(capsys):
    rng = np.random.default_rng(0)
    columns = {
        "variant": rng.choice(["a", "b"], 40),
        "it's, [x]": rng.random(40),
        "y": rng.random(40),
    }
    pd.DataFrame(columns).to_csv("my log.csv", index=False)
    assert (
        main(["diagnose", "my log.csv", "--json", "--randomised", "env.lower_is_better=true"]) == 2
    )
    command = shlex.split(capsys.readouterr().err.partition("so, run: ")[2])
    assert main(command[1:]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["lower_is_better"]
    assert found["now"]
    with pytest.raises(InputError, match=r"add .*reward="):
        tftrun.diagnose("my log.csv")


@pytest.mark.parametrize(
    ("data", "keys", "cause"),
    [
        (np.zeros((30, 2)), {}, "a DataFrame or a path"),
        (CITIES, {"tiem": "t"}, "'time'"),
        (CITIES, {"randomised": True}, "is for a log"),
        ("absent.csv", {}, "absent.csv"),
        (pd.DataFrame({"a": [1.5, 0.5], "b": [2.5, 3]}), {}, "2 of the 20 rows"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_folder(data, keys, cause):
    with pytest.raises(InputError, match=cause):
        tftrun.diagnose(data, **keys)
    assert not Path("outputs").exists()


def test_a_log_gets_ciy_only_through_the_gate():
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=4000)
    log = pd.DataFrame({"time": range(4000), "action": actions, "reward": rng.normal(2 * actions)})

    def diagnosed(log, **keys):
        return tftrun.diagnose(log, learners=False, **keys)

    weighted = diagnosed(log.assign(propensity=0.5))
    assert weighted.tables["arms"].CIY.tolist() == pytest.approx([1, 1], abs=0.15)
    assert "CIY" not in diagnosed(log).tables["arms"]
    assert "CIY" not in diagnosed(log.assign(propensity=0.01)).tables["arms"]
    ramped = log.assign(action=(rng.random(4000) < log.time / 4000).astype(int))
    assert "chances of the actions change" in str(diagnosed(ramped, randomised=True))
    rising = log.assign(reward=log.reward + log.time / 1000)
    assert "the stationarity check failed" in str(diagnosed(rising, randomised=True))
    log.to_csv("log.csv", index=False)
    with pytest.raises(InputError, match="decision log"):
        config("env=replay env.path=log.csv")
