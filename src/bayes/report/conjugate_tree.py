"""A conjugate update as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayes.conjugate.analysis import Analysis, Change
from bayes.distributions.arrays import Array, real
from bayes.distributions.base import Distribution, Univariate
from bayes.distributions.summary import Summary
from bayes.report.outcome import Outcome
from bayes.report.summaries import family_tree, summary_tree
from bayes.report.tree import Column, Records, exact_values, single


def conjugate_tree(outcome: Outcome) -> dict[str, Any]:
    observed, first = outcome.observed, outcome.each[0]
    data = {"n": first.data.n, "missing": observed.missing, **first.model.describe(first.data)}
    shared: dict[str, Any] = {"data": data | {"column": observed.column}, "mle": first.model.mle(first.data)}
    tree: dict[str, Any] = _result(outcome.main, outcome, shared) if outcome.main else dict(shared)
    if len(outcome.each) > 1:
        tree["priors"] = [_result(analysis, outcome, shared) for analysis in outcome.each]
        if outcome.mixed:
            for entry, log_weight in zip(tree["priors"], outcome.mixed.log_weights, strict=True):
                entry["weight"] = np.exp(log_weight)
    if observed.groups is None:
        return {"model": first.model.name, **single(tree)}
    return {
        "model": first.model.name,
        "data": {"n": first.data.n.sum(), "missing": observed.missing.sum(), "column": observed.column},
        "groups": Records({"name": Column(observed.groups), **tree}, len(observed.groups)),
    }


def _result(analysis: Analysis[Any, Any], outcome: Outcome, shared: dict[str, Any]) -> dict[str, Any]:
    parameter, predictive, names = analysis.parameter, analysis.predictive, outcome.observed.categories
    prior_weights = np.exp(analysis.prior_log_weights).T
    tree: dict[str, Any] = {
        "prior": _belief(analysis.priors, prior_weights, parameter.prior, None, names),
        "data": shared["data"],
        "posterior": _belief(
            analysis.posteriors, np.exp(analysis.log_weights).T, parameter.posterior, parameter, names
        ),
        "mle": shared["mle"],
        "log_evidence": analysis.log_evidence,
    }
    if analysis.marginals:
        tree["marginals"] = {name: _after(change) for name, change in analysis.marginals.items()}
    if predictive:
        tree["predictive"] = {"n": analysis.inquiry.predict, **_after(predictive)}
    if names is not None:
        tree["categories"] = by_category(_after(parameter), names)
        if predictive:
            each = by_category(tree["predictive"], names)
            tree["categories"] = by_category(_after(parameter) | {"predictive": tree["predictive"]}, names)
            tree["predictive"] = {
                "family": "dirichlet-multinomial",
                "n": analysis.inquiry.predict,
                "mean": predictive.posterior.mean.reshape(-1, len(names)),
                "categories": each,
            }
    if (null := analysis.inquiry.null) is not None:
        log_factor = analysis.log_null_factor
        tree["null"] = {
            "x": null if names is None else null[None],
            "bf01": np.exp(log_factor),
            "bf10": np.exp(-log_factor),
            "log10_bf01": log_factor / np.log(10),
        }
    return tree


def _after(change: Change) -> dict[str, Any]:
    return summary_tree(change.posterior, change.log_bayes_factors)


def _belief(
    parts: Sequence[Distribution], weights: Array, summary: Summary, change: Change | None, names: list[str] | None
) -> dict[str, Any]:
    """A joint distribution keeps its own family and parameters; the rest describes what the questions go to."""
    if names is not None:
        tree = dirichlet_tree(parts[0], summary) if len(parts) == 1 else {"mean": summary.mean.reshape(-1, len(names))}
    else:
        tree = summary_tree(summary, change.log_bayes_factors if change else None)
    if len(parts) > 1:
        return tree | {
            "family": "mixture",
            "params": {},
            "components": list(map(family_tree, parts)),
            "weights": weights,
        }
    return tree if isinstance(parts[0], Univariate) else tree | family_tree(parts[0])


def dirichlet_tree(dirichlet: Any, marginals: Summary) -> dict[str, Any]:
    size = dirichlet.alpha.shape
    mean, variance = marginals.mean.reshape(size), marginals.variance.reshape(size)
    mode = np.where(dirichlet.proper[:, None], dirichlet.mode, np.nan)
    return family_tree(dirichlet) | {
        "mean": mean,
        "mode": Column([None if row[0] != row[0] else row for row in real(mode).tolist()]),
        "variance": variance,
        "sd": marginals.sd.reshape(size),
        "exact": exact_values(mean=mean, mode=mode, variance=variance),
    }


def by_category(tree: dict[str, Any], names: list[str]) -> Column:
    """From a tree with a record for each category of each group, each group's list of them."""
    records = len(tree["mean"])
    entries = Records({"name": Column(names * (records // len(names))), **tree}, records).expand()
    return Column([entries[start : start + len(names)] for start in range(0, records, len(names))])
