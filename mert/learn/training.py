"""Pairwise logistic learning: weights under which the preferred segment scores higher (Guzmán et al. 2014)."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.errors import InputError
from extractor.extras import require
from extractor.io.log import Log
from extractor.objective.building import term_of
from extractor.objective.model_file import LearnedModel, Term
from extractor.objective.objective import Objective
from extractor.objective.words import MetricList
from extractor.parallel.threads import Workers
from mert import __version__
from mert.learn.agreement import tau_counts, tau_of
from mert.learn.judged_set import JudgedSet

# Of the squared weights of standardised scores, beside the mean loss. Similar members would otherwise cancel out.
PENALTY = 0.03  # the best of 0.0001 to 0.1 on WMT23, with each pair of languages held out in turn


@dataclass(frozen=True)
class Examples:
    """Holds the members' scores on one set, and people's preferences there."""

    scores: Doubles  # (systems, sentences, parts)
    preferences: Offsets

    def sides(self) -> tuple[Doubles, Doubles]:
        """Returns the scores of each pair's better segment, and those of its worse one."""
        sentences, better, worse = self.preferences.T
        return self.scores[better, sentences], self.scores[worse, sentences]

    def tau(self, weights: Doubles) -> float:
        """Returns Kendall's tau of the weighted sum."""
        sums = (self.scores * weights).sum(axis=-1)
        counts = tau_counts(sums, self.preferences)
        return float(tau_of(counts.sum(axis=0)))


def fit(sets: Sequence[Examples]) -> tuple[Doubles, float]:
    """Returns the weights, and the bias that gives the mean segment the score 1/2."""
    from sklearn.linear_model import LogisticRegression

    better_sides, worse_sides = zip(*(examples.sides() for examples in sets), strict=True)
    better = np.concatenate(better_sides)
    worse = np.concatenate(worse_sides)
    scale = np.sqrt(np.mean((better - worse) ** 2, axis=0))
    if not scale.any():
        raise InputError("the metrics tie every pair, so there is nothing to learn from")
    scale[scale == 0] = 1
    gaps = (better - worse) / scale
    labels = np.repeat([True, False], len(gaps))  # each pair in both orders
    learner = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-8)
    # The pairs' weight sets the penalty, since scikit-learn's own parameter for it differs between versions.
    pair_weights = np.full(len(labels), 1 / (PENALTY * len(labels)))
    weights: Doubles = learner.fit(np.vstack([gaps, -gaps]), labels, pair_weights).coef_[0] / scale
    return weights, float(-np.mean(better + worse, axis=0) @ weights / 2)


def held_out_taus(sets: Sequence[Examples]) -> Iterator[float]:
    """Yields each set's tau under weights from all other sets."""
    for held_out in sets:
        weights, _ = fit([other for other in sets if other is not held_out])
        yield held_out.tau(weights)


@dataclass(frozen=True)
class Learning:
    """Learns one model from several sets. `of` checks that they fit together, and `run` does the work."""

    sets: Sequence[JudgedSet]
    objectives: Sequence[Objective]  # the members, as each set sets them up
    terms: Sequence[Term]

    @classmethod
    def of(cls, sets: Sequence[JudgedSet], members: MetricList) -> Self:
        """Sets the members up for each set, and refuses sets that need different resources."""
        if members.has_weights:
            raise InputError("the weights are what is learned; name the members without any")
        if len(set(members.labels)) < len(members.labels):
            raise InputError(f"members of {','.join(members.labels)} share a name; tell them apart, as in METEOR@stem")
        if len({os.path.realpath(judged.name) for judged in sets}) < len(sets):
            raise InputError("a set is named twice, and so could not be held out")
        require("learn", "learning")
        objectives = [judged.objectives([members])[0] for judged in sets]
        first, *others = map(_terms_of, objectives)
        for judged, terms in zip(sets[1:], others, strict=True):
            for term, other in zip(first, terms, strict=True):
                if term != other:
                    cause = f"{term.label} has {other.contents} here, but {term.contents} in {sets[0].name}"
                    raise InputError(f"{cause}; one model has one target language", judged.name)
        return cls(sets, objectives, first)

    def run(
        self, record: Mapping[str, object], workers: Workers, log: Log
    ) -> tuple[LearnedModel, dict[str, list[float]]]:
        """Returns the model, and each set's tau: under that model, and with several sets also when it is held out."""
        examples = []
        for judged, metric in zip(self.sets, map(Objective.metric, self.objectives), strict=True):
            statistics = judged.statistics(metric, workers, log, judged.judged_segments())
            examples.append(Examples(np.array(list(map(metric.part_scores, statistics))), judged.preferences))
        weights, bias = fit(examples)
        remaining = iter(weights.tolist())
        terms = [replace(term, weights={part: next(remaining) for part in term.weights}) for term in self.terms]
        names = ["/".join(PurePath(os.path.abspath(judged.name)).parts[-2:]) for judged in self.sets]
        pairs = sum(len(of_set.preferences) for of_set in examples)
        record = {"multimert": __version__, "sets": names, "pairs": pairs, **record}
        taus = {"tau": [of_set.tau(weights) for of_set in examples]}
        if len(examples) > 1:
            taus["held out"] = list(held_out_taus(examples))
        return LearnedModel(terms, bias, {key: value for key, value in record.items() if value}), taus


def _terms_of(objective: Objective) -> list[Term]:
    return [term_of(member.label, dict(member.settings), member.metric()) for member in objective.members]
