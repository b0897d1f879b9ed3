"""Gibbs sampling for a mixture: labels given the components, then the components given the labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.distributions.special import LOG_2PI, log_sum
from bayes.models.em import Components, log_kernel
from bayes.models.mixture.likelihood import DF_RANGE
from bayes.models.mixture.resplit import resplit
from bayes.sampling.acceptance import accepts
from bayes.sampling.draws import Draws
from bayes.sampling.running import Plan, until_converged
from bayes.selection.waic import Waic

VARIANCE_SHAPE = 2
DF_PRIOR = (2, 0.1)  # a gamma's shape and rate
_BLOCK_CELLS = 200_000
_OVERLAP = 3  # sds between two means, below which Gibbs steps alone are slow
_RESPLITS = 3  # of one such pair, in a sweep
_RESPLIT_STEPS = np.array([[1.5], [0.4], [0.4]])
_MOST_RESPLIT_CELLS = 2 * 10**8  # draws × points, since those draws cost four times as much


@dataclass(frozen=True)
class Prior:
    """The same for every component, so that sorting a draw by its means leaves it a draw from the posterior.

    Weights are Dirichlet(1), means Normal(centre, reach), and variances InverseGamma(VARIANCE_SHAPE, scale). The
    scale is learnt, with a log-uniform prior over `scales`: var(x)/k² would swamp narrow components that lie far apart,
    and the narrowest component's variance would squeeze the others.
    """

    centre: float
    reach: float
    scales: tuple[float, float]

    @classmethod
    def for_data(cls, x: Array, peak: Components) -> "Prior":
        most = float(x.var() / len(peak.means) ** 2)
        return cls(float(x.mean()), float(np.ptp(x)), (min(float(peak.variances.min()), most), most))


def _log_joint(x: Array, weights: Array, means: Array, scales: Array, df: Array) -> Array:
    """log wₖfₖ(xᵢ) as [draw, component, point]."""
    z = (x - means[..., None]) / scales[..., None]
    return real(log_kernel(z * z, df[:, None, None]) + (np.log(weights / scales) - LOG_2PI / 2)[..., None])


@dataclass(frozen=True)
class Sampled:
    x: Array
    prior: Prior
    draws: Draws
    k: int
    df: float | None  # None if it is among the draws

    def _joint(self, x: Array, rows: slice) -> Array:
        flat, k = self.draws.flat[rows], self.k
        df = flat[:, 3 * k] if self.df is None else np.full(len(flat), self.df)
        return _log_joint(x, flat[:, :k], flat[:, k : 2 * k], flat[:, 2 * k : 3 * k], df)

    def pointwise(self, rows: slice) -> Array:
        """Log likelihoods, as [draw, point]."""
        return log_sum(self._joint(self.x, rows), axis=1)

    def _blocks(self, most: int) -> Iterator[slice]:
        """About that many draws, evenly spaced, a few at a time."""
        stride = max(self.draws.total // most, 1)
        span = stride * max(_BLOCK_CELLS // (len(self.x) * self.k), 8)
        return (slice(start, start + span, stride) for start in range(0, self.draws.total, span))

    @cached_property
    def waic(self) -> Waic:
        return Waic.over_draws(Waic.of(self.pointwise(rows)) for rows in self._blocks(4000))

    @property
    def components(self) -> Components:
        """The posterior means."""
        means = self.draws.flat.mean(axis=0)
        weights, centres, scales = means[: 3 * self.k].reshape(3, -1)
        return Components(weights, centres, scales**2, self.df or float(means[3 * self.k]))

    def responsibilities(self, x: Array) -> Array:
        """Averaged over the posterior: [component, point]."""
        joints = (self._joint(x, rows) for rows in self._blocks(1000))
        total = real(sum(np.exp(joint - log_sum(joint, axis=1)[:, None]).sum(axis=0) for joint in joints))
        return real(total / total.sum(axis=0))


class _Chains:
    """The state is [chain, component]. Chains start scattered about the likelihood's peak, by half a component's
    width: many times the posterior's spread, yet near enough not to settle on a lesser peak."""

    def __init__(self, x: Array, peak: Components, prior: Prior, free_df: bool, plan: Plan) -> None:
        self.x, self.prior, self.free_df, self.rng = x, prior, free_df, plan.generator()
        shifts = self.rng.uniform(-0.5, 0.5, (3, plan.chains, len(peak.means)))
        self.weights, self.means = peak.weights * np.exp(shifts[0]), peak.means + peak.sds * shifts[1]
        self.scales = peak.sds * np.exp(shifts[2])
        self.typical = np.full((plan.chains, 1), prior.scales[0])  # the scale of the variances' prior
        self.df = np.full(plan.chains, min(peak.df, 30) if free_df else peak.df)
        self.overlapping = np.flatnonzero(np.diff(peak.means) < _OVERLAP * (peak.sds[1:] + peak.sds[:-1]) / 2)

    def sweep(self) -> Array:
        self._gibbs_step()
        if len(self.overlapping):
            self._resplit(int(self.rng.choice(self.overlapping)))
        return np.hstack([self.weights, self.means, self.scales, *[self.df[:, None]] * self.free_df])

    def _gibbs_step(self) -> None:
        rng, prior, (chains, k) = self.rng, self.prior, self.means.shape
        joint = _log_joint(self.x, self.weights, self.means, self.scales, self.df)
        shares = np.exp(joint - joint.max(axis=1, keepdims=True))
        left = rng.random((chains, len(self.x))) * shares.sum(axis=1)
        labels = np.arange(chains)[:, None] * k + np.zeros(len(self.x), dtype=np.intp)
        for component in range(k - 1):
            left -= shares[:, component]
            labels += left > 0

        def by_label(values: Array | None) -> Array:
            return np.bincount(labels.ravel(), None if values is None else values.ravel(), chains * k).reshape(-1, k)

        offsets = self.x - self.means.ravel()[labels]
        sizes = pulled = by_label(None)
        weighted = offsets
        if np.isfinite(self.df[0]):  # a t is a normal whose precision has a gamma factor
            squares = (offsets / self.scales.ravel()[labels]) ** 2
            if self.free_df:
                self._move_df(squares)
            df = self.df[:, None]
            factors = 2 * rng.standard_gamma((df + 1) / 2, squares.shape) / (df + squares)
            pulled, weighted = by_label(factors), factors * offsets
        variances = (self.typical + by_label(weighted * offsets) / 2) / rng.standard_gamma(VARIANCE_SHAPE + sizes / 2)
        typical = rng.standard_gamma(VARIANCE_SHAPE * k, (chains, 1)) / (1 / variances).sum(axis=1, keepdims=True)
        self.typical = np.where((prior.scales[0] <= typical) & (typical <= prior.scales[1]), typical, self.typical)
        precision = pulled / variances + prior.reach**-2
        shift = (by_label(weighted) / variances + (prior.centre - self.means) / prior.reach**2) / precision
        means = self.means + shift + rng.standard_normal(sizes.shape) / np.sqrt(precision)
        weights = rng.standard_gamma(1 + sizes)
        order = np.arange(chains)[:, None], means.argsort(axis=1)
        self.weights, self.means = weights[order] / weights.sum(axis=1, keepdims=True), means[order]
        self.scales = np.sqrt(variances[order])

    def _resplit(self, first: int) -> None:
        """Metropolis steps for this component and the next, with the labels summed out."""
        rng, prior, state = self.rng, self.prior, real([self.weights, self.means, self.scales])

        def densities(state: Array) -> Array:
            return np.exp(_log_joint(self.x, state[0], state[1], state[2], self.df))

        def height(pair: Array, others: Array) -> Array:
            _, means, scales = pair
            logs = -(((means - prior.centre) / prior.reach) ** 2) / 2 - self.typical / scales**2
            logs -= 2 * VARIANCE_SHAPE * np.log(scales)
            return real(np.log(densities(pair).sum(axis=1) + others).sum(axis=1) + logs.sum(axis=1))

        own = slice(first, first + 2)
        others = densities(np.delete(state, own, axis=2)).sum(axis=1)
        now = height(state[..., own], others)
        for _ in range(_RESPLITS):
            step = rng.standard_normal((3, len(now))) * np.exp(rng.uniform(-2, 0.5, len(now))) * _RESPLIT_STEPS
            proposed = state.copy()
            proposed[..., own], jacobian = resplit(state[..., own], step)
            then = height(proposed[..., own], others)
            moved = accepts(-rng.standard_exponential(len(now)), then - now + jacobian)
            moved &= (np.diff(proposed[1]) > 0).all(axis=1)
            state, now = np.where(moved[:, None], proposed, state), np.where(moved, then, now)
        self.weights, self.means, self.scales = state

    def _move_df(self, squares: Array) -> None:
        """Metropolis steps in log df, with the gamma factors summed out."""

        def height(df: Array) -> Array:
            found = log_kernel(squares, df[:, None]).sum(axis=1) + DF_PRIOR[0] * np.log(df) - DF_PRIOR[1] * df
            return np.where((DF_RANGE[0] <= df) & (df <= DF_RANGE[1]), found, -np.inf)

        now = height(self.df)
        for step in (min(6 / len(self.x) ** 0.5, 1), 1):
            proposed = self.df * np.exp(step * self.rng.standard_normal(len(now)))
            then = height(proposed)
            moved = accepts(-self.rng.standard_exponential(len(now)), then - now)
            self.df, now = np.where(moved, proposed, self.df), np.where(moved, then, now)


