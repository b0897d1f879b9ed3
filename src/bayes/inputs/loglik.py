"""Pointwise log likelihoods from a table of draws."""

import re
from collections.abc import Iterator

from bayes.distributions.arrays import Array
from bayes.errors import InputError
from bayes.inputs.cells import Field
from bayes.inputs.labels import fold
from bayes.inputs.layout import header_doubt
from bayes.inputs.numbers import Domain
from bayes.inputs.table import Table

_BOOKKEEPING = re.compile(r"\.?(chain|draw|iteration|iter|index|row)_{0,2}|")
_FINITE = Domain("a finite log likelihood")


def log_likelihood_columns(table: Table) -> tuple[int, ...]:
    """Those named log_lik…, if any are; else all but the chain, draw and row numbers."""
    names = [fold(name) for name in table.names]
    if named := tuple(column for column, name in enumerate(names) if name.startswith("log_lik")):
        return named
    if "lp__" in names:
        raise InputError(
            "this is a sampler's file with no log_lik columns. Have the model save each observation's "
            "log likelihood as log_lik, and sample again."
        )
    first = table.layout.sample[0]
    if table.layout.names is None:
        if table.hints.header is None and [cell.strip() for cell in first.cells] == list(map(str, range(len(names)))):
            raise header_doubt(first)
        return tuple(table.data_columns())
    columns = tuple(column for column in table.data_columns() if not _BOOKKEEPING.fullmatch(names[column]))
    if not columns:
        raise InputError("no column holds log likelihoods. Give a column for each observation.")
    return columns


def log_likelihood_blocks(table: Table, columns: tuple[int, ...]) -> Iterator[Array]:
    """Matrices of some rows each, laid out as the file is."""
    for batch in table.batches([Field(columns, _FINITE, optional=False)]):
        yield batch.columns[0]
