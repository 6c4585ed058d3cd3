"""Tells an input's format: by the user's word, else by the file's name, else by syntax that prose never has.

What may be either prose or something else is refused, with the option that settles it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import Enum

from extractor.errors import InputError, Mention
from extractor.readers.columns import IsKnown
from extractor.readers.formats.delimited import HEADER_WITHIN, Header, find_header
from extractor.readers.formats.lines import SCORED_LINES, TRN_COMMENTS, TRN_LINE
from extractor.readers.formats.nbest import nbest_format_of
from extractor.readers.input_file import InputFile, suffix_of
from extractor.text.reading import (
    FAIRSEQ,
    JSONL,
    KALDI,
    LINES,
    M2,
    NBEST_FORMATS,
    NEMO,
    PARQUET,
    SCORED,
    SGML,
    TABLE,
    TRN,
    TSV,
    XML,
    undecided,
)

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
NO_HEADER = "this table has no header row with a known name; add one such as id,text"
SAMPLE_LINES = 200  # a format shows in the first lines; a later line that breaks it is refused by its parser
NEARLY_ALL = 0.8  # of the lines; a format that fits this share, but not all, may be that format with a fault
ENOUGH_LINES = 10  # no ordinary text starts so many lines each with another code or number
NBEST_SHARE = 0.2  # of the lines; prose has none with two `|||`, so even a damaged list is told as one

# A transcript may start with `[noise]` or `{laugh}`, so a bracket alone is not enough.
JSON_START = re.compile(
    r"""\s* (
        \{ \s* ( "[^"\n]*" \s* :        # {"text":
               | '[^'\n]*' \s* :        # {'text': as Python prints it, which the parser then refuses
               | \} | $ )
      | \[ \s* ( \{                     # [{
               | \[ \s* ["\[{]          # [["
               | "[^\n]*" \s* [,\]]     # ["one",
               | $ )
    )""",
    re.VERBOSE,
)
# A word that could be a key, such as utt1 or 12-7, though `F-16` and `200g` fit too
CODE = re.compile(
    r"""(?= .* (\d | \w_+\w | \.(wav|flac)$) )  # more than letters
        (?= .* ([^\W\d] | \d-+\d) )             # and more than one number
        [\w.:/+#@=-]* \w                        # with no mark at its end, as `1st.` has
    """,
    re.VERBOSE,
)
# A code that no sentence starts with: it has an underscore, a leading 0, a long number, or several numbers.
UNLIKE_A_WORD = re.compile(
    r"""(?!\d{4}-\d\d-\d\d$) .* (  # not a date
        \w_+\w                     # sw_2
      | (?<![\d.]) 0\d             # anna-007
      | \d{5}                      # utt12345
      | \d-\d+-\d                  # 116-288-4
      | [a-zA-Z]\d+\w* - \w*\d     # sw2001A-4
      | \.(wav|flac)$              # one.wav
    )""",
    re.VERBOSE,
)
TIME = r"\d+(\.\d+)?"
# A recording and its channel, as in `call A` or `sw_2 left`. Prose starts with two words.
CHANNEL = r"(?![A-Z][a-z]+\s)(\S+\s+([A-Z]\d*|\d\d?)|\S*[\d_]\S*\s+\S+)"
CTM_LINE = re.compile(rf"{CHANNEL}\s+{TIME}\s+{TIME}(\s+\S+){{1,4}}")  # call A 0.10 0.25 word 0.9
STM_LINE = re.compile(rf"{CHANNEL}\s+\S+\s+{TIME}\s+{TIME}(\s.*)?")  # call A anna 0.10 2.25 some words
# An id and two separators. An id has no comma, quote or brace, so a row of CSV or JSON with `|||` in a text is none.
NBEST_LINE = re.compile(r'([^\s,;"{]*\s+|[^\s,;"{|]*)\|\|\|.*\|\|\|')
FAIRSEQ_LINE = re.compile(rb"\n[HD]-\d+\t[-\d]")  # H-0, a tab and a score, perhaps after a long log
ROW_START = re.compile(
    r""" "? ([^\s,;|"]+) "?     # the first cell, and then
    ( [|;]
    | , (?! [ ] | \d{3}\b)      # a comma, but not as in `Yes, sir` or `1,000`
    | \s .* \S \t+ \S           # or further cells between tabs; `key TAB words` alone is Kaldi's
    )""",
    re.VERBOSE,
)
COLUMN_NAME = re.compile(r"|[^\s.!?:]+( [^\s.!?:]+)?")  # of at most two words, and no end of a sentence


class Verdict(Enum):
    NO, MAYBE, SURELY = range(3)


def format_of(file: InputFile, is_known: IsKnown, is_moses_command: bool = False) -> str:
    """Returns the format that the file's name or syntax shows, or "" for lines that show none.

    Args:
        is_known: Tells the name of a column that the caller looks for.
        is_moses_command: Those know no suffix but `.m2`, since Moses reads plain lines from a file of any name.
    """
    if file.parquet_parts:
        return PARQUET
    suffix = suffix_of(file.path)
    by_name = FORMAT_OF_SUFFIX.get(suffix) if suffix == ".m2" or not is_moses_command else None
    # A .tsv may also hold references side by side, or NeMo's beams.
    if by_name and (suffix != ".tsv" or header_of(file, is_known)):
        return by_name
    lines = _filled_lines(file, SAMPLE_LINES)
    sample = "\n".join(lines)
    # `S Korea says no` is prose, so there must be an edit too.
    if re.match(r"S( |\n|$)", sample) and re.search(r"(?m)^A -?\d+ -?\d+\|\|\|", sample):
        return M2
    if re.match(r"<\?xml|<dataset\b|<mteval\b", sample, re.IGNORECASE):
        return XML
    if re.match(r"(?is)<(!doctype|(ref|tst|src)set|doc|seg)\b", sample) and re.search(r"(?i)<seg\b", sample):
        return SGML
    if starts_as_json(file):
        return JSONL
    if lines and sum(map(bool, map(NBEST_LINE.match, lines))) >= NBEST_SHARE * len(lines):
        return nbest_format_of(file.start)
    if FAIRSEQ_LINE.search(b"\n" + file.start):
        return FAIRSEQ
    return TABLE if _shows_header(file, is_known) == Verdict.SURELY else ""


def list_format_of(file: InputFile, is_known: IsKnown, has_manifest: bool) -> str:
    """Returns the format of a list. That cannot be prose, so a header needs no further evidence."""
    format = format_of(file, is_known)
    if format in (PARQUET, JSONL, FAIRSEQ, *NBEST_FORMATS):
        return format
    header = header_of(file, is_known)
    # NeMo's beams have no header, but one of them may be the word `text`.
    if header and (header.known_count > 1 or not has_manifest):
        return TABLE
    if has_manifest:
        return NEMO
    advice = (
        ("name a table's columns with ", Mention("columns", "id=NAME,text=NAME")),
        ("lines without ids, with or without scores, need ", Mention("samples", "N")),
        ("NeMo's beams need ", Mention("manifest", "FILE")),
        ("Kaldi's need ", Mention("format", KALDI)),
    )
    cause = "found neither `id ||| text ||| features` nor a header row with an id and a text"
    raise InputError(cause, file.path, 1, advice)


def text_format_of(
    file: InputFile, is_known: IsKnown, *, is_moses_command: bool, known_keys: Collection[str], stride: int
) -> str:
    """Returns the format of references, sources or an output.

    Args:
        is_moses_command: For those, a doubt means plain lines, as Moses would read them.
        known_keys: Those of the other side of the join.
        stride: How many lines each sentence has.
    """
    format = format_of(file, is_known, is_moses_command)
    if format in (FAIRSEQ, *NBEST_FORMATS):
        raise _not_read("an n-best list", "`multimert rerank` picks one text for each sentence", file.path)
    lines = _filled_lines(file, SAMPLE_LINES * stride)[::stride]
    if format or not lines:
        return format or LINES
    _refuse_unread_formats(lines, file.path, is_moses_command)
    for format, verdict in _line_verdicts(file, lines, known_keys):
        if verdict == Verdict.SURELY and not (is_moses_command and format == SCORED):
            return format
        if verdict == Verdict.MAYBE and not is_moses_command:
            raise undecided(format, file.path)
    if is_moses_command:
        return LINES
    if _shows_header(file, is_known) == Verdict.MAYBE:
        raise undecided(TABLE, file.path)
    if suffix_of(file.path) == ".tsv":
        plain = Mention("text_format", LINES)
        raise InputError(NO_HEADER, file.path, 1).advising("or if it is plain text, give ", plain)
    return LINES


def header_of(file: InputFile, is_known: IsKnown) -> Header | None:
    """Returns the row among the first that names the columns, if there is one."""
    delimiter = "\t" if suffix_of(file.path) == ".tsv" else ","
    return find_header(file.first_lines(HEADER_WITHIN), is_known, delimiter)


def starts_as_json(file: InputFile) -> bool:
    """Returns whether the file starts with syntax that only JSON has."""
    start = file.start[:100_000]  # enough for an array's first string, if that is a whole recording
    return bool(JSON_START.match(start.decode(errors="replace")))


def _filled_lines(file: InputFile, count: int) -> list[str]:
    return [line.strip() for line in file.first_lines(count) if line.strip()]


def _shows_header(file: InputFile, is_known: IsKnown) -> Verdict:
    """Judges whether a line with a column's name is a header. Prose has commas too, but a space follows each."""
    header = header_of(file, is_known)
    if not header or len(header.names) == 1:
        return Verdict.NO
    lines = file.first_lines(header.line_number + HEADER_WITHIN)
    header_line = lines[header.line_number - 1]
    rows = [row for row in lines[header.line_number :] if row.strip()]
    is_first = not "".join(lines[: header.line_number - 1]).strip()
    # One known name is enough only in a first line without a phrase, such as `text,lm`.
    is_first_and_terse = is_first and not re.search(r"\w \w", header_line)
    if not (header.known_count > 1 or is_first_and_terse) or not all(header.delimiter in row for row in rows[:1]):
        return Verdict.NO
    if not re.search(r"[,;] ", header_line) or header.delimiter not in ",;":
        return Verdict.SURELY
    # What is left looks like `Utt ID, Text`, or like `Text, reference, and source are below.`
    full_rows = sum(row.count(header.delimiter) >= len(header.names) - 1 for row in rows)
    if full_rows < NEARLY_ALL * len(rows) or not all(map(COLUMN_NAME.fullmatch, header.names)):
        return Verdict.NO
    return Verdict.SURELY if header.known_count > 1 and rows else Verdict.MAYBE


def _refuse_unread_formats(lines: Sequence[str], path: str, is_moses_command: bool) -> None:
    """Refuses, by name, what is plainly not a sentence a line."""
    if _is_headless_table(lines, is_moses_command):
        raise _not_read("a table without a header", "add one, such as id,text or id|text", path)
    rows = [line for line in lines if not line.startswith(TRN_COMMENTS)]
    # `take 2 3 4 times` fits CTM but for the fractions.
    has_times = any(re.search(r"\s\d+\.\d+\s", row) for row in rows)
    advice = "join each utterance's words in a line"
    if suffix_of(path) == ".ctm" or (has_times and all(map(CTM_LINE.fullmatch, rows))):
        raise _not_read("CTM, words with their times", advice, path)
    if suffix_of(path) == ".stm" or (has_times and all(map(STM_LINE.fullmatch, rows))):
        raise _not_read("STM, segments with their times", advice, path)


def _not_read(description: str, advice: str, path: str) -> InputError:
    return InputError(f"this is {description}, which is not read here; {advice}", path)


def _is_headless_table(lines: Sequence[str], is_moses_command: bool) -> bool:
    """Returns whether each line has a key and then a delimiter, or a key and then several cells between tabs."""
    starts = list(map(ROW_START.match, lines))
    verdict = _are_keys([start[1] if start else "" for start in starts])
    has_spaces = any(" " in line for line in lines)
    has_tabs_for_spaces = not has_spaces and "\t" in lines[0]
    if has_tabs_for_spaces:
        return False
    return verdict == Verdict.SURELY or (verdict == Verdict.MAYBE and not is_moses_command)


def _line_verdicts(file: InputFile, lines: Sequence[str], known_keys: Collection[str]) -> Iterator[tuple[str, Verdict]]:
    """Yields the formats of one sentence a line, in the order in which they are tried."""
    trn_lines = (line for line in lines if not line.startswith(TRN_COMMENTS))
    matches = [TRN_LINE.fullmatch(line) if line.endswith(")") else None for line in trn_lines]
    last_words = [match[2] if match else "" for match in matches]
    if not any(re.search(r"(^|\s)\([^(]*$", line) for line in lines):  # as in the code `sorted(my_list)`
        last_words = []
    are_many_and_distinct = len(set(last_words) - {""}) == len(last_words) >= ENOUGH_LINES
    # Prose does not end each line with another word in brackets, even if those look like no keys.
    if are_many_and_distinct and _are_keys(last_words, known_keys) == Verdict.NO:
        yield TRN, Verdict.MAYBE
    yield TRN, _are_keys(last_words, known_keys)

    raw_lines = [line for line in file.first_lines(SAMPLE_LINES) if line.strip()]
    for layout in SCORED_LINES:
        scores = [match["score"] for match in map(layout.fullmatch, raw_lines) if match]
        has_fraction = any("." in score for score in scores)  # whole numbers could be years or labels
        if len(scores) == len(raw_lines) and has_fraction:
            yield SCORED, Verdict.SURELY

    yield KALDI, _are_keys([line.split()[0] for line in lines], known_keys)
    # Tabs may also stand for spaces, but then the text has no spaces.
    lines_with_tabs = sum("\t" in line for line in lines)
    has_spaces = any(" " in line for line in lines)
    if lines_with_tabs >= NEARLY_ALL * len(lines) and has_spaces:
        yield TSV, Verdict.MAYBE


def _are_keys(words: Sequence[str], known_keys: Collection[str] = ()) -> Verdict:
    """Judges whether these words, one from each line, are keys. A sentence can start with `200g` or `1999` too."""
    distinct = set(words)
    if 2 * len(distinct) <= len(words) or not words:  # tags such as `__en__` repeat, and keys do so only by mistake
        return Verdict.NO
    if known_keys:  # the other side of the join is better evidence than a word's shape
        shared = set(map(str.casefold, distinct)).intersection(map(str.casefold, known_keys))
        are_mostly_known = 2 * len(shared) > len(words)
        never_repeat = len(distinct) == len(words)
        hold_all_known = never_repeat and len(shared) == len(known_keys) > 1
        if are_mostly_known or hold_all_known:
            return Verdict.SURELY
    codes = [word for word in words if CODE.fullmatch(word)]
    numbers = [int(word) for word in words if re.fullmatch(r"\d{1,18}", word)]
    unlike_words = sum(bool(UNLIKE_A_WORD.match(word)) for word in codes)
    if len(codes) == len(words) > 1:
        stems = {re.sub(r"\d+$", "", code) for code in codes}
        is_one_series = len(stems) == 1 and codes[0][:2].isalpha()  # utt1, utt2; but not A4, A5 or F-16, F-35
        return Verdict.SURELY if is_one_series or unlike_words >= NEARLY_ALL * len(words) else Verdict.MAYBE
    if len(numbers) == len(words) > 1:
        first = min(numbers)
        # `1 the first` may be a key, or a numbered list.
        is_counting = sorted(numbers) == list(range(first, first + len(numbers)))
        if is_counting or len(numbers) >= ENOUGH_LINES or any(map(UNLIKE_A_WORD.match, words)):
            return Verdict.MAYBE
        return Verdict.NO
    key_like_count = len(codes) + len(numbers)
    are_mostly_codes = len(words) >= ENOUGH_LINES and key_like_count >= NEARLY_ALL * len(words)
    return Verdict.MAYBE if are_mostly_codes or 2 * unlike_words > len(words) else Verdict.NO
