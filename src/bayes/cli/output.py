"""The output flags, and an answer in the form that they ask for."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from bayes.cli import flags
from bayes.report.blocks import Block
from bayes.report.style import Style
from bayes.report.terminal import Terminal

if TYPE_CHECKING:
    from bayes.report.answer import Answer

_TERMINAL_ROWS = 20
UNBROKEN_HYPHEN = "\u2011"


@dataclass(frozen=True)
class Reply:
    """All that a run writes. Nothing is written until it is complete, so a refusal leaves stdout empty."""

    stdout: bytes
    warnings: Sequence[str] = ()
    status: int = 0

    @classmethod
    def of_help(cls, text: str) -> "Reply":
        terminal = Terminal.of(sys.stdout)
        lines = text.replace(UNBROKEN_HYPHEN, "-").splitlines()
        return cls("".join(f"{terminal.safe(line)}\n" for line in lines).encode(terminal.encoding))


Digits = Annotated[int | None, flags.whole(1, 17, "Significant digits: 4 in text, and all with --get, by default.")]
NoPlot = Annotated[bool, flags.switch("Leave out the plot.")]


@dataclass(frozen=True)
class Output:
    format: Annotated[str | None, flags.choice("Text by default.", "text", "json", "csv", "markdown", "latex")] = None
    json: Annotated[bool, flags.switch("Short for --format json.")] = False
    get: Annotated[str | None, flags.text("Print the value at this dotted path of the JSON.", "PATH")] = None
    digits: Digits = None
    no_plot: NoPlot = False

    section = "Output"

    def __post_init__(self) -> None:
        flags.at_most_one(json=self.json, format=None if self.format == "json" else self.format)
        flags.at_most_one(get=self.get, format=None if self.format in ("json", "text") else self.format)

    def within(self, batch: "Output") -> "Output":
        """A line's flags, with its batch's in place of those it lacks. A document has one format."""
        chosen = self.format or self.json or self.get is not None
        form = batch if batch.is_document or not chosen else self
        return Output(form.format, form.json, form.get, self.digits or batch.digits, self.no_plot or batch.no_plot)

    @property
    def is_json(self) -> bool:
        return self.json or self.format == "json"

    @property
    def is_document(self) -> bool:
        return self.format in ("markdown", "latex")

    @property
    def style(self) -> Style:
        on_screen = sys.stdout.isatty() and not (self.is_json or self.is_document)
        return Style(self.digits or 4, not self.no_plot, _TERMINAL_ROWS if on_screen else None)

    def render(self, answer: "Answer", command: str) -> Reply:
        if self.is_json or self.get is not None:
            stdout = self._json(answer.whole_tree(command, self.style))
        elif self.format == "csv":
            from bayes.report.csv import write_csv

            flags.refuse("has no place in a CSV. Choose another --format.", explain=answer.steps)
            stdout = _raw(write_csv(answer.rows()))
        else:
            stdout = self.written(answer.all_blocks(self.style))
        return Reply(stdout, answer.warnings, answer.status)

    def written(self, blocks: Sequence[Block]) -> bytes:
        if self.format == "markdown":
            from bayes.report.markdown import write_markdown

            return write_markdown(blocks).encode()
        if self.format == "latex":
            from bayes.report.latex import write_latex

            return write_latex(blocks).encode()
        from bayes.report.text import write_text

        terminal = Terminal.of(sys.stdout)
        return write_text(blocks, terminal).encode(terminal.encoding)

    def pick(self, tree: dict[str, Any]) -> Any:
        from bayes.report.tree import locate, plain_tree

        value = locate(tree, self.get or "", f"--get {self.get}")[0]
        return value if self.digits is None else _rounded(plain_tree(value), self.digits)

    def _json(self, tree: dict[str, Any]) -> bytes:
        from bayes.report.tree import to_json

        if self.get is None:
            return to_json(tree, indent=sys.stdout.isatty()) + b"\n"
        value = self.pick(tree)
        return _raw(f"{value}\n".encode(errors="replace")) if isinstance(value, str) else to_json(value) + b"\n"


def _rounded(value: Any, digits: int) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each, digits) for key, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each, digits) for each in value]
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value


def _raw(text: bytes) -> bytes:
    """Users' text as it is for a file or a pipe; a terminal is sent no control characters."""
    if sys.stdout.isatty():
        return "".join(f"{Terminal().safe(line)}\n" for line in text.decode().splitlines()).encode()
    return text
