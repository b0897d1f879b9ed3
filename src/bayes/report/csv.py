"""Results as CSV. A column's name is the path of its value in the JSON."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from bayes.report.tree import simplified

_LONGEST_LIST = 100  # a longer list is no set of columns
_LEFT_OUT = ("exact", "steps", "sequence", "pointwise")


def cell_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def write_csv(rows: Any) -> str:
    """From a list of trees, or from one."""
    rows = simplified(rows)
    columns = dict(_columns(rows if isinstance(rows, list) else [rows], ""))
    names = _short_names(list(columns))
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(cell_text, names))
    writer.writerows(zip(*columns.values(), strict=True))
    return out.getvalue()


def _columns(values: list[Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    """The values at one path in every row, taken apart until they are cells."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds <= {dict, list, str, bool, int, float}:
        values = list(map(simplified, values))
        kinds = set(map(type, values)) - {type(None)}
    if dict in kinds:
        for key in dict.fromkeys(
            key for keys in dict.fromkeys(tuple(value) for value in values if value) for key in keys
        ):
            if key not in _LEFT_OUT:
                yield from _columns([value.get(key) if value else None for value in values], f"{path}{key}.")
    elif list in kinds:
        longest = max(len(value) for value in values if value is not None)
        for index in range(longest * (longest <= _LONGEST_LIST)):
            yield from _columns(
                [value[index] if value and index < len(value) else None for value in values], f"{path}{index}."
            )
    elif kinds & {str, bool}:
        yield (
            path[:-1],
            [
                cell_text(value) if isinstance(value, str) else str(value).lower() if isinstance(value, bool) else value
                for value in values
            ],
        )
    else:
        yield path[:-1], [value if value is None or value - value == 0 else None for value in values]


def _short_names(paths: list[str]) -> list[str]:
    """As for --get, the posterior's keys and its parameters stand alone, where that is not ambiguous."""
    for prefix in ("posterior.", "distribution.", "params."):
        taken = set(paths)
        paths = [path if path.removeprefix(prefix) in taken else path.removeprefix(prefix) for path in paths]
    return paths
