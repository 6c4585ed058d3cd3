"""WMT's test sets and submissions: SGML until 2020, and XML since. A sentence's key is `document/segment`."""

import html
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from xml.parsers import expat

from extractor.errors import InputError
from extractor.readers.line_formats import OUTPUT, REFERENCE, SOURCE, TextFile

ROLE_OF_TAG = {"refset": REFERENCE, "ref": REFERENCE, "tstset": OUTPUT, "hyp": OUTPUT, "srcset": SOURCE, "src": SOURCE}
AUTHOR_ATTRIBUTES = ("refid", "sysid", "translator", "system")
SGML_TAG = re.compile(r"<(/?)(seg|doc|refset|tstset|srcset)\b([^<>]*)>", re.IGNORECASE)
SGML_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);")


class _Segments:
    """Hears a document's tags and text, and sorts its segments by their role and author."""

    def __init__(self, path: str) -> None:
        self._path, self._role, self._author, self._document, self._is_test_suite = path, "", "", "", False
        self._found: dict[str, dict[str, list[tuple[int, str, list[str]]]]] = defaultdict(lambda: defaultdict(list))
        self._open: list[str] | None = None

    def start(self, tag: str, attributes: Mapping[str, str], line: int) -> None:
        if self._open is not None and tag == "seg":
            raise InputError("the <seg> before this one is not closed", self._path, line)
        self._role = ROLE_OF_TAG.get(tag, self._role)
        self._author = next((attributes[name] for name in AUTHOR_ATTRIBUTES if name in attributes), self._author)
        if tag == "doc":
            self._document = attributes.get("docid") or attributes.get("id", "")
            self._is_test_suite = "testsuite" in attributes  # which has no references, and WMT does not score
        elif tag == "seg":
            self._open = []
            if not self._is_test_suite:
                own = self._found[self._role][self._author]
                own.append((line, f"{self._document}/{attributes.get('id', len(own) + 1)}", self._open))

    def text(self, text: str) -> None:
        if self._open is not None:
            self._open.append(text)

    def end(self, tag: str) -> None:
        self._open = None if tag == "seg" else self._open

    def of_role(self, role: str) -> TextFile:
        """Or else those of the only other role that fits, such as a reference that is scored as an output."""
        if self._open is not None:
            raise InputError("the file ends inside a <seg>", self._path)
        others = [other for other in self._found if other != SOURCE or role == SOURCE]
        if role not in self._found and len(others) != 1:
            raise InputError(f"has no {role} segments", self._path)
        authors = self._found[role if role in self._found else others[0]]
        if len(authors) > 1 and role != REFERENCE:
            raise InputError(f"holds the texts of {', '.join(authors)}; give each a file of its own", self._path)
        rows = ([(line, key, " ".join("".join(text).split())) for line, key, text in own] for own in authors.values())
        files = [TextFile.keyed(self._path, own) for own in rows]
        lines = {key: line for file in files for key, line in zip(file.keys, file.line_numbers, strict=True)}
        keys = sorted(lines, key=lines.__getitem__) if len(files[0].keys) < len(lines) else files[0].keys
        texts = (dict(zip(file.keys, file.columns[0], strict=True)) for file in files)
        columns = [[own.get(key, "") for key in keys] for own in texts]  # a translator may have done only a part
        return replace(files[0], columns=columns, keys=keys, line_numbers=[lines[key] for key in keys], is_ordered=True)


def parse_xml(path: str, lines: list[str], role: str) -> TextFile:
    segments, parser = _Segments(path), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: segments.start(tag, attributes, parser.CurrentLineNumber)
    parser.CharacterDataHandler, parser.EndElementHandler = segments.text, segments.end
    try:
        parser.Parse("\n".join(lines).lstrip(), True)
    except expat.ExpatError as error:
        raise InputError(f"this is not XML ({expat.ErrorString(error.code)})", path, error.lineno) from None
    return segments.of_role(role)


def parse_sgml(path: str, lines: list[str], role: str) -> TextFile:
    """No parser reads these files, whose text holds `<` and `&` as they are."""
    segments = _Segments(path)
    for number, line in enumerate(lines, 1):
        pieces = SGML_TAG.split(f"{line} ")
        segments.text(_unescaped(pieces[0]))
        for is_end, tag, inside, text in zip(*(pieces[at::4] for at in range(1, 5)), strict=True):
            if not is_end:
                attributes = {name.lower(): "".join(value) for name, *value in SGML_ATTRIBUTE.findall(inside)}
                segments.start(tag.lower(), attributes, number)
            if is_end or inside.endswith("/"):
                segments.end(tag.lower())
            segments.text(_unescaped(text))
    return segments.of_role(role)


def _unescaped(text: str) -> str:
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
