"""The one join: it gives each row of a table or a list the number of its sentence, by key or by line."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from extractor.arrays import Ids, Offsets
from extractor.corpus.candidates import Candidates
from extractor.corpus.keys import Key, Keys, counter_of, counts_rows
from extractor.corpus.references import References
from extractor.corpus.table import (
    ALTERNATIVES_COLUMN,
    CORRECTIONS_COLUMN,
    DICTIONARY,
    IN_MEMORY_FORMATS,
    INDEX_COLUMN,
    KEY_COLUMN,
    ROW_COLUMN,
    SERIES,
    TEXT_COLUMN,
    Table,
)
from extractor.errors import InputError, Mention, counted
from extractor.text.reading import JSONL, KALDI, LINES, TABLE, TRN, Reading, undecided

UNORDERED_FORMATS = (KALDI, TRN, DICTIONARY, SERIES)  # in any other, keys come in the corpus' own order
LINES_TO_SUSPECT = 20  # fewer lines of prose often start with a different word each


def sentence_numbers(found: Sequence[Key], keys: Keys, path: str, line_numbers: Offsets | None = None) -> Ids:
    """Returns the sentence of each key that was found in an input. Every join goes through here."""
    numbers = []
    try:
        for key in found:
            numbers.append(keys.number(key))
    except InputError as error:
        raise error.at(path, None if line_numbers is None else int(line_numbers[len(numbers)])) from None
    return np.array(numbers, np.int32)


def joined_batches(batches: Iterable[Candidates], keys: Keys) -> Iterator[Candidates]:
    """Yields a list's batches with their own keys turned into the numbers of these sentences."""
    goes_by_name = None
    for batch in batches:
        if goes_by_name is None:
            goes_by_name = batch.goes_by_name(keys)
        found = batch.by_name().keys if goes_by_name else batch.keys
        numbers = sentence_numbers(found, keys, batch.path, batch.line_numbers[batch.first_rows()])
        yield replace(batch, sentence_ids=numbers[batch.sentence_ids], keys=())


def keys_of_table(table: Table, reading: Reading) -> Keys:
    """Returns the sentences of a table, to which others can be joined."""
    names = table.columns.get(KEY_COLUMN, ())
    keys = Keys(table.path, names, table.format not in UNORDERED_FORMATS, folds_case=table.format == TRN)
    keys.left_out = table.left_out
    keys.first_words = _possible_keys(table, reading)
    keys.format = table.format
    # A corpus' own ids may be any numbers in any order. Only those that count its rows show a shuffle.
    are_row_numbers = counts_rows(names, 0) or counts_rows(names, 1)
    keys.shuffled_rows = _out_of_order(counter_of(names) if are_row_numbers else _index_of(table))
    return keys


def goes_by_key(table: Table, keys: Keys) -> bool:
    """Returns whether the table has keys that name these sentences: their own keys, or their line numbers from 0."""
    names = table.columns.get(KEY_COLUMN, ())
    return bool(names) and (bool(keys.names) or (table.format != SERIES and counts_rows(names, 0)))


def joined(table: Table, keys: Keys, reading: Reading, *, shares_starts: bool = False) -> Table:
    """Returns the table with a row for each sentence, in their order. Without keys on both sides, rows pair up.

    Args:
        shares_starts: Whether the texts are samples of one model, which often start with the same word.
    """
    if goes_by_key(table, keys):
        return _reordered(table, _rows_by_key(table, keys, reading))
    if LINES not in reading.formats:  # with `kaldi+lines`, the user has asked to pair them in order
        _check_order(table, keys)
    # Distinct first words that both sides share may be keys that look like words, such as speakers' names.
    if keys.first_words and table.path != keys.path:
        first_words = _possible_keys(table, reading)
        may_be_chance = shares_starts or len(first_words) < LINES_TO_SUSPECT
        if set(first_words) == set(keys.first_words) and (first_words != keys.first_words or not may_be_chance):
            raise undecided(KALDI, table.path)
    if keys.left_out and len(table) >= len(keys.names) + len(keys.left_out):  # it has a line for each of those too
        return _reordered(table, np.setdiff1d(np.arange(len(table)), list(keys.left_out.values())))
    return table


def check_distinct_keys(table: Table) -> None:
    """Refuses a table in which a key repeats."""
    names = table.columns[KEY_COLUMN]
    if len(set(names)) < len(names):
        _rows_by_key(table, Keys(table.path, names), Reading())


