"""UNTRANSLATED: the share of words that are copied from the source, though no reference has them."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.metrics.edit.edit_rate import EditRate
from extractor.metrics.setting import SOURCE, SOURCE_NEEDED
from extractor.readers.texts import read_parallel
from extractor.text.lines import decoded_lines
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
        styled = references.styled(self.style)
        sources = read_parallel(self.files()[0], references)

        @cache
        def foreign_words(sentence: int) -> set[str]:
            words = set(_words(sources[sentence]))
            for reference in styled.of_sentence(sentence):
                words.difference_update(_words(reference))
            return words

        def statistics(hypotheses: Segments) -> Floats:
            text, _ = hypotheses.styled(styled.style)
            rows = []
            for sentence, line in zip(hypotheses.sentence_ids.tolist(), decoded_lines(text), strict=True):
                foreign = foreign_words(sentence)
                words = _words(line)
                copied = sum(word in foreign for word in words)
                rows.append((copied, len(words)))
            return np.array(rows, np.float32).reshape(-1, 2)

        return statistics


def _words(line: str) -> list[str]:
    return WORD.findall(line.lower())
