"""Blocks as text for a terminal or a pipe."""

from collections.abc import Iterable, Iterator

from bayes.report.blocks import Block, Diagram, Formula, Heading, Note, Plot, Table
from bayes.report.terminal import Terminal, cells, pad, wrap

_GAP = "   "
_SCREEN_ROWS = 30  # a longer table in a file or a pipe keeps a line for each row


def write_text(blocks: Iterable[Block], terminal: Terminal) -> str:
    text, previous = "", None
    for block in blocks:
        if lines := list(_lines(block, terminal)):
            close = isinstance(previous, Heading) and isinstance(block, Note | Heading)
            close = close or (isinstance(previous, Note | Heading) and isinstance(block, Formula))
            text += "\n" * (previous is not None and not close) + "".join(f"{line.rstrip()}\n" for line in lines)
            previous = block
    return text


def _lines(block: Block, terminal: Terminal) -> Iterable[str]:
    safe, width = terminal.safe, terminal.width
    if isinstance(block, Heading):
        return [terminal.styled(line, "1") for line in wrap(safe(block.text), width, "  ")]
    if isinstance(block, Note):
        return [line for text in block.lines for line in wrap(safe(text), width)]
    if isinstance(block, Formula):
        return [f"  {line}" for text in block.lines for line in wrap(safe(text), width - 2, "    ")]
    if isinstance(block, Diagram):
        return [f"  {safe(line)}" for line in block.lines]
    if isinstance(block, Table):
        return _table(block, terminal)
    if isinstance(block, Plot):
        from bayes.report.plot import draw_plot

        return draw_plot(block, terminal)
    from bayes.report.bars import draw_rows

    return draw_rows(block, terminal)


def _table(table: Table, terminal: Terminal) -> Iterator[str]:
    """No cell is ever cut. Columns that do not fit go into a further table, under the same labels."""
    rows = [[terminal.safe(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(cells, column)) for column in zip(*rows, strict=True)]
    room = terminal.width if terminal.bounded or len(rows) <= _SCREEN_ROWS else sum(widths) + len(_GAP) * len(widths)
    gap = _GAP if sum(widths) + len(_GAP) * (len(widths) - 1) <= room else "  "
    # Labels too long to stand beside the widest column get lines of their own.
    beside = min(room - len(gap) - max(widths[1:], default=0), 60)
    label = max((width for row in rows if (width := cells(row[0])) <= beside), default=0)
    parts: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        if parts[-1] and label + sum(len(gap) + widths[each] for each in (*parts[-1], column)) > room:
            parts.append([])
        parts[-1].append(column)
    for part in parts:
        yield from [""] * (part is not parts[0])
        for index, row in enumerate(rows):
            if part and not any(row[column] for column in part):
                continue
            if own_line := cells(row[0]) > label:
                yield from wrap(row[0], room)
            line = gap.join([pad("" if own_line else row[0], label), *[pad(row[each], widths[each]) for each in part]])
            lines = [line] if cells(line.rstrip()) <= room else [f"  {piece}" for piece in wrap(line, room - 2)]
            yield from (terminal.styled(each.rstrip(), "2") if index == 0 else each for each in lines)
    if table.omitted:
        more = f"… and {table.omitted:,} more. Pipe this to a file or a pager, or add --json, for all."
        yield from wrap(terminal.safe(more), terminal.width)
