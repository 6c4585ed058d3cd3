"""The one pool builder, for commands, the API and studies: from joined lists to their features and statistics."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Self

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.corpus.candidates import Candidates
from extractor.errors import InputError, option
from extractor.io.log import SILENT, Log
from extractor.objective.objective import Objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.readers.joined_lists import JoinedLists
from extractor.readers.list_options import ListOptions
from extractor.scoring import Scorer, style_check_of
from mert import __version__
from mert.optimize.base import Outcome
from mert.optimize.list_order import is_arbitrary, revealed_weights
from mert.reporting.groups import numbers_of, summed_by
from mert.reranking.derived import RANK, TOTAL, DerivedFeatures, totals_say_more, weights_behind
from mert.reranking.leaks import LeakCheck, order_chooses_too_well
from mert.reranking.lexical import cross_fitted, lexical_folds, with_one_lexical_column
from mert.reranking.model import ListLayout, Reranker
from mert.tuning.tuner import Fold, Tuner, Validation

SHUFFLING_SEED = 1


@dataclass(frozen=True)
class ScoredLists:
    """Holds a pool, and what a reranker must know to read other lists as these were read.

    Attributes:
        list_weights: The weights that made each list, where its first lines reveal them.
        folds: The folds of the learned word feature, if there is one.
        documents: A number for each sentence of the pool. Folds and intervals keep those with one number together.
    """

    pool: Pool
    objective: Objective
    derived: DerivedFeatures
    layout: ListLayout
    list_weights: Sequence[Doubles]
    folds: Sequence[Fold] = ()
    documents: Offsets | None = None

    def with_documents(self, labels: Sequence[str]) -> Self:
        """Returns the lists with these documents, one for each sentence in the references' order."""
        return replace(self, documents=numbers_of(labels)[self.pool.sentence_ids])

    def units(self, statistics: Doubles) -> Doubles:
        """Returns the sentences' statistics as an array (1, units, statistics) for resampling."""
        return statistics[None] if self.documents is None else summed_by(statistics[None], self.documents)

    def tuned(self, tuner: Tuner, log: Log = SILENT) -> Validation:
        """Returns the weights that the tuner finds."""
        return tuner.tune(self.pool, self.objective.metric(), self.list_weights, log, self.folds, self.documents)

    def reranker(self, best: Outcome, tuner: Tuner | None) -> Reranker:
        """Returns the reranker with these weights, which the tuner found if one is given."""
        pool = self.pool
        objective = self.objective
        dense, sparse = np.split(best.weights, [len(pool.feature_names)])
        record: dict[str, object] = {"multimert": __version__, "objective": str(objective)}
        record["signature"] = objective.signature()
        if tuner:
            record |= {"optimizer": tuner.optimiser, "seed": tuner.seed}
        named = dict(zip(pool.feature_names, dense.tolist(), strict=True))
        sparse_pairs = zip(pool.sparse.names, sparse.tolist(), strict=False)
        named_sparse = {name: weight for name, weight in sparse_pairs if weight}
        return Reranker(named, named_sparse, self.derived, self.layout, record | {"score": best.score})


