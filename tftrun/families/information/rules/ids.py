"""Information-directed sampling."""

import math

import numpy as np

from tftrun.core.compiled import compiled
from tftrun.core.outcome import ActionFeedback
from tftrun.core.part import check_history
from tftrun.core.policies import play_best
from tftrun.core.task import Task
from tftrun.core.types import Array, Count, Rng
from tftrun.families.bandits.belief import Belief, PosteriorRule, posterior_mean


@compiled
class InformationDirected(PosteriorRule):
    """The mixture of two arms with the least information ratio Δ²/v (Russo and Van Roy 2018).

    Δ is an arm's expected regret. v, its information, is the variance of its mean's expectation
    given the best arm. Both come from posterior samples. Gaussian ones are drawn once, in opposite
    pairs, and rescaled at each step. An arm's Beta ones are drawn again when its posterior changes.

    Until a reward comes, it would repeat its first choice. So where none may ever come, it plays
    uniformly after that choice, until one does.
    """

    keeps_in_step = False
    """Runs redraw different arms and find different best ones, so lanes would mostly wait."""

    def __init__(self, task: Task, rng: Rng, samples: Count) -> None:
        super().__init__(task)
        arms = task.actions
        check_history(samples + arms, arms, "sampling")
        even_samples = samples + samples % 2
        self.rng = rng
        self.awaits_first_reward = task.loses_rewards
        self.errors = np.zeros((even_samples, arms))
        """A sample of an arm is its mean, plus its scale times one of these."""
        self.means = np.zeros(arms)
        """−∞ for an unavailable arm, which is then the best in no sample."""
        self.scales = np.zeros(arms)
        self.has_gaussian_samples = False
        self.sampled_betas = np.zeros((arms, 2))
        """The a and b of the Beta posterior that each arm's samples are from."""
        self.wins = np.zeros(arms)
        """In how many samples each arm is the best."""
        self.error_sums = np.zeros((arms, arms))
        """Best arm × arm: the sum of the arm's errors, over the samples with that best arm."""
        self.regrets = np.zeros(arms)
        self.information = np.zeros(arms)

    def policy(self, belief: Belief) -> Array:
        if self.awaits_first_reward and belief.t > 1:
            return self.availability.fill_uniform(self.probabilities)
        for arm in range(len(self.means)):
            is_available = self.availability.includes(arm)
            self.means[arm] = posterior_mean(belief, arm) if is_available else -math.inf
        if belief.is_beta:
            self._sample_betas(belief)
        else:
            self._sample_gaussians(belief)
        self._estimate_regrets_and_information()
        policy = play_best(self.means, self.probabilities)
        best_arm_is_certain = self.wins.max() == len(self.errors)
        if not best_arm_is_certain:
            self._minimise_ratio(policy)
        return policy

    def notice(self, belief: Belief, outcome: ActionFeedback) -> None:
        self.awaits_first_reward = False

    def _sample_gaussians(self, belief: Belief) -> None:
        for arm in range(len(self.scores)):
            self.scales[arm] = math.sqrt(belief.variance(arm))
        if not self.has_gaussian_samples:
            self.has_gaussian_samples = True
            for sample in range(0, len(self.errors), 2):
                for arm in range(len(self.scores)):
                    self.errors[sample, arm] = self.rng.standard_normal()
                    self.errors[sample + 1, arm] = -self.errors[sample, arm]

    def _sample_betas(self, belief: Belief) -> None:
        """The samples are centred, as opposite pairs are, so that their noise is not a regret."""
        self.scales.fill(1.0)
        samples = len(self.errors)
        for arm in range(len(self.scores)):
            a, b = belief.beta_posterior(arm)
            is_stale = a != self.sampled_betas[arm, 0] or b != self.sampled_betas[arm, 1]
            if is_stale and self.availability.includes(arm):
                self.sampled_betas[arm, 0] = a
                self.sampled_betas[arm, 1] = b
                total = 0.0
                for sample in range(samples):
                    self.errors[sample, arm] = self.rng.beta(a, b)
                    total += self.errors[sample, arm]
                for sample in range(samples):
                    self.errors[sample, arm] -= total / samples

    def _estimate_regrets_and_information(self) -> None:
        arms = len(self.scores)
        samples = len(self.errors)
        self.wins.fill(0.0)
        self.error_sums.fill(0.0)
        expected_maximum = 0.0
        for sample in range(samples):
            best = 0
            maximum = -math.inf
            for arm in range(arms):
                mean = self.means[arm] + self.scales[arm] * self.errors[sample, arm]
                best = arm if mean > maximum else best
                maximum = max(mean, maximum)
            expected_maximum += maximum / samples
            self.wins[best] += 1
            for arm in range(arms):
                self.error_sums[best, arm] += self.errors[sample, arm]
        for arm in range(arms):
            variance = 0.0
            for best in range(arms):
                variance += self.error_sums[best, arm] ** 2 / max(self.wins[best], 1.0) / samples
            self.regrets[arm] = max(expected_maximum - self.means[arm], 0.0)
            self.information[arm] = self.scales[arm] ** 2 * variance

    def _minimise_ratio(self, policy: Array) -> None:
        """Try each pair of arms, with the `share` of b at which the ratio's derivative is 0."""
        regrets = self.regrets
        information = self.information
        least_ratio = math.inf
        for a in range(len(policy)):
            for b in range(len(policy)):
                if not (self.availability.includes(a) and self.availability.includes(b)):
                    continue
                extra_regret = regrets[b] - regrets[a]
                extra_information = information[b] - information[a]
                share = 0.0
                if extra_regret > 0 and extra_information > 0:
                    share = regrets[a] / extra_regret - 2 * information[a] / extra_information
                    share = min(max(share, 0.0), 1.0)
                mixed_regret = regrets[a] + share * extra_regret
                mixed_information = information[a] + share * extra_information
                ratio = mixed_regret**2 / (mixed_information + 1e-300)
                if ratio < least_ratio:
                    least_ratio = ratio
                    policy.fill(0.0)
                    policy[a] += 1 - share
                    policy[b] += share
