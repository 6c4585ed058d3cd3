"""How a command reads files of text: references, sources and systems' outputs."""

import re
from typing import NamedTuple

from extractor.errors import InputError
from extractor.io.inputs import UTF8
from extractor.io.values import parse_choice

TEXT_FORMATS = ("lines", "kaldi", "trn", "sgml", "xml", "tsv", "jsonl", "table", "m2")
LINES, KALDI, TRN, SGML, XML, TSV, JSONL, TABLE, M2 = TEXT_FORMATS
OUTPUT_FORMATS = (LINES, KALDI, TRN, JSONL)
PLAIN_FORMATS = (LINES, M2)  # those of Moses' commands


class Reading(NamedTuple):
    """The user's choices, and the command's own.

    Attributes:
        formats: One for references, and one for outputs and sources. An empty one is told from the content.
        is_plain: Whether only PLAIN_FORMATS are read, as in Moses' commands.
    """

    encoding: str = UTF8
    formats: tuple[str, str] = ("", "")
    is_plain: bool = True


def parse_text_formats(text: str) -> tuple[str, str]:
    """`kaldi`, or `kaldi+trn` for references and outputs that differ."""
    names = [parse_choice(name, *TEXT_FORMATS) for name in re.split("[+,]", text)]
    if len(names) > 2:
        raise InputError("expected one format, or one for the references and one for the outputs")
    is_for_references = len(names) == 1 and names[0] not in (LINES, KALDI, TRN)  # the others show what they are
    return names[0], "" if is_for_references else names[-1]
