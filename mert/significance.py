"""Tests whether two systems differ, allowing for the choice of test sentences and for the optimiser's randomness.

A system is an array (runs, sentences, statistics), with one run for each seed (Clark et al. 2011). Intervals come from
the bootstrap (Koehn 2004), and p-values from approximate randomisation (Riezler and Maxwell 2005).
"""

from __future__ import annotations  # or naming numpy's Generator would import it, which is slow

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from extractor.arrays import Doubles

Score = Callable[[Doubles], Doubles]  # from summed statistics (..., width) to figures (..., columns)
RESAMPLES = 1000  # this and the next are sacrebleu's defaults
SHUFFLES = 10_000
CELLS_PER_BLOCK = 1 << 21  # of draws held at once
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


class Draws:
    """Holds one system's resamples and shuffles. A seed draws the same sentences for every system, which pairs them."""

    def __init__(self, system: Doubles, score: Score, seed: int, shuffles: int = SHUFFLES) -> None:
        self._system = system
        self._score = score
        self._seed = seed
        self._shuffles = shuffles
        self._mean = _run_scores(system, score).mean(axis=0)
        self._resampled = cache(lambda side: resampled_scores(system, score, seed, side=side))

    def estimate(self) -> Estimate:
        """Returns the mean score over runs, with its bootstrap interval."""
        return _with_interval(self._mean, self._resampled(0))

    def less(self, baseline: Draws) -> Estimate:
        """Returns this system minus the baseline, with its paired bootstrap interval."""
        return _with_interval(self._mean - baseline._mean, self._resampled(1) - baseline._resampled(0))

    def against(self, baseline: Draws) -> TestedDifference:
        """Tests by approximate randomisation: how often swapping random sentences gives as large a difference.

        A sentence changes sides with all its runs, since they are not independent. Each shuffle also gets a draw of
        `_run_effects`.
        """
        runs = np.lcm(len(baseline._system), len(self._system))
        their_totals, their_swapped = baseline._totals_and_swapped(runs)
        our_totals, our_swapped = self._totals_and_swapped(runs)
        moved = our_swapped - their_swapped
        by_chance = (self._score(our_totals - moved) - self._score(their_totals + moved)).mean(axis=0)
        random = _generator(self._seed, RUN_EFFECT_STREAM)
        by_chance += _run_effects(baseline._system, self._system, self._score, self._shuffles, random)
        as_large = np.abs(by_chance) >= np.abs(self._mean - baseline._mean) - 1e-9
        p_value = (as_large.sum(axis=0) + 1) / (self._shuffles + 1)
        return TestedDifference(self.less(baseline), p_value)

    def _totals_and_swapped(self, runs: int) -> tuple[Doubles, Doubles]:
        repeats = runs // len(self._system), 1, 1
        totals = self._system.sum(axis=1, keepdims=True)
        return np.tile(totals, repeats), np.tile(self._swapped, repeats)

    @cached_property
    def _swapped(self) -> Doubles:
        """Returns, for each run and shuffle, the summed statistics of the sentences that change sides."""
        random = _generator(self._seed, SWAP_STREAM)
        sentences = self._system.shape[1]
        sizes = _blocks(self._shuffles, sentences)
        swaps = (random.integers(2, size=(size, sentences), dtype=np.uint8) for size in sizes)
        return np.concatenate([swap.astype(np.float64) @ self._system for swap in swaps], axis=1)


def estimate(system: Doubles, score: Score, seed: int, resamples: int = RESAMPLES) -> Estimate:
    """Returns the mean score over runs, with its bootstrap interval."""
    return _with_interval(_run_scores(system, score).mean(axis=0), resampled_scores(system, score, seed, resamples))


def compare(baseline: Doubles, system: Doubles, score: Score, seed: int, shuffles: int = SHUFFLES) -> TestedDifference:
    """Tests one pair of systems."""
    return Draws(system, score, seed, shuffles).against(Draws(baseline, score, seed, shuffles))


def difference(baseline: Doubles, system: Doubles, score: Score, seed: int) -> Estimate:
    """Returns the system minus the baseline, with its paired bootstrap interval."""
    return Draws(system, score, seed).less(Draws(baseline, score, seed))


def resampled_scores(system: Doubles, score: Score, seed: int, resamples: int = RESAMPLES, side: int = 0) -> Doubles:
    """Returns bootstrap samples of the mean score, drawing both sentences and runs.

    One seed draws the same sentences for every system, which pairs them. Another `side` draws other runs.
    """
    runs, sentences, _ = system.shape
    of_sentences = _generator(seed, SENTENCE_STREAM)
    of_runs = _generator(seed, RUN_STREAMS[side])
    means = []
    for size in _blocks(resamples, sentences):
        draws = of_sentences.integers(sentences, size=(size, sentences))
        counts = [np.bincount(draw, minlength=sentences) for draw in draws]
        scores = score(np.array(counts, np.float64) @ system)
        drawn_runs = of_runs.integers(runs, size=(runs, size))
        means.append(scores[drawn_runs, np.arange(size)].mean(axis=0))
    return np.concatenate(means)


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


def _with_interval(value: Doubles, drawn: Doubles) -> Estimate:
    return Estimate(value, *central_interval(drawn))


def _generator(seed: int, stream: int) -> np.random.Generator:
    return np.random.default_rng([seed % 2**64, stream])


def _blocks(draws: int, sentences: int) -> Iterator[int]:
    """Splits the draws into blocks that fit in memory, and yields their sizes."""
    size = max(CELLS_PER_BLOCK // sentences, 1)
    return (min(size, draws - start) for start in range(0, draws, size))
