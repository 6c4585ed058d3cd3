"""Refuses hypotheses that are written in another style than their references, since the score would measure that."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from unicodedata import category, is_normalized

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.errors import InputError, SettingMention
from extractor.io.log import Log
from extractor.limits import MAX_RECORDING_TOKENS
from extractor.text.lines import count_cases, line_offsets
from extractor.text.segments import Batch, Segments
from extractor.text.style import CHARACTERS, CHARACTERS_AND_SPACES, TextStyle

SAMPLE_SENTENCES = 100  # a style is on at least a tenth of the lines, so this many show it
# A sample that reaches either size is enough to judge by. Two sentences may differ by chance, but a recording does not.
LEAST_SENTENCES = 3
LEAST_CHARACTERS = 2000
STRAY_RATE = 0.05  # of the other side's rate: then a side lacks the trait, but for a stray <UNK> or abbreviation
INNER_SPACE = re.compile(r"\S[^\S\n]+(?=\S)")
ASCII_MARK = re.compile(r"[.,?!;:](?!\w)")  # not inside 3.5 or example.org
SPLIT_ASCII_MARK = re.compile(r"[.,](?<=\w .)(?!\S)")  # French has a space before other marks
OTHER_SIGN = re.compile(r"[^\w\s!-~]")  # beyond ASCII; `re` has no class for punctuation, so `_mark_counter` checks
SPLIT_OTHER_SIGN = re.compile(r"(?<=\S )[^\w\s!-~](?!\S)")
# Raw text has these between spaces too, as it has § and …, so they show no tokeniser.
FREESTANDING_MARKS = "\u00a1\u00a7\u00b6\u00b7\u00bf\u2020\u2021\u2022\u2026\u2030\u2032\u2033\u30fb"
ESCAPE = re.compile(r"&(apos|quot|amp|lt|gt|#\d+);")

Counter = Callable[[str], int]


def _counter(pattern: re.Pattern[str]) -> Counter:
    return lambda text: len(pattern.findall(text))


def _mark_counter(pattern: re.Pattern[str]) -> Counter:
    """Counts the matches that Unicode calls punctuation, but for dashes, brackets, quotes and FREESTANDING_MARKS."""

    def count(text: str) -> int:
        signs = "" if text.isascii() else "".join(pattern.findall(text))
        marks = (sign for sign in set(signs) if category(sign) == "Po" and sign not in FREESTANDING_MARKS)
        return sum(map(signs.count, marks))

    return count


def _has_case(text: str) -> bool:
    """Returns whether most letters have a case. In Chinese, only a few foreign names do."""
    return 2 * sum(count_cases(text)) > sum(map(str.isalpha, text))


class Trait(NamedTuple):
    """Describes something that one side's text may have while the other's lacks it."""

    name: str
    count: Counter
    remedy: str  # the setting that removes the difference, if there is one
    override: str  # a user who gives this setting's key, with any value, has chosen
    least_share: float = 0.5  # of a side's lines, before the trait counts as its style
    applies: Callable[[str], object] = bool  # both sides must pass this, or a lack of the trait says nothing

    def is_style_of(self, text: str) -> bool:
        """Returns whether the trait is common in these lines."""
        counts = list(map(self.count, text.split("\n")[:-1]))
        return sum(counts) >= LEAST_SENTENCES and sum(map(bool, counts)) >= self.least_share * len(counts)


_count_other_marks = _mark_counter(OTHER_SIGN)
CAPITALS = Trait(
    "capital letters",
    lambda text: count_cases(text)[0],
    remedy="case:false",
    override="case:true",
    applies=_has_case,
)
LOWER_CASE = CAPITALS._replace(name="lower-case letters", count=lambda text: count_cases(text)[1])
PUNCTUATION = Trait(
    "punctuation",
    lambda text: len(ASCII_MARK.findall(text)) + _count_other_marks(text),
    remedy="normalize:nopunct",
    override="normalize:none",
)
SPACES = Trait(
    "spaces, which CER counts,", _counter(INNER_SPACE), remedy="normalize:nospace", override="normalize:none"
)
SPLIT_PUNCTUATION = Trait(
    "tokenised punctuation",
    _counter(SPLIT_ASCII_MARK),
    remedy="tokenize:13a",
    override="tokenize:none",
)
SPLIT_OTHER_PUNCTUATION = SPLIT_PUNCTUATION._replace(  # such as the danda, which 13a does not split off
    count=_mark_counter(SPLIT_OTHER_SIGN),
    remedy="tokenize:intl",
    applies=_count_other_marks,
)
ESCAPES = Trait(
    "a tokeniser's escapes, such as &apos;,",
    _counter(ESCAPE),
    remedy="",
    override="normalize:none",
    least_share=0.1,  # only the lines with an apostrophe or a quote have any
)
TOKENISATION = [SPLIT_OTHER_PUNCTUATION, SPLIT_PUNCTUATION]
TRAITS_OF_UNIT = {CHARACTERS: [], CHARACTERS_AND_SPACES: [SPACES, *TOKENISATION]}  # chrF sees no spaces


@dataclass(frozen=True)
class MetricView:
    """Says how one metric sees the text, and which keys the user has set for it."""

    label: str
    style: TextStyle
    unit: int
    chosen_keys: Collection[str]

    @cached_property
    def traits(self) -> list[Trait]:
        """Returns the traits that matter to this metric, less those that the user has chosen."""
        traits = [CAPITALS, LOWER_CASE, PUNCTUATION, *TRAITS_OF_UNIT.get(self.unit, TOKENISATION), ESCAPES]
        if self.style.tokenize:  # a tokeniser splits the punctuation of both sides alike, and `none` is a choice
            traits = [trait for trait in traits if trait is not SPLIT_PUNCTUATION]
        return [trait for trait in traits if trait.override.partition(":")[0] not in self.chosen_keys]


class StyleCheck(NamedTuple):
    """Compares hypotheses with the references. Without references, it refuses nothing."""

    references: References | None
    views: Sequence[MetricView]
    allows_empty: bool
    member_count: int = 1  # the objective's, of which some may have no view

    def of_lists(self, scored: Iterable[tuple[Batch, Floats]]) -> Iterator[tuple[Batch, Floats]]:
        """Passes scored batches on. It judges by the first hypothesis of each of the first sentences."""
        sample: dict[int, bytes] = {}
        row_count = 0
        has_words = False
        for batch, statistics in scored:
            row_count += len(batch)
            has_words = has_words or not batch.text.isspace()
            if len(sample) < SAMPLE_SENTENCES:
                for sentence, line in zip(batch.sentence_ids.tolist(), batch.lines(), strict=True):
                    sample.setdefault(sentence, line)
                    if len(sample) == SAMPLE_SENTENCES:
                        self._check(sample, batch.path)
                        break
            yield batch, statistics
        if row_count and not has_words:
            self._check_empty(row_count, batch.path)
        if 0 < len(sample) < SAMPLE_SENTENCES:
            self._check(sample, batch.path)

    def check_outputs(self, outputs: Sequence[Sequence[Segments]], log: Log) -> None:
        """Refuses the outputs if none is in the references' style. Otherwise the log names those that are not."""
        refusals = []
        for batches in outputs:
            try:
                self._check_output(batches)
            except InputError as error:
                refusals.append(error)
        if refusals and len(refusals) == len(outputs):
            raise refusals[0]
        for refusal in refusals:
            log.say(f"{refusal.path} is scored as it is, although {refusal.cause}")

    def _check_output(self, batches: Sequence[Segments]) -> None:
        """Judges by sentences from all parts of the output."""
        row_count = sum(map(len, batches))
        if all(batch.text.isspace() for batch in batches):
            self._check_empty(row_count, batches[0].path)
        stride = math.ceil(row_count / SAMPLE_SENTENCES)
        sample = {}
        for batch in batches:
            offsets = line_offsets(batch.text)
            for row in np.flatnonzero(batch.sentence_ids % stride == 0).tolist():
                sentence = int(batch.sentence_ids[row])
                sample[sentence] = batch.text[offsets[row] : offsets[row + 1] - 1]
        self._check(sample, batches[0].path)

    def _check_empty(self, row_count: int, path: str) -> None:
        if self.references and row_count >= LEAST_SENTENCES and not self.allows_empty:
            raise InputError("every hypothesis is empty", path).advising(
                "check the file (or the setting empty:allow insists)"
            )

    def _check(self, sample: dict[int, bytes], path: str) -> None:
        sample = {sentence: line for sentence, line in sample.items() if line.strip()}
        if not (self.references and is_enough_to_judge(sample.values())):
            return
        as_they_are = self.references.styled(TextStyle(max_tokens=MAX_RECORDING_TOKENS))
        first_references = (as_they_are.of_sentence(sentence)[0].encode() for sentence in sample)
        sides = Segments.of_lines(path, sample.values()), Segments.of_lines(path, first_references)
        labels_of: dict[Mismatch, list[str]] = defaultdict(list)
        for view in self.views:
            style = replace(view.style, max_tokens=MAX_RECORDING_TOKENS)
            hypotheses, references = (side.styled(style)[0].decode(errors="replace") for side in sides)
            if references.strip() and (mismatch := mismatch_of(hypotheses, references, view)):
                labels_of[mismatch].append(view.label)
        for mismatch, labels in labels_of.items():
            raise mismatch.refusal(path, labels if len(labels) < self.member_count else [""])


