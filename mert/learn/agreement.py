"""How well a metric agrees with people: on single segments, and on whole systems."""

import math
from collections.abc import Mapping

import numpy as np

from extractor.arrays import Doubles, Offsets
from mert.significance import resampled_scores

ROUNDING = 1e-12  # scores this close are one score that was reached in two ways
# What a pair that the metric ties adds to tau's numerator and denominator, in each year's metrics task.
TIES = {"wmt14": (0, 1), "wmt13": (0, 0), "wmt12": (-1, 1)}


def tau_counts(scores: Doubles, preferences: Offsets, ties: str = "wmt14") -> Doubles:
    """Returns, for each judged sentence, the numerator and denominator of Kendall's tau.

    The numerator is the pairs that the metric orders as people did, minus those that it orders the other way. `scores`
    is an array (systems, sentences), and each row of `preferences` is a sentence, the better system and the worse.
    """
    sentences, better, worse = preferences.T
    differences = scores[better, sentences] - scores[worse, sentences]
    untied = np.column_stack([np.sign(differences), np.ones(len(differences))])
    pairs = np.where((np.abs(differences) > ROUNDING)[:, None], untied, TIES[ties])
    _, rows = np.unique(sentences, return_inverse=True)
    return np.column_stack([np.bincount(rows, column) for column in pairs.T]).astype(np.float64)


def tau_of(totals: Doubles) -> Doubles:
    """Returns Kendall's tau from summed counts (..., 2)."""
    return totals[..., 0] / np.maximum(totals[..., 1], 1)


def resampled_taus(by_sentence: Doubles, seed: int) -> Doubles:
    """Returns bootstrap samples of tau. Whole sentences are drawn, since the judgments of one are not independent."""
    return resampled_scores(by_sentence[None], tau_of, seed)


def expected_wins(preferences: Offsets) -> dict[int, float]:
    """Returns each judged system's chance to beat an opponent that is drawn at random from those that it met."""
    count = preferences[:, 1:].max() + 1
    _, better, worse = preferences.T
    wins = np.bincount(better * count + worse, minlength=count**2).reshape(count, count)
    games = wins + wins.T
    chances = {}
    for system, has_met in enumerate(games > 0):
        if has_met.any():
            chances[system] = float(np.mean(wins[system, has_met] / games[system, has_met]))
    return chances


def system_correlations(scores: Doubles, human: Mapping[int, float]) -> tuple[float, float]:
    """Returns Pearson's and Spearman's correlations, over the systems that people scored.

    They are NaN if either side ties all.
    """
    ours, theirs = scores[list(human)], np.array(list(human.values()))
    return _pearson(ours, theirs), _pearson(_ranks(ours), _ranks(theirs))


def _pearson(first: Doubles, second: Doubles) -> float:
    if not (len(first) and np.ptp(first) and np.ptp(second)):
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def _ranks(values: Doubles) -> Doubles:
    """Returns the ranks. Equal values share their mean rank."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2


def system_accuracy(scores: Doubles, human: Mapping[int, float]) -> float:
    """Returns the share of the pairs of systems that the metric orders as people do (Kocmi and others 2021)."""
    ours, theirs = scores[list(human)], np.array(list(human.values()))
    first, second = np.triu_indices(len(human), 1)
    our_order = np.sign(ours[first] - ours[second])
    their_order = np.sign(theirs[first] - theirs[second])
    agrees = our_order == their_order
    return float(agrees.mean()) if len(agrees) else math.nan


def calibrated_accuracy(scores: Doubles, human: Doubles) -> float:
    """Returns the pairwise accuracy with calibrated ties (Deutsch, Foster and Freitag 2023), as at WMT23.

    It is the mean over sentences of the share of their pairs that the metric orders or ties as people do. The metric
    ties a pair whose scores differ by no more than a threshold, which is chosen to make that mean highest. Both arrays
    are (systems, sentences), and people's has NaN for what they did not rate.
    """
    first, second = np.triu_indices(len(scores), 1)
    gaps = scores[first] - scores[second]
    human_gaps = human[first] - human[second]
    is_rated = ~np.isnan(human_gaps)
    pair_counts = is_rated.sum(axis=0)
    weights = (is_rated / np.maximum(pair_counts, 1) / np.count_nonzero(pair_counts))[is_rated]
    gaps = gaps[is_rated]
    human_gaps = human_gaps[is_rated]

    right_if_untied = np.where(gaps * human_gaps > 0, weights, 0)
    gains_if_tied = np.where(human_gaps == 0, weights, 0) - right_if_untied
    # Each distinct gap is a threshold, and so is 0.
    _, threshold_of_pair = np.unique(np.append(np.abs(gaps), 0), return_inverse=True)
    gains_by_threshold = np.bincount(threshold_of_pair, np.append(gains_if_tied, 0)).cumsum()
    return float(right_if_untied.sum() + gains_by_threshold.max())
