"""Finds a *leak*: a column, or an order of the rows, that was computed from the references.

A leak would win any tuning, and new text cannot have it. How well a column chooses is no sign of one, since a good
system chooses well. But a leak *is* a metric, and a model only predicts one. So each cheap measure of the references is
regressed on all columns together, within sentences, and a fit that no model reaches is refused.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles, Ids, Mask, Offsets
from extractor.corpus.candidates import Candidates
from extractor.corpus.references import References
from extractor.errors import InputError, Mention
from extractor.objective.registry import metric_of
from extractor.objective.resolve import SCORING, resolve_objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.list_options import FeatureChoice
from extractor.scoring import Scorer
from extractor.text.lines import count_words, line_offsets
from extractor.text.segments import Segments
from mert.optimize.spread import centred, medians
from mert.reranking.choosing import RankCounter, by_sentence
from mert.tuning.spec import TuningSpec

METRIC_NAME = re.compile(  # for a name's letters alone, in lower case
    r"""
    (sent|sentence|sacre)?                              # sent_bleu
    (wer|cer|ter|s?bleu|gleu|chrf(pp)?|ribes|meteor|rouge[lw]?|bertscore|bleurt|x?comet|metricx)
    (score|rate|f|xx?l)?                                # bleu_score, BERTScore-F1, XCOMET-XL
    """,
    re.VERBOSE,
)
REFERENCE_MARK = re.compile(r"[-_.]ref[A-Z]$")  # as in WMT's YiSi-1-refA
# A leak may come from another metric than the objective's, and an exact fact needs the very one that made it.
USUAL_METRICS = (
    ("WER,CER,BLEU,CHRF", Settings.implied(case="false")),
    ("WER", Settings.implied(case="true")),
    ("WER", Settings.implied(case="false", normalize="nopunct")),
)
COUNTED_ERRORS = {"WER": "word errors", "CER": "character errors"}  # their first statistic is that count

# A fit is a share of the variance within sentences (adjusted R^2), and needs so many degrees of freedom.
CLOSE_FIT = 0.9  # honest columns reach 0.83 where LibriSpeech's first hypotheses are all right, and real leaks 0.92
CLOSE_FIT_FREEDOM = 200  # on fewer rows, an honest column may fit that well by luck
EXACT_FIT = 0.99  # a rate that was printed with two digits still has this; a flag must fit to its ROUNDING
EXACT_FIT_FREEDOM = 20  # luck does not give an exact fit, so far fewer rows prove one
NEEDED_COLUMN = 2  # a fit needs a column without which this many times as much is unexplained
ROUNDING = 1e-4  # of the variance; what a fit leaves under this is the columns' last digits
RIDGE = 1e-9  # lets columns repeat each other
JUNK = 6  # times the usual gap under a sentence's median; any model tells an empty or looping text that far down
# An order or a flag must never be wrong, and be right in so many sentences without a perfect candidate. ESPnet on
# LibriSpeech orders two wrong candidates rightly in two cases of three, so it would get there once in 100,000 tries.
TELLING_SENTENCES = 30

# Each metric is computed for the whole sample, so it has about SAMPLE_ROWS, in a number of sentences between these.
LEAST_SAMPLE_SENTENCES = 100  # well over TELLING_SENTENCES, since many sentences tell nothing
MOST_SAMPLE_SENTENCES = 300
SAMPLE_ROWS = 10_000
ROWS_PER_SENTENCE = 128  # so that lists of thousands do not make the sample large


class Measure(NamedTuple):
    """Holds a value for each row, of which the higher is better. A flag has only 0 and 1."""

    name: str
    values: Doubles
    is_flag: bool = False


@dataclass(frozen=True)
class Sample:
    """Holds candidates by sentence, in their lists' order. Sentence s has the rows `offsets[s:s + 2]`.

    Attributes:
        runs: A number for each row, which changes with the sentence and with the list.
        lengths: Each row's words, and its bytes.
        is_perfect: Whether some metric finds no fault in the row.
    """

    offsets: Offsets
    runs: Offsets
    features: Doubles
    lengths: Doubles
    graded: Sequence[Measure]
    is_perfect: Mask

    def per_row(self, of_sentences: Doubles) -> Doubles:
        """Returns each sentence's value for each of its rows."""
        return np.repeat(of_sentences, np.diff(self.offsets))

    def is_best(self, measure: Measure) -> Mask:
        """Returns whether each row is among its sentence's best."""
        return np.asarray(measure.values == self.per_row(np.maximum.reduceat(measure.values, self.offsets[:-1])))

    def goes_by_position(self) -> Mask:
        """Returns whether each column depends only on a row's place in its sentence, as a rank does."""
        places = np.arange(len(self.features)) - np.repeat(self.offsets[:-1], np.diff(self.offsets))
        _, first_rows = np.unique(places, return_index=True)
        return np.asarray((self.features == self.features[first_rows][places]).all(axis=0))

    def is_length(self) -> Mask:
        """Returns whether each column is only the text's length."""
        correlations = _standardised(self.features, self.offsets).T @ _standardised(self.lengths, self.offsets)
        return np.asarray((correlations**2 >= 1 - ROUNDING).any(axis=1))


