"""Prints one text for each sentence, in a format that `multimert score` and other scorers read."""

import json
import re
from collections.abc import Sequence

from extractor.errors import InputError
from extractor.text.keys import Keys
from extractor.text.reading import JSONL, KALDI, LINES


def format_sentences(texts: Sequence[bytes], keys: Keys, name: str | None) -> list[bytes]:
    """The lines. By default they are Kaldi's if the sentences have keys, and plain if not."""
    name = name or (LINES if keys.takes_line_numbers else KALDI)
    if name == LINES:
        return [text + b"\n" for text in texts]
    if name == JSONL:
        ids = keys.names or range(len(texts))
        objects = ({"id": key, "text": text.decode(errors="replace")} for key, text in zip(ids, texts, strict=True))
        return [json.dumps(fields, ensure_ascii=False).encode(errors="replace") + b"\n" for fields in objects]
    if odd := [key for key in keys.names if re.search(r"\s" if name == KALDI else r"[\s()]", key)]:
        raise InputError(f"the format {name} cannot hold the key {odd[0]!r}; use --output-format {JSONL}")
    pairs = ((keys.name(number).encode(errors="surrogateescape"), text) for number, text in enumerate(texts))
    return [
        (b"%s %s" % (key, text) if name == KALDI else b"%s (%s)" % (text, key)).strip() + b"\n" for key, text in pairs
    ]
