"""The one pool builder, for commands, the API and studies: from joined lists to their features and statistics."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import Self

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.corpus.candidates import Candidates
from extractor.errors import InputError, Mention, counted
from extractor.io.log import SILENT, Log
from extractor.metrics.base import Metric
from extractor.objective.objective import Objective
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.readers.columns import TEXT
from extractor.readers.formats.neural_metrics import METRICX_SCORE, METRICX_TEXT
from extractor.readers.joined_lists import JoinedLists
from extractor.readers.list_options import ListOptions
from extractor.scoring import Scorer, style_check_of
from mert.optimize.list_order import is_arbitrary, weights_behind_pool
from mert.reporting.groups import numbers_of, summed_by
from mert.reranking.derived import RANK, TOTAL, DerivedFeatures, totals_say_more, weights_behind
from mert.reranking.lexical import cross_fitted
from mert.reranking.model import ListLayout
from mert.reranking.records import labels_in
from mert.tuning.leaks import LeakCheck, is_sorted_by
from mert.tuning.lexical_folds import with_lexical_folds
from mert.tuning.spec import TuningSpec
from mert.tuning.tuner import Fold

SHUFFLING_SEED = 1  # not the user's, since one pool serves tunings with any seed


@dataclass(frozen=True)
class ScoredLists:
    """Holds a pool, and what a reranker must know to read other lists as these were read.

    Attributes:
        first_statistics: Those of each sentence's first candidate as given, even if the pool was shuffled.
        list_weights: The weights that made each list, where its first lines reveal them.
        sentence_count: That of the lists. The pool lacks any sentence that has no value for the objective.
        documents: A number for each sentence of the pool. Folds and intervals keep those with one number together.
    """

    pool: Pool
    first_statistics: Doubles
    derived: DerivedFeatures = field(default_factory=DerivedFeatures)
    layout: ListLayout = field(default_factory=ListLayout)
    list_weights: Sequence[Doubles] = ()
    lexical_folds: Sequence[Fold] = ()
    sentence_count: int = 0
    documents: Offsets | None = None

    def with_documents(self, labels: Sequence[str]) -> Self:
        """Returns the lists with these documents, one for each sentence in the references' order."""
        return replace(self, documents=numbers_of([labels[sentence] for sentence in self.pool.sentence_ids.tolist()]))

    def units(self, statistics: Doubles) -> Doubles:
        """Returns the sentences' statistics as an array (1, units, statistics) for resampling."""
        return statistics[None] if self.documents is None else summed_by(statistics[None], self.documents)


class _ListFacts:
    """Records what a pool does not keep: the weights behind each list, the documents, and the number of sentences."""

    def __init__(self, document_column: str | None) -> None:
        self._document_column = document_column
        self.weights_by_path: dict[str, dict[str, float]] = {}  # empty for a list whose first batch reveals none
        self.documents: dict[int, str] = {}
        self.sentence_count = 0

    def record(self, batch: Candidates) -> Candidates:
        """Returns the batch unchanged."""
        self.sentence_count = max(self.sentence_count, int(batch.sentence_ids.max()) + 1)
        if batch.path not in self.weights_by_path:
            weights = weights_behind(batch)
            pairs = () if weights is None else zip(batch.feature_names, weights.tolist(), strict=True)
            self.weights_by_path[batch.path] = dict(pairs)
        if self._document_column:
            labels = labels_in(batch, self._document_column)
            for row, (sentence, label) in enumerate(zip(batch.sentence_ids.tolist(), labels, strict=True)):
                if self.documents.setdefault(sentence, label) != label:
                    raise batch.refusal(row, "the sentence has another document on an earlier line")
        return batch


def build_scored_lists(spec: TuningSpec, lists: JoinedLists, workers: Workers, log: Log = SILENT) -> ScoredLists:
    """Derives the features of lists to tune on, checks them for leaks, and computes their statistics."""
    leaks = LeakCheck(spec, lists.references, workers)
    facts = _ListFacts(spec.document_column)
    checked = leaks.checked(lists.batches())
    first = next(checked)
    derived = _with_total_and_rank(spec, first, lists.options, workers)

    # Consensus needs whole sentences, and the lexicon all of them. The total and the length need only a row.
    of_rows = replace(derived, consensus=None, rank=False, lexicon=None)
    batches: Iterable[Candidates] = map(facts.record, of_rows.added_to(chain([first], checked), workers))
    if derived.consensus:
        batches = list(batches)
        derived = replace(derived, consensus=derived.consensus.fitted_to(batches))
    batches = DerivedFeatures(consensus=derived.consensus, rank=derived.rank).added_to(batches, workers)
    if derived.lexicon:
        if not lists.references:
            raise InputError((Mention("lexical"), " learns from references, and there are none"))
        lexicon, batches = cross_fitted(list(batches), lists.references)
        derived = replace(derived, lexicon=lexicon)
    pool = scored_pool(spec, lists, batches, workers, log)
    lists.options.choice.check_found()

    first_statistics = pool.first_statistics()
    list_weights = list(filter(None, facts.weights_by_path.values()))
    pool = _with_order_settled(
        pool, spec.objective.metric(), log, has_list_weights=bool(list_weights), has_sorted_rows=leaks.has_sorted_rows
    )
    folds: list[Fold] = []
    if derived.lexicon:
        pool, folds = with_lexical_folds(pool, facts.sentence_count)
    scored = ScoredLists(
        pool,
        first_statistics,
        derived=replace(derived, rank=RANK in pool.feature_names),
        layout=layout_of(lists, pool),
        list_weights=[np.array([weights.get(name, 0.0) for name in pool.feature_names]) for weights in list_weights],
        lexical_folds=folds,
        sentence_count=facts.sentence_count,
    )
    labels = [label for _, label in sorted(facts.documents.items())]
    return scored.with_documents(labels) if labels else scored


