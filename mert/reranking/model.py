"""A tuned reranker: named weights and the features to derive, as weights.json stores them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from extractor.arrays import Offsets
from extractor.corpus.candidates import Candidates, spelt_as_in, with_same_features
from extractor.errors import InputError
from extractor.io.versioned import format_versioned, named_numbers, read_versioned
from extractor.objective.model_file import LearnedModel
from extractor.parallel.threads import Workers
from extractor.readers.columns import checked_columns
from extractor.readers.list_options import FeatureChoice, ListOptions
from mert.reranking.choosing import Choice, Details, Leaders
from mert.reranking.consensus import BY_SCORE, UNIFORM, Consensus
from mert.reranking.derived import LENGTH_UNITS, RANK, TOTAL, WORDS, DerivedFeatures, is_list_of_names
from mert.reranking.lexical import LEXICAL
from mert.weights import Weights

FORMAT_VERSION = 3  # 2 added the total and consensus, and 3 the rank and the lexicon
TUNING_FIELDS = ("multimert", "objective", "signature", "optimizer", "seed", "score")


@dataclass(frozen=True)
class ListLayout:
    """Records how the tuning lists were laid out, so that later lists are read alike.

    `columns` and `omittable` mean what they do in ListOptions.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    keyed: bool = False  # whether the ids are keys even if they count from 0
    omittable: Sequence[str] = ()


@dataclass(frozen=True)
class Reranker:
    """Ranks candidates by named weights, after deriving the features that they need."""

    weights: Mapping[str, float]
    sparse_weights: Mapping[str, float] = field(default_factory=dict)
    derived: DerivedFeatures = field(default_factory=DerivedFeatures)
    layout: ListLayout = ListLayout()
    tuning: Mapping[str, object] = field(default_factory=dict)  # how it was made; only people read this

    @classmethod
    def by_consensus(cls, consensus: Consensus) -> Self:
        """Returns the reranker for minimum Bayes risk decoding."""
        return cls({UNIFORM: 1}, derived=DerivedFeatures(consensus=consensus))

    def to_json(self) -> str:
        """Returns the text of weights.json."""
        weights = {"weights": self.weights, "sparse_weights": self.sparse_weights}
        reading = {"derived": self.derived.to_json(), "lists": asdict(self.layout)}
        return format_versioned(FORMAT_VERSION, {**self.tuning, **reading, **weights})

    @classmethod
    def read(cls, path: str) -> Self:
        """Reads the weights of `multimert tune`, or a model of `multimert learn` whose members are all columns."""
        fields = read_versioned(path, FORMAT_VERSION, "multimert tune")
        if "members" in fields:
            return cls._of_learned(LearnedModel.parse(fields, path), path)
        weights, sparse = (named_numbers(fields.get(key, {}), key, path) for key in ("weights", "sparse_weights"))
        try:
            derived = DerivedFeatures.from_json(fields.get("derived", {}))
            layout = ListLayout(**fields.get("lists", {}))
            layout = replace(layout, columns=checked_columns(layout.columns.items()))
            is_whole = bool(weights or sparse) and is_list_of_names(layout.omittable)
        except InputError as error:  # such as a plug-in metric that is not installed
            raise error.at(path) from None
        except (TypeError, AttributeError, KeyError, ValueError):  # JSON of any other shape raises one of these
            is_whole = False
        if not is_whole:
            raise InputError("its `weights`, `derived` or `lists` are not as `multimert tune` writes them", path)
        return cls(weights, sparse, derived, layout, {key: fields[key] for key in TUNING_FIELDS if key in fields})

    @classmethod
    def _of_learned(cls, model: LearnedModel, path: str) -> Self:
        if others := [term.label for term in model.terms if not term.label.startswith("EXTERNAL@")]:
            raise InputError(f"its member {others[0]} is no column of scores; tune towards the model instead", path)
        weights = {}
        for term in model.terms:
            column = term.label.removeprefix("EXTERNAL@")
            sign = -1 if term.settings.get("better") == "lower" else 1
            weights[column] = sign * sum(term.weights.values())
        return cls.by_hand(weights)

    @classmethod
    def by_hand(cls, weights: Mapping[str, float]) -> Self:
        """Returns the reranker with these weights, which may name features that it can derive, such as `#words`."""
        unit = next((unit for unit in LENGTH_UNITS if f"#{unit}" in weights), None)
        derived = DerivedFeatures(length=bool(unit), unit=unit or WORDS, total=TOTAL in weights, rank=RANK in weights)
        return cls(weights, derived=derived)

    def reading(self, options: ListOptions) -> ListOptions:
        """Returns these options, for lists like the tuning lists.

        A column without a weight may be absent, or hold anything.
        """
        names = self._names_to_read()
        choice = FeatureChoice([*names, *self.sparse_weights])
        columns = {**self.layout.columns, **options.columns}
        omittable = [name for name in self.layout.omittable if name in names]
        return replace(
            options,
            reading=options.reading._replace(columns=columns),
            choice=choice,
            omittable=omittable,
            needs_features=False,
        )

    def choose(
        self,
        batches: Iterable[Candidates],
        workers: Workers,
        describe: Callable[[Candidates, Offsets], Iterable[Details]],
        count: int = 1,
    ) -> Mapping[int, list[Choice[Details]]]:
        """Returns the `count` best candidates of each sentence, by its number in the batches.

        Features are matched by name, whether dense or sparse, and those without a weight count for nothing.
        """
        weights = self._nonzero_weights()
        names = self._names_to_read()
        # A feature without a weight is not derived, since that may be slow, or need a column that these lists lack.
        derived = replace(
            self.derived,
            per_length=[name for name in self.derived.per_length if spelt_as_in(names, name) in names],
            total=self.derived.total and TOTAL in names,
            consensus=self._consensus_in_use(),
            rank=self.derived.rank and RANK in names,
            lexicon=self.derived.lexicon if LEXICAL in names else None,
        )
        leaders = Leaders(Weights(np.array(list(weights.values())), self.sparse_weights), describe, count)
        for batch in with_same_features(derived.added_to(batches, workers), list(weights), allow_others=True):
            leaders.add(batch)
        return leaders.of_sentence

    def _consensus_in_use(self) -> Consensus | None:
        return self.derived.consensus if {UNIFORM, BY_SCORE} & self._nonzero_weights().keys() else None

    def _names_to_read(self) -> set[str]:
        names = set(self._nonzero_weights())
        if consensus := self._consensus_in_use():
            names.update(consensus.log_probability)
        return names

    def _nonzero_weights(self) -> dict[str, float]:
        return {name: weight for name, weight in self.weights.items() if weight}