class LeakCheck:
    """Keeps a sample of the candidates that pass, and then judges the columns and the order by it.

    Attributes:
        has_sorted_rows: Whether the rows are sorted by some measure. It is known once all batches have passed.
    """

    def __init__(self, spec: TuningSpec, references: References | None, workers: Workers) -> None:
        self._objective = spec.objective
        self._references = references
        self._workers = workers
        self._unvouched = FeatureChoice(exclude=[*(spec.features or ()), *spec.keep])
        self._batches: list[Candidates] = []
        self._sentences: Ids = np.empty(0, np.int32)  # those in the sample
        self._counter = RankCounter()
        self.has_sorted_rows = False

    def checked(self, batches: Iterable[Candidates]) -> Iterator[Candidates]:
        """Passes the batches on, and at their end refuses every feature that leaks. If a name does, none is passed."""
        causes: dict[str, str] = {}
        for batch in batches:
            if not self._batches:
                names = batch.feature_names
                judged = list(filter(self._unvouched.wants, names))
                causes = dict.fromkeys(filter(is_named_as_metric, judged), "is named like one")
                rows_per_sentence = len(batch) // len(np.unique(batch.sentence_ids))
                sentence_count = np.clip(
                    SAMPLE_ROWS // rows_per_sentence, LEAST_SAMPLE_SENTENCES, MOST_SAMPLE_SENTENCES
                )
            self._add_to_sample(batch, sentence_count)
            if not causes:
                yield batch
        if sample := self._sample([names.index(name) for name in judged]):
            self.has_sorted_rows = any(
                is_sorted_by(each.values, sample.runs, sample.is_perfect) for each in sample.graded
            )
            for column, cause in leaking_columns(sample, self.has_sorted_rows).items():
                causes.setdefault(judged[column], cause)
        if causes:
            raise _refusal(causes, self._batches[0].path)

    def _add_to_sample(self, batch: Candidates, sentence_count: int) -> None:
        new_sentences = np.setdiff1d(batch.sentence_ids, self._sentences)
        self._sentences = np.append(self._sentences, new_sentences)[:sentence_count]
        rows = np.flatnonzero(np.isin(batch.sentence_ids, self._sentences))
        if len(rows):
            has_room = self._counter.ranks(batch.sentence_ids[rows]) < ROWS_PER_SENTENCE
            self._batches.append(batch.only_rows(rows[has_room]))

    def _sample(self, columns: Sequence[int]) -> Sample | None:
        """Returns these columns beside the usual metrics and the objective's quick ones, or None without any."""
        if not self._references:
            return None
        ids = np.concatenate([batch.sentence_ids for batch in self._batches])
        order, offsets = by_sentence(ids)
        lines = [line for batch in self._batches for line in batch.lines()]
        texts = replace(
            Segments.of_lines("the sample", (lines[row] for row in order.tolist())), sentence_ids=ids[order]
        )
        graded = []
        is_perfect = np.zeros(len(ids), bool)
        usual = [member for words in USUAL_METRICS for member in resolve_objective(*words, SCORING).members]
        quick = [member for member in self._objective.members if member.metric().compares_literally]
        for member in dict.fromkeys([*usual, *quick]):
            metric = member.metric()
            try:
                ((_, statistics),) = Scorer(metric, self._references, self._workers).scored([texts])
            except InputError:  # the text does not suit this metric
                continue
            values = metric.scores(statistics, of_sentences=True)
            graded.append(Measure(member.label, values))
            is_perfect |= np.isclose(values, 1)
            if errors := COUNTED_ERRORS.get(metric_of(member.label)):
                graded.append(Measure(f"the {errors}", -statistics[:, 0].astype(np.float64)))
        if not graded:
            return None

        _, list_numbers = np.unique([batch.path for batch in self._batches], return_inverse=True)
        lists = np.repeat(list_numbers, list(map(len, self._batches)))
        runs = ids.astype(np.int64) * len(self._batches) + lists
        features = np.concatenate([batch.features[:, columns] for batch in self._batches]).astype(np.float64)
        lengths = np.column_stack((count_words(texts.text), np.diff(line_offsets(texts.text)))).astype(np.float64)
        return Sample(
            offsets, runs=runs[order], features=features[order], lengths=lengths, graded=graded, is_perfect=is_perfect
        )


