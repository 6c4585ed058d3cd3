"""Cuts long lines into pieces where the systems agree, so that time and memory grow only with the length.

One output is the pivot. The others are aligned with it without reordering, which gives each gap between two of its
words a place in every output. The gaps around which most outputs have the same words become the cuts.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from extractor.arrays import Offsets
from mert.combination.spelling import SENTENCE_ENDS, TOKEN

WHOLE_TOKENS = 80  # a line is cut if an output has more
PIECE_TOKENS = 32  # at most; longer pieces let more words be aligned by chance
CONTEXT = 3  # words on each side of a gap, whose agreement counts
ALIGNED_AT_ONCE = 2000  # words, or sampled trigrams; the time is their square
LEADING_SPACE = re.compile(r"^[^\S\n]*")
MIXER = np.uint64(0x9E3779B97F4A7C15)


def pieces_of(lines: Sequence[str]) -> list[tuple[str, ...]]:
    """Cuts long lines into pieces.

    Each piece has a part of every line. A line's parts join to the line, and keep the spaces at their start.
    """
    numbers = dict(zip(SENTENCE_ENDS, range(len(SENTENCE_ENDS)), strict=True))
    outputs = []
    starts = []
    for line in lines:
        tokens = list(TOKEN.finditer(line.rstrip()))
        words = [numbers.setdefault(token[2].lower(), len(numbers)) for token in tokens]
        starts.append([*(token.start() for token in tokens), len(line)])
        outputs.append(np.array(words, np.int64))
    if max(map(len, outputs)) <= WHOLE_TOKENS:
        return [tuple(lines)]
    # Each bound has a character position in every line.
    bounds = [[0] * len(lines)]
    for cut in _cuts(outputs):
        bounds.append([of_line[token] for of_line, token in zip(starts, cut, strict=True)])
    bounds.append([len(line) for line in lines])
    pieces = []
    for piece_starts, piece_ends in pairwise(bounds):
        spans = zip(lines, piece_starts, piece_ends, strict=True)
        pieces.append(tuple(line[start:end] for line, start, end in spans))
    return pieces


def line_of(texts: Sequence[str], pieces: Sequence[Sequence[str]]) -> str:
    """Joins one text for each piece, with the space between two that most outputs have there."""
    line: list[str] = []
    for text, parts in zip(texts, pieces, strict=True):
        text = text.strip(" ")
        if not text:
            continue
        is_at_break = not line or line[-1][-1].isspace() or text[0].isspace()
        line.append(text if is_at_break else _usual_space(parts) + text)
    return "".join(line)


def _usual_space(parts: Sequence[str]) -> str:
    """Returns the space that the parts most often start with, or "" if most of them have none."""
    spaces = [LEADING_SPACE.findall(part)[0] for part in parts if part]
    present = [space for space in spaces if space]
    if 2 * len(present) < len(spaces):
        return ""
    return max(present, key=spaces.count, default=" ")


def _cuts(outputs: Sequence[Offsets]) -> Iterator[Offsets]:
    """Finds the cuts from left to right, each as a position in every output."""
    longest = max(map(len, outputs))
    if longest <= PIECE_TOKENS:
        return
    pivot = _pivot(outputs, longest // 2)
    places, merits = _gaps(pivot, outputs)

    def between(low: int, high: int) -> Iterator[Offsets]:
        lengths = places[high] - places[low]
        third = (high - low) // 3
        if lengths.max() <= PIECE_TOKENS:
            return
        if high - low < lengths.max() // 2:  # the pivot lacks much of this part, which so needs another
            parts = [output[start:end] for output, start, end in zip(outputs, places[low], places[high], strict=True)]
            yield from (places[low] + cut for cut in _cuts(parts))
            return
        middle_third = merits[low + third : high - third]
        gap = low + third + int(middle_third.argmax())
        yield from between(low, gap)
        yield places[gap]
        yield from between(gap, high)

    yield from between(0, len(pivot))


def _pivot(outputs: Sequence[Offsets], least_length: int) -> Offsets:
    """Returns the output whose trigrams the others have most often."""
    trigrams = [set(_trigrams(output).tolist()) for output in outputs]
    holders = Counter(trigram for of_output in trigrams for trigram in of_output)
    shared = [sum(map(holders.__getitem__, of_output)) - len(of_output) for of_output in trigrams]
    long_enough = [at for at, output in enumerate(outputs) if len(output) >= least_length]
    return outputs[max(long_enough, key=shared.__getitem__)]


def _gaps(pivot: Offsets, outputs: Sequence[Offsets]) -> tuple[Offsets, Offsets]:
    """Returns, for each gap of the pivot, its ends included: its place in each output, and how good a cut it is."""
    gaps = np.arange(len(pivot) + 1)
    places = np.empty((len(gaps), len(outputs)), np.int64)
    is_agreed = np.zeros((len(gaps), len(outputs)), bool)
    for column, output in enumerate(outputs):
        here, there = _matches(pivot, output)
        places[:, column] = _places(gaps, here, there, len(pivot), len(output))
        continues_match = (np.diff(here) == 1) & (np.diff(there) == 1)
        is_agreed[here[1:][continues_match], column] = True
    agreeing = is_agreed.sum(axis=1)
    follows_sentence = np.append(False, pivot < len(SENTENCE_ENDS))
    nearby = np.convolve(agreeing, np.ones(2 * CONTEXT - 1, np.int64), "same")
    emphasis = np.where(follows_sentence, 2 * CONTEXT, CONTEXT)
    return places, nearby + emphasis * agreeing


def _places(gaps: Offsets, here: Offsets, there: Offsets, length: int, other_length: int) -> Offsets:
    """Returns where gaps lie in the other output: before a word's partner, and in proportion between two partners."""
    is_inner = here > 0
    anchors_here = [0, *here[is_inner].tolist(), length]
    anchors_there = [0, *there[is_inner].tolist(), other_length]
    return np.asarray(np.rint(np.interp(gaps, anchors_here, anchors_there)), np.int64)


