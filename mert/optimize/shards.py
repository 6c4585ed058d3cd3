"""Tunes parts of the corpus apart, and averages their weights."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.errors import InputError, counted
from extractor.metrics.base import Metric
from extractor.pool import Pool
from mert.optimize.base import Optimiser, Outcome, evaluate
from mert.optimize.space import WeightSpace


@dataclass(frozen=True)
class Sharded:
    """With `share` 0 the shards are consecutive runs of sentences; else each draws that share, with replacement."""

    optimiser: Optimiser
    space: WeightSpace
    count: int
    share: float
    seed: int

    def optimise(self, pool: Pool, metric: Metric, starts: Sequence[Doubles]) -> Outcome:
        """The score is that of the mean weights on the whole pool."""
        tuned = [
            self.optimiser.optimise(pool.take_sentences(shard), metric, starts).weights
            for shard in self.shards(pool.sentence_count)
        ]
        return evaluate(pool, metric, self.space.mean_of(tuned, fixed=starts[0]))

    def shards(self, sentences: int) -> Iterator[Offsets]:
        size = int(self.share * sentences + 0.5) if self.share else sentences // self.count
        if not size:
            raise InputError(f"shards of {counted(sentences, 'sentence')} would be empty; ask for fewer or larger ones")
        random = Random(f"{self.seed} shards")
        for shard in range(self.count):
            if self.share:
                yield np.array(random.choices(range(sentences), k=size))
            else:
                yield np.arange(*(int(end * sentences / self.count + 0.5) for end in (shard, shard + 1)))
