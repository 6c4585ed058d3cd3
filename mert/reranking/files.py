"""What `multimert tune` and `multimert rerank` do: from users' lists to a reranker, and from that to text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.io.log import Log
from extractor.metrics.merge import Merge
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from extractor.pool import Pool
from extractor.readers.candidates import Candidates, check_complete, with_same_features
from extractor.readers.lists import read_list
from extractor.readers.text_files import read_references
from extractor.readers.toolkits import read_manifest
from extractor.scoring import Scorer
from extractor.text.references import References
from mert import __version__
from mert.optimize.oracle import oracle_totals
from mert.reporting.figures import Figures
from mert.reranking.model import LengthFeatures, Reranker
from mert.reranking.tuning import Tuner


@dataclass(frozen=True)
class Lists:
    paths: Sequence[str]
    encoding: str
    references: Sequence[str] = ()
    manifest: str | None = None  # NeMo's, whose transcripts stand in for references

    def scored(self, objective: Objective, derived: LengthFeatures, workers: Workers, log: Log) -> Pool:
        references, utterances = self._references()
        scorer = Scorer(objective.metric(), references, workers, self.encoding)
        batches = with_same_features(scorer.read_lists(self.paths, partial(read_list, manifest_lines=utterances)))
        rows = scorer.rows_of(map(derived.added_to, batches))
        pool = Pool.gather(log.tracked(rows, "Scoring", "hypotheses", size=len))
        scorer.check_complete(pool.sentence_ids.tolist(), ",".join(self.paths))
        log.say(f"Read {pool}")
        return pool

    def reranked(self, reranker: Reranker, workers: Workers) -> list[bytes]:
        utterances = len(read_manifest(self.manifest)) if self.manifest else 0
        best = reranker.best_texts(self._batches(workers, utterances))
        check_complete(best, utterances, ",".join(self.paths))
        return [best[sentence] for sentence in range(len(best))]

    def _batches(self, workers: Workers, utterances: int) -> Iterator[Candidates]:
        return (batch for path in self.paths for batch in read_list(path, workers, self.encoding, (), utterances))

    def _references(self) -> tuple[References | None, int]:
        """And how many utterances the manifest has."""
        manifest, paths = self.manifest, self.references
        if not manifest and len(paths) == 1 and paths[0].endswith((".json", ".jsonl")):
            manifest, paths = paths[0], []
        transcripts = read_manifest(manifest) if manifest else []
        if paths or not manifest or set(transcripts) == {None}:
            return read_references(paths, self.encoding) if paths else None, len(transcripts)
        if None in transcripts:
            raise InputError(f"utterance {transcripts.index(None) + 1} has no `text`", manifest)
        return References([(manifest, [str(text).replace("\n", " ") for text in transcripts])]), len(transcripts)


def train_reranker(
    pool: Pool, objective: Objective, derived: LengthFeatures, tuner: Tuner, folds: int | None, log: Log
) -> tuple[Reranker, list[list[str]]]:
    """Returns the reranker, and a table of each member's figures before and after tuning."""
    tuner, metric = tuner.for_pool(pool), objective.metric()
    best = tuner.tune(pool, metric)
    dense, sparse = np.split(best.weights, [len(pool.feature_names)])
    if pool.sparse.names and not len(sparse):
        log.say(f"{tuner.optimiser} leaves the sparse features at 0; the default optimizer tunes them")
    stages = {"before": pool.first_totals(), "tuned": best.totals}
    if folds:
        stages["held out"] = tuner.cross_validate(pool, metric, folds)
    account = {"multimert": __version__, "objective": str(objective), "signature": objective.signature()}
    named = dict(zip(pool.feature_names, dense.tolist(), strict=True))
    named_sparse = {name: weight for name, weight in zip(pool.sparse.names, sparse.tolist(), strict=False) if weight}
    search = {"optimizer": tuner.optimiser, "seed": tuner.seed, "score": best.score}
    reranker = Reranker(named, named_sparse, derived, account | search)
    return reranker, [["metric", *stages, "oracle"], *_score_rows(objective, pool, list(stages.values()))]


def _score_rows(objective: Objective, pool: Pool, stages: Sequence[Doubles]) -> Iterator[list[str]]:
    """Each member's oracle is its own, in the direction that the objective wants."""
    for position, (member, weight) in enumerate(zip(objective.members, objective.weights, strict=True)):
        columns, figures = objective.metric().columns_of(position), Figures([member])
        oracle = oracle_totals(pool.with_statistics(columns), Merge([member.metric()], [-1 if weight < 0 else 1]))
        totals = [*(stage[columns] for stage in stages), oracle]
        yield [member.label, *(figures.shown(0, figures.of(sums)[0]) for sums in totals)]
