"""Plain text and plain-text formulas as LaTeX."""

import re

from bayes.report.terminal import GREEK

_SYMBOLS = {
    **{letter: f"\\{name} " for letter, name in GREEK.items()},
    **{"→": r"\to ", "≈": r"\approx ", "≤": r"\le ", "≥": r"\ge ", "×": r"\times ", "·": r"\cdot ", "−": "-"},
    **{"∝": r"\propto ", "∫": r"\int ", "Σ": r"\sum ", "Π": r"\prod ", "∞": r"\infty ", "|": r"\mid "},
    **{"…": r"\dots ", "%": r"\%", "²": "^{2}"},
}
_OPERAND = r"\((?:[^()]|\([^()]*\))*\)|-?[\w.∞]+"


def _bare(operand: str) -> str:
    return operand[1:-1] if operand.startswith("(") else operand


def formula(text: str) -> str:
    """A line of a Formula block, for math mode."""
    text = re.sub(r"(?<![\w.])(\d[\d.]*)e(-?\d+)", r"\1 × 10^\2", text)
    text = re.sub(rf"([_^])({_OPERAND})", lambda found: f"{found[1]}{{{_bare(found[2])}}}", text)
    text = re.sub(
        rf"(?<![\w.)}}])({_OPERAND})/({_OPERAND})(?![(^²])",
        lambda found: f"\\frac{{{_bare(found[1])}}}{{{_bare(found[2])}}}",
        text,
    )
    text = re.sub(r"(?<![\\A-Za-z])[A-Za-z]{2,}(?: [A-Za-z]{2,})*", lambda found: f"\\text{{{found[0]}}}", text)
    return text.translate(str.maketrans(_SYMBOLS))
