"""Choosing among candidates from Python: by weights, or by consensus."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from extractor.arrays import Doubles, Offsets
from extractor.corpus.candidates import Candidates
from extractor.corpus.keys import Keys
from extractor.corpus.list_sentences import ListSentences
from extractor.errors import InputError, counted
from extractor.objective.resolve import SCORING
from extractor.parallel.threads import Workers
from extractor.readers.columns import ID, TEXT
from extractor.readers.list_options import ListOptions
from extractor.text.segments import Segments
from mert.api.candidates import NAME, Arrays, GivenLists, Hypotheses, finite, given_lists, in_sentence_order
from mert.api.objectives import Metrics, objective_of, parse_settings
from mert.api.texts import reading_of
from mert.api.tuning import Result, named_if_labelled, reranker_of
from mert.reranking.choosing import Choice, Details, no_details
from mert.reranking.consensus import Consensus
from mert.reranking.model import Reranker
from mert.reranking.records import fields_of, records_of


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
    lists, reranker = _lists_and_reranker(hypotheses, features, weights, columns)
    sentences, keys, choices = _choose(lists, reranker, columns, no_details, count=1)
    return sentences.as_given([best.text for (best,) in choices], keys)


def rerank_records(
    hypotheses: Hypotheses,
    features: Any = None,
    weights: "ArrayLike | Mapping[str, float] | Result | None" = None,
    *,
    top: int = 1,
    columns: Mapping[str, str] | None = None,
) -> list[dict[str, Any]]:
    """Returns each sentence's best candidates as whole rows, as `multimert rerank --output-format jsonl` does.

    Args:
        hypotheses: The candidates. This and all arguments but `top` are the same as those of `rerank`.
        top: How many candidates to return for each sentence, the best first.

    Returns:
        A dictionary for each chosen candidate. It has the sentence's `id`, the `text`, the candidate's other columns,
        its weighted sum `rerank_score`, and its `former_rank`, which counts from 1.

    Example:
        >>> rerank_records([["a b", "a b c"]], [[{"lm": -2}, {"lm": -1}]], {"lm": 2})
        [{'id': 0, 'text': 'a b c', 'lm': -1, 'rerank_score': -2.0, 'former_rank': 2}]
    """
    if top < 1:
        raise InputError("top must be 1 or more")
    lists, reranker = _lists_and_reranker(hypotheses, features, weights, columns)
    describe = partial(records_of, with_file=lists.has_several_files())
    _, keys, choices = _choose(lists, reranker, columns, describe, top)
    records = []
    for id, leaders in zip(keys.names or range(len(choices)), choices, strict=True):
        records += [{ID: id, TEXT: choice.text, **fields_of(choice)} for choice in leaders]
    return records


def _lists_and_reranker(
    hypotheses: Hypotheses, features: Any, weights: Any, columns: Mapping[str, str] | None
) -> tuple[GivenLists, Reranker]:
    if weights is None:  # a table has its own features, so the second argument is the weights
        weights = features
        features = None
    if weights is None:
        raise TypeError("reranking needs weights")
    lists = given_lists(hypotheses, features)
    weights = named_if_labelled(weights)
    feature_names: tuple[str, ...] = ()
    if not isinstance(weights, Mapping | Result):  # then they go by the order of the columns
        with Workers() as workers:
            options = lists.options(ListOptions(reading_of(columns=columns)))
            feature_names = next(iter(lists.read(options, workers))).feature_names
    return lists, reranker_of(weights, feature_names)


def _choose(
    lists: GivenLists,
    reranker: Reranker,
    columns: Mapping[str, str] | None,
    describe: Callable[[Candidates, Offsets], Iterable[Details]],
    count: int,
) -> tuple[ListSentences, Keys, list[list[Choice[Details]]]]:
    """Returns the sentences, their keys, and in that order each one's `count` best candidates."""
    sentences = ListSentences(NAME, has_keys=lists.is_dictionary or reranker.layout.keyed)
    with Workers() as workers:
        batches = sentences.numbered(_read(lists, reranker, columns, workers))
        choices = reranker.choose(batches, workers, describe, count)
    keys, numbers = sentences.in_order()
    return sentences, keys, [choices[number] for number in numbers]


