"""The formats of references, sources and outputs, and how a file's first lines tell which it has."""

import re
from collections.abc import Callable, Collection, Sequence
from enum import Enum
from itertools import islice
from pkgutil import resolve_name
from typing import NamedTuple

from extractor.errors import InputError
from extractor.io.inputs import read_text_lines
from extractor.readers.line_formats import REFERENCE, TRN_LINE, TextFile
from extractor.text.reading import JSONL, KALDI, LINES, M2, PLAIN_FORMATS, SGML, TABLE, TRN, TSV, XML, Reading

SAMPLE_LINES = 200
MOST = 0.8  # of the lines; a format that fits this share, but not all, may be that format with a fault
MANY = 10  # lines, of which no ordinary text starts each with another code or number
CODE = re.compile(r"(?=.*(\d|\w_+\w))(?=.*([^\W\d]|\d-+\d))[\w.:/+#@=-]*\w")  # such as utt1, 12-7 and A320
NO_WORD = re.compile(
    r"(?!\d{4}-\d\d-\d\d$).*(\w_+\w|(?<!\d)0\d|\d{5}|\d-\d+-\d)"
)  # a code that no sentence starts with
TIME = r"\d+(\.\d+)?"
COLUMN_NAME = re.compile(r"(.*_)?(id|text)|transcript(ion)?|sentence|translation|ref(erence)?|hyp(othesis)?|prediction")
LIST_LINE = re.compile(r"\S+ \|\|\| .*\|\|\| |[HD]-\d+\t-?\d+\.\d+\t")  # Moses' and fairseq's


class Verdict(Enum):
    NO, MAYBE, SURELY = range(3)


class TextFormat(NamedTuple):
    """`parse` is imported only for such a file. A format without it is refused, with `mend`."""

    description: str
    recognise: Callable[[Sequence[str]], Verdict]  # from the first lines that are not blank
    parse: str = ""
    mend: str = "join each utterance's words in a line"


def _are_keys(words: Sequence[str]) -> Verdict:
    """Whether these words, one from each line, are ids. Ordinary text can start with `COVID-19` or `1999` too."""
    codes = [word for word in words if CODE.fullmatch(word)]
    numbers = [int(word) for word in words if re.fullmatch(r"\d{1,18}", word)]
    if 2 * len(set(words)) <= len(words):
        return Verdict.NO
    if len(codes) == len(words) > 1:
        is_one_series = len({re.sub(r"\d+$", "", code) for code in codes}) == 1 and codes[0][:2].isalpha()
        is_sure = len(codes) >= MANY or is_one_series or all(map(NO_WORD.match, codes))
        return Verdict.SURELY if is_sure else Verdict.MAYBE
    if len(numbers) == len(words) > 1:
        is_counting = sorted(numbers) == list(range(min(numbers), min(numbers) + len(numbers)))
        return Verdict.MAYBE if is_counting or len(numbers) >= MANY or any(map(NO_WORD.match, words)) else Verdict.NO
    unlike_words = sum(bool(NO_WORD.match(code)) for code in codes)
    is_likely = 2 * unlike_words > len(words) or len(codes) + len(numbers) >= MOST * len(words) >= MOST * MANY
    return Verdict.MAYBE if is_likely else Verdict.NO


def _is_kaldi(lines: Sequence[str]) -> Verdict:
    return _are_keys([line.split()[0] for line in lines])


def _is_trn(lines: Sequence[str]) -> Verdict:
    found = [TRN_LINE.fullmatch(line) if line.endswith(")") else None for line in lines if not line.startswith(";;")]
    return _are_keys([own[2] if own else "" for own in found])


def _is_tsv(lines: Sequence[str]) -> Verdict:
    """Tabs may also stand for spaces, but then the text has no spaces."""
    share = sum("\t" in line for line in lines) / len(lines)
    return Verdict.MAYBE if share >= MOST and any(" " in line for line in lines) else Verdict.NO


def _is_table(lines: Sequence[str]) -> Verdict:
    names = [name.strip('" ').casefold() for name in re.split(r"[\t,;|]", lines[0])]
    is_header = len(names) > 1 and not re.search(r"\W", "".join(names)) and any(map(COLUMN_NAME.fullmatch, names))
    return Verdict.SURELY if is_header and all(re.search(r"[\t,;|]", line) for line in lines[:2]) else Verdict.NO


def _is_list(lines: Sequence[str]) -> Verdict:
    return Verdict.SURELY if sum(bool(LIST_LINE.match(line)) for line in lines) >= len(lines) / 5 else Verdict.NO


def _is_headless_table(lines: Sequence[str]) -> Verdict:
    starts = [re.match(r"([^\s,;|]+)([|;]|,(?! ))", line) for line in lines]
    return Verdict.SURELY if _are_keys([own[1] if own else "" for own in starts]) == Verdict.SURELY else Verdict.NO


