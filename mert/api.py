"""The Python API: lists of strings and arrays in, numbers out. It prints nothing, and threads may call it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from extractor.arrays import Doubles, Floats, Offsets
from extractor.errors import InputError, counted
from extractor.io.values import LARGEST_FLOAT32
from extractor.native.workers import Workers, default_threads
from extractor.objective.objective import Objective
from extractor.objective.resolve import TUNING, Rules, resolve_objective
from extractor.objective.words import Settings
from extractor.pool import Pool
from extractor.readers.candidates import Candidates
from extractor.readers.entries import ENTRIES_PER_BATCH, encode_line
from extractor.readers.precision import Rounding
from extractor.readers.text_files import in_batches
from extractor.scoring import Scorer
from extractor.sparse import SparseRows
from extractor.text.references import References
from extractor.text.segments import Field, Segments
from mert.optimize.base import Outcome, evaluate
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.ranking import FeatureMatrix
from mert.reranking.tuning import DEFAULT_OPTIMISER, Tuner

Texts: TypeAlias = Sequence[Sequence[str]]  # for each sentence, its candidates
Arrays: TypeAlias = Sequence[ArrayLike] | np.ndarray  # for each sentence, an array with a row for each candidate
ReferenceTexts: TypeAlias = Sequence[str | Sequence[str]]  # for each sentence, its reference or references
GIVEN_SCORES = "scores"


@dataclass(frozen=True)
class Result:
    """Weights, and how good they are. Scores are the maximised values, such as BLEU in 0..1 and 1 - TER.

    Attributes:
        weights: One for each feature column.
        score: The objective's value on the candidates that these weights pick.
        member_scores: The value of each of its metrics, by name.
    """

    weights: Doubles
    score: float
    member_scores: dict[str, float]


@dataclass(frozen=True)
class CandidatePool:
    """Candidates with their statistics, from `build_pool`. Build it once to tune or try weights many times."""

    _pool: Pool
    _objective: Objective
    _smoothing: Smoothing

    def tune(
        self,
        *,
        optimizer: str = DEFAULT_OPTIMISER,
        seed: int = 1,
        restarts: int | None = None,
        fixed: Mapping[int, float] | None = None,
        threads: int | None = None,
    ) -> Result:
        """Finds the weights whose best candidates score highest.

        Args:
            optimizer: "steady", "mert", "pro" or "mira".
            seed: One seed gives one result, on any number of threads.
            restarts: Random restarts of "steady" (60) and "mert" (20).
            fixed: Weights to hold, by feature column. Without any, the weights have L1 norm 1.
            threads: By default the cores that the process may use, at most 8.

        Returns:
            The weights, with their scores on this pool.
        """
        held = {str(column): float(_finite(weight, "fixed", 0)) for column, weight in (fixed or {}).items()}
        threads = default_threads() if threads is None else threads
        tuner = Tuner(optimizer, seed, restarts, held, threads, self._smoothing)
        return self._result(tuner.tune(self._pool, self._objective.metric()))

    def evaluate(self, weights: ArrayLike) -> Result:
        """Scores given weights.

        Args:
            weights: One for each feature column.

        Returns:
            Those weights, with their scores on this pool.
        """
        vector = _weights(weights, len(self._pool.feature_names))
        return self._result(evaluate(self._pool, self._objective.metric(), vector))

    def _result(self, outcome: Outcome) -> Result:
        scores = self._objective.metric().member_scores(outcome.totals)
        return Result(outcome.weights, outcome.score, dict(zip(self._objective.labels, scores, strict=True)))


def build_pool(
    hypotheses: Texts,
    features: Arrays,
    references: ReferenceTexts | None = None,
    metric: str = "BLEU",
    *,
    settings: str = "",
    scores: Arrays | None = None,
    threads: int | None = None,
) -> CandidatePool:
    """Scores every candidate, once for any number of tunings.

    Args:
        hypotheses: For each sentence, its candidates as raw text.
        features: For each sentence, an array with a row of features for each candidate.
        references: For each sentence, its reference or a list of them. EXTERNAL needs none.
        metric: A metric or a weighted mean of several, as in "BLEU:2,TER:1".
        settings: As in "case:false,BLEU.tokenize:intl". The defaults are sacrebleu's.
        scores: For the metric EXTERNAL: for each sentence, a number for each candidate.
        threads: By default the cores that the process may use, at most 8.

    Returns:
        The pool, which threads may share.

    Raises:
        InputError: For a bad value, such as a setting that no metric reads.
    """
    parsed = Settings.parse(settings) + (Settings() if scores is None else Settings.implied(field=GIVEN_SCORES))
    objective = _objective(metric, parsed, TUNING._replace(run_keys=("regtype", "regwin")), scores is not None)
    offsets = _offsets(hypotheses)
    matrix = _feature_matrix(features, offsets)
    given = None if scores is None else _stacked(scores, offsets, GIVEN_SCORES, 1).astype(np.float32)
    with Workers(default_threads() if threads is None else threads) as workers:
        scorer = Scorer(objective.metric(), _references(references, len(hypotheses)), workers)
        pool = Pool.gather(scorer.rows_of(_batches(hypotheses, offsets, matrix, given)))
    return CandidatePool(pool, objective, Smoothing(*parsed.smoothing))


def tune(
    hypotheses: Texts,
    features: Arrays,
    references: ReferenceTexts | None = None,
    metric: str = "BLEU",
    *,
    settings: str = "",
    scores: Arrays | None = None,
    optimizer: str = DEFAULT_OPTIMISER,
    seed: int = 1,
    restarts: int | None = None,
    fixed: Mapping[int, float] | None = None,
    threads: int | None = None,
) -> Result:
    """Finds the weights whose best candidates score highest: `build_pool`, and then its `tune`.

    Args:
        hypotheses: For each sentence, its candidates as raw text.
        features: For each sentence, an array with a row of features for each candidate.
        references: For each sentence, its reference or a list of them. EXTERNAL needs none.
        metric: A metric or a weighted mean of several, as in "BLEU:2,TER:1".
        settings: As in "case:false,BLEU.tokenize:intl". The defaults are sacrebleu's.
        scores: For the metric EXTERNAL: for each sentence, a number for each candidate.
        optimizer: "steady", "mert", "pro" or "mira".
        seed: One seed gives one result, on any number of threads.
        restarts: Random restarts of "steady" (60) and "mert" (20).
        fixed: Weights to hold, by feature column. Without any, the weights have L1 norm 1.
        threads: By default the cores that the process may use, at most 8.

    Returns:
        The weights, with their scores on these sentences.

    Example:
        >>> tune([["a b", "a b c"]], [[[-1, 2], [-2, 3]]], ["a b c"], "WER").score
        1.0
    """
    pool = build_pool(hypotheses, features, references, metric, settings=settings, scores=scores, threads=threads)
    return pool.tune(optimizer=optimizer, seed=seed, restarts=restarts, fixed=fixed, threads=threads)


def rerank(hypotheses: Texts, features: Arrays, weights: ArrayLike) -> list[str]:
    """Picks each sentence's candidate with the highest weighted sum; of equals the first.

    Args:
        hypotheses: For each sentence, its candidates.
        features: For each sentence, an array with a row of features for each candidate.
        weights: One for each feature column.

    Returns:
        One candidate for each sentence.

    Example:
        >>> rerank([["a b", "a b c"]], [[[-1, 2], [-2, 3]]], [1, 2])
        ['a b c']
    """
    offsets = _offsets(hypotheses)
    matrix = _feature_matrix(features, offsets)
    rows = FeatureMatrix(matrix, SparseRows.empty(len(matrix))).best_rows(offsets, _weights(weights, matrix.shape[1]))
    return [list(texts)[row] for texts, row in zip(hypotheses, (rows - offsets[:-1]).tolist(), strict=True)]


def score(
    translations: Sequence[str], references: ReferenceTexts, metric: str = "BLEU", *, settings: str = ""
) -> float:
    """Scores a corpus.

    Args:
        translations: One for each sentence, as raw text.
        references: For each sentence, its reference or a list of them.
        metric: A metric or a weighted mean of several, as in "BLEU:2,TER:1".
        settings: As in "case:false,BLEU.tokenize:intl". The defaults are sacrebleu's.

    Returns:
        The maximised value, such as BLEU in 0..1 or 1 - TER.

    Example:
        >>> score(["a b c x"], ["a b c d"], "WER")
        0.75
    """
    merge = _objective(metric, Settings.parse(settings), TUNING._replace(run_keys=()), has_scores=False).metric()
    batches = in_batches("translations", list(map(encode_line, _strings(translations, "translations"))))
    with Workers() as workers:
        statistics = Scorer(merge, _references(references, len(translations)), workers).by_sentence(batches)
    return merge.score(statistics.sum(axis=0, dtype=np.float64))


def _objective(metric: str, settings: Settings, rules: Rules, has_scores: bool) -> Objective:
    objective = resolve_objective(metric, settings, rules)
    keys = {key.rpartition(".")[2] for member in objective.members for key, _ in member.settings}
    if ("field" in keys) != has_scores:
        raise InputError("the metric EXTERNAL and the argument `scores` go together")
    return objective


def _strings(texts: Sequence[str], name: str) -> list[str]:
    if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
        raise TypeError(f"{name} must be a list of strings")
    if not len(texts):
        raise InputError(f"{name} is empty")
    return list(texts)


def _offsets(hypotheses: Texts) -> Offsets:
    if not len(hypotheses):
        raise InputError("hypotheses is empty")
    return np.cumsum([0, *(len(_strings(texts, f"hypotheses[{at}]")) for at, texts in enumerate(hypotheses))])


def _finite(values: ArrayLike, name: str, dimensions: int) -> Doubles:
    try:
        array = np.asarray(values, np.float64)
    except ValueError:
        raise InputError(f"{name} is not an array of numbers") from None
    if array.ndim != dimensions or not array.size:
        needs = f"{counted(dimensions, 'dimension')} and a value"
        raise InputError(f"{name} has the shape {array.shape}, but needs {needs}")
    if not (np.abs(array) <= LARGEST_FLOAT32).all():
        raise InputError(f"{name} holds a value that is not a finite 32-bit float")
    return array


def _stacked(arrays: Arrays, offsets: Offsets, name: str, dimensions: int) -> Doubles:
    if len(arrays) != len(offsets) - 1:
        raise InputError(f"{name} has {counted(len(arrays), 'sentence')}, but hypotheses has {len(offsets) - 1}")
    parts = [_finite(array, f"{name}[{at}]", dimensions) for at, array in enumerate(arrays)]
    for at, (part, rows) in enumerate(zip(parts, np.diff(offsets).tolist(), strict=True)):
        if part.shape != (expected := (rows, *parts[0].shape[1:])):
            raise InputError(f"{name}[{at}] has the shape {part.shape}, but needs {expected}")
    return np.ascontiguousarray(np.concatenate(parts))


def _feature_matrix(features: Arrays, offsets: Offsets) -> Floats:
    values = _stacked(features, offsets, "features", 2)
    rounding = Rounding("features", [f"in column {column}" for column in range(values.shape[1])])
    matrix = rounding.rounded(values, np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets)))
    rounding.check()
    return matrix


def _weights(weights: ArrayLike, count: int) -> Doubles:
    if len(vector := _finite(weights, "weights", 1)) != count:
        raise InputError(f"got {counted(len(vector), 'weight')} for {counted(count, 'feature')}")
    return vector


def _references(references: ReferenceTexts | None, sentences: int) -> References | None:
    if references is None:
        return None
    if isinstance(references, str) or len(references) != sentences:
        raise InputError(f"references needs an item for each of the {sentences} sentences: a string, or a list of them")
    lists = [[own] if isinstance(own, str) else _strings(own, f"references[{at}]") for at, own in enumerate(references)]
    columns = ([text.replace("\n", " ") for text in column] for column in zip_longest(*lists, fillvalue=""))
    return References([("references", column) for column in columns])


def _batches(hypotheses: Texts, offsets: Offsets, features: Floats, scores: Floats | None) -> Iterator[Candidates]:
    lines = [encode_line(text) for texts in hypotheses for text in texts]
    ids = np.repeat(np.arange(len(hypotheses), dtype=np.int32), np.diff(offsets))
    names = tuple(map(str, range(features.shape[1])))
    for start in range(0, len(lines), ENTRIES_PER_BATCH):
        rows = slice(start, start + ENTRIES_PER_BATCH)
        batch = Candidates.of(Segments.of_lines("hypotheses", lines[rows], start), names, features[rows])
        fields = {} if scores is None else {Field(GIVEN_SCORES): scores[rows]}
        yield replace(batch, sentence_ids=ids[rows], fields=fields)
