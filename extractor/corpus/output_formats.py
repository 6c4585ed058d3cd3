"""Prints one text for each sentence, in a format that `multimert score` and other scorers read."""

import json
import re
from collections.abc import Mapping, Sequence

from extractor.corpus.keys import Keys
from extractor.errors import InputError, Mention, counted
from extractor.io.log import Log
from extractor.text.reading import JSONL, KALDI, LINES


def format_sentences(
    texts: Sequence[str],
    keys: Keys,
    format: str | None,
    log: Log,
    sentences: Sequence[int] = (),
    fields: Sequence[Mapping[str, object]] = (),
) -> list[bytes]:
    """Returns the lines to print. By default they are Kaldi's if the sentences have keys, and plain if not.

    A stray byte of a decoder's is a lone surrogate in the texts, and comes out as that byte where it can.

    Args:
        sentences: Each text's sentence, unless there is one text for each.
        fields: Each text's further fields, for JSONL.
    """
    format = format or (LINES if keys.takes_line_numbers else KALDI)
    sentences = sentences or range(len(texts))
    if format == JSONL:
        ids = [keys.names[sentence] for sentence in sentences] if keys.names else sentences
        rows = zip(ids, texts, fields or [{}] * len(texts), strict=True)
        return [_json_line(id, text, more) for id, text, more in rows]

    lines = [re.sub(r"\r?\n", " ", text.strip("\r\n")) for text in texts]
    if broken_count := sum("\n" in text.strip() for text in texts):
        log.say(f"Line breaks became spaces in {counted(broken_count, 'text')}; the output format {JSONL} keeps them")
    if format != LINES:
        _check_keys_fit(keys, format)
        template = "{key} {text}" if format == KALDI else "{text} ({key})"
        pairs = zip(sentences, lines, strict=True)
        lines = [template.format(key=keys.name(sentence), text=line).strip() for sentence, line in pairs]
    return [line.encode(errors="surrogateescape") + b"\n" for line in lines]


def _json_line(id: object, text: str, fields: Mapping[str, object]) -> bytes:
    record = {"id": id, "text": text, **fields}
    return json.dumps(record, ensure_ascii=False, default=str).encode(errors="replace") + b"\n"


def _check_keys_fit(keys: Keys, format: str) -> None:
    """Refuses a key that would not read back: a space ends it, and in trn so does a bracket."""
    forbidden = re.compile(r"\s" if format == KALDI else r"[\s()]")
    for key in keys.names:
        if forbidden.search(key):
            error = InputError(f"the format {format} cannot hold the key {key!r}")
            raise error.advising("use ", Mention("output_format", JSONL))
