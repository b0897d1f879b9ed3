"""Which of several independent quantities is best, by how much, and what choosing each would cost."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes import progress
from bayes.distributions.arrays import Array, ratio, real
from bayes.distributions.beta import Beta
from bayes.distributions.continuous import Continuous, Skewed
from bayes.distributions.gamma import Gamma
from bayes.distributions.quadrature import adaptive_log_integrals, gauss_legendre, snapped
from bayes.distributions.search import find_root
from bayes.distributions.special import log1mexp, log_sum

_TAILS = np.array([1e-80, 1e-20, 1e-8, 1e-3, 0.1, 0.5, 0.1, 1e-3, 1e-8, 1e-20, 1e-80])[:, None]


@dataclass(frozen=True)
class Contest:
    """Proper posteriors of one family, a record for each variant."""

    variants: Continuous
    minimize: bool = False

    @cached_property
    def _logs(self) -> Array:
        """Both integrals for every variant, along one axis v that is centred on the narrowest of them.

        With F the chance of being beaten by x: P(best) = ∫ fᵢ Π Fⱼ, and E[best − θᵢ] = ∫ Fᵢ (1 − Π Fⱼ), over
        j ≠ i. Neither integrand subtracts, so a hopeless variant's tiny chance keeps its digits.
        """
        variants = self.variants.floats
        knots = variants.line_quantile(_TAILS, np.arange(len(_TAILS))[:, None] > len(_TAILS) // 2)
        skewed = isinstance(variants, Skewed)
        stretch = np.ones(len(variants)) if skewed else np.exp(variants.line_log_stretch(knots[0]))
        centre = variants[[int(np.argmin(stretch * (knots[6] - knots[4])))]]
        # Each variant's line is the centre's, shifted and scaled. Heavy tails on it are drawn in by sinh.
        shift = variants.line(centre.from_line(np.zeros(1)))
        scale = 1 if skewed else np.exp(centre.line_log_stretch(np.zeros(1))) / stretch

        def integrands(v: Array) -> Array:
            along, log_speed = (v, 0 * v) if skewed else (np.sinh(v), np.log(np.cosh(v)))
            u = shift + scale * along[:, None]
            beaten, beating = variants.line_log_tails(u)[:: -1 if self.minimize else 1]
            before, after = (
                np.cumsum(np.pad(side, ((0, 0), (1, 0))), axis=1)[:, :-1] for side in (beaten, beaten[:, ::-1])
            )
            others = before + after[:, ::-1]
            best = variants.line_log_density(u) + np.log(scale) + others
            # 1 − Π F is the sum of the other tails once those are too small for F to show.
            rest = np.where(others > -1e-290, _log_sum_of_others(beating), log1mexp(others))
            loss = beaten + rest + centre.line_log_stretch(along)[:, None]
            return real(np.concatenate([best, loss], axis=1) + log_speed[:, None])

        ends = (knots - shift) / scale
        ends = ends if skewed else np.arcsinh(np.clip(ends, -1e290, 1e290))
        widths = np.diff(ends, axis=0)
        spacing = np.minimum(np.concatenate([widths[:1], widths]), np.concatenate([widths, widths[-1:]]))
        return adaptive_log_integrals(integrands, snapped(ends, spacing)).reshape(2, -1)

    @property
    def log_p_best(self) -> Array:
        return real(self._logs[0] - log_sum(self._logs[0]))

    @property
    def log_p_not_best(self) -> Array:
        return _log_sum_of_others(self.log_p_best)

    @property
    def log_expected_loss(self) -> Array:
        """E[best − θ]; infinite where some variant's tails are too heavy for a mean."""
        return np.where(np.isfinite(real(self.variants.mean)).all(), self._logs[1], np.inf)


def _log_sum_of_others(logs: Array) -> Array:
    """For each entry of the last axis, log Σ exp of all the others."""
    edge = np.full((*logs.shape[:-1], 1), -np.inf)
    before, after = (
        np.logaddexp.accumulate(np.concatenate([edge, side[..., :-1]], axis=-1), axis=-1)
        for side in (logs, logs[..., ::-1])
    )
    return real(np.logaddexp(before, after[..., ::-1]))


def mean_lifts(variants: Continuous) -> Array:
    """E[θ/θ₁] − 1 = E[θ]·E[1/θ₁] − 1, which is not finite where θ₁ has too much density at 0."""
    first, inverse = variants[[0]], np.full(1, np.nan)
    if isinstance(first, Beta):
        inverse = ratio(first.alpha + first.beta - 1, first.alpha - 1, first.alpha > 1, np.inf)
    elif isinstance(first, Gamma):
        inverse = ratio(first.rate, first.shape - 1, first.shape > 1, np.inf)
    return real(np.concatenate([[0], (variants.mean * inverse - 1)[1:]]))


def lift_quantiles(variants: Continuous, p: Array) -> Array:
    """Of θ/θ₁ − 1, as [variant, p]. NaN if θ₁ may well be 0 or of either sign."""
    variants, least = variants.floats, min(p.min(), 1 - p.max()) / 4
    corners = variants.quantile(np.array([[least], [1 - least]]))
    lifts = np.full((len(variants), len(p)), np.nan)
    lifts[0] = 0
    if corners[0, 0] <= 0 <= corners[1, 0]:
        return lifts
    marks = variants.landmarks()
    for index in range(1, len(variants)):
        progress.report("Lifts", index / len(variants))
        reach = corners[:, index, None] / corners[:, 0]
        lifts[index] = (
            _ratio_quantiles(variants[[index]], variants[[0]], marks[:, [index, 0]], p, reach.min(), reach.max()) - 1
        )
    return lifts


def _ratio_quantiles(top: Continuous, bottom: Continuous, marks: Array, p: Array, low: float, high: float) -> Array:
    own = bottom.line(marks[:, 1:])[:, 0]
    own, others = own[np.isfinite(own)], np.append(marks[:, 0], 0)
    nodes, weights = gauss_legendre(6)
    unit = max(abs(low), abs(high)) * 1e-30 if low <= 0 else max(low, 1e-300)

    def excess(at: Array) -> Array:
        """P(top/bottom ≤ r) − p, on panels that end wherever either distribution changes."""
        r = unit * np.sinh(at)
        met = np.clip(np.nan_to_num(bottom.line(others[:, None] / r)), own.min(), own.max())
        ends = np.sort(np.concatenate([met, np.repeat(own[:, None], len(p), axis=1)]), axis=0)
        widths = np.diff(ends, axis=0)
        u = ends[:-1] + nodes[:, None, None] * widths
        x = bottom.from_line(u)
        below, above = top.log_tails(r * x)
        mass = weights[:, None, None] * widths * np.exp(bottom.line_log_density(u))
        return real((mass * np.exp(np.where(x >= 0, below, above))).sum(axis=(0, 1)) / mass.sum(axis=(0, 1)) - p)

    low, high = np.arcsinh(np.clip(np.array([low, high]) / unit, -1e300, 1e300))
    return real(unit * np.sinh(find_root(excess, np.full(len(p), low), np.full(len(p), high), 1e-12)))
