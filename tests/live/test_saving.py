"""The state file: what it holds, what it refuses, and that those of earlier releases open."""

import json
import random
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, write

import tftrun
from tftrun import Agent, InputError
from tftrun.live import state_file
from tftrun.live.state_file import read_state, write_state

FIXTURES = ROOT / "tests" / "fixtures" / "agents_1"
make_agent = partial(tftrun.make_agent, arms=["a", "b"], compile=False)
load_agent = partial(tftrun.load_agent, compile=False)


def play(agent, steps):
    played = []
    for t in range(steps):
        played.append(agent.choose())
        agent.update(played[-1], (t % 3 == 0) or (played[-1].arm == "b" and t % 2 == 0))
    return played


@pytest.fixture
def saved():
    agent = make_agent("agent=sw_ucb agent.window=5")
    play(agent, 9)
    agent.save("saved")
    return Path("saved")


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("*.agent")), ids=lambda file: file.stem)
def test_an_agent_of_format_1_goes_on_as_it_would_have(file):
    """If this fails, an agent has changed: add a format and a step to `MIGRATIONS`."""
    expected = json.loads((FIXTURES / "expected.json").read_text())[file.stem]
    agent = load_agent(file)
    agent.update(expected["unanswered"], 1)
    assert "".join(choice.arm for choice in play(agent, 20)) == expected["arms"]
    assert agent.policy() == pytest.approx(expected["policy"])


def as_format_2(path):
    path.write_bytes(path.read_bytes().replace(b"tftrun-agent 3", b"tftrun-agent 2", 1))


def test_a_glr_test_that_was_saved_without_hulls_finds_a_change_from_before_the_save():
    agent = make_agent("agent=glr_klucb", steps=1000)
    for reward in [0] * 150 + [1] * 2:
        agent.update(agent.choose(available=["a"]), reward)
    agent.save("saved")
    state = read_state(Path("saved"))
    parts = state["stepper"]["parts"]
    parts["agent.detector"]["sums"] = parts["agent.detector"].pop("hulls")["object"]["sums"]
    del parts["agent.explore"]["_bar"]
    write_state(Path("saved"), state)
    as_format_2(Path("saved"))
    loaded = load_agent("saved")
    for each in (agent, loaded):
        for _ in range(9):
            each.update(each.choose(available=["a"]), 1)
        each.save("saved")
        assert read_state(Path("saved"))["stepper"]["parts"]["agent"]["counts"][0] == 10
    assert play(loaded, 30) == play(agent, 30)


class Optimist(tftrun.Rule):
    def __init__(self, task):
        super().__init__(task)
        self.c = 2.0

    def policy(self, belief):
        return int(np.argmax(belief.means + self.c / (1 + belief.counts)))


def test_a_users_rule_with_the_attributes_of_klucb_survives_their_migration():
    agent = make_agent(f"agent=ucb agent/explore={__name__}.Optimist")
    play(agent, 9)
    agent.save("saved")
    as_format_2(Path("saved"))
    load_agent("saved", [Optimist]).save("saved")
    assert play(load_agent("saved", [Optimist]), 9) == play(agent, 9)


def test_a_file_that_is_cut_or_altered_anywhere_is_refused(saved):
    content = saved.read_bytes()
    for at in [*range(0, 90, 7), *range(90, len(content), 97), len(content) - 1]:
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :]):
            saved.write_bytes(damaged)
            with pytest.raises(InputError, match=r"^saved: .*(damaged|format)"):
                load_agent(saved)


def test_a_missing_file_and_one_of_a_later_format_are_refused(saved):
    with pytest.raises(InputError, match="cannot read it"):
        load_agent("nowhere")
    saved.write_bytes(saved.read_bytes().replace(b"tftrun-agent 3", b"tftrun-agent 99", 1))
    with pytest.raises(InputError, match=r"format 99.*upgrade"):
        load_agent(saved)


def test_an_older_format_is_migrated(saved, monkeypatch):
    def rename_arms(state):
        state["blueprint"]["arms"] = ["x", "y"]
        return state

    monkeypatch.setattr(state_file, "FORMAT", 4)
    monkeypatch.setitem(state_file.MIGRATIONS, 3, rename_arms)
    assert load_agent(saved).arms == ("x", "y")


