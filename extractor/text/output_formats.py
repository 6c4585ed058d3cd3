"""Prints one text for each sentence, in a format that `multimert score` and other scorers read."""

import json
import re
from collections.abc import Sequence

from extractor.errors import InputError, counted, option
from extractor.io.log import Log
from extractor.text.keys import Keys
from extractor.text.reading import JSONL, KALDI, LINES


def format_sentences(texts: Sequence[str], keys: Keys, format: str | None, log: Log) -> list[bytes]:
    """Returns the lines to print. By default they are Kaldi's if the sentences have keys, and plain if not.

    A stray byte of a decoder's is a lone surrogate in the texts, and comes out as that byte where it can.
    """
    format = format or (LINES if keys.takes_line_numbers else KALDI)
    if format == JSONL:
        records = ({"id": key, "text": text} for key, text in zip(keys.names or range(len(texts)), texts, strict=True))
        return [json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n" for record in records]

    lines = [re.sub(r"\r?\n", " ", text.strip("\r\n")) for text in texts]
    if broken_count := sum("\n" in text.strip() for text in texts):
        log.say(f"Line breaks became spaces in {counted(broken_count, 'text')}; the output format {JSONL} keeps them")
    if format != LINES:
        if odd := [key for key in keys.names if re.search(r"\s" if format == KALDI else r"[\s()]", key)]:
            raise InputError(
                f"the format {format} cannot hold the key {odd[0]!r}; use {option('output_format', JSONL)}"
            )
        template = "{key} {text}" if format == KALDI else "{text} ({key})"
        lines = [template.format(key=keys.name(number), text=line).strip() for number, line in enumerate(lines)]
    return [line.encode(errors="surrogateescape") + b"\n" for line in lines]
