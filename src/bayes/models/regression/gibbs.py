"""Gibbs sampling, for the models with hidden unknowns: a shrinking prior's scales, or missing predictors.

Given those, the model is an ordinary regression. Drawing them in turn has no funnel for a gradient sampler to fall
into, and they need not be kept. All chains move as one array.
"""

import numpy as np

from bayes import progress
from bayes.distributions.arrays import Array, real
from bayes.models.regression.families import Normal
from bayes.models.regression.imputation import Gaps
from bayes.models.regression.peak import find_peak
from bayes.models.regression.problem import Prior, Problem
from bayes.models.regression.series import quick_likelihood
from bayes.models.regression.shrinkage import Precisions

_SETTLING = (10, 25, 50, 100)  # the steps of the warm-up at which the likelihood is expanded afresh
_ROUNDING = 1e-14  # of the information's diagonal, which keeps it positive definite for collinear columns
_SCALE_STRIDES = ((1.0, 0.0), (0.3, 1.0))  # in log σ and the log overall precision, which rise together


class Gibbs:
    def __init__(
        self, problem: Problem, prior: Prior, gaps: Gaps | None, chains: int, generator: np.random.Generator
    ) -> None:
        self._gaps, self._generator, self._family = gaps, generator, problem.family
        self._size, self._linear = problem.size, isinstance(problem.family, Normal)
        self._parts = [gaps.whole.compact, gaps.filled] if gaps else [problem.compact]
        self._precisions = Precisions(prior, chains, problem.width, problem.size)
        self._crowded = self._linear and self._precisions.learns and not gaps and problem.width >= problem.size
        peak = find_peak(gaps.completed() if gaps else problem, Prior().precisions(problem.width))
        self._likelihoods = [part.log_likelihood for part in self._parts] if gaps else [quick_likelihood(problem, peak)]
        noise = generator.standard_normal((chains, problem.width + 1))
        self._w: Array = peak.w + 2 * noise[:, :-1] @ peak.root
        self._spread: Array = peak.spread + noise[:, -1:] / np.sqrt(problem.size)
        self._stride = 3 / np.sqrt(problem.size)
        self._expand(peak.w, peak.spread)

    def _expand(self, w: Array, spread: float) -> None:
        self._anchor = w, 0.0 if self._linear else spread
        self._expansion = self._parts[0].expansion(*self._anchor)

    def warm_up(self, steps: int) -> None:
        for step in range(steps):
            progress.report("Warming up", step / steps)
            before = self._spread
            self._step()
            self._stride *= np.exp((np.mean(before != self._spread) - 0.65) * 2 / np.sqrt(step + 4))
            if step in _SETTLING and not self._linear:
                self._expand(self._w.mean(axis=0), float(self._spread.mean()))

    def advance(self, steps: int) -> Array:
        """[chain, step, coordinate]: the coefficients and, if the family has one, the spread."""
        return np.stack([self._step() for _ in range(steps)], axis=1)

    def _step(self) -> Array:
        if self._gaps:
            self._gaps.redraw(self._w, self._spread, self._generator)
        self._precisions.redraw(self._w, self._generator)
        if self._crowded:
            self._walk_scales()
        self._draw_coefficients(self._precisions.at(self._precisions.overall))
        if self._family.spread_name is None:
            return self._w
        self._spread = self._draw_sigma() if self._linear else self._walk_spread()
        return np.hstack([self._w, self._spread])

    def _log_likelihood(self, w: Array, spread: Array) -> Array:
        return real(sum(part(w, spread) for part in self._likelihoods))

    def _draw_coefficients(self, precisions: Array) -> None:
        """The prior times the likelihood's quadratic expansion is a normal: for the linear model, the very one."""
        gradient, information = self._expansion
        if self._gaps:
            more = self._gaps.filled.expansion(*self._anchor)
            gradient, information = gradient + more[0], information + more[1]
        if self._linear:
            noise = np.exp(-2 * self._spread)
            gradient, information = gradient * noise, information * noise[..., None]
        anchor, diagonal = self._anchor[0], np.eye(self._w.shape[1])
        information = information * (1 + _ROUNDING * diagonal) + precisions[..., None] * diagonal
        root = np.linalg.cholesky(information)
        shaken = (root @ self._generator.standard_normal((*self._w.shape, 1)))[..., 0]
        solved = np.linalg.solve(information, np.stack([gradient - precisions * anchor, shaken], axis=-1))
        centre, deviation = anchor + solved[..., 0], solved[..., 1]
        self._w = centre + deviation if self._linear else self._slice(centre, deviation, root, precisions)

    def _slice(self, centre: Array, deviation: Array, root: Array, precisions: Array) -> Array:
        """Elliptical slice sampling of the true conditional, about a t distribution with that normal's shape."""
        generator, (chains, width), freedom = self._generator, self._w.shape, 5 + self._w.shape[1]

        def distance(w: Array) -> Array:
            return real(freedom + (((w - centre)[:, None] @ root) ** 2).sum(axis=(1, 2)))

        def excess(w: Array) -> Array:
            height = self._log_likelihood(w, self._spread) - (precisions * w**2).sum(axis=1) / 2
            return real(height + (freedom + width) / 2 * np.log(distance(w)))

        w, offset = self._w.copy(), self._w - centre
        deviation = deviation * np.sqrt(distance(w) / generator.chisquare(freedom + width, chains))[:, None]
        level, pending = excess(w) - generator.standard_exponential(chains), np.ones(chains, dtype=bool)
        angle = real(generator.uniform(0, 2 * np.pi, chains))
        low, high = angle - 2 * np.pi, angle
        for _ in range(100):
            trial = centre + offset * np.cos(angle)[:, None] + deviation * np.sin(angle)[:, None]
            found = pending & (excess(trial) > level)
            w[found], pending = trial[found], pending & ~found
            if not pending.any():
                break
            low, high = np.where(angle < 0, angle, low), np.where(angle < 0, high, angle)
            angle = low + (high - low) * generator.random(chains)
        return w

    def _walk_scales(self) -> None:
        """Metropolis steps of σ and the overall scale, with the coefficients integrated out.

        Where coefficients outnumber the rows, they would otherwise hold both nearly still.
        """
        part, prior, generator = self._parts[0], self._precisions, self._generator

        def height(spread: Array, overall: Array) -> Array:
            precisions = prior.at(overall)
            # The outcome's covariance, bordered by the outcome: the factor's last row is then the whitened outcome.
            bordered = np.full((len(spread), len(part.y) + 1, len(part.y) + 1), 1e100)
            bordered[:, :-1, :-1] = (part.z.T / precisions[:, None]) @ part.z
            bordered[:, rows, rows] = bordered[:, rows, rows] * (1 + _ROUNDING) + np.exp(2 * spread)
            bordered[:, -1, :-1] = bordered[:, :-1, -1] = part.y
            root = np.linalg.cholesky(bordered)
            twice = 2 * np.log(root[:, rows, rows]).sum(axis=1) + (root[:, -1, :-1] ** 2).sum(axis=1)
            twice += np.log(precisions).sum(axis=1)
            own = (1 + len(rows) - self._size) * spread - np.exp(spread)
            return real(own + prior.log_prior(overall) - twice[:, None] / 2)

        rows = np.arange(len(part.y))
        level = height(self._spread, prior.overall)
        for strides in _SCALE_STRIDES:
            one, other = generator.standard_normal((2, *level.shape)) * np.exp(generator.uniform(-1, 1, level.shape))
            spread, overall = self._spread + strides[0] * one, prior.overall * np.exp(strides[1] * (one + other / 2))
            accepted = generator.standard_exponential(level.shape) > level - (reached := height(spread, overall))
            self._spread, level = np.where(accepted, spread, self._spread), np.where(accepted, reached, level)
            prior.overall = np.where(accepted, overall, prior.overall)

    def _draw_sigma(self) -> Array:
        """Proposed from the likelihood alone, and accepted by the prior."""
        squares = sum(((part.y - part.eta(self._w)) ** 2).sum(axis=1, keepdims=True) for part in self._parts)
        proposed = np.log(squares / self._generator.chisquare(self._size - 1, self._spread.shape)) / 2
        fall = np.exp(proposed) - np.exp(self._spread)
        return np.where(self._generator.standard_exponential(fall.shape) > fall, proposed, self._spread)

    def _walk_spread(self) -> Array:
        def height(spread: Array) -> Array:
            return real(self._log_likelihood(self._w, spread)[:, None] + spread - np.exp(spread))

        spread, level = self._spread, height(self._spread)
        for _ in range(2):
            proposed = spread + self._stride * self._generator.standard_normal(spread.shape)
            reached = height(proposed)
            accepted = self._generator.standard_exponential(spread.shape) > level - reached
            spread, level = np.where(accepted, proposed, spread), np.where(accepted, reached, level)
        return spread
