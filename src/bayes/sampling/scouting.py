"""Finding a density's peaks, before any proposal is fitted to it."""

import numpy as np

from bayes import progress
from bayes.distributions.arrays import Array, real
from bayes.sampling.tuning import StepTuner
from bayes.sampling.walkers import LogDensity, Walkers

SWEEPS = 80
_MOST_PROBES, _PROBED_TERMS = 100_000, 10**6
_NEAREST, _FURTHEST = 1.5, 25  # in steps, each of about 2.4 sds
_MOST_CLIMBERS, _MOST_RECRUITS = 128, 16


def climb(walkers: Walkers, sweeps: int, steps: Array) -> Array:
    """By coordinates, each walker tuning its own `steps`. Returns a typical step for each coordinate."""
    count, size = walkers.points.shape
    tuner = StepTuner(steps, 0.44, 2)
    for sweep in range(sweeps):
        progress.report("Warming up", sweep / sweeps)
        increments = np.eye(size)[:, None] * (tuner.step * walkers.rng.standard_normal((count, size)))
        tuner.update(walkers.walk(increments)[1].T)
    return real(np.median(tuner.step[plausible(walkers)], axis=0))


def recruit(scouts: Walkers, quick: LogDensity, steps: Array, cost: int) -> None:
    """Add walkers on peaks whose slopes are too small a target for climbers to have met.

    Probes are thrown all around the highest scout. Wherever the density rises away from it, there is more to find.
    """
    size, rng = len(steps), scouts.rng
    count = min(2500 << size, _MOST_PROBES, _PROBED_TERMS // cost)
    centre, offsets = scouts.points[scouts.logs.argmax()], rng.standard_normal((count, size))
    distances = _NEAREST * (_FURTHEST / _NEAREST) ** rng.random(count)
    offsets *= (distances / np.linalg.norm(offsets, axis=1))[:, None] * steps
    if not count or not (rising := quick(centre + 1.01 * offsets) > quick(centre + offsets)).any():
        return
    climbers = Walkers(scouts.log_density, centre + 1.01 * offsets[rising][:_MOST_CLIMBERS], rng)
    climbers.keep(np.flatnonzero(np.isfinite(climbers.logs)))
    if not len(climbers.logs):
        return
    climb(climbers, SWEEPS // 2, np.tile(steps / 30, (len(climbers.logs), 1)))
    climbers.keep(np.flatnonzero(plausible(climbers, scouts.logs.max())))
    if len(climbers.logs):
        climbers.keep(spread_out(climbers.points / steps, min(len(climbers.logs), _MOST_RECRUITS)))
        scouts.points = np.vstack([scouts.points, climbers.points])
        scouts.logs = np.append(scouts.logs, climbers.logs)


def plausible(walkers: Walkers, highest: float = -np.inf) -> Array:
    """Whether each is high enough to be on a peak that holds any mass."""
    return np.asarray(walkers.logs >= max(walkers.logs.max(), highest) - 15 - 2 * walkers.points.shape[1])


def spread_out(points: Array, count: int) -> Array:
    """The indices of some points, each the furthest from those before it."""
    chosen, distance = [0], np.full(len(points), np.inf)
    while len(chosen) < count:
        distance = np.minimum(distance, np.linalg.norm(points - points[chosen[-1]], axis=1))
        distance[chosen[-1]] = -1
        chosen.append(int(distance.argmax()))
    return np.array(chosen)
