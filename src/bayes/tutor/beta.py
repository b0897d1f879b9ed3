"""The working for a beta update."""

from collections.abc import Iterator

from bayes.conjugate.analysis import Analysis
from bayes.conjugate.statistics import Trials
from bayes.distributions.arrays import numbers
from bayes.distributions.beta import Beta
from bayes.distributions.summary import Event
from bayes.report.blocks import Formula, Note, Step
from bayes.report.style import Style
from bayes.report.summaries import Cells, event_label, label


def beta_steps(analysis: Analysis[Beta, Trials], ordered: bool, style: Style) -> Iterator[Step]:
    prior, data, posterior = analysis.priors[0], analysis.data, analysis.posteriors[0]
    a, b, s, f, n, a1, b1 = (
        style.given(values[0]) for values in (*prior.columns, data.successes, data.failures, data.n, *posterior.columns)
    )
    yield Step(
        "Bayes' rule",
        [
            Note(["The denominator integrates θ out, so it is a constant and can be dropped."]),
            Formula(["p(θ | D) = p(D | θ) p(θ) / p(D) ∝ p(D | θ) p(θ)"]),
        ],
    )
    order = (
        "The order is given, so there is no binomial coefficient."
        if ordered
        else "The order is not given, so the binomial coefficient counts the orders."
    )
    yield Step(
        "The likelihood", [Note([order]), Formula([f"p(D | θ) = {f'C({n}, {s}) ' * (not ordered)}θ^{s} (1 − θ)^{f}"])]
    )
    yield Step("The prior, up to a constant", [Formula([f"p(θ) ∝ θ^({a} − 1) (1 − θ)^({b} − 1)"])])
    yield Step("Multiply: the exponents add", [Formula([f"p(θ | D) ∝ θ^({a} + {s} − 1) (1 − θ)^({b} + {f} − 1)"])])
    yield Step(
        "Recognise the family",
        [
            Note(["That is the form of a beta density."]),
            Formula([f"θ | D ~ Beta({a} + {s}, {b} + {f}) = {label(posterior, style)}"]),
        ],
    )
    summary = analysis.parameter.posterior
    cells = Cells(summary, style)
    mean = Formula([f"mean = α/(α + β) = {a1}/({a1} + {b1}) = {cells.moment(summary.mean, 0)}"])
    if posterior.alpha[0] > 1 and posterior.beta[0] > 1:
        mode = f"mode = (α − 1)/(α + β − 2) = ({a1} − 1)/({a1} + {b1} − 2) = {cells.mode(summary.mode, 0)}"
        yield Step("Mean and mode", [Formula([*mean.lines, mode])])
    else:
        edge = (
            f"The usual formula for the mode needs both shapes above 1; here the mode is {cells.mode(summary.mode, 0)}."
        )
        yield Step("Mean and mode", [mean, Note([edge])])
    integrals = [
        f"{event_label(event, 'θ', style)} = ∫{_limits(event, style)} Beta(θ | {a1}, {b1}) dθ ≈ "
        f"{cells.chance(index, 0)}"
        for index, event in enumerate(summary.questions.events)
    ]
    if integrals:
        yield Step("Probabilities are areas", [Formula(integrals)])


def _limits(event: Event, style: Style) -> str:
    first, last = (style.given(min(max(numbers(event.points[end])[0], 0), 1)) for end in (0, -1))
    ends = {"above": (first, "1"), "at_least": (first, "1"), "below": ("0", last), "at_most": ("0", last)}
    low, high = (f"({end})" if "/" in end else end for end in ends.get(event.kind, (first, last)))
    return f"_{low}^{high}"
