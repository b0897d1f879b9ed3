"""What is asked of a distribution, and the answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from bayes import progress
from bayes.distributions.arrays import Array, Numbers, floor, numbers, real, sqrt
from bayes.distributions.base import Univariate
from bayes.distributions.special import log1mexp

EventKind = Literal["above", "below", "between", "at_least", "at_most", "exactly"]
_CHUNK = 2000  # records summarised at a time, which bounds the memory of listing counts


@dataclass(frozen=True)
class Event:
    """A statement about X, such as X > x. A point may be an array, with a value for each record."""

    kind: EventKind
    points: tuple[Numbers, ...]

    def __getitem__(self, rows: Array | slice | list[int]) -> "Event":
        return Event(self.kind, tuple(x[rows] if np.size(x) > 1 else x for x in self.points))

    def log_chances(self, distribution: Univariate) -> tuple[Array, Array]:
        """The logs of the chances that it holds and that it does not."""
        x = numbers(self.points[0])
        if self.kind in ("above", "at_most"):
            below, above = distribution.log_tails(x)
            return (above, below) if self.kind == "above" else (below, above)
        below, above = distribution.log_tails(-floor(-x) - 1 if distribution.discrete else x)
        if self.kind in ("below", "at_least"):
            return (below, above) if self.kind == "below" else (above, below)
        end = numbers(self.points[-1])
        outside = np.logaddexp(below, distribution.log_tails(end)[1])
        inside = distribution.log_between(x, end)
        return inside, np.where(inside < -1, log1mexp(inside), outside)


@dataclass(frozen=True)
class Questions:
    level: Fraction = Fraction(95, 100)
    events: tuple[Event, ...] = ()
    quantiles: tuple[Fraction, ...] = ()

    @property
    def none_asked(self) -> bool:
        return not self.events and not self.quantiles

    def tails_at(self, x: Numbers) -> "Questions":
        """Both tails at x, in place of whatever was asked."""
        return Questions(self.level, (Event("above", (x,)), Event("below", (x,))))


@dataclass(frozen=True)
class Summary:
    """The answers, each worked out when first wanted. Records are on the first axis; improper ones get NaN."""

    distribution: Univariate
    questions: Questions

    def _moment(self, values: Array) -> Array:
        return np.where(self.distribution.proper, values, np.nan)

    def _chunks(self) -> Iterator[tuple[Array, Univariate]]:
        """The proper records, a few at a time."""
        wanted = np.flatnonzero(self.distribution.proper)
        for start in range(0, len(wanted), _CHUNK):
            progress.report("Summarising", start / len(wanted))
            rows = wanted[start : start + _CHUNK]
            yield rows, self.distribution if len(rows) == len(self.distribution) else self.distribution[rows]

    def _blank(self, *shape: int) -> Array:
        return np.full((len(self.distribution), *shape), np.nan)

    @cached_property
    def mean(self) -> Array:
        return self._moment(self.distribution.mean)

    @cached_property
    def mode(self) -> Array:
        modes = self._blank().astype(object) if len(self.distribution) <= _CHUNK else self._blank()
        for rows, part in self._chunks():
            modes[rows] = part.mode
        return modes

    @cached_property
    def variance(self) -> Array:
        return self._moment(self.distribution.variance)

    @cached_property
    def sd(self) -> Array:
        return sqrt(self.variance)

    @cached_property
    def _points(self) -> Array:
        level = self.questions.level
        p = np.array([Fraction(1, 2), (1 - level) / 2, (1 + level) / 2, *self.questions.quantiles])
        points = self._blank(len(p))
        for rows, part in self._chunks():
            points[rows] = part.quantile(p[:, None]).T
        return points

    @property
    def median(self) -> Array:
        return self._points[:, 0]

    @property
    def eti(self) -> Array:
        """[record, end]"""
        return self._points[:, 1:3]

    @property
    def quantiles(self) -> Array:
        """[record, quantile]"""
        return self._points[:, 3:]

    @cached_property
    def hdi(self) -> Array:
        """[record, piece, end]"""
        hdi = self._blank(1, 2)
        for rows, part in self._chunks():
            pieces = part.hdi(self.questions.level)
            if (more := pieces.shape[1] - hdi.shape[1]) > 0:
                hdi = np.concatenate([hdi, self._blank(more, 2)], axis=1)
            hdi[rows, : pieces.shape[1]] = pieces
        return hdi

    @cached_property
    def log_chances(self) -> Array:
        """[record, event, holds or not]"""
        chances = self._blank(len(self.questions.events), 2)
        for rows, part in self._chunks():
            for index, event in enumerate(self.questions.events):
                chances[rows, index] = np.transpose(event[rows].log_chances(part))
        return chances

    @property
    def log_odds(self) -> Array:
        return real(self.log_chances[..., 0] - self.log_chances[..., 1])

    def __getitem__(self, rows: Array | slice | list[int]) -> "Summary":
        events = tuple(event[rows] for event in self.questions.events)
        return Summary(self.distribution[rows], replace(self.questions, events=events))
