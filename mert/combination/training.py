"""Trains a combination, and keeps it only if it beats the best system on held-out lines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.references import References
from extractor.errors import InputError, counted
from extractor.io.log import Log
from extractor.metrics.base import Metric
from extractor.objective.objective import Objective
from extractor.objective.resolve import TUNING
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.texts import segments_of_lines
from extractor.scoring import Scorer, style_check_of
from extractor.text.segments import Segments
from extractor.text.style import NONE
from mert import __version__
from mert.combination.cleaning import Cleaning
from mert.combination.combiner import LANGUAGE, Combiner
from mert.combination.cross_fitting import CrossFitted
from mert.combination.cutting import line_of
from mert.combination.features import feature_mask, following_weights, plain_vote_weights, vote_weights
from mert.combination.model import CombinationModel
from mert.combination.punctuation import Punctuation
from mert.combination.sharing import map_sentences
from mert.combination.tuning_decoder import LIST_SIZE, TuningDecoder
from mert.combination.tuning_set import Lines, TuningSet
from mert.loop.history import MOSES_SCHEDULE, History
from mert.loop.loop import Loop
from mert.loop.plan import Plan
from mert.moses.tuning import Search
from mert.optimize.base import Problem
from mert.optimize.evidence import gain_in_standard_errors
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.registry import check_smoothing_is_used, optimiser_named
from mert.optimize.space import WeightSpace
from mert.reporting.comparison import of_equal_length
from mert.tuning.tuner import DEFAULT_FOLDS, Tuner, Validation, random_folds
from mert.weights import Weights

RULES = TUNING._replace(run_keys=(*TUNING.run_keys, "lang"))
OPTIMISER = "mira"
ITERATIONS = 4
RESTARTS = 4
NO_EVIDENCE = 0.5  # a held-out gain of no more standard errors than this does not count
LEADER_WEIGHTS = (0, 0.25, 1, 4)  # of the starts: how much the best system counts beside the vote


class Trained(NamedTuple):
    """Holds a model, and the objective's summed statistics on the tuning set."""

    model: CombinationModel
    of_systems: Sequence[Doubles]
    combined: Doubles
    held_out: Doubles | None  # None if the model falls back on a system


