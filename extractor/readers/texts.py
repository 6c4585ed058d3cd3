"""References, and the outputs and sources that are joined to them."""

from collections.abc import Sequence

import numpy as np

from extractor.corpus.join import fitted, joined, keys_of_table, references_of_tables
from extractor.corpus.keys import Keys
from extractor.corpus.references import References
from extractor.corpus.table import ALTERNATIVES_COLUMN, KEY_COLUMN, ROW_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError, Mention
from extractor.io.inputs import UTF8
from extractor.readers.cells import text_lines
from extractor.readers.columns import REFERENCE, SOURCE, TEXT
from extractor.readers.sentences import other_texts, read_sentences
from extractor.text.lines import decoded_lines
from extractor.text.reading import Reading
from extractor.text.segments import Segments

SENTENCES_PER_BATCH = 256  # a test set of a few thousand still gives each thread several batches


def read_references(paths: Sequence[str], reading: Reading, known_keys: Sequence[str] = ()) -> References:
    """Reads files of references. `known_keys` are those of the lists, which help to tell the format."""
    tables = []
    for path in paths:
        tables.append(read_sentences(path, REFERENCE, reading, Keys(names=known_keys) if known_keys else None))
        known_keys = known_keys or tables[-1].columns.get(KEY_COLUMN, ())
    return references_of_tables(tables, reading)


def read_outputs(paths: Sequence[str], reading: Reading, keys: Keys | None = None) -> tuple[Keys, list[Table]]:
    """Reads several systems' outputs, joined to these sentences or else to the first output's."""
    tables = []
    for path in paths:
        table = read_sentences(path, TEXT, reading, keys)
        keys = keys or keys_of_table(table, reading)
        tables.append(joined(table, keys, reading))
    assert keys
    return keys, tables


def read_translations(path: str, references: References | None, encoding: str = UTF8) -> list[Segments]:
    """Returns batches that hold one hypothesis for each sentence of the references."""
    if not references:
        table = read_sentences(path, TEXT, Reading(encoding))
        if not len(table):
            raise InputError("the file is empty", path)
        return segments_of(table)
    return translations_of(read_sentences(path, TEXT, references.reading, references.keys), references)


def translations_of(table: Table, references: References, batch_size: int = SENTENCES_PER_BATCH) -> list[Segments]:
    """Returns an output's sentences in batches, in the order of the references."""
    table = fitted(joined(table, references.keys, references.reading), references)
    batches = segments_of(table, batch_size)
    # A table that holds both sides under names that we do not know would be scored against itself, as perfect.
    others = [] if TEXT in references.reading.columns else other_texts(table)
    if others:
        first_reference, _, _ = references.content().partition(b"\0")
        if b"".join(batch.text for batch in batches).rstrip() == first_reference:
            cause = f"its column {table.taken[TEXT]} equals the references, and the output may be in {others[0]}"
            columns = Mention("columns", "text=NAME,reference=NAME")
            raise InputError(cause, table.path).advising("say which with ", columns)
    return batches


def segments_of(table: Table, batch_size: int = SENTENCES_PER_BATCH) -> list[Segments]:
    """Returns the texts of a joined table in batches. Row N is sentence N."""
    batches = []
    start = 0
    for part in table.batches(batch_size):
        ids = np.arange(start, start + len(part), dtype=np.int32)
        batch = Segments(table.path, part.line_numbers, ids, text_lines(part, TEXT_COLUMN))
        alternatives = part.columns.get(ALTERNATIVES_COLUMN, ())
        batch.alternatives = {row: slots for row, slots in enumerate(alternatives) if slots}
        batch.given_rows = part.columns.get(ROW_COLUMN)
        batches.append(batch)
        start += len(part)
    return batches


def segments_of_lines(path: str, lines: Sequence[bytes], references: References) -> list[Segments]:
    """Returns batches of a decoder's lines, one for each sentence in order. They may hold stray bytes."""
    texts = [line.decode(errors="replace") for line in lines]
    count = len(fitted(Table.of(path, "lines", {TEXT_COLUMN: texts}), references))
    starts = range(0, count, SENTENCES_PER_BATCH)
    return [Segments.of_lines(path, lines[start : min(start + SENTENCES_PER_BATCH, count)], start) for start in starts]


def read_parallel(path: str, references: References) -> list[str]:
    """Returns a UTF-8 file's text for each sentence of the references, such as their source."""
    if path in references.given_texts:
        table = Table.of(path, "lines", {TEXT_COLUMN: list(references.given_texts[path])})
    else:
        reading = references.reading._replace(encoding=UTF8)
        table = joined(read_sentences(path, SOURCE, reading, references.keys), references.keys, reading)
    lines = decoded_lines(text_lines(fitted(table, references), TEXT_COLUMN))
    return lines + [""] * (references.available - len(lines))
