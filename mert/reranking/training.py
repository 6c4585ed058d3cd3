"""What `multimert tune` and the API share: from joined lists to a pool, and from that to a reranker."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from extractor.arrays import Doubles
from extractor.io.log import SILENT, Log
from extractor.metrics.merge import Merge
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from extractor.objective.words import Settings
from extractor.pool import Pool
from extractor.readers.candidates import Candidates
from extractor.readers.list_options import ListOptions
from extractor.scoring import Scorer
from mert import __version__
from mert.optimize.base import Outcome
from mert.optimize.oracle import oracle_totals
from mert.reporting.figures import Figures
from mert.reranking.leaks import LeakCheck
from mert.reranking.lists import JoinedLists
from mert.reranking.model import LengthFeatures, ListLayout, Reranker
from mert.reranking.tuning import Tuner


@dataclass(frozen=True)
class ScoredLists:
    """A pool, and what a reranker must know to read other lists as these were read."""

    pool: Pool
    objective: Objective
    derived: LengthFeatures
    layout: ListLayout

    @classmethod
    def of(
        cls,
        lists: JoinedLists,
        options: ListOptions,
        objective: Objective,
        settings: Settings,
        derived: LengthFeatures,
        workers: Workers,
        log: Log = SILENT,
    ) -> "ScoredLists":
        batches = map(derived.added_to, tuning_batches(lists, options, objective, workers))
        pool = scored_pool(lists, batches, objective, settings, workers, log)
        omittable = [name for name, column in zip(pool.feature_names, pool.features.T, strict=True) if not column.all()]
        omittable = [name for name in omittable if name not in options.added and name != derived.name]
        layout = ListLayout(dict(options.columns), not lists.keys.takes_line_numbers, omittable)
        return cls(pool, objective, derived, layout)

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


def train_reranker(lists: ScoredLists, tuner: Tuner, folds: int | None, log: Log) -> tuple[Reranker, list[list[str]]]:
    """Returns the reranker, and a table of each member's figures before and after tuning."""
    pool, objective = lists.pool, lists.objective
    tuner, metric = tuner.for_pool(pool), objective.metric()
    best = tuner.tune(pool, metric)
    if pool.sparse.names and len(best.weights) == len(pool.feature_names):
        log.say(f"{tuner.optimiser} leaves the sparse features at 0; the default optimizer tunes them")
    stages = {"before": pool.first_totals(), "tuned": best.totals}
    if folds:
        stages["held out"] = tuner.cross_validate(pool, metric, folds)
    table = [["metric", *stages, "oracle"], *_score_rows(objective, pool, list(stages.values()))]
    return lists.reranker(best, tuner), table


def _score_rows(objective: Objective, pool: Pool, stages: Sequence[Doubles]) -> Iterator[list[str]]:
    """Each member's oracle is its own, in the direction that the objective wants."""
    for position, (member, weight) in enumerate(zip(objective.members, objective.weights, strict=True)):
        columns, figures = objective.metric().columns_of(position), Figures([member])
        oracle = oracle_totals(pool.with_statistics(columns), Merge([member.metric()], [-1 if weight < 0 else 1]))
        totals = [*(stage[columns] for stage in stages), oracle]
        yield [member.label, *(figures.shown(0, figures.of(sums)[0]) for sums in totals)]
