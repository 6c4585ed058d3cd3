"""What a tuning on fixed lists is to do. The command, the API and a study only build this, and the pipeline runs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from extractor.errors import InputError, Mention
from extractor.io.values import parse_choice
from extractor.objective.objective import Objective
from extractor.objective.resolve import TUNING, Rules
from extractor.objective.words import Settings
from extractor.readers.list_options import FeatureChoice, ListOptions
from extractor.scoring import list_fields
from mert.lexical.counts import BLOCKS
from mert.optimize.base import Optimiser
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.registry import DEFAULT_OPTIMISER, check_smoothing_is_used, optimiser_named, parse_optimiser
from mert.reranking.consensus import Consensus
from mert.reranking.derived import LENGTH_UNITS, WORDS, DerivedFeatures
from mert.reranking.lexical import Lexicon
from mert.tuning.tuner import DEFAULT_FOLDS

DEFAULT_METRIC = "BLEU"


@dataclass(frozen=True)
class TuningSpec:
    """Holds every choice of a tuning with its default, and refuses choices that do not go together.

    Most attributes are the options of `multimert tune` that have their names.

    Attributes:
        rules: How a front end turns a user's words into `objective` and `consensus`.
        settings: Those words' settings, some of which belong to no metric.
        document_column: The lists' column that names each sentence's document.
        other_optimisers: Those that a study compares with this one. A setting need only be read by one of them.
        folds: None means DEFAULT_FOLDS under the default optimiser, and none under the others.
        start: The path of a decoder's init.opt. Without one, the start is the weights that the lists' order reveals.
    """

    rules: ClassVar[Rules] = TUNING

    objective: Objective
    settings: Settings

    # These make the pool.
    features: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    keep: Sequence[str] = ()
    add_length: bool = False
    per_length: Sequence[str] = ()
    length_unit: str = WORDS
    consensus: Objective | None = None
    aggregate: bool = False
    lexical: bool = False
    document_column: str | None = None
    start: str | None = None

    # These only tune it, so one pool serves any values of them.
    optimiser: str = DEFAULT_OPTIMISER
    other_optimisers: Sequence[str] = ()
    seed: int = 1
    restarts: int | None = None
    fixed: Mapping[str, float] = field(default_factory=dict)
    folds: int | None = None
    threads: int = 1

    def __post_init__(self) -> None:
        parse_choice(self.length_unit, *LENGTH_UNITS)
        parse_optimiser(self.optimiser)
        check_smoothing_is_used([self.optimiser, *self.other_optimisers], Smoothing(*self.settings.smoothing))
        if self.aggregate and not self.consensus:
            raise InputError((Mention("aggregate"), " goes with ", Mention("consensus")))
        if self.lexical and self.folds and self.folds != BLOCKS:
            raise InputError((Mention("lexical"), f" has {BLOCKS} folds of its own; leave out ", Mention("folds")))
        if (self.restarts or 0) < 0 or self.threads < 1:
            raise InputError("restarts must be 0 or more, and threads 1 or more")

    def list_options(self, given: ListOptions) -> ListOptions:
        """Returns a front end's options for reading lists, with the columns that this tuning needs of them."""
        makes_features = bool(given.added or self.add_length or self.consensus or self.lexical)
        choice = FeatureChoice(self.features, self.exclude)
        fields = list_fields(self.objective.metric())
        return replace(given, choice=choice, fields=fields, needs_features=not makes_features)

    def derived_features(self) -> DerivedFeatures:
        """Returns the derived features that were asked for. The pool builder fits them to the lists."""
        return DerivedFeatures(
            length=self.add_length,
            per_length=list(dict.fromkeys(self.per_length)),
            unit=self.length_unit,
            consensus=Consensus(self.consensus, self.aggregate) if self.consensus else None,
            lexicon=Lexicon({}) if self.lexical else None,
        )

    def make_optimiser(self) -> Optimiser:
        """Returns the optimiser, with the restarts and the smoothing if it has those."""
        return optimiser_named(self.optimiser, self.restarts, Smoothing(*self.settings.smoothing))

    def fold_count(self, unit_count: int) -> int:
        """Returns the number of folds for so many sentences or documents."""
        if self.folds is not None:
            return self.folds
        can_validate = self.optimiser.lower() == DEFAULT_OPTIMISER and unit_count > 1
        return min(DEFAULT_FOLDS, unit_count) if can_validate else 0


@dataclass(frozen=True)
class StudyPreset(TuningSpec):
    """Has a study's defaults, which are those of a paper on Moses: MERT on tokenised text, judged on test sets."""

    rules: ClassVar[Rules] = TUNING._replace(raw_text=False)

    optimiser: str = "mert"
    folds: int | None = 0
