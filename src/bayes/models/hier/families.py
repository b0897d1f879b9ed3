"""The three hierarchical models, in one form.

Group i has a raw estimate that rests on a `size`: trials, exposure or 1/se². The population has a mean m and a
`strength` S in the same units, so the group's posterior mean is always B·m + (1 − B)·raw, with B = S/(S + size).
The hyperparameters are x, which is m on the whole real line, and s = log S.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special

from bayes.distributions.arrays import Array, real
from bayes.distributions.special import (
    LOG_2PI,
    beta_log_kernel,
    beta_log_tails,
    gamma_log_kernel,
    gamma_log_tails,
)
from bayes.models.hier.tally import Tally

_TAIL = 50.0  # in s. The prior's tail falls only as exp(−s/2), however the data lie.


@dataclass(frozen=True)
class Family(ABC):
    """`observed` holds the successes, the counts or the estimates."""

    observed: Array
    size: Array

    name: ClassVar[str]

    @cached_property
    def raw(self) -> Array:
        """NaN for a group with no data."""
        return real(self.observed / self.size)

    @cached_property
    def pooled(self) -> float:
        return float(np.nan_to_num(self.raw) @ self.size / self.size.sum())

    @property
    @abstractmethod
    def span(self) -> tuple[float, float]:
        """A range of s that holds all the posterior."""

    @abstractmethod
    def link(self, mean: Array) -> Array: ...

    @abstractmethod
    def unlink(self, x: Array) -> Array: ...

    @abstractmethod
    def log_density(self, x: Array, s: Array) -> Array:
        """Of the posterior of (x, s), less a constant; x is [row, node] and s [row, 1]."""

    @abstractmethod
    def unit_variance(self, mean: Array) -> Array:
        """Of a raw estimate of size 1."""

    def spread(self, mean: Array, variance: Array, total: Array) -> Array:
        """The variance of a group whose conditional posterior has the strength `total`, and a mean that itself has
        this mean and variance."""
        return real(self.unit_variance(mean) / total + variance)

    @abstractmethod
    def tails(self, mean: Array, variance: Array, v: Array) -> tuple[Array, Array]:
        """The CDF and the density at v = link(θ), for the population's kind of distribution with these moments."""

    @abstractmethod
    def replicate(self, size: Array, rng: np.random.Generator) -> Array:
        """Raw estimates of these sizes, as complete pooling would make them."""

    def ridge(self, s: Array) -> tuple[Array, Array]:
        """For each s, the x of highest density and the sd that the curvature there implies."""
        x, sd = np.full(len(s), self.link(real(self.pooled))), np.full(len(s), 0.1)
        moving = np.arange(len(s))
        for _ in range(40):
            h = sd[moving]
            left, middle, right = self.log_density(x[moving, None] + h[:, None] * [-1, 0, 1], s[moving, None]).T
            bend = np.maximum(2 * middle - left - right, 1e-2)
            step = np.clip(h * (right - left) / 2 / bend, -1, 1)
            x[moving] += step
            sd[moving] = np.minimum(h / np.sqrt(bend), 1)
            moving = moving[(abs(step) > 0.1 * sd[moving]) | (abs(np.log(sd[moving] / h)) > 0.2)]
            if not len(moving):
                break
        return x, sd


@dataclass(frozen=True)
class Rates(Family):
    """successes ~ Binomial(trials, θ), θ ~ Beta(α, β), p(α, β) ∝ (α + β)^(−5/2). S is α + β."""

    name = "beta-binomial"

    @cached_property
    def _tallies(self) -> list[Tally]:
        return [Tally.of(counts) for counts in (self.observed, self.size - self.observed, self.size)]

    @property
    def span(self) -> tuple[float, float]:
        return -_TAIL, float(np.log(self.size.sum() * self.size.max())) + _TAIL

    def link(self, mean: Array) -> Array:
        return real(special.logit(mean))

    def unlink(self, x: Array) -> Array:
        return real(special.expit(x))

    def log_density(self, x: Array, s: Array) -> Array:
        successes, failures, trials = self._tallies
        up, down = special.log_expit(x), special.log_expit(-x)
        fit = successes.log_rising(np.exp(s + up)) + failures.log_rising(np.exp(s + down))
        return real(fit - trials.log_rising(np.exp(s)) + up + down - s / 2)

    def unit_variance(self, mean: Array) -> Array:
        return real(mean * (1 - mean))

    def spread(self, mean: Array, variance: Array, total: Array) -> Array:
        return real((mean * (1 - mean) - variance) / (total + 1) + variance)

    def tails(self, mean: Array, variance: Array, v: Array) -> tuple[Array, Array]:
        mean = np.clip(mean, 1e-100, 1 - 2e-16)
        strength = np.clip(mean * (1 - mean) / variance - 1, 1e-12, 1e100)
        a, b, u = strength * mean, strength * (1 - mean), v - special.logit(mean)
        # Large shapes are slow in betainc, and their log odds are normal but for a skew, to within 1e-5.
        sd = np.sqrt(1 / a + 1 / b)
        z = np.clip(u / sd, -40, 40)
        z += (1 / a - 1 / b) / sd * (z * z + 2) / 6
        below, density = special.ndtr(z), np.exp(-(z * z + LOG_2PI) / 2) / sd
        small = np.minimum(a, b) < 3000
        shapes = a[small], b[small], u[small]
        below[small], density[small] = np.exp(beta_log_tails(*shapes)[0]), np.exp(beta_log_kernel(*shapes))
        return below, density

    def replicate(self, size: Array, rng: np.random.Generator) -> Array:
        return real(rng.binomial(size.astype(np.int64), self.pooled) / size)


