"""Rounds features to 32-bit floats, and refuses one that this would flatten, such as probabilities near 1e-50."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from extractor.arrays import Doubles, Floats, Ids
from extractor.errors import InputError

NOISE = 1e-12  # values this close, as a share, are one value that was summed in two ways
# Honest scores nearly tie in a sentence now and then. A feature near 1e-50, or with an offset of 1e9, does so in all.
MAX_ROUNDING = 0.1  # of a feature's range in a sentence; with more, the sentence counts as flattened
MAX_FLATTENED = 0.1  # of a list's sentences


class Rounding:
    """Rounds the batches of one list, on any thread, and counts the sentences in which a feature is flattened."""

    def __init__(self, path: str, names: Sequence[str]) -> None:
        self._path = path
        self._names = names
        self._sentences: set[object] = set()
        self._flattened: dict[int, set[object]] = defaultdict(set)

    def rounded(self, values: Doubles, sentence_ids: Ids, keys: Sequence[object] = ()) -> Floats:
        """Returns the values as 32-bit floats. `keys` are those of a batch that has its own."""
        rounded = values.astype(np.float32)
        if keys:
            self._sentences.update(keys)
        else:
            opens_sentence = np.diff(sentence_ids, prepend=-1) != 0
            self._sentences.update(sentence_ids[opens_sentence].tolist())
        # Neighbours that only the rounding made equal
        is_false_tie = (rounded[1:] == rounded[:-1]) & (values[1:] != values[:-1])
        if is_false_tie.any():  # which is rare
            order = np.argsort(sentence_ids, kind="stable")
            ids, starts = np.unique(sentence_ids[order], return_index=True)
            top = np.maximum.reduceat(values[order], starts)
            bottom = np.minimum.reduceat(values[order], starts)
            error = np.maximum.reduceat(np.abs(values - rounded)[order], starts)
            spread = top - bottom
            is_flattened = (spread > NOISE * np.abs(top)) & (error > MAX_ROUNDING * spread)
            for sentence, column in np.argwhere(is_flattened).tolist():
                place = ids[sentence]
                self._flattened[column].add(keys[place] if keys else place)
        return rounded

    def check(self) -> None:
        """Refuses a feature that rounding has flattened in too many sentences."""
        for column, sentences in sorted(self._flattened.items()):
            if len(sentences) >= MAX_FLATTENED * len(self._sentences):
                cause = f"the values of the feature {self._names[column]} are too small or too close for 32-bit floats"
                advice = "give logarithms of probabilities, and subtract any large offset"
                raise InputError(f"{cause}, as in sentence {min(map(str, sentences))}; {advice}", self._path)
