"""The one reader of tables: any size, from a file or a pipe, as a stream of batches."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from bayes.distributions.arrays import Array, is_exact, real
from bayes.errors import InputError
from bayes.inputs import source as sources
from bayes.inputs.cells import EXACT_ROWS, Batch, Field, column_name, decimal_mark, read_rows
from bayes.inputs.labels import Labels, Outcomes, fold, is_missing
from bayes.inputs.layout import Hints, Layout, find_layout, header_doubt
from bayes.inputs.numbers import is_number, quote
from bayes.inputs.rows import NEARLY_NUMBER, RULER, closes_with_summary, is_numeric, split_rows
from bayes.inputs.source import Source, in_pieces, open_source

if TYPE_CHECKING:
    from bayes.inputs.blocks import BlockParser, Parsed

_THREADS = 2
_BLOCKS_AHEAD = 6  # enough to keep them busy while the first batch imports the mathematics
_HEAD_LINES = 8


class OnlyHeaderError(InputError):
    """The table names its columns and has no rows yet."""


class Table:
    """Find the columns, then read them once with `batches` or `read`."""

    layout: Layout

    def __init__(self, name: str, hints: Hints) -> None:
        self.name, self.hints = name, hints

    def batches(self, fields: list[Field]) -> Iterator[Batch]:
        raise NotImplementedError

    def read(self, fields: list[Field], most: int | None = None) -> Batch:
        """All rows at once, refusing more than `most`."""
        parts, rows = [], 0
        for batch in self.batches(fields):
            parts.append(batch)
            rows += len(batch)
            if most is not None and rows > most:
                raise InputError(f"there are more than {most:,} rows, the most this command takes. Use fewer.")
        columns = [_joined(list(column)) for column in zip(*(part.columns for part in parts), strict=True)]
        return Batch(columns, np.concatenate([_as_array(part.lines) for part in parts]))

    @property
    def names(self) -> list[str]:
        """Empty strings where there is no header."""
        return self.layout.names or [""] * self.layout.width

    def describe(self, column: int) -> str:
        return column_name(self.layout, column)

    def has(self, name: str) -> bool:
        return _plain(name) in map(_plain, self.names)

    def find(self, name: str, flag: str) -> int:
        """The column with this name, else with this number from 1."""
        for same in (str.strip, fold, _plain):
            found = [column for column, own in enumerate(self.names) if own and same(own) == same(name)]
            if len(found) > 1:
                places = " and ".join(str(column + 1) for column in found[:5])
                raise InputError(f"{flag}: columns {places} are all named {quote(name)}. Give the number of one.")
            if found:
                return found[0]
        if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= self.layout.width:
            return int(name) - 1
        if self.layout.names is None:
            raise InputError(
                f"{flag}: no header names {quote(name)}. Give a number from 1 to {self.layout.width}, "
                "or add --header if the first line holds the names."
            )
        raise InputError(f"{flag}: there is no column {quote(name)}. Choose from {self._list(self.data_columns())}.")

    def data_columns(self) -> list[int]:
        """All but a column of row numbers and columns that are wholly empty."""
        names, width = self.layout.names, self.layout.width
        numbered = names is not None and width > 1 and names[0] in ("", "Unnamed: 0")
        return [column for column in range(numbered, width) if self.names[column] or self.sample(column) or width == 1]

    def sample(self, column: int) -> list[str]:
        """The column's first cells that are not missing."""
        cells = (row.cells[column] for row in self.layout.sample if column < len(row.cells))
        return [cell for cell in cells if not is_missing(cell)]

    def is_numeric(self, column: int) -> bool:
        """Whether its first cells are mostly numbers."""
        cells = self.sample(column)
        return 2 * sum(map(is_numeric, cells)) >= max(len(cells), 1)

    def is_numbering(self, column: int) -> bool:
        """Whether its first cells count the rows, from 0 or from 1."""
        cells = [cell.strip() for cell in self.sample(column)]
        return len(cells) > 1 and any(cells == [str(start + k) for k in range(len(cells))] for start in (0, 1))

    def choose(self, name: str | None, taken: Collection[int] = (), flag: str = "--column", advice: str = "") -> int:
        """The column named, or else the only one, other than those taken, that could hold the values wanted."""
        if name is not None:
            return self.find(name, flag)
        free = [column for column in self.data_columns() if column not in taken]
        if not free:
            raise InputError(f"no column is left for the values. Add one, or name it with {flag}.")
        fitting = [column for column in free if self._could_hold_values(column)] or free
        if len(fitting) > 1:
            commas = " If the commas are decimal marks, add --decimal comma." * (self.layout.names is None)
            commas *= self.layout.delimiter == "," and self.layout.width == 2
            raise InputError(f"the values could be in {self._list(fitting)}. Choose one with {flag}.{commas}{advice}")
        return fitting[0]

    def _could_hold_values(self, column: int) -> bool:
        labels, cells = self.hints.labels, self.sample(column)
        if labels is None:
            # Text with digits in it, such as $5 or 5 kg, may be the numbers that were meant.
            return not cells or any(NEARLY_NUMBER.fullmatch(cell) or is_number(cell) for cell in cells)
        if isinstance(labels, Outcomes) or labels.names:
            known = set(map(fold, filter(labels.recognises, cells)))
            return bool(known) and len(set(map(fold, cells)) - known) <= 1
        return not self.is_numbering(column)

    def _list(self, columns: list[int]) -> str:
        names = [quote(self.names[column]) if self.names[column] else f"column {column + 1}" for column in columns]
        return ", ".join(names[:12]) + (f" and {len(names) - 12:,} more" if len(names) > 12 else "")


