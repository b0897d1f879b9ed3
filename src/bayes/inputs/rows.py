"""Lines of text as rows of cells."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from bayes.errors import InputError
from bayes.inputs.numbers import is_number
from bayes.inputs.source import LONGEST_LINE

ALIGNED = " "  # runs of spaces or tabs
WIDELY_ALIGNED = "  "  # two spaces or more, so that a cell may hold one
UNDIVIDED = "\x1f"  # a single column
TOTAL_WORDS = ("total", "sum", "summe", "gesamt", "合計")
_TOTAL = re.compile(rf"(?:grand |sub-?)?(?:{'|'.join(TOTAL_WORDS)})s?(?: ?:| \(.*\))?", re.IGNORECASE)
_CELLS = {ALIGNED: re.compile(r'"[^"]*"|\S+'), WIDELY_ALIGNED: re.compile(r'"[^"]*"|\S+(?: [^\s"]\S*)*')}
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # a decimal mark, or a thousands separator?
WITH_COMMA = re.compile(r"[+\-−]?\d*,\d+(?:[eE][+-]?\d+| ?%)?")

csv.field_size_limit(LONGEST_LINE)


class Row(NamedTuple):
    line: int
    cells: list[str]


def split_rows(lines: list[str], first: int, delimiter: str, width: int = 0, strict: bool = False) -> Iterator[Row]:
    """The rows that are not blank, each with the number of its first line."""
    if delimiter in _CELLS:
        other = _CELLS[ALIGNED if delimiter == WIDELY_ALIGNED else WIDELY_ALIGNED]
        for number, line in enumerate(lines, first):
            if cells := _CELLS[delimiter].findall(line):
                if len(cells) != width and len(other.findall(line)) == width:
                    cells = other.findall(line)
                yield Row(number, [cell.strip('"') for cell in cells])
        return
    reader = csv.reader(_with_ends(lines), delimiter=delimiter, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            if reader.line_num > len(lines) and strict and cells:
                raise csv.Error("a quotation mark is never closed")
            # A lone pair of quotes is how a single column's missing value is written.
            if "".join(cells).strip() or (len(cells) == 1 and lines[number - first] == '""'):
                yield Row(number, cells)
            number = first + reader.line_num
    except csv.Error as error:
        if strict:
            raise InputError(f"line {number}: {error}. Correct that line.") from None


def _with_ends(lines: list[str]) -> Iterator[str]:
    """The lines and then a blank one, which only a quote left open takes into a row."""
    for line in lines:
        yield line + "\n"
    yield "\n"


def is_numeric(cell: str) -> bool:
    """Whether it is a number in any spelling, a decimal comma included."""
    return is_number(cell) or bool(WITH_COMMA.fullmatch(cell.strip()))


def total_label(cells: list[str]) -> str | None:
    """The row's first text, if that calls it a total."""
    for cell in cells:
        if cell and not cell[-1].isdigit() and (text := cell.strip()):
            return text if _TOTAL.fullmatch(text) else None
    return None
