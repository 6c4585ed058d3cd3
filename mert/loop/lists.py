"""Checks a run's lists, and finds the decoder's own translations in them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.candidates import Candidates
from extractor.errors import InputError
from extractor.metrics.base import Metric
from extractor.pool import Pool
from extractor.scoring import Scorer
from extractor.text.lines import count_words
from extractor.text.segments import Segments
from mert.loop.features import FIXED_PART, FeatureList
from mert.weights import Weights, sparse_vector

# Moses charges 100 for each unknown word. The rest is room for the rounding of the list's numbers.
UNKNOWN_WORD_COST = 99.5
LIKELY_CAUSES = (
    "The model may have no entry for the input: check its paths, and that the input is tokenised, cased and factored "
    "as the training data was. The model filter may have kept nothing: see filterphrases.err, or try "
    "--no-filter-phrase-table. Or --nbest is too small"
)


class RunLists:
    """Watches one run's lists go by, and then knows what the decoder's translations score.

    Args:
        weights: Those that the lists were made with.
        translations: What the decoder printed for each sentence, or nothing if that is not known.

    Attributes:
        underived: Once the lists have gone by, the sentences for which the decoder found no derivation.
    """

    def __init__(
        self,
        features: FeatureList,
        weights: Weights,
        translations: Sequence[bytes],
        sentence_count: int,
        metric: Metric,
    ) -> None:
        self._features = features
        self._weights = weights
        self._translations = translations
        self._sentence_count = sentence_count
        self._metric = metric
        self._path = ""
        self._knows_a_word = not features.has_unknown_word_penalty
        self._unfound = dict(enumerate(translations))
        self._found: list[Segments] = []
        self.underived: list[int] = []

    def checked(self, batches: Iterable[Candidates]) -> Iterator[Candidates]:
        """Yields the batches with the pool's columns, and then an empty translation for each underived sentence."""
        has_words = False
        listed: set[int] = set()
        for batch in batches:
            self._path = batch.path
            has_words = has_words or not batch.text.isspace()
            listed.update(np.unique(batch.sentence_ids).tolist())
            self._find_translations(batch)
            ordered = with_pool_columns(batch, self._features, self._weights)
            self._knows_a_word = self._knows_a_word or self._has_known_word(ordered)
            yield ordered
        if not has_words:
            raise InputError(f"every hypothesis is empty. {LIKELY_CAUSES}", self._path)

        mismatched = listed.symmetric_difference(range(self._sentence_count))
        untranslated = (sentence for sentence, line in enumerate(self._translations) if not line)
        if unexplained := mismatched.difference(untranslated):
            cause = f"the list and the input differ in sentence {min(unexplained)} (ids count from 0)"
            raise InputError(f"{cause}: each input line needs a hypothesis, or an empty line of output", self._path)
        self.underived = sorted(mismatched)
        if self.underived:
            yield empty_translations(self.underived, self._features.columns, self._metric)

    def check_there_is_a_choice(self, pool: Pool) -> None:
        """Refuses lists that leave nothing to tune."""
        if not self._knows_a_word:
            cause = "the decoder knows no word of the input, and only copied it"
        elif not _varies_within_a_sentence(pool):
            cause = "no sentence has two hypotheses that differ in both their features and their statistics"
        else:
            return
        raise InputError(f"there is nothing to tune, since {cause}. {LIKELY_CAUSES}", self._path)

    def decoder_totals(self, pool: Pool, scorer: Scorer, is_output_plain: bool) -> Doubles:
        """Returns the summed statistics of the decoder's translations.

        These need not be its lists' first hypotheses, and under `-mbr` they need not even be listed. But unless
        `is_output_plain`, a decoder may print more than a translation, as with `-print-id`. Then no line is listed, and
        the first hypotheses count.
        """
        is_any_listed = not all(found.text.isspace() for found in self._found)
        if not (is_any_listed or (is_output_plain and self._translations)):
            return pool.first_totals()
        batches = list(self._found)
        if self.underived:
            batches.append(empty_translations(self.underived, (), self._metric))
        if unlisted := sorted(self._unfound.keys() - set(self.underived)):
            if self._metric.fields():
                cause = f"the list lacks the decoder's translation of sentence {unlisted[0]} (ids count from 0)"
                raise InputError(f"{cause}, so the metric cannot read its fields; raise --nbest", self._path)
            batches.append(Segments.of_lines("the decoder's output", self._translations).take(np.array(unlisted)))
        totals: Doubles = scorer.by_sentence(batches).sum(axis=0, dtype=np.float64)
        return totals

    def _find_translations(self, batch: Candidates) -> None:
        rows = []
        for row, (sentence, line) in enumerate(zip(batch.sentence_ids.tolist(), batch.lines(), strict=True)):
            if self._unfound.get(sentence) == line:
                del self._unfound[sentence]
                rows.append(row)
        if rows:
            self._found.append(batch.take(np.array(rows)))

    def _has_known_word(self, batch: Candidates) -> bool:
        penalties = -fixed_part(batch, self._weights)
        return bool((penalties < UNKNOWN_WORD_COST * count_words(batch.text) - 1).any())


def with_pool_columns(batch: Candidates, features: FeatureList, weights: Weights) -> Candidates:
    """Returns the batch with its features in the decoder's order, and then any FIXED_PART."""
    if sorted(batch.feature_names) != sorted(features.names):
        cause = f"has the features {' '.join(batch.feature_names)}, but -show-weights has {' '.join(features.names)}"
        raise InputError(cause, batch.path)
    batch = batch.with_features(features.names)
    if not features.has_fixed_part:
        return batch
    return batch.with_feature(FIXED_PART, fixed_part(batch, weights).astype(np.float32))


def fixed_part(batch: Candidates, weights: Weights) -> Doubles:
    """Returns what untuneable features add to each score: its total less the weighted features, or 0 without one."""
    if batch.totals is None:
        return np.zeros(len(batch))
    weighted = (batch.features[:, : len(weights.dense)] * weights.dense).sum(axis=1)
    weighted += batch.sparse.dot(sparse_vector(weights.sparse, batch.sparse.names))
    fixed: Doubles = np.nan_to_num(batch.totals - weighted)
    return fixed


def empty_translations(sentences: Sequence[int], feature_names: Sequence[str], metric: Metric) -> Candidates:
    """Returns an empty translation for each sentence. All their numbers are 0."""
    blank = Segments.of_lines("the empty translations", [b""] * len(sentences))
    batch = Candidates.of(blank, feature_names, np.zeros((len(sentences), len(feature_names)), np.float32))
    batch.sentence_ids = np.array(sentences, np.int32)
    batch.fields = dict.fromkeys(metric.fields(), np.zeros(len(sentences), np.float32))
    return batch


def _varies_within_a_sentence(pool: Pool) -> bool:
    first_rows = np.repeat(pool.offsets[:-1], np.diff(pool.offsets))
    has_other_statistics = (pool.statistics != pool.statistics[first_rows]).any()
    has_other_features = (pool.features != pool.features[first_rows]).any() or bool(pool.sparse.names)
    return bool(has_other_statistics and has_other_features)
