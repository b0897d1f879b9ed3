"""Ranges and tick marks."""

import math

from bayes.report.style import Style


def widened(low: float, high: float) -> tuple[float, float]:
    """The range, or one around it if it is too short to draw."""
    if high - low > max(abs(low), abs(high)) * 1e-13 + 1e-300:
        return low, high
    reach = abs(low) * 1e-3 if abs(low) > 1e-290 else 1.0
    return low - reach, high + reach


def ticks(low: float, high: float, room: int, whole: bool = False, spacing: int | None = None) -> dict[float, str]:
    """Round numbers' labels, by position from 0 to 1: as many as this many cells hold with ease."""
    unit = 10.0 ** math.floor(math.log10(high - low) - 1)
    found: dict[float, str] = {}
    for step in (unit * factor for factor in (1, 2, 5, 10, 20, 50) if unit * factor >= whole):
        values = [k * step for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
        if len(values) < 2 <= len(found):  # one tick would show no scale
            return {at: found[at] for at in (min(found), max(found))}
        found = {min(max((x - low) / (high - low), 0), 1): _label(x) for x in values}
        if step / (high - low) * room >= (spacing or max(map(len, found.values())) + 5):
            break
    return found


def _label(x: float) -> str:
    mantissa = f"{abs(x):.14e}".split("e")[0].rstrip("0")
    return Style(max(len(mantissa) - 1, 1)).number(float(f"{x:.14e}"))