@pytest.mark.parametrize(
    ("route", "value", "message"),
    [
        ("blueprint agent _target_", "marker.Mine", "may import nothing"),
        ("blueprint agent explore _target_", "tftrun.cli.main.main", "may import nothing"),
        ("blueprint agent window", "${eval:'2+3'}", "agent.window"),
        ("stepper parts agent means", np.zeros(1), "type or shape"),
        ("stepper parts agent clock", "late", "type or shape"),
        ("stepper parts agent extra", 1, "has agent.extra"),
        ("stepper parts agent", {}, "has no agent"),
        ("choices", None, "damaged"),
    ],
)
def test_a_file_with_a_right_checksum_is_still_only_data(saved, route, value, message):
    write("marker.py", "open('imported', 'w').close()")
    node = state = read_state(saved)
    *parents, last = route.split()
    for name in parents:
        node = node[name]
    node[last] = value
    write_state(saved, state)
    with pytest.raises(InputError, match=message):
        load_agent(saved)
    assert not Path("imported").exists()


def test_a_built_in_class_is_found_after_its_module_has_moved(saved):
    state, expected = read_state(saved), play(load_agent(saved), 5)
    state["blueprint"]["agent"]["_target_"] = "tftrun.elsewhere.SlidingWindow"
    write_state(saved, state)
    assert play(load_agent(saved), 5) == expected


def test_a_save_that_fails_keeps_the_last_file(saved, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    before, agent = saved.read_bytes(), load_agent(saved)
    play(agent, 3)
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        agent.save(saved)
    assert saved.read_bytes() == before
    assert list(Path().iterdir()) == [saved]


@dataclass
class Tally:
    wins: float = 0.0


class Hoarder(Agent):
    def __init__(self, task, memory: int = 3):
        self.tallies = [Tally() for _ in range(task.actions)]
        self.recent = deque(maxlen=memory)
        self.by_arm = defaultdict(list)
        self.pairs = Counter()
        self.weights = self.first_weights = np.ones(task.actions, np.float32)
        self.generators = np.random.default_rng(5), random.Random(5)

    def policy(self, cue):
        noise = self.generators[0].random(2) + self.generators[1].random()
        scores = [tally.wins + len(self.by_arm[arm]) for arm, tally in enumerate(self.tallies)]
        scores += noise + self.weights + self.first_weights + self.pairs[0, 1.0]
        scores += sum(outcome.reward for outcome in self.recent) + getattr(self, "bonus", 0)
        return scores / scores.sum()

    def learn_late(self, outcome, age):
        self.tallies[outcome.action].wins += outcome.reward
        self.recent.append(outcome)
        self.by_arm[outcome.action].append(outcome.reward)
        self.pairs[outcome.action, outcome.reward] += 1
        self.weights = self.weights * np.float32(1.1)
        self.bonus = self.weights[0]


def test_a_users_own_class_goes_on_identically_once_it_is_handed_over():
    agent = make_agent((Hoarder, "agent.memory=4"))
    play(agent, 9)
    agent.save("saved")
    with pytest.raises(InputError, match=r"classes=\[Hoarder\]"):
        load_agent("saved")
    loaded = load_agent("saved", [Hoarder])
    assert loaded.policy() == loaded.policy()
    assert play(loaded, 9) == play(agent, 9)  # an id holds its probability, to the last bit


class Collector(Agent):
    def __init__(self):
        self.tallies = []

    def policy(self, cue):
        self.tallies.append(Tally())
        return 0


def test_what_could_not_be_loaded_is_not_saved():
    agent = make_agent(Collector)
    agent.choose()
    with pytest.raises(InputError, match=r"agent.tallies\[0\] holds an object of the class Tally"):
        agent.save("saved")
    assert not Path("saved").exists()


def test_saving_goes_through_a_link_and_keeps_the_files_mode():
    real, link = Path("real.agent"), Path("link.agent")
    real.touch(0o600)
    link.symlink_to(real)
    agent = tftrun.make_agent("agent=ucb", arms=["a", "b"], compile=False)
    agent.save(link)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert tftrun.load_agent(real, compile=False).arms == ("a", "b")
    for path in (".", "", None):
        with pytest.raises(tftrun.InputError, match="path of a file"):
            agent.save(path)
