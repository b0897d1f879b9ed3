"""Priors that shrink, as normal priors whose precisions are themselves drawn, given the coefficients.

Where the overall scale is learnt, the density is also multiplied by the weak normal prior's. That leaves it unchanged
near 0, and keeps the posterior's moments finite when the data are separated.
"""

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.models.regression.problem import Prior

LAPLACE_RATE = 0.1  # 1/scale ~ Exponential(rate), unless the scale is given


def horseshoe_scale(prior: Prior, rows: int) -> float:
    """Of the global scale's half-Cauchy prior: by default about one coefficient's standard error."""
    return prior.scale or float(rows**-0.5)


class Precisions:
    """The prior precision of each chain's coefficients, the intercept first."""

    def __init__(self, prior: Prior, chains: int, width: int, rows: int) -> None:
        self._prior, self._scale = prior, horseshoe_scale(prior, rows)
        self._fixed = np.tile(prior.precisions(width), (chains, 1))
        if prior.kind == "laplace" and prior.scale:
            self._fixed[:, 1:] = 0
        self._local, self._global = np.ones((chains, width - 1)), np.ones((chains, 1))

    def draw(self, w: Array, generator: np.random.Generator) -> Array:
        precisions = self._fixed.copy()
        if self._prior.shrinks:
            step = self._laplace if self._prior.kind == "laplace" else self._horseshoe
            precisions[:, 1:] += step(abs(w[:, 1:]), generator)
        return precisions

    def _laplace(self, sizes: Array, generator: np.random.Generator) -> Array:
        """Given its coefficient, a precision is inverse Gaussian."""
        if self._prior.scale:
            rate = real(1 / self._prior.scale)
        else:
            rate = generator.gamma(1 + sizes.shape[1], 1 / (LAPLACE_RATE + sizes.sum(axis=1, keepdims=True)))
        return real(rate**2 * generator.wald(1 / np.maximum(rate * sizes, 1e-7), 1))

    def _horseshoe(self, sizes: Array, generator: np.random.Generator) -> Array:
        """The precision for a half-Cauchy scale is a gamma whose rate is a gamma, so every step is a gamma draw."""
        rates, fresh = generator.standard_exponential((2, *sizes.shape))
        self._local = fresh / (rates / (1 + self._local) + self._global * sizes**2 / 2)
        rate = generator.standard_exponential(self._global.shape) / (self._scale**-2 + self._global)
        rate += (self._local * sizes**2).sum(axis=1, keepdims=True) / 2
        self._global = generator.standard_gamma((sizes.shape[1] + 1) / 2, rate.shape) / rate
        return real(self._local * self._global)
