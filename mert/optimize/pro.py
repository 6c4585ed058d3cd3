"""Pairwise ranking optimisation (Hopkins and May 2011)."""

from dataclasses import dataclass, replace

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.parallel.threads import Workers
from mert.optimize.base import Optimiser, Outcome, Problem, contenders
from mert.optimize.lbfgs import minimise
from mert.optimize.pro_pairs import Differences, sample_pairs
from mert.optimize.ranking import FeatureMatrix

PRIOR = 0.5  # the precision of the weights' Gaussian prior: 1, as in megam, which sees each pair twice
CONTENDERS = 100  # the size of one list in Moses' loop
REFITS = 2


@dataclass(frozen=True)
class Pro(Optimiser):
    """Fits a logistic regression to sampled pairs. The start gives only the fixed weights.

    In a pool of many lists, the widest gaps set good hypotheses against ones that no sane weights would pick, which
    teaches little. So it fits again on each sentence's CONTENDERS best under the fit before, and keeps the best fit.
    """

    tunes_sparse = True

    smooth_length: bool = False

    def optimise(self, problem: Problem) -> Outcome:
        pool = problem.pool
        free = problem.space.free
        features = FeatureMatrix(pool.features, pool.sparse)
        fits = [self._fit(self.sample(problem), features.padded(problem.starts[0]), free)]
        if np.diff(pool.offsets).max() > CONTENDERS:
            for _ in range(REFITS):
                narrower = replace(problem, pool=contenders(pool, fits[-1], CONTENDERS))
                fits.append(self._fit(self.sample(narrower), fits[-1], free))
        return problem.best_of(fits)

    def sample(self, problem: Problem) -> Differences:
        """Draws the pairs of hypotheses that the classifier learns from."""
        pool = problem.pool
        metric = problem.metric
        seed = problem.seed % 2**64
        with Workers(problem.threads) as workers:
            pairs = workers.map(lambda job: sample_pairs(pool, job, metric, seed, self.smooth_length), pool.jobs())
            return Differences(FeatureMatrix(pool.features, pool.sparse), np.concatenate(list(pairs)))

    def _fit(self, differences: Differences, start: Doubles, free_dense: Mask) -> Doubles:
        """Returns the regression's weights, or the start if the pairs teach nothing."""
        free = np.concatenate((free_dense, np.ones(len(start) - len(free_dense), bool)))
        fixed = np.where(free, 0, start)
        # In units of each feature's curvature at 0, the search is as quick for any scale of features.
        squares = np.bincount(differences.terms["column"], differences.terms["value"] ** 2, len(free))
        unit = free / np.sqrt(squares / 4 + PRIOR)

        def penalised_loss(point: Doubles) -> tuple[float, Doubles]:
            learned = unit * point
            loss, gradient = differences.logistic_loss(fixed + learned)
            penalty = PRIOR / 2 * float((learned**2).sum())
            return loss + penalty, unit * (gradient + PRIOR * learned)

        learned = unit * minimise(penalised_loss, np.zeros(len(free)))
        return fixed + learned if learned.any() else start
