"""How often a log's intervals cover the truth, and how often a winner is named.

    python benchmarks/decisions.py [LOGS]

tftrun plays each world with `log=`, and each run is read and judged as `tftrun diagnose` would.
"""

import sys
import tempfile

import numpy as np

import tftrun
from tftrun.data.options import ReadOptions
from tftrun.data.shapes import read_frame
from tftrun.diagnosis.log_evidence import LogEvidence
from tftrun.diagnosis.standings import find_standings

STEPS = 2000


@tftrun.compiled
class Ramp(tftrun.Agent):
    """Moves the traffic from nine tenths on the first arm to nine tenths on the second."""

    def __init__(self, task: tftrun.Task) -> None:
        self.steps = task.steps
        self.t = 0

    def policy(self, cue: object) -> np.ndarray:
        second = 0.1 + 0.8 * self.t / (self.steps - 1)
        return np.array([1 - second, second])

    def observe(self, outcome: tftrun.Outcome) -> None:
        self.t += 1


EVEN, EPSILON = "agent=constant", "agent=q_learning"
CASES = {  # the environment, the means at the start and at the end, and who chose
    "Even split": ("bernoulli", [0.1, 0.1], [0.1, 0.1], EVEN),
    "Rare events": ("bernoulli", [0.01, 0.01], [0.01, 0.01], EVEN),
    "Ramp, falling rates": ("bernoulli", [0.8, 0.8], [0.2, 0.2], Ramp),
    "Ramp, falling low rates": ("bernoulli", [0.1, 0.1], [0.02, 0.02], Ramp),
    "Ramp, falling Gaussian means": ("bandit", [5, 5], [0, 0], Ramp),
    "ε-greedy": ("bernoulli", [0.4, 0.4], [0.4, 0.4], EPSILON),
    "ε-greedy, four Gaussian arms": ("bandit", [0] * 4, [0] * 4, EPSILON),
    "Ramp, one arm ahead by 0.1": ("bernoulli", [0.7, 0.8], [0.2, 0.3], Ramp),
    "Even split, the lead reverses": ("bernoulli", [0.6, 0.4], [0.4, 0.6], EVEN),
}


def simulate(env, first, last, agent, logs):
    world = f"env={env} drift=ramps 'drift.means=[{first},{last}]' drift.at=[1,{STEPS}]"
    with tempfile.TemporaryDirectory() as out:
        line = f"{world} steps={STEPS} runs={logs} log={logs} seed=17 workers=1 out={out}"
        (cell,) = tftrun.run(line, agents={"Logger": agent})
        return [steps.drop(columns="run") for _, steps in cell.steps.groupby("run")]


def judge(frame, truth):
    """Whether each kind of interval covers each arm's truth, and the winner or −1."""
    evidence = LogEvidence(read_frame(frame, ReadOptions()), randomised=False)
    plain, robust = [], []
    for arm, true in enumerate(truth):
        value, details = evidence.value(arm), evidence.details(arm)
        plain.append(value.low <= true <= value.high)
        robust.append(details["doubly robust_low"] <= true <= details["doubly robust_high"])
    standings = None if evidence.obstacle else find_standings(evidence, 1)
    winner = standings.leader if standings and not standings.rivals else -1
    return np.mean(plain), np.mean(robust), winner


def main(logs):
    print("| Log | Self-normalised | Doubly robust | Right winner | Wrong winner |")
    print("|---|--:|--:|--:|--:|")
    for name, (env, first, last, agent) in CASES.items():
        truth = np.mean([first, last], axis=0)
        judged = [judge(frame, truth) for frame in simulate(env, first, last, agent, logs)]
        plain, robust, winners = np.array(judged).T
        has_best = len(set(last)) > 1
        right = np.mean(winners == np.argmax(last)) if has_best else 0
        wrong = np.mean(winners >= 0) - right
        shown = f"{right:.1%}" if has_best else ""
        print(f"| {name} | {plain.mean():.1%} | {robust.mean():.1%} | {shown} | {wrong:.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
