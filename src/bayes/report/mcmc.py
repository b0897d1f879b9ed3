"""A run of Metropolis–Hastings, reported."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from bayes.distributions.arrays import Array
from bayes.inputs.held import Rows
from bayes.report.answer import Answer
from bayes.report.blocks import Block, Formula, Heading, Note, Step, Table
from bayes.report.parameters import (
    convergence_warnings,
    estimate_cells,
    histogram,
    parameter_records,
    parameter_table,
    sampler_note,
    sampler_tree,
    some,
    sure,
    trace_plot,
    verdict_blocks,
)
from bayes.report.style import Style
from bayes.sampling.metropolis import Problem, Walk
from bayes.sampling.pareto import tail_shapes
from bayes.sampling.running import converged
from bayes.sampling.summary import Parameters

_HEAVY = 0.6  # Pareto k, a little beyond the 0.5 at which the variance is infinite
_SURVEYED = "each step is followed by independent proposals, from a mixture fitted to the density in warm-up."


@dataclass(frozen=True)
class Run:
    problem: Problem
    walk: Walk
    level: Fraction
    step: Fraction | None
    model: str  # a sentence
    rows: Rows | None

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters.of_draws(self.walk.draws, self.level)

    @cached_property
    def _heavy(self) -> list[str]:
        draws, bounds = self.walk.draws, self.problem.bounds
        heavy = (tail_shapes(draws.flat) > _HEAVY) & np.isinf(bounds.high - bounds.low) & converged(draws)
        return [draws.names[index] for index in np.flatnonzero(heavy).tolist()]

    def answer(self, warnings: list[str], explain: bool) -> Answer:
        if (point := self.walk.undefined) is not None:
            place = ", ".join(f"{name} = {value:.4g}" for name, value in zip(self.problem.names, point, strict=True))
            warnings = [
                *warnings,
                f"The density is negative or undefined at some points, such as {place}, and is taken as 0 there. "
                "If they are outside a parameter's range, say so with --bounds.",
            ]
        if self.walk.survey and self.walk.survey.funnel:
            warnings = [
                "The density narrows to a funnel, whose tip the draws may miss without R-hat showing it. For a "
                "hierarchy, write each effect as mean + scale*z, with a standard normal z.",
                *warnings,
            ]
        if self._heavy:
            warnings = [
                f"The tails of {some(self._heavy)} are so heavy that the mean and sd are unreliable, and may not "
                "exist. Go by the median and the interval.",
                *warnings,
            ]
        warnings = convergence_warnings(self.walk.draws, self._advice) + warnings
        return Answer(self._tree, self._blocks, warnings, "parameters", self._steps if explain else None)

    @property
    def _advice(self) -> str:
        draws = self.walk.draws
        rate = draws.acceptance or 0
        if draws.escaped or abs(draws.flat).max() > 1e12:
            return "Check that the density has a finite integral: it may need --bounds, or a proper prior."
        if self.step is not None and not 0.15 < rate < 0.6:
            return f"Try a {'smaller' if rate < 0.3 else 'larger'} --step, or leave it out to have it tuned."
        if draws.diagnostics.highest_rhat > 1.1:
            remedies = "--bounds or a prior" if self.walk.survey else "--bounds, a prior, or more --warmup"
            return f"It may have several peaks, or no finite integral. Try {remedies}."
        return "Try more --draws" + ", or --method mh" * (self.walk.proposal.sweep > 1) + "."

    @property
    def _transformed(self) -> list[str]:
        bounded = self.problem.bounds.bounded & (self.step is None)
        return [name for name, changed in zip(self.problem.names, bounded, strict=True) if changed]

    def _tree(self) -> dict[str, Any]:
        tree = sampler_tree(self.walk.draws) | {"level": self.level, "parameters": parameter_records(self.parameters)}
        return tree | ({"data": self.rows.data} if self.rows else {})

    def _estimate(self, row: int, style: Style) -> str:
        found, name = self.parameters, self.parameters.names[row]
        if name in self._heavy:
            draws = self.walk.draws
            error = np.ptp(np.quantile(draws[name], [0.25, 0.75])) / draws.diagnostics.ess_bulk[row] ** 0.5
            return f"{name} has median {sure(found.median[row], error, style)}"
        return "{} = {} ± {}".format(name, *estimate_cells(found, row, style))

    def _blocks(self, style: Style) -> Iterator[Block]:
        draws, bounds = self.walk.draws, self.problem.bounds
        verdict = list(verdict_blocks(draws, self._advice))
        yield from verdict
        if not verdict:
            each = [self._estimate(row, style) for row in range(len(draws.names))]
            yield Heading(
                f"{', '.join(each) if len(each) < 4 else f'{len(each)} parameters'}, from {draws.total} draws"
            )
        yield parameter_table(self.parameters, style)
        if style.pictures:
            worst = int(draws.diagnostics.worst_first()[0])
            yield trace_plot(draws, worst, height=8)
            yield histogram(draws, worst)
        proposal = "tuned in warm-up and then fixed" if self.step is None else f"of sd {style.given(self.step)}"
        ranges = [
            f"{f'{low:g} < ' * (low > -np.inf)}{name}{f' < {high:g}' * (high < np.inf)}"
            for name, low, high in zip(draws.names, bounds.low.tolist(), bounds.high.tolist(), strict=True)
            if low > -np.inf or high < np.inf
        ]
        handling = "by a change of variables" if self.step is None else "by rejecting a move beyond them"
        yield Note(
            [
                f"Acceptance rate {draws.acceptance:.3f}, with a normal proposal {proposal}"
                + ", and jumps between the peaks found"
                * (self.walk.proposal.landmarks is not None and not self.walk.survey)
                + "."
                + " The tails are heavy, so it moves on an asinh scale." * self.walk.compressed
                + f" That alone mixed slowly, so {_SURVEYED}" * bool(self.walk.survey),
                self.model + f" Bounds ({', '.join(ranges)}) are kept {handling}." * bool(ranges),
                sampler_note(draws),
                *([self.rows.echo] if self.rows else []),
            ]
        )

    def _steps(self, style: Style) -> Iterator[Step]:
        draws, changed = self.walk.draws, self._transformed
        what = "one parameter, each in turn," if self.walk.proposal.sweep > 1 else "the current point"
        rule = [
            f"Add a normal increment to {what} to get a proposal. That is symmetric, so q cancels from the ratio.",
            *[
                f"Increments are on the log or logit scale of {some(changed or [''])}, so f includes the Jacobian of "
                "that change."
            ]
            * bool(changed),
            *["For the heavy tails, increments are on an asinh scale, and f includes its Jacobian."]
            * self.walk.compressed,
            "Draw u between 0 and 1, and move if u < ratio. Otherwise record the current point again.",
            *[f"Such steps alone mixed slowly, so {_SURVEYED} Those are not listed."] * bool(self.walk.survey),
        ]
        yield Step("The rule", [Note(rule), Formula(["ratio = f(proposed) / f(current)"])])

        def point(values: Array) -> str:
            return ", ".join(map(style.number, values, self.parameters.sd))

        rows = [
            [
                str(number),
                point(move.current),
                point(move.proposed),
                style.from_log(move.log_ratio),
                style.from_log(move.log_u),
                "accept" if move.accepted else "reject",
            ]
            for number, move in enumerate(self.walk.first_moves, 1)
        ]
        title = "The first steps of chain 1" + (", after warm-up" if self.step is None else ", from its start")
        table = Table(["step", "current", "proposed", "ratio", "u", "decision"], rows)
        yield Step(title, [Note([f"A point is {', '.join(draws.names)}."]), table])
        kept = f"Drop each chain's {draws.warmup} steps of warm-up, and summarise the {draws.total} points that follow."
        yield Step("The draws", [Note([kept])])
