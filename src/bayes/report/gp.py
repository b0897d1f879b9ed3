"""A Gaussian process regression, reported."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from bayes.distributions.arrays import Array, real
from bayes.inputs.held import Rows
from bayes.models.gp.fit import MOST_DENSE, Fit
from bayes.report.answer import Answer
from bayes.report.blocks import Block, Heading, Note, Plot, Series, Table
from bayes.report.style import Style
from bayes.report.tree import Records

_USUAL_PREDICTIONS = 5
_CURVE = 300
_FORMULAS = {
    "rbf": "exp(−r²/2)",
    "matern12": "exp(−r)",
    "matern32": "(1 + √3r) exp(−√3r)",
    "matern52": "(1 + √5r + 5r²/3) exp(−√5r)",
    "periodic": "exp(−2 sin²(π·distance/period)/lengthscale²)",
}


def half_width(level: Fraction) -> float:
    """Of a normal's central interval, in sds."""
    return -float(special.ndtri(float((1 - level) / 2)))


def along(through: Array, axis: int, values: Array) -> Array:
    """Points that differ from one only in this input."""
    points = np.tile(through, (len(values), 1))
    points[:, axis] = values
    return points


def band_series(x: Array, mean: Array, sd: Array, level: Fraction, style: Style) -> list[Series]:
    edges = mean + half_width(level) * sd * np.array([[-1], [1]])
    return [Series(f"{style.percent(level)} band", np.tile(x, 2), edges, "dots"), Series("mean", x, mean)]


