"""The references of a corpus."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import accumulate
from weakref import WeakKeyDictionary

import numpy as np

from extractor.corpus.keys import Keys
from extractor.errors import InputError, Mention, SettingMention, counted
from extractor.text.corrections import CorrectedSentence
from extractor.text.filters import through_filters
from extractor.text.languages import check_english
from extractor.text.lines import decoded_lines
from extractor.text.reading import Reading
from extractor.text.scripts import unsplit_script
from extractor.text.segments import Alternatives, Segments
from extractor.text.style import NONE, WORDS, TextStyle
from extractor.text.subwords import SUBWORDS, MarkTally
from extractor.text.words import Words

GIVEN_SOURCES = "<sources>"  # stands for the file of the setting `source`, where the sources are in memory


class References:
    """Holds parallel reference files. Blank lines at their end are sentences only if hypotheses reach them.

    So a corpus has at least `required` sentences and at most `available`.

    Attributes:
        keys: The sentences, to which other files are joined. `reading` tells how those are read.
        alternatives: The alternatives of each reference that has some, by sentence and file.
        corrections: The sentences of an `.m2` file.
        given_texts: Sources that are in memory, by the name that stands for their file.
    """

    def __init__(
        self, files: Sequence[tuple[str, Sequence[str]]], keys: Keys | None = None, reading: Reading | None = None
    ) -> None:
        """Takes each file's name and lines."""
        self.keys = keys or Keys(files[0][0])
        self.reading = reading or Reading()
        self.alternatives: Mapping[tuple[int, int], Alternatives] = {}
        self.corrections: Sequence[CorrectedSentence] = ()
        self.given_texts: Mapping[str, Sequence[str]] = {}
        filled = [_lines_before_blank_end(lines) for _, lines in files]
        self.count = len(files)
        self.required = max(*filled, len(self.keys.names))
        self.available = min(len(lines) for _, lines in files)
        self.longest_path = self.keys.path if self.keys.names else files[filled.index(self.required)][0]
        self.shortest_path = next(path for path, lines in files if len(lines) == self.available)
        if self.available < self.required:
            cause = f"has {counted(self.available, 'line')}, but {self.longest_path} has {self.required}"
            raise InputError(cause, self.shortest_path)
        if not self.available:
            raise InputError("the reference is empty", self.shortest_path)
        self._files = [Segments.of_texts(path, lines[: self.available]) for path, lines in files]
        self._styled: dict[tuple[TextStyle, int], StyledReferences] = {}

    def styled(self, style: TextStyle, unit: int = WORDS) -> StyledReferences:
        """Returns the references in this style, which is computed once."""
        if (style, unit) not in self._styled:
            # A reference that is not in pieces must not be joined as if it were, for one stray mark.
            is_whole = style.subwords in SUBWORDS and not self.has_marks(style.subwords, style.filter)
            # sacrebleu runs TER's tokeniser twice over the references, and once over the hypotheses.
            reference_style = replace(style, subwords=NONE if is_whole else style.subwords, tercom_passes=2)
            files = self._filtered_files(style.filter)
            if style.normalize == "english":
                check_english(decoded_lines(files[0].unmarked(reference_style)), files[0].path)
            self._styled[style, unit] = StyledReferences(files, reference_style, style, unit)
        return self._styled[style, unit]

    def has_marks(self, kind: str, command: str) -> bool:
        """Returns whether the references, after that filter, are in subwords of this kind."""
        tally = MarkTally(SUBWORDS[kind])
        for file in self._filtered_files(command):
            tally.add(file.unmarked(TextStyle(command)), file.sentence_ids)
        return tally.is_common(self.required)

    def _filtered_files(self, command: str) -> list[Segments]:
        for file in self._files:
            if command and command not in file.filtered:
                with ExitStack() as cleanup:
                    list(through_filters([command], [file], cleanup))
        return self._files

    def longest_line(self) -> int:
        """Returns the longest reference's length in bytes."""
        return max(file.longest_line() for file in self._files)

    def by_sentence(self) -> list[tuple[str, ...]]:
        """Returns each sentence's line from each file."""
        by_file = [decoded_lines(file.text) for file in self._files]
        return list(zip(*by_file, strict=True))

    def content(self) -> bytes:
        """Returns a value that is equal for references that differ only in how they were saved."""
        corrections = [(sentence.source, sentence.edits) for sentence in self.corrections]
        more = (json.dumps(part).encode() for part in (corrections, list(self.alternatives.items())) if part)
        return b"\0".join([*(file.text.rstrip() for file in self._files), *more])

    def check_covers(self, hypotheses: Segments) -> None:
        """Refuses a hypothesis whose sentence has no reference."""
        beyond = np.flatnonzero(hypotheses.sentence_ids >= self.available)
        if len(beyond):
            cause = f"sentence {hypotheses.sentence_ids[beyond[0]]} has no reference: ids count from 0"
            size = f"{self.shortest_path} has {counted(self.available, 'line')}"
            raise hypotheses.refusal(beyond[0], f"{cause}, and {size}")


class StyledReferences:
    """Holds the references in one style. Metrics of that style share it, and so split each batch into words once."""

    def __init__(self, files: Sequence[Segments], reference_style: TextStyle, style: TextStyle, unit: int) -> None:
        texts, offsets = zip(*(file.styled(reference_style, unit) for file in files), strict=True)
        self.files = files
        self.reference_style = reference_style
        self.style = style
        self._unit = unit
        self._text = b"".join(texts)
        file_starts = np.array([0, *accumulate(map(len, texts[:-1]))])
        self._offsets = np.array(offsets) + file_starts[:, None]
        self._words: WeakKeyDictionary[Segments, Words] = WeakKeyDictionary()

    def check_has_words(self) -> None:
        """Refuses references in a script without spaces that were not split into words."""
        check_has_words(self._text, self.style, self.files[0].path)

    def of_sentence(self, sentence_id: int) -> list[str]:
        """Returns the references that are not blank; or else one that is empty."""
        return [line for line in self.all_of_sentence(sentence_id) if line] or [""]

    def all_of_sentence(self, sentence_id: int) -> list[str]:
        """Returns the sentence's line from each file, blank ones too."""
        spans = self._offsets[:, sentence_id : sentence_id + 2].tolist()
        return [self._text[start:end].decode(errors="surrogateescape").strip() for start, end in spans]

    def words(self, hypotheses: Segments) -> Words:
        """Returns the hypotheses and their references as word ids."""
        if hypotheses not in self._words:
            text, offsets = hypotheses.styled(self.style, self._unit)
            words = Words(text, offsets, hypotheses.sentence_ids, self._text, self._offsets, self._unit)
            self._words[hypotheses] = words
        return self._words[hypotheses]


def check_has_words(text: bytes, style: TextStyle, path: str) -> None:
    """Refuses text in a script without spaces that was not split into words."""
    if style.tokenize == NONE:
        return
    if script := unsplit_script(text):
        cause = f"this {script.name} text is not split into words, which the metric compares"
        mend = SettingMention(f"tokenize:{script.tokeniser}")
        error = InputError(cause, path).advising(
            "use the setting ", mend, " (or ", SettingMention("tokenize:none"), " to insist)"
        )
        raise error.advising("or name the language with ", Mention("language"))


def _lines_before_blank_end(lines: Sequence[str]) -> int:
    count = len(lines)
    while count and not lines[count - 1].strip():
        count -= 1
    return count
