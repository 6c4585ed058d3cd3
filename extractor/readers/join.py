"""The one join: it puts a table's sentences in the order of the references, by key or by line."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from extractor.corpus.keys import Keys, is_line_number
from extractor.corpus.references import References
from extractor.corpus.table import (
    ALTERNATIVES_COLUMN,
    CORRECTIONS_COLUMN,
    INDEX_COLUMN,
    KEY_COLUMN,
    TEXT_COLUMN,
    Table,
)
from extractor.errors import InputError, Mention, counted
from extractor.readers.columns import ID, plain_name
from extractor.readers.detect import undecided
from extractor.readers.formats.memory import DICTIONARY, SEQUENCE, SERIES
from extractor.text.reading import KALDI, LINES, TRN, Reading

UNORDERED_FORMATS = (KALDI, TRN, DICTIONARY, SERIES)  # in any other, keys come in the corpus' own order
IN_MEMORY = (DICTIONARY, SERIES)
LINES_TO_SUSPECT = 20  # fewer lines of prose often start with a different word each


def keys_of_table(table: Table, reading: Reading) -> Keys:
    """Returns the sentences of a table, to which others can be joined."""
    names = table.columns.get(KEY_COLUMN, ())
    keys = Keys(table.path, names, table.format not in UNORDERED_FORMATS, folds_case=table.format == TRN)
    keys.left_out = table.left_out
    keys.first_words = _possible_keys(table, reading)
    keys.shuffled_index = _shuffled_index(table)
    keys.is_in_memory = table.format in (*IN_MEMORY, SEQUENCE)
    return keys


def joined(table: Table, keys: Keys, reading: Reading) -> Table:
    """Returns the table with its rows in the order of the keys. Without keys on both sides, rows pair up in order."""
    table_keys = table.columns.get(KEY_COLUMN, ())
    if table_keys and (keys.names or _counts_lines(table)):
        return table.take(_rows_by_key(table, keys.folding_case() if table.format == TRN else keys))
    is_ordered = keys.is_ordered and table.format not in UNORDERED_FORMATS
    if not is_ordered and LINES not in reading.formats:
        raise _one_sided(table, keys)
    if _shuffled_index(table) != keys.shuffled_index:
        cause = f"by a data frame's index, its rows are in another order than those of {keys.path}"
        raise InputError(f"{cause}; sort both by the index, or drop it if the order is right", table.path)
    if keys.first_words and table.path != keys.path and _possible_keys(table, reading) == keys.first_words:
        raise undecided(KALDI, table.path)
    if keys.left_out and len(table) >= len(keys.names) + len(keys.left_out):  # it has a line for each of those too
        return table.take(np.setdiff1d(np.arange(len(table)), list(keys.left_out.values())))
    return table


def references_of_tables(tables: Sequence[Table], reading: Reading) -> References:
    """Joins the references. The first table with keys sets their order. An `.m2` file's count only if alone."""
    annotated = [table for table in tables if CORRECTIONS_COLUMN in table.columns]
    if len(annotated) > 1:
        cause = f"all annotators belong in one .m2 file, and {annotated[0].path} is one already"
        raise InputError(cause, annotated[1].path)
    leader = next((table for table in tables if KEY_COLUMN in table.columns), tables[0])
    keys = keys_of_table(leader, reading)
    files: list[tuple[str, Sequence[str]]] = []
    alternatives = {}
    plain = [table for table in tables if CORRECTIONS_COLUMN not in table.columns]
    for table in plain or annotated:
        table = joined(table, keys, reading)
        for sentence, slots in enumerate(table.columns.get(ALTERNATIVES_COLUMN, ())):
            if slots:
                alternatives[sentence, len(files)] = slots
        files += [(table.path, column) for column in reference_columns(table.columns[TEXT_COLUMN])]
    references = References(files, keys, reading)
    references.alternatives = alternatives
    for table in annotated:
        if not references.required <= len(table) <= references.available:
            cause = f"has {counted(len(table), 'sentence')}, but {references.longest_path} has {references.required}"
            raise InputError(cause, table.path)
        references.corrections = table.columns[CORRECTIONS_COLUMN]
        references.required = references.available = len(table)
    return references


def reference_columns(texts: Sequence[str | Sequence[str]]) -> list[Sequence[str]]:
    """Returns each sentence's first reference, then each one's second, and so on. A column that is all blank goes."""
    if not texts or isinstance(texts[0], str):
        return [texts]  # type: ignore[list-item]
    columns = list(zip_longest(*texts, fillvalue=""))
    return [column for column in columns if any(map(str.strip, column))] or [columns[0]]