@dataclass(frozen=True)
class Training:
    """Holds the user's choices for training a combination."""

    objective: Objective
    settings: Settings
    workers: Workers
    log: Log
    voting_form: str | None = None
    optimiser: str = OPTIMISER
    max_runs: int = ITERATIONS
    seed: int = 1
    features: Sequence[str] = ()  # the labels of those to tune; by default all
    has_classes: bool = True

    def run(self, systems: Sequence[str], paths: Sequence[str], outputs: Lines, references: References) -> Trained:
        """Returns the model. All scores are of whole lines. `paths` name the systems' outputs in messages."""
        check_smoothing_is_used([self.optimiser], Smoothing(*self.settings.smoothing))
        metric = self.objective.metric()
        if metric.fields():
            raise InputError("EXTERNAL has no scores for sentences that are yet to be combined")
        columns = list(zip(*outputs, strict=True))
        scorer = Scorer(metric, references, self.workers)
        batches = [_batches(path, lines, references) for path, lines in zip(paths, columns, strict=True)]
        of_systems = [scorer.by_sentence(output).astype(np.float64) for output in batches]
        style_check_of(self.objective, self.settings, references).check_outputs(batches, self.log)
        totals = [statistics.sum(axis=0) for statistics in of_systems]
        leader = int(metric.scores(np.array(totals)).argmax())

        outputs = outputs[: references.available]  # the rest is blank, or scoring would have refused it
        cleaning = Cleaning.for_objective(self.objective)
        sentences = TuningSet.of(outputs, references, cleaning)
        fitted = self._cross_fitted(sentences)
        objective = _without_subwords(self.objective) if cleaning.subwords else self.objective
        tuned = self._tuned(objective, fitted, sentences, leader)
        record = {
            "multimert": __version__,
            "objective": str(self.objective),
            "optimizer": self.optimiser,
            "signature": self.objective.signature(),
            "seed": self.seed,
        }
        model = CombinationModel(systems, fitted.for_new_text, tuned.weights, cleaning, training=record)

        if tuned.fold_weights:
            texts = self._held_out_lines(list(map(cleaning.cleaned, outputs)), fitted, sentences, tuned)
            of_leader, held_out = of_equal_length([of_systems[leader], _statistics(scorer, "the combination", texts)])
            if _evidence(metric, of_leader, held_out) > NO_EVIDENCE:
                texts = model.combine(outputs, self.workers, self.log)
                combined = _statistics(scorer, "the combination", texts).sum(axis=0)
                if metric.score(combined) > metric.score(totals[leader]):
                    return Trained(model, totals, combined, held_out.sum(axis=0))
        self.log.say(f"No combination clearly beats {paths[leader]} on held-out lines, so the model takes its lines")
        return Trained(replace(model, fallback=systems[leader]), totals, totals[leader], None)

    def _cross_fitted(self, sentences: TuningSet) -> CrossFitted:
        fitted = CrossFitted.with_usage(Combiner(self.settings.value_of("lang", LANGUAGE)), sentences)
        if not self.voting_form:
            return fitted
        self.log.say(f"Training local voting on {counted(len(sentences), 'sentence')}")
        return fitted.with_voting(sentences, self.voting_form, self.has_classes, self.seed % 2**32, self.workers)

    def _tuned(self, objective: Objective, fitted: CrossFitted, sentences: TuningSet, leader: int) -> Validation:
        """Returns the tuned weights. The loop gathers lists, and a last search on them all is cross-validated."""
        shape = len(sentences.outputs[0]), bool(self.voting_form)
        is_tuned = feature_mask(self.features, *shape)
        decoder = TuningDecoder(fitted.of_sentences(), sentences, is_tuned, self.workers)
        metric = objective.metric()
        scorer = Scorer(metric, sentences.references_for(objective), self.workers)

        vote = plain_vote_weights(*shape) if self.features else vote_weights(*shape)
        following = following_weights(leader, *shape)
        starts = [np.where(is_tuned, vote + weight * following, 0) for weight in LEADER_WEIGHTS]
        start = _best_start(starts, decoder, scorer, metric)

        optimiser = optimiser_named(self.optimiser, RESTARTS, Smoothing(*self.settings.smoothing))
        threads = self.workers.threads
        search = Search(optimiser, threads=threads)
        with TemporaryFile() as scratch:
            history = History(self.seed, MOSES_SCHEDULE, [Weights(start)], scratch=scratch)
            plan = Plan([search], LIST_SIZE, self.max_runs)
            Loop(decoder, objective, scorer, len(sentences), plan, history, self.log).run()
            pool = history.pool_of(range(1, history.finished + 1))

        lines = np.array(sentences.line_numbers)[pool.sentence_ids]
        line_count = len(np.unique(lines))
        units = lines if line_count > 1 else np.arange(len(lines))  # one whole recording can only go by piece
        fold_count = min(DEFAULT_FOLDS, len(np.unique(units))) if len(sentences) > 1 else 0
        reach = np.where(is_tuned, np.abs(start).max(), 0)
        space = replace(WeightSpace.unconstrained(len(start)), low=-reach, high=reach)
        problem = Problem(pool, metric, [space.scaled(start)], space, self.seed, threads, self.log)
        tuned = Tuner(optimiser).tune(problem, random_folds(units, fold_count, self.seed))
        fold_weights = [(ids, np.where(is_tuned, weights, 0)) for ids, weights in tuned.fold_weights]
        return replace(tuned, weights=np.where(is_tuned, tuned.weights, 0), fold_weights=fold_weights)

    def _held_out_lines(
        self, outputs: Lines, fitted: CrossFitted, sentences: TuningSet, tuned: Validation
    ) -> list[str]:
        """Combines each line from its pieces, each under the weights and learned features that it was held out from."""
        weights_of_piece = {piece: weights for ids, weights in tuned.fold_weights for piece in ids.tolist()}
        weights = [weights_of_piece[piece] for piece in range(len(sentences))]
        texts = map_sentences(self.workers, _best_text, sentences.outputs, fitted.of_sentences(), weights)
        lines = []
        all_rows = zip(sentences.line_numbers, texts, sentences.outputs, strict=True)
        for number, rows in groupby(all_rows, itemgetter(0)):
            _, of_pieces, pieces = zip(*rows, strict=True)
            lines.append(Punctuation(outputs[number]).tidied(line_of(of_pieces, pieces)))
        return lines


def _best_start(starts: Sequence[Doubles], decoder: TuningDecoder, scorer: Scorer, metric: Metric) -> Doubles:
    """Returns the start under which the decoder's output scores best."""
    by_sentence = [[paths.texts[0] for paths in lists] for lists in decoder.decode(starts, 1)]
    scores = []
    for texts in zip(*by_sentence, strict=True):
        totals = _statistics(scorer, "the combination", texts).sum(axis=0)
        scores.append(metric.score(totals))
    return starts[int(np.argmax(scores))]


def _best_text(lines: Sequence[str], combiner: Combiner, weights: Doubles) -> str:
    return combiner.best(combiner.sentence(lines), weights).texts[0]


def _evidence(metric: Metric, before: Doubles, after: Doubles) -> float:
    """Returns the gain in standard errors. One line of many pieces, such as a recording, has only its gain to go by."""
    if len(before) > 1:
        return gain_in_standard_errors(metric, before, after)
    has_gained = metric.score(after[0]) > metric.score(before[0])
    return math.inf if has_gained else 0


def _statistics(scorer: Scorer, name: str, lines: Sequence[str]) -> Doubles:
    assert scorer.references
    return scorer.by_sentence(_batches(name, lines, scorer.references)).astype(np.float64)


def _batches(name: str, lines: Sequence[str], references: References) -> list[Segments]:
    return segments_of_lines(name, [line.replace("\n", " ").encode() for line in lines], references)


def _without_subwords(objective: Objective) -> Objective:
    """Returns the settings for text whose pieces have been joined."""
    members = (member.with_setting("subwords", NONE) for member in objective.members)
    return replace(objective, members=tuple(members))
