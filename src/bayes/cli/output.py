"""The output flags, and an answer in the form that they ask for."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from bayes.cli import flags
from bayes.report.terminal import Terminal

if TYPE_CHECKING:
    from bayes.report.answer import Answer
    from bayes.report.style import Style

_TERMINAL_ROWS = 20


@dataclass(frozen=True)
class Reply:
    """All that a run writes. Nothing is written until it is complete, so a refusal leaves stdout empty."""

    stdout: bytes
    warnings: Sequence[str] = ()
    status: int = 0

    @classmethod
    def of_help(cls, text: str) -> "Reply":
        terminal = Terminal.of(sys.stdout)
        return cls("".join(f"{terminal.safe(line)}\n" for line in text.splitlines()).encode(terminal.encoding))


@dataclass(frozen=True)
class Output:
    format: Annotated[str | None, flags.choice("Text by default.", "text", "json", "csv")] = None
    json: Annotated[bool, flags.switch("Short for --format json.")] = False
    get: Annotated[str | None, flags.text("Print one value of the JSON, such as mean or above.0.p.", "PATH")] = None
    digits: Annotated[int | None, flags.whole(1, 17, "Significant digits in text; 4 by default.")] = None
    no_plot: Annotated[bool, flags.switch("Leave out the plot.")] = False

    section = "Output"

    def __post_init__(self) -> None:
        flags.at_most_one(json=self.json, format=None if self.format == "json" else self.format)
        flags.at_most_one(get=self.get, format=None if self.format in ("json", "text") else self.format)

    def render(self, answer: "Answer", command: str) -> Reply:
        from bayes.report.style import Style

        terminal = Terminal.of(sys.stdout)
        if self.json or self.format == "json" or self.get is not None:
            stdout = self._json(answer, command, Style(self.digits or 4), terminal)
        elif self.format == "csv":
            from bayes.report.csv import write_csv

            table = write_csv(answer.rows())
            lines = map(terminal.safe, table.splitlines()) if terminal.interactive else [table[:-1]]
            stdout = "".join(f"{line}\n" for line in lines).encode(errors="replace")
        else:
            from bayes.report.text import write_text

            style = Style(self.digits or 4, not self.no_plot, _TERMINAL_ROWS if terminal.interactive else None)
            stdout = write_text(answer.all_blocks(style), terminal).encode(terminal.encoding)
        return Reply(stdout, answer.warnings, answer.status)

    def _json(self, answer: "Answer", command: str, style: "Style", terminal: Terminal) -> bytes:
        from bayes.report.tree import pick, to_json

        tree: Any = answer.whole_tree(command, style)
        if self.get is None:
            return to_json(tree, indent=terminal.interactive) + b"\n"
        value = pick(tree, self.get)
        if isinstance(value, str):
            return (terminal.safe(value) if terminal.interactive else value).encode(errors="replace") + b"\n"
        return to_json(value) + b"\n"
