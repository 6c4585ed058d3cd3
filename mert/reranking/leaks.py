"""Finds a *leak*: a column, or an order of the rows, that was computed from the references.

A leak would win any tuning, and new text cannot have it. The test asks whether an honest column could choose as well,
between two candidates or among them all. The best honest column that we know is ESPnet's score on LibriSpeech. Its tau
among the first candidates is 0.68. It misses the best candidate 0.22 times as often as chance does where one is
perfect, and 0.64 times as often elsewhere. The limits below leave room beyond those figures.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from extractor.arrays import Doubles, Offsets
from extractor.corpus.candidates import Candidates
from extractor.corpus.references import References
from extractor.errors import InputError, option
from extractor.objective.objective import Member, Objective
from extractor.objective.resolve import SCORING, resolve_objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.pool import Pool
from extractor.scoring import Scorer

METRIC_WORD = re.compile(
    r"(sent|sentence|sacre|s)?(wer|cer|ter|bleu|gleu|chrf(pp)?|x?comet|bleurt|meteor|rouge[lw]?|ribes|bertscore|metricx)"
    r"(score|rate)?|errors|oracle"
)
WITH_REFERENCE = re.compile(r"[-_.]ref[A-Z]$")  # as WMT marks its metrics' scores
WITHOUT_REFERENCE = re.compile(r"[-_. ]src|qe|kiwi|mbr|consensus|expected|predicted", re.IGNORECASE)
USUAL_METRICS = "WER,BLEU,CHRF"  # a leak may come from another metric than the objective's

MAX_HONEST_TAU = 0.7
LEAST_SENTENCES = 25
# How often an honest column misses the best candidate at the least, as a share of how often chance does
LEAST_MISSES = 0.3
LEAST_MISSES_BESIDE_PERFECT = 0.05
TELLING_RATIO = 5  # so many misses must be due, and so many times as many as were made
PAIRED_ROWS = 8  # of each sentence's first candidates
SAMPLE_SENTENCES = 300
LEAST_SAMPLE_SENTENCES = 100
SAMPLE_ROWS = 10_000
ROWS_PER_SENTENCE = 128


class LeakCheck:
    """Keeps a sample of the candidates that pass, and then judges the columns and the order by it.

    Args:
        vouched_for: The features that the user has named, which are not judged. None stands for all.
    """

    def __init__(
        self, objective: Objective, references: References | None, vouched_for: Collection[str] | None, workers: Workers
    ) -> None:
        self._objective = objective
        self._references = references
        self._workers = workers
        self._vouched_for = vouched_for
        self._sample: list[Candidates] = []
        self._room: dict[int, int] = {}  # for more rows of each sampled sentence
        self.order_leaks = False

    def checked(self, batches: Iterable[Candidates]) -> Iterator[Candidates]:
        """Passes the batches on, and at their end refuses every feature that leaks. If a name does, none is passed."""
        causes: dict[str, str] = {}
        for batch in batches:
            if not self._sample:
                suspects = filter(_is_named_as_leak, self._judged(batch.feature_names))
                causes = dict.fromkeys(suspects, "is named like one")
                rows_per_sentence = len(batch) // len(np.unique(batch.sentence_ids))
                sentence_count = np.clip(SAMPLE_ROWS // rows_per_sentence, LEAST_SAMPLE_SENTENCES, SAMPLE_SENTENCES)
            self._add_to_sample(batch, sentence_count)
            if not causes:
                yield batch
        for member, pool, values in self._scored_samples():
            for name in self._judged(pool.feature_names):
                column = pool.features[:, pool.feature_names.index(name)].astype(np.float64)
                if any(chooses_too_well(sign * column, values, pool.offsets) for sign in (1, -1)):
                    causes.setdefault(name, f"chooses among the candidates as {member.label} does")
            self.order_leaks |= order_chooses_too_well(values, pool.offsets)
        if causes:
            raise _refusal(causes, self._sample[0].path)

    def _judged(self, names: Sequence[str]) -> list[str]:
        return [] if self._vouched_for is None else [name for name in names if name not in self._vouched_for]

    def _add_to_sample(self, batch: Candidates, sentence_count: int) -> None:
        rows = []
        for sentence in np.unique(batch.sentence_ids).tolist():
            if sentence not in self._room and len(self._room) < sentence_count:
                self._room[sentence] = ROWS_PER_SENTENCE
            if self._room.get(sentence):
                sentence_rows = np.flatnonzero(batch.sentence_ids == sentence)[: self._room[sentence]]
                self._room[sentence] -= len(sentence_rows)
                rows += sentence_rows.tolist()
        if rows:
            self._sample.append(Candidates.of(batch.take(np.array(rows)), batch.feature_names, batch.features[rows]))

    def _scored_samples(self) -> Iterator[tuple[Member, Pool, Doubles]]:
        """Yields the sample with each candidate's value, under the usual metrics and the objective's quick ones."""
        if not self._references or len(self._room) < LEAST_SENTENCES:
            return
        usual = resolve_objective(USUAL_METRICS, Settings.implied(case="false"), SCORING).members
        quick = [member for member in self._objective.members if member.metric().compares_literally]
        for member in [*usual, *quick]:
            metric = member.metric()
            try:
                rows = Scorer(metric, self._references, self._workers).rows_of(self._sample)
                pool = Pool.gather(rows, keep_duplicates=True)
            except InputError:  # the text does not suit this metric
                continue
            yield member, pool, metric.scores(pool.statistics, of_sentences=True)


def order_chooses_too_well(values: Doubles, offsets: Offsets) -> bool:
    """Returns whether each sentence's rows are sorted by these values, the best first, as no model could sort them."""
    return chooses_too_well(-np.arange(len(values), dtype=np.float64), values, offsets)


