from typing import TYPE_CHECKING, Annotated, Any

from bayes.cli import flags
from bayes.cli.command import Topic, command
from bayes.cli.data import together
from bayes.cli.observe import Value
from bayes.cli.tables import Dialect, File
from bayes.errors import InputError
from bayes.inputs.numbers import DENSITY, LOG_DENSITY, PROBABILITY

if TYPE_CHECKING:
    from bayes.distributions.arrays import Array
    from bayes.report.answer import Answer
    from bayes.sampling.acceptance import Moves

MOST_MOVES = 10**7
_IMPOSSIBLE = "so this move cannot have been proposed. Forward is from the current point to the proposed one."
_UNDEFINED = "so the ratio is 0/0. Start the chain where the density is above 0."


def _moves(values: "dict[str, Array]", log: bool) -> "Moves":
    import numpy as np

    from bayes.distributions.arrays import fractions, is_exact
    from bayes.sampling.acceptance import Moves

    if ("q-forward" in values) != ("q-reverse" in values):
        raise InputError("--q-forward and --q-reverse go together. Give both, or neither for a symmetric proposal.")
    same = np.full(len(values["current"]), 0.0 if log else 1.0)
    same = fractions(same) if is_exact(values["current"]) else same
    return Moves(
        values["current"],
        values["proposed"],
        values.get("q-forward", same),
        values.get("q-reverse", same),
        log,
        values.get("u"),
    )


@command(
    Topic.BY_HAND,
    "bayes mh-accept --current 0.4 --proposed 0.3 --u 0.6",
    "bayes mh-accept --log --current -12.5 --proposed -13.1",
)
def mh_accept(
    dialect: Dialect,
    file: File = None,
    current: Annotated[str | None, flags.text("The target's density at the current point.", "F")] = None,
    proposed: Annotated[str | None, flags.text("And at the proposed point.", "F")] = None,
    q_forward: Annotated[str | None, flags.text("The proposal's density, current to proposed.", "Q")] = None,
    q_reverse: Annotated[str | None, flags.text("And proposed to current.", "Q")] = None,
    log: Annotated[bool, flags.switch("All four are logs.")] = False,
    u: Annotated[Value, flags.number(PROBABILITY, "The uniform draw that decides.", "R")] = None,
) -> "Answer":
    """Whether Metropolis–Hastings accepts a proposed move.

    The densities need no normalising constant. A table has a move in each row, and columns named as the flags.
    """
    import numpy as np

    from bayes.inputs.observations import named_rows
    from bayes.report.moves import moves_answer

    domain, zero = (LOG_DENSITY, -np.inf) if log else (DENSITY, 0)
    typed = {"current": current, "proposed": proposed, "q-forward": q_forward, "q-reverse": q_reverse}
    path = dialect.path(file, flags.present(**typed, u=u))
    echoed: dict[str, Any] = {}
    if path is None:
        together(current=current, proposed=proposed)
        values = {
            name: np.array([domain.read(text, f"--{name}")], dtype=object)
            for name, text in typed.items()
            if text is not None
        }
        moves, notes = _moves(values | ({} if u is None else {"u": np.array([u])}), log), []
        if moves.forward[0] == zero:
            raise InputError(f"--q-forward is {q_forward}, {_IMPOSSIBLE}")
        if np.isnan(moves.log_ratio[0]):
            raise InputError(f"--current is {current} and so is the other side of the ratio, {_UNDEFINED}")
    else:
        with dialect.open(path, typed) as table:
            domains = dict.fromkeys(typed, domain) | {"u": PROBABILITY}
            rows, values = named_rows(table, domains, ("current", "proposed"), MOST_MOVES)
            moves, notes, echoed = _moves(values, log), [rows.echo], rows.data
            rows.batch.require(moves.forward != zero, f"q-forward is {zero}, {_IMPOSSIBLE}")
            rows.batch.require(
                ~np.isnan(moves.log_ratio), f"current is {zero} and so is the other side of the ratio, {_UNDEFINED}"
            )
    notes = ["The proposal is taken to be symmetric, so q cancels."] * ("q-forward" not in values) + notes
    return moves_answer(moves, path is not None, notes, echoed)
