"""Choosing among candidates from Python: by weights, or by consensus."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from extractor.arrays import Doubles
from extractor.consensus import expected_scores
from extractor.corpus.candidates import Candidates
from extractor.corpus.keys import Key, Keys
from extractor.errors import InputError, counted
from extractor.objective.resolve import SCORING
from extractor.parallel.threads import Workers
from extractor.readers.list_options import ListOptions
from extractor.text.segments import Segments
from mert.api.candidates import NAME, Arrays, GivenLists, Hypotheses, finite, given_lists, in_sentence_order
from mert.api.objectives import Metrics, objective_of, parse_settings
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
        hypotheses: The candidates, as for `build_pool`.
        features: Their features, as for `build_pool`. A table has its own, so the weights may take this place.
        weights: A Result, a dictionary by feature name, or one for each column of the arrays.
        columns: A table's names for "id" and "text". A Result remembers those of its tuning.

    Returns:
        One candidate for each sentence: in a list, or by key if the sentences have keys.

    Example:
        >>> rerank([["a b", "a b c"]], [[[-1, 2], [-2, 3]]], [1, 2])
        ['a b c']
    """
    if weights is None:  # a table has its own features, so the second argument is the weights
        weights = features
        features = None
    if weights is None:
        raise TypeError("rerank needs weights")
    lists = given_lists(hypotheses, features)
    weights = named_if_labelled(weights)
    feature_names: tuple[str, ...] = ()
    if not isinstance(weights, Mapping | Result):  # then they go by the order of the columns
        with Workers() as workers:
            options = lists.options(ListOptions(reading_of(columns=columns)))
            feature_names = next(iter(lists.read(options, workers))).feature_names
    return _best_of(lists, reranker_of(weights, feature_names), columns, None)


def mbr(hypotheses: Hypotheses, metric: Metrics = "CHRF", **options: Any) -> list[str] | dict[Any, str]:
    """Picks each sentence's candidate with the highest expected utility: minimum Bayes risk decoding.

    Args:
        hypotheses: The candidates, as for `consensus_scores`.
        metric: The utility: a metric, a weighted mean of metrics, or a function.
        options: The other keywords of `consensus_scores`, such as `references` or `utilities`.

    Returns:
        One candidate for each sentence: in a list, or by key if the sentences have keys.

    Example:
        >>> mbr([["a b c", "a b d", "x b d"]], "WER")
        ['a b d']
    """
    scored = _expected_utilities(hypotheses, metric, **options)
    best = []
    for texts, values in zip(scored.texts, scored.values, strict=True):
        # As 32-bit floats, like every feature, so that the first of equals wins whatever the order of their sums
        best.append(texts[values.astype(np.float32).argmax()])
    return _as_given(best, scored.keys, scored.given_keys)


def consensus_scores(
    hypotheses: Hypotheses,
    metric: Metrics = "CHRF",
    *,
    references: Arrays | None = None,
    reference_weights: Arrays | None = None,
    utilities: Arrays | None = None,
    language: str = "",
    settings: str = "",
    aggregate: bool = False,
    columns: Mapping[str, str] | None = None,
    threads: int | None = None,
) -> list[list[float]] | dict[Any, list[float]]:
    """Returns each candidate's expected utility, by which `mbr` picks.

    Args:
        hypotheses: The candidates, as for `build_pool`. They need no features, and a repeated one counts each time.
        metric: The utility: a metric, a weighted mean of metrics, or a function, as for `build_pool`.
        references: Each sentence's pseudo-references, in a list or by key. By default they are its candidates.
        reference_weights: For each sentence, a weight for each of those, such as its probability. They are normalised.
        utilities: In place of a metric, for each sentence a matrix (candidates, pseudo-references) from elsewhere.
        aggregate: Whether to compare each candidate just once, with the mean n-gram counts of all. Only for chrF.
        language: The candidates' language, such as "zh", which picks each metric's tokeniser.
        settings: The metric's settings, as in "case:false".
        columns: A table's names for "id" and "text", where they differ.
        threads: By default, the cores that the process may use, at most 8.

    Returns:
        For each sentence, each candidate's maximised value: in a list, or by key if the sentences have keys.

    Example:
        >>> consensus_scores([["a b", "a c"]], "WER")
        [[0.75, 0.75]]
    """
    scored = _expected_utilities(
        hypotheses, metric, references, reference_weights, utilities, language, settings, aggregate, columns, threads
    )
    return _as_given([values.tolist() for values in scored.values], scored.keys, scored.given_keys)


class _Utilities(NamedTuple):
    keys: Keys
    given_keys: Mapping[Key, Any]
    texts: list[list[str]]  # each sentence's candidates
    values: list[Doubles]


