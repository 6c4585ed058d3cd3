"""Files of one segment a line: references, and a system's output."""

from collections.abc import Sequence

from extractor.errors import InputError, counted
from extractor.io.inputs import UTF8, read_byte_lines, read_lines
from extractor.readers.m2 import is_m2, parse_m2
from extractor.text.references import References
from extractor.text.segments import Segments

LINES_PER_BATCH = 256


def read_references(paths: Sequence[str], encoding: str = UTF8) -> References:
    """Files of one sentence a line, and at most one `.m2` file. Alone, that also stands for its corrected sentences."""
    mend = "name its encoding, with a setting such as encoding:latin-1"
    files = [(path, read_lines(path, encoding, mend)) for path in paths]
    plain = [file for file in files if not is_m2(*file)]
    if len(plain) == len(files):
        return References(plain)
    (path, lines), *others = (file for file in files if file not in plain)
    if others:
        raise InputError(f"all annotators belong in one .m2 file, and {path} is one already", others[0][0])
    sentences = parse_m2(path, lines)
    annotators = range(max(len(sentence.edits) for sentence in sentences))
    texts = plain or [(path, [sentence.corrected(annotator) for sentence in sentences]) for annotator in annotators]
    references = References(texts, sentences)
    if not references.required <= len(sentences) <= references.available:
        cause = f"has {counted(len(sentences), 'sentence')}, but {references.longest_path} has {references.required}"
        raise InputError(cause, path)
    references.required = references.available = len(sentences)
    return references


def read_translations(path: str, references: References | None, encoding: str = UTF8) -> list[Segments]:
    """Batches that hold one hypothesis for each sentence of the references."""
    return fitted(path, read_byte_lines(path, encoding), references)


def fitted(path: str, lines: list[bytes], references: References | None) -> list[Segments]:
    if references:
        _fit(lines, references, path)
    elif not lines:
        raise InputError("the file is empty", path)
    return in_batches(path, lines)


def read_parallel(path: str, references: References) -> list[str]:
    """A UTF-8 file with a line for each sentence of the references, such as their source."""
    lines = [line.encode() for line in read_lines(path)]
    _fit(lines, references, path)
    return [line.decode() for line in lines] + [""] * (references.available - len(lines))


def in_batches(path: str, lines: Sequence[bytes]) -> list[Segments]:
    starts = range(0, len(lines), LINES_PER_BATCH)
    return [Segments.of_lines(path, lines[start : start + LINES_PER_BATCH], start) for start in starts]


def _fit(lines: list[bytes], references: References, path: str) -> None:
    while len(lines) > references.required and not lines[-1].decode(errors="replace").strip():
        lines.pop()
    if len(lines) < max(references.required, 1):
        cause = f"has {counted(len(lines), 'line')}, but {references.longest_path} has {references.required}"
        raise InputError(cause if references.required else "is as blank as the references", path)
    if len(lines) > references.available:
        raise InputError(f"has {len(lines)} lines, but {references.shortest_path} has {references.available}", path)
