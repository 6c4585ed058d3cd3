"""The `.m2` format: for each sentence a line `S words`, and then a line for each annotator's edit."""

import re
from collections.abc import Sequence

from extractor.corpus.table import CORRECTIONS_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError
from extractor.limits import MAX_TOKENS
from extractor.text.corrections import CorrectedSentence, GoldEdit
from extractor.text.reading import M2

EDIT_FORM = "A start end|||type|||correction|||REQUIRED|||-NONE-|||annotator"
EDIT = re.compile(r"A (-?\d{1,9}) (-?\d{1,9})\|\|\|([^|]*)\|\|\|(.*)\|\|\|[^|]*\|\|\|[^|]*\|\|\| *(\d{1,9})")
NO_EDIT = "noop"  # the type of the line by which an annotator says that they changed nothing
NO_WORDS = "-NONE-"  # a correction that deletes
MAX_ANNOTATORS = 100  # each is a reference for every sentence, so a file that numbers its edits there would explode


def parse_m2(path: str, lines: Sequence[str], keeps_stray_edits: bool) -> Table:
    """Returns a table whose texts are the annotators' corrected sentences.

    An edit may lie past its sentence's end, as some in JFLEG do. The official scorer drops it. Moses counts it as an
    edit that nothing matches, and so do we with `keeps_stray_edits`.
    """
    sentences: list[tuple[str, dict[int, list[GoldEdit]]]] = []  # each source, and its edits by annotator
    everyone: set[int] = set()
    has_noop = False
    for number, line in enumerate(map(str.strip, lines), 1):
        match = EDIT.fullmatch(line)
        if match and sentences:
            source, by_annotator = sentences[-1]
            start, end, kind, corrections, annotator = match.groups()
            edits = by_annotator.setdefault(int(annotator), [])
            everyone.add(int(annotator))
            if kind == NO_EDIT:
                has_noop = True
            elif 0 <= int(start) <= int(end):
                if keeps_stray_edits or int(end) <= len(source.split()):
                    replacements = corrections.replace(NO_WORDS, "").split("||")
                    edits.append(GoldEdit(int(start), int(end), tuple(replacements)))
            else:
                raise InputError(f"no edit can start at word {start} and end at word {end}", path, number)
            if len(everyone) > MAX_ANNOTATORS:
                raise InputError(f"the limit is {MAX_ANNOTATORS} annotators", path, number)
        elif line[:2] in ("S", "S "):  # an empty sentence has lost its space
            if len(line.split()) > MAX_TOKENS + 1:
                raise InputError(f"the sentence is over the limit of {MAX_TOKENS:,} tokens", path, number)
            sentences.append((line[2:], {}))
        elif line:
            raise InputError(f"expected `S words` or `{EDIT_FORM}`", path, number)
    # Without `noop` lines, an annotator's absence is a file's only way to say that they changed nothing.
    implied = set() if has_noop else everyone
    corrected = []
    for source, by_annotator in sentences:
        present = sorted({*by_annotator, *implied} or {0})
        ordered = [_in_order(by_annotator.get(each, [])) for each in present]
        corrected.append(CorrectedSentence(source, ordered, list(by_annotator.values()) or [[]]))
    annotators = range(max((len(sentence.edits) for sentence in corrected), default=1))
    texts = [[sentence.corrected(annotator) for annotator in annotators] for sentence in corrected]
    return Table.of(path, M2, {TEXT_COLUMN: texts, CORRECTIONS_COLUMN: corrected})


def _in_order(edits: list[GoldEdit]) -> list[GoldEdit]:
    """Returns each edit once. Insertions at one place keep the file's order."""
    return sorted(dict.fromkeys(edits), key=lambda edit: edit[:2])
