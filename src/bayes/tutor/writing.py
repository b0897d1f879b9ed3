"""The means to write a worked step."""

import re
from typing import Any

from bayes.report.blocks import Formula, Note, Step
from bayes.report.style import Style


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
