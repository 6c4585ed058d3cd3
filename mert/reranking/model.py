"""A tuned reranker: named weights and the features to derive, as weights.json stores them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from extractor.errors import InputError
from extractor.io.versioned import format_versioned, named_numbers, read_versioned
from extractor.readers.candidates import Candidates, with_same_features
from extractor.text.lines import count_words
from mert.decoders.reranker import best_texts
from mert.weights import Weights

FORMAT_VERSION = 1
LENGTH_UNITS = WORDS, CHARACTERS = "words", "characters"


@dataclass(frozen=True)
class LengthFeatures:
    """Features made from the hypothesis' length. The length itself is named `#words` or `#characters`."""

    length: bool = False
    per_length: Sequence[str] = ()  # each of these is divided by the length, or by 1 if that is 0
    unit: str = WORDS

    def added_to(self, batch: Candidates) -> Candidates:
        if not self.length and not self.per_length:
            return batch
        if self.unit == WORDS:
            lengths = count_words(batch.text)
        else:
            lengths = np.array([len(line.decode(errors="replace")) for line in batch.lines()])
        features, names = batch.features.copy(), batch.feature_names
        features[:, [batch.column_of(name) for name in self.per_length]] /= np.maximum(lengths, 1)[:, None]
        if self.length:
            features, names = np.column_stack((features, lengths.astype(np.float32))), (*names, f"#{self.unit}")
        return replace(batch, feature_names=names, features=features)


@dataclass(frozen=True)
class Reranker:
    weights: Mapping[str, float]
    sparse_weights: Mapping[str, float] = field(default_factory=dict)
    derived: LengthFeatures = LengthFeatures()
    tuning: Mapping[str, object] = field(default_factory=dict)  # how it was made; only people read this

    def to_json(self) -> str:
        weights = {"weights": self.weights, "sparse_weights": self.sparse_weights}
        return format_versioned(FORMAT_VERSION, {**self.tuning, "derived": asdict(self.derived), **weights})

    @classmethod
    def read(cls, path: str) -> Self:
        fields = read_versioned(path, FORMAT_VERSION, "multimert tune")
        weights, sparse = (named_numbers(fields.get(key, {}), key, path) for key in ("weights", "sparse_weights"))
        try:
            derived = LengthFeatures(**fields.get("derived", {}))
            has_length = derived.unit in LENGTH_UNITS and isinstance(derived.per_length, list | tuple)
            is_whole = bool(weights or sparse) and has_length
        except TypeError:
            is_whole = False
        if not is_whole:
            raise InputError("its `weights` or `derived` are not as `multimert tune` writes them", path)
        return cls(weights, sparse, derived)

    def best_texts(self, batches: Iterable[Candidates]) -> dict[int, bytes]:
        """Features are matched by name, whether dense or sparse, and those without a weight count for nothing."""
        matched = with_same_features(map(self.derived.added_to, batches), list(self.weights), allow_others=True)
        return best_texts(matched, [Weights(np.array(list(self.weights.values())), self.sparse_weights)])[0]
