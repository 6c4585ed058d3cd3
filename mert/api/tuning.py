"""Tuning and reranking from Python."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from extractor.arrays import Doubles
from extractor.corpus.candidates import spelt_as_in
from extractor.corpus.references import References
from extractor.errors import InputError, counted
from extractor.io.outputs import write_text
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers, default_threads
from extractor.readers.columns import REFERENCE, SOURCE
from extractor.readers.formats.memory import is_series
from extractor.readers.joined_lists import JoinedLists
from extractor.readers.list_options import ListOptions
from extractor.text.reading import Reading
from mert.api.candidates import GIVEN_SCORES, NAME, Arrays, Hypotheses, finite, given_lists
from mert.api.objectives import Metrics, check_scores_fit, objectives_of, parse_settings
from mert.api.texts import Path, ReferenceTexts, Texts, labels_of, reading_of, references_of
from mert.optimize.base import Outcome, evaluate
from mert.optimize.oracle import oracle_totals
from mert.reporting.tables import Table, as_html, as_text
from mert.reranking.model import Reranker
from mert.tuning import pipeline
from mert.tuning.pool_builder import ScoredLists, build_scored_lists
from mert.tuning.report import Report, score_table, weight_table
from mert.tuning.spec import DEFAULT_METRIC, TuningSpec
from mert.weights import Weights

RULES = TuningSpec.rules._replace(run_keys=("empty", "regtype", "regwin"))  # files have arguments of their own


@dataclass(frozen=True, repr=False)
class Result:
    """Holds weights and their scores. Scores are the maximised values, such as BLEU in 0..1 and 1 - TER.

    It shows itself as the tables that `multimert tune` prints, which have the figures as people quote them.

    Attributes:
        weights: One for each dense feature, in the order of the columns.
        score: The objective's value on the candidates that these weights pick.
        member_scores: The value of each of its metrics, by name.
        held_out: The objective when each sentence is ranked by weights that were tuned without its fold. None for a
            single sentence, and for another optimiser than the default without `folds`.
        gain_interval: The 95% interval of `held_out` less the value of each sentence's first candidate, or of the
            best single feature if that is higher.
    """

    weights: Doubles
    score: float
    member_scores: dict[str, float]
    _reranker: Reranker
    held_out: float | None = None
    gain_interval: tuple[float, float] | None = None
    _score_table: Table = ()  # empty for weights from a file

    def __repr__(self) -> str:
        return "\n".join(map(as_text, self._tables())).rstrip("\n")

    def _repr_html_(self) -> str:
        return "".join(map(as_html, self._tables()))

    def _tables(self) -> list[Table]:
        return [table for table in (self._score_table, weight_table(self._reranker)) if table]

    @property
    def named_weights(self) -> dict[str, float]:
        """Returns the weights by feature, the sparse ones too. The columns of an array are named "0", "1", ..."""
        return {**self._reranker.weights, **self._reranker.sparse_weights}

    def save(self, path: Path) -> None:
        """Writes a weights.json, for `load_weights` and `multimert rerank`.

        Args:
            path: The file.
        """
        write_text(os.fspath(path), self._reranker.to_json())


def load_weights(path: Path) -> Result:
    """Reads a weights.json.

    Args:
        path: The file, from `Result.save` or `multimert tune`.

    Returns:
        Its weights and their score in tuning, without `member_scores`.

    Example:
        >>> tune([["we live", "we leave"]], [[[-2], [-1]]], ["we leave"], "WER").save("weights.json")
        >>> load_weights("weights.json").weights.tolist()
        [1.0]
    """
    reranker = Reranker.read(os.fspath(path))
    weights = np.array(list(reranker.weights.values()))
    score = reranker.tuning.get("score")
    return Result(weights, score if isinstance(score, float) else math.nan, {}, reranker)


@dataclass(frozen=True)
class CandidatePool:
    """Holds candidates with their statistics; see `build_pool`. Build it once to tune or try weights many times."""

    _spec: TuningSpec
    _lists: ScoredLists

    @property
    def feature_names(self) -> list[str]:
        """Returns the dense features, in the order of a Result's `weights`."""
        return list(self._lists.pool.feature_names)

    def tune(
        self,
        *,
        optimizer: str | None = None,
        seed: int = TuningSpec.seed,
        restarts: int | None = None,
        fixed: Mapping[Any, float] | None = None,
        folds: int | None = None,
        threads: int | None = None,
    ) -> Result:
        """Finds the weights whose best candidates score highest.

        Args:
            optimizer: The default, "validated", is minimum risk training that is pulled towards its start, or a
                regression where that does better. Or "steady", "mert", "pro" or "mira".
            seed: One seed gives one result, on any number of threads.
            restarts: Random restarts of "steady" (60) and "mert" (20). The others make none.
            fixed: Weights to hold, by feature name or column. Without any, the weights have L1 norm 1, or are all 0
                to keep an order of the candidates that no weights give.
            folds: The number of folds in the cross-validation: by default 5 for "validated", and none for the others.
            threads: By default the cores that the process may use, at most 8.

        Returns:
            The weights, with their scores on this pool.
        """
        names = dict(enumerate(self.feature_names))
        held = {}
        for feature, weight in (fixed or {}).items():
            name = names.get(feature, str(feature))  # a column's number, or a feature's name
            held[name] = float(finite(weight, "fixed", 0))
        spec = replace(
            self._spec,
            optimiser=TuningSpec.optimiser if optimizer is None else optimizer,
            seed=seed,
            restarts=restarts,
            fixed=held,
            folds=folds,
            threads=default_threads() if threads is None else threads,
        )
        best = pipeline.tune(spec, self._lists)
        report = Report(spec, self._lists, best)
        result = self._result(spec, best, report.table())
        if best.held_out is None:
            return result
        held_out = spec.objective.metric().score(best.held_out.sum(axis=0))
        return replace(result, held_out=held_out, gain_interval=report.gain_interval(best.held_out))

    def evaluate(self, weights: "ArrayLike | Mapping[str, float] | Result") -> Result:
        """Scores given weights.

        Args:
            weights: A Result, a dictionary by feature name, or one for each feature column.

        Returns:
            Those weights, with their scores on this pool.
        """
        pool = self._lists.pool
        reranker = reranker_of(weights, self.feature_names)
        named = {spelt_as_in(pool.feature_names, name): weight for name, weight in reranker.weights.items() if weight}
        if unknown := sorted(named.keys() - {*pool.feature_names, *pool.sparse.names}):
            raise InputError(f"there is no feature {unknown[0]}; the features are {', '.join(pool.feature_names)}")
        named |= reranker.sparse_weights
        dense = np.array([named.get(name, 0.0) for name in pool.feature_names])
        vector = Weights(dense, named).as_vector(pool.sparse.names)
        outcome = evaluate(pool, self._spec.objective.metric(), vector)
        return self._result(self._spec, outcome, score_table(self._spec.objective, outcome.totals))

    def first(self) -> float:
        """Returns the objective's value on each sentence's first candidate: the score without tuning."""
        return self._spec.objective.metric().score(self._lists.first_statistics.sum(axis=0))

    def oracle(self) -> float:
        """Returns the best value that the candidates allow, by a greedy search unless the metric is a rate or mean."""
        metric = self._spec.objective.metric()
        return metric.score(oracle_totals(self._lists.pool, metric))

    def _result(self, spec: TuningSpec, outcome: Outcome, table: Table) -> Result:
        objective = spec.objective
        dense = outcome.weights[: len(self.feature_names)]
        scores = dict(zip(objective.labels, objective.metric().member_scores(outcome.totals), strict=True))
        reranker = pipeline.tuned_reranker(spec, self._lists, outcome)
        return Result(dense, outcome.score, scores, reranker, _score_table=table)


