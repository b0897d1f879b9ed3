"""What a conjugate family adds to the worked solution and to the slips, and the means to write them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from bayes.conjugate.analysis import Analysis
from bayes.distributions.arrays import Array
from bayes.distributions.base import Univariate
from bayes.inputs.observations import Observed
from bayes.report.blocks import Formula, Note, Step
from bayes.report.style import Style

Problem = Analysis[Any, Any]
Change = tuple[str, str, Callable[[Problem], Problem]]  # a slip's name, its words, and what it does to a problem


def step(title: str, words: str, *formulas: str) -> Step:
    return Step(title, [*[Note([words])] * bool(words), *[Formula(list(map(_tidied, formulas)))] * bool(formulas)])


def _tidied(formula: str) -> str:
    """Without a stage that repeats the one before, or brackets that a fraction in a sum does not need."""
    formula = re.sub(r"(?:(?<=[+−=] )|(?<=[(\[]))\((\d+/\d+)\)(?= [+−=≈] |[)\]]|$)", r"\1", formula)
    return re.sub(r"( = \S+)\1(?= |$)", r"\1", formula)


def operand(style: Style, value: Any) -> str:
    """A number fit to stand beside any operator."""
    text = style.given(value)
    return f"({text})" if "/" in text or text.startswith("-") else text


def result(style: Style, value: Any, spread: Any = None) -> str:
    """The end of a calculation: "= 4/13 ≈ 0.3077", or "≈ 0.1179"."""
    text = style.exact(value, spread)
    whole = (
        "/" in text or not text[-1].isdigit() or (" " not in text and abs(float(text) - value) <= 1e-15 * abs(value))
    )
    return f"{'=' if whole else '≈'} {text}"


def with_data(problem: Problem, **statistics: Array) -> Problem:
    return replace(problem, data=replace(problem.data, **statistics))


def with_priors(problem: Problem, change: Callable[[Any], Any]) -> Problem:
    return replace(problem, priors=list(map(change, problem.priors)))


def with_posteriors(problem: Problem, change: Callable[[Any], Any]) -> Problem:
    return overridden(problem, posteriors=list(map(change, problem.posteriors)))


def overridden(problem: Problem, **values: Any) -> Problem:
    """A copy in which these intermediate values are already settled."""
    copy = replace(problem)
    vars(copy).update(values)
    return copy


@dataclass(frozen=True)
class Working:
    """One problem with one prior, and its numbers as text."""

    problem: Problem
    observed: Observed[Any]
    style: Style

    def numbers(self, *columns: Array) -> list[str]:
        return [operand(self.style, column[0]) for column in columns]

    def summed(self, term: Callable[[str], str], total: Array) -> str:
        """ "8 + 12 + 10 = 30" for a few observations; the total alone for many."""
        values, ending = self.observed.few, result(self.style, total[0])
        if values is None or len(values) < 2:
            return ending
        return f"= {' + '.join(term(operand(self.style, value)) for value in values)} {ending}"


class Lesson(ABC):
    formulas: ClassVar[dict[str, str]] = {}  # of the posterior's mean and mode
    unknowns: ClassVar[str] = ""  # if there is more than the one parameter that is reported

    @abstractmethod
    def derivation(self, working: Working) -> Iterator[Step]:
        """From the likelihood to the posterior's family."""

    @abstractmethod
    def moments(self, working: Working) -> Step: ...

    @abstractmethod
    def prediction(self, working: Working, n: str) -> str:
        """The formula for the predictive mean, with the numbers put in."""

    @abstractmethod
    def plug_in(self, problem: Problem, estimate: Array) -> Iterator[Univariate]:
        """The next data's distribution, were the parameter known to be this."""

    @abstractmethod
    def changes(self, problem: Problem) -> Iterator[Change]:
        """The slips that are this family's own."""
