"""The rows of a table that a regression uses, and the problem that they set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes.distributions.arrays import Array
from bayes.errors import InputError
from bayes.models.regression.families import Family, Logistic, NegativeBinomial, Normal, Poisson
from bayes.models.regression.problem import Problem
from bayes.models.regression.terms import Coding, Values, moments


@dataclass(frozen=True)
class Rows:
    """The predictors of `count` rows."""

    count: int
    values: Values
    exposure: Array | None

    @property
    def offset(self) -> Array | None:
        return None if self.exposure is None else np.log(self.exposure)


@dataclass(frozen=True)
class Data:
    """`success` is the label that counts as 1, and `dropped` the number of rows left out for a missing value."""

    source: str
    family: str
    outcome: str
    y: Array
    rows: Rows
    coding: Coding
    dropped: int = 0
    success: str | None = None
    exposure_name: str | None = None

    @cached_property
    def gaps(self) -> int:
        """The number of predictors' values that are missing, and are to be imputed."""
        return sum(int(np.isnan(own).sum()) for own in self.rows.values)

    @cached_property
    def problem(self) -> Problem:
        z = self.coding.design(self.rows.values, self.rows.count)
        if self.family != "normal":
            families: dict[str, type[Family]] = {"logistic": Logistic, "poisson": Poisson, "negbin": NegativeBinomial}
            return Problem(families[self.family](), z, self.y, self.rows.offset)
        mean, sd = moments(self.y)
        if not sd:
            raise InputError(f"--y: '{self.outcome}' is {mean:g} in every row used. Give a column that varies.")
        return Problem(Normal(mean, sd), z, (self.y - mean) / sd)