def build_pool(
    hypotheses: Hypotheses,
    features: Arrays | None = None,
    references: ReferenceTexts | str | None = None,
    metric: Metrics = DEFAULT_METRIC,
    *,
    language: str = "",
    settings: str = "",
    scores: Arrays | str | None = None,
    sources: Texts | str | None = None,
    documents: Texts | str | None = None,
    columns: Mapping[str, str] | None = None,
    exclude: Sequence[str] = (),
    keep: Sequence[str] = (),
    add_length: bool = False,
    per_length: Sequence[str] = (),
    length_unit: str = TuningSpec.length_unit,
    consensus: Metrics | None = None,
    aggregate: bool = False,
    lexical: bool = False,
    threads: int | None = None,
) -> CandidatePool:
    """Scores every candidate, once for any number of tunings.

    Args:
        hypotheses: Each sentence's candidates as raw text, in a list or in a dictionary by key. Or a table with a row
            for each candidate: a data frame, a list of dictionaries, or what `read_list` returns.
        features: For each sentence, an array with a row for each candidate, or a dictionary by name for each. For a
            table, the names of the columns to use; by default all that hold numbers.
        references: Each sentence's reference or a list of them, in a list or by key; or a table's column; or what
            `read_references` returns. EXTERNAL needs none.
        metric: A metric, or a weighted mean as in "BLEU:2,TER:1". Or a function of a text and its references, whose
            mean is maximised; or a dictionary of metrics and functions with their weights.
        language: Such as "en-zh" or "zh". It picks each metric's tokeniser as sacrebleu does, and sets `lang`.
        settings: As in "case:false,BLEU.tokenize:intl". The defaults are sacrebleu's.
        scores: For the metric EXTERNAL: for each sentence, a number for each candidate; or a table's column.
        sources: For a metric that reads them: each sentence's source, in a list or by key; or a table's column.
        documents: Each sentence's document, in a list or by key; or a table's column. Folds and intervals then draw
            whole documents.
        columns: A table's names for "id" and "text", where they differ.
        exclude: A table's columns that are no features.
        keep: Columns to use although they look like metrics on the references.
        add_length: Whether a candidate's length is one more feature.
        per_length: Features to divide by that length.
        length_unit: "words" or "characters".
        consensus: A metric under which each candidate's expected score against its rivals gives two more features.
        aggregate: Whether that metric compares with the rivals' mean n-gram counts, as in `mbr`.
        lexical: Whether to add a feature that learns which words the references prefer.
        threads: By default the cores that the process may use, at most 8.

    Returns:
        The pool, which threads may share.

    Raises:
        InputError: For a bad value, such as a setting that no metric reads, or a column that leaks the references.

    Example:
        >>> pool = build_pool([["we live", "we leave"]], [[[-2], [-1]]], ["we leave"], "WER")
        >>> pool.first(), pool.oracle()
        (0.5, 1.0)
    """
    if isinstance(features, References):
        raise TypeError("the second argument is for features; pass the references as references=...")
    candidates = given_lists(hypotheses, features, scores)
    named = dict(columns or {})
    chosen = None
    if candidates.is_table:
        names_features = features is None or all(isinstance(name, str) for name in features)
        if not names_features or not isinstance(scores, str | None):
            raise TypeError("beside a table, features and scores are names of its columns")
        chosen = None if features is None else _names(features)
        if isinstance(references, str):
            named[REFERENCE] = references
            references = None
        if isinstance(sources, str):
            named[SOURCE] = sources
            sources = None
    if not candidates.has_named_features:
        chosen = candidates.column_numbers()
    given = candidates.options(ListOptions(reading_of(columns=named)))

    parsed = parse_settings(settings, language, has_sources=sources is not None or SOURCE in given.columns)
    if scores is not None:
        parsed += Settings.implied(field=scores if isinstance(scores, str) else GIVEN_SCORES)
    objective, *of_consensus = objectives_of([metric, consensus] if consensus else [metric], parsed, RULES)
    check_scores_fit(objective, scores is not None)
    spec = TuningSpec(
        objective,
        parsed,
        features=chosen,
        exclude=_names(exclude),
        keep=_names(keep),
        add_length=add_length,
        per_length=_names(per_length),
        length_unit=length_unit,
        consensus=of_consensus[0] if consensus else None,
        aggregate=aggregate,
        lexical=lexical,
        document_column=documents if isinstance(documents, str) else None,
    )

    def given_references(reading: Reading, _: Collection[str]) -> References:
        assert references is not None
        return references_of(references, None, reading)

    with Workers(threads) as workers:
        read = partial(candidates.read, workers=workers)
        lists = JoinedLists(NAME, read, spec.list_options(given), None if references is None else given_references)
        if sources is not None and lists.references:
            lists.references = references_of(lists.references, sources)
        scored = build_scored_lists(spec, lists, workers)
    if documents is not None and not spec.document_column:
        scored = scored.with_documents(labels_of(documents, "documents", lists.keys, scored.sentence_count))
    return CandidatePool(spec, scored)


