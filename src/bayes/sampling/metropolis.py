"""Metropolis–Hastings, whole or a coordinate at a time, for a density without a gradient."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.sampling.bounds import Bounds
from bayes.sampling.chains import Chains
from bayes.sampling.draws import Draws
from bayes.sampling.proposals import Proposal, tune
from bayes.sampling.running import Plan
from bayes.sampling.survey import Survey
from bayes.sampling.tails import Compressed
from bayes.sampling.walkers import Move, Walkers, dispersed

_FIXED_WARMUP = 1000
_FURTHEST, _FURTHEST_BOUNDED = 500, 3  # times the usual reach; a bounded coordinate is a log already
_LOST = 1e30


@dataclass(frozen=True)
class Problem:
    """The log density takes [point, parameter]. Where it is NaN or +inf, a point is taken to be impossible."""

    log_density: Callable[[Array], Array]
    rounding: Callable[[Array], Array]  # the error that it may have
    names: Sequence[str]
    start: Array
    bounds: Bounds
    cost: int = 1  # the terms in one evaluation

    def effort(self, by_coordinate: bool) -> tuple[int, int]:
        """The draws before the first look, and the cap: fewer of each where a draw costs more."""
        work = (self.cost + 500) * (len(self.names) if by_coordinate else 1)
        return int(np.clip(10**7 // work, 4000, 16_000)), int(np.clip(8 * 10**8 // work, 60_000, 400_000))


@dataclass(frozen=True)
class Walk:
    draws: Draws
    proposal: Proposal
    first_moves: Sequence[Move]  # of the first chain, once the proposal is fixed
    undefined: Array | None  # a point at which the density was NaN, if one was met
    compressed: bool  # whether heavy tails were drawn in by a change of variables
    survey: Survey | None  # whose independent proposals followed each step


def random_walk(problem: Problem, plan: Plan, by_coordinate: bool = False, step: float | None = None) -> Walk:
    """A `step` is the proposal's sd in the parameters' own units: nothing is then tuned or transformed."""
    rng, size, bounds = plan.generator(), len(problem.names), problem.bounds
    plain = bounds if step is None else Bounds.none(size)
    change: Bounds | Compressed = plain
    fenced, undefined = bool(bounds.bounded.any()), list[Array]()

    def log_density(z: Array) -> Array:
        x, jacobian = change.values(z)
        logs = problem.log_density(x) + jacobian
        if fenced or change is not plain:
            logs = np.where(bounds.hold(x), logs, -np.inf)
        if not logs.max() < np.inf:
            undefined[:] = undefined or list(x[np.isnan(logs)][:1])
            logs = np.where(logs < np.inf, logs, -np.inf)
        return logs

    def wary_density(z: Array) -> Array:
        """Far out, cancellation can make a false peak. Scouts keep off such ground, unless they must start on it."""
        logs = log_density(z)
        return logs if shaky_start else np.where(_shaky(problem, change.values(z)[0], logs), -np.inf, logs)

    def lost() -> bool:
        return bool((abs(change.values(walkers.points)[0]) > _LOST * (1 + abs(problem.start))).any())

    start = plain.coordinates(problem.start)
    reach = np.where(plain.bounded, 4, 20 + 3 * abs(start))
    if step is None:
        scouts = max(plan.chains, int(np.clip(16_000 // problem.cost, 6, 64)))
        reaches = _stretched(reach, np.where(plain.bounded, _FURTHEST_BOUNDED, _FURTHEST), scouts, rng)
        shaky_start = _shaky(problem, problem.start[None], log_density(start[None]))[0]
        starts = dispersed(wary_density, start, reaches, scouts, rng)
        walkers = Walkers(log_density, starts, rng)
        proposal, warmup = tune(walkers, wary_density, problem.cost, plan.chains, by_coordinate, plan.warmup)
        if not lost() and (compressed := Compressed.if_needed(plain, walkers, proposal, wary_density)):
            change = compressed  # and that was a pilot run
            walkers = Walkers(log_density, compressed.compress(starts), rng)
            proposal, warmup = tune(walkers, wary_density, problem.cost, plan.chains, by_coordinate, plan.warmup)
    else:
        warmup = plan.warmup_or(_FIXED_WARMUP)
        reach = np.minimum(reach, step * max(warmup / 20 / size, 2))  # no further than warm-up can bring them back
        walkers = Walkers(log_density, dispersed(log_density, start, reach, plan.chains, rng), rng)
        proposal = Proposal(step * np.eye(size), by_coordinate)
    if lost():
        plan = replace(plan, most=plan.first)  # more draws would only take them further
    else:
        undefined.clear()  # what only a scout met does not bear on the draws
    chains = Chains(walkers, proposal, lambda z: change.values(z)[0], problem.names, problem.cost)
    if step is not None:
        draws = chains.run(plan, warmup)
    elif by_coordinate or plan.warmup is not None or lost():
        draws = chains.run(plan)
    else:
        draws = chains.run_or_survey(plan, lambda pilot: lost() or bool(bounds.escaping(pilot.flat).any()))
        warmup += draws.warmup
    escaped = [name for name, gone in zip(problem.names, bounds.escaping(draws.flat), strict=True) if gone]
    draws = draws.described(warmup=warmup, escaped=escaped)
    moves = [
        replace(move, current=real(change.values(move.current)[0]), proposed=real(change.values(move.proposed)[0]))
        for move in walkers.record
    ]
    return Walk(draws, proposal, moves, undefined[0] if undefined else None, change is not plain, chains.survey)


def _shaky(problem: Problem, x: Array, logs: Array) -> Array:
    return np.asarray(problem.rounding(x) > 0.1 + 1e-6 * abs(logs))


def _stretched(reach: Array, furthest: Array, count: int, rng: "np.random.Generator") -> Array:
    """[scout, coordinate]: a third of the scouts go further, evenly in the log, to look for distant peaks."""
    powers = np.maximum(np.linspace(-2, 1, count - 1), 0)
    return real(reach * furthest ** rng.permutation(powers)[:, None])
