"""Reading the kinds of observation that several commands take: trials, counts of events, and measurements."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any

from bayes.cli import flags
from bayes.cli.data import Source, together, typed_flags, whole_if_few
from bayes.cli.tables import column_flag
from bayes.errors import InputError
from bayes.inputs.labels import Outcomes
from bayes.inputs.numbers import COUNT, NON_NEGATIVE, POSITIVE, REAL, SIZE, quote, split_names

if TYPE_CHECKING:
    from bayes.conjugate.statistics import Counts, Groups, Moments, Trials
    from bayes.distributions.arrays import Array
    from bayes.inputs.cells import Batch, Field
    from bayes.inputs.observations import Observed
    from bayes.inputs.table import Table

Value = Fraction | None
Size = Annotated[Value, flags.number(SIZE, "How many observations there are.", "N")]
SuccessLabel = Annotated[str | None, flags.text("Which of two other labels is a success.", "LABEL")]


@dataclass(frozen=True)
class TrialColumns:
    success_label: SuccessLabel = None
    success_column: Annotated[str | None, column_flag("Successes, where a row is many trials.")] = None
    trials_column: Annotated[str | None, column_flag("Their trials.")] = None
    fail_column: Annotated[str | None, column_flag("Their failures, in place of --trials-column.")] = None

    def aggregated(self, source: Source, path: str) -> "Observed[Trials]":
        import numpy as np

        from bayes.conjugate.statistics import Trials
        from bayes.inputs.cells import Field

        flags.at_most_one(trials_column=self.trials_column, fail_column=self.fail_column)
        flags.at_most_one(column=source.column, success_column=self.success_column)
        first, second = self.success_column, self.trials_column or self.fail_column
        if first is None or second is None:
            raise InputError(
                "Rows of counts need --success-column with --trials-column or --fail-column. Add the other."
            )

        def choose(table: "Table", taken: list[int]) -> list[Field]:
            flag = "--trials-column" if self.trials_column else "--fail-column"
            return [Field(table.find(first, "--success-column"), COUNT), Field(table.find(second, flag), COUNT)]

        def reduce(batch: "Batch", groups: "Groups") -> Trials:
            successes, failures = batch.columns
            if self.trials_column:
                failures = failures - successes
                batch.require(
                    failures >= 0, "there are more successes than trials. Correct the row, or swap the columns."
                )
            return Trials(successes, failures, np.zeros(1)).pool(groups)

        return source.read(path, choose, reduce, (first, second))


@dataclass(frozen=True)
class TrialFlags:
    success: Annotated[Value, flags.number(COUNT, "How many successes.", "S")] = None
    fail: Annotated[Value, flags.number(COUNT, "How many failures.", "F")] = None
    trials: Annotated[Value, flags.number(COUNT, "How many trials, in place of --fail.", "N")] = None
    columns: TrialColumns = TrialColumns()

    @property
    def given(self) -> dict[str, Any]:
        return {"success": self.success, "fail": self.fail, "trials": self.trials, **vars(self.columns)}

    def observe(self, source: Source, data: list[str] | None) -> "Observed[Trials]":
        counts = {"success": self.success, "fail": self.fail, "trials": self.trials}
        columns = {name: value for name, value in vars(self.columns).items() if name.endswith("_column")}
        label = self.columns.success_label
        path = source.path(typed_flags(data, **counts), **columns)
        if not flags.present(**counts, **columns):
            return observe_outcomes(source, path, data, Outcomes(label))
        flags.refuse("is for outcomes, and these are counts of them. Leave it out.", success_label=label)
        return source.summarised(self._typed()) if path is None else whole_if_few(self.columns.aggregated(source, path))

    def _typed(self) -> "Trials":

        from bayes.conjugate.statistics import Trials

        if self.success is None or (self.fail is None and self.trials is None):
            raise InputError("Counts need --success with --fail or --trials. Add the one that is missing.")
        failures = self.fail if self.trials is None else self.trials - self.success
        assert failures is not None
        if failures < 0:
            raise InputError(f"--success {self.success} is more than --trials {self.trials}. Correct one of them.")
        if self.fail not in (None, failures):
            raise InputError(
                f"--success {self.success} and --fail {self.fail} are not --trials {self.trials}. "
                "Give two of the three."
            )
        return Trials.one(self.success, failures, 0.0)


def observe_outcomes(
    source: Source,
    path: str | None,
    data: list[str] | None,
    outcomes: Outcomes,
    watch: "Callable[[Array, Array], None] | None" = None,
) -> "Observed[Trials]":
    """Trials one by one. What a label means is known only when all have been seen, so they are tallied first.

    `watch` is shown each batch's groups and outcomes, as codes.
    """
    import numpy as np

    from bayes.conjugate.statistics import Tally, Trials
    from bayes.inputs.cells import Field
    from bayes.inputs.observations import typed_labels

    def tally(batch: "Batch", groups: "Groups") -> Tally:
        if watch and groups.codes is not None:
            watch(groups.codes, batch.columns[0])
        return Tally.of(batch.columns[0], len(outcomes.names), groups)

    def trials(data: Tally) -> Trials:
        success = np.array(outcomes.successes(), dtype=bool)
        return Trials.in_order(data.counts[:, success].sum(axis=1), data.counts[:, ~success].sum(axis=1))

    if path is None:
        typed = [each for word in data or () for name in split_names([word]) for each in outcomes.spell_out(name)]
        observed = source.listed([typed_labels(typed, outcomes, "--data")], tally)
    else:
        observed = source.read(
            path, lambda table, taken: [Field(table.choose(source.column, taken), outcomes)], tally, labels=outcomes
        )
    warnings = observed.warnings
    if outcomes.success and outcomes.names and not any(outcomes.successes()):
        warnings += (f"The --success-label never occurs, so every {quote(outcomes.names[0])} counts as a failure.",)
    return whole_if_few(replace(observed.map(trials), ordered=True, warnings=warnings, outcomes=outcomes.meanings()))


@dataclass(frozen=True)
class EventFlags:
    total: Annotated[Value, flags.number(COUNT, "The sum of the counts.", "S")] = None
    exposure: Annotated[
        list[Fraction] | None, flags.numbers(POSITIVE, "Of each count, or of --total; 1 by default.", "T…")
    ] = None
    exposure_column: Annotated[str | None, column_flag("Each count's exposure.")] = None

    def observe(self, source: Source, data: list[Fraction] | None, n: Value) -> "Observed[Counts]":
        import numpy as np

        from bayes.conjugate.statistics import Counts
        from bayes.distributions.arrays import is_exact
        from bayes.inputs.cells import Field

        typed = typed_flags(data, total=self.total, n=n)
        path = source.path(typed, exposure_column=self.exposure_column)
        exposure = self.exposure
        if self.total is not None or n is not None:
            return source.summarised(self._summary(n))
        if exposure is not None and len(exposure) > 1:
            flags.same_length(len(data or ()), "--data", exposure=exposure)
        flags.at_most_one(exposure=exposure, exposure_column=self.exposure_column)

        def reduce(batch: "Batch", groups: "Groups") -> Counts:
            values, *own = batch.columns
            if own:
                batch.require((own[0] > 0) | (values == 0), "there are events in an exposure of 0. Correct the row.")
            elif exposure:
                own = [np.full(len(values), exposure[0], dtype=object if is_exact(values) else float)]
            return Counts.of(values, groups, *own)

        def choose(table: "Table", taken: list[int]) -> "list[Field]":
            own = [] if self.exposure_column is None else [table.find(self.exposure_column, "--exposure-column")]
            values = Field(table.choose(source.column, taken + own), COUNT)
            return [values, *(Field(column, NON_NEGATIVE) for column in own)]

        if path is not None:
            return whole_if_few(source.read(path, choose, reduce, (self.exposure_column,)))
        if data is None:
            flags.refuse("needs counts. Add --total or --data.", exposure=exposure)
        columns = [data or [], *([exposure] if exposure and len(exposure) > 1 else [])]
        return source.listed([np.array(column, dtype=object) for column in columns], reduce)

    def _summary(self, n: Value) -> "Counts":
        import numpy as np

        from bayes.conjugate.statistics import Counts

        flags.at_most_one(n=n, exposure=self.exposure)
        flags.same_length(1, "--total", exposure=self.exposure)
        exposure = self.exposure[0] if self.exposure else n
        if self.total is None or exposure is None:
            raise InputError("A summary of counts needs --total with --n or --exposure. Add the one that is missing.")
        # How a total splits among several counts is not known, unless there is nothing to split.
        detail = 0.0 if n in (None, 1) or not self.total else np.nan
        return Counts.one(n or Fraction(1), self.total, exposure, detail)


@dataclass(frozen=True)
class SpreadFlags:
    """A normal's spread is always named, since books disagree on what N(10, 4) means."""

    sd: Annotated[Value, flags.number(POSITIVE, "The known sd of one value.", "S")] = None
    var: Annotated[Value, flags.number(POSITIVE, "Or its variance.", "V")] = None
    precision: Annotated[Value, flags.number(POSITIVE, "Or its precision, 1/variance.", "T")] = None

    @property
    def kind(self) -> str:
        return spread_kind(self.sd, self.var, self.precision) or ""

    @property
    def known_precision(self) -> Value:
        flags.at_most_one(**vars(self))
        return precision_of(self.sd, self.var, self.precision)


