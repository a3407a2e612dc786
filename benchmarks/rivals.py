"""The benchmark's experiment written without tftrun, as well as each tool allows.

Four random-walk arms, Q-learning and UCB. Each version measures what tftrun does: reward,
late reward, regret and best rate for each run, and the mean and spread of three curves.
"""

import numba
import numpy as np

ARMS, ALPHA, DEVIATION = 4, 0.1, 0.1


def with_numpy(runs, steps):
    """Batched over runs, with arms on the first axis so that every reduction is contiguous."""
    rng = np.random.Generator(np.random.SFC64(0))
    stride = max(1, steps // 1000)
    means = rng.standard_normal((ARMS, runs))
    estimates, counts, noise = np.zeros((3, ARMS, runs))
    total, late, regret, hits = np.zeros((4, runs))
    curves = np.zeros((steps // stride, 3, 2))
    columns = np.arange(runs)
    first = rng.permuted(np.tile(np.arange(ARMS), (runs, 1)), axis=1).T  # untried arms first
    for t in range(1, steps + 1):
        rng.standard_normal(out=noise)
        noise *= DEVIATION
        means += noise
        arm = first[t - 1] if t <= ARMS else (estimates + np.sqrt(np.log(t) / counts)).argmax(0)
        flat = arm * runs + columns
        mean = means.take(flat)
        reward = mean + rng.standard_normal(runs)
        estimate = estimates.take(flat)
        estimates.put(flat, estimate + ALPHA * (reward - estimate))
        counts.put(flat, counts.take(flat) + 1)
        gap = means.max(0) - mean
        hit = gap == 0
        total += reward
        regret += gap
        hits += hit
        if t > 0.9 * steps:
            late += reward
        if t % stride == 0:
            curves[t // stride - 1] = [(x.mean(), x.std()) for x in (reward, regret, hit)]
    return np.array([regret, total, late, hits]), curves


@numba.njit
def _fused(rng, runs, steps):
    stride = max(1, steps // 1000)
    rows = np.zeros((4, runs))
    curves = np.zeros((steps // stride, 3, 2))
    means, estimates, counts = np.zeros(ARMS), np.zeros(ARMS), np.zeros(ARMS)
    for run in range(runs):
        for i in range(ARMS):
            means[i], estimates[i], counts[i] = rng.standard_normal(), 0.0, 0.0
        total = late = regret = hits = 0.0
        point, due = 0, stride
        for t in range(1, steps + 1):
            level, best, top, arm = np.log(t), -np.inf, -np.inf, 0
            for i in range(ARMS):
                means[i] += DEVIATION * rng.standard_normal()
                best = max(best, means[i])
                score = estimates[i] + np.sqrt(level / counts[i]) if counts[i] else np.inf
                if score > top:
                    top, arm = score, i
            reward = means[arm] + rng.standard_normal()
            estimates[arm] += ALPHA * (reward - estimates[arm])
            counts[arm] += 1
            hit = 1.0 * (means[arm] == best)
            total += reward
            late += reward * (t > 0.9 * steps)
            regret += best - means[arm]
            hits += hit
            if t == due:
                for curve, value in enumerate((reward, regret, hit)):
                    curves[point, curve, 0] += value
                    curves[point, curve, 1] += value * value
                point, due = point + 1, due + stride
        rows[0, run], rows[1, run], rows[2, run], rows[3, run] = regret, total, late, hits
    return rows, curves


def with_fused_numba(runs, steps):
    """One loop written by hand for this experiment alone."""
    return _fused(np.random.Generator(np.random.SFC64(0)), runs, steps)
