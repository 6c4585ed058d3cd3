"""Consensus as features: each candidate's expected score against its rivals (minimum Bayes risk)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.consensus import check_is_pairwise, expected_scores
from extractor.errors import InputError
from extractor.moses.provenance import portable
from extractor.objective.objective import Objective
from extractor.parallel.threads import Workers
from extractor.readers.candidates import Candidates
from extractor.text.segments import Segments
from mert.optimize.list_order import revealed_weights
from mert.optimize.spread import rounded

UNIFORM, BY_SCORE = "#consensus", "#weighted-consensus"
USUAL_LEAD = 8  # in log probability, of a sentence's best candidate over its median one


@dataclass(frozen=True)
class Consensus:
    """How to compare candidates.

    Attributes:
        aggregate: Whether each is compared just once, with its rivals' mean n-gram counts.
        log_probability: The weights that give a rival's, up to a constant. Without any, there is only UNIFORM.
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
        objective = Objective.from_json(
            [member | {"filter": ""} for member in fields["metrics"]]
        )  # a file runs no command
        weights = {name: float(weight) for name, weight in fields["log_probability"].items()}
        if not all(map(math.isfinite, [*weights.values(), *objective.weights])) or not any(objective.weights):
            raise ValueError
        return cls(objective, bool(fields["aggregate"]), weights)

    def fitted_to(self, batches: Sequence[Candidates]) -> Self:
        """Returns the consensus with the weights that made these lists.

        Their scale is arbitrary, and is set by USUAL_LEAD.
        """
        ids, features = (
            np.concatenate([getattr(batch, part) for batch in batches]) for part in ("sentence_ids", "features")
        )
        weights = revealed_weights(features, ids)
        weights = revealed_weights(batches[0].features, batches[0].sentence_ids) if weights is None else weights
        if weights is None:
            return self
        order, offsets = _by_sentence(batches)
        scores = np.einsum("rf,f->r", features, weights)[order]
        leads = np.array(
            [of_sentence.max() - np.median(of_sentence) for of_sentence in np.split(scores, offsets[1:-1])]
        )
        weights = rounded(weights * USUAL_LEAD / np.median(leads[leads > 0])) if leads.any() else 0 * weights
        named = zip(batches[0].feature_names, weights.tolist(), strict=True)
        return replace(self, log_probability={name: weight for name, weight in named if weight})

    def added_to(self, batches: Sequence[Candidates], workers: Workers) -> list[Candidates]:
        """Returns the batches with the features of consensus."""
        names = [UNIFORM, BY_SCORE][: 1 + bool(self.log_probability)]
        values = np.split(self.values(batches, workers).astype(np.float32), np.cumsum(list(map(len, batches)))[:-1])
        return [
            replace(batch, feature_names=(*batch.feature_names, *names), features=np.hstack((batch.features, of_batch)))
            for batch, of_batch in zip(batches, values, strict=True)
        ]

    def values(self, batches: Sequence[Candidates], workers: Workers) -> Doubles:
        """Returns, for each row of the batches, its UNIFORM and any BY_SCORE."""
        order, offsets = _by_sentence(batches)
        logits = [np.zeros(len(order))]
        if self.log_probability:
            features = np.concatenate([batch.with_features(list(self.log_probability)).features for batch in batches])
            logits.append(np.einsum("rf,f->r", features[order], list(self.log_probability.values())))
        lines = [line for batch in batches for line in batch.lines()]
        candidates = Segments.of_lines(
            ",".join(dict.fromkeys(batch.path for batch in batches)), (lines[row] for row in order.tolist())
        )
        candidates.line_numbers = np.concatenate([batch.line_numbers for batch in batches])[order]
        shares = _softmax(np.column_stack(logits), offsets)
        return expected_scores(self.objective, candidates, offsets, shares, self.aggregate, workers)[np.argsort(order)]


def _by_sentence(batches: Sequence[Candidates]) -> tuple[Offsets, Offsets]:
    """Returns the order that groups the rows by sentence, and the groups' offsets."""
    ids = np.concatenate([batch.sentence_ids for batch in batches])
    order = np.argsort(ids, kind="stable")
    return order, np.append(np.unique(ids[order], return_index=True)[1], len(ids))


def _softmax(logits: Doubles, offsets: Offsets) -> Doubles:
    starts, sizes = offsets[:-1], np.diff(offsets)
    masses = np.exp(logits - np.repeat(np.maximum.reduceat(logits, starts), sizes, axis=0))
    shares: Doubles = masses / np.repeat(np.add.reduceat(masses, starts), sizes, axis=0)
    return shares
