"""Pointwise log likelihoods from a table of draws."""

from bayes.errors import InputError
from bayes.inputs.chains import value_columns
from bayes.inputs.labels import fold
from bayes.inputs.layout import header_doubt
from bayes.inputs.numbers import Domain
from bayes.inputs.table import Table

LOG_LIKELIHOOD = Domain("a finite log likelihood")


def log_likelihood_columns(table: Table) -> tuple[int, ...]:
    """Those named log_lik…, if any are; else all but the chain, draw and row numbers."""
    names = [fold(name) for name in table.names]
    if named := tuple(column for column, name in enumerate(names) if name.startswith("log_lik")):
        return named
    if {"lp__", "divergent__"} & set(names):
        raise InputError(
            "this is a sampler's file with no log_lik columns. Have the model save each observation's "
            "log likelihood as log_lik, and sample again."
        )
    first = table.layout.sample[0]
    counting = any(
        [cell.strip() for cell in first.cells] == [str(start + k) for k in range(len(names))] for start in (0, 1)
    )
    if counting and table.layout.names is None and table.hints.header is None:
        raise header_doubt(first)
    if not (columns := tuple(column for column in value_columns(table) if column or not table.is_numbering(0))):
        raise InputError("no column holds log likelihoods. Give a column for each observation.")
    return columns
