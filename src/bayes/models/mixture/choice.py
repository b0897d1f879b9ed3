"""The mixture with the lowest BIC, of those with the numbers of components asked for."""

from dataclasses import dataclass

import numpy as np

from bayes.errors import InputError
from bayes.models.mixture.likelihood import Fit
from bayes.models.mixture.points import Points
from bayes.models.mixture.search import Candidate, search

USUAL_MOST = 5


@dataclass(frozen=True)
class Choice:
    points: Points
    candidates: list[Candidate]
    best: Candidate
    fit: Fit
    most: int  # components asked for, which may be more than the values allow


def choose(points: Points, exactly: int | None, most: int | None, df: float | None, seed: int) -> Choice:
    """A component needs two distinct values to have a spread."""
    distinct, asked = len(points), exactly or most or USUAL_MOST
    if distinct < max(2 * (exactly or 1), most or 0):
        flag = f"--components {exactly}: " if exactly else f"--max-components {most}: " if most else ""
        remedy = f"Ask for at most {distinct // 2}, or give more data." if distinct > 1 else "Give data that vary."
        raise InputError(
            f"{flag}{'the' if flag else 'The'} data have only {distinct} distinct value{'s' * (distinct > 1)}, "
            f"and each component needs two. {remedy}"
        )
    if np.ptp(points.x) < 1e-100:
        raise InputError("The values differ by less than 1e-100. Change their units.")
    wanted = range(exactly or 1, min(asked, distinct // 2) + 1)
    candidates = search(points, wanted, df, np.random.default_rng(seed))
    best = min(candidates, key=lambda each: each.bic if each.fit else np.inf)
    if best.fit is None:
        remedy = "Try --family normal." if df != np.inf else "For outliers, try --family t."
        raise InputError(
            f"From every start a component collapsed onto one or two distinct values, where the likelihood has no "
            f"bound. {'Ask for fewer --components, or use --max-components. ' * (best.k > 1)}{remedy}"
        )
    return Choice(points, candidates, best, best.fit, asked)
