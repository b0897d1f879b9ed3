"""A whole regression: the search for hyperparameters, by the cheapest way that serves, and the posterior."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bayes import progress
from bayes.distributions.arrays import Array
from bayes.models.gp.kernel import Kernel
from bayes.models.gp.posterior import FLOOR, Dense, Points, Posterior, Sparse, choose_inducing
from bayes.models.gp.search import Search, Solver

MOST_DENSE = 4000  # distinct inputs
FEW = 250  # points, on which the search tries many starts
_SOME = 10_000  # points, on which it climbs before it uses them all
_CANDIDATES = 6000  # for inducing points
_USUAL_INDUCING, _MOST_INDUCING = 128, 1000
_NEGLIGIBLE = 1e-3  # in the log evidence
_SLIGHT = 0.01  # variance that the inducing points miss, as a share of the noise's


@dataclass(frozen=True)
class Fit:
    points: Points
    mean: float
    given: Kernel  # NaN where a value was fitted
    noise: float
    noise_fitted: bool
    jitter: float  # a variance, added to the noise's
    posterior: Posterior
    too_fine: bool = False  # the data vary over shorter distances than the inducing points can follow

    @property
    def kernel(self) -> Kernel:
        return self.posterior.kernel

    @property
    def inducing(self) -> int | None:
        return len(self.posterior.basis) if isinstance(self.posterior, Sparse) else None

    @property
    def log_evidence(self) -> float:
        return self.posterior.log_evidence + self.points.scatter(self.noise**2 + self.jitter)[0]

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The function's mean and sd."""
        mean, sd = self.posterior.predict(x)
        return self.mean + mean, sd


def fit(x: Array, y: Array, given: Kernel, noise: float, mean: float | None = None, inducing: int | None = None) -> Fit:
    """Whichever of the kernel's values and the noise are NaN maximise the evidence."""
    mean = float(y[0] + (y - y[0]).mean()) if mean is None else mean
    search = Search(Points.of(x, y - mean), given, noise)
    sparse = inducing is not None or len(search.points) > MOST_DENSE
    setting, finest = _maximise(search, sparse, inducing) if search.free.any() else (search.fixed, None)
    progress.report("Conditioning on the data")
    if not sparse:
        return conditioned(search, setting, mean)
    solver, missed = _inducing_solver(search, setting, inducing, 1)
    if finest is not None and search.split(finest)[1] < 0.7 * search.split(setting)[1]:
        missed = max(missed, _inducing_solver(search, finest, inducing, 1)[1])
    return conditioned(search, setting, mean, solver, too_fine=missed > 10 * _SLIGHT)


def conditioned(search: Search, setting: Array, mean: float, solver: Solver = Dense, too_fine: bool = False) -> Fit:
    """The posterior at a setting, with jitter only if it cannot do without."""
    (kernel, noise), points = search.split(setting), search.points
    floor, fitted = FLOOR * kernel.variance, bool(search.free[-1])
    if fitted:
        noise = float(np.sqrt(noise**2 + floor))
    exact = noise**2 >= floor or (solver is Dense and points.rows == len(points))
    for jitter in [0.0] * exact + [floor * 100**power for power in range(5)]:
        try:
            posterior = solver(points, kernel, noise**2 + jitter)
        except np.linalg.LinAlgError:
            continue
        if (
            jitter
            or noise**2 >= floor
            or (isinstance(posterior, Dense) and posterior.factor.diagonal().min() ** 2 > floor)
        ):
            return Fit(points, mean, search.given, noise, fitted, jitter, posterior, too_fine)
    raise np.linalg.LinAlgError


def _maximise(search: Search, sparse: bool, inducing: int | None) -> tuple[Array, Array | None]:
    """The best setting; and, for many points, the best for a few neighbours alone.

    A few points from all over show the long lengthscales, and a few neighbours the short ones.
    """
    points = search.points
    progress.report("Trying starts")
    climbs = 3 if search.given.lengthscales.size == 1 and not search.given.periodic.any() else 5
    starts, finest = search.peaks(points.spread_out(FEW), climbs), None
    if len(points) <= FEW and not sparse:
        return starts[0], None
    if len(points) > 2 * FEW:
        distance = (((points.x - points.x[len(points) // 2]) / search.spans) ** 2).sum(axis=1)
        finest = search.peaks(points[np.sort(np.argpartition(distance, FEW)[:FEW])], climbs - 2)[0]
        starts.append(finest)

    def solver(setting: Array) -> tuple[Solver, float]:
        """With room for the lengthscales to shrink. Below the dense limit, inducing points must lose nothing."""
        if sparse:
            return _inducing_solver(search, setting, inducing, 0.8)
        found, missed = _inducing_solver(search, setting, len(points) // 5 + 1, 0.8)
        return (found, missed) if missed * points.rows < 10 * _NEGLIGIBLE else (Dense, 0.0)

    progress.report("Maximising the evidence")
    some = points.spread_out(_SOME)
    heights = [search.score(start, some, solver(start)[0])[0] for start in starts]
    setting = starts[int(np.argmax(heights))]
    for _ in range(4):
        used, start = solver(setting)[0], setting
        setting = search.climb(start, some, used, 0.03 if len(points) > MOST_DENSE else 1e-3)[1]
        shrunk = search.split(setting)[0].lengthscales / search.split(start)[0].lengthscales
        if used is Dense or (shrunk.min() > 0.85 and abs(setting - start)[search.free].max() < 1):
            break
    if len(some) < len(points):
        setting = search.climb(setting, points, solver(setting)[0], 0.5)[1]
    return setting, finest


def _inducing_solver(search: Search, setting: Array, most: int | None, shorten: float) -> tuple[Solver, float]:
    """Through as many inducing points as it takes, and the variance they miss as a share of the noise's."""
    (kernel, noise), points = search.split(setting), search.points
    variance = noise**2 + FLOOR * kernel.variance
    affordable = int(np.clip(np.sqrt(1.6e10 / len(points)), 2 * _USUAL_INDUCING, _MOST_INDUCING))
    enough = np.full(most or affordable, variance * _NEGLIGIBLE / points.rows)
    if most is None:
        enough[_USUAL_INDUCING - 1 :] = variance * _SLIGHT
    x = points.x
    if len(x) > _CANDIDATES:
        # Where rows are scarce they matter most, and a sample would pass them over.
        even = [np.linspace(column.min(), column.max(), 500 // x.shape[1] + 2) for column in x.T]
        orders = np.argsort(x, axis=0).T
        lone = [order[np.searchsorted(column[order], at)] for order, column, at in zip(orders, x.T, even, strict=True)]
        x = np.concatenate([points.spread_out(_CANDIDATES).x, x[np.unique(lone)]])
    chosen, left = choose_inducing(x, kernel.shortened(shorten), enough)
    return partial(Sparse, inducing=chosen), left / variance if left > FLOOR * kernel.variance else 0.0
