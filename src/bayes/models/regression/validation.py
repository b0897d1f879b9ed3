"""How well a model predicts rows that it has not seen, and which of its terms help."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from bayes import progress
from bayes.distributions.arrays import Array, real
from bayes.distributions.special import log_sum
from bayes.errors import InputError
from bayes.models.regression.collinearity import Spectrum
from bayes.models.regression.fit import Fit, Units, fit_posterior, is_exact
from bayes.models.regression.linear import LinearPosterior
from bayes.models.regression.peak import MaximumLikelihood, find_peak
from bayes.models.regression.problem import Prior, Problem
from bayes.models.regression.terms import Coding
from bayes.sampling.columns import in_blocks
from bayes.sampling.running import Plan, converged
from bayes.selection.loo import Loo
from bayes.selection.waic import Waic, standard_error

FEW_TERMS, FEW_EXACT_TERMS = 6, 8  # of which every subset is tried
PATIENCE = 5  # forward steps without a new best, after which the search ends
_FIRST_DRAWS = 1400
_EVEN_WEIGHTS = 5  # importance weights within this factor of their mean need no smoothing


def leave_one_out(fit: Fit) -> tuple[Loo, Waic]:
    parts = in_blocks(lambda rows: _both(fit, rows), fit.problem.size, len(fit.w), "Leaving each row out")
    return Loo.over_observations(loo for loo, _ in parts), Waic.over_observations(waic for _, waic in parts)


def _both(fit: Fit, rows: slice) -> tuple[Loo, Waic]:
    logs = fit.problem.rows(rows).pointwise(fit.w, fit.spread)
    if fit.exact:
        return Loo.of(logs), Waic.of(logs)
    return Loo.of(logs, r_eff=min(np.nan_to_num(fit.draws.diagnostics.lowest_ess / len(logs), nan=1), 1)), Waic.of(logs)


@dataclass(frozen=True)
class Score:
    """Each row's log predictive density when it was held out. `doubtful` if a fit or a weight cannot be trusted."""

    pointwise: Array
    doubtful: bool = False

    @property
    def elpd(self) -> float:
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        return standard_error(self.pointwise)


