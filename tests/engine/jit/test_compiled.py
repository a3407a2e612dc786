"""A user's compiled part gives what Python gives, or its cell fails with the class and the line."""

import pytest
from support import failure, line_of, overview, own_module, run_own

import tftrun

SLIPS = """
@compiled
def halved(n):
    return 8 // n

@compiled
class Mine(Agent):
    def __init__(self, task, slip: int):
        self.slip, self.t, self.h, self.x = slip, 0, 1, 0.0
        self.p, self.short = np.full(4, 0.25), np.zeros(2)
        self.flags = np.ones(2, dtype=bool)

    def policy(self, cue):
        self.t += 1
        late = self.t > 5000  # past what a check replays
        if self.slip == 0 and late:
            self.h *= 2
        elif self.slip == 1 and late:
            self.x = 5 // (self.h - 1)
        elif self.slip == 2:
            if not late:
                step = 0.5
            self.x = step
        elif self.slip == 3 and late:
            play_best(self.p, self.short)
        elif self.slip == 4 and late:
            self.x = 2 ** (self.h - 2)
        elif self.slip == 5 and late:
            self.x = math.log(self.x)
        elif self.slip == 6 and late:
            self.x = np.random.rand()
        elif self.slip == 7 and late:
            self.p = self.p[:2]
        elif self.slip == 8 and late:
            self.h = int(1e30 * self.t)
        elif self.slip == 9 and late:
            self.h = halved(self.h - 1)
        elif self.slip == 10 and late:
            self.h = 1 << self.t
        elif self.slip == 11:
            self.p[0] = 0.1 * (self.flags[0] + self.flags[1])
            self.p[1] = 0.5 - self.p[0]
        return self.p
"""
FAULTS = [
    ("self.h *= 2", "64 bits cannot hold; use a float"),
    ("5 //", "divides an integer by zero"),
    ("self.x = step", "reads 'step' before it is set"),
    ("play_best(self.p", "IndexError"),
    ("2 ** (", "make the base a float"),
    ("math.log", "math.log"),
    ("np.random", "ask for rng"),
    ("self.p[:2]", "p[:] = ..."),
    ("1e30", "64 bits cannot hold"),
    ("8 // n", "divides an integer by zero"),
    ("1 <<", "64 bits cannot hold"),
    ("self.flags[0] +", "differs when compiled: at step 1 "),
]


def test_each_slip_fails_its_cell_with_the_class_the_line_and_the_fix():
    own_module(SLIPS, agent="Mine, slip: 0")
    for slip, (text, words) in enumerate(FAULTS):
        message = failure(f"agent=mine agent.slip={slip} runs=1 steps=5100")
        assert all(part in message for part in ("Mine", line_of(text), words)), message


def test_what_numba_would_change_is_compiled_as_python_means_it():
    own_module(
        """
        class Base(Agent):
            WEIGHT = 0.0

        @compiled
        class Mine(Base):
            WEIGHT = 1.0

            def __init__(self, task):
                self.q, self.p = np.ones((2, task.actions))
                self.n, self.hash = 0, 1
                self.arm = self.best

            def arm(self):
                return 0

            def best(self):
                return self.q.argmax()

            def policy(self, cue):
                self.hash = (self.hash * 6364136223846793005 + 1) & (2**62 - 1)
                self.p[:] = 0
                self.p[self.hash >> 60 if self.n % 5 == 0 else self.arm()] = self.WEIGHT
                return self.p

            def observe(self, outcome):
                self.n += 1
                for arm in range(len(self.q)):
                    if arm == outcome.action:
                        error = outcome.reward - self.q[arm]
                self.q[outcome.action] += self.n**-1 * error

        @compiled
        class Total(Metric):
            def __init__(self):
                self.total = 0.0

            def record(self, env, agent, policy, outcome):
                self.total += outcome.reward
                policy.sort()

            def run_columns(self, env):
                return {"total": self.total}
        """,
        agent="Mine",
        metrics="Total",
    )
    fast, slow = run_own("agent=mine metrics=mine runs=5 steps=200 compile=true,false")
    assert fast.summary.provenance.compiled
    assert fast.runs.to_numpy() == pytest.approx(slow.runs.to_numpy())
    assert fast.runs.total.tolist() == pytest.approx(200 * fast.runs.reward)
    unmeasured = run_own("agent=mine runs=5 steps=200 compile=false").one()
    assert fast.runs.regret.tolist() == pytest.approx(unmeasured.runs.regret)