def tune(
    hypotheses: Hypotheses,
    features: Arrays | None = None,
    references: ReferenceTexts | str | None = None,
    metric: Metrics = DEFAULT_METRIC,
    *,
    optimizer: str | None = None,
    seed: int = TuningSpec.seed,
    restarts: int | None = None,
    fixed: Mapping[Any, float] | None = None,
    folds: int | None = None,
    threads: int | None = None,
    **pool_options: Any,
) -> Result:
    """Finds the weights whose best candidates score highest: `build_pool`, and then its `tune`.

    Args:
        hypotheses: Each sentence's candidates, or a table of them, as for `build_pool`.
        features: Each sentence's array of features, or a table's column names, as for `build_pool`.
        references: Each sentence's reference or a list of them, as for `build_pool`.
        metric: A metric, a weighted mean as in "BLEU:2,TER:1", or a function.
        optimizer: The optimiser's name. This and the next five arguments are those of `CandidatePool.tune`.
        pool_options: The other keywords of `build_pool`, such as `settings`.

    Returns:
        The weights, with their scores on these sentences.

    Example:
        >>> tune([["a b", "a b c"]], [[[-1, 2], [-2, 3]]], ["a b c"], "WER").score
        1.0
    """
    pool = build_pool(hypotheses, features, references, metric, threads=threads, **pool_options)
    return pool.tune(optimizer=optimizer, seed=seed, restarts=restarts, fixed=fixed, folds=folds, threads=threads)


