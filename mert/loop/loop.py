"""The tuning loop: decode, score the lists, optimise over all lists so far, and again.

It touches no file. `mert/work_folder/` gives it a decoder program and a history that is kept in a work folder.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.candidates import Candidates
from extractor.errors import counted
from extractor.io.log import Log
from extractor.objective.objective import Objective
from extractor.pool import Pool
from extractor.scoring import Scorer
from mert.loop.features import FeatureList
from mert.loop.history import MOSES_SCHEDULE, History, Step
from mert.loop.lists import RunLists
from mert.loop.optimisation import optimise
from mert.loop.plan import Plan
from mert.loop.schedule import CarefulSchedule
from mert.loop.stopping import moses_ending, should_stop
from mert.reporting.scores import describe_scores
from mert.weights import Weights


class Decoder(Protocol):
    """Gives the loop its n-best lists."""

    features: FeatureList

    def n_best(self, run: int, weights: Weights) -> Iterable[Candidates]:
        """Returns each sentence's best candidates under the weights, the best first. Runs count from 1."""

    def translations(self, run: int) -> Sequence[bytes]:
        """Returns what the run printed for each sentence, or nothing if the lists' first hypotheses must stand for it.

        An empty translation lets the lists lack its sentence.
        """


@dataclass(frozen=True)
class LoopResult:
    """Holds the loop's final weights, and how they came about."""

    weights: Weights
    note: str  # which weights these are, for people
    run: int  # the one that decoded with them, or would have
    score: float | None  # the decoder's, or else on the lists; None if Moses' script found them
    feature_names: tuple[str, ...]
    decoder_totals: list[list[float]]  # each run's summed statistics


@dataclass(frozen=True)
class Loop:
    """Decodes, scores and tunes in turn, until the stopping rule ends it (Och 2003)."""

    decoder: Decoder
    objective: Objective
    scorer: Scorer
    sentence_count: int
    plan: Plan
    history: History
    log: Log

    def run(self) -> LoopResult:
        """Makes runs until the loop should stop, beginning after the last one that the history holds."""
        history = self.history
        for run in range(1, history.finished + 1):
            self._score(run)
        while not should_stop(self.plan, history):
            run = history.finished + 1
            self._score(run)
            step = self._step(run)
            if step.follows_failure:
                self.log.say(f"({run}) The step to these weights failed, so the loop goes back to run {step.kept_run}")
            history.add_result(step._replace(weights=self._at_the_starts_scale(step.weights)))
        self.log.say(f"Stopped after run {history.finished}: {history.ending or 'that is the most allowed'}")
        return self._result()

    def _at_the_starts_scale(self, weights: Weights) -> Weights:
        """Undoes the scaling to norm 1, if the decoder minds it. A search that holds some weights does not scale."""
        if not self.history.keeps_scale or self.plan.searches[-1].free:
            return weights
        return weights.scaled(self.history.weights[0].size() / weights.size())

    def _decoding_weights(self, run: int) -> Weights:
        weights = self.decoder.features.tuneable(self.history.weights[run - 1])
        is_as_configured = self.history.keeps_scale or self.plan.config_weights_first
        if run > 1 or is_as_configured or weights.sparse:  # run 1's sparse weights set a scale
            return weights
        return weights.normalised()

    def _score(self, run: int) -> None:
        if self.history.has_statistics(run):
            return
        weights = self._decoding_weights(run)
        batches = self.decoder.n_best(run, weights)
        translations = self.decoder.translations(run)
        lists = RunLists(self.decoder.features, weights, translations, self.sentence_count, self.objective.metric())
        pool = Pool.gather(self.scorer.rows_of(lists.checked(batches)), keep_duplicates=self.plan.keep_duplicates)
        if run == 1 and self.plan.must_have_a_choice:
            lists.check_there_is_a_choice(pool)
        totals = lists.decoder_totals(pool, self.scorer)
        self.history.add_statistics(run, pool, totals, lists.underived)
        if lists.underived:
            lines = ", ".join(str(sentence + 1) for sentence in lists.underived)
            self.log.say(f"({run}) These input lines have no derivation, and count as empty translations: {lines}")
        self.log.say(f"({run}) Decoder: {describe_scores(self.objective, totals)}")
        if run == 1 and pool.sparse.names and not any(search.optimiser.tunes_sparse for search in self.plan.searches):
            count = counted(len(pool.sparse.names), "sparse feature")
            self.log.say(f"({run}) MERT leaves the lists' {count} untuned; MIRA and PRO would tune each")

    def _step(self, run: int) -> Step:
        plan = self.plan
        history = self.history
        features = self.decoder.features
        first_run = 1 if plan.earlier_runs is None else max(run - plan.earlier_runs, 1)
        runs = range(first_run, run + 1)
        pool = history.pool_of(runs)
        if history.schedule == MOSES_SCHEDULE:
            optimum, score = optimise(pool, runs, [run], plan, features, self.objective, history)
            ending = moses_ending(optimum, [history.weights[run - 1], history.weights[run - 1].normalised()])
            return Step(optimum, score, ending)
        schedule = CarefulSchedule(pool, self.objective.metric(), plan, history)
        optimum, _ = optimise(pool, runs, schedule.start_runs(), plan, features, self.objective, history)
        return schedule.step(optimum)

    def _result(self) -> LoopResult:
        """Returns the best run if the user asks for it, and otherwise the weights that the schedule chooses."""
        history = self.history
        scores = self.objective.metric().scores(np.array(history.decoder_totals))
        if self.plan.return_best:
            return self._decoded_result(1 + int(scores.argmax()), scores)
        is_capped_at_one_run = len(scores) == 1 and not history.ending  # which asks for the first step
        if history.schedule == MOSES_SCHEDULE or is_capped_at_one_run:
            return self._result_of_last_step()
        return self._decoded_result(history.last_kept_run(scores), scores)

    def _decoded_result(self, run: int, scores: Doubles) -> LoopResult:
        totals = np.array(self.history.decoder_totals[run - 1])
        which = f"the weights of run {run}" if run > 1 else "tuning gained nothing, so these are the start weights"
        note = f"{which}, which decoded to {describe_scores(self.objective, totals)}"
        return self._result_with(run, note, float(scores[run - 1]))

    def _result_of_last_step(self) -> LoopResult:
        finished = self.history.finished
        note = f"{self.objective}, after run {finished}; these weights were not decoded"
        return self._result_with(finished + 1, note, self.history.tuned_scores[-1])

    def _result_with(self, run: int, note: str, score: float | None) -> LoopResult:
        totals = np.array(self.history.decoder_totals).tolist()
        return LoopResult(self._decoding_weights(run), note, run, score, self.decoder.features.names, totals)