def spread_kind(sd: object, var: object, precision: object) -> str | None:
    return "sd" if sd else "variance" if var else "precision" if precision else None


def precision_of(sd: Value = None, var: Value = None, precision: Value = None) -> Value:
    return 1 / sd**2 if sd else 1 / var if var else precision


@dataclass(frozen=True)
class SampleFlags:
    sample_mean: Annotated[Value, flags.number(REAL, "The mean of the --n values.", "M")] = None
    sample_sd: Annotated[Value, flags.number(NON_NEGATIVE, "Their sd, dividing by n − 1.", "S")] = None

    def observe(self, source: Source, data: list[Fraction] | None, n: Value, needs_sd: bool) -> "Observed[Moments]":
        from bayes.conjugate.statistics import Moments

        return source.numbers(REAL, Moments.of, data, lambda: self.summary(n, needs_sd), n=n, **vars(self))

    def summary(self, n: Value, needs_sd: bool) -> "Moments":
        import numpy as np

        from bayes.conjugate.statistics import Moments

        count, mean = together(n=n, sample_mean=self.sample_mean)
        if needs_sd and count > 1 and self.sample_sd is None:
            raise InputError(
                "With an unknown variance, --n and --sample-mean need --sample-sd. Add it, or give the known --sd."
            )
        squares = np.nan if self.sample_sd is None and count > 1 else (count - 1) * (self.sample_sd or 0) ** 2
        return Moments.one(count, mean, squares)
