"""Worked steps as blocks and as JSON."""

from collections.abc import Iterable, Iterator

from bayes.report.blocks import Block, Heading, Step
from bayes.report.terminal import Terminal
from bayes.report.text import write_text


def step_blocks(steps: Iterable[Step]) -> Iterator[Block]:
    for number, step in enumerate(steps, 1):
        yield Heading(f"{number}. {step.title}")
        yield from step.blocks


def step_tree(step: Step) -> dict[str, str]:
    from bayes.report.latex import latex_body

    text = write_text(step.blocks, Terminal(width=10**6))
    return {"title": step.title, "text": text.strip(), "latex": latex_body(step.blocks)}
