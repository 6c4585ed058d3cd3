"""Trains a combination, and goes only as far from the vote and the best system as held-out sentences speak for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.errors import InputError
from extractor.extras import require
from extractor.io.log import Log
from extractor.objective.objective import Objective
from extractor.objective.resolve import TUNING
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.texts import segments_of_lines
from extractor.scoring import Scorer, style_check_of
from extractor.text.references import References
from extractor.text.segments import Segments
from extractor.text.style import NONE
from mert import __version__
from mert.combination.best_bleu_paths import oracle_arcs
from mert.combination.cleaning import Cleaning
from mert.combination.combiner import LANGUAGE, Combiner
from mert.combination.features import following_weights
from mert.combination.local_voting import LocalVoting
from mert.combination.model import CombinationModel
from mert.combination.networks import Networks
from mert.combination.sharing import map_sentences
from mert.combination.spelling import tokens_of
from mert.combination.tuning_decoder import LIST_SIZE, TuningDecoder
from mert.combination.tuning_set import Lines, TuningSet
from mert.combination.word_classes import word_classes
from mert.loop.history import MOSES_SCHEDULE, History
from mert.loop.loop import Loop
from mert.loop.plan import Plan
from mert.moses.tuning import Search
from mert.moses.weight_files import Starts
from mert.optimize.evidence import gain_in_standard_errors
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.registry import check_smoothing_is_used, optimiser_named
from mert.reranking.tuning import DEFAULT_FOLDS, DEFAULT_OPTIMISER, Tuner, Validation
from mert.weights import Weights

RULES = TUNING._replace(run_keys=(*TUNING.run_keys, "lang"))
OPTIMISER, ITERATIONS, RESTARTS = DEFAULT_OPTIMISER, 5, 4
NO_EVIDENCE = 0.5  # a held-out gain in standard errors
LEANINGS = (0, 0.25, 1, 4)  # of the starts: how much the best system counts beside the vote


class Trained(NamedTuple):
    """A model, and the objective's summed statistics on the tuning set."""

    model: CombinationModel
    of_systems: Sequence[Doubles]
    combined: Doubles
    held_out: Doubles | None  # None if the model falls back on a system


