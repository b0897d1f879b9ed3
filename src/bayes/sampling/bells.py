"""A proposal in the shape of a cloud of points, however bent or broken that is, and chains that use it.

A state is [chain, column]: the coordinates, and then columns whose sum is the log density.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.distributions.special import log_sum
from bayes.sampling.acceptance import independent_moves

_CLUSTER_SIZE, _DF = 120, 8
_CELLS = 2**16  # worked on at a time, so that they stay in the cache
_BATCH = 4000  # proposals scored at once


class Bells:
    """A mixture of Student t distributions, one for each cluster of some points."""

    def __init__(
        self,
        points: Array,
        generator: np.random.Generator,
        refinements: int = 1,
        most: int = 0,
        extra: Sequence[Array] = (),
    ) -> None:
        """k-means into at `most` so many clusters, and then each point goes to the cluster under which it is likeliest.

        `extra` groups of points share a further quarter of the weight.
        """
        self._centre, self._unit = points.mean(axis=0), points.std(axis=0) + 1e-150
        self.size, x = points.shape[1], (points - self._centre) / self._unit
        centres = x[generator.choice(len(x), min(len(x) // _CLUSTER_SIZE, most or 3 * x.shape[1]), replace=False)]
        for _ in range(3):
            labels = (x @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
            centres = real([x[labels == label].mean(axis=0) for label in np.unique(labels)])
        for _ in range(refinements):
            self._fit(x, labels)
            labels = self._log_parts(points).argmax(axis=0)
        self._fit(x, labels, [(each - self._centre) / self._unit for each in extra])

    def _fit(self, x: Array, labels: Array, extra: Sequence[Array] = ()) -> None:
        """A last component covers them all, for the sake of the points between clusters."""
        clusters = [x[labels == label] for label in np.flatnonzero(np.bincount(labels) > 3 * x.shape[1])]
        sizes = real([*map(len, clusters), *(len(x) / 3 / len(extra) for _ in extra), len(x) / 10])
        clusters += [*extra, x]
        self._weights, self._means = sizes / sizes.sum(), real([cluster.mean(axis=0) for cluster in clusters])
        apart = [cluster - mean for cluster, mean in zip(clusters, self._means, strict=True)]
        spreads, ridge = real([each.T @ each / len(each) for each in apart]), np.eye(x.shape[1])
        self._roots = np.linalg.cholesky(spreads * (1 + 1e-6 * ridge) + 1e-13 * ridge)
        self._inverses = np.linalg.inv(self._roots)
        self._heights = np.log(self._weights) - np.log(self._roots.diagonal(axis1=1, axis2=2)).sum(axis=1)

    def step(self, count: int, generator: np.random.Generator, which: Array | None = None) -> Array:
        """A normal step with the shape of one of the clusters."""
        which = generator.integers(len(self._weights), size=count) if which is None else which
        noise = generator.standard_normal((count, len(self._unit)))
        return real(np.einsum("nij,nj->ni", self._roots[which], noise) * self._unit)

    def draw(self, count: int, generator: np.random.Generator) -> Array:
        which = generator.choice(len(self._weights), count, p=self._weights)
        stretch = np.sqrt(_DF / generator.chisquare(_DF, (count, 1)))
        return real(self._centre + self._means[which] * self._unit + stretch * self.step(count, generator, which))

    def _log_parts(self, z: Array) -> Array:
        """[cluster, point]. One product whitens the points for all the clusters."""
        clusters, size = self._means.shape
        whitened = (self._inverses.reshape(-1, size) @ ((z - self._centre) / self._unit).T).reshape(clusters, size, -1)
        whitened -= self._inverses @ self._means[:, :, None]
        squares = np.einsum("cin,cin->cn", whitened, whitened)
        return real(self._heights[:, None] - (_DF + z.shape[1]) / 2 * np.log1p(squares / _DF))

    def log_density(self, z: Array) -> Array:
        size = z.shape[1]
        peak = math.lgamma((_DF + size) / 2) - math.lgamma(_DF / 2) - size / 2 * math.log(_DF * math.pi)
        blocks = np.array_split(z, len(z) * self._means.size // _CELLS + 1)
        return real(
            np.concatenate([log_sum(self._log_parts(block)) for block in blocks]) + peak - np.log(self._unit).sum()
        )


class Offers:
    """Metropolis–Hastings steps whose proposals do not depend on the state, and so are scored in batches."""

    def __init__(
        self, bells: Bells, scored: Callable[[Array], Array], tries: int, generator: np.random.Generator
    ) -> None:
        self._bells, self._scored, self._tries, self._generator = bells, scored, tries, generator
        self._waiting: list[tuple[Array, list[list[float]], list[list[float]]]] = []

    def _weights(self, state: Array) -> Array:
        size = self._bells.size
        return real(state[:, size:].sum(axis=1) - self._bells.log_density(state[:, :size]))

    def renew(self, state: Array) -> None:
        """Make `tries` steps in each chain, in place."""
        if not self._waiting:
            shape = (_BATCH // (len(state) * self._tries) + 1, len(state), self._tries)
            new = self._scored(self._bells.draw(math.prod(shape), self._generator))
            weights = self._weights(new).reshape(shape)
            bars = weights + self._generator.standard_exponential(shape)
            self._waiting = list(zip(new.reshape(*shape, -1), weights.tolist(), bars.tolist(), strict=True))
        offered, offered_weights, offered_bars = self._waiting.pop()
        for chain, held in enumerate(self._weights(state).tolist()):
            if taken := independent_moves(held, offered_weights[chain], offered_bars[chain]):
                state[chain] = offered[chain, taken[-1]]
