"""Hyperparameters that maximise the evidence: where to start, and the climb from there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.models.gp.kernel import Kernel
from bayes.models.gp.posterior import FLOOR, Dense, Points, Posterior

Solver = Callable[[Points, Kernel, float], Posterior]
_LENGTHS = 9
_NOISES = (0.02, 0.2, 0.7)  # as shares of y's sd
_PEAKS = 4
_MOST_STEPS = 150


@dataclass(frozen=True)
class Search:
    """A setting is the logs of the kernel's values and then of the noise. Those given as NaN are free.

    With `doubt`, each free log also has a normal prior of that sd about a usual value, for data too few to go by.
    """

    points: Points
    given: Kernel
    noise: float
    doubt: float = np.inf

    @cached_property
    def fixed(self) -> Array:
        return real(np.log(np.append(self.given.values, self.noise)))

    @cached_property
    def free(self) -> Array:
        return np.asarray(np.isnan(self.fixed))

    @cached_property
    def size(self) -> float:
        """The root mean square of y."""
        points = self.points
        return float(np.sqrt((points.counts @ points.y**2 + points.squares.sum()) / points.rows)) or 1.0

    @cached_property
    def spans(self) -> Array:
        spans = np.ptp(self.points.x, axis=0)
        return np.where(spans > 0, spans, 1)

    @cached_property
    def _gaps(self) -> Array:
        """Each input's usual step from one value to the next."""
        steps = (np.diff(np.unique(column)) for column in self.points.x.T)
        return real([np.median(step) if len(step) else 1 for step in steps])

    def _setting(self, amplitude: float | Array, length: Array, phase: float, period: Array, noise: float) -> Array:
        """`phase` is the lengthscale of a periodic term, which has no units."""
        kinds, periodic = self.given.kinds, self.given.periodic
        lengths = np.where(periodic[:, None], phase, length)
        kernel = Kernel.of(kinds, np.full(len(kinds), amplitude * self.size), lengths, period)
        return np.where(self.free, np.log(np.append(kernel.values, noise * self.size)), self.fixed)

    @cached_property
    def usual(self) -> Array:
        return self._setting(1, 0.25 * self.spans * np.sqrt(len(self.spans)), 1, self.spans, 0.05)

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        return (
            self._setting(1e-4, self._gaps / 20, 0.02, self._gaps * 2, 1e-6),
            self._setting(1e3, self.spans * 1e3, 100, self.spans * 10, 10),
        )

    def split(self, setting: Array) -> tuple[Kernel, float]:
        values = np.where(self.free, np.exp(setting), np.append(self.given.values, self.noise))
        return Kernel(self.given.kinds, values[:-1].reshape(self.given.values.shape)), float(values[-1])

    def score(self, setting: Array, points: Points, solver: Solver, sloped: bool = False) -> tuple[float, Array]:
        """The log evidence, apart from what no free value changes, and, if `sloped`, its gradient."""
        kernel, noise = self.split(setting)
        variance, slope = noise**2 + FLOOR * kernel.variance, np.zeros(len(setting))
        try:
            posterior = solver(points, kernel, variance)
        except np.linalg.LinAlgError:
            return -1e300, slope
        scatter, scatter_slope = points.scatter(variance) if self.free[-1] else (0.0, 0.0)
        away = np.where(self.free, setting - self.usual, 0) / self.doubt
        if sloped:
            by_kernel, by_variance = posterior.gradient()
            by_variance = 2 * (by_variance + scatter_slope) / variance
            by_kernel[:, 0] += by_variance * FLOOR * kernel.amplitudes**2
            slope = np.append(by_kernel, by_variance * noise**2) - away / self.doubt
        return float(posterior.log_evidence + scatter - away @ away / 2), slope

    def climb(self, start: Array, points: Points, solver: Solver, tolerance: float = 1e-5) -> tuple[float, Array]:
        """To the nearest peak, in units of roughly a standard error, without which L-BFGS-B first leaps to a bound.

        The more wiggles or cycles the data span, the sharper the peak is.
        """
        from scipy import optimize  # slow to import, and not needed when every value is given

        kernel, free = self.split(start)[0], self.free
        wiggles = np.clip((self.spans / kernel.lengthscales).prod(axis=1), 2, len(points))
        stiffness = np.outer(np.sqrt(np.where(kernel.periodic, 4, wiggles)), [1.5] + [3] * 2 * kernel.inputs)
        stiffness[:, 1 + kernel.inputs :] += self.spans / kernel.periods * np.sqrt(len(points))
        unit = 1 / np.append(stiffness, np.sqrt(2 * points.rows))[free]

        def filled(steps: Array) -> Array:
            setting = start.copy()
            setting[free] += steps * unit
            return setting

        def loss(steps: Array) -> tuple[float, Array]:
            value, slope = self.score(filled(steps), points, solver, sloped=True)
            return -value, -slope[free] * unit

        losses: list[float] = []

        def stop_when_level(intermediate_result: optimize.OptimizeResult) -> None:
            losses.append(intermediate_result.fun)
            if len(losses) > 2 and losses[-3] - losses[-1] < tolerance:
                raise StopIteration

        end = optimize.minimize(
            loss,
            np.zeros(len(unit)),
            method="L-BFGS-B",
            jac=True,
            bounds=optimize.Bounds(*((bound - start)[free] / unit for bound in self.bounds)),
            callback=stop_when_level,
            options={"gtol": np.sqrt(tolerance) / 2, "maxiter": _MOST_STEPS},
        )
        return -float(end.fun), filled(end.x)

    def peaks(self, points: Points, climbs: int) -> list[Array]:
        """The different peaks reached from the best of many starts on these few points, the highest first."""
        scored = []
        for family in self._starts(points):
            heights = [self.score(start, points, Dense)[0] for start in family]
            scored.append((max(heights), family[int(np.argmax(heights))]))
        scored.sort(key=lambda entry: -entry[0])
        reached = sorted((self.climb(start, points, Dense) for _, start in scored[:climbs]), key=lambda end: -end[0])
        found: list[Array] = []
        for _, setting in reached:
            if all(abs(setting - other)[self.free].max() > 0.02 for other in found):
                found.append(setting)
        return found

    def _starts(self, points: Points) -> list[list[Array]]:
        """Lengthscales from the points' spacing to their span, and likely periods; each with several noises."""
        terms, inputs = self.given.lengthscales.shape
        spans = np.where(np.ptp(points.x, axis=0) > 0, np.ptp(points.x, axis=0), 1)
        shares = np.geomspace(0.7 / len(points) ** (1 / inputs), 2 * np.sqrt(inputs), _LENGTHS)
        shapes = [(np.full(terms, terms**-0.5), np.full((terms, inputs), share)) for share in shares]
        generator = np.random.default_rng(0)
        if terms * inputs > 1:
            for _ in range(2 * _LENGTHS):
                shapes.append((generator.choice([0.2, 0.6, 1], terms), generator.choice(shares, (terms, inputs))))
        periods = [self.spans]
        if np.isnan(self.given.periods).any():
            each = real(
                [likely_periods(x, self.points.y, gap) for x, gap in zip(self.points.x.T, self._gaps, strict=True)]
            )
            count = int(self.given.periodic.sum())
            periods = [*each.T] if count == 1 else [generator.choice(each.T, count) for _ in range(4 * len(each.T))]
            # A family to a period, so that the climbs start from different ones.
            return [
                [
                    np.clip(self._setting(amplitude, share * spans, phase, period, noise), *self.bounds)
                    for amplitude, share in shapes[4 : _LENGTHS if terms > 1 else 5 : 2]
                    for phase, noise in ((0.5, 0.1), (1.5, 0.1), (1.0, 0.5))
                ]
                for period in periods
            ]
        return [
            [
                np.clip(self._setting(amplitude, share * spans, phase, periods[0], noise), *self.bounds)
                for noise in _NOISES
            ]
            for (amplitude, share), phase in zip(shapes, np.resize([1, 0.3, 3], len(shapes)), strict=True)
        ]


def likely_periods(x: Array, y: Array, gap: float) -> Array:
    """The periodogram's highest peaks, those that stand out most from a slow drift, and multiples of the highest."""
    span = float(np.ptp(x)) or 1.0
    cycles = int(np.clip(span / gap / 2, 2, 2**15))
    place = (x - x.min()) / span
    if len(x) > 10:
        powers = np.vander(2 * place - 1, 3)
        y = y - powers @ np.linalg.lstsq(powers, y)[0]
    cells, fineness = 8 * cycles, 16
    power = abs(np.fft.rfft(np.bincount(np.round(place * cells).astype(int), y), cells * fineness)) ** 2
    power = power[: cycles * fineness + 2]
    tops = np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:])) + 1
    if not len(tops):
        tops = np.array([fineness])
    highest, sharpest = (
        np.resize(tops[np.argsort(-height)], _PEAKS) for height in (power[tops], power[tops] * tops**2.0)
    )
    return real(span * fineness / np.concatenate([highest, sharpest, highest[0] / np.array([2, 3]), [fineness / 2]]))
