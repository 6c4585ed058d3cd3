"""Consensus as features: each candidate's expected score against its rivals (Kumar and Byrne 2004)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from extractor.arrays import Doubles
from extractor.consensus import check_is_pairwise, expected_scores
from extractor.corpus.candidates import Candidates
from extractor.errors import InputError
from extractor.moses.provenance import portable
from extractor.objective.objective import Objective
from extractor.parallel.threads import Workers
from extractor.text.segments import Segments
from mert.optimize.list_order import revealed_weights
from mert.optimize.spread import medians, rounded
from mert.reranking.choosing import by_sentence

UNIFORM = "#consensus"
BY_SCORE = "#weighted-consensus"
# A list's order reveals its model's weights, but not their scale. So they are scaled until a typical sentence's best
# candidate leads its median one by this log probability.
USUAL_LEAD = 8


@dataclass(frozen=True)
class Consensus:
    """Computes each candidate's expected score under an objective, with its rivals as the references.

    Attributes:
        aggregate: Whether each is compared just once, with its rivals' mean n-gram counts.
        log_probability: The weights that give a rival's log probability, up to a constant. Without any, all rivals
            count alike, and the only feature is UNIFORM.
    """

    objective: Objective
    aggregate: bool = False
    log_probability: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_is_pairwise(self.objective, self.aggregate)

    def to_json(self) -> dict[str, object]:
        """Returns the fields for weights.json."""
        if any(callable(value) for member in self.objective.members for _, value in member.settings):
            raise InputError("consensus under a function cannot be saved; make the function a plug-in metric")
        objective = replace(self.objective, members=tuple(map(portable, self.objective.members)))
        return {"metrics": objective.to_json(), "aggregate": self.aggregate, "log_probability": self.log_probability}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Returns the consensus that `to_json` stored."""
        members = [member | {"filter": ""} for member in fields["metrics"]]  # a stored file must run no command
        objective = Objective.from_json(members)
        weights = {name: float(weight) for name, weight in fields["log_probability"].items()}
        are_finite = all(map(math.isfinite, [*weights.values(), *objective.weights]))
        if not are_finite or not any(objective.weights):
            raise ValueError("the weights must be finite, and some metric must have one")
        return cls(objective, bool(fields["aggregate"]), weights)

    def fitted_to(self, batches: Sequence[Candidates]) -> Self:
        """Returns the consensus with the weights that made these lists, if their order reveals any."""
        ids = np.concatenate([batch.sentence_ids for batch in batches])
        features = np.concatenate([batch.features for batch in batches])
        weights = revealed_weights(features, ids)
        if weights is None:  # several lists may have been made by different weights
            weights = revealed_weights(batches[0].features, batches[0].sentence_ids)
        if weights is None:
            return self
        order, offsets = by_sentence(ids)
        scores = np.einsum("rf,f->r", features, weights)[order]  # `@` is BLAS, whose sums depend on the processor
        leads = np.maximum.reduceat(scores, offsets[:-1]) - medians(scores, offsets)
        if not leads.any():  # as with one candidate a sentence
            return replace(self, log_probability={})
        weights = rounded(weights * USUAL_LEAD / np.median(leads[leads > 0]))
        named = zip(batches[0].feature_names, weights.tolist(), strict=True)
        return replace(self, log_probability={name: weight for name, weight in named if weight})

    def added_to(self, batches: Sequence[Candidates], workers: Workers) -> list[Candidates]:
        """Returns the batches with the features of consensus."""
        names = [UNIFORM]
        weights = [np.ones(sum(map(len, batches)))]
        if self.log_probability:
            names.append(BY_SCORE)
            weights.append(self._probabilities(batches))
        values = self.values(batches, np.column_stack(weights), workers).astype(np.float32)
        batch_ends = np.cumsum([len(batch) for batch in batches])
        by_batch = np.split(values, batch_ends[:-1])
        return [batch.with_more_features(names, columns) for batch, columns in zip(batches, by_batch, strict=True)]

    def values(self, batches: Sequence[Segments], weights: Doubles, workers: Workers) -> Doubles:
        """Returns each row's expected score against its sentence's rows, as each column of `weights` weighs those."""
        order, offsets = by_sentence(np.concatenate([batch.sentence_ids for batch in batches]))
        lines = [line for batch in batches for line in batch.lines()]
        paths = dict.fromkeys(batch.path for batch in batches)
        candidates = Segments.of_lines(",".join(paths), (lines[row] for row in order.tolist()))
        candidates.line_numbers = np.concatenate([batch.line_numbers for batch in batches])[order]
        totals = np.add.reduceat(weights[order], offsets[:-1])
        shares = weights[order] / np.repeat(totals, np.diff(offsets), axis=0)
        values = expected_scores(self.objective, candidates, offsets, shares, self.aggregate, workers)
        return values[np.argsort(order)]

    def _probabilities(self, batches: Sequence[Candidates]) -> Doubles:
        """Returns each row's probability, as a share of the highest in its sentence."""
        ids = np.concatenate([batch.sentence_ids for batch in batches])
        features = np.concatenate([batch.with_features(list(self.log_probability)).features for batch in batches])
        logits = np.einsum("rf,f->r", features, list(self.log_probability.values()))
        highest = np.full(ids.max() + 1, -np.inf)
        np.maximum.at(highest, ids, logits)
        probabilities: Doubles = np.exp(logits - highest[ids])
        return probabilities
