"""People's judgments: pairs of systems on a sentence, from pairs.tsv or from WMT's five-way ranking CSV."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from extractor.errors import InputError, counted
from extractor.formats.inputs import read_lines
from extractor.formats.values import parse_number
from extractor.lexicon.languages import code_of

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
        if not re.fullmatch(r"[0-9]{1,9}", text) or not 1 <= int(text) <= self.sentences:
            raise InputError(f"{text[:60]!r} is not a line number from 1 to {self.sentences}", path, line)
        return int(text) - 1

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


def read_five_way(path: str, judged: Judged, languages: tuple[str, str] | None, least_gap: int) -> Iterator[Preference]:
    """One file may hold several pairs of languages, of which `languages` picks one. Rank 1 is the best."""
    seen = set()
    for line, row in _rows(path, ("srcindex", "system1id", "system1rank", "system2id", "system2rank")):
        own = code_of(row.get("srclang", "")), code_of(row.get("trglang", ""))
        if languages and all(own) and own != languages:
            continue
        seen.add(own)
        if len(seen) > 1:
            raise InputError("has several pairs of languages; name the set's folder for one, as in fr-en", path, line)
        sentence, ranks = judged.sentence(row["srcindex"], path, line), list(_ranks(row, judged, path, line))
        for (better, rank), (worse, other) in permutations(ranks, 2):
            if other - rank >= least_gap and better != worse:
                yield Preference(sentence, better, worse)


def read_system_scores(path: str, judged: Judged) -> dict[int, float]:
    scores = {}
    for line, row in _rows(path, ("system", "score"), has_optional_header=True):
        if (system := judged.system(row["system"], path, line)) in scores:
            raise InputError(f"{row['system']} has a score already", path, line)
        scores[system] = parse_number(row["score"], path, line)
    return scores


def _ranks(row: Mapping[str, str], judged: Judged, path: str, line: int) -> Iterator[tuple[int, int]]:
    for slot in (found[1] for column in row if (found := re.fullmatch(r"(system[0-9]+)rank", column))):
        name, rank = row.get(f"{slot}id", ""), row[f"{slot}rank"]
        if rank in ("", str(UNRANKED)) or (_bare(name) in REFERENCE_NAMES and name not in judged.systems):
            continue
        if not re.fullmatch(r"[0-9]{1,9}", rank):
            raise InputError(f"{rank[:60]!r} is no rank", path, line)
        # Since 2015, systems with one output are ranked together, as `a+b`.
        for one in [name] if _bare(name) in map(_bare, judged.systems) else name.split("+"):
            yield judged.system(one, path, line), int(rank)


def _bare(name: str) -> str:
    return ".".join(part for part in name.split(".") if not re.fullmatch(r"news\w*20\d\d|[a-z]{2}-[a-z]{2}|txt", part))


def _rows(path: str, columns: Sequence[str], has_optional_header: bool = False) -> Iterator[tuple[int, dict[str, str]]]:
    """Numbered rows by their columns' names, in lower case. The first line shows the separator."""
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip(" \t,;")]
    if not lines:
        raise InputError("the file is empty", path)
    separator = next((mark for mark in "\t,;" if mark in lines[0][1]), "\t")

    def cells_of(number: int, line: str) -> list[str]:
        try:
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        except csv.Error as error:
            raise InputError(str(error), path, number) from None

    header = [cell.lower() for cell in cells_of(*lines[0])]
    if set(columns) <= set(header):
        del lines[0]
    elif has_optional_header and len(header) == len(columns):
        header = list(columns)
    else:
        raise InputError(f"expected a header with the columns {', '.join(columns)}", path, lines[0][0])
    for number, line in lines:
        cells = cells_of(number, line)
        if any(cells[len(header) :]) or len(cells) <= max(map(header.index, columns)):
            raise InputError(f"the row has {counted(len(cells), 'cell')}, but needs {len(header)}", path, number)
        if [cell.lower() for cell in cells] != header:  # as where files were joined
            yield number, dict(zip(header, cells, strict=False))
