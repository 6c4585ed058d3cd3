"""How a command reads files of text: references, sources and systems' outputs."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from extractor.errors import InputError
from extractor.io.inputs import UTF8
from extractor.io.log import SILENT, Log
from extractor.io.values import parse_choice

TEXT_FORMATS = ("lines", "kaldi", "trn", "scored", "sgml", "xml", "tsv", "jsonl", "table", "parquet", "m2")
LINES, KALDI, TRN, SCORED, SGML, XML, TSV, JSONL, TABLE, PARQUET, M2 = TEXT_FORMATS
OUTPUT_FORMATS = (LINES, KALDI, TRN, JSONL)


class Reading(NamedTuple):
    """Says how files of text are read, by the user's choice and the command's.

    Attributes:
        formats: One for references, and one for outputs and sources. An empty one is told from the file.
        is_plain: Whether only plain lines and `.m2` are read, as in Moses' commands.
        columns: The user's name for the column of each role, in any table.
        optional_roles: Those of them that a table may lack, since the name was meant for another input.
        log: Gets a line about each input.
    """

    encoding: str = UTF8
    formats: tuple[str, str] = ("", "")
    is_plain: bool = True
    columns: Mapping[str, str] = {}
    optional_roles: Collection[str] = ()
    log: Log = SILENT


def parse_text_formats(text: str) -> tuple[str, str]:
    """Parses `kaldi`, or `kaldi+trn` for references and outputs that differ."""
    names = [parse_choice(name, *TEXT_FORMATS) for name in re.split("[+,]", text)]
    if len(names) > 2:
        raise InputError("expected one format, or one for the references and one for the outputs")
    if names == [SCORED]:
        return "", SCORED
    if len(names) == 1 and names[0] not in (LINES, KALDI, TRN):  # outputs in such a format show what they are
        return names[0], ""
    return names[0], names[-1]
