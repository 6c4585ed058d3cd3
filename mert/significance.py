"""Tests whether two systems differ, allowing for the choice of test sentences and for the optimiser's randomness.

A system is an array (runs, sentences, statistics), with one run for each seed (Clark et al. 2011). Intervals come from
the bootstrap (Koehn 2004), and p-values from approximate randomisation (Riezler and Maxwell 2005).
"""

from __future__ import annotations  # or naming numpy's Generator would import it, which is slow

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from extractor.arrays import Doubles
from extractor.parallel.threads import Workers

Score = Callable[[Doubles], Doubles]  # from summed statistics (..., width) to figures (..., columns)
RESAMPLES = 1000  # this and the next are sacrebleu's defaults
SHUFFLES = 10_000
CELLS_PER_BLOCK = 1 << 21  # of draws held at once
SHUFFLES_PER_JOB = 256  # so that even a single block gives all threads work
# Each kind of draw has its own stream of random numbers. The two sides of a comparison draw their runs apart.
SENTENCE_STREAM = 0
RUN_STREAMS = (1, 2)
SWAP_STREAM = 3
RUN_EFFECT_STREAM = 4


@dataclass(frozen=True)
class Estimate:
    """Holds a value and its 95% interval, from `low` to `high`. Each array has an item for each column."""

    value: Doubles
    low: Doubles
    high: Doubles


@dataclass(frozen=True)
class TestedDifference:
    """Holds a difference and its two-sided p-value, which allows for the choice of both sentences and runs."""

    difference: Estimate
    p_value: Doubles


class Resamples:
    """Holds several systems' bootstrap samples. The same sentences are drawn for all of them, which pairs them."""

    def __init__(
        self,
        systems: Sequence[Doubles],
        score: Score,
        seed: int,
        count: int = RESAMPLES,
        workers: Workers | None = None,
    ) -> None:
        self._seed = seed
        self._means = [_mean_score(system, score) for system in systems]

        def scores_of(counts: Doubles, system: Doubles) -> Doubles:
            return score(counts @ system)

        sentences = systems[0].shape[1]
        random = _generator(seed, SENTENCE_STREAM)
        self._blocks: list[list[Doubles]] = []  # for each block and system, an array (runs, resamples, columns)
        for size in _blocks(count, sentences):
            draws = random.integers(sentences, size=(size, sentences))
            counts = np.array([np.bincount(draw, minlength=sentences) for draw in draws], np.float64)
            self._blocks.append(list((workers.map if workers else map)(partial(scores_of, counts), systems)))

    def scores(self, system: int, side: int = 0) -> Doubles:
        """Returns the samples of a system's mean score. Its runs are drawn too, and differently for each `side`."""
        random = _generator(self._seed, RUN_STREAMS[side])
        means = []
        for block in self._blocks:
            runs, size = block[system].shape[:2]
            drawn_runs = random.integers(runs, size=(runs, size))
            means.append(block[system][drawn_runs, np.arange(size)].mean(axis=0))
        return np.concatenate(means)

    def estimate(self, system: int) -> Estimate:
        """Returns the mean score over runs, with its interval."""
        return _with_interval(self._means[system], self.scores(system))

    def difference(self, baseline: int, system: int) -> Estimate:
        """Returns the system minus the baseline, with its paired interval."""
        samples = self.scores(system, side=1) - self.scores(baseline)
        return _with_interval(self._means[system] - self._means[baseline], samples)


class Shuffles:
    """Holds, for several systems, the statistics of the sentences that change sides in each shuffle."""

    def __init__(
        self,
        systems: Sequence[Doubles],
        score: Score,
        seed: int,
        count: int = SHUFFLES,
        workers: Workers | None = None,
    ) -> None:
        self._systems = systems
        self._score = score
        self._seed = seed
        self._count = count
        runs = [run for system in systems for run in system]
        side_by_side = np.hstack(runs)  # one wide product takes less time than many narrow ones
        swapped = np.empty((len(runs), count, runs[0].shape[1]))

        def add_up(job: tuple[int, NDArray[np.uint8]]) -> None:
            first, swaps = job
            totals = (swaps.astype(np.float64) @ side_by_side).reshape(len(swaps), len(runs), -1)
            swapped[:, first : first + len(swaps)] = totals.swapaxes(0, 1)

        list((workers.map if workers else map)(add_up, _swaps(seed, count, sentences=len(side_by_side))))
        system_ends = np.cumsum(list(map(len, systems)))
        self._swapped = np.split(swapped, system_ends[:-1])  # for each system, an array (runs, shuffles, statistics)

    def p_value(self, baseline: int, system: int) -> Doubles:
        """Tests by approximate randomisation: how often swapping random sentences gives as large a difference.

        A sentence changes sides with all its runs, since they are not independent. Each shuffle also gets a draw of
        `_run_effects`.
        """
        theirs = self._systems[baseline]
        ours = self._systems[system]
        runs = np.lcm(len(theirs), len(ours))
        their_totals, their_swapped = self._totals_and_swapped(baseline, runs)
        our_totals, our_swapped = self._totals_and_swapped(system, runs)
        moved = our_swapped - their_swapped
        by_chance = (self._score(our_totals - moved) - self._score(their_totals + moved)).mean(axis=0)
        if runs > 1:
            random = _generator(self._seed, RUN_EFFECT_STREAM)
            by_chance += _run_effects(theirs, ours, self._score, self._count, random)
        observed = _mean_score(ours, self._score) - _mean_score(theirs, self._score)
        as_large = np.abs(by_chance) >= np.abs(observed) - 1e-9
        p_value: Doubles = (as_large.sum(axis=0) + 1) / (self._count + 1)
        return p_value

    def _totals_and_swapped(self, system: int, runs: int) -> tuple[Doubles, Doubles]:
        """Returns both with the system's runs repeated, until there are so many."""
        totals = self._systems[system].sum(axis=1, keepdims=True)
        if len(totals) == runs:
            return totals, self._swapped[system]
        repeats = runs // len(totals), 1, 1
        return np.tile(totals, repeats), np.tile(self._swapped[system], repeats)