@dataclass(frozen=True)
class Counts(Family):
    """count ~ Poisson(exposure·θ), θ ~ Gamma(α, rate β). S is β.

    The coefficient of variation 1/√α is half-Cauchy(1), and the mean Gamma(½, rate 1/`ceiling`): Jeffreys's prior,
    cut off far above the data, without which the mean would have no finite posterior mean.
    """

    name = "gamma-poisson"

    @cached_property
    def _tallies(self) -> list[Tally]:
        return [Tally.of(self.observed), Tally.of(self.size), Tally.of(self.size, self.observed)]

    @cached_property
    def ceiling(self) -> float:
        return 10 * max(self.pooled, float(np.nanmean(self.raw)))

    @property
    def span(self) -> tuple[float, float]:
        return -float(np.log(self.ceiling)) - _TAIL / 2, float(np.log(self.size.sum())) + _TAIL

    def link(self, mean: Array) -> Array:
        return real(np.log(mean))

    def unlink(self, x: Array) -> Array:
        return real(np.exp(x))

    def log_density(self, x: Array, s: Array) -> Array:
        counts, groups, events = self._tallies
        shape, rate = np.exp(x + s), np.exp(s)[..., None]
        fit = counts.log_rising(shape) - shape * (np.log1p(groups.values / rate) @ groups.weights)
        fit -= np.log1p(rate / events.values) @ events.weights
        return real(fit + (x + s) / 2 - np.log1p(shape) + x / 2 - np.exp(x) / self.ceiling)

    def unit_variance(self, mean: Array) -> Array:
        return mean

    def tails(self, mean: Array, variance: Array, v: Array) -> tuple[Array, Array]:
        shape, u = np.maximum(mean * mean / variance, 1e-100), v - np.log(mean)
        return np.exp(gamma_log_tails(shape, u)[0]), np.exp(gamma_log_kernel(shape, u))

    def replicate(self, size: Array, rng: np.random.Generator) -> Array:
        return real(rng.poisson(size * self.pooled) / size)


@dataclass(frozen=True)
class Estimates(Family):
    """estimate ~ Normal(θ, se²), θ ~ Normal(μ, τ²). S is 1/τ². An infinite prior scale is a flat prior."""

    mu_prior: tuple[float, float] = (0.0, np.inf)  # mean and sd
    tau_scale: float = np.inf  # of a half-Cauchy

    name = "normal"

    @cached_property
    def raw(self) -> Array:
        return self.observed

    @property
    def moments(self) -> int:
        """The highest finite moment of τ; below 0 the posterior is improper."""
        return len(self.size) - 3 + (self.mu_prior[1] < np.inf) + 2 * (self.tau_scale < np.inf)

    @property
    def span(self) -> tuple[float, float]:
        scales = [self.size.sum() ** -0.5, self.size.min() ** -0.5, np.ptp(self.raw), self.tau_scale, self.mu_prior[1]]
        scales.append(abs(self.pooled - self.mu_prior[0]) * (self.mu_prior[1] < np.inf))
        logs = [float(np.log(scale)) for scale in scales if 0 < scale < np.inf]
        return -2 * max(logs) - _TAIL, -2 * min(logs) + _TAIL

    def link(self, mean: Array) -> Array:
        return mean

    def unlink(self, x: Array) -> Array:
        return x

    def _given(self, s: Array) -> Array:
        """For each s: μ's mean and sd, and the log density at that mean."""
        offsets, variances = self.raw - self.pooled, 1 / self.size
        prior, precision = self.mu_prior[0] - self.pooled, self.mu_prior[1] ** -2.0
        found = []
        for square in np.exp(-s.ravel()):
            weights = 1 / (variances + square)
            total = weights.sum() + precision
            mean = (weights @ offsets + precision * prior) / total
            misfit = weights @ (offsets - mean) ** 2 + precision * (mean - prior) ** 2
            height = (np.log(weights).sum() - misfit + np.log(square)) / 2 - np.log1p(square / self.tau_scale**2)
            found.append((self.pooled + mean, total**-0.5, height))
        return np.array(found).T.reshape(3, *s.shape)

    def ridge(self, s: Array) -> tuple[Array, Array]:
        mean, sd, _ = self._given(s)
        return mean, sd

    def log_density(self, x: Array, s: Array) -> Array:
        mean, sd, height = self._given(s)
        return real(height - ((x - mean) / sd) ** 2 / 2)

    def unit_variance(self, mean: Array) -> Array:
        return np.ones_like(mean)

    def tails(self, mean: Array, variance: Array, v: Array) -> tuple[Array, Array]:
        z = (v - mean) / np.sqrt(variance)
        return special.ndtr(z), np.exp(-(z * z + LOG_2PI) / 2) / np.sqrt(variance)

    def replicate(self, size: Array, rng: np.random.Generator) -> Array:
        return real(rng.normal(self.pooled, size**-0.5))
