"""The few things a report is made of. All text is plain: each writer escapes it for its own format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

Points = Any  # an array or a list of floats; those that are not finite are left out


@dataclass(frozen=True)
class Heading:
    text: str
    major: bool = False  # over a whole result, in a document of several


@dataclass(frozen=True)
class Note:
    """Sentences, each kept on a line of its own."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Formula:
    """Mathematics in plain text, a line each: 4/13, θ^(5 − 1), ∫_0.5^1, √(2π)."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Diagram:
    """Lines whose spacing matters, shown as they are. Keep them to ASCII and to 38 columns."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Table:
    """The first column labels the rows. `omitted` counts the rows left out at the end."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    omitted: int = 0


@dataclass(frozen=True)
class Series:
    """A `line` is the main curve, `dots` a lesser one, `shade` and `stems` fill down to 0, `points` stand alone,
    and a `mark` flags places on the x axis. Series of one kind are told apart by `variant`."""

    label: str
    x: Points
    y: Points
    kind: Literal["line", "dots", "shade", "stems", "points", "mark"] = "line"
    variant: int = 0


@dataclass(frozen=True)
class Plot:
    """Later series are drawn over earlier ones. A range left out is that of the points."""

    x_label: str
    y_label: str
    series: Sequence[Series]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    whole_x: bool = False  # ticks only at whole numbers
    height: int = 12


@dataclass(frozen=True)
class Bars:
    """For each name, a bar from 0 for each series; the last series is the main one."""

    names: Sequence[str]
    series: dict[str, Points]
    x_label: str


@dataclass(frozen=True)
class Intervals:
    """For each name, an interval and a point in it, on one axis; `marked` is a reference value, such as 0."""

    names: Sequence[str]
    low: Points
    centre: Points
    high: Points
    x_label: str
    marked: float | None = None


Picture = Plot | Bars | Intervals
Block = Heading | Note | Formula | Diagram | Table | Picture


@dataclass(frozen=True)
class Step:
    """One step of a worked solution."""

    title: str
    blocks: Sequence[Note | Formula | Diagram | Table]
