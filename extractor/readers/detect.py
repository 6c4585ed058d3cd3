"""Tells an input's format: by the user's word, else by the file's name, else by syntax that prose never has.

What may be either prose or something else is refused, with the option that settles it.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import Enum
from functools import partial

from extractor.corpus.table import Table
from extractor.errors import InputError, Mention
from extractor.readers.columns import CANDIDATE_LISTS, is_known, matching
from extractor.readers.formats.delimited import HEADER_WITHIN, Header, find_header, read_delimited
from extractor.readers.formats.json_tables import read_json
from extractor.readers.formats.lines import SCORED_LINES, TRN_COMMENTS, TRN_LINE
from extractor.readers.input_file import InputFile, suffix_of
from extractor.text.reading import JSONL, KALDI, LINES, M2, PARQUET, SCORED, SGML, TABLE, TRN, TSV, XML

FORMAT_OF_SUFFIX = {
    ".csv": TABLE,
    ".tsv": TABLE,
    ".json": JSONL,
    ".jsonl": JSONL,
    ".parquet": PARQUET,
    ".xml": XML,
    ".sgm": SGML,
    ".trn": TRN,
    ".m2": M2,
}
DESCRIPTIONS = {
    M2: "an .m2 file",
    XML: "XML",
    SGML: "SGML",
    JSONL: "JSON",
    TABLE: "a table with a header",
    TRN: "sclite's trn, with a key at each line's end",
    KALDI: "Kaldi's text, with a key at each line's start",
    SCORED: "text with a score on each line",
    TSV: "tab-separated references (with keys in front, the format is kaldi)",
}
NO_HEADER = "this table has no header row with a known name; add one such as id,text"
SAMPLE_LINES = 200
MOST = 0.8  # of the lines; a format that fits this share, but not all, may be that format with a fault
MANY = 10  # lines, of which no ordinary text starts each with another code or number

JSON_START = re.compile(r'\s*(\{\s*("[^"\n]*"\s*:|\}|\'[^\'\n]*\'\s*:|$)|\[\s*(\{|\[\s*["\[{]|"[^\n]*"\s*[,\]]|$))')
CODE = re.compile(r"(?=.*(\d|\w_+\w|\.(wav|flac)$))(?=.*([^\W\d]|\d-+\d))[\w.:/+#@=-]*\w")  # such as utt1 and 12-7
# A code that no sentence starts with: it has an underscore, a leading 0, a long number, or several numbers.
NO_WORD = re.compile(r"(?!\d{4}-\d\d-\d\d$).*(\w_+\w|(?<![\d.])0\d|\d{5}|\d-\d+-\d|[a-zA-Z]\d+\w*-\w*\d|\.(wav|flac)$)")
TIME = r"\d+(\.\d+)?"
LIST_LINE = re.compile(r"\S+ \|\|\| .*\|\|\| |[HD]-\d+\t-?\d+\.\d+\t")  # Moses' and fairseq's


class Verdict(Enum):
    """Tells how sure it is that a file has some format."""

    NO, MAYBE, SURELY = range(3)


def read_table(
    file: InputFile, format: str, named: Mapping[str, str], is_quoted: bool | None = None
) -> Iterator[Table]:
    """Yields the batches of JSON, or of a table with a header, for lists and for sentences alike."""
    if format == JSONL:

        def has_role(name: str) -> bool:
            return is_known(name, named) or bool(matching([name], CANDIDATE_LISTS))

        return read_json(file, has_role)
    header = header_of(file, named)
    if not header:
        columns = Mention("columns", "id=NAME,text=NAME")
        raise InputError(NO_HEADER, file.path, 1).advising("or name its columns with ", columns)
    return read_delimited(file, header, is_quoted)


def header_of(file: InputFile, named: Mapping[str, str]) -> Header | None:
    """Returns the row among the first that names the columns, if there is one."""
    delimiter = "\t" if suffix_of(file.path) == ".tsv" else ","
    return find_header(file.first_lines(HEADER_WITHIN), partial(is_known, named=named), delimiter)


def starts_as_json(file: InputFile) -> bool:
    """Returns whether the file starts with syntax that only JSON has."""
    return bool(JSON_START.match(file.start[:100_000].decode(errors="replace")))


def text_format_of(
    file: InputFile, named: Mapping[str, str], is_plain: bool, known_keys: Collection[str], stride: int = 1
) -> str:
    """Returns the format of references, sources or an output, for which the user has named none.

    Args:
        named: The user's names for columns.
        is_plain: Whether a doubt means plain lines, as in Moses' commands, to which only `.m2` is a suffix.
        known_keys: Those of the other side of the join.
        stride: How many lines each sentence has.
    """
    suffix = suffix_of(file.path)
    suffix_counts = not is_plain or suffix == ".m2"
    by_name = FORMAT_OF_SUFFIX.get(suffix, "") if suffix_counts else ""
    if by_name and (suffix != ".tsv" or header_of(file, named)):
        return by_name
    lines = [line.strip() for line in file.first_lines(SAMPLE_LINES * stride) if line.strip()]
    if not lines:
        return LINES
    if structured := _structured_format(file, lines, named):
        return structured
    _refuse_other_things(lines[::stride], file.path, is_plain)
    for format, verdict in _line_verdicts(file, lines[::stride], known_keys):
        if verdict == Verdict.SURELY and not (is_plain and format == SCORED):
            return format
        if verdict == Verdict.MAYBE and not is_plain:
            raise undecided(format, file.path)
    if by_name:
        plain = Mention("text_format", LINES)
        raise InputError(NO_HEADER, file.path, 1).advising("or if it is plain text, give ", plain)
    return LINES


def undecided(format: str, path: str) -> InputError:
    """Returns the error for a file that may be in this format, or plain lines."""
    advice = (
        ("say which with ", Mention("text_format", format), " or ", Mention("text_format", LINES)),
        ("two formats, as in ", Mention("text_format", "kaldi+trn"), ", are the references' and the others'"),
    )
    return InputError(f"this may be {DESCRIPTIONS[format]}, or plain lines", path, 1, advice)


def _structured_format(file: InputFile, lines: Sequence[str], named: Mapping[str, str]) -> str:
    sample = "\n".join(lines)
    if re.match(r"S( |$)", lines[0]) and re.search(r"(?m)^A -?\d+ -?\d+\|\|\|", sample):
        return M2
    if re.match(r"<\?xml|<dataset\b|<mteval\b", sample, re.IGNORECASE):
        return XML
    if re.match(r"(?is)<(!doctype|(ref|tst|src)set|doc|seg)\b", sample) and re.search(r"(?i)<seg\b", sample):
        return SGML
    if starts_as_json(file):
        return JSONL
    header = header_of(file, named)
    if header and len(header.names) > 1:
        header_line, *rows = file.first_lines(header.line_number + 1)[header.line_number - 1 :]
        is_first_and_terse = header_line.strip() == lines[0] and not re.search(r"\w \w", header_line)
        looks_like_header = header.known_count > 1 or is_first_and_terse
        if looks_like_header and all(header.delimiter in row for row in rows if row):
            return TABLE
    return ""


def _refuse_other_things(lines: Sequence[str], path: str, is_plain: bool) -> None:
    """Refuses, by name, what is plainly not a sentence a line."""
    rows = [line for line in lines if not line.startswith(TRN_COMMENTS)]
    has_times = any(re.search(r"\s\d+\.\d+\s", row) for row in rows)
    by_utterance = "join each utterance's words in a line"
    list_lines = [line for line in lines if LIST_LINE.match(line)]
    if len(list_lines) >= len(lines) / 5:
        description = "an n-best list"
        advice = "`multimert rerank` picks one text for each sentence"
    elif _is_headless_table(lines, is_plain):
        description = "a table without a header"
        advice = "add one, such as id,text or id|text"
    elif has_times and all(re.fullmatch(rf"\S+\s+\S+\s+{TIME}\s+{TIME}(\s+\S+){{1,4}}", row) for row in rows):
        description = "CTM, words with their times"
        advice = by_utterance
    elif has_times and all(re.fullmatch(rf"(\S+\s+){{3}}{TIME}\s+{TIME}(\s.*)?", row) for row in rows):
        description = "STM, segments with their times"
        advice = by_utterance
    else:
        return
    raise InputError(f"this is {description}, which is not read here; {advice}", path)


def _is_headless_table(lines: Sequence[str], is_plain: bool) -> bool:
    """Returns whether each line has a key and then a delimiter, or a key and then several cells between tabs."""
    starts = [re.match(r'"?([^\s,;|"]+)"?([|;]|,(?! |\d{3}\b)|\s.*\S\t+\S)', line) for line in lines]
    verdict = _are_keys([start[1] if start else "" for start in starts])
    has_spaces = any(" " in line for line in lines)
    has_tabs_for_spaces = not has_spaces and "\t" in lines[0]
    if has_tabs_for_spaces:
        return False
    return verdict == Verdict.SURELY or (verdict == Verdict.MAYBE and not is_plain)


def _line_verdicts(file: InputFile, lines: Sequence[str], known_keys: Collection[str]) -> Iterator[tuple[str, Verdict]]:
    """Yields the formats of one sentence a line, in the order in which they are tried."""
    trn_lines = (line for line in lines if not line.startswith(TRN_COMMENTS))
    matches = [TRN_LINE.fullmatch(line) if line.endswith(")") else None for line in trn_lines]
    last_words = [match[2] if match else "" for match in matches]
    if not any(re.search(r"(^|\s)\([^(]*$", line) for line in lines):  # as in the code `sorted(my_list)`
        last_words = []
    are_many_and_distinct = len(set(last_words) - {""}) == len(last_words) >= MANY
    if are_many_and_distinct and _are_keys(last_words, known_keys) == Verdict.NO:
        yield TRN, Verdict.MAYBE
    yield TRN, _are_keys(last_words, known_keys)

    raw_lines = [line for line in file.first_lines(SAMPLE_LINES) if line.strip()]
    for layout in SCORED_LINES:
        scores = [match["score"] for match in map(layout.fullmatch, raw_lines) if match]
        has_fraction = any("." in score for score in scores)
        if len(scores) == len(raw_lines) and has_fraction:
            yield SCORED, Verdict.SURELY

    yield KALDI, _are_keys([line.split()[0] for line in lines], known_keys)
    # Tabs may also stand for spaces, but then the text has no spaces.
    lines_with_tabs = sum("\t" in line for line in lines)
    has_spaces = any(" " in line for line in lines)
    if lines_with_tabs >= MOST * len(lines) and has_spaces:
        yield TSV, Verdict.MAYBE


def _are_keys(words: Sequence[str], known_keys: Collection[str] = ()) -> Verdict:
    """Judges whether these words, one from each line, are keys. A sentence can start with `200g` or `1999` too."""
    distinct = set(words)
    if 2 * len(distinct) <= len(words) or not words:
        return Verdict.NO
    if known_keys:
        shared = set(map(str.casefold, distinct)).intersection(map(str.casefold, known_keys))
        are_mostly_known = 2 * len(shared) > len(words)
        never_repeat = len(distinct) == len(words)
        hold_all_known = never_repeat and len(shared) == len(known_keys) > 1
        if are_mostly_known or hold_all_known:
            return Verdict.SURELY
    codes = [word for word in words if CODE.fullmatch(word)]
    numbers = [int(word) for word in words if re.fullmatch(r"\d{1,18}", word)]
    unlike_words = sum(bool(NO_WORD.match(word)) for word in codes)
    if len(codes) == len(words) > 1:
        stems = {re.sub(r"\d+$", "", code) for code in codes}
        is_one_series = len(stems) == 1 and codes[0][:2].isalpha()
        return Verdict.SURELY if is_one_series or unlike_words >= MOST * len(words) else Verdict.MAYBE
    if len(numbers) == len(words) > 1:
        first = min(numbers)
        is_counting = sorted(numbers) == list(range(first, first + len(numbers)))
        if is_counting or len(numbers) >= MANY or any(map(NO_WORD.match, words)):
            return Verdict.MAYBE
        return Verdict.NO
    key_like_count = len(codes) + len(numbers)
    are_mostly_codes = len(words) >= MANY and key_like_count >= MOST * len(words)
    return Verdict.MAYBE if are_mostly_codes or 2 * unlike_words > len(words) else Verdict.NO
