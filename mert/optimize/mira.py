"""Batch MIRA (Cherry and Foster 2012)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from extractor.arrays import Doubles, Mask
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.base import Outcome, evaluate
from mert.optimize.hope_fear import MiraLearner

SENTENCES_PER_CALL = 256  # between calls, Python can hear Ctrl-C


@dataclass(frozen=True)
class Mira:
    """Learns from the first start, and keeps the epoch whose averaged weights score best. It tunes sparse weights."""

    free: Mask  # of the dense features
    seed: int
    epochs: int = 60
    step_cap: float = 0.01
    decay: float = 0.999  # of the background corpus, a sentence
    shuffle: bool = True
    model_background: bool = False  # whether that corpus takes the model's choices, rather than the hopes
    safe_hope: bool = False
    on_epoch: Callable[[int, Outcome], None] = lambda updates, outcome: None
    on_sentence: Callable[[Doubles], None] | None = None  # hears the current weights

    def optimise(self, pool: Pool, metric: Metric, starts: Sequence[Doubles]) -> Outcome:
        learner = MiraLearner(
            pool, metric, starts[0], self.free, self.step_cap, self.decay, self.model_background, self.safe_hope
        )
        random, order, best = Random(f"{self.seed} epochs"), list(range(pool.sentence_count)), None
        for _ in range(self.epochs):
            if self.shuffle:
                random.shuffle(order)
            updates = self._epoch(learner, order)
            outcome = evaluate(pool, metric, learner.averaged())
            self.on_epoch(updates, outcome)
            if best is None or outcome.score > best.score:
                best = outcome
        return best or evaluate(pool, metric, learner.averaged())

    def _epoch(self, learner: MiraLearner, order: list[int]) -> int:
        updates, size = 0, 1 if self.on_sentence else SENTENCES_PER_CALL
        for start in range(0, len(order), size):
            updates += learner.learn(np.array(order[start : start + size]))
            if self.on_sentence:
                self.on_sentence(learner.current())
        return updates
