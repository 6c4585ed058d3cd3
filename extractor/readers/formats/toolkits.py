"""Lists as fairseq prints them, as NeMo saves its beams, as ESPnet fills its folders, and as Kaldi numbers them."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from glob import escape, glob
from itertools import groupby, zip_longest

import numpy as np

from extractor.corpus.join import check_distinct_keys, joined, keys_of_table
from extractor.corpus.table import KEY_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError, counted
from extractor.io.inputs import read_text_lines
from extractor.io.values import NUMBER
from extractor.readers.cells import feature_values
from extractor.readers.formats.lines import parse_kaldi
from extractor.readers.nesting import CANDIDATE_KEY_COLUMN, POSITION_COLUMN, named_scores
from extractor.text.reading import FAIRSEQ, Reading

FAIRSEQ_LINE = re.compile(r"([HD])-(\d+)\t([^\t\r\n]*)\t?(.*)", re.DOTALL)
KALDI_KEY = re.compile(r"(.+)-([0-9]{1,9})")  # the utterance, which may have hyphens itself, and the rank
TOKENS = "token"  # the name of ESPnet's file
RANK_FOLDER = re.compile(r"(\d+)best_recog")
# A number as in `-1.5`, `"tensor(-1.5)"` or `tensor([-1.5], device='cuda:0')`
TENSOR = rf"""["']?(?:tensor\(\[?)?({NUMBER.pattern.replace("(", "(?:")})(?:\]?(?:, \w+=[^)]*)?\))?["']?"""
SCORER_NAME = re.compile(r"""["']([^"']+)["']\s*:\s""")  # `'lm': ` but not `'cuda:0'`
# How alike two neighbouring lines are, in percent by rapidfuzz's ratio
LIKE_ONE_UTTERANCE = 80  # above this, they are beams of one utterance
LIKE_TWO_UTTERANCES = 50  # up to this, they belong to two utterances


def fairseq_table(path: str, lines: Sequence[str]) -> Table:
    """Reads each `H-id score text` line, with the detokenised text of the `D-` line after it. The rest is its log."""
    rows: list[tuple[int, str, str, str]] = []
    last_kind = ""
    for line_number, line in enumerate(lines, 1):
        if match := FAIRSEQ_LINE.match(line):
            kind, sentence, score, text = match.groups()
            if (last_kind, kind) == ("H", "D") and rows[-1][1] == sentence:
                rows.pop()
            rows.append((line_number, sentence, text, score))
            last_kind = kind
    line_numbers, keys, texts, scores = map(list, zip(*rows, strict=True)) if rows else ([], [], [], [])
    return Table.of(path, FAIRSEQ, {KEY_COLUMN: keys, TEXT_COLUMN: texts, "score": scores}, line_numbers)


def kaldi_table(path: str, lines: list[str]) -> Table:
    """Reads lines of `utterance-rank words`, as from nbest-to-linear. Each utterance's rows go in order of rank."""
    table = parse_kaldi(path, lines)
    utterances = []
    ranks = []
    for row, key in enumerate(table.columns[KEY_COLUMN]):
        match = KALDI_KEY.fullmatch(key)
        if not match:
            raise table.refusal(row, f"expected a key with a rank, such as utt-1, not {key[:60]!r}")
        utterances.append(match[1])
        ranks.append(int(match[2]))
    check_distinct_keys(table)
    columns = {**table.columns, CANDIDATE_KEY_COLUMN: table.columns[KEY_COLUMN], KEY_COLUMN: utterances}
    table = replace(table, columns=columns)
    return table.take(np.lexsort((np.array(ranks), table.distinct(KEY_COLUMN)[1])))


def nemo_table(path: str, lines: Sequence[str], utterance_count: int) -> Table:
    """Reads rows of `text TAB score`, equally many for each line of the manifest."""
    line_numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    beam_size, left_over = divmod(len(line_numbers), utterance_count)
    advice = "use the manifest that NeMo writes with `beams`"
    if left_over or not beam_size:
        cause = f"{counted(len(line_numbers), 'row')} are no equal beams for the manifest's {utterance_count} lines"
        raise InputError(f"{cause}; {advice}", path)
    rows = [lines[number - 1].split("\t") for number in line_numbers]
    texts, *scores = map(list, zip_longest(*rows))
    columns = {POSITION_COLUMN: np.arange(len(texts)) // beam_size, TEXT_COLUMN: texts, **named_scores(scores)}
    table = Table.of(path, "NeMo's beams", columns, line_numbers)
    if not scores:
        return table
    if row := _misplaced_start(texts, feature_values(table, ["score"])[:, 0], beam_size):
        cause = f"another utterance seems to start within what would be one's {beam_size} beams"
        raise table.refusal(row, f"{cause}, so their numbers differ; {advice}")
    return table


def _misplaced_start(texts: Sequence[str], scores: np.ndarray, beam_size: int) -> int:
    """Returns a row at which the score rises and the text changes, in beams that go on like their neighbours'; or 0.

    A rise alone says nothing, since a transducer's beams are sorted by score over length.
    """
    from rapidfuzz.fuzz import ratio

    for row in (1 + np.flatnonzero(np.diff(scores) > 0)).tolist():
        start = row - row % beam_size
        if row == start or ratio(texts[row - 1], texts[row]) > LIKE_TWO_UTTERANCES:
            continue
        for border in (start, start + beam_size):
            is_inside = 0 < border < len(texts) and len(texts[border].split()) > 2  # short utterances repeat
            if is_inside and ratio(texts[border - 1], texts[border]) > LIKE_ONE_UTTERANCE:
                return row
    return 0


def espnet_files(folder: str) -> list[str]:
    """Returns each rank's files, the best rank first; also in the folders of parallel jobs."""
    paths = glob(os.path.join(escape(folder), "*best_recog"))
    # Beside the merged ranks, ESPnet keeps each job's own in logdir/, which would count twice.
    paths = paths or glob(os.path.join(escape(folder), "**", "*best_recog"), recursive=True)
    ranks = []
    for path in paths:
        if match := RANK_FOLDER.fullmatch(os.path.basename(path)):
            ranks.append((int(match[1]), path))
    if not ranks:
        raise InputError("a list's folder holds Parquet files, or ESPnet's 1best_recog, 2best_recog, ...", folder)
    folders = [path for _, path in sorted(ranks)]
    has_tokens = all(os.path.exists(os.path.join(path, TOKENS)) for path in folders)
    names = ["text", "score", TOKENS, "scores"] if has_tokens else ["text", "score", "scores"]
    files = (os.path.join(path, name) for path in folders for name in names)
    return [file for file in files if not file.endswith("scores") or os.path.exists(file)]


def espnet_tables(folder: str, encoding: str) -> Iterator[Table]:
    """Yields a table for each rank. Only a patched ESPnet writes `scores`, with each scorer's part."""
    for _, paths in groupby(espnet_files(folder), os.path.dirname):
        texts, *others = (parse_kaldi(path, read_text_lines(path, encoding)) for path in paths)
        columns = dict(texts.columns)
        keys = texts.columns[KEY_COLUMN]
        check_distinct_keys(texts)
        for table in others:
            if table.columns[KEY_COLUMN] != keys:
                table = joined(table, keys_of_table(texts, Reading()), Reading())
            columns |= _espnet_scores(table)
        if keys:
            yield replace(texts, format="ESPnet's folders", columns=columns)


def _espnet_scores(table: Table) -> dict[str, Sequence[str]]:
    """Reads a tensor a line, or a dictionary of tensors, in JSON or as Python prints it. The first line names them."""
    cells = table.columns[TEXT_COLUMN]
    if not cells:
        return {}
    if os.path.basename(table.path) == TOKENS:  # the scorer whose weight is ESPnet's `penalty` counts them
        return {"length_bonus": [str(len(cell.split())) for cell in cells]}
    names = SCORER_NAME.findall(cells[0])
    items = (rf"""["']{re.escape(name)}["']: *{TENSOR}""" for name in names)
    layout = re.compile(rf"\{{ *{', *'.join(items)} *\}}" if names else TENSOR)
    matches = list(map(layout.fullmatch, cells))
    if None in matches:
        row = matches.index(None)
        expected = f"finite scores for {', '.join(names)}" if names else "a finite score such as tensor(-1.5)"
        raise table.refusal(row, f"expected {expected}, not {cells[row][:60]!r}")
    columns: dict[str, Sequence[str]] = {}
    for group, name in enumerate(names or ["score"], 1):
        columns[name] = [match[group] for match in matches if match]
    return columns