def mbr(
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
) -> list[str] | dict[Any, str]:
    """Picks each sentence's candidate with the highest expected utility: minimum Bayes risk decoding.

    Args:
        hypotheses: The candidates, as for `consensus_scores`.
        metric: The utility: a metric, a weighted mean of metrics, or a function.
        references: Each sentence's pseudo-references. This and the other keywords are those of `consensus_scores`.

    Returns:
        One candidate for each sentence: in a list, or by key if the sentences have keys.

    Example:
        >>> mbr([["a b c", "a b d", "x b d"]], "WER")
        ['a b d']
    """
    scored = _expected_utilities(
        hypotheses, metric, references, reference_weights, utilities, language, settings, aggregate, columns, threads
    )
    best = []
    for texts, values in zip(scored.texts, scored.values, strict=True):
        # As 32-bit floats, like every feature, so that the first of equals wins whatever the order of their sums
        best.append(texts[values.astype(np.float32).argmax()])
    return scored.sentences.as_given(best, scored.keys)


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
    return scored.sentences.as_given([values.tolist() for values in scored.values], scored.keys)


class _Utilities(NamedTuple):
    sentences: ListSentences
    keys: Keys
    texts: list[list[str]]  # each sentence's candidates
    values: list[Doubles]


def _expected_utilities(
    hypotheses: Hypotheses,
    metric: Metrics,
    references: Arrays | None,
    reference_weights: Arrays | None,
    utilities: Arrays | None,
    language: str,
    settings: str,
    aggregate: bool,
    columns: Mapping[str, str] | None,
    threads: int | None,
) -> _Utilities:
    parsed = parse_settings(settings, language)
    consensus = Consensus(objective_of(metric, parsed, SCORING._replace(run_keys=())), aggregate)
    lists = given_lists(hypotheses)
    sentences = ListSentences(NAME, has_keys=lists.is_dictionary, takes_gaps=True)
    with Workers(threads) as workers:
        texts_of: dict[int, list[str]] = defaultdict(list)
        for batch in sentences.numbered(_read(lists, Reranker.by_consensus(consensus), columns, workers)):
            for number, text in zip(batch.sentence_ids.tolist(), batch.given_texts(np.arange(len(batch))), strict=True):
                texts_of[number].append(text)
        keys, numbers = sentences.in_order()
        texts = [texts_of[number] for number in numbers]

        def by_sentence(arrays: Arrays | None, name: str) -> list[Any]:
            if arrays is None:
                return [None] * len(texts)
            return in_sentence_order(arrays, name, keys.names or range(len(texts)), bool(keys.names))

        weights = by_sentence(reference_weights, "reference_weights")
        if utilities is None:
            values = _by_metric(consensus, texts, by_sentence(references, "references"), weights, workers)
        elif references is None:
            values = list(map(_by_matrix, texts, by_sentence(utilities, "utilities"), weights))
        else:
            raise InputError("give either references or utilities, whose columns stand for the references")
    return _Utilities(sentences, keys, texts, values)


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
    sizes = list(map(len, shares))
    # A decoder's stray byte makes a wrong word, as in a command.
    rows = Segments.of_texts(NAME, [str.encode(line, errors="replace").decode() for line in lines])
    rows.sentence_ids = np.repeat(np.arange(len(texts), dtype=np.int32), sizes)
    values = consensus.values([rows], np.concatenate(shares)[:, None], workers)[:, 0]
    by_sentence = np.split(values, np.cumsum(sizes[:-1]))
    return [of_rows[: len(candidates)] for of_rows, candidates in zip(by_sentence, texts, strict=True)]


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
    lists: GivenLists, reranker: Reranker, columns: Mapping[str, str] | None, workers: Workers
) -> Iterable[Candidates]:
    """Returns the batches that the reranker needs."""
    return lists.read(lists.options(reranker.reading(ListOptions(reading_of(columns=columns)))), workers)
