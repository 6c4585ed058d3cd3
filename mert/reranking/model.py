"""A tuned reranker: named weights and the features to derive, as weights.json stores them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from extractor.errors import InputError, located
from extractor.io.versioned import format_versioned, named_numbers, read_versioned
from extractor.readers.candidates import Candidates, spelt_as_in, with_same_features
from extractor.readers.list_options import FeatureChoice, ListOptions, checked_columns
from extractor.text.keys import Key, Keys
from extractor.text.lines import count_words
from mert.decoders.reranker import best_texts
from mert.weights import Weights

FORMAT_VERSION = 1
ACCOUNT = ("multimert", "objective", "signature", "optimizer", "seed", "score")
LENGTH_UNITS = WORDS, CHARACTERS = "words", "characters"


@dataclass(frozen=True)
class LengthFeatures:
    """Features made from the hypothesis' length. The length itself is named `#words` or `#characters`."""

    length: bool = False
    per_length: Sequence[str] = ()  # each of these is divided by the length, or by 1 if that is 0
    unit: str = WORDS

    @property
    def name(self) -> str:
        return f"#{self.unit}"

    def added_to(self, batch: Candidates) -> Candidates:
        if not self.length and not self.per_length:
            return batch
        if self.unit == WORDS:
            lengths = count_words(batch.text)
        else:
            lengths = np.array([len(line.decode(errors="replace")) for line in batch.lines()])
        features = batch.features.copy()
        features[:, [batch.column_of(name) for name in self.per_length]] /= np.maximum(lengths, 1)[:, None]
        batch = replace(batch, features=features)
        return batch.with_feature(self.name, lengths.astype(np.float32)) if self.length else batch


@dataclass(frozen=True)
class ListLayout:
    """What the tuning lists were like, and later ones are taken to be. `columns` and `omittable` are ListOptions'."""

    columns: Mapping[str, str] = field(default_factory=dict)
    keyed: bool = False  # whether ids are keys even if they are whole numbers
    omittable: Sequence[str] = ()


@dataclass(frozen=True)
class Reranker:
    weights: Mapping[str, float]
    sparse_weights: Mapping[str, float] = field(default_factory=dict)
    derived: LengthFeatures = LengthFeatures()
    layout: ListLayout = ListLayout()
    tuning: Mapping[str, object] = field(default_factory=dict)  # how it was made; only people read this

    def to_json(self) -> str:
        weights = {"weights": self.weights, "sparse_weights": self.sparse_weights}
        reading = {"derived": asdict(self.derived), "lists": asdict(self.layout)}
        return format_versioned(FORMAT_VERSION, {**self.tuning, **reading, **weights})

    @classmethod
    def read(cls, path: str) -> Self:
        fields = read_versioned(path, FORMAT_VERSION, "multimert tune")
        weights, sparse = (named_numbers(fields.get(key, {}), key, path) for key in ("weights", "sparse_weights"))
        try:
            derived, layout = LengthFeatures(**fields.get("derived", {})), ListLayout(**fields.get("lists", {}))
            layout = replace(layout, columns=checked_columns(layout.columns.items()))
            names = [own if isinstance(own, list | tuple) else [None] for own in (derived.per_length, layout.omittable)]
            has_names = all(isinstance(name, str) for own in names for name in own)
            is_whole = bool(weights or sparse) and derived.unit in LENGTH_UNITS and has_names
        except (TypeError, AttributeError, InputError):
            is_whole = False
        if not is_whole:
            raise InputError("its `weights`, `derived` or `lists` are not as `multimert tune` writes them", path)
        return cls(weights, sparse, derived, layout, {key: fields[key] for key in ACCOUNT if key in fields})

    def reading(self, options: ListOptions) -> ListOptions:
        """These options, for lists like the tuning lists. A column without a weight may be absent, or hold anything."""
        choice, columns = (
            FeatureChoice([*self._needed(), *self.sparse_weights]),
            {**self.layout.columns, **options.columns},
        )
        omittable = [name for name in self.layout.omittable if self.weights.get(name)]
        return replace(options, columns=columns, choice=choice, omittable=omittable, needs_features=False)

    def best_texts(self, batches: Iterable[Candidates], path: str, least: int = 0) -> tuple[Keys, list[bytes]]:
        """The sentences of batches that have their own keys, and the best text of each. There must be `least`.

        Features are matched by name, whether dense or sparse, and those without a weight count for nothing.
        """
        needed, numbers = self._needed(), dict[Key, int]()
        per_length = [name for name in self.derived.per_length if spelt_as_in(needed, name) in needed]

        def prepared(batch: Candidates) -> Candidates:
            own = np.array([numbers.setdefault(key, len(numbers)) for key in batch.keys], np.int32)
            batch = replace(batch, sentence_ids=own[batch.sentence_ids], keys=())
            return replace(self.derived, per_length=per_length).added_to(batch)

        matched = with_same_features(map(prepared, batches), list(needed), allow_others=True)
        (best,) = best_texts(matched, [Weights(np.array(list(needed.values())), self.sparse_weights)])
        keys = Keys.of_lists(path, numbers, are_names=self.layout.keyed)
        with located(path):
            texts = {keys.number(key): best[number] for key, number in numbers.items()}
        if len(texts) < len(numbers):
            raise InputError("some sentence has two spellings of its id, such as 7 and 07", path)
        keys.check_complete(texts, least, path)
        return keys, [texts[sentence] for sentence in range(len(texts))]

    def _needed(self) -> dict[str, float]:
        return {name: weight for name, weight in self.weights.items() if weight}