def reranker_of(weights: "ArrayLike | Mapping[str, float] | Result", names: Sequence[str]) -> Reranker:
    """Returns the reranker that the argument `weights` stands for. `names` are those of an array's items."""
    if isinstance(weights, str | os.PathLike):
        raise TypeError("weights must hold the weights; for a file, pass mert.load_weights(path)")
    weights = named_if_labelled(weights)
    if isinstance(weights, Result):
        return weights._reranker
    if isinstance(weights, Mapping):
        named = {str(name): float(finite(weight, "weights", 0)) for name, weight in weights.items()}
        return Reranker.by_hand(named)
    vector = finite(weights, "weights", 1)
    if len(vector) != len(names):
        cause = f"got {counted(len(vector), 'weight')} for {counted(len(names), 'feature')}"
        if len(vector) > len(names):
            cause += "; if tuning derived some, pass its whole Result"
        raise InputError(cause)
    return Reranker(dict(zip(names, vector.tolist(), strict=True)))


def named_if_labelled(weights: Any) -> Any:
    """Returns a pandas Series as a dictionary, unless its labels count from 0. Anything else stays as it is."""
    if not is_series(weights):
        return weights
    counts_from_zero = list(weights.index) == list(range(len(weights)))
    return weights if counts_from_zero else dict(weights.items())


def _names(names: Any) -> list[str]:
    return [names] if isinstance(names, str) else list(map(str, names))
