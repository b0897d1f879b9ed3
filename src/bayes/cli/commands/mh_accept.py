from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any

from bayes.cli import flags
from bayes.cli.command import Topic, command
from bayes.cli.data import together
from bayes.cli.homework import Homework
from bayes.cli.observe import Value
from bayes.cli.tables import Dialect, File
from bayes.cli.targets import Target, TargetFlags
from bayes.errors import InputError
from bayes.inputs.numbers import DENSITY, LOG_DENSITY, PROBABILITY, REAL

if TYPE_CHECKING:
    from bayes.distributions.arrays import Array
    from bayes.report.answer import Answer
    from bayes.sampling.acceptance import Moves

MOST_MOVES = 10**7
_ENDS = ("current", "proposed")
_LOG_TARGET = "a log density is given as --log-target."
_IMPOSSIBLE = "so this move cannot have been proposed. Forward is from the current point to the proposed one."
_UNDEFINED = "so the ratio is 0/0. Start the chain where the density is above 0."


Point = list[Fraction] | None


def _moves(values: "dict[str, Array]", log: bool, target: Target | None) -> "Moves":
    """With a target, `values` has the points, and `log` is about the proposal's densities alone."""
    import numpy as np

    from bayes.distributions import arrays
    from bayes.distributions.arrays import fractions, is_exact, real
    from bayes.sampling.acceptance import Moves

    if ("q-forward" in values) != ("q-reverse" in values):
        raise InputError("--q-forward and --q-reverse go together. Give both, or neither for a symmetric proposal.")
    if target is not None:
        if log and "q-forward" not in values:
            raise InputError(f"--log is about the two q here, and there are none. Leave it out; {_LOG_TARGET}")
        points = {end: real(values[f"{end}-x"]).reshape(-1, len(target.expression.variables)) for end in _ENDS}
        logs = {end: target.at(each) for end, each in points.items()}
        if log or target.is_log or any(((abs(each) > 600) & (each > -np.inf)).any() for each in logs.values()):
            proposal = {
                name: arrays.log(values[name]) for name in ("q-forward", "q-reverse") if name in values and not log
            }
            values, log = values | proposal | logs, True
        else:
            values = values | {end: target.density(each) for end, each in points.items()}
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
    "bayes mh-accept --current 0.4 --proposed 0.3 --u 0.6 --check ratio=3/4 accepted=yes",
    "bayes mh-accept --log --current -12.5 --proposed -13.1",
    "bayes mh-accept --target 'exp(-x^2/2)' --current-x 0.5 --proposed-x 1.2",
)
def mh_accept(
    dialect: Dialect,
    typed_target: TargetFlags,
    homework: Homework,
    file: File = None,
    current: Annotated[str | None, flags.text("The target's density at the current point.", "F")] = None,
    proposed: Annotated[str | None, flags.text("And at the proposed point.", "F")] = None,
    current_x: Annotated[Point, flags.numbers(REAL, "The current point, for a target typed as an expression.")] = None,
    proposed_x: Annotated[Point, flags.numbers(REAL, "And the proposed point.")] = None,
    q_forward: Annotated[str | None, flags.text("The proposal's density, current to proposed.", "Q")] = None,
    q_reverse: Annotated[str | None, flags.text("And proposed to current.", "Q")] = None,
    log: Annotated[bool, flags.switch("All four are logs.")] = False,
    u: Annotated[Value, flags.number(PROBABILITY, "The uniform draw that decides.", "R")] = None,
) -> "Answer":
    """Whether Metropolis–Hastings accepts a proposed move.

    The densities need no normalising constant. Give the target's two values, or the target as an expression and
    the two points. A table has a move in each row, and columns named as the flags.
    """
    import numpy as np

    from bayes.inputs.observations import named_rows
    from bayes.report.moves import moves_answer
    from bayes.tutor.moves import moves_tutor

    domain, zero = (LOG_DENSITY, -np.inf) if log else (DENSITY, 0)
    typed = {"current": current, "proposed": proposed, "q-forward": q_forward, "q-reverse": q_reverse}
    points = {"current-x": current_x, "proposed-x": proposed_x}
    target = typed_target.read()
    if target is None:
        flags.refuse("is a point, and needs a density. Add --target or --log-target.", **points)
    else:
        remedy = "Give the points, as --current-x and --proposed-x."
        flags.refuse(f"is a density, which {target.flag} works out. {remedy}", current=current, proposed=proposed)
    ends = _ENDS if target is None else tuple(points)
    path = dialect.path(file, flags.present(**typed, **points, u=u))
    echoed: dict[str, Any] = {}
    notes = [] if target is None else [f"The target is {target}."]
    if path is None:
        together(**{end: (typed | points)[end] for end in ends})
        values = {
            name: np.array([domain.read(text, f"--{name}")], dtype=object)
            for name, text in typed.items()
            if text is not None
        }
        if target is not None:
            places = [
                f"{name[:-2]} point is {target.place(point or [], f'--{name}')}" for name, point in points.items()
            ]
            notes.append(f"The {places[0]}, and the {places[1]}.")
            values |= {name: np.array([point]) for name, point in points.items()}
        moves = _moves(values | ({} if u is None else {"u": np.array([u])}), log, target)
        if "q-forward" in values and values["q-forward"][0] == zero:
            raise InputError(f"--q-forward is {q_forward}, {_IMPOSSIBLE}")
        if np.isnan(moves.log_ratio[0]):
            start = f"--current is {current}" if target is None else "The density at --current-x is 0"
            raise InputError(f"{start} and so is the other side of the ratio, {_UNDEFINED}")
    else:
        if target is not None and len(target.expression.variables) > 1:
            raise InputError(f"{target.flag} has several variables, and a table's points have one. Give them in flags.")
        domains = dict.fromkeys(ends, domain if target is None else REAL)
        domains |= {"q-forward": domain, "q-reverse": domain, "u": PROBABILITY}
        with dialect.open(path, (*ends, "q-forward", "q-reverse")) as table:
            rows, values = named_rows(table, domains, ends, MOST_MOVES)
            moves, notes, echoed = _moves(values, log, target), [*notes, rows.echo], rows.data
            if "q-forward" in values:
                rows.batch.require(values["q-forward"] != zero, f"q-forward is {zero}, {_IMPOSSIBLE}")
            start = f"current is {zero}" if target is None else "the density at current-x is 0"
            rows.batch.require(
                ~np.isnan(moves.log_ratio), f"{start} and so is the other side of the ratio, {_UNDEFINED}"
            )
    notes = ["The proposal is taken to be symmetric, so q cancels."] * ("q-forward" not in values) + notes
    return homework.added(
        moves_answer(moves, path is not None, notes, echoed), lambda: moves_tutor(moves, path is not None)
    )
