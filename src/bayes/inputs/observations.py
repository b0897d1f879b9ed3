"""Observations from flags or from a table, reduced batch by batch to sufficient statistics."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Generic, TypeVar

import numpy as np

from bayes.conjugate.statistics import Groups, Statistics
from bayes.distributions.arrays import Array
from bayes.errors import InputError
from bayes.inputs.cells import Batch, Field
from bayes.inputs.grouping import Grouping, group_warnings
from bayes.inputs.labels import Labels, fold
from bayes.inputs.numbers import Domain
from bayes.inputs.table import Table

Data = TypeVar("Data", bound=Statistics)
Other = TypeVar("Other", bound=Statistics)
Reduce = Callable[[Batch, Groups], Data]  # complete rows to a record for each group

MOST_STEPS = 1000
_FEW = 10
_OTHER_NAMES = {
    "ability": ("θ", "theta"),
    "responses": ("response",),
    "difficulty": ("b",),
    "discrimination": ("a", "slope"),
    "guess": ("c", "guessing"),
    "q-forward": ("q-fwd", "forward"),
    "q-reverse": ("q-rev", "q-backward", "reverse", "backward"),
}


@dataclass(frozen=True)
class Observed(Generic[Data]):
    """A record for each group, or just one, and what is needed to echo where they came from."""

    data: Data
    source: str | None = None  # None for flags
    column: str | None = None
    missing: Array = field(default_factory=lambda: np.zeros(1, dtype=int))
    groups: list[str] | None = None
    by: str = ""
    categories: list[str] | None = None
    ordered: bool = False  # whether these are trials in the order given, rather than counts of them
    outcomes: dict[str, bool] = field(default_factory=dict)  # whether each label of a trial was a success
    warnings: tuple[str, ...] = ()
    sequence: Data | None = None  # all the data so far, after each step
    few: Array | None = None  # the values themselves, if there are few enough to write out

    @property
    def echo(self) -> str:
        """A sentence on what was read; empty for flags that are all there is to say."""
        return _echo(int(self.data.n.sum()), int(self.missing.sum()), self.source)

    def map(self, convert: Callable[[Data], Other]) -> "Observed[Other]":
        sequence = None if self.sequence is None else convert(self.sequence)
        return replace(self, data=convert(self.data), sequence=sequence)  # type: ignore[arg-type, return-value]


def typed_labels(words: list[str], labels: Labels, flag: str) -> Array:
    """The codes of labels given in a flag."""
    try:
        return np.array([labels.code(word) for word in words], dtype=np.intp)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


def from_flags(columns: list[Array], reduce: Reduce[Data], sequential: bool) -> Observed[Data]:
    return reduced([Batch(columns, range(1, len(columns[0]) + 1))], reduce, None, sequential)


def from_table(
    table: Table, fields: list[Field], reduce: Reduce[Data], by: list[int], sequential: bool
) -> Observed[Data]:
    grouping = Grouping(by) if by else None
    keys = grouping.fields if grouping else []
    observed = reduced(table.batches(fields + keys), reduce, grouping, sequential)
    groups = grouping.names if grouping else None
    if groups and "" in groups and not observed.data.n[groups.index("")]:
        raise InputError("a row has neither a --by label nor a value. Delete it; it may be a row of units.")
    return replace(
        observed,
        source=_source(table, fields, all_missing=bool(observed.missing.any() and not observed.data.n.any())),
        column=table.names[fields[0].columns[0]] or None,
        groups=groups,
        by=", ".join(table.names[column] or f"column {column + 1}" for column in by),
        warnings=group_warnings(groups or []),
    )


@dataclass(frozen=True)
class Rows:
    """A table's complete rows, held in memory, for work that sufficient statistics will not serve."""

    batch: Batch
    kept: Array  # whether each row read is among them
    source: str

    @property
    def missing(self) -> int:
        return len(self.kept) - len(self.batch)

    @property
    def data(self) -> dict[str, int]:
        return {"n": len(self.batch), "missing": self.missing}

    @property
    def echo(self) -> str:
        return _echo(len(self.batch), self.missing, self.source)


def complete_rows(table: Table, fields: list[Field], most: int) -> Rows:
    batch = table.read(fields, most)
    gaps = batch.missing
    return Rows(batch[~gaps] if gaps.any() else batch, ~gaps, _source(table, fields, bool(gaps.all())))


