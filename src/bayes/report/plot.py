"""Plots, drawn by plotext.

It aborts the process on a NaN or a far-off point, and loses a narrow range, so it is only ever given points
within the unit square, with tick labels made here.
"""

import numpy as np
import plotext

from bayes.distributions.arrays import Array, real
from bayes.report.axes import ticks, widened
from bayes.report.blocks import Plot, Series
from bayes.report.terminal import Terminal, cells, wrap

WIDEST = 100
_COLOURS = (6, 3, 5, 2, 4, 1)
_GREY = 8
# For each kind of series, its variants' markers: in Unicode, and in ASCII.
_MARKERS = {
    "line": (["braille", *"•+×○□"], "*o+x#@"),
    "dots": ("·", "."),
    "shade": ("░▒", ":%"),
    "stems": ("█░", "#:"),
    "points": ("●○×+□◆", "ox+*#@"),
    "mark": ("▲△", "^'"),
}
_ASCII_FRAME = str.maketrans("─│┤┬└├┴┼", "-|++++++")


def draw_plot(plot: Plot, terminal: Terminal) -> list[str]:
    width = min(terminal.width, WIDEST)
    drawn = [(series, *_finite(series)) for series in plot.series]
    drawn = [entry for entry in drawn if len(entry[1])]
    if not drawn:
        return []
    x_low, x_high = widened(*(plot.x_range or _extent([x for _, x, _ in drawn])))
    y_low, y_high = widened(*(plot.y_range or _extent([y for series, _, y in drawn if series.kind != "mark"])))
    y_low *= not 0 < y_low < y_high / 10
    y_ticks = ticks(y_low, y_high, plot.height - 3, spacing=2)
    room = width - max(map(len, y_ticks.values()), default=0) - 1

    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.theme("colorless")
    figure.plot_size(width, plot.height)
    legend = []
    for series, x, y in drawn:
        x, y = (x - x_low) / (x_high - x_low), np.clip((y - y_low) / (y_high - y_low), 0, 1)
        inside = (x > -1e-9) & (x < 1 + 1e-9)
        if series.kind == "line" and series.variant and y_low == 0:  # it would hide the others along the axis
            inside &= y > 0.01
        if not inside.any():
            continue
        x, y = _thinned(np.clip(x[inside], 0, 1), y[inside] * (series.kind != "mark"), 2 * room)
        markers = _MARKERS[series.kind][not terminal.unicode]
        marker = markers[series.variant % len(markers)]
        colour = _GREY if series.kind == "dots" else _COLOURS[(series.variant + (series.kind == "mark")) % 6]
        signal = figure.signal(x.tolist(), y.tolist(), marker=plotext.marker(marker, plotext.pixel(colour)))
        figure.draw(signal.lines(series.kind == "line").fillx(series.kind in ("shade", "stems")))
        if series.label:
            legend.append(("⠒⠒" if marker == "braille" else marker, colour, terminal.safe(series.label)))
    for axis, marks in (("x", ticks(x_low, x_high, room, plot.whole_x)), ("y", y_ticks)):
        figure.ruler(axis).lim(0, 1)
        figure.ruler(axis).ticks(list(marks), list(marks.values()))
    figure.axes(False, axis="x", side="upper")
    figure.axes(False, axis="y", side="right")
    picture = figure.build().string(colorless=not terminal.colour)
    lines = (picture if terminal.unicode else picture.translate(_ASCII_FRAME)).splitlines()[: plot.height]
    x_label = wrap(terminal.safe(plot.x_label), width)
    return [
        *wrap(terminal.safe(plot.y_label), width),
        *lines,
        *(" " * max(width - room // 2 - cells(line) // 2 - 1, 0) * (cells(line) < room) + line for line in x_label),
        *_legend(legend, terminal, width),
    ]


def _finite(series: Series) -> tuple[Array, Array]:
    x, y = np.broadcast_arrays(real(series.x).ravel(), real(series.y).ravel())
    kept = (abs(x) < 1e300) & (abs(y) < 1e300)
    return x[kept], y[kept]


def _extent(arrays: list[Array]) -> tuple[float, float]:
    return min((float(a.min()) for a in arrays), default=0), max((float(a.max()) for a in arrays), default=1)


def _thinned(x: Array, y: Array, columns: int) -> tuple[Array, Array]:
    """No more points than can be told apart, so that a million cost what a hundred do."""
    if len(x) <= 4 * columns:
        return x, y
    cell = np.round(x * columns) * 64 + np.round(y * 63)
    kept = np.sort(np.unique(cell, return_index=True)[1])
    return x[kept], y[kept]


def _legend(entries: list[tuple[str, int, str]], terminal: Terminal, width: int) -> list[str]:
    lines, used = [""], 0
    for marker, colour, label in entries:
        size = len(marker) + 1 + cells(label)
        if used and used + size > width:
            lines, used = [*lines, ""], 0
        lines[-1] += f"{terminal.styled(marker, f'38;5;{colour}')} {label}   "
        used += size + 3
    return lines if entries else []
