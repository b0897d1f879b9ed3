"""Distributions written out again with mpmath, as independent references."""

from fractions import Fraction

import mpmath as mp

mp.mp.dps = 40


def exact(x):
    return mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else mp.mpf(float(x))


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def log_choose(n, k):
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def _log_gamma(x, a, b):
    return a * mp.log(b) + (a - 1) * mp.log(x) - b * x - mp.loggamma(a)


LOG_DENSITIES = {
    "beta": lambda x, a, b: (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta(a, b),
    "gamma": _log_gamma,
    "inverse-gamma": lambda x, a, b: _log_gamma(1 / x, a, b) - 2 * mp.log(x),
    "sqrt-inverse-gamma": lambda x, a, b: _log_gamma(x**-2, a, b) + mp.log(2 / x**3),
    "lomax": lambda x, a, b: mp.log(a / b) - (a + 1) * mp.log1p(x / b),
    "normal": lambda x, m, t: mp.log(t / 2 / mp.pi) / 2 - t * (x - m) ** 2 / 2,
    "student-t": lambda x, v, m, s2: (
        -log_beta(v / 2, mp.mpf(0.5)) - mp.log(v * s2) / 2 - (v + 1) / 2 * mp.log1p((x - m) ** 2 / s2 / v)
    ),
    "binomial": lambda k, n, p: log_choose(n, k) + k * mp.log(p) + (n - k) * mp.log1p(-p),
    "poisson": lambda k, m: k * mp.log(m) - m - mp.loggamma(k + 1),
    "negative-binomial": lambda k, r, o: log_choose(k + r - 1, k) + r * mp.log(o) - (r + k) * mp.log1p(o),
    "beta-binomial": lambda k, n, a, b: log_choose(n, k) + log_beta(a + k, b + n - k) - log_beta(a, b),
}


def log_density(distribution):
    """The first record's log density or log mass, as a function of an mpmath number."""
    if distribution.family == "mixture":
        parts = [log_density(part) for part in distribution.components]
        weights = distribution.weights[:, 0]
        return lambda x: mp.log(sum(w * mp.exp(f(x)) for w, f in zip(weights, parts, strict=True)))
    params = [exact(column[0]) for column in distribution.columns]
    return lambda x: LOG_DENSITIES[distribution.family](mp.mpf(x), *params)


def log_tail(log_kernel, start, direction, scale, cliffs):
    """log ∫ exp(log_kernel) from start outwards, for a kernel that falls off over about this scale."""
    peak = log_kernel(start)
    cuts = [0, *(scale * 4.0**i for i in range(-2, 5))]
    cuts = sorted(cuts + [t for cliff in cliffs if 0 < (t := direction * (cliff - start)) < cuts[-1]])
    return peak + mp.log(mp.quad(lambda t: mp.exp(log_kernel(start + direction * t) - peak), cuts))