def _matches(first: Offsets, second: Offsets) -> Offsets:
    """Returns an array (2, matches): the positions of a long common subsequence.

    Long outputs are halved first. A sample of their trigrams tells where the second has the middle of the first.
    """
    if min(len(first), len(second)) <= ALIGNED_AT_ONCE:
        return _common_subsequence(first, second)
    spacing = 1 + max(len(first), len(second)) // ALIGNED_AT_ONCE
    first_places, first_hashes = _sampled_trigrams(first, spacing)
    second_places, second_hashes = _sampled_trigrams(second, spacing)
    here, there = _common_subsequence(first_hashes, second_hashes)
    middle = len(first) // 2
    (other,) = _places(np.array([middle]), first_places[here], second_places[there], len(first), len(second))
    before = _matches(first[:middle], second[:other])
    after = _matches(first[middle:], second[other:]) + np.array([[middle], [other]])
    return np.hstack([before, after])


def _sampled_trigrams(words: Offsets, spacing: int) -> tuple[Offsets, Offsets]:
    """Returns the positions and hashes of about one trigram in `spacing`."""
    hashes = _trigrams(words)
    places = np.flatnonzero(hashes % spacing == 0)  # by content, so that two outputs take the same ones
    places = places[:: 1 + len(places) // (2 * ALIGNED_AT_ONCE)]  # a text may repeat one trigram
    return places, hashes[places]


def _common_subsequence(first: Offsets, second: Offsets) -> Offsets:
    blocks = Indel.opcodes(first.tolist(), second.tolist()).as_matching_blocks()
    pairs = [(block.a + at, block.b + at) for block in blocks for at in range(block.size)]
    return np.array(pairs, np.int64).reshape(-1, 2).T


def _trigrams(words: Offsets) -> Offsets:
    """Returns a hash of each trigram."""
    hashes: NDArray[np.uint64] = np.zeros(max(len(words) - 2, 0), np.uint64)
    for offset in range(3):
        hashes = (hashes + words[offset : offset + len(hashes)].astype(np.uint64)) * MIXER
    return (hashes >> np.uint64(24)).astype(np.int64)
