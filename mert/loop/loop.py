"""The tuning loop: decode, score the lists, optimise over all lists so far, and again.

It touches no file. `folder_loop.py` gives it a decoder program and a history that is kept in a work folder.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from extractor.errors import InputError
from extractor.io.log import Log
from extractor.objective.objective import Objective
from extractor.pool import Pool
from extractor.readers.candidates import Candidates
from extractor.scoring import Scorer
from mert.loop.features import FeatureList
from mert.loop.history import History
from mert.loop.optimisation import optimise
from mert.loop.settings import Plan
from mert.reporting.scores import describe_scores
from mert.weights import Weights

MIN_CHANGE = 1e-5  # the loop has converged when no weight moves this far


class Decoder(Protocol):
    features: FeatureList

    def n_best(self, run: int, weights: Weights) -> Iterable[Candidates]:
        """Each sentence's best candidates under the weights, the best first. Runs count from 1."""


@dataclass(frozen=True)
class LoopResult:
    weights: Weights
    note: str  # which weights these are, for people
    feature_names: tuple[str, ...]
    decoder_totals: list[list[float]]  # each run's summed statistics


@dataclass(frozen=True)
class Loop:
    decoder: Decoder
    objective: Objective
    scorer: Scorer
    sentence_count: int
    plan: Plan
    history: History
    log: Log

    def run(self) -> LoopResult:
        """Goes on from wherever the history has come."""
        history, max_runs = self.history, self.plan.max_runs
        for run in range(1, history.finished + 1):
            self._score(run)
        while not history.converged and (max_runs is None or history.finished < max_runs):
            self._score(run := history.finished + 1)
            weights, score = optimise(run, self.plan, self.decoder.features, self.objective, history)
            change = min(map(weights.largest_change, (history.weights[run - 1], self._decoding_weights(run))))
            history.add_result(weights, score, converged=change < MIN_CHANGE)
        self.log.say(f"Converged in run {history.finished}" if history.converged else f"Stopped after {max_runs} runs")
        return self._result()

    def _decoding_weights(self, run: int) -> Weights:
        weights = self.history.weights[run - 1]
        if run > 1 or self.plan.config_weights_first or weights.sparse:  # run 1's sparse weights set a scale
            return weights
        return weights.normalised()

    def _score(self, run: int) -> None:
        if self.history.has_statistics(run):
            return
        candidates = self.decoder.n_best(run, self._decoding_weights(run))
        batches = _checked(candidates, self.decoder.features.names, self.sentence_count)
        pool = Pool.gather(self.scorer.rows_of(batches), keep_duplicates=self.plan.keep_duplicates)
        self.history.add_statistics(run, pool)
        self.log.say(f"({run}) Decoder: {describe_scores(self.objective, pool.first_totals())}")

    def _result(self) -> LoopResult:
        totals = np.array(self.history.decoder_totals)
        run, note = self.history.finished + 1, f"{self.objective}, after run {self.history.finished}"
        if self.plan.return_best:
            run = 1 + int(np.argmax(self.objective.metric().scores(totals)))
            note = f"the weights of run {run}, which decoded to {describe_scores(self.objective, totals[run - 1])}"
        return LoopResult(self._decoding_weights(run), note, self.decoder.features.names, totals.tolist())


def _checked(batches: Iterable[Candidates], names: Sequence[str], sentence_count: int) -> Iterator[Candidates]:
    """The batches, with their columns in the order of the decoder's weights."""
    has_words, sentences = False, set[int]()
    for batch in batches:
        if sorted(batch.feature_names) != sorted(names):
            cause = f"has the features {' '.join(batch.feature_names)}, but -show-weights has {' '.join(names)}"
            raise InputError(cause, batch.path)
        has_words = has_words or not batch.text.isspace()
        sentences.update(np.unique(batch.sentence_ids).tolist())
        yield batch.with_features(names)
    if not has_words:
        raise InputError("every hypothesis is empty; check the decoder's model and input", batch.path)
    if odd := sentences.symmetric_difference(range(sentence_count)):
        cause = f"the list and the input differ in sentence {min(odd)}: each input line needs a hypothesis"
        raise InputError(f"{cause} (ids count from 0)", batch.path)
