"""Numerical integration in logs."""

from collections.abc import Callable
from functools import cache

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.distributions.special import log_sum

_NEGLIGIBLE = 40  # the drop in log density beyond which mass is ignored


@cache
def gauss_legendre(order: int, panels: int = 1) -> tuple[Array, Array]:
    """Nodes and weights on [0, 1], cut into equal panels."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return ((np.arange(panels)[:, None] + (nodes + 1) / 2) / panels).ravel(), np.tile(weights / 2 / panels, panels)


def log_integral(log_f: Callable[[Array], Array], low: Array, high: Array, panels: int = 1) -> Array:
    """log ∫ f from low to high, for an f that is smooth over each panel."""
    nodes, weights = (array.reshape(-1, *[1] * low.ndim) for array in gauss_legendre(16, panels))
    return real(log_sum(log_f(low + nodes * (high - low)) + np.log(weights)) + np.log(high - low))


def peak_range(log_f: Callable[[Array], Array], low: Array, high: Array) -> tuple[Array, Array]:
    """Narrow [low, high] to where a single-peaked f has its mass, however thin the peak."""
    cells = 24
    steps = np.linspace(0, 1, cells + 1).reshape(-1, *[1] * low.ndim)
    for _ in range(40):
        heights = log_f(low + steps * (high - low))
        kept = heights >= heights.max(axis=0) - _NEGLIGIBLE
        first = np.maximum(kept.argmax(axis=0) - 1, 0)
        last = np.minimum(cells + 1 - kept[::-1].argmax(axis=0), cells)
        low, high = low + first / cells * (high - low), low + last / cells * (high - low)
        if (last - first >= cells / 2).all():
            break
    return low, high
