"""Reads n-best lists of any format as batches of candidates."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from extractor.corpus.candidates import Candidates
from extractor.corpus.join import joined, keys_of_table
from extractor.corpus.keys import Keys
from extractor.corpus.table import KEY_COLUMN, TEXT_COLUMN, Table
from extractor.errors import InputError, Mention, counted
from extractor.parallel.threads import Workers
from extractor.readers.columns import ID, TEXT, known_names
from extractor.readers.detect import list_format_of, starts_as_json
from extractor.readers.external_scores import with_added_feature
from extractor.readers.formats import toolkits
from extractor.readers.formats.nbest import parse_keyed_nbest
from extractor.readers.input_file import InputFile, parquet_files
from extractor.readers.list_options import ListOptions
from extractor.readers.list_tables import candidates_of
from extractor.readers.nesting import POSITION_COLUMN
from extractor.readers.sentences import read_rows, roles_of, sentences_of
from extractor.readers.tables import read_batches, read_table
from extractor.text.reading import (
    CSV,
    ESPNET,
    FAIRSEQ,
    JSONL,
    KALDI,
    LINES,
    NBEST_FORMATS,
    NEMO,
    PARQUET,
    SCORED,
    SOCKEYE,
    TABLE,
    TSV,
)

FEATURES_SHOWN = 30  # in the log's line; Moses' usual 14 fit, and an embedding does not flood it


def read_lists(paths: Sequence[str], options: ListOptions, workers: Workers) -> Iterable[Candidates]:
    """Returns batches that have their own keys, and their wanted features under plain names."""
    batches: Iterable[Candidates] = _read_samples(paths, options) if options.samples else _read(paths, options, workers)
    for name, path in options.added.items():
        options.choice.wants(name)  # notes that there is such a feature, so that it may be excluded
        if name.casefold() not in options.choice.exclude:
            has_no_order = options.format == KALDI or any(map(_is_espnet_folder, paths))
            batches = with_added_feature(batches, name, path, needs_keys=has_no_order)
    return batches


def files_of_lists(paths: Iterable[str]) -> list[str]:
    """Returns the files that these lists consist of."""
    files = []
    for path in paths:
        files += toolkits.espnet_files(path) if _is_espnet_folder(path) else parquet_files(path) or [path]
    return files


def read_manifest(path: str) -> Table:
    """Reads NeMo's manifest, which has a row for each utterance."""
    with closing(InputFile(path, "utf-8")) as file:
        if not file.start.strip():
            raise InputError("the manifest is empty", path)
        return read_table(file, JSONL, known_names())


def _is_espnet_folder(path: str) -> bool:
    return os.path.isdir(path) and not parquet_files(path)


def _read(paths: Sequence[str], options: ListOptions, workers: Workers) -> Iterator[Candidates]:
    for path in paths:
        for batch in _logged(_read_one(path, options, workers), path, options):
            yield batch
        options = replace(options, omittable=[*options.omittable, *batch.feature_names])


def _read_one(path: str, options: ListOptions, workers: Workers) -> Iterator[Candidates]:
    if options.format == ESPNET or (not options.format and _is_espnet_folder(path)):
        yield from candidates_of(toolkits.espnet_tables(path, options.encoding), path, options)
        return
    with closing(InputFile(path, options.encoding)) as file:
        if not (file.start.strip() or file.parquet_parts):
            raise InputError("the list is empty", path)
        format = options.format
        if file.parquet_parts or not format:
            format = list_format_of(file, known_names(options.columns.values()), bool(options.manifest))
        if format in NBEST_FORMATS:
            yield from parse_keyed_nbest(path, file.chunks(), workers, options, format)
        else:
            yield from candidates_of(_tables(file, format, options), path, options)