def _starting(pattern: str, holding: str = "") -> Callable[[Sequence[str]], Verdict]:
    def recognise(lines: Sequence[str]) -> Verdict:
        fits = re.match(pattern, lines[0], re.IGNORECASE) and re.search(holding, "\n".join(lines), re.IGNORECASE)
        return Verdict.SURELY if fits else Verdict.NO

    return recognise


def _all_like(pattern: str) -> Callable[[Sequence[str]], Verdict]:
    def recognise(lines: Sequence[str]) -> Verdict:
        rows = [line for line in lines if not line.startswith(";;")]
        fits = all(re.fullmatch(pattern, row) for row in rows) and any(re.search(r"\s\d+\.\d+\s", row) for row in rows)
        return Verdict.SURELY if fits else Verdict.NO

    return recognise


# The first that may fit decides.
FORMATS = {
    M2: TextFormat("an .m2 file", _starting(r"S( |$)", r"(?m)^A -?\d+ -?\d+\|\|\|"), "m2:parse_m2"),
    XML: TextFormat("XML", _starting(r"<\?xml|<dataset\b|<mteval\b"), "markup:parse_xml"),
    SGML: TextFormat("SGML", _starting(r"<(!doctype|(ref|tst|src)set|doc|seg)\b", r"<seg\b"), "markup:parse_sgml"),
    JSONL: TextFormat("JSON", _starting(r'\[?\s*\{\s*("[^"]*"\s*:|$)|\[$', r'"\s*:'), "records:parse_json"),
    TABLE: TextFormat("a table with a header", _is_table, "records:parse_table"),
    "list": TextFormat("an n-best list", _is_list, mend="`multimert rerank` picks one text for each sentence"),
    "headless": TextFormat("a table without a header", _is_headless_table, mend="add one, such as id,text or id|text"),
    "ctm": TextFormat("CTM, words with their times", _all_like(rf"\S+\s+\S+\s+{TIME}\s+{TIME}(\s+\S+){{1,4}}")),
    "stm": TextFormat("STM, segments with their times", _all_like(rf"(\S+\s+){{3}}{TIME}\s+{TIME}(\s.*)?")),
    TRN: TextFormat("sclite's trn, with a key at each line's end", _is_trn, "line_formats:parse_trn"),
    KALDI: TextFormat("Kaldi's text, with a key at each line's start", _is_kaldi, "line_formats:parse_kaldi"),
    TSV: TextFormat(
        "tab-separated references (with keys in front, the format is kaldi)", _is_tsv, "line_formats:parse_tsv"
    ),
    LINES: TextFormat("plain lines", lambda _: Verdict.SURELY, "line_formats:parse_lines"),
}


def read_text(path: str, role: str, reading: Reading, known_keys: Collection[str] = ()) -> TextFile:
    """Reads a file in the format that the user named, or that it has beyond doubt. `known_keys` help to tell that."""
    return parse_text(path, read_text_lines(path, reading.encoding), role, reading, known_keys)


def parse_text(path: str, lines: list[str], role: str, reading: Reading, known_keys: Collection[str] = ()) -> TextFile:
    name = reading.formats[role != REFERENCE] or _recognised(path, lines, reading.is_plain, known_keys)
    found = FORMATS[name]
    if not found.parse:
        raise InputError(f"this is {found.description}, which is not read here; {found.mend}", path)
    if reading.is_plain and name not in PLAIN_FORMATS:
        cause = f"this is {found.description}, where plain lines belong"
        raise InputError(f"{cause}; `multimert score` and `tune` read it (or text_format:lines insists)", path)
    file: TextFile = resolve_name(f"extractor.readers.{found.parse}")(path, lines, role)
    if len(file.columns) > 1 and role != REFERENCE:
        raise InputError(f"has {len(file.columns)} texts for a sentence, and only references may have several", path)
    return file


def _recognised(path: str, lines: Sequence[str], is_plain: bool, known_keys: Collection[str]) -> str:
    sample = list(islice(filter(None, map(str.strip, lines)), SAMPLE_LINES))
    if not sample:
        return LINES
    if path.endswith(".m2") and sample[0][:2] in ("S", "S "):
        return M2
    for name, found in FORMATS.items():
        verdict = found.recognise(sample)
        if known_keys and name in (TRN, KALDI):
            keys = (line.split()[0] if name == KALDI else line.rpartition("(")[2][:-1] for line in sample)
            verdict = Verdict.SURELY if 2 * sum(key in known_keys for key in keys) > len(sample) else verdict
        if verdict == Verdict.MAYBE and not is_plain:
            mend = f"say which with --text-format {name} or --text-format lines (the setting text_format)"
            raise InputError(f"this may be {found.description}, or plain lines; {mend}", path, 1)
        if verdict == Verdict.SURELY:
            break
    return name
