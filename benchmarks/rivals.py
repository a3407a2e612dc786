"""The benchmark's experiment written without tftrun, as well as each tool allows.

Four random-walk arms, Q-learning and UCB, in 64-bit floats. Each version measures reward, late
reward, regret and best rate for each run, and the mean and spread of three curves. tftrun also
measures fixed_regret, checks each policy and keeps traces; the rivals are spared that.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numba
import numpy as np

jax.config.update("jax_enable_x64", True)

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


def _jax_step(state, t, noise, late_from):
    """One step of one run."""
    means, estimates, counts, (regret, total, late, hits) = state
    means = means + DEVIATION * noise[:ARMS]
    scores = jnp.where(counts > 0, estimates + jnp.sqrt(jnp.log(t) / counts), jnp.inf)
    pulled = jnp.arange(ARMS) == scores.argmax()
    mean = (means * pulled).sum()
    reward, gap = mean + noise[ARMS], means.max() - mean
    estimates += pulled * ALPHA * (reward - estimates)
    sums = regret + gap, total + reward, late + reward * (t > late_from), hits + (gap == 0)
    return (means, estimates, counts + pulled, sums), (reward, sums[0], 1.0 * (gap == 0))


@partial(jax.jit, static_argnums=(1, 2))
def _jax(key, runs, steps):
    stride = max(1, steps // 1000)
    step = jax.vmap(_jax_step, in_axes=(-1, None, -1, None), out_axes=-1)

    def play(state, t):
        noise = jax.random.normal(jax.random.fold_in(key, t), (ARMS + 1, runs))
        return step(state, t, noise, 0.9 * steps)

    def record(state, ts):
        state, gauges = jax.lax.scan(play, state, ts)
        return state, jnp.array([(x[-1].mean(), x[-1].std()) for x in gauges])

    zeros = jnp.zeros((ARMS, runs))
    first = jax.random.normal(jax.random.fold_in(key, 0), (ARMS, runs)), zeros, zeros, (*zeros,)
    state, curves = jax.lax.scan(record, first, jnp.arange(1, steps + 1).reshape(-1, stride))
    return jnp.array(state[-1]), curves


def with_jax(runs, steps):
    """vmap over runs and scan over steps, with runs on the last axis and no scatter."""
    return jax.block_until_ready(_jax(jax.random.key(0), runs, steps))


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


GAINS, WIDTHS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8), (0.25, 0.5, 1.0, 2.0)
"""A tuning grid: every learning rate with every width of UCB's bonus."""
_ALPHAS, _CS = (axis.ravel() for axis in np.meshgrid(GAINS, WIDTHS, indexing="ij"))


def _one_setting_one_run(key, alpha, c, steps):
    def play(state, step):
        (means, estimates, counts), (t, key) = state, step
        noise = jax.random.normal(key, (ARMS + 1,))
        means = means + DEVIATION * noise[:ARMS]
        scores = jnp.where(counts > 0, estimates + c * jnp.sqrt(jnp.log(t) / counts), jnp.inf)
        arm = scores.argmax()
        pulled = jnp.arange(ARMS) == arm
        estimates += pulled * alpha * (means[arm] + noise[ARMS] - estimates)
        return (means, estimates, counts + pulled), means.max() - means[arm]

    first = jax.random.normal(key, (ARMS,)), jnp.zeros(ARMS), jnp.zeros(ARMS)
    _, gaps = jax.lax.scan(play, first, (jnp.arange(1, steps + 1), jax.random.split(key, steps)))
    return gaps.sum()


@partial(jax.jit, static_argnums=(1, 2))
def _plain_grid(key, runs, steps):
    over_runs = jax.vmap(partial(_one_setting_one_run, steps=steps), (0, None, None))
    return jax.vmap(over_runs, (None, 0, 0))(jax.random.split(key, runs), _ALPHAS, _CS)


def grid_with_plain_jax(runs, steps):
    """As JAX is usually written: one run, under two vmaps. The settings share each run's draws, and
    it measures regret alone."""
    return [jax.block_until_ready(_plain_grid(jax.random.key(0), runs, steps))], None


def _choose(t, estimates, counts):
    """By comparisons, which XLA fuses, and not by argmax, which it does not."""
    scores = estimates + _CS[:, None] * jnp.sqrt(jnp.log(t)) * jax.lax.rsqrt(counts + 1e-300)
    top, arm = scores[0], jnp.zeros(scores[0].shape, jnp.int8)
    for other in range(1, ARMS):
        arm = jnp.where(scores[other] > top, jnp.int8(other), arm)
        top = jnp.maximum(top, scores[other])
    return arm


@partial(jax.jit, static_argnums=(1, 2))
def _tuned_grid(key, runs, steps):
    def play(state, t):
        means, noise, arm, estimates, counts, (regret, total, late, hits) = state
        mean = means[0]
        for other in range(1, ARMS):
            mean = jnp.where(arm == other, means[other], mean)
        reward, gap = mean + noise, means.max(0) - mean
        pulled = jnp.arange(ARMS, dtype=jnp.int8)[:, None, None] == arm
        estimates += pulled * _ALPHAS[:, None] * (reward - estimates)
        counts += pulled
        hit = 1.0 * (gap == 0)
        sums = regret + gap, total + reward, late + reward * (t > 0.9 * steps), hits + hit
        moments = [
            (x @ jnp.ones(runs), jnp.einsum("ij,ij->i", x, x)) for x in (reward, sums[0], hit)
        ]

        draws = jax.random.normal(jax.random.fold_in(key, t), (ARMS + 1, runs))
        world = means + DEVIATION * draws[:ARMS], draws[ARMS]
        return (*world, _choose(t + 1.0, estimates, counts), estimates, counts, sums), moments

    draws = jax.random.normal(key, (ARMS + 1, runs))
    zeros, by_arm = jnp.zeros((len(_CS), runs)), jnp.zeros((ARMS, len(_CS), runs))
    first = draws[:ARMS], draws[ARMS], zeros.astype(jnp.int8), by_arm, by_arm, (zeros,) * 4
    state, curves = jax.lax.scan(play, first, jnp.arange(1, steps + 1))
    return jnp.array(state[-1]), curves


def grid_with_tuned_jax(runs, steps):
    """The quickest that we could make it. Arrays are arms × settings × runs, and the next step's
    draws and choice are carried over, so that XLA works out each of them only once."""
    return jax.block_until_ready(_tuned_grid(jax.random.key(0), runs, steps))
