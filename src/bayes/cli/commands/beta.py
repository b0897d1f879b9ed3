from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any

from bayes.cli import flags
from bayes.cli.command import Topic, command
from bayes.cli.conjugate import Explain, Family, InquiryFlags, answer
from bayes.cli.data import GroupedSource
from bayes.cli.observe import TrialFlags, Value
from bayes.cli.priors import SPREAD, MomentFlags, Priors, limited, prior_flag
from bayes.errors import InputError
from bayes.inputs.numbers import FRACTION, PRIOR_SHAPE, PROBABILITY, SHAPE

if TYPE_CHECKING:
    from bayes.report.answer import Answer


@dataclass(frozen=True)
class BetaPriorFlags(MomentFlags):
    prior: Annotated[list[list[str]] | None, prior_flag("A beta prior; uniform by default.", "ALPHA BETA")] = None
    prior_mode: Annotated[Value, flags.number(PROBABILITY, "The prior's mode, with --prior-strength.", "M")] = None
    prior_strength: Annotated[Value, flags.number(SHAPE, "α + β, with --prior-mean or --prior-mode.", "K")] = None

    def priors(self) -> Priors:
        import numpy as np

        from bayes.distributions.beta import Beta
        from bayes.distributions.fitting import beta_through

        def beta(*shapes: Any) -> Beta:
            return Beta(*(np.array([shape]) for shape in shapes))

        def by_mean(strength: Any) -> Beta:
            return beta(self.mean_in(FRACTION) * strength, (1 - self.mean_in(FRACTION)) * strength)

        def by_spread() -> Beta:
            widest = self.mean_in(FRACTION) * (1 - self.mean_in(FRACTION))
            if self.variance >= widest:
                raise InputError(
                    f"{SPREAD}: no beta with this mean is so wide. Keep the sd below {float(widest) ** 0.5:.4g}."
                )
            limited(widest / self.variance - 1)
            return by_mean(widest / self.variance - 1)

        def by_mode() -> Beta:
            assert self.prior_mode is not None and self.prior_strength is not None
            if (excess := self.prior_strength - 2) <= 0:
                raise InputError(
                    f"--prior-strength: a beta of strength {float(self.prior_strength):g} has no peak. "
                    "Give more than 2."
                )
            return beta(1 + self.prior_mode * excess, 1 + (1 - self.prior_mode) * excess)

        return self.resolve(
            {"uniform": (beta(1, 1), "uniform"), "jeffreys": (beta(Fraction(1, 2), Fraction(1, 2)), "Jeffreys'")},
            lambda words: beta(*words.read("ALPHA BETA", PRIOR_SHAPE, PRIOR_SHAPE)),
            {
                ("--prior-mean", SPREAD): by_spread,
                ("--prior-mean", "--prior-strength"): lambda: by_mean(self.prior_strength),
                ("--prior-mode", "--prior-strength"): by_mode,
                ("--prior-quantiles",): lambda: self.through_quantiles(beta_through, FRACTION),
            },
        )


@command(
    Topic.CONJUGATE, "bayes beta --prior 2 3 --success 3 --fail 7", "bayes beta --data HTTHH --predict 10 --at-least 7"
)
def beta(
    counts: TrialFlags,
    prior: BetaPriorFlags,
    asked: InquiryFlags,
    source: GroupedSource,
    data: Annotated[list[str] | None, flags.words("Outcomes in order: 1 0 1, HTTH, yes no.", "OUTCOME…")] = None,
    explain: Explain = False,
) -> "Answer":
    """A chance of success, from successes and failures.

    The prior Beta(α, β) becomes Beta(α + successes, β + failures). --predict N is about the successes in N more
    trials.
    """
    from bayes.conjugate.beta import BetaModel
    from bayes.report.outcome import Wording
    from bayes.tutor.beta import beta_steps

    priors, observed = prior.priors(), counts.observe(source, data)
    wording = Wording(
        "θ",
        "θ is the chance of a success.",
        lambda style, data: (
            f"{style.count(data['successes'], 'success', 'successes')}, {style.count(data['failures'], 'failure')}"
        ),
        lambda style, n: f"the successes in {style.count(n, 'more trial')}",
        " (of this sequence)" if observed.ordered else " (with the binomial coefficient)",
    )
    family = Family(
        BetaModel(),
        wording,
        PROBABILITY,
        needs="a success and a failure",
        steps=(lambda analysis, style: beta_steps(analysis, observed.ordered, style)) if explain else None,
    )
    return answer(family, priors, observed, asked)