def _tables(file: InputFile, format: str, options: ListOptions) -> Iterable[Table]:
    is_known = known_names(options.columns.values())
    if format == SOCKEYE or (format == NEMO and starts_as_json(file)):
        format = JSONL
    if format in (JSONL, PARQUET):
        return read_batches(file, format, is_known)
    if format == FAIRSEQ:
        return toolkits.fairseq_table(file.path, file.lines()).batches()
    if format == KALDI:
        return toolkits.kaldi_table(file.path, file.lines()).batches()
    if format == NEMO:
        if not options.manifest:
            raise InputError(("NeMo's beams have no ids, and need ", Mention("manifest", "FILE")), file.path)
        return toolkits.nemo_table(file.path, file.lines(), len(read_manifest(options.manifest))).batches()
    # `--format csv` and `tsv` settle whether quotes are text. Without tabs, a file is CSV under either name.
    has_tabs = b"\t" in file.start[:10_000]  # the header and any title lie within this
    return read_batches(file, TABLE, is_known, is_quoted={CSV: True, TSV: not has_tabs}.get(format))


def _read_samples(paths: Sequence[str], options: ListOptions) -> Iterator[Candidates]:
    """Reads files with N lines for each sentence.

    Such a file is N outputs whose lines alternate, so it may have any format that an output has.
    """
    size = options.samples
    reading = options.reading
    keys: Keys | None = None
    count = 0  # of the sentences
    for path in paths:
        table = read_rows(path, TEXT, reading, keys, stride=size)
        row_count = len(table)
        # Blank lines at the end go only while they are too many for whole sentences, or for the first file's.
        while table.format == LINES and row_count and not table.columns[TEXT_COLUMN][row_count - 1].strip():
            if not (row_count % size or 0 < count < row_count // size):  # any other blank line is an empty candidate
                break
            row_count -= 1
        outputs = []
        for sample in range(size):
            output = sentences_of(table.take(np.arange(sample, row_count, size)), TEXT, reading)
            keys = keys or keys_of_table(output, reading)
            outputs.append(joined(output, keys, reading, shares_starts=True))
            count = count or len(output)
            if not count or len(outputs[-1]) != count:
                sentences = "its sentences" if path == paths[0] else f"the {count} sentences of {paths[0]}"
                raise InputError(f"has {counted(row_count, 'line')}, not {size} for each of {sentences}", path)
        assert keys
        samples = _by_sentence(outputs, keys).batches()
        yield from _logged(candidates_of(samples, path, replace(options, needs_features=False)), path, options)


def _by_sentence(outputs: Sequence[Table], keys: Keys) -> Table:
    """Returns the rows of the joined outputs in turns, each with its sentence. Only a decoder's score is a feature."""
    count = len(outputs[0])
    rows_by_output = np.arange(len(outputs) * count).reshape(-1, count)
    table = Table.concatenated(outputs).take(rows_by_output.T.ravel())
    kept_names = [TEXT_COLUMN, "score"] if table.format == SCORED else [TEXT_COLUMN]
    columns = {name: table.columns[name] for name in kept_names}
    sentences = np.repeat(np.arange(count), len(outputs))
    if keys.names:
        return replace(table, columns=columns | {KEY_COLUMN: [keys.names[sentence] for sentence in sentences.tolist()]})
    return replace(table, columns=columns | {POSITION_COLUMN: sentences})


def _logged(batches: Iterable[Candidates], path: str, options: ListOptions) -> Iterator[Candidates]:
    """Passes a list's batches on, and then tells the log what the list was."""
    keys: set[object] = set()
    row_count = 0
    for batch in batches:
        if not row_count:
            batch.unread_features = options.choice.unwanted()
        keys.update(batch.keys)
        row_count += len(batch)
        yield batch
    table = batch.table
    remark = ""
    if table and POSITION_COLUMN in table.columns and ID in table.taken:
        remark = f"; its sentences count in their order, unless the references have the keys of {table.taken[ID]}"
        table = replace(table, taken={role: name for role, name in table.taken.items() if role != ID})
    roles = roles_of(table) if table else []
    names = list(batch.feature_names)
    if len(names) > FEATURES_SHOWN:
        names[FEATURES_SHOWN:] = ["..."]
    roles.append(f"the features {', '.join(names)}" if names else "no features in use")
    sizes = f"{counted(row_count, 'candidate')} of {counted(len(keys), 'sentence')}"
    format = table.format if table else "an n-best list"
    options.reading.log.say(f"Read {path} as {format}: {sizes}, with {' and '.join(roles)}{remark}")