def is_named_as_metric(name: str) -> bool:
    """Returns whether the name is just a metric's, or has WMT's mark of one. The data cannot show every metric."""
    letters = re.sub(r"[\W\d_]", "", name.lower())
    return bool(METRIC_NAME.fullmatch(letters) or REFERENCE_MARK.search(name))


def is_sorted_by(values: Doubles, runs: Ids | Offsets, is_perfect: Mask | None = None) -> bool:
    """Returns whether all runs of rows are sorted by the values, in one direction, as no good system gets them.

    A step down from a perfect row is no evidence, since a good system does put that first. By default, that is a
    row with the value 1.
    """
    if is_perfect is None:
        is_perfect = np.isclose(values, 1)
    steps = np.where(runs[1:] == runs[:-1], np.diff(values), 0)
    if (steps > 0).any() and (steps < 0).any():
        return False
    is_telling = (steps != 0) & ~is_perfect[:-1]
    return len(np.unique(runs[1:][is_telling])) >= TELLING_SENTENCES


def leaking_columns(sample: Sample, has_sorted_rows: bool) -> dict[int, str]:
    """Returns each column that leaks, with the reason."""
    causes = {}
    goes_by_position = sample.goes_by_position()
    best_rows = [(measure.name, sample.is_best(measure)) for measure in sample.graded]
    for column, values in enumerate(sample.features.T):
        if measure_name := _measure_flagged(sample, values, best_rows):
            causes[column] = f"marks a best candidate under {measure_name}"
        elif has_sorted_rows and goes_by_position[column] and np.ptp(values):
            causes[column] = "numbers rows that are sorted by their quality"

    # A length needs no references, and a position says no more than the order, which a good system gets right.
    is_suspect = ~goes_by_position & ~sample.is_length()
    columns = [column for column in np.flatnonzero(is_suspect).tolist() if column not in causes]
    regression = _Regression(sample)
    while found := regression.closest_fit(columns):
        measure, needed = found
        verb = "reproduces" if len(needed) == 1 else "helps to reproduce"
        causes |= dict.fromkeys(needed, f"{verb} {measure.name}")
        columns = [column for column in columns if column not in needed]
    return dict(sorted(causes.items()))


def _measure_flagged(sample: Sample, column: Doubles, best_rows: Sequence[tuple[str, Mask]]) -> str | None:
    """Returns a measure under which the column's highest or lowest value marks only best candidates, or None.

    `best_rows` has each measure's name, and whether each row is among its sentence's best.
    """
    starts = sample.offsets[:-1]
    flags: list[Mask] = [column == column.max(), column == column.min()]
    for (name, is_best), is_flagged in product(best_rows, flags):
        if is_best[is_flagged].all():
            has_choice = ~np.logical_and.reduceat(is_best, starts)
            is_telling = has_choice & np.logical_or.reduceat(is_flagged & ~sample.is_perfect, starts)
            if is_telling.sum() >= TELLING_SENTENCES:
                return name
    return None


