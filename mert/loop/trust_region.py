"""Shortens an optimiser's step, so that it stays near weights that were decoded.

Lists say little about a direction in which their hypotheses hardly differ, such as the weight of a reordering that the
decoder never chose. An optimiser moves far in just those directions, and the decoder then finds garbage there. So a
step is damped as in Levenberg-Marquardt: along each principal axis of the features' variance within sentences, it goes
variance / (variance + damping) of the way.

The worst garbage comes when a penalty turns into a reward, which the decoder then collects wherever it can. So weights
may go only a little further past zero than any that were decoded.
"""

from collections.abc import Sequence

import numpy as np

from extractor.pool import Pool
from mert.moses.tuning import Search
from mert.optimize.spread import covariance, rounded, score_spread
from mert.weights import Weights, sparse_vector

DAMPINGS = np.geomspace(1e-12, 1e4, 200)  # as shares of the largest variance
# How far past zero, as a share of the L1 norm. Of 960 decodings by Moses, none within this lost a sixth of its score,
# and those beyond it lost up to nine tenths.
MAX_REVERSAL = 0.06


def distance(base: Weights, other: Weights, keeps_scale: bool) -> float:
    """Returns how far the dense weights move, as a share of the base's L1 norm. Only fixed weights make scale count."""
    if not keeps_scale:
        base = base.normalised()
        other = other.normalised()
    moved = np.abs(other.dense - base.dense).sum()
    return float(moved / (base.size() or 1))


class TrustRegion:
    """Steps from `base` towards `optimum`, under the search's limits. All sparse weights move as one more axis."""

    def __init__(self, pool: Pool, base: Weights, optimum: Weights, search: Search, decoded: Sequence[Weights]) -> None:
        self._free = search.free_mask(pool)
        self._positive = search.positive_mask(pool)
        scaled = optimum
        if self._free.all():  # then scale means nothing, and the two are compared where their scores spread alike
            base = base.normalised()
            decoded = [weights.normalised() for weights in decoded]
            base_spread = score_spread(pool, base.as_vector(pool.sparse.names))
            optimum_spread = score_spread(pool, optimum.as_vector(pool.sparse.names))
            ratio = base_spread / (optimum_spread or 1)
            scaled = optimum.scaled(ratio or 1)
        self._optimum = self._allowed(optimum)
        self._base = base
        self._decoded = np.array([weights.dense for weights in decoded])
        self._move = scaled - base
        sparse_move = sparse_vector(self._move.sparse, pool.sparse.names)
        self._sparse_size = float(np.linalg.norm(sparse_move)) or 1
        features = pool.with_sparse_folded(sparse_move / self._sparse_size)
        is_movable = np.append(self._free, True)
        variances, self._axes = np.linalg.eigh(covariance(features) * np.outer(is_movable, is_movable))
        self._variances = np.maximum(variances, 0) / (variances.max() or 1)

    def step(self, radius: float) -> Weights:
        """Returns the least damped step whose dense weights move at most this share of their L1 norm."""
        if self.reaches(radius):
            return self._optimum
        step = self._optimum
        for damping in DAMPINGS:
            if distance(self._base, step, keeps_scale=True) <= radius:
                break
            step = self._damped(damping)
        step = self._with_limited_reversal(step)
        dense = np.where(self._free, rounded(step.dense), step.dense)
        sparse_values = rounded(np.array(list(step.sparse.values()))).tolist()
        sparse = zip(step.sparse, sparse_values, strict=True)
        return Weights(dense, {name: weight for name, weight in sparse if weight})

    def reaches(self, radius: float) -> bool:
        """Returns whether the optimum itself is in the region of this radius."""
        is_near = distance(self._base, self._optimum, keeps_scale=True) <= radius
        return is_near and self._with_limited_reversal(self._optimum) is self._optimum

    def _with_limited_reversal(self, step: Weights) -> Weights:
        """Returns the step itself, unless its weights go further than MAX_REVERSAL past zero and all decoded ones."""
        lowest_decoded = self._decoded.min(axis=0, initial=0)
        highest_decoded = self._decoded.max(axis=0, initial=0)
        explored = np.clip(step.dense, lowest_decoded, highest_decoded)
        is_reversed = step.dense * self._base.dense <= 0
        excess = np.where(is_reversed, step.dense - explored, 0)
        total = np.abs(excess).sum()
        limit = MAX_REVERSAL * self._base.size()
        if total <= limit:
            return step
        return self._allowed(Weights(step.dense - excess * (1 - limit / total), step.sparse))

    def _damped(self, damping: float) -> Weights:
        along_axes = self._axes.T @ np.append(self._move.dense, self._sparse_size)
        damped = along_axes * self._variances / (self._variances + damping)
        *dense, sparse_size = self._axes @ damped
        sparse = self._move.scaled(sparse_size / self._sparse_size).sparse
        return self._allowed(self._base + Weights(np.where(self._free, dense, 0), sparse))

    def _allowed(self, weights: Weights) -> Weights:
        weights = Weights(np.where(self._positive, np.abs(weights.dense), weights.dense), weights.sparse)
        return weights.normalised() if self._free.all() else weights
