"""The free parameters of each model, as a vector, and how they make the curves."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bayes.distributions.arrays import Array, real

STEEPEST = 10.0  # of the discriminations that maximum likelihood may give
GUESS_RANGE = (1e-6, 0.9)
GUESS_PRIOR = (2, 8)
_PROBIT = np.pi / 8  # σ(aθ + d) averages about σ(d/√(1 + πa²/8)) over θ ~ Normal(0, 1)


@dataclass(frozen=True)
class Coordinates(ABC):
    """The vector has the slopes (none for rasch, one for 1pl), each item's location, and for 3pl each one's guess."""

    model: str
    items: int

    @cached_property
    def slopes(self) -> int:
        return {"rasch": 0, "1pl": 1}.get(self.model, self.items)

    @property
    def guesses(self) -> int:
        return self.items * (self.model == "3pl")

    @property
    def own(self) -> Array:
        """The places of each item's own parameters: [item, parameter]."""
        shared = 0 if self.model in ("2pl", "3pl") else self.slopes
        return np.arange(shared, self.slopes + self.items + self.guesses).reshape(-1, self.items).T

    def split(self, at: Array) -> tuple[Array, Array, Array]:
        middle = self.slopes + self.items
        return at[..., : self.slopes], at[..., self.slopes : middle], at[..., middle:]

    def join(self, slope: Array, location: Array, guess: Array) -> Array:
        return np.concatenate([slope[..., : self.slopes], location, guess[..., : self.guesses]], axis=-1)

    def _stack(self, slope: Array, intercept: Array, guess: Array) -> Array:
        curves = np.empty((*intercept.shape[:-1], 3, self.items))
        curves[..., 0, :], curves[..., 1, :] = slope if self.slopes else 1, intercept
        curves[..., 2, :] = guess if self.guesses else 0
        return curves

    def by_item(self, vector: Array) -> Array:
        """As [kind, item], with the values that the model fixes filled in."""
        return self._stack(*self.split(vector))

    def _shared(self, by_slope: Array) -> Array:
        return by_slope.sum(axis=-1, keepdims=True) if self.model == "1pl" else by_slope

    @abstractmethod
    def curves(self, at: Array) -> Array: ...

    @abstractmethod
    def place(self, curves: Array) -> Array:
        """The vector for these curves."""

    @abstractmethod
    def log_prior(self, at: Array) -> Array:
        """Each item's part of it."""

    @abstractmethod
    def gradient(self, at: Array, by_curves: Array) -> Array:
        """Of the log likelihood and the log prior, from the log likelihood's by the curves."""

    @property
    def bounds(self) -> tuple[Array, Array]:
        size = self.slopes + self.items + self.guesses
        return np.full(size, -np.inf), np.full(size, np.inf)


@dataclass(frozen=True)
class Plain(Coordinates):
    """For maximum likelihood: the curves themselves, within bounds."""

    def curves(self, at: Array) -> Array:
        return self.by_item(at)

    def place(self, curves: Array) -> Array:
        return self.join(*curves)

    def log_prior(self, at: Array) -> Array:
        return np.zeros_like(self.split(at)[1])

    def gradient(self, at: Array, by_curves: Array) -> Array:
        return self.join(self._shared(by_curves[0]), by_curves[1], by_curves[2]) + np.zeros_like(at)

    @property
    def bounds(self) -> tuple[Array, Array]:
        ends = np.array([[-STEEPEST, -50, GUESS_RANGE[0]], [STEEPEST, 50, GUESS_RANGE[1]]])
        low, high = self.join(*np.repeat(ends.T[:, :, None], self.items, axis=2))
        return low, high


@dataclass(frozen=True)
class WithPriors(Coordinates):
    """a ~ HalfNormal(`slope_scale`), b ~ Normal(0, `difficulty_sd`) and c ~ Beta(GUESS_PRIOR).

    The data fix an item's share right far better than its a, b or c, so the vector holds log a, about the log odds w
    of that share, and the log odds g of the part of it that is guessed. The ridges in a, b and c are then straight.
    With L the log odds of knowing the answer, b = −L·√(1 + πa²/8)/√(a² + a₀²). The a₀ is the slope at which the data
    and the prior know equally much about b: for a flatter item L turns into b itself, and so there is no funnel.
    """

    slope_scale: float
    difficulty_sd: float
    answered: Array  # how many people, for each item
    # Leave the Jacobian of √(1 + πa²/8) out. Over many items it pushes the peak to steeper curves than the mass has.
    centred: bool = False

    @cached_property
    def _floor(self) -> Array:
        """a₀²."""
        return real(4 / self.difficulty_sd**2 / (self.answered + 1))

    def _stretch(self, slope: Array) -> Array:
        """−L/b."""
        return real(np.sqrt((slope * slope + self._floor) / (1 + _PROBIT * slope * slope)))

    def _parts(self, at: Array) -> tuple[Array, Array, Array, Array]:
        """a, −L/b, b and c."""
        u, w, guess = self.split(at)
        slope = np.exp(u) if self.slopes else np.ones(1)
        if self.guesses:
            w, guess = w + special.log_expit(-guess), special.expit(w) * special.expit(guess)
        stretch = self._stretch(slope)
        return slope, stretch, -w / stretch, guess

    def curves(self, at: Array) -> Array:
        slope, _, difficulty, guess = self._parts(at)
        return self._stack(slope, -slope * difficulty, guess)

    def place(self, curves: Array) -> Array:
        slope, intercept, guess = curves
        slope = np.maximum(slope, 0.2)
        share = guess + (1 - guess) * special.expit(intercept / slope * self._stretch(slope))
        return self.join(np.log(slope), special.logit(share), special.logit(guess / share))

    def log_prior(self, at: Array) -> Array:
        slope, stretch, difficulty, guess = self._parts(at)
        total = -((difficulty / self.difficulty_sd) ** 2) / 2 - np.log(stretch)
        if self.centred:
            total -= np.log1p(_PROBIT * slope * slope) / 2
        if self.slopes:
            total += (np.log(slope) - (slope / self.slope_scale) ** 2 / 2) * (self.slopes / self.items)
        if self.guesses:  # the Jacobian from (w, g) to (L, c) is c(1 − c)
            total += GUESS_PRIOR[0] * np.log(guess) + GUESS_PRIOR[1] * np.log1p(-guess)
        return real(total)

    def gradient(self, at: Array, by_curves: Array) -> Array:
        (by_u, w, by_g), (slope, stretch, difficulty, guess) = self.split(at), self._parts(at)
        by_slope, by_intercept, by_guess = (by_curves[..., row, :] for row in range(3))
        by_difficulty = -slope * by_intercept - difficulty / self.difficulty_sd**2
        by_w = -by_difficulty / stretch
        if self.slopes:
            square = slope * slope
            bend = square / (1 / _PROBIT + square)
            growth = square / (square + self._floor) - bend  # of log stretch, with log a
            each = slope * (by_slope - difficulty * by_intercept) - (by_difficulty * difficulty + 1) * growth
            by_u = self._shared(each - bend * self.centred) - square / self.slope_scale**2 + 1
        if self.guesses:
            guessed = special.expit(self.split(at)[2])
            by_log = guess * (by_guess - GUESS_PRIOR[1] / (1 - guess)) + GUESS_PRIOR[0]
            by_w, by_g = by_w + by_log * special.expit(-w), by_log * (1 - guessed) - by_w * guessed
        return self.join(by_u, by_w, by_g)


def item_parameters(curves: Array) -> Array:
    """[discrimination, difficulty, guess] by item."""
    found = curves.copy()
    found[..., 1, :] /= -curves[..., 0, :]
    return found
