"""Sequential Monte Carlo, for a posterior of few parameters and several peaks, and for its evidence.

A cloud of points goes from the prior to the posterior as the likelihood's power rises from 0 to 1. At each power
it is reweighted, resampled and moved by Metropolis–Hastings steps that take their shape from the cloud itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.distributions.search import find_root
from bayes.distributions.special import log_sum
from bayes.sampling.bells import Bells, Offers
from bayes.sampling.draws import Draws
from bayes.sampling.resampling import resampled
from bayes.sampling.running import Plan, until_converged

_POINTS = 1000
_KEPT = 0.6  # the effective share of the points that each rise in power leaves
_MOST_SWEEPS = 8
_ENOUGH_WEIGHT = 100  # effective draws
_TRIES = 16  # independent proposals between a chain's local moves


class Model(Protocol):
    """Points are [point, coordinate]."""

    def leap(self, z: Array, generator: np.random.Generator) -> Array:
        """A random move between peaks that is reversible under the prior."""

    def suggest(self, z: Array, generator: np.random.Generator) -> Array:
        """As many points again, near peaks that these may have missed."""

    def from_prior(self, count: int, generator: np.random.Generator) -> Array: ...

    def log_prior(self, z: Array) -> Array:
        """Normalised, as the evidence needs."""

    def log_likelihood(self, z: Array) -> Array: ...


@dataclass(frozen=True)
class Cloud:
    points: Array
    log_evidence: float


def _scored(model: Model, z: Array) -> Array:
    """The points, with two more columns: the log prior and the log likelihood."""
    prior, likelihood = model.log_prior(z), np.full(len(z), -np.inf)
    if (inside := prior > -np.inf).any():
        likelihood[inside] = model.log_likelihood(z[inside])
    return np.column_stack([z, np.fmax(prior, -np.inf), np.fmax(likelihood, -np.inf)])


def _settle(state: Array, new: Array, power: float, reverse: Array | float, generator: np.random.Generator) -> Array:
    """Accept or reject each proposal, in place. `reverse` is the log of the Hastings factor."""
    log_ratio = new[:, -2] - state[:, -2] + power * (new[:, -1] - state[:, -1]) + reverse
    accepted = -generator.exponential(size=len(state)) < log_ratio
    state[accepted] = new[accepted]
    return np.asarray(accepted)


def _move_locally(model: Model, state: Array, bells: Bells, power: float, generator: np.random.Generator) -> None:
    """The model's own leap, or a symmetric step of any of a wide range of sizes, in all coordinates or in some."""
    z, count = state[:, :-2], len(state)
    step = bells.step(count, generator) * np.exp(generator.uniform(-2, 0.7, (count, 1)))
    step *= generator.random(z.shape) < generator.choice([0.3, 1], (count, 1))
    leaping = generator.random(count) < 0.5
    new = _scored(model, np.where(leaping[:, None], model.leap(z, generator), z + step))
    _settle(state, new, power, np.where(leaping, state[:, -2] - new[:, -2], 0), generator)


def _sweep(model: Model, state: Array, bells: Bells, power: float, generator: np.random.Generator) -> Array:
    """An independent proposal and a local one for each point. Returns which took the first."""
    new = bells.draw(len(state), generator)
    reverse = bells.log_density(state[:, :-2]) - bells.log_density(new)
    renewed = _settle(state, _scored(model, new), power, reverse, generator)
    _move_locally(model, state, bells, power, generator)
    return renewed


def _next_power(likelihood: Array, power: float) -> float:
    apart = likelihood - likelihood.max()
    possible = np.isfinite(apart)

    def surplus(log_rise: Array) -> Array:
        weights = np.exp(np.exp(log_rise) * apart[possible])
        return real([weights.sum() ** 2 / (weights @ weights) - _KEPT * len(weights)])

    most = np.log([1 - power])
    return 1.0 if surplus(most)[0] >= 0 else power + float(np.exp(find_root(surplus, most - 200, most, 0.02))[0])


def _renewed(model: Model, state: Array, log_weights: Array, power: float, generator: np.random.Generator) -> Array:
    """Resampled, and moved until most of the copies have parted."""
    state = state[resampled(np.exp(log_weights - log_weights.max()), _POINTS, generator.random())]
    bells, renewed = Bells(state[:, :-2], generator), np.zeros(_POINTS, dtype=bool)
    for _ in range(_MOST_SWEEPS):
        renewed |= _sweep(model, state, bells, power, generator)
        if renewed.mean() > 0.6:
            break
    return real(state)


def tempered(model: Model, generator: np.random.Generator) -> Cloud:
    state, power, log_evidence = _scored(model, model.from_prior(_POINTS, generator)), 0.0, 0.0
    while power < 1:
        rise = (higher := _next_power(state[:, -1], power)) - power
        log_evidence += float(log_sum(rise * state[:, -1])) - np.log(_POINTS)
        state, power = _renewed(model, state, rise * state[:, -1], higher, generator), higher
    # A narrow peak gains its weight late, when few points are near. So the model's own suggestions join the
    # cloud in a proposal for importance sampling, whose result stands if it is precise, or finds more mass.
    suggested = _scored(model, model.suggest(state[:, :-2], generator))
    suggested = np.where(np.isfinite(suggested[:, -1:]), suggested, state)
    suggested = _renewed(model, suggested, np.zeros(_POINTS), 1.0, generator)
    for _ in range(4):
        both = [Bells(each[:, :-2], generator, refinements=3) for each in (state, suggested)]
        new = _scored(model, np.concatenate([bells.draw(3 * _POINTS, generator) for bells in both]))
        weights = new[:, -2:].sum(axis=1) - np.logaddexp(*(bells.log_density(new[:, :-2]) for bells in both))
        estimate = float(log_sum(weights) - np.log(3 * _POINTS))
        precise = 2 * log_sum(weights) - log_sum(2 * weights) > np.log(_ENOUGH_WEIGHT)
        if missed := estimate > log_evidence + 0.5:
            state = _renewed(model, new, weights, 1.0, generator)
        if precise or not missed:
            break
    return Cloud(state[:, :-2], estimate if precise or missed else log_evidence)


def continued(model: Model, cloud: Cloud, names: Sequence[str], plan: Plan, generator: np.random.Generator) -> Draws:
    """Chains that start from all over the cloud, and whose proposals it fixes."""
    chains, state, seen = plan.chains, _scored(model, cloud.points), [cloud.points]
    bells = Bells(cloud.points, generator)
    for _ in range(cloud.points.shape[1] // 3):  # more points make a closer proposal
        for _ in range(cloud.points.shape[1]):
            _sweep(model, state, bells, 1.0, generator)
            seen.append(state[:, :-2].copy())
        bells = Bells(np.concatenate(seen[:: -(len(seen) // 8 + 1)]), generator, refinements=6)
    state = state[generator.choice(len(state), chains)]
    offers = Offers(bells, lambda z: _scored(model, z), _TRIES, generator)

    def advance(steps: int) -> Array:
        kept = np.empty((chains, steps, cloud.points.shape[1]))
        for step in range(steps):
            offers.renew(state)
            _move_locally(model, state, bells, 1.0, generator)
            kept[:, step] = state[:, :-2]
        return kept

    return until_converged(advance, names, plan, "Metropolis–Hastings after tempering", plan.warmup_or(20))
