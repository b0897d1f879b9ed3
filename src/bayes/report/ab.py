"""A comparison of variants, reported."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayes.conjugate.analysis import Analysis
from bayes.distributions.arrays import Array
from bayes.distributions.continuous import Continuous
from bayes.distributions.summary import Summary
from bayes.inputs.observations import Observed
from bayes.models.ab import Contest, lift_quantiles, mean_lifts
from bayes.report.answer import Answer
from bayes.report.blocks import Block, Heading, Note, Table
from bayes.report.densities import density_plot, interval_plot
from bayes.report.style import Style
from bayes.report.summaries import family_tree, record_table
from bayes.report.tree import Records, single
from bayes.report.variants import prior_sentence, variant_tree

_MOST_CURVES = 4


def ab_answer(analysis: Analysis[Any, Any], observed: Observed[Any], prior_note: str, minimize: bool) -> Answer:
    summary = Summary(analysis.parameter.posterior.distribution, analysis.inquiry.questions)
    assert isinstance(summary.distribution, Continuous)
    report = _Report(analysis, observed, summary, Contest(summary.distribution, minimize), prior_note)
    return Answer(report.tree, report.blocks, observed.warnings, table="variants")


@dataclass(frozen=True)
class _Report:
    analysis: Analysis[Any, Any]
    observed: Observed[Any]
    summary: Summary
    contest: Contest
    prior_note: str

    @property
    def names(self) -> list[str]:
        return self.observed.groups or []

    @cached_property
    def lifts(self) -> Array:
        """The median and the interval's ends: [variant, 3]."""
        level = float(self.summary.questions.level)
        return lift_quantiles(self.contest.variants, np.array([0.5, (1 - level) / 2, (1 + level) / 2]))

    def tree(self) -> dict[str, Any]:
        contest = self.contest
        variants = {
            **variant_tree(self.analysis, self.observed, self.summary),
            "p_best": np.exp(contest.log_p_best),
            "log10_p_best": contest.log_p_best / np.log(10),
            "expected_loss": np.exp(contest.log_expected_loss),
            "lift": {"mean": mean_lifts(contest.variants), "median": self.lifts[:, 0], "eti": self.lifts[:, 1:]},
        }
        return {
            "model": self.analysis.model.name,
            "prior": single(family_tree(self.analysis.priors[0])),
            "minimize": contest.minimize,
            "variants": Records(variants, len(self.names)),
            "best": self.names[int(contest.log_p_best.argmax())],
        }

    def blocks(self, style: Style) -> Iterator[Block]:
        contest, names = self.contest, self.names
        shown = style.head(len(names))
        chances = list(map(style.chance, contest.log_p_best, contest.log_p_not_best))
        best, most = int(contest.log_p_best.argmax()), "lowest" if contest.minimize else "highest"
        if np.sort(contest.log_p_best)[-2] > contest.log_p_best[best] - 1e-9:
            yield Heading(f"A tie: no variant is {most} with probability above {chances[best]}")
        else:
            yield Heading(f"{names[best]} is {most} with probability {chances[best]}")
        counts = {"n": [style.given(n) for n in self.analysis.data.n[:shown].tolist()]}
        yield record_table(self.summary, names[:shown], self.observed.by, "θ", style, counts)

        def percent(lift: float, spread: float) -> str:
            return "+" * (lift > 0) + style.number(100 * lift, 100 * spread) + "%"

        lifts = [
            [percent(median, high - low), f"[{percent(low, high - low)}, {percent(high, high - low)}]"]
            if median == median
            else ["undefined", ""]
            for median, low, high in self.lifts[1:shown].tolist()
        ]
        losses = map(style.from_log, contest.log_expected_loss)
        rows = [[*cells, *lift] for *cells, lift in zip(names, chances, losses, [["", ""], *lifts], strict=False)]
        level = style.percent(self.summary.questions.level)
        yield Table([self.observed.by, "P(best)", "expected loss", "lift", f"{level} equal-tailed"], rows)
        if style.pictures and len(names) <= _MOST_CURVES:
            plot = density_plot({name: self.summary[[index]] for index, name in enumerate(names)}, {}, "θ", style)
            yield replace(plot, y_label="posterior density")
        elif style.pictures:
            yield interval_plot(self.summary, names, "θ", style)
        yield Note(
            [
                f"The expected loss is how far a variant's θ falls short of the {most}, on average.",
                f"The lift is the median of θ/θ₁ − 1, where θ₁ is that of {names[0]}.",
                *["It is undefined, as θ₁ may be 0 or of either sign."] * bool(np.isnan(self.lifts).any()),
                prior_sentence(self.analysis, self.prior_note, style),
                *[self.observed.echo] * bool(self.observed.echo),
            ]
        )
