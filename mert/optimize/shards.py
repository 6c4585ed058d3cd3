"""Tunes parts of the corpus apart, and averages their weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from extractor.arrays import Offsets
from extractor.errors import InputError, counted
from mert.optimize.base import Optimiser, Outcome, Problem


@dataclass(frozen=True)
class Sharded(Optimiser):
    """Runs an optimiser on `count` shards of the corpus, as Moses' `--shard-count` does.

    If `share` is 0, the shards are consecutive runs of sentences. Otherwise each shard draws that share of the
    sentences, with replacement.
    """

    optimiser: Optimiser
    count: int
    share: float

    def optimise(self, problem: Problem) -> Outcome:
        """Tunes each shard, and averages their weights. The score is that of the mean weights on the whole pool."""
        parts = map(problem.pool.take_sentences, self.shards(problem.pool.sentence_count, problem.seed))
        tuned = [self.optimiser.optimise(replace(problem, pool=part)).weights for part in parts]
        return problem.evaluate(problem.space.mean_of(tuned, fixed=problem.starts[0]))

    def shards(self, sentences: int, seed: int) -> Iterator[Offsets]:
        """Yields the positions of each shard's sentences."""
        size = int(self.share * sentences + 0.5) if self.share else sentences // self.count
        if not size:
            raise InputError(f"shards of {counted(sentences, 'sentence')} would be empty; ask for fewer or larger ones")
        random = Random(f"{seed} shards")
        for shard in range(self.count):
            if self.share:
                yield np.array(random.choices(range(sentences), k=size))
            else:
                start = int(shard * sentences / self.count + 0.5)
                end = int((shard + 1) * sentences / self.count + 0.5)
                yield np.arange(start, end)
