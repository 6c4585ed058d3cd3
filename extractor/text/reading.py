"""How a command reads files of text: references, sources and systems' outputs."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from extractor.errors import InputError, Mention
from extractor.io.inputs import UTF8
from extractor.io.log import SILENT, Log
from extractor.io.values import parse_choice

TEXT_FORMATS = ("lines", "kaldi", "trn", "scored", "sgml", "xml", "tsv", "jsonl", "table", "parquet", "m2")
LINES, KALDI, TRN, SCORED, SGML, XML, TSV, JSONL, TABLE, PARQUET, M2 = TEXT_FORMATS
NBEST_FORMATS = MOSES, MARIAN, CDEC, JOSHUA, TRAVATAR = "moses", "marian", "cdec", "joshua", "travatar"
TOOLKIT_FORMATS = ESPNET, NEMO, SOCKEYE, FAIRSEQ = "espnet", "nemo", "sockeye", "fairseq"
CSV = "csv"
LIST_FORMATS = (*NBEST_FORMATS, JSONL, CSV, TSV, PARQUET, KALDI, *TOOLKIT_FORMATS)
OUTPUT_FORMATS = (LINES, KALDI, TRN, JSONL)
DESCRIPTIONS = {
    M2: "an .m2 file",
    XML: "XML",
    SGML: "SGML",
    JSONL: "JSON",
    PARQUET: "Parquet",
    TABLE: "a table with a header",
    TRN: "sclite's trn, with a key at each line's end",
    KALDI: "Kaldi's text, with a key at each line's start",
    SCORED: "text with a score on each line",
    TSV: "tab-separated references (with keys in front, the format is kaldi)",
}


class Reading(NamedTuple):
    """Says how files of text are read, by the user's choice and the command's.

    Attributes:
        formats: One for references, and one for outputs and sources. An empty one is told from the file.
        is_moses_command: Whether only plain lines and `.m2` are read, as in Moses' commands.
        columns: The user's name for the column of each role, in any table.
        optional_roles: Those of them that a table may lack, since the name was meant for another input.
        log: Gets a line about each input.
    """

    encoding: str = UTF8
    formats: tuple[str, str] = ("", "")
    is_moses_command: bool = True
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


def undecided(format: str, path: str) -> InputError:
    """Returns the error for a file that may be in this format, or plain lines."""
    advice = (
        ("say which with ", Mention("text_format", format), " or ", Mention("text_format", LINES)),
        ("two formats, as in ", Mention("text_format", "kaldi+trn"), ", are the references' and the others'"),
    )
    return InputError(f"this may be {DESCRIPTIONS[format]}, or plain lines", path, 1, advice)
