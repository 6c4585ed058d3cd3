"""Features that are made from the lists, alike in tuning and in reranking. Their names start with `#`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.candidates import Candidates
from extractor.io.values import LARGEST_FLOAT32
from extractor.parallel.threads import Workers
from extractor.text.lines import count_words
from mert.optimize.list_order import neighbours, revealed_weights, weights_explaining
from mert.reranking.choosing import RankCounter
from mert.reranking.consensus import Consensus
from mert.reranking.lexical import Lexicon

LENGTH_UNITS = WORDS, CHARACTERS = "words", "characters"
TOTAL = "#total"
RANK = "#rank"


@dataclass(frozen=True)
class DerivedFeatures:
    """Says which features to derive from the lists, and adds them.

    Attributes:
        length: Whether to add the hypothesis' length, as `#words` or `#characters`.
        per_length: The features to divide by that length, or by 1 if it is 0.
        total: Whether to add the total of a list in Moses' format.
        rank: Whether to add -log(1 + the number of the sentence's earlier hypotheses).
        lexicon: Gives the learned word feature. Before tuning, it is empty.
    """

    length: bool = False
    per_length: Sequence[str] = ()
    unit: str = WORDS
    total: bool = False
    consensus: Consensus | None = None
    rank: bool = False
    lexicon: Lexicon | None = None

    def to_json(self) -> dict[str, object]:
        """Returns the fields for weights.json."""
        consensus = self.consensus.to_json() if self.consensus else None
        lexicon = vars(self.lexicon) if self.lexicon else None
        return vars(self) | {"consensus": consensus, "lexicon": lexicon}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Returns the features that `to_json` stored."""
        consensus = fields.get("consensus") and Consensus.from_json(fields["consensus"])
        lexicon = fields.get("lexicon") and Lexicon.from_json(fields["lexicon"])
        derived = cls(**{**fields, "consensus": consensus, "lexicon": lexicon})
        if derived.unit not in LENGTH_UNITS or not is_list_of_names(derived.per_length):
            raise ValueError("expected a unit of length, and the names of features")
        return derived

    def added_to(self, batches: Iterable[Candidates], workers: Workers) -> Iterable[Candidates]:
        """Adds the derived features. The batches' ids must be the sentences' numbers."""
        if self.total:
            batches = _with_totals(batches)
        batches = map(self.with_length, batches)
        if self.consensus:
            batches = self.consensus.added_to(list(batches), workers)
        if self.rank:
            batches = _with_ranks(batches)
        if self.lexicon:
            batches = workers.map(self.lexicon.added_to, batches)
        return batches

    def with_length(self, batch: Candidates) -> Candidates:
        """Returns the batch with its length as a feature, and with the features that are divided by it."""
        if not self.length and not self.per_length:
            return batch
        if self.unit == WORDS:
            lengths = count_words(batch.text)
        else:
            lengths = np.array([len(line.decode(errors="replace")) for line in batch.lines()])
        features = batch.features.copy()
        columns = [batch.column_of(name) for name in self.per_length]
        features[:, columns] /= np.maximum(lengths, 1)[:, None]
        batch = replace(batch, features=features)
        return batch.with_feature(f"#{self.unit}", lengths.astype(np.float32)) if self.length else batch


def is_list_of_names(value: object) -> bool:
    """Returns whether a value from JSON is a list of strings."""
    return isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)


def totals_say_more(batch: Candidates) -> bool:
    """Returns whether the batch has totals whose order its features do not explain, as after Marian's `--normalize`."""
    differences = _differences_by_total(batch)
    return len(differences) > 0 and weights_explaining(differences) is None


def weights_behind(batch: Candidates) -> Doubles | None:
    """Returns the weights that made a list, by its order; or by its totals, if its rows are out of order."""
    weights = revealed_weights(batch.features, batch.sentence_ids)
    return weights_explaining(_differences_by_total(batch)) if weights is None else weights


def _differences_by_total(batch: Candidates) -> Doubles:
    """Returns, for neighbours whose totals differ, the features of the higher less those of the lower."""
    if batch.totals is None or not np.isfinite(batch.totals).all():
        return np.empty((0, len(batch.feature_names)))
    first, second = neighbours(batch.sentence_ids)
    signs = np.sign(batch.totals[first] - batch.totals[second])
    differences = (batch.features[first].astype(np.float64) - batch.features[second]) * signs[:, None]
    return np.compress(signs != 0, differences, axis=0)


def _with_totals(batches: Iterable[Candidates]) -> Iterator[Candidates]:
    for batch in batches:
        totals = np.full(len(batch), np.nan) if batch.totals is None else batch.totals
        is_finite = np.abs(totals) <= LARGEST_FLOAT32  # features are 32-bit, and NaN fails this too
        if not is_finite.all():
            raise batch.refusal(is_finite.argmin(), f"the line has no finite total, which is the feature {TOTAL}")
        yield batch.with_feature(TOTAL, totals.astype(np.float32))


def _with_ranks(batches: Iterable[Candidates]) -> Iterator[Candidates]:
    """Adds RANK. The logarithm makes the first places count most, as a decoder's scores flatten further down."""
    counter = RankCounter()
    for batch in batches:
        yield batch.with_feature(RANK, -np.log1p(counter.ranks(batch.sentence_ids)).astype(np.float32))