def test_argsort_orders_exact_ties_as_numpy_does():
    own_module(
        """
        @compiled
        class Mine(Agent):
            def __init__(self, task):
                self.q, self.p = np.zeros((2, task.actions))
                self.n = np.zeros(task.actions, dtype=np.int64)
            def policy(self, cue):
                self.p[:] = 0
                self.p[np.argsort(-self.q)[0]] += 0.5
                self.p[self.n.argsort()[0]] += 0.5
                return self.p
            def observe(self, outcome):
                self.q[outcome.action] = outcome.reward
                self.n[outcome.action] += 1
        """,
        agent="Mine",
    )
    fast, slow = run_own("agent=mine env.arms=40 runs=5 steps=99 compile=true,false")
    assert fast.runs.regret.tolist() == pytest.approx(slow.runs.regret)
    assert overview(tftrun.load("o")).tables["ranking"].agent.str.contains("compile=").all()


def test_a_function_that_hides_a_method_is_refused():
    own_module(
        """
        @compiled
        class Mine(Agent):
            def __init__(self):
                self.p = np.eye(4)[0]
                self.policy = lambda cue: np.eye(4)[1]
            def policy(self, cue):
                return self.p
        """,
        agent="Mine",
    )
    message = failure("agent=mine runs=1 steps=5")
    assert f"Mine.__init__ {line_of('lambda')} replaces the method 'policy'" in message


def test_a_near_tie_raises_no_alarm():
    own_module(
        """
        @compiled
        class Mine(Agent):
            def __init__(self, rng, kind: int):
                self.rng, self.kind = rng, kind
                self.scores, self.p = np.zeros((2, 2))
                self.weights = np.full(100, 0.1)

            def policy(self, cue):
                weights = self.rng.random(100) if self.kind == 0 else self.weights
                total = 0.0
                for weight in weights:
                    total += weight
                self.scores[0], self.scores[1] = total, weights.sum()
                if self.kind == 2:
                    self.scores[0] = total > weights.sum()
                    self.scores[1] = total < weights.sum()
                return play_best(self.scores, self.p)
        """,
        agent="Mine, kind: 0",
    )
    for kind in range(3):
        line = f"agent=mine agent.kind={kind} env.means=[0,1] runs=3 steps=50 compile=true,false"
        fast, slow = run_own(line).cells.regret
        assert fast != slow  # NumPy sums in pairs, and compiled code in order


def test_a_drift_is_compared_too():
    own_module(
        """
        @compiled
        class Mine(Drift):
            def __init__(self):
                self.flags = np.ones(2, dtype=bool)
            def offset(self, t, i):
                return 1.0 * (self.flags[0] + self.flags[1])
        """,
        drift="Mine",
    )
    message = failure("drift=mine runs=1 steps=5")
    assert f"Mine.offset {line_of('return 1.0')} differs when compiled" in message


def test_an_error_that_only_the_comparison_of_steps_meets_names_its_line():
    """A near tie leads only the compiled run into a branch that raises as Python."""
    own_module(
        """
        @compiled
        class Mine(Agent):
            def __init__(self):
                self.p, self.weights = np.eye(2)[0], np.full(100, 0.1)
                self.tipped, self.base = False, 10.0

            def policy(self, cue):
                if self.tipped:
                    self.p[1] = min(self.base**400.0, 1.0)
                    self.p[0] = 0.0
                total = 0.0
                for weight in self.weights:
                    total += weight
                self.tipped = total >= self.weights.sum()
                return self.p
        """,
        agent="Mine",
    )
    message = failure("agent=mine env.means=[0,1] runs=1 steps=4")
    assert f"Mine.policy {line_of('400.0')} raised OverflowError" in message
    assert "at step 2 of run 0, when a run was played again" in message