def chooses_too_well(scores: Doubles, values: Doubles, offsets: Offsets) -> bool:
    """Returns whether the highest scores find the highest values better than an honest column can.

    Sentence s has the rows `offsets[s:s + 2]`.
    """
    return _orders_pairs_too_well(scores, values, offsets) or _finds_the_best_too_well(scores, values, offsets)


def _orders_pairs_too_well(scores: Doubles, values: Doubles, offsets: Offsets) -> bool:
    """Judges by each sentence's Kendall's tau, over the pairs whose values differ."""
    rows = offsets[:-1, None] + np.arange(PAIRED_ROWS)
    first, second = (rows[:, places] for places in np.triu_indices(PAIRED_ROWS, 1))
    exists = second < offsets[1:, None]
    first = np.where(exists, first, 0)
    second = np.where(exists, second, 0)
    truth = np.sign(values[first] - values[second])
    agreement = (truth * np.sign(scores[first] - scores[second])).sum(axis=1)
    pair_counts = np.abs(truth).sum(axis=1)
    taus = agreement[pair_counts > 0] / pair_counts[pair_counts > 0]
    if len(taus) < LEAST_SENTENCES:
        return False
    standard_error = taus.std() / np.sqrt(len(taus))
    return bool(taus.mean() - 2 * standard_error > MAX_HONEST_TAU)


def _finds_the_best_too_well(scores: Doubles, values: Doubles, offsets: Offsets) -> bool:
    """Judges by how often the highest score misses the highest value. A tie counts as a random choice."""
    starts = offsets[:-1]
    sizes = np.diff(offsets)
    best_values = np.maximum.reduceat(values, starts)
    is_miss = values < np.repeat(best_values, sizes)
    is_chosen = scores == np.repeat(np.maximum.reduceat(scores, starts), sizes)
    chosen_counts = np.add.reduceat(is_chosen, starts, dtype=float)
    misses = np.add.reduceat(is_miss & is_chosen, starts, dtype=float) / chosen_counts
    misses_by_chance = np.add.reduceat(is_miss, starts, dtype=float) / sizes
    has_perfect_candidate = np.isclose(best_values, 1)
    misses_due = misses_by_chance @ np.where(has_perfect_candidate, LEAST_MISSES_BESIDE_PERFECT, LEAST_MISSES)
    return bool(misses_due >= TELLING_RATIO * max(misses.sum(), 1))


def _is_named_as_leak(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)  # sentBleu has two words
    words = re.findall(r"[a-z]+", spaced.lower())
    is_marked = any(map(METRIC_WORD.fullmatch, words)) or bool(WITH_REFERENCE.search(name))
    return is_marked and not WITHOUT_REFERENCE.search(name)


def _refusal(causes: dict[str, str], path: str) -> InputError:
    reasons = ", and ".join(f"{name} {cause}" for name, cause in causes.items())
    names = ",".join(name.replace(",", "\\,") for name in causes)
    cause = f"a feature must not be a metric on the references, and {reasons}"
    exclude = option("exclude", names)
    advice = f"leave it out with {exclude}, or if new text will have it, name it in {option('features')}"
    return InputError(f"{cause}; {advice}", path)
