"""Choosing among candidates from Python: by weights, or by consensus."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from extractor.objective.resolve import SCORING
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers, default_threads
from extractor.readers.candidates import numbered
from extractor.readers.list_options import ListOptions, checked_columns
from extractor.text.keys import Key, Keys
from mert.api.candidates import NAME, Given, Hypotheses, candidates_of
from mert.api.objectives import Metrics, objective_of
from mert.api.texts import without_series
from mert.api.tuning import Result, reranker_of
from mert.reranking.consensus import Consensus
from mert.reranking.model import Reranker

Item = TypeVar("Item")


def rerank(
    hypotheses: Hypotheses,
    features: Any = None,
    weights: "ArrayLike | Mapping[str, float] | Result | None" = None,
    *,
    columns: Mapping[str, str] | None = None,
) -> list[str] | dict[Any, str]:
    """Picks each sentence's candidate with the highest weighted sum; of equals the first.

    Args:
        hypotheses: As for `build_pool`.
        features: As for `build_pool`. A table has its own, so the weights may take this place.
        weights: A Result, a dictionary by feature name, or one for each column of the arrays.
        columns: A table's names for "id" and "text". A Result remembers those of its tuning.

    Returns:
        One candidate for each sentence: in a list, or by key if the sentences have keys.

    Example:
        >>> rerank([["a b", "a b c"]], [[[-1, 2], [-2, 3]]], [1, 2])
        ['a b c']
    """
    features, weights = (None, features) if weights is None else (features, weights)
    if weights is None:
        raise TypeError("rerank needs weights")
    options = ListOptions(columns=checked_columns((columns or {}).items()))
    if isinstance(weights := without_series(weights, "weights"), Mapping | Result):
        reranker = reranker_of(weights, ())
        given = candidates_of(hypotheses, features, None, reranker.reading(options))
    else:
        given = candidates_of(hypotheses, features, None, options)
        reranker = reranker_of(weights, given.batches[0].feature_names)
    return _best_of(given, reranker, None)


def mbr(
    hypotheses: Hypotheses,
    metric: Metrics = "CHRF",
    *,
    settings: str = "",
    aggregate: bool = False,
    columns: Mapping[str, str] | None = None,
    threads: int | None = None,
) -> list[str] | dict[Any, str]:
    """Minimum Bayes risk decoding: picks each sentence's candidate with the highest mean score against them all.

    Args:
        hypotheses: As for `build_pool`; no features are needed. A repeated candidate counts each time.
        metric: As for `build_pool`, and so are `settings`, `columns` and `threads`.
        aggregate: Whether to compare each candidate just once, with the mean n-gram counts of all. Only for chrF.

    Returns:
        As `rerank` does.

    Example:
        >>> mbr([["a b c", "a b d", "x b d"]], "WER")
        ['a b d']
    """
    _, reranker, given = _for_consensus(hypotheses, metric, settings, aggregate, columns)
    return _best_of(given, reranker, threads)


def consensus_scores(
    hypotheses: Hypotheses,
    metric: Metrics = "CHRF",
    *,
    settings: str = "",
    aggregate: bool = False,
    columns: Mapping[str, str] | None = None,
    threads: int | None = None,
) -> list[list[float]] | dict[Any, list[float]]:
    """The means by which `mbr` picks.

    Args:
        hypotheses: As for `mbr`, and so are the others.

    Returns:
        For each sentence, each candidate's maximised value: in a list, or by key if the sentences have keys.

    Example:
        >>> consensus_scores([["a b", "a c"]], "WER")
        [[0.75, 0.75]]
    """
    consensus, _, given = _for_consensus(hypotheses, metric, settings, aggregate, columns)
    numbers: dict[Key, int] = {}
    batches = list(numbered(given.batches, numbers))
    with Workers(default_threads() if threads is None else threads) as workers:
        values = consensus.values(batches, workers)[:, 0]
    ids = np.concatenate([batch.sentence_ids for batch in batches])
    groups = np.split(values[np.argsort(ids, kind="stable")], np.bincount(ids).cumsum()[:-1])
    keys = Keys.of_lists(NAME, numbers, are_names=given.is_dictionary or None)
    return _as_given(given, keys, {key: groups[number].tolist() for key, number in numbers.items()})


def _for_consensus(
    hypotheses: Hypotheses, metric: Metrics, settings: str, aggregate: bool, columns: Mapping[str, str] | None
) -> tuple[Consensus, Reranker, Given]:
    objective = objective_of(metric, Settings.parse(settings), SCORING._replace(run_keys=()))
    reranker = Reranker.by_consensus(consensus := Consensus(objective, aggregate))
    options = reranker.reading(ListOptions(columns=checked_columns((columns or {}).items())))
    return consensus, reranker, candidates_of(hypotheses, None, None, options)


def _best_of(given: Given, reranker: Reranker, threads: int | None) -> list[str] | dict[Any, str]:
    layout = replace(reranker.layout, keyed=given.is_dictionary or reranker.layout.keyed)
    with Workers(default_threads() if threads is None else threads) as workers:
        keys, best = replace(reranker, layout=layout).best_texts(given.batches, NAME, workers)
    lines = {key: best[keys.number(key)] for batch in given.batches for key in batch.keys}
    texts = {key: given.texts.get((key, line), line.decode(errors="replace")) for key, line in lines.items()}
    return _as_given(given, keys, texts)


def _as_given(given: Given, keys: Keys, items: Mapping[Key, Item]) -> list[Item] | dict[Any, Item]:
    """Under the caller's ids, or in a list if the sentences have no keys."""
    ordered = sorted(items, key=keys.number)
    return {given.ids.get(key, key): items[key] for key in ordered} if keys.names else [items[key] for key in ordered]
