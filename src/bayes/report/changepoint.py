"""Change points, reported."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.distributions.special import log_sum
from bayes.inputs.numbers import COUNT
from bayes.inputs.series import ReadSeries
from bayes.models.changepoint.measured import too_steady
from bayes.models.changepoint.series import CLEAR_FACTOR, Findings
from bayes.report.answer import Answer
from bayes.report.blocks import Block, Heading, Note, Plot, Series, Table
from bayes.report.parameters import (
    convergence_warnings,
    parameter_records,
    parameter_table,
    sampler_note,
    sampler_tree,
    verdict_blocks,
)
from bayes.report.style import Style
from bayes.report.tree import Records

_FAMILIES = {"poisson": "Poisson", "negbin": "negative binomial", "normal": "normal", "bernoulli": "Bernoulli"}
_PRIORS = {
    "normal": ("normal-gamma", ("mean", "kappa", "shape", "rate")),
    "bernoulli": ("beta", ("alpha", "beta")),
    **dict.fromkeys(("poisson", "negbin"), ("gamma", ("shape", "rate"))),
}
_SURE = 0.95
_MOST_POINTS = 150  # in the plot; a longer series is averaged in stretches


@dataclass(frozen=True)
class ChangeReport:
    read: ReadSeries
    found: Findings
    k_given: bool
    most_given: bool
    family_given: bool
    prior_given: bool

    def answer(self) -> Answer:
        return Answer(self._tree, self._blocks, list(self._warnings()), "changes" if self.found.k else "models")

    @cached_property
    def _log_chances(self) -> Array:
        """Of each number of changes."""
        return real(self.found.log_evidence - log_sum(self.found.log_evidence))

    @property
    def _unclear(self) -> bool:
        """Whether some change is likelier than none, but not by enough to be reported."""
        return not self.k_given and self.found.k != int(self.found.log_evidence.argmax())

    @property
    def _capped(self) -> bool:
        """Whether k is the most that were tried by default, and there is room for more."""
        given = self.k_given or self.most_given
        return not given and 0 < self.found.k == len(self.found.waic) - 1 < len(self.read.series) - 1

    def _chance(self, chosen: Array, style: Style) -> str:
        """Of these numbers of changes. Sampled evidence is sure of two digits at most."""
        style = Style(min(style.digits, 2)) if self.found.draws else style
        return style.chance(*(float(np.logaddexp.reduce(self._log_chances[which])) for which in (chosen, ~chosen)))

    @cached_property
    def _places(self) -> list[tuple[int, int, int, int]]:
        """Each change's mode, median and interval, as numbers of times."""
        tail = float(1 - self.found.parameters.level) / 2
        places = []
        for chances in self.found.positions:
            median, low, high = np.searchsorted(chances.cumsum(), np.array([0.5, tail, 1 - tail]) * chances.sum())
            places.append((int((chances >= chances.max() * (1 - 1e-9)).argmax()), int(median), int(low), int(high)))
        return places

    def _tree(self) -> dict[str, Any]:
        found, time = self.found, self.read.times.plain
        family, names = _PRIORS[found.family]
        weighed_as = "sigmoid" if found.draws and not found.families_as_steps else "step"
        changes = [
            {"mode": time(mode), "p_mode": chances[mode], "median": time(median), "eti": [time(low), time(high)]}
            for chances, (mode, median, low, high) in zip(found.positions, self._places, strict=True)
        ]
        models = {
            "k": np.arange(len(found.waic)),
            "log_evidence": found.log_evidence,
            "probability": np.exp(self._log_chances),
            "waic": real([-2 * each.elpd for each in found.waic]),
            "elpd_waic": real([each.elpd for each in found.waic]),
            "p_waic": real([each.p_waic for each in found.waic]),
        }
        return {
            **(sampler_tree(found.draws) if found.draws else {}),
            "data": {"n": len(self.read.series.y), "missing": self.read.missing, "times": len(self.read.series)},
            "family": found.family,
            "families": [
                {"name": name, "log_evidence": value, "shape": weighed_as}
                for name, value in found.family_evidence.items()
            ],
            "shape": "sigmoid" if found.draws else "step",
            "prior": {"family": family, "params": dict(zip(names, found.prior, strict=True))},
            "k": found.k,
            "k_likeliest": int(found.log_evidence.argmax()),
            "p_change": np.exp(np.logaddexp.reduce(self._log_chances[1:])) if len(found.waic) > 1 else None,
            "log_evidence": found.log_evidence[found.k],
            "level": found.parameters.level,
            "changes": changes,
            "models": Records(models, len(found.waic)),
            "parameters": parameter_records(found.parameters),
        }

    def _warnings(self) -> Iterator[str]:
        found, series = self.found, self.read.series
        if found.draws:
            yield from convergence_warnings(found.draws)
        if self._capped:
            yield f"There may be more than {found.k}, the most changes tried by default here. See --max-changes."
        if found.family == "poisson" and len(series.y) >= 20:
            fitted = found.level[series.time_of]
            ratio = float(np.mean((series.y - fitted) ** 2 / np.maximum(fitted, 1e-300)))
            if self.family_given and ratio > 1.3 + 6 / np.sqrt(len(series.y)):
                yield (
                    f"The counts vary {ratio:.2g} times as much as Poisson counts do, which can look like change. "
                    "Try --family negbin."
                )
            if too_steady(ratio * fitted.mean(), fitted.mean()):
                yield (
                    "The values vary much less than Poisson counts do, which can hide a change. If they are "
                    "measurements, add --family normal."
                )

    def _verdict(self, style: Style) -> Iterator[Block]:
        """A number of changes heads the result only if it is likelier than all the others together."""
        found, text, chances = self.found, self.read.times.text, np.exp(self._log_chances)
        numbers, noun = np.arange(len(chances)), "gradual change" if found.draws else "change"
        what, chance = style.count(found.k, noun), self._chance(numbers == found.k, style)
        where = f"most likely at {self.read.time_name} " + ", ".join(dict.fromkeys(text(at[0]) for at in self._places))
        fewest, lines = min(int((chances.cumsum() <= 1 - _SURE).sum()), found.k), []
        if len(numbers) > 1:
            some = "a" if len(numbers) == 2 else "at least one"
            lines.append(f"The probability of {some} change is {self._chance(numbers > 0, style)}.")
        if self.k_given:
            doubt = f" (probability {self._at_mode(0, style)})" if found.k == 1 else ""
            yield Heading(f"Given {what}, {where}{doubt}" if found.k else "Given no change")
        elif not found.k:
            yield Heading("No change found" if chances[0] >= 0.5 else "No clear change")
        elif chances[found.k] >= 0.5 and not (self._capped and 0 < fewest < found.k):
            yield Heading(f"{what} (probability {chance}), {where}")
        else:
            least = f"At least {style.count(fewest, noun)}" if fewest else f"Probably a {noun}"
            yield Heading(f"{least}, but how many is uncertain")
            lines.append(f"The rest is given the likeliest number, {found.k} (probability {chance}), {where}.")
        if lines:
            yield Note(lines)

    def _at_mode(self, change: int, style: Style) -> str:
        return (Style(2) if self.found.draws else style).number(self.found.positions[change, self._places[change][0]])

    def _blocks(self, style: Style) -> Iterator[Block]:
        found, text = self.found, self.read.times.text
        numbers = np.arange(len(found.waic))
        if found.draws:
            yield from verdict_blocks(found.draws)
        yield from self._verdict(style)
        places = 1 if found.draws else 2
        rows = [
            [str(k), self._chance(numbers == k, style), f"{found.log_evidence[k]:.{places}f}", f"{-2 * waic.elpd:.1f}"]
            for k, waic in enumerate(found.waic)
        ]
        yield Table(["changes", "probability", "log evidence", "WAIC"], rows)
        if found.k:
            rows = [
                [str(j + 1), text(mode), self._at_mode(j, style), f"[{text(low)}, {text(high)}]"]
                for j, (mode, _, low, high) in enumerate(self._places)
            ]
            yield Table(
                ["change", self.read.time_name, "probability", f"{style.percent(found.parameters.level)} equal-tailed"],
                rows,
            )
        yield parameter_table(found.parameters, style)
        if style.pictures:
            yield from self._plots()
        yield Note(list(self._notes(style)))

    def _plots(self) -> Iterator[Plot]:
        read, series, found = self.read, self.read.series, self.found
        label = {"dates": f"days from {read.times.text(0)}", "labels": f"{read.time_name}, counting from 1"}
        x_label, x_range = label.get(read.times.kind, read.time_name), (series.times[0], series.times[-1])
        size = -(-len(series) // _MOST_POINTS)
        starts = np.arange(0, len(series), size)
        ends = np.append(starts, len(series))
        x = np.add.reduceat(series.times, starts) / np.diff(ends)
        means = np.diff(series.totals[ends]) / np.diff(series.rows[ends])
        data = "data" if len(means) == len(series.y) else f"means of {size} times" if size > 1 else "each time's mean"
        some = slice(None, None, len(series) // 2000 + 1)
        drawn = [Series(data, x, means, "points", 2), Series("fitted level", series.times[some], found.level[some])]
        yield Plot("" if found.k else x_label, read.name, drawn, x_range, height=10)
        if found.k:
            stems = []
            for j, chances in enumerate(found.positions):
                mass = np.add.reduceat(chances, starts)
                seen = mass > mass.max() / 50
                stems.append(Series(f"change {j + 1}" * (found.k > 1), x[seen], mass[seen], "stems", j))
            top = max(float(each.y.max()) for each in stems)
            yield Plot(
                x_label,
                "probability of the change" + f", in {size} times" * (size > 1),
                stems,
                x_range,
                (0, top),
                height=7,
            )

    def _notes(self, style: Style) -> Iterator[str]:
        found, read = self.found, self.read
        family, names = _PRIORS[found.family]
        why = "" if self.family_given else ", by the kind of values"
        if len(found.family_evidence) > 1:
            other = min(found.family_evidence, key=found.family_evidence.__getitem__)
            gap = found.family_evidence[found.family] - found.family_evidence[other]
            why = (
                f", whose log evidence{' for steps' * found.families_as_steps} is {gap:.1f} above the "
                f"{_FAMILIES[other]}'s"
            )
        elif why and found.family == "normal" and COUNT.holds(read.series.y).all():
            why = ", as the prior is a normal's" if self.prior_given else ", as the values vary too little to be counts"
        if self._unclear:
            yield f"A change needs {CLEAR_FACTOR} times the evidence of none to be reported; --changes shows it."
        yield f"Family: {_FAMILIES[found.family]}{why}."
        if found.family == "negbin":
            yield "Its variance is μ + μ²/dispersion, and 1/√dispersion has a half-Cauchy(1) prior."
        prior = ", ".join(f"{name} {style.number(value)}" for name, value in zip(names, found.prior, strict=True))
        yield (
            f"Each segment's prior is {family.title()}({prior}){', the default' * (not self.prior_given)}. "
            "Each number of changes is equally likely, and so is each placing."
        )
        if found.draws:
            unit = "day" if read.times.kind == "dates" else "unit of time" if read.times.kind == "numbers" else "step"
            if found.k:
                yield (
                    f"A change is σ(steepness × (t − midpoint)) done at time t, and is dated just after its midpoint. "
                    f"The steepness is per {unit}, with a prior uniform in its log"
                    + f"; midpoints are days from {read.times.text(0)}" * (read.times.kind == "dates")
                    + "."
                )
            yield sampler_note(found.draws)
        else:
            dated = "A change is dated by its new regime's first time. " * bool(found.k)
            yield f"{dated}The sums over positions are exact; WAIC (lower is better) is from draws."
        if not np.isfinite(found.parameters.sd).all():
            yield "An infinite mean or sd comes from a heavy tail; the interval holds."
        if read.times.kind == "labels":
            yield "The times are neither numbers nor dates, so the rows' order is taken as theirs."
        yield read.echo + " The rows were put in time order." * read.sorted
