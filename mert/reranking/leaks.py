"""Refuses a column that was computed from the references. It would win the tuning, and new text cannot have it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.objective.objective import Objective
from extractor.objective.resolve import SCORING, resolve_objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.readers.candidates import Candidates
from extractor.scoring import Scorer
from extractor.text.references import References

METRIC_WORD = re.compile(
    r"(sent|sentence|sacre|s)?(wer|cer|ter|bleu|gleu|chrf(pp)?|x?comet|bleurt|meteor|rouge[lw]?|ribes|bertscore|metricx)"
    r"(score|rate)?|errors|oracle"
)
WITHOUT_REFERENCES = {"qe", "kiwi", "mbr", "consensus", "expected", "predicted"}
USUAL_METRICS = "WER,BLEU,CHRF"  # a leak may come from another metric than the objective's
# Kendall's tau with a metric, within sentences. The best honest feature that we know, ESPnet's score, has 0.57.
MAX_AGREEMENT, LEAST_SENTENCES = 0.75, 50
SAMPLE_SENTENCES, ROWS_PER_SENTENCE = 300, 8


class LeakCheck:
    """Judges the dense features by their names, and by how they order a sample of the candidates.

    Args:
        vouched_for: The features that the user has named, which are not judged.
    """

    def __init__(self, vouched_for: Collection[str]) -> None:
        self._vouched_for = vouched_for
        self._sample, self._sampled = list[Candidates](), Counter[int]()

    def sampled(self, batches: Iterable[Candidates]) -> Iterator[Candidates]:
        for batch in batches:
            if not self._sample:
                self._check_names(batch)
            rows = []
            for sentence in np.unique(batch.sentence_ids).tolist():
                if sentence in self._sampled or len(self._sampled) < SAMPLE_SENTENCES:
                    own = np.flatnonzero(batch.sentence_ids == sentence)[: ROWS_PER_SENTENCE - self._sampled[sentence]]
                    self._sampled[sentence] += len(own)
                    rows += own.tolist()
            if rows:
                self._sample.append(
                    Candidates.of(batch.take(np.array(rows)), batch.feature_names, batch.features[rows])
                )
            yield batch

    def check_order(self, objective: Objective, references: References, workers: Workers) -> None:
        """After `sampled`. Of the objective's members, it tries those that are quick."""
        if len(self._sampled) < LEAST_SENTENCES:
            return
        usual = resolve_objective(USUAL_METRICS, Settings.implied(case="false"), SCORING).members
        for member in [*usual, *(own for own in objective.members if own.metric().compares_literally)]:
            metric = member.metric()
            try:
                pool = Pool.gather(Scorer(metric, references, workers).rows_of(self._sample))
            except InputError:  # the text does not suit this metric
                continue
            for name, agreement in _agreements(pool, metric.scores(pool.statistics, of_sentences=True)):
                if abs(agreement) > MAX_AGREEMENT and name not in self._vouched_for:
                    cause = (
                        f"orders the candidates almost as {member.label} on the references does (tau {agreement:.2f})"
                    )
                    raise _refusal(name, cause, self._sample[0].path)

    def _check_names(self, batch: Candidates) -> None:
        for name in batch.feature_names:
            words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower()))
            if (
                any(map(METRIC_WORD.fullmatch, words))
                and not words & WITHOUT_REFERENCES
                and name not in self._vouched_for
            ):
                raise _refusal(name, "is named like a metric on the references", batch.path)


def _agreements(pool: Pool, values: Doubles) -> Iterator[tuple[str, float]]:
    """Each feature's tau, over the pairs of one sentence's candidates whose values differ. Too few give nothing."""
    sentence_of_row = pool.as_rows().sentence_ids
    first = np.repeat(np.arange(pool.row_count), ROWS_PER_SENTENCE - 1)
    second = first + np.tile(np.arange(1, ROWS_PER_SENTENCE), pool.row_count)
    first, second = first[second < pool.row_count], second[second < pool.row_count]
    counts = (sentence_of_row[first] == sentence_of_row[second]) & (values[first] != values[second])
    first, second = first[counts], second[counts]
    if len(np.unique(sentence_of_row[first])) >= LEAST_SENTENCES:
        order = np.sign(values[first] - values[second])
        for name, column in zip(pool.feature_names, pool.features.T, strict=True):
            yield name, float((order * np.sign(column[first].astype(np.float64) - column[second])).mean())


def _refusal(name: str, cause: str, path: str) -> InputError:
    mend = f"leave it out with --exclude {name}, or if new text will have it too, name it in --features"
    return InputError(f"the feature {name} {cause}; {mend}", path)
