"""Refuses hypotheses that are written in another style than their references, since the score would measure that."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple
from unicodedata import is_normalized

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.limits import MAX_RECORDING_TOKENS
from extractor.text.references import References
from extractor.text.segments import Batch, Segments
from extractor.text.style import CHARACTERS_AND_SPACES, TextStyle

SAMPLE_SENTENCES = 100
LEAST_SENTENCES, LEAST_CHARACTERS = 3, 2000  # either is enough to judge by
RARE = 0.05  # of the other side's rate: then a side lacks the trait, but for a stray <UNK> or abbreviation
INNER_SPACE = re.compile(r"\S[^\S\n]+(?=\S)")
SENTENCE_MARK = re.compile(r"[.,?!;:](?!\w)|[\u3001\u3002\uff01\uff0c\uff1f\u060c\u061f\u0964]")


class Trait(NamedTuple):
    name: str
    count: Callable[[str], int]
    mend: str
    lift: str  # a user who gives this setting's key, with any value, has chosen


TRAITS = [
    Trait("capital letters", lambda text: sum(map(str.isupper, text)), "case:false", "case:true"),
    Trait("lower-case letters", lambda text: sum(map(str.islower, text)), "case:false", "case:true"),
    Trait("punctuation", lambda text: len(SENTENCE_MARK.findall(text)), "normalize:nopunct", "normalize:none"),
]
SPACES = Trait(
    "spaces, which CER counts,", lambda text: len(INNER_SPACE.findall(text)), "normalize:nospace", "normalize:none"
)


class Comparison(NamedTuple):
    """How one metric sees the text, and which keys the user has set for it."""

    style: TextStyle
    unit: int
    chosen_keys: Collection[str]

    def traits(self) -> list[Trait]:
        traits = [*TRAITS, SPACES] if self.unit == CHARACTERS_AND_SPACES else TRAITS
        return [trait for trait in traits if trait.lift.partition(":")[0] not in self.chosen_keys]


class StyleCheck(NamedTuple):
    references: References
    comparisons: Collection[Comparison]
    allows_empty: bool

    def of(self, scored: Iterable[tuple[Batch, Floats]]) -> Iterator[tuple[Batch, Floats]]:
        """Passes scored batches on. It judges by the first hypothesis of each of the first sentences."""
        sample, rows, has_words = dict[int, bytes](), 0, False
        for batch, statistics in scored:
            rows, has_words = rows + len(batch), has_words or not batch.text.isspace()
            if len(sample) < SAMPLE_SENTENCES:
                for sentence, line in zip(batch.sentence_ids.tolist(), batch.lines(), strict=True):
                    sample.setdefault(sentence, line)
                    if len(sample) == SAMPLE_SENTENCES:
                        _check(sample, batch.path, self.comparisons, self.references)
                        break
            yield batch, statistics
        if rows >= LEAST_SENTENCES and not (has_words or self.allows_empty):
            raise InputError(
                "every hypothesis is empty; check the file (or the setting empty:allow insists)", batch.path
            )
        if 0 < len(sample) < SAMPLE_SENTENCES:
            _check(sample, batch.path, self.comparisons, self.references)


def _check(sample: dict[int, bytes], path: str, comparisons: Iterable[Comparison], references: References) -> None:
    sample = {sentence: line for sentence, line in sample.items() if line.strip()}
    if len(sample) < LEAST_SENTENCES and sum(map(len, sample.values())) < LEAST_CHARACTERS:
        return
    as_they_are = references.styled(TextStyle(max_tokens=MAX_RECORDING_TOKENS))
    lines = {"hypotheses": sample.values(), "references": [as_they_are.of_sentence(at)[0].encode() for at in sample]}
    for comparison in comparisons:
        style = replace(comparison.style, max_tokens=MAX_RECORDING_TOKENS)
        texts = {
            side: Segments.of_lines(path, own).styled(style)[0].decode(errors="replace") for side, own in lines.items()
        }
        if texts["references"].strip():
            _check_traits(texts, comparison, path)


def _check_traits(texts: dict[str, str], comparison: Comparison, path: str) -> None:
    for trait in comparison.traits():
        counts = {side: list(map(trait.count, text.split("\n")[:-1])) for side, text in texts.items()}
        (low, poor), (high, rich) = sorted((sum(counts[side]) / len(texts[side]), side) for side in texts)
        is_common = sum(counts[rich]) >= LEAST_SENTENCES and 2 * sum(map(bool, counts[rich])) >= len(counts[rich])
        if is_common and low < RARE * high:
            cause = f"the {rich} have {trait.name} and the {poor} do not"
            raise InputError(f"{cause}; use the setting {trait.mend} (or {trait.lift} to insist)", path)
    forms = {(is_normalized("NFC", text), is_normalized("NFD", text)): side for side, text in texts.items()}
    if forms.keys() == {(True, False), (False, True)} and "normalize" not in comparison.chosen_keys:
        cause = f"the {forms[False, True]} spell accents as separate characters, and the {forms[True, False]} do not"
        raise InputError(f"{cause}; use the setting normalize:nfc (or normalize:none to insist)", path)
