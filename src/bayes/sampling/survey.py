"""For a density that no one random walk suits: a crowd of walkers maps it, and a mixture is fitted to them."""

from dataclasses import dataclass

import numpy as np

from bayes import progress
from bayes.distributions.arrays import Array, real
from bayes.sampling.acceptance import accepts, hastings_log_ratio
from bayes.sampling.bells import Bells, Offers
from bayes.sampling.proposals import Proposal
from bayes.sampling.tuning import StepTuner
from bayes.sampling.walkers import LogDensity, Walkers

_SPREADING = 20  # steps
_MOST_ROUNDS = 40
_SWEEPS = 3
_EDGE = 15  # walkers
_USELESS = 0.03  # a rate of acceptance


@dataclass(frozen=True)
class Survey:
    offers: Offers
    funnel: bool  # whether the density was still rising steeply at the highest points reached


def survey(
    log_density: LogDensity, seen: Array, proposal: Proposal, cost: int, rng: "np.random.Generator"
) -> Survey | None:
    """The walkers start at points `seen`, and on any peaks that were found. None if it does not help.

    Each round's mixture reaches beyond the crowd's edges, and the rounds go on until the crowd stops spreading.
    Chains would mix well within a map that lacked a tail, so a crowd that never stops gives no map.
    """
    count = int(np.clip(200_000 // cost, 1000, 4000))
    size, starts = seen.shape[1], seen[rng.integers(len(seen), size=count)]
    if proposal.landmarks is not None:
        starts[::2] = proposal.landmarks[rng.integers(len(proposal.landmarks), size=len(starts[::2]))]
    crowd, tuner = Walkers(log_density, starts, rng), StepTuner(np.ones((count, 1)), 0.3, 2)
    for _ in range(_SPREADING):  # each at its own peak's scale
        tuner.update(crowd.walk(tuner.step * rng.standard_normal((1, count, size)) @ proposal.root)[1].T)
    first, clusters = crowd.points[::5], int(np.clip(count // (8 * size**2), 2, 24))
    past, patience = [crowd.points], 4 + (size + 1) // 2  # a tail is entered more slowly in more dimensions
    while len(past) <= patience or _spreading(past[-patience], past[-1]):
        progress.report("Mapping the density")
        bells = Bells(np.vstack([first, crowd.points]), rng, 2, clusters, _edges(crowd.points))
        rate = [_sweep(crowd, bells) for _ in range(_SWEEPS)][-1]
        past.append(crowd.points)
        if rate < _USELESS or len(past) > _MOST_ROUNDS:
            return None
    bells = Bells(np.vstack([first, *past[-2:]]), rng, 3, clusters, _edges(np.vstack(past[-2:])))
    offers = Offers(bells, lambda z: np.column_stack([z, log_density(z)]), round(min(4 / rate, 30)), rng)
    top, high, upper = np.quantile(crowd.logs, [0.999, 0.98, 0.75])
    return Survey(offers, bool(top - high > 1 + size / 10 and high - upper > 1 + size / 5))


def _edges(points: Array) -> list[Array]:
    """The furthest points at each end of each coordinate, and the same again drawn out along their own trend."""
    count, size = points.shape
    order, groups = points.argsort(axis=0), []
    for axis in range(size):
        for ranks in (order[:, axis], order[::-1, axis]):
            for length in (8 * size + count // 100, 4 * size + 8):
                group = points[ranks[:length]]
                apart = group - group.mean(axis=0)
                trend = apart[:, axis] @ apart / (apart[:, axis] @ apart[:, axis] + 1e-300)
                groups.append(group + np.outer(group[:, axis] - group[-1, axis], trend))
    return groups


def _spreading(before: Array, after: Array) -> bool:
    """Whether far more walkers than before lie beyond what was an edge."""
    low, high = np.sort(before, axis=0)[[_EDGE, -1 - _EDGE]]
    return bool(max((after < low).sum(axis=0).max(), (after > high).sum(axis=0).max()) > 2.5 * _EDGE)


def _sweep(crowd: Walkers, bells: Bells) -> float:
    """An independent proposal and a local one for each walker. Returns the share that took the first."""
    rng, count = crowd.rng, len(crowd.points)
    new = bells.draw(count, rng)
    logs = crowd.log_density(new)
    ratio = hastings_log_ratio(crowd.logs, logs, bells.log_density(new), bells.log_density(crowd.points))
    taken = accepts(-rng.standard_exponential(count), real(ratio))
    crowd.points, crowd.logs = np.where(taken[:, None], new, crowd.points), np.where(taken, logs, crowd.logs)
    crowd.walk(bells.step(count, rng) * np.exp(rng.uniform(-2, 0.7, (1, count, 1))))
    return float(taken.mean())