class Mismatch(NamedTuple):
    """Describes how the two sides differ, with the settings of its Trait."""

    cause: str
    remedy: str
    override: str

    def refusal(self, path: str, labels: Sequence[str]) -> InputError:
        """Returns the error, whose settings are for these members. The label "" stands for all."""

        def for_members(setting: str) -> str:
            return ",".join(str(SettingMention(setting, label)) for label in labels)

        advice = f"use the setting {for_members(self.remedy)}" if self.remedy else "detokenise or unescape the text"
        if self.remedy.startswith("tokenize"):
            advice = f"detokenise the text, or {advice}"
        return InputError(self.cause, path).advising(f"{advice} (or set {for_members(self.override)} to insist)")


def is_enough_to_judge(hypotheses: Collection[bytes]) -> bool:
    """Returns whether these lines, none of which is blank, can show a style."""
    return len(hypotheses) >= LEAST_SENTENCES or sum(map(len, hypotheses)) >= LEAST_CHARACTERS


def mismatch_of(hypotheses: str, references: str, view: MetricView) -> Mismatch | None:
    """Returns how the two sides' lines differ in style, as the metric sees them, if they do."""
    texts = {"hypotheses": hypotheses, "references": references}
    for trait in view.traits:
        rates = {side: trait.count(text) / len(text) for side, text in texts.items()}
        lacking, having = sorted(texts, key=rates.__getitem__)
        is_one_sided = rates[lacking] < STRAY_RATE * rates[having]
        if is_one_sided and trait.is_style_of(texts[having]) and all(map(trait.applies, texts.values())):
            return Mismatch(f"the {having} have {trait.name} and the {lacking} do not", trait.remedy, trait.override)
    # Text without accents is in both forms, and mixed text in neither. Only a clean split is certain.
    forms = {(is_normalized("NFC", text), is_normalized("NFD", text)): side for side, text in texts.items()}
    if forms.keys() == {(True, False), (False, True)} and "normalize" not in view.chosen_keys:
        cause = f"the {forms[False, True]} spell accents as separate characters, and the {forms[True, False]} do not"
        return Mismatch(cause, "normalize:nfc", "normalize:none")
    return None