def _plain(name: str) -> str:
    """So that q_forward, Q Forward and q-forward are one name."""
    return re.sub(r"[\s_-]+", "-", fold(name))


def _as_array(lines: object) -> Array:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else np.asarray(lines, dtype=np.intp)


def _joined(parts: list[Array]) -> Array:
    return np.concatenate(parts if len(parts) == 1 else [real(part) if is_exact(part) else part for part in parts])


class TextTable(Table):
    """A small file is read cell by cell, and needs no pyarrow. A large one goes by blocks, on two threads."""

    def __init__(self, source: Source, start: bytes, hints: Hints) -> None:
        super().__init__(source.name, hints)
        blocks, head = source.blocks(start, hints.encoding), b""
        for block in blocks:
            head += block
            if head.count(b"\n") > _HEAD_LINES + hints.skip and len(re.findall(rb"(?m)^[^#\n]", head)) > _HEAD_LINES:
                break
        following = list(islice(blocks, 1))
        self._whole, self._blocks = not following, chain(following, blocks)
        if b"\0" in head:
            raise UnicodeDecodeError("utf-8", b"", 0, 0, "binary")
        self._head = head.decode().split("\n")[:-1]
        top = slice(hints.skip, hints.skip + _HEAD_LINES)
        self._head[top] = ["" if RULER.fullmatch(line) else line for line in self._head[top]]
        self.layout = find_layout(self._head, self._whole, hints)
        if not self.layout.sample:
            found = f"only the header {quote(', '.join(self.layout.names))}" if self.layout.names else "nothing"
            hint = ", or add --no-header if that is an observation" * bool(self.layout.names and hints.labels)
            error = OnlyHeaderError if self.layout.names else InputError
            raise error(f"there are no data: it holds {found}. Give at least one row{hint}.")

    def batches(self, fields: list[Field]) -> Iterator[Batch]:
        batches = self._batches(fields, self.hints.decimal or decimal_mark(self.layout, fields))
        return self._watch_first_row(batches, fields) if self.layout.doubtful else batches

    def _read_lines(self, lines: list[str], first: int, fields: list[Field], decimal: str) -> Batch:
        layout = self.layout
        if layout.stan:
            lines = ["" if line.startswith("#") else line for line in lines]
        rows = list(split_rows(lines, first, layout.delimiter, layout.width, strict=True))
        return read_rows(rows, layout, fields, decimal, self._whole and len(rows) <= EXACT_ROWS)

    def _batches(self, fields: list[Field], decimal: str) -> Iterator[Batch]:
        layout, line = self.layout, self.layout.first_line
        if layout.listed:
            yield read_rows(layout.sample, layout, fields, decimal, len(layout.sample) <= EXACT_ROWS)
            return
        if self._whole:
            self._check_last_row(self._head[line - 1 :], line)
            yield self._read_lines(self._head[line - 1 :], line, fields, decimal)
            return
        from concurrent.futures import ThreadPoolExecutor

        from bayes.inputs.blocks import BlockParser

        parser = BlockParser(layout, fields, decimal)
        blocks = chain(["\n".join([*self._head[line - 1 :], ""]).encode()], self._blocks)
        with ThreadPoolExecutor(_THREADS) as pool:
            ahead = ((block, pool.submit(parser, block)) for block in blocks)
            queue = deque(islice(ahead, _BLOCKS_AHEAD))
            while queue:
                block, future = queue.popleft()
                queue.extend(islice(ahead, 1))
                count, parsed = future.result()
                if not queue:
                    tail = block.rstrip().rsplit(b"\n", _HEAD_LINES)[-_HEAD_LINES:]
                    self._check_last_row(
                        [text.decode() for text in tail], line + block.rstrip().count(b"\n") + 1 - len(tail)
                    )
                yield from filter(None, self._finished(block, parsed, line, parser))
                line += count

    def _finished(self, block: bytes, parsed: "Parsed | None", line: int, parser: "BlockParser") -> Iterator[Batch]:
        """A block that is not plain is tried again in pieces, so that one odd cell does not slow it all."""
        if parsed and (batch := parsed.batch(parser.fields, line)):
            yield batch
        elif len(block) > 2 * sources.HEAD_BYTES and len(pieces := list(in_pieces(block, sources.HEAD_BYTES // 2))) > 1:
            for piece in pieces:
                count, parsed = parser(piece)
                yield from self._finished(piece, parsed, line, parser)
                line += count
        else:
            yield self._read_lines(block.decode().split("\n")[:-1], line, parser.fields, parser.decimal)

    def _check_last_row(self, lines: list[str], first: int) -> None:
        first, lines = first + max(len(lines) - _HEAD_LINES, 0), lines[-_HEAD_LINES:]
        rows = list(split_rows(lines, first, self.layout.delimiter, self.layout.width))
        if rows and closes_with_summary(rows[-1], self.layout.sample):
            raise InputError(
                f"line {rows[-1].line} ({quote(', '.join(rows[-1].cells))}) looks like a total of the rows above. "
                "Delete it, or if it is an observation, move it up."
            )

    def _watch_first_row(self, batches: Iterator[Batch], fields: list[Field]) -> Iterator[Batch]:
        """A first row of labels is an observation only if one of them comes again."""
        watched = [index for index, field in enumerate(fields) if isinstance(field.kind, Labels)]
        first: list[int] = []
        seen = np.zeros(len(watched), dtype=int)
        try:
            for batch in batches:
                first = first or [batch.columns[index][0] for index in watched]
                seen += [np.count_nonzero(batch.columns[i] == code) for i, code in zip(watched, first, strict=True)]
                yield batch
        except InputError as error:
            if not (seen > 1).any() and self._first_row_is_unique():
                raise InputError(f"{error} If line {self.layout.first_line} is a header, add --header.") from None
            raise
        if not (seen > 1).any():
            raise header_doubt(self.layout.sample[0])

    def _first_row_is_unique(self) -> bool:
        first, *rest = (list(map(fold, row.cells)) for row in self.layout.sample)
        return first not in rest


@contextmanager
def open_table(path: str, hints: Hints) -> Iterator[Table]:
    """A path, or "-" for stdin. An input error raised within is given the file's name."""
    with open_source(path) as source:
        start = source.stream.read(sources.HEAD_BYTES)
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError(f"{source.name} is a spreadsheet or a zip archive. Save the sheet as CSV, or unpack it.")
        try:
            if start.startswith(b"PAR1") and not start[4:5].isalnum():
                from bayes.inputs.parquet import ParquetTable

                yield ParquetTable(source, start, hints)
            else:
                yield TextTable(source, start, hints)
        except InputError as error:
            raise type(error)(f"{source.name}{', ' if str(error).startswith('line ') else ': '}{error}") from None
