"""Covariance functions and their derivatives.

With r² = Σ((x − x′)/ℓ)² over the inputs, a term is amplitude² times

    rbf       exp(−r²/2)
    matern12  exp(−r)
    matern32  (1 + s) exp(−s),         s = √3·r
    matern52  (1 + s + s²/3) exp(−s),  s = √5·r
    periodic  exp(−2 Σ sin²(π(x − x′)/period)/ℓ²)
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayes.distributions.arrays import Array, real

_CELLS = 2**15  # worked on at a time, so that they stay in the cache
_FAR = 70.0  # e⁻⁷⁰ stands for anything smaller: subnormal numbers would slow the linear algebra many times over


def row_blocks(rows: int, width: int, cells: int = _CELLS) -> Iterator[slice]:
    step = max(cells // max(width, 1), 1)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


@dataclass(frozen=True)
class Kernel:
    """A sum of terms. `values` has a row for each: its amplitude, each input's lengthscale, each input's period."""

    kinds: tuple[str, ...]
    values: Array

    @classmethod
    def of(cls, kinds: tuple[str, ...], amplitudes: Array, lengthscales: Array, periods: Array) -> "Kernel":
        """From [term], [term, input] and [periodic term, input]."""
        every = np.ones(lengthscales.shape)
        every[np.equal(kinds, "periodic")] = periods
        return cls(kinds, np.column_stack([amplitudes, lengthscales, every]))

    @property
    def inputs(self) -> int:
        return int(self.values.shape[1] // 2)

    @property
    def periodic(self) -> Array:
        return np.array([kind == "periodic" for kind in self.kinds])

    @property
    def amplitudes(self) -> Array:
        return self.values[:, 0]

    @property
    def lengthscales(self) -> Array:
        return self.values[:, 1 : 1 + self.inputs]

    @property
    def periods(self) -> Array:
        return self.values[:, 1 + self.inputs :]

    @property
    def variance(self) -> float:
        """k(x, x)."""
        return float(self.amplitudes @ self.amplitudes)

    def shortened(self, factor: float) -> "Kernel":
        return Kernel.of(self.kinds, self.amplitudes, self.lengthscales * factor, self.periods[self.periodic])

    def __call__(self, a: Array, b: Array) -> Array:
        """The covariances of points given as [point, input]."""
        matrix = np.zeros((len(a), len(b)))
        for rows in row_blocks(len(a), len(b)):
            for term, kind in enumerate(self.kinds):
                squares = self._squares(term, a[rows], b)
                matrix[rows] += self.amplitudes[term] ** 2 * _profile(kind, sum(squares[1:], squares[0]))[0]
        return matrix

    def gradient(self, a: Array, b: Array, weights: Array) -> Array:
        """Of Σ weights·k(a, b), by the log of each of `values`."""
        total = np.zeros(self.values.shape)
        for rows in row_blocks(len(a), len(b)):
            for term, kind in enumerate(self.kinds):
                squares = self._squares(term, a[rows], b)
                height, slope = _profile(kind, sum(squares[1:], squares[0]), sloped=True)
                pull = weights[rows] * slope
                total[term, 0] += 2 * _inner(weights[rows], height)
                for axis, square in enumerate(squares):
                    total[term, 1 + axis] += _inner(pull, square)
                    if kind == "periodic":
                        own, other = (2 * np.pi / self.periods[term, axis] * x for x in _near_0(a[rows], b, axis))
                        turn = np.subtract.outer(own, other) * _sines(own, other)
                        total[term, 1 + self.inputs + axis] += _inner(pull, turn) / self.lengthscales[term, axis] ** 2
        return real(total * self.amplitudes[:, None] ** 2)

    def _squares(self, term: int, a: Array, b: Array) -> list[Array]:
        """Each input's share of r². A periodic term is an rbf of the chord between two phases."""
        squares = []
        for axis, length in enumerate(self.lengthscales[term]):
            own, other = _near_0(a, b, axis)
            if self.kinds[term] == "periodic":
                rate = np.pi / self.periods[term, axis]
                gap = _sines(own * rate, other * rate) * (2 / length)
            else:
                gap = np.subtract.outer(own / length, other / length)
            squares.append(np.square(gap, out=gap))
        return squares


def _near_0(a: Array, b: Array, axis: int) -> tuple[Array, Array]:
    """One input of each, less a common offset that would cost digits."""
    return a[:, axis] - b[0, axis], b[:, axis] - b[0, axis]


def _sines(a: Array, b: Array) -> Array:
    """sin(a − b) for every pair, from the sines of each alone."""
    return real(np.array([np.sin(a), -np.cos(a)]).T @ np.array([np.cos(b), np.sin(b)]))


def _inner(a: Array, b: Array) -> float:
    return float(np.einsum("ij,ij->", a, b))


def _profile(kind: str, square: Array, sloped: bool = False) -> tuple[Array, Array]:
    """The correlation at r², and, if `sloped`, −2 times its derivative by r²."""
    if kind in ("rbf", "periodic"):
        height = np.exp(np.maximum(-0.5 * square, -_FAR))
        return height, height
    s = np.minimum(np.sqrt(square * {"matern12": 1, "matern32": 3, "matern52": 5}[kind]), _FAR)
    decay = np.exp(-s)
    if kind == "matern12":
        return decay, decay / np.maximum(s, 1e-100) if sloped else decay
    if kind == "matern32":
        return (1 + s) * decay, 3 * decay if sloped else decay
    return (1 + s * (1 + s / 3)) * decay, 5 / 3 * (1 + s) * decay if sloped else decay