def _expected_utilities(
    hypotheses: Hypotheses,
    metric: Metrics,
    references: Arrays | None = None,
    reference_weights: Arrays | None = None,
    utilities: Arrays | None = None,
    language: str = "",
    settings: str = "",
    aggregate: bool = False,
    columns: Mapping[str, str] | None = None,
    threads: int | None = None,
) -> _Utilities:
    parsed = parse_settings(settings, language)
    consensus = Consensus(objective_of(metric, parsed, SCORING._replace(run_keys=())), aggregate)
    lists = given_lists(hypotheses)
    given_keys: dict[Key, Any] = {}
    texts_of: dict[Key, list[str]] = defaultdict(list)
    with Workers(threads) as workers:
        for batch in _read(lists, Reranker.by_consensus(consensus), columns, workers, given_keys):
            batch_texts = batch.given_texts(np.arange(len(batch)))
            for place, text in zip(batch.sentence_ids.tolist(), batch_texts, strict=True):
                texts_of[batch.keys[place]].append(text)
        keys = Keys.of_lists(NAME, texts_of, are_names=lists.is_dictionary or None)
        ids = sorted(texts_of, key=keys.number)
        keys.check_complete(list(map(keys.number, ids)), 0, NAME)
        texts = [texts_of[id] for id in ids]

        def by_sentence(arrays: Arrays | None, name: str) -> list[Any]:
            if arrays is None:
                return [None] * len(ids)
            return in_sentence_order(arrays, name, ids, bool(keys.names))

        weights = by_sentence(reference_weights, "reference_weights")
        if utilities is None:
            values = _by_metric(consensus, texts, by_sentence(references, "references"), weights, workers)
        elif references is None:
            values = list(map(_by_matrix, texts, by_sentence(utilities, "utilities"), weights))
        else:
            raise InputError("give either references or utilities, whose columns stand for the references")
    return _Utilities(keys, given_keys, texts, values)


def _by_metric(
    consensus: Consensus, texts: list[list[str]], references: list[Any], weights: list[Any], workers: Workers
) -> list[Doubles]:
    """Returns each sentence's expected utilities under the metric.

    Pseudo-references join the candidates as further rivals, beside which the candidates weigh nothing.
    """
    lines = []
    shares = []
    for candidates, rivals, rival_weights in zip(texts, references, weights, strict=True):
        lines += candidates
        if rivals is None:
            shares.append(_shares(rival_weights, len(candidates)))
        else:
            rivals = [rivals] if isinstance(rivals, str) else list(rivals)
            lines += rivals
            shares.append(np.pad(_shares(rival_weights, len(rivals)), (len(candidates), 0)))
    offsets = np.cumsum([0, *map(len, shares)])
    # A decoder's stray byte makes a wrong word, as in a command.
    rows = Segments.of_texts(NAME, [str.encode(line, errors="replace").decode() for line in lines])
    column = np.concatenate(shares)[:, None]
    values = expected_scores(consensus.objective, rows, offsets, column, consensus.aggregate, workers)[:, 0]
    return [values[start : start + len(candidates)] for start, candidates in zip(offsets, texts, strict=False)]


def _by_matrix(candidates: list[str], utilities: ArrayLike, weights: ArrayLike | None) -> Doubles:
    matrix = finite(utilities, "utilities", 2)
    if len(matrix) != len(candidates):
        raise InputError(f"utilities has a matrix of {counted(len(matrix), 'row')} for {len(candidates)} candidates")
    values: Doubles = (matrix * _shares(weights, matrix.shape[1])).sum(axis=1)
    return values


def _shares(weights: ArrayLike | None, count: int) -> Doubles:
    values = np.ones(count) if weights is None else finite(weights, "reference_weights", 1)
    if len(values) != count or (values < 0).any() or not values.any():
        raise InputError("each sentence needs pseudo-references, and a weight of 0 or more for each, not all of them 0")
    shares: Doubles = values / values.sum()
    return shares


def _read(
    lists: GivenLists,
    reranker: Reranker,
    columns: Mapping[str, str] | None,
    workers: Workers,
    given_keys: dict[Key, Any],
) -> Iterator[Candidates]:
    """Yields the batches that the reranker needs. `given_keys` gains each key as the caller has it."""
    options = lists.options(reranker.reading(ListOptions(reading_of(columns=columns))))
    for batch in lists.read(options, workers):
        given_keys.update(zip(batch.by_name().keys, batch.given_keys(), strict=True))
        yield batch


def _best_of(
    lists: GivenLists, reranker: Reranker, columns: Mapping[str, str] | None, threads: int | None
) -> list[str] | dict[Any, str]:
    if lists.is_dictionary:
        reranker = replace(reranker, layout=replace(reranker.layout, keyed=True))
    given_keys: dict[Key, Any] = {}
    with Workers(threads) as workers:
        batches = _read(lists, reranker, columns, workers, given_keys)
        keys, best = reranker.choose(batches, NAME, workers)
    return _as_given([choice.text for (choice,) in best], keys, given_keys)


def _as_given(items: list[Item], keys: Keys, given_keys: Mapping[Key, Any]) -> list[Item] | dict[Any, Item]:
    """Returns the sentences' items under the caller's keys, or in a list if the sentences have no keys."""
    if not keys.names:
        return items
    return {given_keys[name]: item for name, item in zip(keys.names, items, strict=True)}