def fitted(table: Table, references: References) -> Table:
    """Returns a joined table without surplus blank rows at its end. It must have a row for each reference."""
    texts = table.columns[TEXT_COLUMN]
    count = len(table)
    while count > references.required and not texts[count - 1].strip():
        count -= 1
    if count < max(references.required, 1):
        cause = f"has {counted(count, 'line')}, but {references.longest_path} has {references.required}"
        raise InputError(cause if references.required else "is as blank as the references", table.path)
    if count > references.available:
        raise InputError(f"has {count} lines, but {references.shortest_path} has {references.available}", table.path)
    return table if count == len(table) else table.take(np.arange(count))


def side_by_side(tables: Sequence[Table]) -> list[tuple[str, ...]]:
    """Returns each sentence's text from each of the joined tables. Surplus blank rows at their ends go."""
    columns = [table.columns[TEXT_COLUMN] for table in tables]
    sizes = list(map(len, columns))
    if any(text.strip() for texts in columns for text in texts[min(sizes) :]):
        usual = max(sizes, key=lambda size: (sizes.count(size), size))
        misfits = [len(texts) < usual or bool("".join(texts[usual:]).strip()) for texts in columns]
        odd = misfits.index(True)
        cause = f"has {counted(sizes[odd], 'line')}, but {tables[sizes.index(usual)].path} has {usual}"
        raise InputError(cause, tables[odd].path)
    if not min(sizes):
        raise InputError("the file is empty", tables[sizes.index(0)].path)
    return list(zip(*columns, strict=False))


def _shuffled_index(table: Table) -> Sequence[int]:
    """Returns the row numbers that pandas kept, if they are distinct and out of order."""
    for name in {INDEX_COLUMN, "__index_level_0__"} & table.columns.keys():
        numbers = [int(cell) for cell in map(str, table.values(name)) if cell.isdecimal()]
        are_distinct = len(set(numbers)) == len(table)
        if are_distinct and numbers != sorted(numbers):
            return numbers
    return ()


def _counts_lines(table: Table) -> bool:
    """Returns whether the keys are line numbers.

    A Series' labels never are, and neither is a column such as `utt_id`.
    """
    may_count = table.format != SERIES and plain_name(table.taken.get(ID, ID)) == ID
    return may_count and all(map(is_line_number, table.columns[KEY_COLUMN]))


def _rows_by_key(table: Table, keys: Keys) -> list[int]:
    """Returns the table's row for each sentence."""
    row_of_sentence: dict[int, int] = {}
    for row, key in enumerate(table.columns[KEY_COLUMN]):
        if key in keys.left_out:
            continue
        try:
            earlier_row = row_of_sentence.setdefault(keys.number(key), row)
        except InputError as error:
            raise error.at(table.path, int(table.line_numbers[row])) from None
        if earlier_row != row:
            raise table.refusal(row, f"the key {key} is on line {table.line_numbers[earlier_row]} already")
    keys.check_complete(row_of_sentence, 0, table.path)
    return [row_of_sentence[sentence] for sentence in range(len(row_of_sentence))]


def _one_sided(table: Table, keys: Keys) -> InputError:
    has_keys = KEY_COLUMN in table.columns
    keyed, plain = (table.path, keys.path) if has_keys else (keys.path, table.path)
    error = InputError(f"{keyed} has keys and {plain} has none")
    if keys.is_in_memory or table.format in IN_MEMORY:
        return error.advising("pass both by key, or both as lists")
    formats = Mention("text_format", "lines+kaldi" if has_keys else "kaldi+lines")
    return error.advising("to pair their lines in order, name the references' format and the others', as in ", formats)


def _possible_keys(table: Table, reading: Reading) -> frozenset[str]:
    """Returns the first words of plain lines, if each line has another one and the user has not said what they are."""
    if table.format != LINES or reading.is_plain or any(reading.formats):
        return frozenset()
    first_words: set[str] = set()
    has_more = False
    for text in table.columns[TEXT_COLUMN]:
        words = text.split(None, 1)
        if not words:
            continue
        if words[0] in first_words:
            return frozenset()
        first_words.add(words[0])
        has_more = has_more or len(words) > 1
    return frozenset(first_words if has_more and len(first_words) >= LINES_TO_SUSPECT else ())