class _Regression:
    """Regresses each measure on any choice of the sample's columns, all centred within sentences."""

    def __init__(self, sample: Sample) -> None:
        flags = {f"the best candidates under {measure.name}": sample.is_best(measure) for measure in sample.graded}
        flags["the exact matches"] = sample.is_perfect
        self._measures = [*sample.graded]
        self._measures += [Measure(name, flag.astype(np.float64), is_flag=True) for name, flag in flags.items()]
        is_kept = ~_is_junk(sample)
        offsets = np.unique(np.append(0, np.cumsum(is_kept))[sample.offsets])
        values = np.column_stack([measure.values for measure in self._measures])[is_kept]

        # Only a sentence in which a measure varies puts a fit to the test.
        varies = np.maximum.reduceat(values, offsets[:-1]) > np.minimum.reduceat(values, offsets[:-1])
        self._freedom = (np.diff(offsets) - 1) @ varies
        columns = _standardised(sample.features[is_kept], offsets)
        self._correlations = columns.T @ columns
        self._with_measures = columns.T @ _standardised(values, offsets)

    def closest_fit(self, columns: list[int]) -> tuple[Measure, list[int]] | None:
        """Returns the measure that the columns fit best, and those that it needs; or None if a model could do so."""
        unexplained = self._unexplained(columns)
        spare = self._freedom - len(columns)
        is_graded = np.array([not measure.is_flag for measure in self._measures])
        least_fit = np.where(is_graded, np.where(spare >= CLOSE_FIT_FREEDOM, CLOSE_FIT, EXACT_FIT), 1 - ROUNDING)
        is_refused = (spare >= EXACT_FIT_FREEDOM) & (unexplained <= 1 - least_fit)
        if not is_refused.any():
            return None
        closest = int(np.where(is_refused, unexplained, np.inf).argmin())

        # Backward elimination, from the least correlated column on, leaves those that the message must name.
        limit = min(NEEDED_COLUMN * max(unexplained[closest], ROUNDING), 1 - least_fit[closest])
        needed = columns
        for column in sorted(columns, key=lambda column: abs(self._with_measures[column, closest])):
            others = [other for other in needed if other != column]
            if self._unexplained(others)[closest] <= limit:
                needed = others
        return self._measures[closest], needed

    def _unexplained(self, columns: list[int]) -> Doubles:
        """Returns, for each measure, 1 - the adjusted R^2 of these columns."""
        with_measures = self._with_measures[columns]
        correlations = self._correlations[np.ix_(columns, columns)] + RIDGE * np.eye(len(columns))
        explained = (with_measures * np.linalg.solve(correlations, with_measures)).sum(axis=0)
        return np.asarray((1 - explained) * self._freedom / np.maximum(self._freedom - len(columns), 1))


def _is_junk(sample: Sample) -> Mask:
    """Returns whether each row is far worse than its rivals. A few of those would make up most of the variance."""
    is_junk = np.zeros(len(sample.features), bool)
    for measure in sample.graded:
        gaps = sample.per_row(medians(measure.values, sample.offsets)) - measure.values
        if gaps.any():
            is_junk |= gaps > JUNK * np.median(np.abs(gaps[gaps != 0]))
    return is_junk


def _standardised(rows: Doubles, offsets: Offsets) -> Doubles:
    """Returns the columns centred within sentences, with length 1. One that never varies there is all 0."""
    deviations = centred(rows, offsets)
    lengths = np.linalg.norm(deviations, axis=0)
    return np.asarray(deviations / np.where(lengths > 0, lengths, 1))


def _refusal(causes: dict[str, str], path: str) -> InputError:
    reasons = ", and ".join(f"{name} {cause}" for name, cause in causes.items())
    names = ",".join(name.replace(",", "\\,") for name in causes)  # as the option takes a name with a comma
    error = InputError(f"a feature must not be a metric on the references, and {reasons}", path)
    error = error.advising("leave it out with ", Mention("exclude", names))
    return error.advising("if new text will have it, use ", Mention("keep", names))
