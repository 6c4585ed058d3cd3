"""Pairwise logistic learning: weights under which the preferred segment of a pair scores higher."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.errors import InputError
from extractor.metrics.learned.learned import Learned
from extractor.objective.model_file import Term
from extractor.objective.objective import Objective
from mert.learn.agreement import tallies, tau_of
from mert.learn.judged_set import JudgedSet

# Of the squared weights of standardised scores, beside the mean loss. Members are alike, and would else cancel out.
PENALTY = 1e-2


@dataclass(frozen=True)
class Examples:
    scores: Doubles  # (systems, sentences, parts)
    preferences: Offsets

    def sides(self) -> tuple[Doubles, Doubles]:
        sentences, better, worse = self.preferences.T
        return self.scores[better, sentences], self.scores[worse, sentences]

    def tau(self, weights: Doubles) -> float:
        return float(tau_of(tallies((self.scores * weights).sum(axis=-1), self.preferences).sum(axis=0)))


def fit(sets: Sequence[Examples]) -> tuple[Doubles, float]:
    """The weights, and the bias that gives the mean segment the score 1/2."""
    from sklearn.linear_model import LogisticRegression

    better, worse = (np.concatenate(side) for side in zip(*(examples.sides() for examples in sets), strict=True))
    scale = np.sqrt(np.mean((better - worse) ** 2, axis=0))
    if not scale.any():
        raise InputError("the metrics tie every pair, so there is nothing to learn from")
    scale[scale == 0] = 1
    gaps = (better - worse) / scale
    labels = np.repeat([True, False], len(gaps))  # each pair in both orders
    learner = LogisticRegression(C=1 / (PENALTY * len(labels)), fit_intercept=False, solver="newton-cholesky", tol=1e-8)
    weights: Doubles = learner.fit(np.vstack([gaps, -gaps]), labels).coef_[0] / scale
    return weights, float(-np.mean(better + worse, axis=0) @ weights / 2)


def held_out_taus(sets: Sequence[Examples]) -> Iterator[float]:
    """Each set's tau under weights from all other sets."""
    for held_out in sets:
        yield held_out.tau(fit([other for other in sets if other is not held_out])[0])


def terms_of(objective: Objective, judged: JudgedSet) -> list[Term]:
    """The members as they are set up for this set, with weights of 0."""
    terms = []
    for member, metric in zip(objective.members, judged.config.metric(objective).members, strict=True):
        weights = dict.fromkeys(metric.parts, 0.0)
        if isinstance(metric, Learned):
            terms.append(Term(member, weights, model=metric.model))
        else:
            terms.append(Term(member, weights, *judged.config.training_setup(member), metric.contents()))
    return terms
