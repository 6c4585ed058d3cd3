"""Ridge regression of the sentence-level metric on the features, both centred within sentences.

It needs no start, and it finds the differences between correlated features, which a climb from a poor start does not.
"""

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.pool import Pool
from mert.optimize.base import Problem
from mert.optimize.spread import centred, rounded

FOLDS = 10  # of neighbouring sentences, since those of one document are alike
SPARSE_FEATURES = 100  # the most frequent ones join the dense ones; time grows with the square of their number
RIDGES = np.logspace(-6, 2, 17)  # for features of length 1: from next to none, to one that leaves only correlations
LEAST_SHARE = 1e-3  # of the largest coefficient: what one gets that must be positive, and that the data would not have


class Regression:
    """Fits weights on all sentences, or on all but one fold's.

    The fixed weights count as one feature, their weighted sum, whose coefficient must be positive. Dividing by it
    then gives them their values.

    Attributes:
        folds: The pool, in up to FOLDS parts.
    """

    def __init__(self, problem: Problem) -> None:
        pool = problem.pool
        space = problem.space
        parts = np.array_split(np.arange(pool.sentence_count), min(FOLDS, pool.sentence_count))
        self.folds = list(map(pool.take_sentences, parts))
        self._space = space
        self._sparse_count = len(pool.sparse.names)
        frequencies = np.bincount(pool.sparse.entries["column"], minlength=self._sparse_count)
        self._sparse_columns = np.argsort(-frequencies, kind="stable")[:SPARSE_FEATURES]

        self._is_free = np.pad(space.free, (0, len(self._sparse_columns)), constant_values=True)
        self._fixed = np.where(self._is_free, 0, np.resize(problem.starts[0], len(self._is_free)))
        self._positive = np.append(np.pad(space.positive, (0, len(self._sparse_columns)))[self._is_free], True)

        products = self._products_by_fold(problem)
        gram = products[:, :-1, :-1]
        lengths = np.sqrt(gram.sum(axis=0).diagonal())
        self._lengths = np.where(lengths > 0, lengths, 1)
        self._grams = gram / np.outer(self._lengths, self._lengths)
        self._moments = products[:, -1, :-1] / self._lengths
        # A sentence's candidates share much of their text, and so of their noise. Counting each as an observation
        # makes the ridge too weak, which cost 0.1 to 0.2 MQM on 30 sentences of WMT23's quality estimates.
        observations = np.sqrt(np.diff(pool.offsets) - 1).sum()
        self._ridge = self._likeliest_ridge(products[:, -1, -1].sum(), observations)

    def weights(self, without_fold: int | None = None) -> Doubles:
        """Returns the weights for all the pool's features, dense and sparse."""
        is_used = np.arange(len(self.folds)) != without_fold
        gram = self._grams.sum(axis=0, where=is_used[:, None, None]) + self._ridge * np.eye(len(self._lengths))
        coefficients = _solved(gram, self._moments[is_used].sum(axis=0), self._positive)
        coefficients = rounded(coefficients / self._lengths)
        if self._fixed.any():
            coefficients /= coefficients[-1]
        weights = self._fixed.copy()
        weights[self._is_free] = coefficients[:-1]
        dense, of_sparse = np.split(weights, [len(self._space.free)])
        sparse = np.zeros(self._sparse_count)
        sparse[self._sparse_columns] = of_sparse
        return np.concatenate((dense, sparse))

    def _products_by_fold(self, problem: Problem) -> Doubles:
        """Returns, for each fold, the sums of the products of its columns: free features, fixed sum, and metric."""
        values = [_centred_values(problem, fold) for fold in self.folds]
        variances = [
            np.add.reduceat(of_fold**2, fold.offsets[:-1]) / np.diff(fold.offsets)
            for fold, of_fold in zip(self.folds, values, strict=True)
        ]
        usual_variance = np.concatenate(variances).mean() or 1
        names = [problem.pool.sparse.names[column] for column in self._sparse_columns]
        products = []
        for fold, of_fold, variance in zip(self.folds, values, variances, strict=True):
            sparse, _ = fold.sparse.split_off(names)
            features = centred(np.hstack((fold.features, sparse), dtype=np.float64), fold.offsets)
            rows = np.column_stack((features.compress(self._is_free, axis=1), features @ self._fixed, of_fold))
            # A short sentence's values swing widely, and would otherwise outweigh the rest.
            rows /= np.repeat(np.sqrt(variance + usual_variance), np.diff(fold.offsets))[:, None]
            products.append(rows.T @ rows)
        return np.array(products)

    def _likeliest_ridge(self, sum_of_squares: float, observations: float) -> float:
        """Returns the ridge with the highest marginal likelihood (MacKay 1992), whatever the noise's variance."""
        eigenvalues, axes = np.linalg.eigh(self._grams.sum(axis=0))
        eigenvalues = np.maximum(eigenvalues, 0)
        along_axes = self._moments.sum(axis=0) @ axes
        explained = (along_axes**2 / (eigenvalues + RIDGES[:, None])).sum(axis=1)
        unexplained = np.maximum(sum_of_squares - explained, np.finfo(float).tiny)
        complexity = np.log1p(eigenvalues / RIDGES[:, None]).sum(axis=1)
        return float(RIDGES[np.argmin(observations * np.log(unexplained) + complexity)])


def _centred_values(problem: Problem, pool: Pool) -> Doubles:
    values = problem.metric.scores(pool.statistics, of_sentences=True)
    return centred(values[:, None], pool.offsets)[:, 0]


def _solved(gram: Doubles, moments: Doubles, positive: Mask) -> Doubles:
    """Returns the coefficients. Those that must be `positive` and are not leave the fit, and get LEAST_SHARE."""
    is_fitted = np.ones(len(moments), bool)
    while True:
        coefficients = np.zeros(len(moments))
        coefficients[is_fitted] = np.linalg.solve(gram[np.ix_(is_fitted, is_fitted)], moments[is_fitted])
        has_crossed = positive & is_fitted & (coefficients <= 0)
        if not has_crossed.any():
            return np.where(is_fitted, coefficients, LEAST_SHARE * (np.abs(coefficients).max() or 1))
        is_fitted &= ~has_crossed
