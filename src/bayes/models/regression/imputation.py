"""Missing numeric predictors as unknowns.

The variables that have gaps are jointly normal, with means linear in the regressors that have none. That model's
parameters, and then the missing values, are drawn in turn; each value must also suit its row's outcome.
"""

from dataclasses import replace

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.models.regression.problem import Problem
from bayes.models.regression.terms import Coding, Values, moments

_PRIOR_WEIGHT = 0.01  # in rows: of the prior on the slopes, and of the inverse Wishart prior's scale


class Gaps:
    """`whole` are the rows that lack nothing, and `filled` the others, as each chain now has them."""

    def __init__(self, problem: Problem, coding: Coding, values: Values, chains: int) -> None:
        self._coding, self._problem = coding, problem
        self._lacking = [index for index, own in enumerate(values) if np.isnan(own).any()]
        self._rows = np.asarray(np.isnan(problem.z).any(axis=0))
        self._holes = [np.flatnonzero(np.isnan(values[index][self._rows])) for index in self._lacking]
        self._units = [moments(values[index]) for index in self._lacking]
        self._values = [np.tile(own[self._rows], (chains, 1)) for own in values]

        known = problem.z[~np.isnan(problem.z).any(axis=1)]
        standard = real([(values[i] - mean) / sd for i, (mean, sd) in zip(self._lacking, self._units, strict=True)])
        self._known, self._x = known[:, self._rows], np.tile(np.nan_to_num(standard[:, self._rows]), (chains, 1, 1))
        self._covariance = np.linalg.inv(known @ known.T + _PRIOR_WEIGHT * np.eye(len(known)))
        self._factor = np.linalg.cholesky(self._covariance)
        seen = standard[:, ~self._rows]
        self._cross = seen @ known[:, ~self._rows].T
        self._squares = seen @ seen.T + _PRIOR_WEIGHT * np.eye(len(seen))

        self.whole, gappy = problem.rows(~self._rows), problem.rows(self._rows)
        self.filled = replace(gappy, z=np.tile(gappy.z, (chains, 1, 1)))
        for place in range(len(self._lacking)):
            self._put(place, real(0.0))

    def completed(self) -> Problem:
        """The whole table, with the first chain's values in the gaps."""
        z = self._problem.z.copy()
        z[:, self._rows] = self.filled.z[0]
        return replace(self._problem, z=z)

    def redraw(self, w: Array, spread: Array, generator: np.random.Generator) -> None:
        means, precision = self._draw_model(generator)
        family = self.filled.family
        for place, holes in enumerate(self._holes):
            x, own = self._x[:, place, holes], precision[:, place, place, None]
            centre = x - (precision[:, None, place] @ (self._x - means))[:, 0, holes] / own
            eta, slope, y = self.filled.eta(w)[:, holes], self._slope(place, w), self.filled.y[holes]
            # The proposal takes y for a normal measurement of η, and the acceptance step puts that right.
            target, weight = family.as_normal(y, spread)
            sharpness = own + weight * slope**2
            pull = own * (centre - x) + weight * slope * (target - eta)
            step = (pull + generator.standard_normal(x.shape) * np.sqrt(sharpness)) / sharpness
            ends = np.array([eta, eta + slope * step])
            before, after = family.log_likelihood(ends, y, spread) + weight * (target - ends) ** 2 / 2
            self._put(place, np.where(generator.standard_exponential(x.shape) > before - after, x + step, x))

    def _draw_model(self, generator: np.random.Generator) -> tuple[Array, Array]:
        """The variables' means in each row with a gap, and their precision matrix, by Bartlett's decomposition."""
        chains, count, _ = self._x.shape
        cross = self._cross + self._x @ self._known.T
        slopes = cross @ self._covariance
        squares = self._squares + self._x @ self._x.mT - slopes @ cross.mT
        lower, diagonal = np.tril(generator.standard_normal((chains, count, count)), -1), np.arange(count)
        freedom = len(self._rows) + count - diagonal
        lower[:, diagonal, diagonal] = np.sqrt(generator.chisquare(freedom, (chains, count)))
        root = np.linalg.solve(np.linalg.cholesky(squares).mT, lower)
        slopes += np.linalg.solve(root.mT, generator.standard_normal(slopes.shape)) @ self._factor.T
        return slopes @ self._known, root @ root.mT

    def _at_holes(self, place: int) -> Values:
        return [own[:, self._holes[place]] for own in self._values]

    def _slope(self, place: int, w: Array) -> Array:
        """Of η in the standardised variable. No term has a variable twice, so η is linear in each."""
        index, values, slope = self._lacking[place], self._at_holes(place), real(0.0)
        for column, regressor in enumerate(self._coding.regressors, 1):
            if regressor.uses(index):
                slope = slope + w[:, column, None] / regressor.sd * regressor.of(self._coding.variables, values, index)
        return slope * self._units[place][1]

    def _put(self, place: int, x: Array) -> None:
        index, holes, (mean, sd) = self._lacking[place], self._holes[place], self._units[place]
        self._x[:, place, holes], self._values[index][:, holes] = x, mean + sd * x
        values = self._at_holes(place)
        for column, regressor in enumerate(self._coding.regressors, 1):
            if regressor.uses(index):
                self.filled.z[:, column, holes] = regressor.standard(self._coding.variables, values)
