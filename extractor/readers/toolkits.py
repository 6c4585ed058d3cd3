"""Lists as fairseq-generate prints them, as NeMo saves its beams, and as ESPnet fills its folders."""

import os
import re
from collections.abc import Iterable, Iterator
from glob import escape, glob
from itertools import groupby, pairwise

from extractor.errors import InputError, counted
from extractor.io.inputs import read_text_lines
from extractor.io.values import NUMBER
from extractor.readers.entries import Entry
from extractor.readers.json_lists import named_scores
from extractor.readers.line_formats import OUTPUT, parse_kaldi

FAIRSEQ_LINE = re.compile(r"([HD])-(\d+)\t([^\t\r\n]*)\t?(.*)", re.DOTALL)
RANK_FOLDER = re.compile(r"(\d+)best_recog")
TENSOR = re.compile(r"tensor\(\[?([^,\])]*)[^)]*\)")  # as in tensor(-1.5, device='cuda:0')
NAMED_SCORE = re.compile(r"""["']([^"']+)["']\s*:\s*["']?([^"',}\s]*)""")


def fairseq_entries(lines: Iterable[str]) -> Iterator[Entry]:
    """Each `H-id score text` line, with the detokenised text of the `D-` line after it. Other lines are its log."""
    pending = None
    for number, line in enumerate(lines, 1):
        if found := FAIRSEQ_LINE.match(line):
            kind, sentence, score, text = found.groups()
            if pending and (kind, sentence) != ("D", pending.key):
                yield pending
            pending = Entry(number, sentence, text, {"score": score})
            if kind == "D":
                yield pending
                pending = None
    if pending:
        yield pending


def nemo_entries(lines: Iterable[str], utterances: int, path: str) -> list[Entry]:
    """Rows of `text TAB score`, equally many for each line of the manifest, and the best first."""
    if not utterances:
        raise InputError("NeMo's beams have no ids, and need --manifest", path)
    rows = [(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(lines, 1) if line.strip()]
    beams, left_over = divmod(len(rows), utterances)
    mend = "use the manifest that NeMo writes with `beams`"
    if left_over or not beams:
        cause = f"{counted(len(rows), 'row')} are no equal beams for the manifest's {utterances} lines"
        raise InputError(f"{cause}; {mend}", path)
    entries = [
        Entry(number, position // beams, beam, named_scores(map(str.strip, scores)))
        for position, (number, (beam, *scores)) in enumerate(rows)
    ]
    scored = [(entry, float(text)) for entry in entries if NUMBER.fullmatch(text := str(entry.values.get("score")))]
    for (before, higher), (entry, score) in pairwise(scored):
        if entry.key == before.key and score > higher:
            cause = f"the score rises within what would be an utterance's {beams} beams, so their numbers differ"
            raise InputError(f"{cause}; {mend}", path, entry.line)
    return entries


def espnet_files(folder: str) -> list[str]:
    """The `text`, `score` and `scores` of each rank, the best first; also in the folders of parallel jobs."""
    own = glob(os.path.join(escape(folder), "*best_recog"))
    paths = own or glob(os.path.join(escape(folder), "**", "*best_recog"), recursive=True)
    ranks = [(int(found[1]), path) for path in paths if (found := RANK_FOLDER.fullmatch(os.path.basename(path)))]
    if not ranks:
        raise InputError("a list is a file, or the folder that holds ESPnet's 1best_recog, 2best_recog, ...", folder)
    files = (os.path.join(path, name) for _, path in sorted(ranks) for name in ("text", "score", "scores"))
    return [file for file in files if not file.endswith("scores") or os.path.exists(file)]


def espnet_entries(folder: str, encoding: str) -> Iterator[tuple[str, list[Entry]]]:
    """Each rank's `text` file and its entries. `scores`, if it is there, has each scorer's part of the `score`."""
    for _, paths in groupby(espnet_files(folder), os.path.dirname):
        texts, *others = (parse_kaldi(path, read_text_lines(path, encoding), OUTPUT) for path in paths)
        values: dict[str, dict[str, object]] = {key: {} for key in texts.keys}
        for file in others:
            if odd := values.keys() ^ set(file.keys):
                raise InputError(f"only one of this file and `text` beside it has the utterance {min(odd)}", file.path)
            for key, line, text in zip(file.keys, file.line_numbers, file.columns[0], strict=True):
                values[key] |= _espnet_scores(text, file.path, line)
        rows = zip(texts.line_numbers, texts.keys, texts.columns[0], strict=True)
        yield texts.path, [Entry(line, key, text, values[key]) for line, key, text in rows]


def _espnet_scores(text: str, path: str, line: int) -> dict[str, object]:
    """From `tensor(-1.5)`, or from a dictionary of such, in JSON or as Python prints it."""
    plain = TENSOR.sub(r"\1", text)
    scores = dict(NAMED_SCORE.findall(plain)) if plain.startswith("{") else {"score": plain}
    if not scores or not all(map(NUMBER.fullmatch, scores.values())):
        raise InputError(f"expected a finite score such as tensor(-1.5), not {text[:60]!r}", path, line)
    return dict(scores)
