"""A slip is the same calculation with one thing changed, or the right result read in the wrong place."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from bayes.report.blocks import Step
from bayes.report.style import Style
from bayes.report.tree import Keys, at, plain_tree

Tree = dict[str, Any]
_EVENTS = ("above", "below", "between", "at_least", "at_most", "exactly")
_SPREADS = {"sd": 0.5, "variance": 1, "precision": -1}  # each as a power of the variance
_INTERVALS = {"eti": "equal-tailed", "hdi": "highest-density"}


@dataclass(frozen=True)
class Slip:
    name: str
    says: str  # follows the answer given, as in "4/13 is the mode"
    value: Any


Slips = Callable[[Tree, Keys], Iterable[Slip]]  # from the right result and a place in it, what slips give there


@dataclass(frozen=True)
class Tutor:
    """What a command offers to --explain and --check."""

    steps: Callable[[Style], Iterable[Step]]
    slips: Slips = lambda tree, keys: ()
    places: tuple[str, ...] = ()  # where a name such as `p` is looked for first
    formulas: Mapping[Keys, str] = field(default_factory=dict)
    entry: str = ""  # the value that is meant when a list's entry is named alone


def reruns(changed: Callable[[], Iterable[tuple[str, str, Callable[[], Tree]]]]) -> Slips:
    """From each slip's name, its words, and the result it leads to; each is worked out once, if ever."""

    @cache
    def results() -> list[tuple[str, str, Tree]]:
        return [(name, says, plain_tree(build())) for name, says, build in changed()]

    return lambda tree, keys: (Slip(name, says, at(result, keys)) for name, says, result in results())


def together(*sources: Slips) -> Slips:
    return lambda tree, keys: (slip for source in sources for slip in source(tree, keys))


def renamed(keys: Keys, old: str, *new: str | int) -> Keys:
    """The same place, with the last `old` key replaced."""
    index = len(keys) - 1 - keys[::-1].index(old)
    return (*keys[:index], *new, *keys[index + 1 :])


def last_name(keys: Keys) -> str:
    return next(key for key in reversed(keys) if isinstance(key, str))


def each(f: Callable[[float], float], value: Any) -> Any:
    """Applied to a number or through a list; None where it cannot be."""
    if isinstance(value, list):
        return [each(f, entry) for entry in value]
    try:
        return f(value)
    except (TypeError, ArithmeticError):
        return None


def misread_spreads(own: str, value: Any) -> Iterator[Slip]:
    """The sd, the variance or the precision, given in place of its `own` kind."""
    for other, power in _SPREADS.items():
        if other != own:
            yield Slip("spread-confused", f"is the {other}", each(lambda x: x ** (power / _SPREADS[own]), value))  # noqa: B023


def mistaken_spreads(kind: str) -> Iterator[tuple[str, float]]:
    """For a spread typed as this kind, each other kind and the power that taking it so raises the variance to."""
    return ((other, _SPREADS[kind] / power) for other, power in _SPREADS.items() if other != kind)


def misreadings(tree: Tree, keys: Keys) -> Iterator[Slip]:
    """Of any distribution's summary."""
    name, value = last_name(keys), at(tree, keys)
    if name in ("mean", "mode"):
        other = "mode" if name == "mean" else "mean"
        yield Slip("mean-mode-swapped", f"is the {other}", at(tree, renamed(keys, name, other)))
    if name in ("rate", "scale"):
        yield Slip(
            "rate-scale-swapped",
            f"is the {'scale' if name == 'rate' else 'rate'}",
            at(tree, renamed(keys, name, "scale" if name == "rate" else "rate")),
        )
    if name in _SPREADS and "data" not in keys:
        yield from misread_spreads(name, value)
    if name == "p" and set(keys) & set(_EVENTS):
        yield Slip("wrong-tail", "is the chance of the opposite", each(lambda p: 1 - p, value))
    if name in _INTERVALS:
        if name == "eti":
            other, place = "hdi", renamed(keys, name, "hdi", 0)
        else:
            index = keys.index("hdi")
            other, place = "eti", (*keys[:index], "eti", *keys[index + 2 :])
        yield Slip("interval-kind", f"is from the {_INTERVALS[other]} interval", at(tree, place))
    if name in ("bayes_factor", "bf01", "bf10"):
        yield Slip("ratio-inverted", "is the factor the other way round", each(lambda x: 1 / x, value))
