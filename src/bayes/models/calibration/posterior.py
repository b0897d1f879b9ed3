"""The items' posterior: sampled where the data are few, and approximated about its peak where they are many."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bayes import progress
from bayes.distributions.arrays import Array, real
from bayes.models.calibration.coordinates import Coordinates
from bayes.models.calibration.marginal import Marginal, ability_nodes, log_chances
from bayes.models.calibration.peak import Point
from bayes.sampling.draws import Draws
from bayes.sampling.posterior import Density, sample_posterior
from bayes.sampling.running import Plan
from bayes.sampling.tuning import matrix_power

_CELLS = 100_000  # worked at once
_DF = 6  # of the t that proposes each item's parameters


def batch_size(peak: Point) -> int:
    """How many vectors to work at once."""
    return max(_CELLS // (len(peak.nodes) * max(peak.answers.right.shape)), 1)


def sample(peak: Point, names: Sequence[str], report: Callable[[Array], Array], plan: Plan) -> Draws:
    # Draws are often steeper than the peak, but need far less than its seven digits.
    spread = np.sqrt(peak.covariance.diagonal()) * (np.arange(len(peak.at)) < peak.coordinates.slopes)
    nodes = ability_nodes(peak.coordinates.curves(peak.at + spread.clip(0, 0.5)), 1.6, 5.0)

    def point(at: Array) -> Point:
        return Point(peak.coordinates, peak.answers, nodes, at)

    def with_gradient(at: Array) -> tuple[Array, Array]:
        here = point(at)
        return here.height, here.gradient

    precision = np.linalg.inv(peak.covariance)
    density = Density(
        with_gradient, peak.at, names, lambda at: point(at).height, lambda _: -precision, report, batch_size(peak)
    )
    return sample_posterior(density, plan)


def approximate(peak: Point, true: Coordinates, count: int, rng: np.random.Generator) -> Array:
    """Vectors from a Laplace approximation that keeps each item's own shape. The peak is centred, and `true` is not.

    Each item's posterior is drawn as it is, however skewed, with the rest of the test held still. The variance that
    holding it still leaves out is then put in as a normal term.
    """
    peak = _at_mean_slope(peak, true) if true.model == "1pl" else peak
    own = peak.coordinates.own
    blocks = own[:, :, None], own[:, None, :]
    small = peak.answers.right.size <= (150_000 if peak.coordinates.guesses else 10_000)
    likelihood = _given_the_other_items if small else _given_expected_answers
    known = np.linalg.inv((np.linalg.inv(peak.covariance) if small else peak.complete_information)[blocks])
    centre, covariance = peak.at[own], known
    for size in (count // 8, count):  # the first round only improves the proposal
        points, weights = _weighted(peak, true, likelihood, centre, covariance, size, rng)
        centre = np.einsum("dj,djp->jp", weights, points)
        offsets = points - centre
        covariance = np.einsum("dj,djp,djq->jpq", weights, offsets, offsets) + 0.05 * known
    found, steps = np.tile(peak.at, (count, 1)), (np.arange(count) + 0.5) / count
    for item, places in enumerate(own):
        found[:, places] = points[rng.permutation(weights[:, item].cumsum().searchsorted(steps)), item]
    added = peak.covariance.copy()
    added[blocks] -= known
    return real(found + _mirrored(rng.standard_normal((count // 2, len(added)))) @ matrix_power(added, 0.5))


def _at_mean_slope(peak: Point, true: Coordinates) -> Point:
    """A shared slope is no item's own, so it is moved to its mean: by Σ·∇(log density − ½ log det information)."""
    direction = peak.covariance[0] / np.sqrt(peak.covariance[0, 0])
    here = replace(peak, coordinates=true)
    before, after = (replace(here, at=peak.at + side * direction).information(2) for side in (-0.1, 0.1))
    shift = here.gradient @ direction - (np.linalg.slogdet(after)[1] - np.linalg.slogdet(before)[1]) / 0.4
    return replace(here, at=peak.at + np.clip(shift, -2, 2) * direction)


def _mirrored(half: Array) -> Array:
    return np.concatenate([half, -half])


def _weighted(
    peak: Point,
    coordinates: Coordinates,
    likelihood: Callable[[Point, Array], Array],
    centre: Array,
    covariance: Array,
    count: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """An importance sample for each item: [draw, item, parameter], and weights that sum to 1 over the draws."""
    items, size = centre.shape
    z = _mirrored(
        rng.standard_normal((count // 2, items, size)) / np.sqrt(rng.chisquare(_DF, (count // 2, items, 1)) / _DF)
    )
    points = centre + np.einsum("jpq,djq->djp", np.linalg.cholesky(covariance), z)
    at = np.tile(peak.at, (count, 1))
    at[:, coordinates.own] = points
    logs = coordinates.log_prior(at) + (_DF + size) / 2 * np.log1p((z * z).sum(axis=2) / _DF)
    logs += likelihood(peak, coordinates.curves(at))
    weights = np.nan_to_num(np.exp(logs - np.nanmax(logs, axis=0)))
    return points, weights / weights.sum(axis=0)


def _given_the_other_items(peak: Point, curves: Array) -> Array:
    """Each item's log likelihood with the others at the peak, less a constant: [draw, item]."""
    answers, found = peak.answers, np.zeros(curves[:, 0].shape)
    people = peak.marginal.posterior(real(answers.right), real(answers.wrong))[0]
    at_peak, step = log_chances(peak.marginal.curves, peak.nodes), max(_CELLS // len(answers.right), 1)
    for item in range(answers.items):
        progress.report("Shaping each item's posterior", item / answers.items)
        drawn = log_chances(curves[..., [item]], peak.nodes)
        for marks, new, old in zip((answers.right, answers.wrong), drawn, at_peak, strict=True):
            ratios = np.exp(new[..., 0] - old[:, item])
            theirs, counts = people[:, marks[:, item]], answers.counts[marks[:, item]]
            for start in range(0, len(curves), step):
                found[start : start + step, item] += np.log(ratios[start : start + step] @ theirs) @ counts
    return found


def _given_expected_answers(peak: Point, curves: Array) -> Array:
    """The same at a cost that does not grow with the people, by holding their abilities' posteriors still too."""
    (_, rights, wrongs), parts = peak.marginal.expected, []
    step = max(_CELLS // 4 // rights.size, 1)
    for start in range(0, len(curves), step):
        progress.report("Shaping each item's posterior", start / len(curves))
        up, down = log_chances(curves[start : start + step], peak.nodes)
        parts.append(np.einsum("dqj,qj->dj", up, rights) + np.einsum("dqj,qj->dj", down, wrongs))
    return np.concatenate(parts)


def by_pattern(peak: Point, curves: Array) -> Array:
    """`Marginal.by_pattern` for many sets of curves, a few at a time: [quantity, set, pattern]."""
    step = batch_size(peak)
    parts = (Marginal(peak.answers, peak.nodes, curves[start : start + step]) for start in range(0, len(curves), step))
    return np.concatenate([part.by_pattern() for part in parts], axis=1)
