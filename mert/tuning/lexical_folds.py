"""Tuning with the learned word feature, whose values no held-out fold may have taught."""

from dataclasses import replace

import numpy as np

from extractor.pool import Pool
from mert.lexical.counts import BLOCKS, block_of
from mert.reranking.lexical import LEXICAL
from mert.tuning.tuner import Fold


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