def layout_of(lists: JoinedLists, pool: Pool) -> ListLayout:
    """Returns what a reranker must know to read other lists like these, whose pool this is."""
    options = lists.options
    # A feature that is 0 in some row may be one that a toolkit leaves out where it is 0.
    has_zero = np.ravel(~pool.features.all(axis=0))
    omittable = [
        name
        for name in compress(pool.feature_names, has_zero)
        if name not in options.added and not name.startswith("#")
    ]
    return ListLayout(dict(options.columns), lists.has_keys, omittable)


def scored_pool(
    spec: TuningSpec, lists: JoinedLists, batches: Iterable[Candidates], workers: Workers, log: Log = SILENT
) -> Pool:
    """Returns the pool of the lists' batches, whose features are settled. They must have every sentence."""
    scorer = Scorer(spec.objective.metric(), lists.references, workers, spec.settings.encoding)
    style_check = style_check_of(spec.objective, spec.settings, lists.references)
    batches = _checked_for_metricx(batches, spec.objective)
    rows = scorer.rows_of(_rated(scorer.with_score_files(batches), lists, log), style_check)
    return Pool.gather(log.tracked(rows, "Scoring", "hypotheses", size=len))


def _checked_for_metricx(batches: Iterable[Candidates], objective: Objective) -> Iterator[Candidates]:
    """Refuses to maximise `prediction` in a list that has MetricX's layout, unless the user says that is right."""
    maximised = [
        field.name
        for member, weight in zip(objective.members, objective.weights, strict=True)
        if weight > 0 and ("better", "") in member.settings
        for field in member.metric().fields()
    ]
    for batch in batches:
        if METRICX_SCORE in maximised and batch.table and batch.table.taken.get(TEXT) == METRICX_TEXT:
            cause = f"its fields {METRICX_TEXT} and {METRICX_SCORE} are MetricX's, whose scores must not be maximised"
            raise InputError(f"{cause}; add the setting better:lower, or better:higher to insist", batch.path)
        yield batch


def _rated(batches: Iterable[Candidates], lists: JoinedLists, log: Log) -> Iterator[Candidates]:
    """Yields the rows that have a value for the objective, and at the end refuses lists that lack a sentence."""
    sentences: set[int] = set()
    row_count = 0
    rated_count = 0
    for batch in batches:
        sentences.update(np.unique(batch.sentence_ids).tolist())
        field_sums = sum(batch.fields.values(), np.zeros(len(batch)))  # NaN where any field has no value
        rows = np.flatnonzero(~np.isnan(field_sums))
        row_count += len(batch)
        rated_count += len(rows)
        if len(rows) == len(batch):
            yield batch
        elif len(rows):
            yield batch.only_rows(rows)
    lists.keys.check_complete(sentences, lists.references.required if lists.references else 0, lists.path)
    if not rated_count:
        raise InputError("no candidate has a value for the objective", lists.path)
    if rated_count < row_count:
        log.say(f"Left out {counted(row_count - rated_count, 'candidate')} without a value for the objective")


def _with_total_and_rank(
    spec: TuningSpec, first: Candidates, options: ListOptions, workers: Workers
) -> DerivedFeatures:
    """Returns the features to derive, given the lists' first batch.

    The lists' total and rank become features where no other weights explain the lists' order, so that tuning has a
    start. Both hold all the decoder's features, so they must not bring back one that the user left out. Nor do they
    join a decoder's own start, as it has neither.
    """
    derived = spec.derived_features()
    may_add_unasked = spec.features is None and not spec.exclude and not spec.start
    if first.totals is not None and options.choice.wants(TOTAL):
        is_total = options.is_named(TOTAL) or (may_add_unasked and totals_say_more(derived.with_length(first)))
        derived = replace(derived, total=is_total)
    if options.choice.wants(RANK) and (may_add_unasked or options.is_named(RANK)):
        (widened,) = replace(derived, consensus=None, lexicon=None).added_to([first], workers)
        derived = replace(derived, rank=weights_behind(widened) is None)
    return derived


def _with_order_settled(pool: Pool, metric: Metric, log: Log, *, has_list_weights: bool, has_sorted_rows: bool) -> Pool:
    """Returns the pool with RANK only if its order is honest evidence that no weights give. A leaking one is shuffled.

    Only the whole pool can tell, since a list's first batch may have just one candidate a sentence, as ESPnet's does.
    """
    has_rank = RANK in pool.feature_names
    unranked = Pool.gather([pool.without_feature(RANK).as_rows()]) if has_rank else pool  # ranks had kept repeats apart
    if has_list_weights or weights_behind_pool(unranked) is not None:
        return unranked
    if has_sorted_rows or is_sorted_by(metric.scores(pool.statistics, of_sentences=True), pool.as_rows().sentence_ids):
        log.say("The candidates are sorted by their quality, which new ones cannot be, so they are shuffled for tuning")
        return unranked.shuffled(SHUFFLING_SEED)
    return unranked if has_rank and is_arbitrary(unranked, metric) else pool