def sample_mixture(x: Array, peak: Components, df: float | None, plan: Plan) -> Sampled:
    """`df` is infinite for normal components, and None to sample it."""
    k, prior = len(peak.means), Prior.for_data(x, peak)
    chains = _Chains(x, peak, prior, df is None, plan)
    if len(chains.overlapping):
        plan = replace(plan, most=min(plan.most, max(_MOST_RESPLIT_CELLS // len(x), 10_000)))
    kinds = ("weight", "mean", "sd" if df == np.inf else "scale")
    names = [f"{kind}{number}" for kind in kinds for number in range(1, k + 1)] + ["df"] * (df is None)

    def advance(steps: int) -> Array:
        return np.stack([chains.sweep() for _ in range(steps)], axis=1)

    draws = until_converged(advance, names, plan, "Gibbs sampling", plan.warmup_or(200))
    freedom = draws.values[:, :, -1:] if df is None else np.full((1, 1, 1), df)
    if df != np.inf and freedom.min() > 2:
        sds = draws.values[:, :, 2 * k : 3 * k] * np.sqrt(freedom / (freedom - 2))
        names = [*names, *(f"sd{number}" for number in range(1, k + 1))]
        draws = draws.described(values=np.concatenate([draws.values, sds], axis=2), names=names)
    return Sampled(x, prior, draws, k, df)
