"""WMT's test sets and submissions: SGML until 2020, and XML since. A sentence's key is `document/segment`."""

import html
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple
from xml.parsers import expat

from extractor.corpus.table import KEY_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError
from extractor.readers.columns import REFERENCE, SOURCE, TEXT
from extractor.text.reading import SGML, XML

ROLE_OF_TAG = {"refset": REFERENCE, "ref": REFERENCE, "tstset": TEXT, "hyp": TEXT, "srcset": SOURCE, "src": SOURCE}
SUPPLEMENT = "supplemental"  # such as a cleaned source; it has no role
AUTHOR_ATTRIBUTES = ("refid", "sysid", "translator", "system")  # two of the SGML's, and two of the XML's
SGML_TAG = re.compile(r"<(/?)(seg|doc|refset|tstset|srcset)\b([^<>]*)>", re.IGNORECASE)
SGML_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")  # a value may lack quotes: id=2
# Only these, and only with their `;`. html.unescape alone would turn `R&D&copy` into a copyright sign.
ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);")


class _Segment(NamedTuple):
    line: int
    pieces: list[str]

    def text(self) -> str:
        return " ".join("".join(self.pieces).split())


class _Segments:
    """Receives a document's tags and text, and sorts its segments by their role and author."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._role = self._author = self._document = ""
        self._is_test_suite = False  # which has no references, and WMT does not score
        self._segments: dict[str, dict[str, dict[str, _Segment]]] = defaultdict(lambda: defaultdict(dict))
        self._open: list[str] | None = None

    def start(self, tag: str, attributes: Mapping[str, str], line: int) -> None:
        if self._open is not None and tag == "seg":
            raise InputError("the <seg> before this one is not closed", self._path, line)
        self._role = SUPPLEMENT if tag == SUPPLEMENT else ROLE_OF_TAG.get(tag, self._role)
        self._author = next((attributes[name] for name in AUTHOR_ATTRIBUTES if name in attributes), self._author)
        if tag == "doc":
            self._document = attributes.get("docid") or attributes.get("id", "")
            self._is_test_suite = "testsuite" in attributes
        elif tag == "seg":
            self._open = []
            if not self._is_test_suite and self._role != SUPPLEMENT:
                self._add(attributes.get("id"), _Segment(line, self._open))

    def text(self, text: str) -> None:
        if self._open is not None:
            self._open.append(text)

    def end(self, tag: str) -> None:
        if tag == "seg":
            self._open = None

    def table(self, role: str, format: str) -> Table:
        """Returns a role's segments, or those of the only other role that fits, as a reference scored as an output."""
        if self._open is not None:
            raise InputError("the file ends inside a <seg>", self._path)
        others = [other for other in self._segments if other != SOURCE or role == SOURCE]
        if role not in self._segments and len(others) != 1:
            raise InputError(f"has no {'output' if role == TEXT else role} segments", self._path)
        authors = self._segments[role if role in self._segments else others[0]]
        if len(authors) > 1 and role != REFERENCE:
            raise InputError(f"holds the texts of {', '.join(authors)}; give each a file of its own", self._path)

        sources = list(self._segments.get(SOURCE, {}).values()) if role == REFERENCE else []
        lines: dict[str, int] = {}
        for segments in [*sources, *authors.values()]:
            lines = {key: segment.line for key, segment in segments.items()} | lines
        fullest = max([*sources, *authors.values()], key=len)
        keys = list(fullest)
        if len(fullest) != len(lines):  # nobody has all segments, so they go by the order in the file
            keys = sorted(lines, key=lines.__getitem__)
        absent = _Segment(0, [])  # a translator may have done only a part
        texts = []
        for key in keys:
            texts.append([segments.get(key, absent).text() for segments in authors.values()])
        table = Table.of(self._path, format, {KEY_COLUMN: keys, TEXT_COLUMN: texts}, [lines[key] for key in keys])
        if not sources:
            return table
        # As in sacrebleu, a segment counts only if it has a reference.
        left_out = {key: row for row, key in enumerate(keys) if not any(texts[row])}
        kept_rows = [row for row, key in enumerate(keys) if key not in left_out]
        return replace(table.take(kept_rows), left_out=left_out)

    def _add(self, number: str | None, segment: _Segment) -> None:
        segments = self._segments[self._role]["" if self._role == SOURCE else self._author]
        key = f"{self._document}/{number or len(segments) + 1}"
        if key in segments:
            raise InputError(f"the key {key} is on line {segments[key].line} already", self._path, segment.line)
        segments[key] = segment


def parse_xml(path: str, lines: list[str], role: str) -> Table:
    """Parses WMT's XML, and returns the segments that have this role."""
    segments = _Segments(path)
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: segments.start(tag, attributes, parser.CurrentLineNumber)
    parser.CharacterDataHandler = segments.text
    parser.EndElementHandler = segments.end
    try:
        parser.Parse("\n".join(lines).lstrip(), True)
    except expat.ExpatError as error:
        raise InputError(f"this is not XML ({expat.ErrorString(error.code)})", path, error.lineno) from None
    return segments.table(role, XML)


def parse_sgml(path: str, lines: list[str], role: str) -> Table:
    """Reads SGML by patterns. No parser reads these files, whose text holds `<` and `&` as they are."""
    segments = _Segments(path)
    for number, line in enumerate(lines, 1):
        pieces = SGML_TAG.split(f"{line} ")  # the space parts the words of a segment that has several lines
        segments.text(_unescaped(pieces[0]))
        for start in range(1, len(pieces), 4):
            is_end, tag, inside, text = pieces[start : start + 4]
            if not is_end:
                attributes = {name.lower(): "".join(value) for name, *value in SGML_ATTRIBUTE.findall(inside)}
                segments.start(tag.lower(), attributes, number)
            if is_end or inside.endswith("/"):
                segments.end(tag.lower())
            segments.text(_unescaped(text))
    return segments.table(role, SGML)


def _unescaped(text: str) -> str:
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
