from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from bayes.cli import flags
from bayes.cli.command import Topic, command
from bayes.cli.tables import Dialect, Files
from bayes.errors import InputError

if TYPE_CHECKING:
    from bayes.report.answer import Answer


@command(Topic.BY_HAND, r"printf 'a,b\n-1.2,-2\n-1.5,-2.4\n-0.9,-2.1\n' | bayes waic")
def waic(
    dialect: Dialect,
    files: Files = None,
    transpose: Annotated[bool, flags.switch("A row is an observation, and a column a draw.").under("Tables")] = False,
) -> "Answer":
    """WAIC, from each draw's log likelihood of each observation.

    A row is a draw and a column an observation; several files are several chains. If any columns are named
    log_lik…, only they count.
    """
    from bayes.inputs.loglik import log_likelihood_blocks, log_likelihood_columns
    from bayes.report.waic import waic_answer
    from bayes.selection.waic import Waic

    paths = files or [path for path in [dialect.path(None, [])] if path]
    if not paths:
        raise InputError("There are no log likelihoods. Give a FILE or a pipe, with a row for each draw.")
    sources: list[str] = []

    def parts() -> Iterator[Waic]:
        first: tuple[int, list[str]] | None = None
        for path in paths:
            with dialect.open(path) as table:
                columns = log_likelihood_columns(table)
                blocks = log_likelihood_blocks(table, columns)
                part = (
                    Waic.over_observations(Waic.of(block.T) for block in blocks)
                    if transpose
                    else Waic.over_draws(map(Waic.of, blocks))
                )
                shape = (part.observations, [] if transpose else [table.names[column].lower() for column in columns])
                if shape != (first := first or shape):
                    raise InputError(
                        f"its {shape[0]} observations are not the first file's {first[0]}, in that order. "
                        "Give chains of one model."
                    )
                sources.append(
                    f"{len(columns)} of the {table.layout.width} columns of {table.name}"
                    if len(columns) < table.layout.width
                    else table.name
                )
            yield part

    result = Waic.over_draws(parts())
    if result.draws < 2:
        raise InputError(
            "There is one draw, and a variance needs two. Give a row for each draw, or a column with --transpose."
        )
    return waic_answer(result, "; ".join(sources))
