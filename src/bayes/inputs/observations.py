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
from bayes.inputs.labels import Labels, Names, fold
from bayes.inputs.numbers import Domain, quote
from bayes.inputs.table import Table

Data = TypeVar("Data", bound=Statistics)
Other = TypeVar("Other", bound=Statistics)
Reduce = Callable[[Batch, Groups], Data]  # complete rows to a record for each group

MOST_GROUPS = 1_000_000
MOST_STEPS = 1000
_FEW = 10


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
    grouping = _Grouping(len(by)) if by else None
    keys = [Field(column, names) for column, names in zip(by, grouping.parts, strict=True)] if grouping else []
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
        warnings=case_warnings(groups or [], "Groups"),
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
    aliases: dict[str, str] | None = None,
) -> tuple[Rows, dict[str, Array]]:
    """The complete rows of `named_fields`, and each column by its name."""
    fields = named_fields(table, domains, required, aliases)
    rows = complete_rows(table, list(fields.values()), most)
    return rows, dict(zip(fields, rows.batch.columns, strict=True))


def named_fields(
    table: Table, domains: dict[str, Domain], required: tuple[str, ...], aliases: dict[str, str] | None = None
) -> dict[str, Field]:
    """Those of these columns that the table has. A column of numbers that is nearly one of them is refused."""
    spellings = {name: name for name in domains} | (aliases or {})
    found = {name: table.find(each, "the header") for each, name in spellings.items() if table.has(each)}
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
    if all_missing:
        raise InputError(f"every row lacks a value in {columns}. Choose a column that has some.")
    source = table.name if table.layout.names is None and table.layout.width == 1 else f"{columns} of {table.name}"
    titles = table.layout.titles
    return source + f", below {titles} title line{'s' * (titles > 1)}" * bool(titles)


def _echo(n: int, missing: int, source: str | None) -> str:
    left_out = f"; {missing} missing value{'s' * (missing > 1)} left out" * bool(missing)
    return f"Data: n = {n} from {source or '--data'}{left_out}." if source or missing else ""


def case_warnings(names: list[str], kind: str) -> tuple[str, ...]:
    """Case may matter (genotypes AA and Aa), so such labels stay apart; but it is often a slip."""
    seen: dict[str, str] = {}
    for name in names:
        if (twin := seen.setdefault(fold(name).rstrip("."), name)) != name:
            return (
                f"{kind} {quote(twin)} and {quote(name)} differ only in case, spacing or a full stop, and are "
                "kept apart.",
            )
    return ()


class _Grouping:
    """Numbers the combinations of the --by columns' labels, in order of first appearance."""

    def __init__(self, columns: int) -> None:
        self.parts = [Names(MOST_GROUPS) for _ in range(columns)]
        self._combinations: dict[tuple[int, ...], int] = {}

    @property
    def names(self) -> list[str]:
        if len(self.parts) == 1:
            return self.parts[0].names
        return [
            ", ".join(part.names[code] for part, code in zip(self.parts, key, strict=True))
            for key in self._combinations
        ]

    def groups(self, columns: list[Array]) -> Groups:
        if len(columns) == 1:
            return Groups(columns[0], len(self.parts[0].names))
        known, combined = self._combinations, columns[0]
        for column, part in zip(columns[1:], self.parts[1:], strict=True):
            _, first, combined = np.unique(combined * len(part.names) + column, return_index=True, return_inverse=True)
        order = np.argsort(first)
        codes = np.empty(len(first), dtype=np.intp)
        keys = zip(*(column[first[order]].tolist() for column in columns), strict=True)
        codes[order] = [known.setdefault(key, len(known)) for key in keys]
        if len(known) > MOST_GROUPS:
            raise InputError(f"--by makes more than {MOST_GROUPS:,} groups. Group by fewer columns.")
        return Groups(codes[combined], len(known))


def reduced(
    batches: Iterable[Batch], reduce: Reduce[Data], grouping: _Grouping | None, sequential: bool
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
