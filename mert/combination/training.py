"""Trains a combination: local voting on one part of the sentences, and the tuning loop on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from tempfile import TemporaryFile

import numpy as np

from extractor.arrays import Mask
from extractor.errors import InputError
from extractor.extras import require
from extractor.io.log import Log
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from extractor.objective.words import Settings
from extractor.readers.candidates import Candidates
from extractor.readers.text_files import fitted
from extractor.scoring import Scorer
from extractor.text.references import References
from extractor.text.segments import Segments
from mert import __version__
from mert.combination.best_bleu_paths import oracle_arcs
from mert.combination.combiner import Combiner
from mert.combination.features import feature_names, start_weights
from mert.combination.model import CombinationModel
from mert.combination.networks import Networks
from mert.combination.outputs import system_names
from mert.combination.spelling import tokens_of
from mert.combination.voting import LocalVoting
from mert.combination.word_classes import word_classes
from mert.loop.features import FeatureList
from mert.loop.history import MOSES_SCHEDULE, History
from mert.loop.loop import Loop
from mert.loop.settings import Plan
from mert.moses.tuning import Search
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.registry import check_smoothing_is_used, optimiser_named
from mert.reporting.figures import Figures
from mert.weights import Weights

Lines = Sequence[Sequence[str]]  # for each sentence, its line of each file
VOTING_SHARE = 2  # every second sentence, so that both parts have all genres
RESTARTS, LIST_SIZE, SENTENCES_PER_BATCH, FEW_SENTENCES = 4, 100, 16, 500


@dataclass(frozen=True)
class Training:
    objective: Objective
    language: str
    voting_form: str | None
    optimiser: str
    smoothing: Smoothing
    seed: int
    max_runs: int
    workers: Workers
    log: Log

    def run(
        self, paths: Sequence[str], outputs: Lines, references: References, settings: Settings
    ) -> tuple[CombinationModel, list[list[str]]]:
        """Returns the model, and a table of each system's scores and its own on the tuning set."""
        check_smoothing_is_used([self.optimiser], self.smoothing)
        if self.objective.metric().fields():
            raise InputError("EXTERNAL has no scores for sentences that are yet to be combined")
        figures, systems = Figures(self.objective.members, half_gap=False), system_names(paths)
        scorer = Scorer(figures.metric, references, self.workers)

        def row(name: str, lines: Sequence[str]) -> list[str]:
            statistics = scorer.by_sentence(fitted(name, [line.encode() for line in lines], references))
            return [name, *figures.row(figures.of(statistics.sum(axis=0, dtype=np.float64)))]

        table = [["tuning set", *figures.names], *map(row, paths, zip(*outputs, strict=True))]
        _check_styles(Scorer.checking(self.objective, settings, references, self.workers), paths, outputs)
        outputs = outputs[: references.available]  # the rest is blank, or scoring would have refused it
        if len(outputs) < FEW_SENTENCES:
            caution = "the weights may suit only them: compare on other text"
            self.log.say(f"With under {FEW_SENTENCES} tuning sentences, {caution}")
        combiner, weights = self._train(outputs, references.by_sentence()[: len(outputs)])
        account = {"multimert": __version__, "objective": str(self.objective), "optimizer": self.optimiser}
        account |= {"signature": self.objective.signature()}
        model = CombinationModel(systems, combiner, weights.dense, {**account, "seed": self.seed})
        return model, [*table, row("combined", model.combine(outputs, self.workers, self.log))]

    def _train(self, outputs: Lines, references: Lines) -> tuple[Combiner, Weights]:
        combiner = Combiner(self.language)
        if self.voting_form:
            combiner = replace(combiner, voting=self._train_voting(self.voting_form, combiner, outputs, references))
            outputs = [own for at, own in enumerate(outputs) if at % VOTING_SHARE]
            references = [own for at, own in enumerate(references) if at % VOTING_SHARE]
        files = [("references", lines) for lines in zip(*references, strict=True)]
        scorer = Scorer(self.objective.metric(), References(files), self.workers)
        decoder = CombiningDecoder(combiner, outputs, self.workers)
        search = Search(optimiser_named(self.optimiser, RESTARTS, self.smoothing), threads=self.workers.threads)
        plan = Plan([search], LIST_SIZE, self.max_runs, return_best=True)
        with TemporaryFile() as scratch:
            history = History(self.seed, MOSES_SCHEDULE, [Weights(decoder.features.start)], scratch=scratch)
            return combiner, Loop(decoder, self.objective, scorer, len(outputs), plan, history, self.log).run().weights

    def _train_voting(self, form: str, combiner: Combiner, outputs: Lines, references: Lines) -> LocalVoting:
        require("learn", "local voting")
        if len(outputs) < VOTING_SHARE:
            raise InputError("local voting needs sentences of its own, and there is only one")
        self.log.say(f"Training local voting on {len(outputs[::VOTING_SHARE])} sentences")
        seed = self.seed % 2**32
        classes = word_classes([[[token.word for token in tokens_of(line)] for line in own] for own in outputs], seed)

        def example(sentence: int) -> tuple[Networks, Mask]:
            networks = combiner.sentence(outputs[sentence]).networks
            return networks, oracle_arcs(networks, references[sentence])

        return LocalVoting.train(form, classes, self.workers.map(example, range(0, len(outputs), VOTING_SHARE)), seed)


def _check_styles(scorer: Scorer, paths: Sequence[str], outputs: Lines) -> None:
    """Some systems may write in another style than the references, as long as one does not."""
    refusals = []
    for path, lines in zip(paths, zip(*outputs, strict=True), strict=True):
        try:
            scorer.by_sentence(fitted(path, [line.encode() for line in lines], scorer.references))
            return
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


class CombiningDecoder:
    """The combiner as the loop's decoder."""

    def __init__(self, combiner: Combiner, outputs: Lines, workers: Workers) -> None:
        self._combiner, self._outputs, self._workers = combiner, outputs, workers
        shape = len(outputs[0]), bool(combiner.voting)
        start = np.concatenate(list(start_weights(*shape).values()))
        self.features = FeatureList(tuple(feature_names(*shape)), start, {})

    def underived(self, run: int) -> tuple[()]:
        return ()

    def n_best(self, run: int, weights: Weights) -> Iterator[Candidates]:
        lists = enumerate(self._combiner.decode(self._outputs, weights.dense, LIST_SIZE, self._workers))
        while group := list(islice(lists, SENTENCES_PER_BATCH)):
            lines = (text.strip().encode() for _, paths in group for text in paths.texts)
            text = Segments.of_lines("the combination", lines)
            text.sentence_ids = np.array([sentence for sentence, paths in group for _ in paths.texts], np.int32)
            text.line_numbers = text.sentence_ids.astype(np.int64) + 1
            features = np.vstack([paths.features for _, paths in group]).astype(np.float32)
            yield Candidates.of(text, self.features.names, features)
