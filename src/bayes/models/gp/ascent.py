"""BFGS within bounds, for a function that is dear to evaluate.

scipy's L-BFGS-B leaps to a bound at its first step and cannot stop on the gain left, which together doubled the
number of evaluations here.
"""

from collections.abc import Callable

import numpy as np

from bayes.distributions.arrays import Array

_MOST_STEPS = 150


def ascend(
    f: Callable[[Array], tuple[float, Array]], x: Array, low: Array, high: Array, unit: Array, tolerance: float
) -> tuple[float, Array]:
    """The peak's height and place. f gives a value and a gradient, and `unit` is roughly each standard error.

    No step moves a coordinate by more than 1. It stops when two in a row promise less than `tolerance`.
    """
    height, slope = f(x)
    curvature, settled = np.diag(unit**-2.0), False
    for _ in range(_MOST_STEPS):
        loose = ~(((x <= low) & (slope < 0)) | ((x >= high) & (slope > 0)))
        step = np.zeros(len(x))
        step[loose] = np.linalg.solve(curvature[np.ix_(loose, loose)], slope[loose])
        promise = slope @ step / 2
        if not promise > tolerance / 100 or (settled and promise < tolerance):
            break
        settled = bool(promise < tolerance)
        step /= max(abs(step).max(), 1)
        for _ in range(6):
            moved = np.clip(x + step, low, high) - x
            new_height, new_slope = f(x + moved)
            if new_height > height:
                break
            if settled:
                return height, x
            rise = slope @ step
            step *= np.clip(np.nan_to_num(rise / (2 * (rise + height - new_height))), 0.1, 0.5)
        else:
            break
        # Powell's damping keeps the curvature positive where the function is not concave.
        change, expected = slope - new_slope, curvature @ moved
        found, assumed = moved @ change, moved @ expected
        if found < 0.2 * assumed:
            change = expected + (change - expected) * 0.8 * assumed / (assumed - found)
        curvature += np.outer(change, change) / (moved @ change) - np.outer(expected, expected) / assumed
        x, height, slope = x + moved, new_height, new_slope
    return height, x