@dataclass(frozen=True)
class Validator:
    """Scores models by `folds` refits, or with no `folds` by leaving one row out at a time."""

    prior: Prior
    plan: Plan
    folds: int | None

    def score(self, problem: Problem) -> Score:
        if self.folds:
            return self._by_folds(problem, self.folds)
        if not is_exact(problem.family.name, self.prior):
            return self._by_weights(problem)
        pointwise = LinearPosterior(problem, self.prior.precisions(problem.width)).log_predictive(problem, True)
        for row in np.flatnonzero(np.isnan(pointwise)):
            pointwise[row] = self._held_out(problem, np.arange(problem.size) == row).elpd
        return Score(pointwise)

    def _fit(self, problem: Problem) -> Fit:
        return fit_posterior(problem, self.prior, replace(self.plan, first=_FIRST_DRAWS), Units.of(problem))

    def _by_folds(self, problem: Problem, folds: int) -> Score:
        dealt = self.plan.generator().permutation(problem.size) % folds
        pointwise, doubtful = np.empty(problem.size), False
        for fold in range(folds):
            progress.report("Cross-validating", fold / folds)
            part = self._held_out(problem, dealt == fold)
            pointwise[dealt == fold], doubtful = part.pointwise, doubtful or part.doubtful
        return Score(pointwise, doubtful)

    def _held_out(self, problem: Problem, held: Array) -> Score:
        rest, unseen = problem.rows(~held), problem.rows(held)
        if self.prior.kind == "flat" and (Spectrum.of(rest).dependent.any() or MaximumLikelihood.of(rest).separated):
            raise InputError(
                f"{'--kfold' if self.folds else '--select'}: without the rows held out, the rest are collinear or "
                "separated, and a flat prior gives no posterior. Leave out --coef-prior flat."
            )
        if is_exact(problem.family.name, self.prior):
            return Score(LinearPosterior(rest, self.prior.precisions(rest.width)).log_predictive(unseen, False))
        fit = self._fit(rest)
        sums = [log_sum(piece.pointwise(fit.w, fit.spread)) for piece in unseen.pieces(max(2**17 // len(fit.w), 1))]
        return Score(np.concatenate(sums) - np.log(len(fit.w)), not converged(fit.draws))

    def _by_weights(self, problem: Problem) -> Score:
        fit = self._fit(problem)

        def work(rows: slice) -> tuple[Array, bool]:
            logs = problem.rows(rows).pointwise(fit.w, fit.spread)
            least = logs.min(axis=0)
            weight = np.exp(least - logs).mean(axis=0)
            pointwise, uneven = least - np.log(weight), weight < 1 / _EVEN_WEIGHTS
            if not uneven.any():
                return pointwise, False
            smoothed = Loo.of(logs[:, uneven])
            pointwise[uneven] = smoothed.pointwise_elpd
            return pointwise, bool(smoothed.unreliable.any())

        parts, doubts = zip(*in_blocks(work, problem.size, len(fit.w), "Leaving each row out"), strict=True)
        return Score(np.concatenate(parts), any(doubts) or not converged(fit.draws))


@dataclass(frozen=True)
class Candidate:
    terms: tuple[int, ...]
    coefficients: int
    score: Score
    maximum: MaximumLikelihood


@dataclass(frozen=True)
class Selection:
    """Subsets of the terms, best first. An interaction comes only with those of its parts that are terms."""

    candidates: list[Candidate]
    exhaustive: bool

    @classmethod
    def of(cls, problem: Problem, coding: Coding, validator: Validator) -> "Selection":
        every, found = tuple(range(len(coding.terms))), list[Candidate]()
        exhaustive = len(every) <= (FEW_EXACT_TERMS if is_exact(problem.family.name, validator.prior) else FEW_TERMS)

        def add(terms: tuple[int, ...]) -> None:
            subset = problem.keeping(coding.coefficients(terms))
            found.append(Candidate(terms, subset.width, validator.score(subset), MaximumLikelihood.of(subset)))

        for terms in _subsets(coding) if exhaustive else _forward(problem.compact, coding):
            progress.report("Comparing subsets", len(found) / (2 ** len(every) if exhaustive else len(every) + 1))
            add(terms)
            if not exhaustive and len(found) - np.argmax([each.score.elpd for each in found]) > PATIENCE:
                break
        if found[-1].terms != every:
            add(every)
        return cls(sorted(found, key=lambda each: -each.score.elpd), exhaustive)

    def gap(self, candidate: Candidate) -> Score:
        """Row by row, its difference from the best."""
        return Score(candidate.score.pointwise - self.candidates[0].score.pointwise)

    @property
    def recommended(self) -> Candidate:
        """The one with fewest coefficients, of those within one standard error of the best."""
        near = (each for each in self.candidates if -(gap := self.gap(each)).elpd <= gap.se)
        return min(near, key=lambda each: each.coefficients)


def _subsets(coding: Coding) -> Iterator[tuple[int, ...]]:
    for size in range(len(coding.terms) + 1):
        for terms in combinations(range(len(coding.terms)), size):
            if all(coding.parts(term) <= set(terms) for term in terms):
                yield terms


def _forward(problem: Problem, coding: Coding) -> Iterator[tuple[int, ...]]:
    """Each step adds the term that one Newton step expects most of, less 1 for each coefficient."""
    chosen: list[int] = []
    precisions, parts = Prior().precisions(problem.width), list(map(coding.parts, range(len(coding.terms))))
    yield ()
    while waiting := [term for term, needs in enumerate(parts) if term not in chosen and needs <= set(chosen)]:
        inside, w = coding.coefficients(chosen), np.zeros(problem.width)
        peak = find_peak(problem.keeping(inside), precisions[inside])
        w[inside] = peak.w
        gradient, information = problem.expansion(w, peak.spread)
        information = information + np.diag(precisions) - information[:, inside] @ peak.covariance @ information[inside]
        places = [coding.coefficients([term])[1:] for term in waiting]
        gains = [
            gradient[own] @ np.linalg.solve(information[np.ix_(own, own)], gradient[own]) / 2 - len(own)
            for own in places
        ]
        chosen.append(waiting[int(real(gains).argmax())])
        yield tuple(sorted(chosen))
