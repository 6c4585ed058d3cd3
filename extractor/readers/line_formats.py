"""Text with one sentence a line: plain, after or before its key, or side by side."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Self

from extractor.errors import InputError
from extractor.text.corrections import CorrectedSentence
from extractor.text.references import Alternatives

ROLES = REFERENCE, OUTPUT, SOURCE = "reference", "output", "source"
TRN_LINE = re.compile(r"(.*?)\(([^()\s]+)(?: +-?[0-9.]+)?\)")  # Sphinx adds a score after the id
ALTERNATIVES = re.compile(r"\{([^{}]*/[^{}]*)\}")


@dataclass(frozen=True)
class TextFile:
    """The sentences of a file of any format.

    Attributes:
        columns: Each reference's sentences, or the one output's.
        keys: One for each sentence, or none. `is_ordered` is as for Keys.
        line_numbers: Where each keyed sentence is.
    """

    path: str
    columns: Sequence[list[str]]
    keys: Sequence[str] = ()
    line_numbers: Sequence[int] = ()
    is_ordered: bool = False
    alternatives: Mapping[int, Alternatives] = field(default_factory=dict)
    corrections: Sequence[CorrectedSentence] = ()

    @classmethod
    def keyed(cls, path: str, sentences: Iterable[tuple[int, str, str]], is_ordered: bool = False) -> Self:
        """From each sentence's line number, key and text."""
        line_of_key, texts = dict[str, int](), []
        for number, key, text in sentences:
            if key in line_of_key:
                raise InputError(f"the key {key} is on line {line_of_key[key]} already", path, number)
            line_of_key[key] = number
            texts.append(text.strip())
        return cls(path, [texts], list(line_of_key), list(line_of_key.values()), is_ordered)


def parse_lines(path: str, lines: list[str], role: str) -> TextFile:
    return TextFile(path, [lines])


def parse_kaldi(path: str, lines: list[str], role: str) -> TextFile:
    """`key words`."""
    rows = ((number, [*line.split(None, 1), ""]) for number, line in enumerate(lines, 1) if line.strip())
    return TextFile.keyed(path, ((number, parts[0], parts[1]) for number, parts in rows))


def parse_trn(path: str, lines: list[str], role: str) -> TextFile:
    """sclite's `words (key)`. A reference may have `{ a / b / @ }`, of which the text keeps the first."""
    sentences, alternatives = list[tuple[int, str, str]](), {}
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith(";;"):
            continue
        if not (found := TRN_LINE.fullmatch(line.strip())):
            raise InputError("expected `words (key)`, as in sclite's trn", path, number)
        text, key = found.groups()
        if role == REFERENCE and len(pieces := ALTERNATIVES.split(text)) > 1:
            if re.search(r"(?<!\S)[{}](?!\S)", " ".join(pieces[::2])):
                raise InputError("alternatives in { / } cannot be nested or left open", path, number)
            slots = [_options(piece) if at % 2 else [piece.strip()] for at, piece in enumerate(pieces)]
            alternatives[len(sentences)], text = slots, " ".join(filter(None, (options[0] for options in slots)))
        sentences.append((number, key, text))
    return replace(TextFile.keyed(path, sentences), alternatives=alternatives)


def _options(text: str) -> list[str]:
    """`@` stands for no word."""
    return [" ".join(word for word in option.split() if word != "@") for option in text.split("/")]


def parse_tsv(path: str, lines: list[str], role: str) -> TextFile:
    """Each sentence's references, side by side."""
    columns = [list(column) for column in zip_longest(*(line.split("\t") for line in lines), fillvalue="")]
    return TextFile(path, [column for column in columns if any(map(str.strip, column))] or [lines])
