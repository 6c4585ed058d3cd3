"""The learned word feature: the sum of the values of a candidate's words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from extractor.corpus.candidates import Candidates
from extractor.corpus.references import References
from extractor.io.versioned import named_numbers
from extractor.text.lines import joined_lines, line_offsets
from mert.lexical.counts import BLOCKS, LexicalCounts, block_of
from mert.lexical.words import NumberedLines

LEXICAL = "#lexical"
BY_FOLD = tuple(f"{LEXICAL} without block {block}" for block in range(BLOCKS))


@dataclass(frozen=True)
class Lexicon:
    """Holds the learned values of words. Any other word has 0."""

    values: Mapping[str, float]

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Returns the lexicon that weights.json holds."""
        return cls(named_numbers(fields["values"], "values", ""))

    def added_to(self, batch: Candidates) -> Candidates:
        """Returns the batch with the feature, as for new text."""
        lines = NumberedLines(batch.text)
        values = [self.values.get(word.decode(errors="replace"), 0.0) for word in lines.words]
        return batch.with_feature(LEXICAL, lines.sums(np.array(values, float).reshape(-1, 1)).astype(np.float32))


class _Run(NamedTuple):
    """Holds neighbouring rows of one sentence in one batch."""

    batch: int
    rows: slice
    text: memoryview


def cross_fitted(
    batches: Sequence[Candidates], references: References, *, weighs_by_share: bool = False
) -> tuple[Lexicon, list[Candidates]]:
    """Learns the lexicon, and returns it with the batches to tune on, which have the further columns BY_FOLD.

    Column f is learned without block f and without the row's own block. So no row knows its own reference, and the
    fold that holds out block f knows none of that block's.
    """
    for batch in batches:
        references.check_covers(batch)
    runs = _runs_by_sentence(batches)
    reference_texts = references.by_sentence()

    def lines_of(sentence: int) -> tuple[bytes, bytes]:
        return b"".join(run.text for run in runs[sentence]), joined_lines(reference_texts[sentence])

    counts = LexicalCounts(map(lines_of, runs), weighs_by_share=weighs_by_share)
    columns = [np.empty((len(batch), BLOCKS), np.float32) for batch in batches]
    values_block = None
    for position, sentence in enumerate(runs):
        block = block_of(position, len(runs))
        if block != values_block:
            values = np.column_stack([counts.values(without={block, fold}) for fold in range(BLOCKS)])
            values_block = block
        lines = NumberedLines(b"".join(lines_of(sentence)))
        sums = lines.sums(values[counts.places[position]])
        for run in runs[sentence]:
            columns[run.batch][run.rows], sums = np.split(sums, [run.rows.stop - run.rows.start])
    widened = [batch.with_more_features(BY_FOLD, more) for batch, more in zip(batches, columns, strict=True)]
    return Lexicon(counts.table()), widened


def _runs_by_sentence(batches: Sequence[Candidates]) -> dict[int, list[_Run]]:
    """Returns each sentence's rows, with the sentences in their order."""
    runs = defaultdict(list)
    for number, batch in enumerate(batches):
        offsets = line_offsets(batch.text)
        text = memoryview(batch.text)
        starts = np.flatnonzero(np.diff(batch.sentence_ids, prepend=-1)).tolist()
        for start, end in pairwise([*starts, len(batch)]):
            run = _Run(number, slice(start, end), text[offsets[start] : offsets[end]])
            runs[int(batch.sentence_ids[start])].append(run)
    return dict(sorted(runs.items()))