@dataclass(frozen=True)
class Regression:
    fit: Fit
    inputs: list[str]
    output: str
    rows: Rows
    at: Array | None
    level: Fraction
    mean_given: bool

    def answer(self) -> Answer:
        return Answer(self._tree, self._blocks, list(self._warnings()), "predictions")

    @cached_property
    def _axis(self) -> int:
        """The input that the function follows most closely."""
        kernel = self.fit.kernel
        reach = np.where(kernel.periodic[:, None], 1, self.fit.points.x.std(axis=0)) / kernel.lengthscales
        return int((kernel.amplitudes @ reach).argmax())

    def _slice(self, values: Array) -> Array:
        return along(np.median(self.fit.points.x, axis=0), self._axis, values)

    @cached_property
    def _predictions(self) -> dict[str, Array]:
        x, seen = self.at, self.fit.points.x[:, self._axis]
        if x is None:
            x = self._slice(np.unique(np.linspace(seen.min(), seen.max(), _USUAL_PREDICTIONS)))
        mean, sd = self.fit.predict(x)
        return {
            "x": x[:, 0] if len(self.inputs) == 1 else x,
            "mean": mean,
            "sd": sd,
            "sd_observation": np.hypot(sd, self.fit.noise),
            "eti": mean[:, None] + half_width(self.level) * np.outer(sd, [-1, 1]),
        }

    def _values(self) -> Iterator[tuple[str, float, bool]]:
        """Each hyperparameter's name and value, and whether it was fitted."""
        kernel, many = self.fit.kernel, len(self.inputs) > 1
        for term, kind in enumerate(kernel.kinds):
            number = str(term + 1) * (len(kernel.kinds) > 1)
            each = ["lengthscale", "period"][: 1 + (kind == "periodic")]
            names = [f"amplitude{number}", *(name + number + f"[{x}]" * many for name in each for x in self.inputs)]
            for name, value, given in zip(names, kernel.values[term], self.fit.given.values[term], strict=False):
                yield name, float(value), bool(np.isnan(given))
        yield "noise", self.fit.noise, self.fit.noise_fitted

    def _tree(self) -> dict[str, Any]:
        fit, kernel = self.fit, self.fit.kernel
        which = 0 if len(self.inputs) == 1 else slice(None)
        terms = [
            {
                "name": kind,
                "amplitude": kernel.amplitudes[term],
                "lengthscale": kernel.lengthscales[term, which],
                "period": kernel.periods[term, which] if kind == "periodic" else None,
            }
            for term, kind in enumerate(kernel.kinds)
        ]
        whole = terms[0] if len(terms) == 1 else {key: [term[key] for term in terms] for key in terms[0]}
        unknown = dict.fromkeys(("sd", "median", "eti", "hdi"))
        return {
            "data": self.rows.data | {"x": self.inputs, "y": self.output, "distinct": len(fit.points)},
            "kernel": whole | {"name": "+".join(kernel.kinds), "noise": fit.noise, "terms": terms},
            "mean": fit.mean,
            "parameters": [
                {"name": name, "mean": value, **unknown, "fitted": fitted} for name, value, fitted in self._values()
            ],
            "log_evidence": fit.log_evidence,
            "method": "inducing" if fit.inducing else "exact",
            "inducing": fit.inducing,
            "jitter": fit.jitter,
            "level": self.level,
            "predictions": Records(self._predictions, len(self._predictions["mean"])),
        }

    def _warnings(self) -> Iterator[str]:
        fit = self.fit
        if fit.jitter:
            clash = fit.points.squares.sum() > fit.jitter * fit.points.rows
            yield (
                f"A jitter of {fit.jitter:.3g} was added to the noise variance, since inputs repeat or lie too close "
                "for so little noise."
                + " Rows with the same input differ in y, so the curve follows their mean and the evidence means "
                "little. Leave out --noise." * bool(clash)
            )
        if fit.too_fine:
            yield (
                f"The data vary over shorter distances than {fit.inducing} inducing points can follow, so the fit is "
                "too smooth. Raise --inducing, or fit a shorter stretch."
            )
        if not (fit.points.y.any() or fit.points.squares.any()) and any(fitted for *_, fitted in self._values()):
            yield "Every y equals the mean, so the fitted hyperparameters mean nothing. Give them, or data that vary."

    def _blocks(self, style: Style) -> Iterator[Block]:
        fit, found = self.fit, self._predictions
        yield Heading(
            f"{self.output} from {', '.join(self.inputs)}: a Gaussian process, {' + '.join(fit.kernel.kinds)}"
        )
        rows = [[name, style.number(value), "fitted" if fitted else "given"] for name, value, fitted in self._values()]
        rows.append(["mean", style.number(fit.mean, fit.kernel.variance**0.5), "given" if self.mean_given else "y's"])
        rows.append(["log evidence", style.number(fit.log_evidence, 0.1), "lower bound" if fit.inducing else "exact"])
        yield Table(["", "value", "from"], rows)
        x = found["x"].reshape(len(found["mean"]), -1)
        shown, spread = style.head(len(x)), np.ptp(x, axis=0) / len(x)
        columns = zip(x[:shown], found["mean"], found["sd"], found["eti"], found["sd_observation"], strict=False)
        rows = [
            [
                *map(style.number, at, spread),
                style.number(mean, sd),
                style.number(sd),
                style.interval(*eti),
                style.number(new),
            ]
            for at, mean, sd, eti, new in columns
        ]
        header = [*self.inputs, "mean", "sd", f"{style.percent(self.level)} interval", "sd of a new y"]
        yield Table(header, rows, len(x) - shown)
        if style.pictures:
            yield self._plot(style)
        yield Note(list(self._notes(style)))

    def _plot(self, style: Style) -> Plot:
        points, axis = self.fit.points, self._axis
        seen, alone = points.x[:, axis], len(self.inputs) == 1
        margin = np.ptp(seen) / 8 or self.fit.kernel.lengthscales[0, axis]
        ends = np.concatenate([[seen.min() - margin, seen.max() + margin], [] if self.at is None else self.at[:, axis]])
        x = np.linspace(ends.min(), ends.max(), _CURVE)
        band, mean = band_series(x, *self.fit.predict(self._slice(x)), self.level, style)
        few = points.spread_out(150)
        data = [
            Series("data" if few is points else "some of the data", few.x[:, 0], few.y + self.fit.mean, "points", 2)
        ]
        label = self.inputs[axis] + ", with the other inputs at their medians" * (not alone)
        return Plot(label, self.output, [*data * alone, band, mean], (x[0], x[-1]), height=16)

    def _notes(self, style: Style) -> Iterator[str]:
        fit, kinds = self.fit, dict.fromkeys(self.fit.kernel.kinds)
        formulas = "; ".join(f"{kind} is amplitude² × {_FORMULAS[kind]}" for kind in kinds)
        yield f"Kernel: {formulas}{', with r = distance/lengthscale' * (set(kinds) != {'periodic'})}."
        yield (
            "Amplitude and noise are sds"
            + "; fitted values maximise the evidence" * any(fitted for *_, fitted in self._values())
            + ". The band and intervals are the function's, without the noise."
        )
        if fit.inducing:
            why = f"With over {MOST_DENSE:,} distinct inputs, the" if len(fit.points) > MOST_DENSE else "The"
            yield f"{why} fit goes through {style.count(fit.inducing, 'inducing point')}."
        if fit.jitter:
            yield f"A jitter of {style.number(real(fit.jitter))} was added to the noise variance."
        yield self.rows.echo
