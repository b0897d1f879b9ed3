"""The likelihood of the items, with each Normal(0, 1) ability summed out over evenly spaced nodes.

Items are given as `curves`: [slope a, intercept d, guess c] by item, with logit = a·θ + d. Any leading axes hold
several sets of curves, which are worked at once.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.models.calibration.answers import Answers
from bayes.models.irt import log_curve

_MOST_NODES = 301


def ability_nodes(curves: Array, coarseness: float = 1.1, reach: float = 6.0) -> Array:
    """Steps below the narrowest posterior's sd and the steepest curve's width, where the rule errs by 1e-7."""
    slope, intercept, _ = curves
    logits = np.linspace(-4, 4, 81)[:, None] * slope + intercept
    precision = max(1 + (np.cosh(logits / 2) ** -2 @ slope**2).max() / 4, (slope**2).max(), 4)
    return np.linspace(-reach, reach, min(2 * int(reach * np.sqrt(precision) / coarseness) + 3, _MOST_NODES))


def log_chances(curves: Array, nodes: Array) -> tuple[Array, Array]:
    """Of right and of wrong: [node, item]."""
    return log_curve(nodes[:, None] * curves[..., 0, None, :] + curves[..., 1, None, :], curves[..., 2, None, :])


@dataclass(frozen=True)
class Marginal:
    answers: Answers
    nodes: Array
    curves: Array

    @cached_property
    def _logs(self) -> tuple[Array, Array]:
        return log_chances(self.curves, self.nodes)

    def posterior(self, right: Array, wrong: Array) -> tuple[Array, Array]:
        """Each pattern's posterior, as [node, pattern], and its log likelihood."""
        up, down = self._logs
        prior = -(self.nodes[:, None] ** 2) / 2
        prior -= np.log(np.exp(prior).sum())
        if self.answers.complete:
            joint = (up - down) @ right.T
            joint += prior + down.sum(axis=-1, keepdims=True)
        else:
            joint = up @ right.T + down @ wrong.T + prior
        peak = joint.max(axis=-2, keepdims=True)
        joint -= peak
        np.exp(joint.clip(-200, None, out=joint), out=joint)  # subnormal numbers would slow the products
        total = joint.sum(axis=-2, keepdims=True)
        joint *= 1 / total
        return joint, (peak + np.log(total))[..., 0, :]

    @cached_property
    def expected(self) -> tuple[Array, Array, Array]:
        """The E step: the log likelihood, and the expected right and wrong answers, as [node, item]."""
        parts = []
        for right, wrong, counts in self.answers.chunks():
            people, each = self.posterior(right, wrong)
            people *= counts
            rights = people @ right
            wrongs = people.sum(axis=-1, keepdims=True) - rights if self.answers.complete else people @ wrong
            parts.append((each @ counts, rights, wrongs))
        height, rights, wrongs = (real(sum(part)) for part in zip(*parts, strict=True))
        return height, rights, wrongs

    @property
    def log_likelihood(self) -> Array:
        return self.expected[0]

    def by_pattern(self) -> Array:
        """Each pattern's log likelihood, and the mean and mean square of its ability."""
        parts = []
        for right, wrong, _ in self.answers.chunks():
            people, each = self.posterior(right, wrong)
            parts.append(real([each, self.nodes @ people, self.nodes**2 @ people]))
        return np.concatenate(parts, axis=-1)

    @cached_property
    def _scores(self) -> tuple[list[Array], list[Array]]:
        """The derivatives of log P and of log(1 − P), each by the logit and by the guess."""
        (up, down), guess = self._logs, self.curves[..., 2, None, :]
        unknown = np.exp(down) / (1 - guess)
        if not guess.any():
            return [unknown], [unknown - 1]
        by_guess = unknown * np.exp(-up)
        return [unknown - guess * by_guess, by_guess], [unknown - 1, np.broadcast_to(-1 / (1 - guess), up.shape)]

    def _by_curve(self, scores: list[Array]) -> list[Array]:
        """From derivatives by the logit and the guess, those by the slope, the intercept and the guess."""
        return [scores[0] * self.nodes[:, None], *scores]

    def gradient(self) -> Array:
        _, rights, wrongs = self.expected
        found = np.zeros_like(self.curves)
        for row, each in enumerate(
            self._by_curve([rights * up + wrongs * down for up, down in zip(*self._scores, strict=True)])
        ):
            found[..., row, :] = each.sum(axis=-2)
        return found

    def complete_information(self) -> Array:
        """Minus the Hessian, were the abilities known: over the curves, flattened."""
        (_, rights, wrongs), (ups, downs), items = self.expected, self._scores, self.answers.items
        bend = -downs[0] * (1 + downs[0])
        by_logit = wrongs * bend - rights * ups[0] * (1 + 2 * downs[0] - ups[0])
        x = self.nodes[:, None]
        cells = {(0, 0): by_logit * x * x, (0, 1): by_logit * x, (1, 1): by_logit}
        if len(ups) > 1:
            mixed = rights * bend * np.exp(-2 * self._logs[0])
            cells |= {(0, 2): mixed * x, (1, 2): mixed, (2, 2): rights * ups[1] ** 2 + wrongs * downs[1] ** 2}
        found, item = np.zeros((3, items, 3, items)), np.arange(items)
        for (row, column), each in cells.items():
            found[row, item, column, item] = found[column, item, row, item] = each.sum(axis=0)
        return found.reshape(3 * items, -1)

    def missing_information(self, degree: int) -> Array:
        """What not knowing the abilities takes away: the sum of each person's posterior variance of the gradient.

        The gradient is smooth in θ, so its parts along the first few orthogonal polynomials of that person's
        posterior hold nearly all of the variance, at a fraction of the cost of summing over the nodes.
        """
        ups, downs = (np.stack(self._by_curve(scores)) for scores in self._scores)
        size, x = ups.shape[0] * self.answers.items, self.nodes[:, None]
        found = np.zeros((3 * self.answers.items,) * 2)
        for right, wrong, counts in self.answers.chunks():
            root = np.sqrt(self.posterior(right, wrong)[0])
            before, now, norm = np.zeros(1), root, np.zeros(1)
            for _ in range(degree):
                ahead = x * now
                ahead -= (ahead * now).sum(axis=0) * now + norm * before
                norm = np.sqrt((ahead * ahead).sum(axis=0)) + 1e-30
                before, now = now, ahead / norm
                weights = (root * now * np.sqrt(counts)).T
                parts = np.hstack(
                    [right * (weights @ up) + wrong * (weights @ down) for up, down in zip(ups, downs, strict=True)]
                )
                found[:size, :size] += parts.T @ parts
        return found