@dataclass(frozen=True)
class Training:
    objective: Objective
    settings: Settings
    workers: Workers
    log: Log
    voting_form: str | None = None
    optimiser: str = OPTIMISER
    max_runs: int = ITERATIONS
    seed: int = 1

    def run(self, systems: Sequence[str], paths: Sequence[str], outputs: Lines, references: References) -> Trained:
        """`paths` name the systems' outputs in messages."""
        check_smoothing_is_used([self.optimiser], Smoothing(*self.settings.smoothing))
        metric = self.objective.metric()
        if metric.fields():
            raise InputError("EXTERNAL has no scores for sentences that are yet to be combined")
        columns, scorer = list(zip(*outputs, strict=True)), Scorer(metric, references, self.workers)
        batches = [_batches(path, lines, references) for path, lines in zip(paths, columns, strict=True)]
        of_systems = [scorer.by_sentence(output).sum(axis=0, dtype=np.float64) for output in batches]
        style_check_of(self.objective, self.settings, references).check_outputs(batches, self.log)
        leader = int(metric.scores(np.array(of_systems)).argmax())

        outputs = outputs[: references.available]  # the rest is blank, or scoring would have refused it
        cleaning = Cleaning.for_objective(self.objective)
        objective = _without_subwords(self.objective) if cleaning.subwords else self.objective
        combiner, found, evidence = self._train(objective, TuningSet.of(outputs, references, cleaning), leader)
        account = {"multimert": __version__, "objective": str(self.objective), "optimizer": self.optimiser}
        account |= {"signature": self.objective.signature()}
        model = CombinationModel(systems, combiner, found.weights, cleaning, "", {**account, "seed": self.seed})

        if found.held_out is not None and evidence > NO_EVIDENCE:
            texts = model.combine(outputs, self.workers, self.log)
            combined = _statistics(scorer, "the combination", texts).sum(axis=0)
            if metric.score(combined) > metric.score(of_systems[leader]):
                return Trained(model, of_systems, combined, found.held_out.sum(axis=0))
        self.log.say(f"No combination clearly beats {paths[leader]} on held-out lines, so the model takes its lines")
        return Trained(replace(model, fallback=systems[leader]), of_systems, of_systems[leader], None)

    def _train(self, objective: Objective, sentences: TuningSet, leader: int) -> tuple[Combiner, Validation, float]:
        """Last comes the held-out gain over the leading system, in standard errors."""
        combiner, metric = Combiner(self.settings.value_of("lang", LANGUAGE)), objective.metric()
        if self.voting_form:  # it takes every second sentence, so that both parts have all genres
            combiner = replace(combiner, voting=self._train_voting(self.voting_form, combiner, sentences))
            sentences = sentences.part(slice(1, None, 2))
        scorer = Scorer(metric, sentences.references_for(objective), self.workers)
        decoder = TuningDecoder(combiner, sentences, self.workers)

        following = following_weights(leader, len(sentences.outputs[0]), bool(combiner.voting))
        starts = [decoder.features.start + leaning * following for leaning in LEANINGS]
        texts = zip(*([paths.texts[0] for paths in lists] for lists in decoder.decode(starts, 1)), strict=True)
        scores = [metric.score(_statistics(scorer, "the combination", own).sum(axis=0)) for own in texts]
        found = self._tune(objective, decoder, scorer, len(sentences), starts[int(np.argmax(scores))])

        of_leader = _statistics(scorer, "the best system", [lines[leader] for lines in sentences.outputs])
        evidence = 0 if found.held_out is None else gain_in_standard_errors(metric, of_leader, found.held_out)
        return decoder.combiner, found, evidence

    def _tune(
        self, objective: Objective, decoder: TuningDecoder, scorer: Scorer, count: int, start: Doubles
    ) -> Validation:
        """The loop gathers lists, and one more search on them all checks itself."""
        optimiser, threads = (
            optimiser_named(self.optimiser, RESTARTS, Smoothing(*self.settings.smoothing)),
            self.workers.threads,
        )
        plan = Plan([Search(optimiser, threads=threads)], LIST_SIZE, self.max_runs)
        with TemporaryFile() as scratch:
            history = History(self.seed, MOSES_SCHEDULE, [Weights(start)], scratch=scratch)
            Loop(decoder, objective, scorer, count, plan, history, self.log).run()
            pool = history.pool_of(range(1, history.finished + 1))
        reach = np.full(len(start), np.abs(start).max())
        smoothing, given = Smoothing(*self.settings.smoothing), Starts([start], -reach, reach)
        folds = min(DEFAULT_FOLDS, count) if count > 1 else 0
        tuner = Tuner(self.optimiser, self.seed, RESTARTS, {}, folds, threads, smoothing, given)
        return tuner.tune(pool, objective.metric(), log=self.log)

    def _train_voting(self, form: str, combiner: Combiner, sentences: TuningSet) -> LocalVoting:
        require("learn", "local voting")
        if len(sentences) < 2:
            raise InputError("local voting needs sentences of its own, and there is only one")
        own, seed = sentences.part(slice(0, None, 2)), self.seed % 2**32
        self.log.say(f"Training local voting on {len(own)} sentences")
        words = [[[token.word for token in tokens_of(line)] for line in lines] for lines in sentences.outputs]
        examples = map_sentences(self.workers, partial(_voting_example, combiner), own.outputs, own.references)
        return LocalVoting.train(form, word_classes(words, seed), examples, seed)


def _voting_example(combiner: Combiner, lines: Sequence[str], references: Sequence[str]) -> tuple[Networks, Mask]:
    networks = combiner.sentence(lines).networks
    return networks, oracle_arcs(networks, references)


def _statistics(scorer: Scorer, name: str, lines: Sequence[str]) -> Doubles:
    assert scorer.references
    return scorer.by_sentence(_batches(name, lines, scorer.references)).astype(np.float64)


def _batches(name: str, lines: Sequence[str], references: References) -> list[Segments]:
    return segments_of_lines(name, [line.encode() for line in lines], references)


def _without_subwords(objective: Objective) -> Objective:
    """For text whose pieces have been joined."""
    members = (
        replace(own, settings=tuple((dict(own.settings) | {"subwords": NONE}).items())) for own in objective.members
    )
    return replace(objective, members=tuple(members))
