"""Files of the Open Multilingual Wordnet: `offset-pos TAB lang:lemma TAB lemma`, with Princeton 3.0's offsets."""

import os
import re
from collections import defaultdict
from glob import escape, glob

from extractor.errors import InputError
from extractor.io.inputs import read_chunks, read_lines
from extractor.text.languages import code_of

DESCRIPTION = "the source language's .tab file, or a folder of them, from https://github.com/omwn/omw-data"
CHANGE_LOG = "-changes.tab"
ROW = re.compile(r"([0-9]{8})-[a-z]\t(?:([\w-]+):)?([\w:]+)\t([^\t]+)")  # other kinds of row than `lemma` are skipped


class Wordnet:
    """Reads one language's wordnet from a file or a folder. `language` may be empty if the path has only one."""

    def __init__(self, path: str, language: str) -> None:
        paths = [path]
        if os.path.isdir(path):
            tables = sorted(glob(os.path.join(escape(path), "*.tab")))
            paths = [file for file in tables if not file.endswith(CHANGE_LOG)]
        languages = {file: _language_of(file) for file in paths}
        present = sorted(set(languages.values()))
        if not language and len(present) > 1:
            raise InputError(f"has wordnets for {', '.join(present)}; choose with the setting source_lang:CODE", path)
        self.language = language or "".join(present)
        self.files = tuple(file for file in paths if languages[file] == self.language)
        if not self.files:
            raise InputError(f"has no wordnet for {language or 'any language'}; `wordnet` names {DESCRIPTION}", path)

    def synsets_by_lemma(self) -> dict[str, set[int]]:
        """Returns each lemma's synonym sets."""
        synsets = defaultdict(set)
        for path in self.files:
            for number, line in enumerate(read_lines(path), 1):
                if row := ROW.match(line):
                    if row[3] == "lemma":
                        lemma = row[4].strip().lower()
                        synsets[lemma].add(int(row[1]))
                elif line and not re.fullmatch(r"#.*|[0-9]{8}-[a-z]\t\S+", line):  # a comment, or an empty lemma
                    raise InputError("expected an offset such as 00001740-n, `fra:lemma` and a lemma", path, number)
        return dict(synsets)


def _language_of(path: str) -> str:
    """Returns the file's language code, from its first lemma's row, or else from the header's second field."""
    start = next(iter(read_chunks(path)), None)
    text = start.text.decode(errors="replace") if start else ""
    match = re.search(r"(?m)^[0-9]{8}-[a-z]\t([\w-]+):lemma\t", text) or re.match(r"#[^\t\n]*\t([\w-]+)\t", text)
    if not match:
        raise InputError(f"this is no wordnet; `wordnet` names {DESCRIPTION}", path)
    return code_of(match[1])
