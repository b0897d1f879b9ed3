"""A proposal that divides two components afresh, keeping their joint weight, mean and variance.

Where two components overlap, the data fix those three far better than how they are divided, and that is the ridge
along which Gibbs steps crawl.
"""

import numpy as np
from scipy import special

from bayes.distributions.arrays import Array, real


def resplit(pair: Array, step: Array) -> tuple[Array, Array]:
    """`pair` is [weight | mean | scale, chain, component]. Returns the new pair, by rising mean, and the log Jacobian.

    `step`, [3, chain], is added to the log odds of the first one's share of the weight, to the gap between the means
    (as the sinh that it is), and to the log ratio of the scales.
    """
    weights, means, scales = pair
    total = weights.sum(axis=1, keepdims=True)
    shares = weights / total
    centre, within = (shares * means).sum(axis=1), (shares * scales**2).sum(axis=1)
    gap = (means[:, 1] - means[:, 0]) * np.sqrt(shares.prod(axis=1) / within)
    sd = np.sqrt(within * (1 + gap * gap))
    odds, ratio = np.log(shares[:, 0] / shares[:, 1]) + step[0], scales[:, 0] / scales[:, 1] * np.exp(step[2])
    new_gap, new_shares = np.sinh(np.arcsinh(gap) + step[1]), special.expit(odds[:, None] * [1, -1])
    new_within = sd * sd / (1 + new_gap**2)
    apart = new_gap * np.sqrt(new_within / new_shares.prod(axis=1))
    new_means = centre[:, None] + apart[:, None] * new_shares[:, ::-1] * [-1, 1]
    second = np.sqrt(new_within / (new_shares[:, 0] * ratio**2 + new_shares[:, 1]))
    new = real([total * new_shares, new_means, np.stack([second * ratio, second], axis=1)])
    # The volume of the weights, means and log scales is √(share·share) in these coordinates.
    jacobian = np.log(new_shares / shares).sum(axis=1) / 2
    return np.where((new_gap < 0)[:, None], new[..., ::-1], new), jacobian
