"""Tuning with the learned word feature, whose values no held-out fold may have taught."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from extractor.corpus.candidates import Candidates
from extractor.corpus.references import References
from extractor.pool import Pool
from extractor.text.segments import Segments
from mert.lexical.counts import BLOCKS, block_of
from mert.reranking.lexical import LEXICAL, Lexicon, cross_fitted
from mert.tuning.tuner import Fold


def with_lexical_feature(
    pool: Pool, texts: Iterable[bytes], references: References
) -> tuple[Pool, list[Fold], Lexicon]:
    """Learns the words' values from a pool of all sentences, and a text for each of its rows.

    Returns:
        The pool with LEXICAL as its last dense feature, the folds that validate it, and the values for new text.
    """
    lines = replace(Segments.of_lines("the pool", texts), sentence_ids=pool.as_rows().sentence_ids)
    lexicon, (batch,) = cross_fitted([Candidates.of(lines, pool.feature_names, pool.features)], references)
    widened = replace(pool, feature_names=batch.feature_names, features=batch.features)
    return *with_lexical_folds(widened, pool.sentence_count), lexicon


def with_lexical_folds(pool: Pool, sentence_count: int) -> tuple[Pool, list[Fold]]:
    """Turns the pool's last columns, which are `lexical.BY_FOLD`, into the one feature LEXICAL and its folds.

    `sentence_count` is the number of sentences that those columns were learned from.
    """
    by_fold = pool.features[:, -BLOCKS:].copy()
    blocks = block_of(pool.sentence_ids, sentence_count)
    folds = [Fold(np.flatnonzero(blocks == block), {LEXICAL: by_fold[:, block]}) for block in np.unique(blocks)]
    own_column = by_fold[np.arange(pool.row_count), np.repeat(blocks, np.diff(pool.offsets))]
    features = np.column_stack((pool.features[:, :-BLOCKS], own_column))
    return replace(pool, feature_names=(*pool.feature_names[:-BLOCKS], LEXICAL), features=features), folds
