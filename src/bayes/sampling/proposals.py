"""The random walk's proposal, and the warm-up that tunes it."""

from dataclasses import dataclass

import numpy as np

from bayes import progress
from bayes.distributions.arrays import Array, real
from bayes.sampling.scouting import SWEEPS, climb, plausible, recruit, spread_out
from bayes.sampling.tuning import StepTuner, matrix_power
from bayes.sampling.walkers import LogDensity, Walkers

_MOST_WINDOWS = 25
_THINNEST = 1e10  # a ridge's length over its width
_BATCH = 5  # steps between two changes of the step size


@dataclass(frozen=True)
class Proposal:
    """A normal increment, z @ root; or now and then the gap between two `landmarks`, which can cross between modes.

    Both are symmetric. A proposal `by_coordinate` changes one coordinate at a time, in turn.
    """

    root: Array
    by_coordinate: bool
    landmarks: Array | None = None

    @property
    def sweep(self) -> int:
        """The steps that make one draw."""
        return len(self.root) if self.by_coordinate else 1

    def increments(self, draws: int, chains: int, rng: "np.random.Generator") -> Array:
        """[step, chain, coordinate], with `sweep` steps for each draw."""
        size = len(self.root)
        whole = rng.standard_normal((draws, chains, size)) @ self.root
        if self.landmarks is not None:
            ends = self.landmarks[rng.integers(len(self.landmarks), size=(2, draws, chains))]
            whole = np.where(rng.random((draws, chains, 1)) < 0.3, ends[0] - ends[1] + whole / 100, whole)
        if not self.by_coordinate:
            return real(whole)
        return real((whole[:, None] * np.eye(size)[:, None]).reshape(-1, chains, size))


def tune(
    walkers: Walkers, wary: LogDensity, cost: int, chains: int, by_coordinate: bool, warmup: int | None
) -> tuple[Proposal, int]:
    """Warm up, and keep `chains` of the walkers, as far apart as can be. Returns the proposal and the steps taken.

    Walkers first climb by coordinates, on the `wary` density, each finding its own scales. Then a shared covariance
    is fitted, window by window, until it settles; or for exactly `warmup` steps in all, if that is given.
    """
    size = walkers.points.shape[1]
    taken = SWEEPS if warmup is None else min(SWEEPS, warmup // 2)
    scouts = Walkers(wary, walkers.points, walkers.rng)
    steps = climb(scouts, taken, np.maximum(abs(scouts.points - scouts.points[0]) / 20, 1))
    if taken == SWEEPS:
        recruit(scouts, walkers.log_density, steps, cost)
    root = np.diag(steps / size**0.5)
    walkers.points, walkers.logs, path = scouts.points, scouts.logs, scouts.points[None]
    window, calm = 10 * (8 + size), 0
    while (taken < warmup) if warmup is not None else (calm < 2 and taken < _MOST_WINDOWS * window):
        progress.report("Warming up")
        _drop_stragglers(walkers)
        length, best = window if warmup is None else min(window, warmup - taken), walkers.logs.max()
        path, step = _window(walkers, root, length)
        taken += length
        root, change = _refitted(root * step, path)
        calm = calm + 1 if change < 1.5 and walkers.logs.max() < best + 3 + size else 0
    _drop_stragglers(walkers)
    within = np.linalg.solve(root.T, (walkers.points - walkers.points.mean(axis=0)).T) * (2.38 / size**0.5)
    landmarks = None
    if within.std(axis=1).max() > 2:  # the walkers are further apart than any of them wanders
        landmarks = np.vstack([walkers.points, *path[-20::4, plausible(walkers)]])
    walkers.keep(spread_out(within.T, chains))
    if by_coordinate:  # each coordinate's sd given the others
        root = np.diag(size**0.5 / np.linalg.norm(np.linalg.inv(root), axis=1))
    return Proposal(root, by_coordinate, landmarks), taken


def _window(walkers: Walkers, root: Array, length: int) -> tuple[Array, float]:
    """Returns the path, and the factor on the proposal that gave the best rate of acceptance."""
    count, size = walkers.points.shape
    tuner, paths, rng = StepTuner(1, 0.234 + 0.206 / size, 3), [], walkers.rng
    for start in range(0, length, _BATCH):
        increments = tuner.step * rng.standard_normal((min(_BATCH, length - start), count, size)) @ root
        if size > 1 and len(increments) > 1:  # the gaps between walkers soon show a long, thin ridge
            gaps = walkers.points[rng.permutation(count)] - walkers.points[rng.permutation(count)]
            increments[-1] += gaps * 10 ** rng.uniform(-1.5, 0, (count, 1))
        path, moved = walkers.walk(increments)
        tuner.update(moved[: _BATCH - 1].mean())
        paths.append(path)
    return np.concatenate(paths), float(tuner.step)


def _refitted(root: Array, path: Array) -> tuple[Array, float]:
    """The proposal in the shape of the walkers' own wandering, and the greatest factor by which it changed."""
    length, count, size = path.shape
    z = np.linalg.solve(root.T, (path - path.mean(axis=0)).reshape(-1, size).T)
    spread = np.linalg.norm(z.reshape(size, length, count), axis=(0, 1))
    z = z * np.tile(np.minimum(1, 1.5 * np.median(spread) / (spread + 1e-300)), length)  # one far out in a tail
    covariance = z @ z.T / (length * count)
    if not 0 < (volume := covariance.trace() / size) < 1e200:
        return root, np.inf
    shape = matrix_power(covariance / volume + 3 * size**2 / (length * count) * np.eye(size), 0.5)
    scales = np.linalg.eigvalsh(shape)
    # Its size stays that which was tuned, as the narrow directions decide what is accepted.
    shape = shape * np.sqrt(np.mean(scales**-2.0)) ** 0.5 / np.sqrt(np.mean(scales**2.0)) ** 0.5
    refitted = shape @ root
    if not np.linalg.cond(refitted / abs(refitted).max(axis=0)) < _THINNEST:  # a ridge with no end
        return root, np.inf
    return refitted / max(1, abs(refitted).max() / 1e100), float(np.sqrt(scales[-1] / scales[0]))


def _drop_stragglers(walkers: Walkers) -> None:
    """A walker on a peak too low to hold any mass joins one of the others."""
    kept = plausible(walkers)
    walkers.keep(np.where(kept, np.arange(len(kept)), walkers.rng.choice(np.flatnonzero(kept), len(kept))))
