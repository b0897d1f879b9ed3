"""How far the regressors repeat one another."""

from dataclasses import dataclass

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.models.regression.problem import Problem

_DEPENDENT = 1e-7  # a combination of standardised regressors with an sd below this is constant


@dataclass(frozen=True)
class Spectrum:
    """The design's principal axes, [axis, coefficient], and its root mean square along each."""

    sizes: Array
    axes: Array

    @classmethod
    def of(cls, problem: Problem) -> "Spectrum":
        _, sizes, axes = np.linalg.svd(problem.root[:, :-1])
        return cls(np.pad(sizes, (0, len(axes) - len(sizes))) / np.sqrt(problem.size), axes)

    @property
    def whitening(self) -> Array:
        """Takes the design to one of full rank whose columns are uncorrelated, with mean square 1."""
        kept = self.sizes > _DEPENDENT
        return real(self.axes[kept] / self.sizes[kept, None])

    @property
    def dependent(self) -> Array:
        """Whether each column is a combination of the others."""
        return np.asarray((self.axes[self.sizes <= _DEPENDENT] ** 2).sum(axis=0) > 1e-10)


def variance_inflation(problem: Problem) -> Array:
    """1/(1 − R²) of each regressor on the others; infinite if they determine it."""
    spectrum = Spectrum.of(problem)
    variances = (problem.root[1:, 1:-1] ** 2).sum(axis=0) / problem.size  # the first row holds the means
    inflation = np.maximum((spectrum.whitening**2).sum(axis=0)[1:] * variances, 1)
    return np.where(spectrum.dependent[1:], np.inf, inflation)
