"""What people write first compiles, or else one message says all that is in the way."""

import re

import pytest
from support import failure, line_of, own_module, run_own


def test_ordinary_python_and_numpy_compile_to_the_same_numbers():
    own_module(
        """
        def shrunk(values, *, by=1.0):
            return values * by

        class Base(Agent):
            def observe(self, outcome):
                self.sums[outcome.action] += np.clip(outcome.reward, 0, 1)
                self.counts[outcome.action] += 1

        @compiled
        class Mine(Base):
            def __init__(self, task, rng):
                self.task, self.rng = task, rng
                self.sums = np.zeros(task.actions)
                self.counts = self.earlier = np.ones(task.actions)

            @property
            def means(self):
                return self.sums / self.counts

            @staticmethod
            def blank(count):
                return np.zeros(count, dtype=float)

            def policy(self, cue):
                scores = self.blank(self.task.actions)
                with np.errstate(divide="ignore"):
                    scores += self.rng.normal(self.means, self.earlier / self.task.steps)
                return play_best(scores, self.blank(len(scores)))

            def observe(self, outcome):
                before = self.counts
                self.counts = shrunk(self.counts, by=0.9)
                super().observe(outcome)
                self.earlier = before

        @compiled
        class Last(Metric):
            def __init__(self, agent):
                self.counts = np.zeros(len(agent.counts))

            def record(self, env, agent, policy, outcome):
                self.counts = agent.earlier

            def run_columns(self, env):
                return {"last": self.counts.max()}
        """,
        agent="Mine",
        metrics="Last",
    )
    fast, slow = run_own("agent=mine metrics=mine runs=3 steps=40 compile=true,false")
    assert fast.summary.provenance.compiled
    assert fast.runs["last"].min() > 1
    assert fast.runs.to_numpy() == pytest.approx(slow.runs.to_numpy())


UNFIT = """
from collections import deque
from scipy.stats import norm

def bonus(counts):
    return np.einsum("i,i", counts, counts)

@compiled
class Mine(Agent):
    RATE = 0.1

    def __init__(self, task, rng):
        self.rng, self.task = rng, task
        self.means = np.zeros(task.actions)
        self.window, self.seen, self.last, self.mode = deque(), {}, None, "ucb"
        self.total = 0
        self.spare = self.for_the_constructor()

    def for_the_constructor(self):
        return [norm.cdf(0)]

    def policy(self, cue):
        if self.mode == "ucb" and self.last is None:
            return self.rng.randint(4) + bonus(self.window)
        return np.roll(self.means, 1, axis=0)

    def observe(self, outcome):
        self.total += outcome.reward
        self.means[outcome.arm] = norm.ppf(0.9)
        self.last = self.meens[0] + Mine.RATE
        self.forget()

    def forget(self):
        if any(count > 3 for count in self.seen):
            self.window.clear()

@compiled
class Log(Metric):
    def __init__(self):
        self.rows = []

    def record(self, env, agent, policy, outcome):
        self.rows.append(outcome.reward)
"""
PROBLEMS = [
    ("np.einsum", "uses np.einsum", "a loop"),
    ("if self.mode", "'mode', which is a string", "keep a bool"),
    ("if self.mode", "'last', which is None", "such as -1"),
    ("randint", "rng.randint", "use rng.integers"),
    ("randint", "'window', which is a deque", "a fixed-size array"),
    ("np.roll", "np.roll with an array of floats, an integer and axis=", "a loop"),
    ("self.total +=", "gives 'total' a float", "such as 0.0"),
    ("outcome.arm", "uses .arm", "it has action"),
    ("outcome.arm", "uses norm", "in the constructor"),
    ("meens", "'meens'", "did you mean 'means'?"),
    ("meens", "uses Mine.RATE", "write self.RATE"),
    ("if any", "generator expression", "square brackets"),
    ("if any", "'seen', which is a dict", "an array indexed by arm"),
    ("rows.append", "'rows', which is a list", "a count"),
]


def test_all_that_does_not_compile_is_said_at_once_in_the_users_words():
    own_module(UNFIT, agent="Mine", metrics="Log")
    message = failure("agent=mine metrics=mine runs=1 steps=5")
    items = re.split(r" \(\d+\) ", message)[1:]
    assert len(items) == len(PROBLEMS), message
    for text, fault, remedy in PROBLEMS:
        words = line_of(text), fault, remedy
        assert any(all(each in item for each in words) for item in items), (words, message)
    assert message.endswith("or remove @compiled to run it as Python")
    assert not re.search(r"\n|Stream|numba|nopython|float64|int64|array\(|reflected|\$", message)
