"""A batch's hypotheses, each paired with each of its references, as the arrays that a Matcher reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, groupby
from operator import itemgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from extractor.arrays import Doubles, Ids, Offsets, Structs
from extractor.corpus.references import StyledReferences
from extractor.metrics.meteor.lexicon.lexicon import Lexicon
from extractor.metrics.meteor.lexicon.senses import Sense
from extractor.text.lines import number_words
from extractor.text.normalisers import Normaliser
from extractor.text.segments import Segments

WORD = np.dtype([("key", np.uint64), ("stem_key", np.uint64), ("is_function_word", np.int64)])
SENSE = np.dtype([("start", np.int32), ("length", np.int32), ("key", np.uint64)])
SensesOf = Callable[[int, int], Sequence[Sense]]  # from a sentence's id and the number of one of its references


@dataclass(frozen=True)
class SegmentPairs:
    """Holds lines of words, and pairs of them to match.

    Pair i is the lines `reference_lines[i]` and `hypothesis_lines[i]`. Pairs with the same reference are consecutive,
    so that a Matcher indexes each reference once.
    """

    lexicon: Lexicon
    words: Ids  # the lines' words, as rows of `vocabulary`
    line_offsets: Offsets
    vocabulary: Structs
    synsets: NDArray[np.uint64]
    synset_offsets: Offsets
    reference_lines: Offsets
    hypothesis_lines: Offsets
    senses: Structs | None = None  # for each reference, in place of all its words' synsets
    sense_offsets: Offsets | None = None

    @classmethod
    def of(cls, lexicon: Lexicon, lines: Sequence[bytes], reference_lines: Offsets, hypothesis_lines: Offsets) -> Self:
        """Numbers the lines' words, and pairs each reference line with its hypothesis line."""
        words, line_offsets, spellings = number_words(b"\n".join([*lines, b""]))
        entries = list(map(lexicon.entry, spellings))
        vocabulary = np.frombuffer(b"".join([entry.word for entry in entries]), WORD)
        synsets = np.frombuffer(b"".join([entry.synsets for entry in entries]), np.uint64)
        offsets = np.cumsum([0, *(len(entry.synsets) for entry in entries)]) // synsets.itemsize
        return cls(lexicon, words, line_offsets, vocabulary, synsets, offsets, reference_lines, hypothesis_lines)

    def with_senses(self, senses: Sequence[Sequence[Sense]]) -> Self:
        """Returns the pairs with the senses that each reference word may have."""
        offsets = np.array([0, *accumulate(map(len, senses))])
        return replace(self, senses=np.array(list(chain.from_iterable(senses)), SENSE), sense_offsets=offsets)


@dataclass(frozen=True)
class PairedBatch:
    """Holds a batch's pairs, and the way back from them to its rows. Repeated hypotheses are paired only once."""

    pairs: SegmentPairs
    hypothesis_of_pair: Offsets  # each pair's hypothesis, among the distinct ones
    hypothesis_of_row: Offsets

    def best(self, values: Doubles) -> Offsets:
        """Returns, for each row of the batch, its pair with the highest value; of equals the first."""
        order = np.lexsort((-values, self.hypothesis_of_pair))
        is_first_of_hypothesis = np.diff(self.hypothesis_of_pair[order], prepend=-1) != 0
        best_of_hypothesis: Offsets = order[is_first_of_hypothesis]
        return best_of_hypothesis[self.hypothesis_of_row]


class Pairing:
    """Holds the normalised references, and pairs batches of hypotheses with them."""

    def __init__(self, lexicon: Lexicon, references: StyledReferences, normalise: Normaliser, max_tokens: int) -> None:
        lexicon.contents()  # reads every resource now, and not on each thread
        self._lexicon = lexicon
        self._style = references.style
        self._normalise = normalise
        self._max_tokens = max_tokens
        references.check_has_words()
        by_file = [self._lines(file, file.styled(references.reference_style)[0]) for file in references.files]
        self.references: list[list[bytes]] = []
        for lines in zip(*by_file, strict=True):
            filled = [line for line in lines if line.strip()]
            self.references.append(filled or [b""])

    def paired(self, hypotheses: Segments, senses_of: SensesOf | None = None) -> PairedBatch:
        """Pairs each distinct hypothesis with each reference of its sentence, ordered by sentence and reference."""
        lines = self._lines(hypotheses, hypotheses.styled(self._style)[0])
        rows = list(zip(hypotheses.sentence_ids.tolist(), lines, strict=True))
        by_sentence = sorted(dict.fromkeys(rows), key=itemgetter(0))
        distinct = {row: number for number, row in enumerate(by_sentence)}
        groups = [(sentence, list(map(distinct.get, group))) for sentence, group in groupby(distinct, itemgetter(0))]
        references = [(sentence, at, ids) for sentence, ids in groups for at in range(len(self.references[sentence]))]

        lines = [self.references[sentence][at] for sentence, at, _ in references]
        lines += map(itemgetter(1), distinct)
        reference_lines = np.repeat(np.arange(len(references)), [len(ids) for _, _, ids in references])
        hypothesis_of_pair = np.fromiter(chain.from_iterable(ids for _, _, ids in references), np.int64)
        pairs = SegmentPairs.of(self._lexicon, lines, reference_lines, len(references) + hypothesis_of_pair)
        if senses_of:
            pairs = pairs.with_senses([senses_of(sentence, at) for sentence, at, _ in references])
        return PairedBatch(pairs, hypothesis_of_pair, np.array([distinct[row] for row in rows], np.int64))

    def _lines(self, segments: Segments, text: bytes) -> list[bytes]:
        text = self._normalise(text)
        segments.check_tokens(text, self._max_tokens)
        return text.split(b"\n")[:-1]
