from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any

from bayes.cli import flags
from bayes.cli.command import Topic, command
from bayes.cli.conjugate import Family, InquiryFlags, Of, answer
from bayes.cli.data import GroupedSource
from bayes.cli.observe import SampleFlags, Size, SpreadFlags, precision_of
from bayes.cli.priors import SPREAD, MomentFlags, PriorFlags, Priors, PriorWords, prior_flag
from bayes.errors import InputError
from bayes.inputs.numbers import LARGEST_COUNT, NON_NEGATIVE, POSITIVE, PRIOR_SHAPE, REAL, Domain, quote, split_numbers

if TYPE_CHECKING:
    from bayes.report.answer import Answer
    from bayes.report.style import Style

_NAME_THE_SPREAD = (
    "Give the data's known spread with --sd, --var or --precision; or, if it is unknown, --prior MEAN KAPPA SHAPE RATE."
)
_JOINT_SHAPE = Domain("a number from -1/2 to 1e12", Fraction(-1, 2), LARGEST_COUNT)
_HELP = "A normal prior: MEAN with sd=S, var=V or precision=T. For an unknown variance, MEAN KAPPA SHAPE RATE."


@dataclass(frozen=True)
class NormalPriorFlags(MomentFlags):
    prior: Annotated[list[list[str]] | None, prior_flag(_HELP, "MEAN sd=S")] = None

    def for_mean(self, bare_is_precision: bool) -> Priors:
        import numpy as np

        from bayes.distributions.fitting import normal_through
        from bayes.distributions.normal import Normal

        def normal(*params: Any) -> Normal:
            return Normal(*(np.array([value]) for value in params))

        def typed(words: PriorWords) -> Normal:
            shape = "MEAN sd=S, MEAN var=V or MEAN precision=T"
            if words.named:
                mean, *spread = words.read(
                    shape, REAL, named={"sd": POSITIVE, "var": POSITIVE, "precision": NON_NEGATIVE}
                )
                return normal(mean, precision_of(*spread))
            mean, precision = words.read(shape, REAL, NON_NEGATIVE)
            if not bare_is_precision:
                raise InputError(
                    f"--prior: in {quote(words.typed)} the second number could be an sd or a variance. Write {shape}."
                )
            return normal(mean, precision)

        flat = normal(0, 0), "flat (improper)"
        ways = {
            ("--prior-mean", SPREAD): lambda: normal(self.prior_mean, 1 / self.variance),
            ("--prior-quantiles",): lambda: self.through_quantiles(normal_through, REAL),
        }
        return self.resolve({"uniform": flat, "jeffreys": flat}, typed, ways)

    def for_both(self) -> Priors:
        import numpy as np

        from bayes.distributions.joint import NormalGamma

        def joint(*params: Any) -> NormalGamma:
            return NormalGamma(*(np.array([value]) for value in params))

        def typed(words: PriorWords) -> NormalGamma:
            if words.named or len(split_numbers(words.bare, "--prior")) == 2:
                raise InputError(f"--prior: {quote(words.typed)} is a prior for the mean alone. {_NAME_THE_SPREAD}")
            return joint(*words.read("MEAN KAPPA SHAPE RATE", REAL, PRIOR_SHAPE, _JOINT_SHAPE, NON_NEGATIVE))

        for_mean = {name: value for name, value in vars(self).items() if name not in PriorFlags.__dataclass_fields__}
        flags.refuse(f"gives a prior for the mean alone. {_NAME_THE_SPREAD}", **for_mean)
        keywords = {
            "jeffreys": (joint(0, 0, Fraction(-1, 2), 0), "p(μ, σ²) ∝ 1/σ² (improper)"),
            "uniform": (joint(0, 0, Fraction(1, 2), 0), "flat in μ and τ (improper)"),
        }
        return self.resolve(keywords, typed)


def _observed(style: "Style", data: dict[str, Any]) -> str:
    if data["n"] == 1:
        return f"the value {style.given(data['mean'])}"
    spread = data["sd"] if "known_precision" not in data else float(data["known_precision"]) ** -0.5
    sd = f", sd {style.number(data['sd'])}" * ("known_precision" not in data)
    return (
        f"{style.count(data['n'], 'value')} of mean {style.given(data['mean'], spread / float(data['n']) ** 0.5)}{sd}"
    )


@command(
    Topic.CONJUGATE,
    "bayes normal --prior 100 sd=15 --sd 10 --data 120",
    "bayes normal --data 13.3 14.9 14.8 14.8 --predict 1",
)
def normal(
    spread: SpreadFlags,
    sample: SampleFlags,
    prior: NormalPriorFlags,
    asked: InquiryFlags,
    source: GroupedSource,
    data: Annotated[list[Fraction] | None, flags.numbers(REAL, "The values.")] = None,
    n: Size = None,
    of: Of = None,
) -> "Answer":
    """The mean of normal data, with the variance known or not.

    With --sd, --var or --precision the prior is normal, and flat by default. With none of them it is
    normal-gamma, and 1/variance by default. --predict N is about the mean of N more values.
    """
    from bayes.conjugate.normal_gamma import NormalGammaModel
    from bayes.conjugate.normal_mean import NormalMeanModel
    from bayes.report.outcome import Wording, next_values
    from bayes.report.style import Style

    if (precision := spread.known_precision) is None:
        priors = prior.for_both()
        convention = "μ is the mean, and τ = 1/σ² the precision. Normal-gamma is written (mean, κ, shape, rate)."
        family = Family(
            NormalGammaModel(), Wording("μ", convention, _observed, next_values), REAL, needs="two different values"
        )
    else:
        flags.refuse("needs an unknown variance. Leave it out, or leave out the known spread.", of=of)
        priors, style = prior.for_mean(spread.precision is not None), Style()
        known = f"sd {style.given(spread.sd or float(precision) ** -0.5)}, variance {style.given(1 / precision)}"
        convention = f"μ is the mean. One value has the known {known} and precision {style.given(precision)}."
        family = Family(NormalMeanModel(precision), Wording("μ", convention, _observed, next_values), REAL)
    return answer(family, priors, sample.observe(source, data, n, needs_sd=precision is None), asked, of)