def named_rows(
    table: Table,
    domains: dict[str, Domain],
    required: tuple[str, ...],
    most: int,
) -> tuple[Rows, dict[str, Array]]:
    """The complete rows of `named_fields`, and each column by its name."""
    fields = named_fields(table, domains, required)
    rows = complete_rows(table, list(fields.values()), most)
    return rows, dict(zip(fields, rows.batch.columns, strict=True))


def named_fields(table: Table, domains: dict[str, Domain], required: tuple[str, ...]) -> dict[str, Field]:
    """Those of these columns that the table has. A column of numbers that is nearly one of them is refused."""
    others = {each: name for name in domains for each in _OTHER_NAMES.get(name, ()) if not table.has(name)}
    found = {name: table.find(each, "the header") for each, name in others.items() if table.has(each)}
    found = {name: column for name, column in found.items() if table.is_numeric(column)}
    if table.has("d") and (lettered := [name for name, column in found.items() if len(table.names[column]) == 1]):
        raise InputError(
            f"{table.describe(found[lettered[0]])} could be one of four options or the {lettered[0]}. "
            f"Name it {lettered[0]}, or delete it."
        )
    found |= {name: table.find(name, "the header") for name in domains if table.has(name)}
    if lacking := [name for name in required if name not in found]:
        raise InputError(f"no column is named {lacking[0]}. Add a header with names from: {', '.join(domains)}.")
    for column in set(table.data_columns()) - set(found.values()):
        close = get_close_matches(fold(table.names[column]), domains.keys() - found.keys(), 1, 0.75)
        if close and table.is_numeric(column):
            raise InputError(f"{table.describe(column)} would be ignored. Name it {close[0]}, or delete it.")
    return {name: Field(column, domains[name]) for name, column in found.items()}


def _source(table: Table, fields: list[Field], all_missing: bool) -> str:
    names = [table.describe(column) for each in fields for column in each.columns]
    columns = " and ".join(names) if len(names) < 3 else f"{len(names)} columns"
    if 3 <= len(names) <= 6:
        columns = "columns " + ", ".join(name.removeprefix("column ") for name in names)
    if all_missing:
        raise InputError(f"every row lacks a value in {columns}. Choose a column that has some.")
    source = table.name if table.layout.names is None and table.layout.width == 1 else f"{columns} of {table.name}"
    titles = table.layout.titles
    return source + f", below {titles} title line{'s' * (titles > 1)}" * bool(titles)


def _echo(n: int, missing: int, source: str | None) -> str:
    left_out = f"; {missing} missing value{'s' * (missing > 1)} left out" * bool(missing)
    return f"Data: n = {n} from {source or '--data'}{left_out}." if source or missing else ""


def reduced(
    batches: Iterable[Batch], reduce: Reduce[Data], grouping: Grouping | None, sequential: bool
) -> Observed[Data]:
    """The statistics, and how many rows each group lost to missing values."""
    total: Data | None = None
    missing = np.zeros(1, dtype=int)
    seen, stride = 0, 1  # a sequence's groups are runs of `stride` rows, joined in pairs when there are too many
    for batch in batches:
        groups = Groups()
        if grouping:
            values = len(batch.columns) - len(grouping.parts)
            groups, batch = grouping.groups(batch.columns[values:]), Batch(batch.columns[:values], batch.lines)
            missing = np.pad(missing, (0, groups.size - len(missing)))
        if (gaps := batch.missing).any():
            missing += groups.sum(gaps).astype(int)
            groups, batch = replace(groups, codes=None if groups.codes is None else groups.codes[~gaps]), batch[~gaps]
        if sequential:
            seen += len(batch)
            while seen > stride * MOST_STEPS:
                stride *= 2
                total = total and total.pool(Groups(np.arange(len(total)) // 2, (len(total) + 1) // 2))
            groups = Groups(np.arange(seen - len(batch), seen) // stride, max(-(-seen // stride), 1))
        part = reduce(batch, groups)
        # A lone record from each batch is only set aside, since pooling has a cost of its own.
        total = part if total is None else total.stack(part) if groups.codes is None else total.merge(part)
    assert total is not None
    if sequential:
        return Observed(total.pool(Groups()), missing=missing, sequence=total.running())
    total = total if grouping or len(total) == 1 else total.pool(Groups())
    return Observed(total, missing=missing, few=batch.columns[0] if len(batch) == total.n[0] <= _FEW else None)
