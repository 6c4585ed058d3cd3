"""What `multimert tune` and the API share: from joined lists to a pool, and from that to a reranker."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from extractor.arrays import Doubles
from extractor.io.log import SILENT, Log
from extractor.objective.objective import Objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.readers.candidates import Candidates
from extractor.readers.list_options import ListOptions
from extractor.scoring import Scorer
from mert import __version__
from mert.optimize.base import Outcome
from mert.optimize.validated import Validation
from mert.reranking.derived import TOTAL, DerivedFeatures, totals_say_more, weights_behind
from mert.reranking.leaks import LeakCheck
from mert.reranking.lists import JoinedLists
from mert.reranking.model import ListLayout, Reranker
from mert.reranking.tuning import Tuner


@dataclass(frozen=True)
class ScoredLists:
    """A pool, and what a reranker must know to read other lists as these were read.

    Attributes:
        list_weights: The weights that made each list, where its first lines reveal them.
    """

    pool: Pool
    objective: Objective
    derived: DerivedFeatures
    layout: ListLayout
    list_weights: Sequence[Doubles]

    @classmethod
    def of(
        cls,
        lists: JoinedLists,
        options: ListOptions,
        objective: Objective,
        settings: Settings,
        derived: DerivedFeatures,
        workers: Workers,
        log: Log = SILENT,
    ) -> "ScoredLists":
        derived, batches = _with_derived(tuning_batches(lists, options, objective, workers), derived, options, workers)
        first_of_list: dict[str, Candidates] = {}

        def noted(batch: Candidates) -> Candidates:
            first_of_list.setdefault(batch.path, batch)
            return batch

        pool = scored_pool(lists, map(noted, batches), objective, settings, workers, log)
        omittable = [name for name, column in zip(pool.feature_names, pool.features.T, strict=True) if not column.all()]
        omittable = [name for name in omittable if name not in options.added and not name.startswith("#")]
        layout = ListLayout(dict(options.columns), not lists.keys.takes_line_numbers, omittable)
        revealed = map(weights_behind, first_of_list.values())
        return cls(pool, objective, derived, layout, [weights for weights in revealed if weights is not None])

    def tune(self, tuner: Tuner, log: Log = SILENT) -> Validation:
        return tuner.tune(self.pool, self.objective.metric(), self.list_weights, log)

    def reranker(self, best: Outcome, tuner: Tuner | None) -> Reranker:
        pool, objective = self.pool, self.objective
        dense, sparse = np.split(best.weights, [len(pool.feature_names)])
        account: dict[str, object] = {
            "multimert": __version__,
            "objective": str(objective),
            "signature": objective.signature(),
        }
        account |= {"optimizer": tuner.optimiser, "seed": tuner.seed} if tuner else {}
        named = dict(zip(pool.feature_names, dense.tolist(), strict=True))
        named_sparse = {
            name: weight for name, weight in zip(pool.sparse.names, sparse.tolist(), strict=False) if weight
        }
        return Reranker(named, named_sparse, self.derived, self.layout, account | {"score": best.score})


def _with_derived(
    batches: Iterator[Candidates], derived: DerivedFeatures, options: ListOptions, workers: Workers
) -> tuple[DerivedFeatures, Iterable[Candidates]]:
    """Settles what only the lists can tell: whether their total is a feature, and their rivals' probabilities."""
    first, choice = next(batches), options.choice
    if first.totals is not None and choice.wants(TOTAL):
        # The total holds all the decoder's features, so it must not bring back one that the user left out.
        is_total = choice.features is not None or (not choice.exclude and totals_say_more(derived.with_length(first)))
        derived = replace(derived, total=is_total)
    simple = replace(derived, consensus=None).added_to(chain([first], batches), workers)
    if not derived.consensus:
        return derived, simple
    consensus = derived.consensus.fitted_to(simple := list(simple))
    return replace(derived, consensus=consensus), consensus.added_to(simple, workers)


def scored_pool(
    lists: JoinedLists,
    batches: Iterable[Candidates],
    objective: Objective,
    settings: Settings,
    workers: Workers,
    log: Log,
) -> Pool:
    scorer = Scorer.checking(objective, settings, lists.references, workers)
    pool = Pool.gather(log.tracked(scorer.rows_of(scorer.with_score_files(batches)), "Scoring", "hypotheses", size=len))
    least = lists.references.required if lists.references else 0
    lists.keys.check_complete(pool.sentence_ids.tolist(), least, lists.path)
    return pool


def tuning_batches(
    lists: JoinedLists, options: ListOptions, objective: Objective, workers: Workers
) -> Iterator[Candidates]:
    """The lists' batches. It refuses a name to choose or exclude that they lack, and a feature that leaks."""
    if options.choice.features is not None:
        yield from lists.batches()
    else:
        yield from (leaks := LeakCheck(options.added)).sampled(lists.batches())
        if lists.references:
            leaks.check_order(objective, lists.references, workers)
    options.choice.check_found()
