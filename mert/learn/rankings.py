"""People's judgments: pairs of systems on a sentence, from pairs.tsv or from WMT's five-way ranking CSV."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import permutations
from typing import NamedTuple

from extractor.corpus.table import Table
from extractor.errors import InputError
from extractor.io.inputs import UTF8
from extractor.io.values import parse_number
from extractor.readers.cells import COMMA_DECIMAL, is_missing
from extractor.readers.columns import (
    NAMES_IN_PAIRS,
    NAMES_IN_RANKINGS,
    NAMES_IN_SYSTEM_SCORES,
    known_names,
    matching,
    plain_name,
)
from extractor.readers.detect import format_of, header_of
from extractor.readers.formats.delimited import Header, read_delimited
from extractor.readers.input_file import InputFile
from extractor.readers.tables import read_table
from extractor.text.languages import NAMES, code_of
from extractor.text.reading import JSONL, PARQUET

UNRANKED = -1
REFERENCE_NAMES = ("_ref", "ref", "reference")  # the organisers' control


class Preference(NamedTuple):
    """Records that people preferred one system to another on a sentence."""

    sentence: int  # from 0
    better: int
    worse: int


@dataclass(frozen=True)
class SetIndex:
    """Turns a file's cells into the indices of the systems and sentences that judgments may refer to."""

    systems: Sequence[str]
    sentences: int

    def sentence(self, text: str, path: str, line: int) -> int:
        """Returns the sentence's number from 0, for its line number from 1."""
        number = _integer(text) or 0
        if not 1 <= number <= self.sentences:
            raise InputError(f"{text[:60]!r} is not a line number from 1 to {self.sentences}", path, line)
        return number - 1

    def system(self, name: str, path: str, line: int) -> int:
        """Returns the index of the system with this name, or of the only one that differs just in WMT's affixes."""
        if name in self.systems:
            return self.systems.index(name)
        if not name:
            raise InputError("the row lacks a system's name", path, line)
        matches = [at for at, system in enumerate(self.systems) if _bare(system) == _bare(name)]
        if len(matches) != 1:
            raise InputError(f"{name[:80]!r} fits {'several files' if matches else 'no file'} in systems/", path, line)
        return matches[0]


def read_pairs(path: str, index: SetIndex) -> Iterator[Preference]:
    """Yields the preferences in a pairs.tsv."""
    for line, row in _rows(path, NAMES_IN_PAIRS, has_optional_header=True):
        better, worse = (index.system(row[side], path, line) for side in ("better", "worse"))
        if better == worse:
            raise InputError(f"{row['better']} is compared with itself", path, line)
        yield Preference(index.sentence(row["seg"], path, line), better, worse)


def read_five_way(path: str, index: SetIndex, languages: tuple[str, str] | None, min_gap: int) -> Iterator[Preference]:
    """Yields each pair of systems whose ranks in a row differ by at least `min_gap`. Rank 1 is the best.

    One file may hold several pairs of languages, of which `languages` picks one.
    """
    seen = set()
    for line, row in _rows(path, NAMES_IN_RANKINGS):
        row_languages = _language(row.get("srclang", ""), path, line), _language(row.get("trglang", ""), path, line)
        if languages and all(row_languages) and row_languages != languages:
            continue
        sentence = index.sentence(row["srcindex"], path, line)
        if all(row_languages):
            seen.add(row_languages)
        if len(seen) > 1:
            raise InputError("has several pairs of languages; name the set's folder for one, as in fr-en", path, line)
        ranks = list(_ranks(row, index, path, line))
        for (better, rank), (worse, other) in permutations(ranks, 2):
            if other - rank >= min_gap and better != worse:
                yield Preference(sentence, better, worse)


def read_system_scores(path: str, index: SetIndex) -> dict[int, float]:
    """Returns people's score for each system in a human.tsv, by the system's position."""
    scores = {}
    for line, row in _rows(path, NAMES_IN_SYSTEM_SCORES, has_optional_header=True):
        system = index.system(row["system"], path, line)
        if system in scores:
            raise InputError(f"{row['system']} has a score already", path, line)
        score = row["score"]
        if COMMA_DECIMAL.fullmatch(score):
            score = score.replace(",", ".")
        scores[system] = parse_number(score, path, line)
    if not scores:
        raise InputError("has no system's score; fill it, or delete it to use the rankings' own", path)
    return scores


def _ranks(row: Mapping[str, str], index: SetIndex, path: str, line: int) -> Iterator[tuple[int, int]]:
    """Yields a row's (system, rank), without unranked systems and the reference."""
    for column, rank in row.items():
        if not re.fullmatch(r"system[0-9]+rank", column):
            continue
        name = row.get(column.removesuffix("rank") + "id", "")
        is_reference = _bare(name) in REFERENCE_NAMES and name not in index.systems
        if not rank or _integer(rank) == UNRANKED or is_reference:
            continue
        number = _integer(rank)
        if number is None or number < 0:
            raise InputError(f"{rank[:60]!r} is no rank", path, line)
        # Since 2015, systems with one output are ranked together, as `a+b`.
        is_one_system = _bare(name) in map(_bare, index.systems)
        names = [name] if is_one_system else name.split("+")
        for part in names:
            yield index.system(part, path, line), number


def _language(name: str, path: str, line: int) -> str:
    """Returns the language's code.

    Other languages' rows are skipped, so a likely misspelling is refused and not skipped too.
    """
    code = code_of(name)
    if code in NAMES:
        return code
    known = [names[0] for names in NAMES.values()]
    if similar := get_close_matches(code, known, n=1, cutoff=0.85):
        raise InputError(f"{name[:60]!r} is no language that we know; is it {similar[0].title()}?", path, line)
    return code


def _bare(name: str) -> str:
    """Returns the name without the affixes that vary by year, such as `kit.3112` for `newstest2014.kit.3112.fr-en`."""
    return ".".join(part for part in name.split(".") if not re.fullmatch(r"news\w*20\d\d|[a-z]{2}-[a-z]{2}|txt", part))


def _integer(text: str) -> int | None:
    """Returns the integer in the text, or None.

    It accepts `3.0`, which pandas writes in a column that has missing values.
    """
    match = re.fullmatch(r"(-?[0-9]{1,9})([.,]0*)?", text)
    return int(match[1]) if match else None


def _rows(path: str, columns: Sequence[str], has_optional_header: bool = False) -> Iterator[tuple[int, dict[str, str]]]:
    """Reads numbered rows by their columns' plain names."""
    is_known = known_names(columns, usual=False)
    with closing(InputFile(path, UTF8)) as file:
        format = format_of(file, is_known)
        header = header_of(file, is_known)
        if format in (JSONL, PARQUET):
            tables: Iterable[Table] = [table := read_table(file, format, is_known)]
            present = table.free_names()
        else:
            if not header and has_optional_header and file.first_lines(1)[0].count("\t") == len(columns) - 1:
                header = Header(0, "\t", columns)
            tables = read_delimited(file, header, is_quoted=True) if header else ()
            present = list(header.names) if header else []
        if lacking := [column for column in columns if not matching(present, plain_name(column))]:
            raise InputError(f"found no header row with {', '.join(lacking)}", path, 1)
        for table in tables:
            names = list(map(plain_name, table.columns))
            rows = zip(*map(table.values, table.columns), strict=True)
            for line_number, cells in zip(table.line_numbers.tolist(), rows, strict=True):
                texts = ("" if is_missing(cell) else str(cell).strip() for cell in cells)
                yield line_number, dict(zip(names, texts, strict=True))
