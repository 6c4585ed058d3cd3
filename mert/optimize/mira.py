"""Batch MIRA (Cherry and Foster 2012)."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np

from extractor.arrays import Doubles
from mert.optimize.base import Optimiser, Outcome, Problem
from mert.optimize.hope_fear import MiraLearner

SENTENCES_PER_CALL = 256  # between calls, Python can hear Ctrl-C


@dataclass(frozen=True)
class Mira(Optimiser):
    """Learns from the first start, and keeps the epoch whose averaged weights score best."""

    tunes_sparse = True

    epochs: int = 60  # the defaults are those of Moses' kbmira
    step_cap: float = 0.01
    decay: float = 0.999  # of the background corpus, with each sentence
    shuffle: bool = True
    model_background: bool = False  # whether that corpus takes the model's choices, rather than the hopes
    safe_hope: bool = False
    verbose: bool = False  # whether the log shows each epoch's result
    on_sentence: Callable[[Doubles], None] | None = None  # is called with the weights after each sentence

    def optimise(self, problem: Problem) -> Outcome:
        pool = problem.pool
        options = (self.step_cap, self.decay, self.model_background, self.safe_hope)
        learner = MiraLearner(pool, problem.metric, problem.starts[0], problem.space.free, *options)
        random = Random(f"{problem.seed} epochs")
        order = list(range(pool.sentence_count))
        best = None
        for _ in problem.log.tracked(range(self.epochs), "Tuning", "epochs", self.epochs):
            if self.shuffle:
                random.shuffle(order)
            updates = self._epoch(learner, order)
            outcome = problem.evaluate(learner.averaged())
            if self.verbose:
                problem.log.say(f"{updates}/{pool.sentence_count} updates, score {outcome.score:z.6f}")
            if best is None or outcome.score > best.score:
                best = outcome
        return best or problem.evaluate(learner.averaged())

    def _epoch(self, learner: MiraLearner, order: list[int]) -> int:
        updates = 0
        size = 1 if self.on_sentence else SENTENCES_PER_CALL
        for start in range(0, len(order), size):
            updates += learner.learn(np.array(order[start : start + size]))
            if self.on_sentence:
                self.on_sentence(learner.current())
        return updates
