"""The best imitation of an optimiser's weights that stays near weights that were decoded.

Lists say little about a direction in which their hypotheses hardly differ, such as the weight of a reordering that the
decoder never chose. An optimiser moves far in just those directions, and the decoder then finds garbage there. So a
step is damped as in Levenberg-Marquardt: along each principal axis of the features' variance within sentences, it goes
variance / (variance + damping) of the way.
"""

import numpy as np

from extractor.pool import Pool
from mert.moses.tuning import Search
from mert.optimize.spread import covariance, rounded, score_spread
from mert.weights import Weights, sparse_vector

DAMPINGS = np.geomspace(1e-12, 1e4, 200)  # as shares of the largest variance


class TrustRegion:
    """Steps from `base` towards `optimum`, under the search's limits. All sparse weights move as one more axis."""

    def __init__(self, pool: Pool, base: Weights, optimum: Weights, search: Search) -> None:
        self._free, self._positive = search.free_mask(pool), search.positive_mask(pool)
        scaled = optimum
        if self._free.all():  # then scale means nothing, and the two are compared where their scores spread alike
            base = base.normalised()
            wanted, own = (score_spread(pool, weights.as_vector(pool.sparse.names)) for weights in (base, optimum))
            scaled = optimum.scaled(wanted / (own or 1) or 1)
        self._base, self._optimum = base, self._allowed(optimum)
        self._move = scaled + base.scaled(-1)
        sparse_move = sparse_vector(self._move.sparse, pool.sparse.names)
        self._sparse_size = float(np.linalg.norm(sparse_move)) or 1
        features = pool.with_sparse_folded(sparse_move / self._sparse_size)
        is_movable = np.append(self._free, True)
        variances, self._axes = np.linalg.eigh(covariance(features) * np.outer(is_movable, is_movable))
        self._variances = np.maximum(variances, 0) / (variances.max() or 1)

    def step(self, radius: float) -> Weights:
        """The least damped step whose dense weights move at most this share of their L1 norm."""
        if self.reaches(radius):
            return self._optimum
        steps = map(self._damped, DAMPINGS)
        step = next((step for step in steps if self._distance(step) <= radius), self._damped(DAMPINGS[-1]))
        sparse = zip(step.sparse, rounded(np.array(list(step.sparse.values()))).tolist(), strict=True)
        dense = np.where(self._free, rounded(step.dense), step.dense)
        return Weights(dense, {name: weight for name, weight in sparse if weight})

    def reaches(self, radius: float) -> bool:
        """Whether the optimum itself is within this radius."""
        return self._distance(self._optimum) <= radius

    def _distance(self, weights: Weights) -> float:
        return float(np.abs(weights.dense - self._base.dense).sum() / (np.abs(self._base.dense).sum() or 1))

    def _damped(self, damping: float) -> Weights:
        along_axes = self._axes.T @ np.append(self._move.dense, self._sparse_size)
        *dense, sparse_size = self._axes @ (along_axes * self._variances / (self._variances + damping))
        sparse = self._move.scaled(sparse_size / self._sparse_size).sparse
        return self._allowed(self._base + Weights(np.where(self._free, dense, 0), sparse))

    def _allowed(self, weights: Weights) -> Weights:
        weights = Weights(np.where(self._positive, np.abs(weights.dense), weights.dense), weights.sparse)
        return weights.normalised() if self._free.all() else weights
