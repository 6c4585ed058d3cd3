"""Choosing among candidates from Python: by weights, or by consensus."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from extractor.objective.resolve import SCORING
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers, default_threads
from extractor.readers.candidates import Candidates, numbered
from extractor.readers.list_options import ListOptions
from extractor.text.keys import Key, Keys
from mert.api.candidates import NAME, GivenLists, Hypotheses, given_lists
from mert.api.objectives import Metrics, objective_of
from mert.api.texts import reading_of
from mert.api.tuning import Result, named_if_labelled, reranker_of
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
    given, weights = given_lists(hypotheses, features), named_if_labelled(weights)
    feature_names: tuple[str, ...] = ()
    if not isinstance(weights, Mapping | Result):  # then they go by the order of the columns
        with Workers() as workers:
            options = given.options(ListOptions(reading_of(columns=columns)))
            feature_names = next(iter(given.read(options, workers))).feature_names
    return _best_of(given, reranker_of(weights, feature_names), columns, None)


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
    reranker = Reranker.by_consensus(_consensus(metric, settings, aggregate))
    return _best_of(given_lists(hypotheses), reranker, columns, threads)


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
    consensus, given = _consensus(metric, settings, aggregate), given_lists(hypotheses)
    numbers: dict[Key, int] = {}
    given_keys: dict[Key, Any] = {}
    with Workers(default_threads() if threads is None else threads) as workers:
        batches = _read(given, Reranker.by_consensus(consensus), columns, workers, given_keys)
        numbered_batches = list(numbered(batches, numbers))
        values = consensus.values(numbered_batches, workers)[:, 0]
    ids = np.concatenate([batch.sentence_ids for batch in numbered_batches])
    groups = np.split(values[np.argsort(ids, kind="stable")], np.bincount(ids).cumsum()[:-1])
    keys = Keys.of_lists(NAME, numbers, are_names=given.is_dictionary or None)
    return _as_given([groups[numbers[key]].tolist() for key in sorted(numbers, key=keys.number)], keys, given_keys)


def _consensus(metric: Metrics, settings: str, aggregate: bool) -> Consensus:
    return Consensus(objective_of(metric, Settings.parse(settings), SCORING._replace(run_keys=())), aggregate)


def _read(
    given: GivenLists,
    reranker: Reranker,
    columns: Mapping[str, str] | None,
    workers: Workers,
    given_keys: dict[Key, Any],
) -> Iterator[Candidates]:
    """Yields the batches that the reranker needs. `given_keys` gains each key as the caller has it."""
    options = given.options(reranker.reading(ListOptions(reading_of(columns=columns))))
    for batch in given.read(options, workers):
        given_keys.update(zip(batch.by_name().keys, batch.given_keys(), strict=True))
        yield batch


def _best_of(
    given: GivenLists, reranker: Reranker, columns: Mapping[str, str] | None, threads: int | None
) -> list[str] | dict[Any, str]:
    reranker = replace(reranker, layout=replace(reranker.layout, keyed=given.is_dictionary or reranker.layout.keyed))
    given_keys: dict[Key, Any] = {}
    with Workers(default_threads() if threads is None else threads) as workers:
        keys, best = reranker.best_texts(_read(given, reranker, columns, workers, given_keys), NAME, workers)
    return _as_given(best, keys, given_keys)


def _as_given(items: list[Item], keys: Keys, given_keys: Mapping[Key, Any]) -> list[Item] | dict[Any, Item]:
    """Returns the sentences' items under the caller's keys, or in a list if the sentences have no keys."""
    return dict(zip((given_keys[name] for name in keys.names), items, strict=True)) if keys.names else items
