"""People's judgments: pairs of systems on a sentence, from pairs.tsv or from WMT's five-way ranking CSV."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import permutations
from typing import NamedTuple

from extractor.errors import InputError, counted
from extractor.io.inputs import read_lines
from extractor.io.values import parse_number
from extractor.readers.tables import COMMA_DECIMAL, find_header, table_rows
from extractor.text.languages import NAMES, code_of

UNRANKED = -1
REFERENCE_NAMES = ("_ref", "ref", "reference")  # the organisers' control


class Preference(NamedTuple):
    sentence: int  # from 0
    better: int
    worse: int


@dataclass(frozen=True)
class Judged:
    """What judgments may refer to."""

    systems: Sequence[str]
    sentences: int

    def sentence(self, text: str, path: str, line: int) -> int:
        if not 1 <= (number := _whole(text) or 0) <= self.sentences:
            raise InputError(f"{text[:60]!r} is not a line number from 1 to {self.sentences}", path, line)
        return number - 1

    def system(self, name: str, path: str, line: int) -> int:
        """WMT's years decorate a name differently, as in `newstest2014.kit.3112.fr-en`."""
        if name in self.systems:
            return self.systems.index(name)
        alike = [at for at, system in enumerate(self.systems) if _bare(system) == _bare(name)]
        if len(alike) != 1:
            raise InputError(f"{name[:80]!r} fits {'several files' if alike else 'no file'} in systems/", path, line)
        return alike[0]


def read_pairs(path: str, judged: Judged) -> Iterator[Preference]:
    for line, row in _rows(path, ("seg", "better", "worse"), has_optional_header=True):
        better, worse = (judged.system(row[side], path, line) for side in ("better", "worse"))
        if better == worse:
            raise InputError(f"{row['better']} is compared with itself", path, line)
        yield Preference(judged.sentence(row["seg"], path, line), better, worse)


def read_five_way(path: str, judged: Judged, languages: tuple[str, str] | None, min_gap: int) -> Iterator[Preference]:
    """One file may hold several pairs of languages, of which `languages` picks one. Rank 1 is the best."""
    seen = set()
    for line, row in _rows(path, ("srcIndex", "system1Id", "system1rank", "system2Id", "system2rank")):
        own = _language(row.get("srclang", ""), path, line), _language(row.get("trglang", ""), path, line)
        if languages and all(own) and own != languages:
            continue
        sentence = judged.sentence(row["srcindex"], path, line)
        seen |= {own} if all(own) else set()
        if len(seen) > 1:
            raise InputError("has several pairs of languages; name the set's folder for one, as in fr-en", path, line)
        ranks = list(_ranks(row, judged, path, line))
        for (better, rank), (worse, other) in permutations(ranks, 2):
            if other - rank >= min_gap and better != worse:
                yield Preference(sentence, better, worse)


def read_system_scores(path: str, judged: Judged) -> dict[int, float]:
    scores = {}
    for line, row in _rows(path, ("system", "score"), has_optional_header=True):
        if (system := judged.system(row["system"], path, line)) in scores:
            raise InputError(f"{row['system']} has a score already", path, line)
        score = row["score"].replace(",", ".") if COMMA_DECIMAL.fullmatch(row["score"]) else row["score"]
        scores[system] = parse_number(score, path, line)
    return scores


def _ranks(row: Mapping[str, str], judged: Judged, path: str, line: int) -> Iterator[tuple[int, int]]:
    for slot in (found[1] for column in row if (found := re.fullmatch(r"(system[0-9]+)rank", column))):
        name, rank = row.get(f"{slot}id", ""), row[f"{slot}rank"]
        if not rank or _whole(rank) == UNRANKED or (_bare(name) in REFERENCE_NAMES and name not in judged.systems):
            continue
        if (place := _whole(rank)) is None or place < 0:
            raise InputError(f"{rank[:60]!r} is no rank", path, line)
        # Since 2015, systems with one output are ranked together, as `a+b`.
        for one in [name] if _bare(name) in map(_bare, judged.systems) else name.split("+"):
            yield judged.system(one, path, line), place


def _language(name: str, path: str, line: int) -> str:
    """Another language's rows are left out, so a misspelt one must not pass for that."""
    if (code := code_of(name)) not in NAMES and (
        alike := get_close_matches(code, [own[0] for own in NAMES.values()], 1, 0.85)
    ):
        raise InputError(f"{name[:60]!r} is no language that we know; is it {alike[0].title()}?", path, line)
    return code


def _bare(name: str) -> str:
    return ".".join(part for part in name.split(".") if not re.fullmatch(r"news\w*20\d\d|[a-z]{2}-[a-z]{2}|txt", part))


def _whole(text: str) -> int | None:
    """pandas writes `3.0` in a column that has a gap."""
    found = re.fullmatch(r"(-?[0-9]{1,9})([.,]0*)?", text)
    return int(found[1]) if found else None


def _rows(path: str, columns: Sequence[str], has_optional_header: bool = False) -> Iterator[tuple[int, dict[str, str]]]:
    """Numbered rows by their columns' names, in lower case."""
    lines = [f"{line}\n" for line in read_lines(path)]
    if found := find_header(lines, [column.lower() for column in columns]):
        rows = table_rows(lines, *found, path)
        header = [cell.strip().lower() for cell in next(rows)[1]]
    elif has_optional_header and lines and lines[0].count("\t") == len(columns) - 1:
        rows, header = table_rows(lines, 0, "\t", path), list(columns)
    else:
        lacking = [column for column in columns if not find_header(lines, [column.lower()])] or columns
        raise InputError(f"found no header row with {', '.join(lacking)}", path, 1)
    for number, row in rows:
        cells = [cell.strip().strip('"') for cell in row]
        if any(cells[len(header) :]) or len(cells) <= max(header.index(column.lower()) for column in columns):
            raise InputError(f"the row has {counted(len(cells), 'cell')}, but needs {len(header)}", path, number)
        if [cell.lower() for cell in cells] != header:  # as where files were joined
            yield number, dict(zip(header, cells, strict=False))
