"""The one way to write an output file: CSV, whole or not at all, and never over an input."""

import csv
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any

from bayes.errors import InputError
from bayes.inputs.numbers import quote

if TYPE_CHECKING:
    from bayes.distributions.arrays import Array

_BLOCK_ROWS = 50_000
_claimed: dict[str, str] = {}  # the outputs now open, and their flags


class OutputFile:
    """Each method may be called again and again, to stream. The header is that of the first call."""

    def __init__(self, path: str, flag: str) -> None:
        self._path, self._flag = path, flag
        self._stream: IO[bytes] | None = None
        # A pipe or a device is written directly, and a link keeps pointing where it did.
        self._direct = os.path.exists(path) and not os.path.isfile(path)
        self.target = path if self._direct else os.path.realpath(path)
        self._draft = os.path.join(os.path.dirname(self.target), f".bayes-{os.urandom(6).hex()}.part")

    def write_columns(self, columns: "Mapping[str, Array | Sequence[str]]") -> None:
        """Columns of one length: arrays of numbers, where NaN is written NA, or sequences of text."""
        self._write(list(columns), b"")
        for start in range(0, len(next(iter(columns.values()))), _BLOCK_ROWS):
            cells = [_cells(column[start : start + _BLOCK_ROWS]) for column in columns.values()]
            self._write((), b"".join(b",".join(row) + b"\n" for row in zip(*cells, strict=True)))

    def write_matrices(self, header: Sequence[str], *matrices: "Array") -> None:
        """Matrices of numbers side by side, [row, column]. Quick however wide they are."""
        rows = zip(*map(_number_rows, matrices), strict=True)
        self._write(header, b"".join(b",".join(row) + b"\n" for row in rows))

    def _write(self, header: Sequence[str], rows: bytes) -> None:
        with self._explained():
            if self._stream is None:
                self._stream = open(self.target if self._direct else self._draft, "wb")  # noqa: SIM115
                self._stream.write(b",".join(map(_text, header)) + b"\n")
            self._stream.write(rows)

    def try_out(self) -> None:
        with self._explained():
            if os.path.isdir(self.target) or self._path.endswith(os.sep):
                raise OSError(0, "it is a folder")
            with suppress(FileNotFoundError):
                os.stat(self.target)
                if not os.access(self.target, os.W_OK):
                    raise OSError(0, "it is read-only")
            if not self._direct:
                open(self._draft, "xb").close()
                os.remove(self._draft)

    def finish(self) -> None:
        if self._stream is not None:
            with self._explained():
                self._stream.close()
                if not self._direct:
                    with suppress(FileNotFoundError):
                        os.chmod(self._draft, stat.S_IMODE(os.stat(self.target).st_mode))
                    os.replace(self._draft, self.target)

    def discard(self) -> None:
        with suppress(OSError):
            if self._stream is not None:
                self._stream.close()
        with suppress(OSError):
            os.remove(self._draft)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self._flag}: {quote(self._path)} cannot be written: {error.strerror}. Give another file."
            ) from None


@contextmanager
def saving(path: str | None, flag: str, inputs: Iterable[str | None]) -> Iterator[OutputFile | None]:
    """Enter this before the work: it refuses a path that cannot be used. None if there is no path.

    The file appears when the block ends. After an error or Ctrl-C, whatever was there before is still there.
    """
    if path is None:
        yield None
        return
    if path in ("", "-") or _same_file(path, sys.stdout):
        raise InputError(f"{flag}: {quote(path)} is no file of its own, as stdout has the result. Give a file's name.")
    if any(_same_file(path, source) for source in (sys.stdin, *inputs) if source not in (None, "-")):
        raise InputError(f"{flag}: {quote(path)} is an input, and would be overwritten. Give another file.")
    file = OutputFile(path, flag)
    if file.target in _claimed and file.target != os.devnull:
        raise InputError(f"{flag} and {_claimed[file.target]} both name {quote(path)}. Give each its own file.")
    with ExitStack() as cleanup:
        _claimed[file.target] = flag
        cleanup.callback(_claimed.pop, file.target, None)
        cleanup.callback(file.discard)
        file.try_out()
        yield file
        file.finish()


def _same_file(path: str, other: Any) -> bool:
    """`other` is a path or a stream."""
    try:
        return (
            os.path.samestat(os.stat(path), os.stat(other if isinstance(other, str) else other.fileno()))
            and path != os.devnull
        )
    except OSError:
        return False


def _text(cell: str) -> bytes:
    """Quoted if need be, and with a ' before what a spreadsheet would take for a formula."""
    from bayes.report.csv import cell_text

    line = io.StringIO()
    csv.writer(line).writerow([cell_text(cell)])
    return line.getvalue()[:-2].encode(errors="replace")


def _cells(column: Any) -> list[bytes]:
    if getattr(column, "dtype", None) is not None and column.dtype.kind in "fiub":
        return _number_rows(column[None])[0].split(b",")
    written = {cell: _text(str(cell)) for cell in set(column)}
    return [written[cell] for cell in column]


def _number_rows(matrix: "Array") -> list[bytes]:
    """In full precision. msgspec writes floats many times faster than Python does."""
    import msgspec
    import numpy as np

    matrix = np.ascontiguousarray(matrix, dtype=float if matrix.dtype.kind == "f" else np.int64)
    if not np.isfinite(matrix).all():
        return [",".join(map(repr, row)).replace("nan", "NA").encode() for row in matrix.tolist()]
    return msgspec.json.encode(matrix.tolist())[2:-2].split(b"],[") if len(matrix) else []
