"""Each candidate's expected score against its rivals: the other candidates of its sentence, and itself."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.corpus.references import References, check_has_words
from extractor.errors import InputError
from extractor.metrics.base import Metric, WordMetric
from extractor.metrics.edit_rivals import EditRivals
from extractor.metrics.ngram.chrf_rivals import ChrfRivals
from extractor.metrics.rivals import RivalKernel
from extractor.objective.objective import Objective
from extractor.objective.registry import metric_of
from extractor.parallel.threads import Workers
from extractor.text.segments import Segments
from extractor.text.style import WORDS

CHRF = ("CHRF", "CHRF++")
LEVENSHTEIN = ("WER", "CER")
LINES_PER_JOB = 2048  # enough to be worth a thread's while
PAIRS_PER_BATCH = 8192  # so that memory does not grow with the square of a sentence's candidates


def check_is_pairwise(objective: Objective, aggregate: bool) -> None:
    """Refuses an objective that cannot score one candidate against another."""
    for member in objective.members:
        reads_source = any(key.rpartition(".")[2] == "source" for key, _ in member.settings)
        if reads_source or not member.metric().compares_text:
            raise InputError(f"{member.label} needs more than two texts, so it cannot compare candidates")
        if aggregate and metric_of(member.label) not in CHRF:
            raise InputError(f"only {' and '.join(CHRF)} can aggregate their references, not {member.label}")


def expected_scores(
    objective: Objective, candidates: Segments, offsets: Offsets, shares: Doubles, aggregate: bool, workers: Workers
) -> Doubles:
    """Returns each candidate's expected score, with a column for each column of `shares`.

    A column of `shares` weighs each sentence's candidates as rivals, and sums to 1 over them. Sentence s has the
    candidates `offsets[s:s + 2]`.
    """
    check_is_pairwise(objective, aggregate)
    total = np.zeros_like(shares)
    for member, weight in zip(objective.members, objective.weights, strict=True):
        metric = member.metric()
        if isinstance(metric, WordMetric) and metric.compares_literally:
            new_kernel = partial(_fastest_kernel, metric_of(member.label), metric, aggregate)
            total += weight * _by_kernel(metric, new_kernel, candidates, offsets, shares, workers)
        else:
            total += weight * _pair_by_pair(metric, candidates, offsets, shares, workers)
    return total / sum(map(abs, objective.weights))


def _fastest_kernel(name: str, metric: WordMetric, aggregate: bool) -> RivalKernel:
    if name in CHRF:
        return ChrfRivals(metric, aggregate)
    return EditRivals(metric) if name in LEVENSHTEIN else RivalKernel(metric)


def _by_kernel(
    metric: WordMetric,
    new_kernel: Callable[[], RivalKernel],
    candidates: Segments,
    offsets: Offsets,
    shares: Doubles,
    workers: Workers,
) -> Doubles:
    assert metric.style
    text, line_offsets = candidates.styled(metric.style, metric.unit)
    metric.check_tokens(candidates, metric.style)
    if metric.unit == WORDS:
        check_has_words(text, metric.style, candidates.path)

    def job(sentences: tuple[int, int]) -> Doubles:
        rows = offsets[sentences[0] : sentences[1] + 1]
        first = rows[0]
        end = rows[-1]
        return new_kernel().expected(text, line_offsets[first:], rows - first, shares[first:end])

    job_starts = range(0, len(candidates), LINES_PER_JOB)
    cuts = np.unique(np.searchsorted(offsets, [*job_starts, len(candidates)]))
    return np.concatenate(list(workers.map(job, pairwise(cuts.tolist()))))


def _pair_by_pair(metric: Metric, candidates: Segments, offsets: Offsets, shares: Doubles, workers: Workers) -> Doubles:
    """Returns the expected scores under any metric, by preparing each candidate as a sentence's only reference."""
    lines = candidates.lines()
    texts = [line.decode(errors="replace") for line in lines]
    statistics_of = metric.prepare(References([(candidates.path, texts)]))

    def values_of(pairs: Offsets) -> tuple[Offsets, Doubles]:
        rows, rivals = pairs
        text = b"".join([lines[row] + b"\n" for row in rows.tolist()])
        batch = Segments(candidates.path, candidates.line_numbers[rows], rivals.astype(np.int32), text)
        return pairs, metric.scores(statistics_of(batch), of_sentences=True)

    expected = np.zeros_like(shares)
    for (rows, rivals), values in workers.map(values_of, _pairs(offsets)):
        np.add.at(expected, rows, shares[rivals] * values[:, None])
    return expected


def _pairs(offsets: Offsets) -> Iterator[Offsets]:
    """Yields arrays (2, pairs) of a candidate and its rival."""
    pending = []
    size = 0
    for start, end in pairwise(offsets.tolist()):
        for rival in range(start, end):
            pending.append(np.array([np.arange(start, end), np.full(end - start, rival)]))
            size += end - start
            if size >= PAIRS_PER_BATCH:
                yield np.hstack(pending)
                pending = []
                size = 0
    if pending:
        yield np.hstack(pending)