def estimate(system: Doubles, score: Score, seed: int, resamples: int = RESAMPLES) -> Estimate:
    """Returns the mean score over runs, with its bootstrap interval."""
    return Resamples([system], score, seed, resamples).estimate(0)


def compare(baseline: Doubles, system: Doubles, score: Score, seed: int, shuffles: int = SHUFFLES) -> TestedDifference:
    """Tests one pair of systems."""
    p_value = Shuffles([baseline, system], score, seed, shuffles).p_value(0, 1)
    return TestedDifference(difference(baseline, system, score, seed), p_value)


def difference(baseline: Doubles, system: Doubles, score: Score, seed: int) -> Estimate:
    """Returns the system minus the baseline, with its paired bootstrap interval."""
    return Resamples([baseline, system], score, seed).difference(0, 1)


def resampled_scores(system: Doubles, score: Score, seed: int, resamples: int = RESAMPLES) -> Doubles:
    """Returns bootstrap samples of the mean score. One seed draws the same sentences for every system."""
    return Resamples([system], score, seed, resamples).scores(0)


def central_interval(scores: Doubles) -> tuple[Doubles, Doubles]:
    """Returns, along the first axis, the scores that enclose the middle 95%."""
    ordered = np.sort(scores, axis=0)
    low = len(scores) * 25 // 1000
    high = len(scores) * 975 // 1000
    return ordered[low], ordered[high]


def _run_effects(baseline: Doubles, system: Doubles, score: Score, draws: int, random: np.random.Generator) -> Doubles:
    """Draws the difference that comes from whole runs varying, as in length, which no shuffle of sentences shows.

    Its variance is that between the runs, less the part that their sentences' own noise explains. Few runs give only a
    rough variance, so the draws follow Student's t, with Welch's degrees of freedom.
    """
    between, explained, uncertainty = np.zeros((3, 1, _run_scores(system, score).shape[-1]))
    for side in (baseline, system):
        runs = len(side)
        if runs > 1:
            totals = side.sum(axis=1, keepdims=True)
            contributions = score(totals) - score(totals - side)  # what each sentence adds to its run's score
            contributions -= contributions.mean(axis=1, keepdims=True)
            variance = _run_scores(side, score).var(axis=0, ddof=1) / runs
            between += variance
            explained += contributions.var(axis=0, ddof=1).sum(axis=0) / runs
            uncertainty += variance**2 / (runs - 1)
    freedom = np.maximum(between**2 / np.maximum(uncertainty, 1e-300), 1)
    deviation = np.sqrt(np.maximum(between - explained, 0))
    effects: Doubles = deviation * random.standard_t(freedom, (draws, between.size))
    return effects


def _run_scores(system: Doubles, score: Score) -> Doubles:
    return score(system.sum(axis=1))


def _mean_score(system: Doubles, score: Score) -> Doubles:
    mean: Doubles = _run_scores(system, score).mean(axis=0)
    return mean


def _swaps(seed: int, shuffles: int, sentences: int) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Yields a first shuffle's number and an array (shuffles, sentences), with 1 where a sentence changes sides."""
    random = _generator(seed, SWAP_STREAM)
    first = 0
    for size in _blocks(shuffles, sentences):
        block = random.integers(2, size=(size, sentences), dtype=np.uint8)
        for start in range(0, size, SHUFFLES_PER_JOB):
            yield first + start, block[start : start + SHUFFLES_PER_JOB]
        first += size


def _with_interval(value: Doubles, drawn: Doubles) -> Estimate:
    return Estimate(value, *central_interval(drawn))


def _generator(seed: int, stream: int) -> np.random.Generator:
    return np.random.default_rng([seed % 2**64, stream])


def _blocks(draws: int, sentences: int) -> Iterator[int]:
    """Splits the draws into blocks that fit in memory, and yields their sizes."""
    size = max(CELLS_PER_BLOCK // sentences, 1)
    return (min(size, draws - start) for start in range(0, draws, size))