def build_pool(
    lists: JoinedLists,
    objective: Objective,
    settings: Settings,
    derived: DerivedFeatures,
    workers: Workers,
    log: Log = SILENT,
    has_start: bool = False,
) -> ScoredLists:
    """Derives the features of lists to tune on, checks them for leaks, and computes their statistics.

    The lists' total and rank become features where no other weights explain the lists' order, so that tuning has a
    start. With `has_start`, the user has given a decoder's weights instead, and a decoder has neither feature.
    """
    options = lists.options
    vouched_for = options.added if options.choice.features is None else None
    leaks = LeakCheck(objective, lists.references, vouched_for, workers)
    checked = leaks.checked(lists.batches())
    derived, batches, list_weights = _with_derived(checked, derived, options, has_start, workers)
    if derived.lexicon:
        if not lists.references:
            raise InputError(f"{option('lexical')} learns from references, and there are none")
        lexicon, batches = cross_fitted(list(batches), lists.references)
        derived = replace(derived, lexicon=lexicon)
    pool = scored_pool(lists, batches, objective, settings, workers, log)
    options.choice.check_found()

    unranked = pool.without_feature(RANK) if derived.rank else pool
    if not list_weights and _is_sorted_by_quality(unranked, objective, leaks.order_leaks):
        log.say("The candidates are sorted by their quality, which new ones cannot be, so they are shuffled for tuning")
        pool = unranked.shuffled(SHUFFLING_SEED)
        derived = replace(derived, rank=False)
    elif derived.rank and (list_weights or is_arbitrary(unranked, objective.metric())):
        pool = unranked
        derived = replace(derived, rank=False)
    folds: Sequence[Fold] = ()
    if derived.lexicon:
        pool, by_fold = with_one_lexical_column(pool)
        folds = lexical_folds(pool, by_fold)
    starts = [np.array([weights.get(name, 0.0) for name in pool.feature_names]) for weights in list_weights]

    return ScoredLists(pool, objective, derived, layout_of(lists, pool), starts, folds)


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
    lists: JoinedLists,
    batches: Iterable[Candidates],
    objective: Objective,
    settings: Settings,
    workers: Workers,
    log: Log = SILENT,
) -> Pool:
    """Returns the pool of the lists' batches, whose features are settled. It must have every sentence."""
    scorer = Scorer(objective.metric(), lists.references, workers, settings.encoding)
    style_check = style_check_of(objective, settings, lists.references)
    rows = scorer.rows_of(scorer.with_score_files(batches), style_check)
    pool = Pool.gather(log.tracked(rows, "Scoring", "hypotheses", size=len))
    least = lists.references.required if lists.references else 0
    lists.keys.check_complete(pool.sentence_ids.tolist(), least, lists.path)
    return pool


def _with_derived(
    batches: Iterator[Candidates], derived: DerivedFeatures, options: ListOptions, has_start: bool, workers: Workers
) -> tuple[DerivedFeatures, Iterable[Candidates], list[dict[str, float]]]:
    """Settles what only the lists can tell: whether their total or rank is a feature, and their rivals' probabilities.

    It returns the settled features, the batches with those, and the weights that made each list. That last list fills
    as the batches are read.
    """
    first = next(batches)
    choice = options.choice
    # The total and the rank hold all the decoder's features, so they must not bring back one that the user left out.
    is_choice_open = choice.features is None and not choice.exclude
    may_add_unasked = is_choice_open and not has_start
    if first.totals is not None and choice.wants(TOTAL):
        is_total = options.is_named(TOTAL) or (may_add_unasked and totals_say_more(derived.with_length(first)))
        derived = replace(derived, total=is_total)
    simple = replace(derived, consensus=None, lexicon=None)
    (widened_first,) = simple.added_to([first], workers)
    if choice.wants(RANK) and (may_add_unasked or options.is_named(RANK)):
        derived = replace(derived, rank=weights_behind(widened_first) is None)

    list_weights: list[dict[str, float]] = []
    widened: Iterable[Candidates] = _noting_weights(simple.added_to(chain([first], batches), workers), list_weights)
    if derived.consensus:
        widened = list(widened)
        derived = replace(derived, consensus=derived.consensus.fitted_to(widened))
    remaining = DerivedFeatures(consensus=derived.consensus, rank=derived.rank)
    return derived, remaining.added_to(widened, workers), list_weights


def _noting_weights(batches: Iterable[Candidates], list_weights: list[dict[str, float]]) -> Iterator[Candidates]:
    """Passes the batches on, and notes the weights that made each list, where its first batch reveals them."""
    paths = set()
    for batch in batches:
        if batch.path not in paths:
            paths.add(batch.path)
            weights = weights_behind(batch)
            if weights is not None:
                list_weights.append(dict(zip(batch.feature_names, weights.tolist(), strict=True)))
        yield batch


def _is_sorted_by_quality(pool: Pool, objective: Objective, by_usual_metrics: bool) -> bool:
    """Returns whether the lists' order is too good to be a model's, and no weights reproduce it."""
    values = objective.metric().scores(pool.statistics, of_sentences=True)
    if not (by_usual_metrics or order_chooses_too_well(values, pool.offsets)):
        return False
    return revealed_weights(pool.features, pool.as_rows().sentence_ids) is None
