"""A change of variables for heavy tails, which a random walk would otherwise all but never visit."""

from dataclasses import dataclass

import numpy as np

from bayes.distributions.arrays import Array, real
from bayes.sampling.bounds import Bounds
from bayes.sampling.proposals import Proposal
from bayes.sampling.walkers import LogDensity, Walkers

_PROBES = (30, 90)  # steps from the peak
_SLOW_FALL = 25  # in the log density at both: about that of a t with 4 degrees of freedom


@dataclass(frozen=True)
class Compressed:
    """Each unbounded parameter as centre + scale·sinh(u). A tail that is a power is exponential in u.

    A bounded one keeps its log or logit, which does the same.
    """

    bounds: Bounds
    centre: Array
    scale: Array

    @classmethod
    def if_needed(cls, bounds: Bounds, walkers: Walkers, proposal: Proposal, wary: LogDensity) -> "Compressed | None":
        """From a pilot run: whether the density falls slowly along any of its proposal's axes."""
        best, top, size = walkers.points[walkers.logs.argmax()], walkers.logs.max(), len(proposal.root)
        axes = proposal.root * (size / proposal.sweep) ** 0.5
        ways = (axes * ~bounds.bounded)[~bounds.bounded]
        if not len(ways):
            return None
        falls = [top - wary(best + steps * np.vstack([ways, -ways])) for steps in _PROBES]
        if not (np.max(falls, axis=0) < _SLOW_FALL).any():
            return None
        seen = walkers.points if proposal.landmarks is None else proposal.landmarks
        logs = walkers.log_density(seen)
        high = seen[logs >= logs.max() - 1 - size]  # the scale spans all peaks, lest a far one become a needle
        return cls(bounds, np.median(high, axis=0), np.maximum(np.linalg.norm(axes, axis=0), np.ptp(high, axis=0)) / 3)

    def compress(self, z: Array) -> Array:
        return real(np.where(self.bounds.bounded, z, np.arcsinh((z - self.centre) / self.scale)))

    def values(self, u: Array) -> tuple[Array, Array]:
        """As `Bounds.values`."""
        x, jacobian = self.bounds.values(np.where(self.bounds.bounded, u, self.centre + self.scale * np.sinh(u)))
        return x, jacobian + np.logaddexp(u, -u) @ ~self.bounds.bounded
