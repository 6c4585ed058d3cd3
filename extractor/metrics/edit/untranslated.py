"""UNTRANSLATED: the share of words that are copied from the source, though no reference has them."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.metrics.edit.edit_rate import EditRate
from extractor.metrics.setting import SOURCE, SOURCE_NEEDED
from extractor.readers.texts import read_parallel
from extractor.text.references import References
from extractor.text.segments import Segments
from extractor.text.style import TextStyle

WORD = re.compile(r"(?<![&\w])[^\W\d_]+")  # letters, but not those of an escape such as &quot;


class Untranslated(EditRate):
    """Maximises 1 - the share of untranslated words. A row holds their count, and that of all words."""

    compares_literally = False
    settings = {"source": SOURCE}

    def __init__(self, style: TextStyle, source: str) -> None:
        super().__init__(style)
        self._source = source

    def files(self) -> tuple[str, ...]:
        if not self._source:
            raise InputError(f"UNTRANSLATED needs the setting {SOURCE_NEEDED}")
        return (self._source,)

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        assert references
        assert self.style
        styled, sources = references.styled(self.style), read_parallel(self.files()[0], references)

        @cache
        def foreign_words(sentence: int) -> set[str]:
            return set(_words(sources[sentence])).difference(*map(_words, styled.of_sentence(sentence)))

        def statistics(hypotheses: Segments) -> Floats:
            lines = map(_words, hypotheses.styled(styled.style)[0].decode(errors="replace").split("\n"))
            pairs = zip(map(foreign_words, hypotheses.sentence_ids.tolist()), lines, strict=False)
            rows = [(sum(word in source_words for word in line), len(line)) for source_words, line in pairs]
            return np.array(rows, np.float32).reshape(-1, 2)

        return statistics


def _words(line: str) -> list[str]:
    return WORD.findall(line.lower())
