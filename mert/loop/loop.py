"""The tuning loop: decode, score the lists, optimise over all lists so far, and again.

It touches no file. `mert/work_folder/` gives it a decoder program and a history that is kept in a work folder.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.candidates import Candidates
from extractor.errors import counted
from extractor.io.log import Log
from extractor.objective.objective import Objective
from extractor.pool import Pool, Rows
from extractor.scoring import Scorer
from mert.loop.features import FeatureList
from mert.loop.graph_schedule import GraphDecoder, GraphSchedule, NoGraphError
from mert.loop.history import CAREFUL_SCHEDULE, GRAPH_SCHEDULE, MOSES_SCHEDULE, History, Step
from mert.loop.lists import RunLists, with_pool_columns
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
    """Holds the loop's final weights, and how they came about.

    Attributes:
        note: Says which weights these are, for people.
        run: The run that decoded with them, or would have.
        score: The decoder's, or else that on the lists; None if Moses' script found them.
        decoder_totals: Each run's summed statistics.
        word_values: Those of the lexical feature, if there is one. Its weight is not among `weights`.
    """

    weights: Weights
    note: str
    run: int
    score: float | None
    feature_names: tuple[str, ...]
    decoder_totals: list[list[float]]
    is_decoded: bool
    word_values: Mapping[str, float] = field(default_factory=dict)
    lexical_weight: float = 0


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
    graphs: GraphDecoder | None = None  # for GRAPH_SCHEDULE

    def run(self) -> LoopResult:
        """Makes runs until the loop should stop, beginning after the last one that the history holds."""
        history = self.history
        for run in range(1, history.finished + 1):
            self._score(run)
        while not should_stop(self.plan, history):
            run = history.finished + 1
            step = self._next_step(run)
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

    def decoding_weights(self, run: int) -> Weights:
        """Returns the run's weights as the decoder gets them."""
        weights = self.decoder.features.tuneable(self.history.weights[run - 1])
        history = self.history
        is_as_configured = history.keeps_scale or history.schedule == GRAPH_SCHEDULE or self.plan.config_weights_first
        if run > 1 or is_as_configured or weights.sparse:  # run 1's sparse weights set a scale
            return weights
        return weights.normalised()

    def _next_step(self, run: int) -> Step:
        if self.graphs and self.history.schedule == GRAPH_SCHEDULE:
            try:
                return self._step_on_graphs(run, self.graphs)
            except NoGraphError as reason:
                self.log.say(f"({run}) The loop goes on with n-best lists, since {reason}")
                self.history.schedule = CAREFUL_SCHEDULE
        self._score(run)
        return self._step_on_lists(run)

    def _score(self, run: int) -> None:
        if not self.history.has_statistics(run):
            pool = self._scored_lists(run, self.decoder.n_best(run, self.decoding_weights(run)))
            self.history.add_lists(run, pool)

    def _scored_lists(self, run: int, batches: Iterable[Candidates]) -> Pool:
        """Returns the pool of the run's lists, and records and logs the score of its translations."""
        weights = self.decoding_weights(run)
        translations = self.decoder.translations(run)
        lists = RunLists(self.decoder.features, weights, translations, self.sentence_count, self.objective.metric())
        pool = Pool.gather(self.scorer.rows_of(lists.checked(batches)), keep_duplicates=self.plan.keep_duplicates)
        if run == 1 and self.plan.must_have_a_choice:
            lists.check_there_is_a_choice(pool)
        totals = lists.decoder_totals(pool, self.scorer, is_output_plain=self.history.schedule == GRAPH_SCHEDULE)
        self.history.add_score(run, totals, lists.underived)
        if lists.underived:
            lines = ", ".join(str(sentence + 1) for sentence in lists.underived)
            self.log.say(f"({run}) These input lines have no derivation, and count as empty translations: {lines}")
        self.log.say(f"({run}) Decoder: {describe_scores(self.objective, totals)}")
        if run == 1 and pool.sparse.names and not any(search.optimiser.tunes_sparse for search in self.plan.searches):
            count = counted(len(pool.sparse.names), "sparse feature")
            self.log.say(f"({run}) MERT leaves the lists' {count} untuned; MIRA and PRO would tune each")
        return pool

    def _pooled_runs(self, run: int) -> range:
        first_run = 1 if self.plan.earlier_runs is None else max(run - self.plan.earlier_runs, 1)
        return range(first_run, run + 1)

    def _optimise(self, pool: Pool, starts: Sequence[Weights], round_number: int = 0) -> tuple[Weights, float]:
        runs = self._pooled_runs(self.history.finished + 1)
        features = self.decoder.features
        return optimise(pool, runs, starts, self.plan, features, self.objective, self.history, round_number)

    def _step_on_lists(self, run: int) -> Step:
        pool = self.history.pool_of(self._pooled_runs(run))
        if self.history.schedule == MOSES_SCHEDULE:
            weights = self.history.weights[run - 1]
            optimum, score = self._optimise(pool, [weights])
            return Step(optimum, score, moses_ending(optimum, [weights, weights.normalised()]))
        schedule = CarefulSchedule(pool, self.objective.metric(), self.plan, self.history)
        optimum, _ = self._optimise(pool, schedule.starts())
        return schedule.step(pool, schedule.move(pool, optimum))

    def _step_on_graphs(self, run: int, graphs: GraphDecoder) -> Step:
        history = self.history
        features = self.decoder.features
        may_be_check = run > 1 and history.final_steps[-1] and not history.ending
        decoded = self.decoding_weights(run)
        has_new_graphs = graphs.decode(run, decoded, needs_graphs=not may_be_check)
        first_list = self._scored_lists(run, graphs.new_hypotheses(run, decoded))

        def list_rows(weights: Weights) -> Iterable[Rows]:
            batches = graphs.new_hypotheses(run, features.tuneable(weights))
            return self.scorer.rows_of(with_pool_columns(batch, features, decoded) for batch in batches)

        pool = history.pool_of(self._pooled_runs(run), first_list)
        careful = CarefulSchedule(pool, self.objective.metric(), self.plan, history)
        schedule = GraphSchedule(pool, careful, self._optimise, list_rows)
        del pool  # each round replaces it
        step = schedule.step(run, is_check=not has_new_graphs)

        listed = Pool.gather([first_list.as_rows(), *schedule.listed], keep_duplicates=self.plan.keep_duplicates)
        if schedule.round_count:
            self.log.say(f"({run}) In {counted(schedule.round_count, 'round')}, the graphs listed {listed}")
        graphs.end_run(run)
        history.add_lists(run, listed)
        return step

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
        is_decoded = run <= self.history.finished
        return LoopResult(self.decoding_weights(run), note, run, score, self.decoder.features.names, totals, is_decoded)