def references_of_tables(tables: Sequence[Table], reading: Reading) -> References:
    """Joins the references. The first table with keys sets their order. An `.m2` file's count only if alone."""
    annotated = [table for table in tables if CORRECTIONS_COLUMN in table.columns]
    if len(annotated) > 1:
        cause = f"all annotators belong in one .m2 file, and {annotated[0].path} is one already"
        raise InputError(cause, annotated[1].path)
    first_keyed = next((table for table in tables if KEY_COLUMN in table.columns), tables[0])
    keys = keys_of_table(first_keyed, reading)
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
        # The message blames the file that differs from most others.
        usual = max(sizes, key=lambda size: (sizes.count(size), size))
        misfits = [len(texts) < usual or bool("".join(texts[usual:]).strip()) for texts in columns]
        odd = misfits.index(True)
        cause = f"has {counted(sizes[odd], 'line')}, but {tables[sizes.index(usual)].path} has {usual}"
        raise InputError(cause, tables[odd].path)
    if not min(sizes):
        raise InputError("the file is empty", tables[sizes.index(0)].path)
    return list(zip(*columns, strict=False))


def _rows_by_key(table: Table, keys: Keys, reading: Reading) -> Offsets:
    """Returns the table's row for each sentence, which must have exactly one."""
    names = table.columns[KEY_COLUMN]
    rows = np.array([row for row, name in enumerate(names) if name not in keys.left_out], np.int64)
    found = [names[row] for row in rows.tolist()] if keys.left_out else names
    keys = keys.folding_case() if table.format == TRN else keys
    numbers = sentence_numbers(found, keys, table.path, table.line_numbers[rows])
    sentences, first_places, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    first_rows: Offsets = rows[first_places]
    if len(sentences) < len(rows):
        place = np.argmax(first_rows[inverse] != rows)
        earlier_line = table.line_numbers[first_rows[inverse[place]]]
        error = table.refusal(rows[place], f"the key {found[place]} is on line {earlier_line} already")
        if table.format in (KALDI, TRN) and not reading.is_moses_command:
            raise error.advising("if the file is plain text, give ", Mention("text_format", LINES))
        raise error
    keys.check_complete(sentences.tolist(), 0, table.path)
    return first_rows


def _reordered(table: Table, rows: Offsets) -> Table:
    return table.take(rows).with_column(ROW_COLUMN, rows)


def _check_order(table: Table, keys: Keys) -> None:
    """Refuses to pair rows in order if either side has no order, or shows that it was shuffled."""
    has_keys = KEY_COLUMN in table.columns
    counter = counter_of(table.columns.get(KEY_COLUMN, ()))
    is_ordered = keys.is_ordered and table.format not in UNORDERED_FORMATS
    if is_ordered and _out_of_order(counter or _index_of(table)) == keys.shuffled_rows:
        return
    if not has_keys and not keys.names:
        error = InputError(f"by a data frame's index, its rows are in another order than those of {keys.path}")
        raise error.at(table.path).advising("sort both by the index, or drop it if the order is right")
    keyed, plain = (table.path, keys.path) if has_keys else (keys.path, table.path)
    error = InputError(f"{keyed} has keys and {plain} has none")
    if is_ordered:
        error = error.advising("their rows seem to be in different orders")
    if {keys.format, table.format} & set(IN_MEMORY_FORMATS):
        raise error.advising("pass both by key, or both as lists")
    formats = Mention(
        "text_format", f"lines+{_option_of(table.format)}" if has_keys else f"{_option_of(keys.format)}+lines"
    )
    raise error.advising("to pair their lines in order, name the references' format and the others', as in ", formats)


def _option_of(format: str) -> str:
    """Returns the name by which a user asks for a format that the log calls so."""
    return {"JSON": JSONL, "CSV": TABLE, "TSV": TABLE}.get(format, format.lower())


def _index_of(table: Table) -> list[int]:
    """Returns the row numbers that pandas kept, if they are distinct."""
    if INDEX_COLUMN not in table.columns:
        return []
    numbers = counter_of(list(map(str, table.values(INDEX_COLUMN))))
    return numbers if len(set(numbers)) == len(table) else []


def _out_of_order(numbers: list[int]) -> Sequence[int]:
    return () if numbers == sorted(numbers) else numbers


def _possible_keys(table: Table, reading: Reading) -> Sequence[str]:
    """Returns the first words of plain lines, if each line has another one and the user has not said what they are."""
    if table.format != LINES or reading.is_moses_command or any(reading.formats):
        return ()
    first_words: dict[str, None] = {}
    has_more = False  # a file with one word a line holds no keys
    for text in table.columns[TEXT_COLUMN]:
        words = text.split(None, 1)
        if not words:
            continue
        if words[0] in first_words:
            return ()
        first_words[words[0]] = None
        has_more = has_more or len(words) > 1
    return list(first_words) if has_more else ()
