"""Users' lists, joined to their sentences: those of the references, or else the lists' own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain

from extractor.corpus.candidates import Candidates, with_same_features
from extractor.corpus.join import joined_batches, reference_columns, sentence_numbers
from extractor.corpus.keys import Keys
from extractor.corpus.list_sentences import keys_of_lists
from extractor.corpus.references import GIVEN_SOURCES, References
from extractor.errors import InputError
from extractor.io.log import SILENT, Log
from extractor.parallel.threads import Workers
from extractor.readers.columns import ID, REFERENCE, SOURCE, TEXT, named_column
from extractor.readers.input_file import suffix_of
from extractor.readers.list_options import ListOptions
from extractor.readers.lists import files_of_lists, read_lists, read_manifest
from extractor.readers.sentences import blank_remarks
from extractor.readers.texts import read_references
from extractor.text.reading import JSONL, Reading

ListReader = Callable[[ListOptions], Iterable[Candidates]]  # gives batches with their own keys, anew for each call
ReferenceReader = Callable[[Reading, Sequence[str]], References]  # also gets the lists' first keys


class JoinedLists:
    """Opens lists, and finds their sentences. The lists stream, unless they hold the references or the sources.

    Args:
        path: Names the lists in messages.
        read_references: None to take the references from the lists, if they hold any.

    Attributes:
        has_keys: Whether later lists' ids are keys even if they are whole numbers, or stand beside positions.
    """

    def __init__(
        self, path: str, read: ListReader, options: ListOptions, read_references: ReferenceReader | None
    ) -> None:
        roles = [] if read_references else [REFERENCE]
        if SOURCE in options.columns:
            roles.append(SOURCE)
        self.path = path
        self.options = replace(options, sentence_roles=roles)
        self._read = read
        batches = iter(read(self.options))
        first = next(batches)
        self._unread: Iterable[Candidates] | None = chain([first], batches)
        self._stored = list(self._unread) if roles else None

        self.references: References | None
        if read_references:
            list_keys = [key for key in first.by_name().keys if isinstance(key, str)]
            self.references = read_references(_for_references(options.reading, first), list_keys)
            self.keys = self.references.keys
        else:
            self.keys, self.references = _sentences_of_lists(path, self._stored or [], options.reading.log)
        if self.references and SOURCE in roles:
            sources = _sentence_texts(self._stored or [], SOURCE, self.keys, self.references.required)
            self.references = copy(self.references)
            self.references.given_texts = {GIVEN_SOURCES: ["".join(texts[:1]) for texts in sources]}
        # NeMo's manifests are in order, so later lists need not go by their recordings' paths.
        is_manifest = first.table is not None and first.table.taken.get(ID) == "audio_filepath"
        self.has_keys = not self.keys.takes_line_numbers or (first.goes_by_name(self.keys) and not is_manifest)

    def batches(self, feature_names: Sequence[str] | None = None) -> Iterator[Candidates]:
        """Yields the batches with their sentences' numbers, and these dense features or else the first list's."""
        batches = self._stored or self._unread
        self._unread = None
        if batches is None:
            batches = self._read(replace(self.options, reading=self.options.reading._replace(log=SILENT)))
        return joined_batches(with_same_features(batches, feature_names), self.keys)


@dataclass(frozen=True)
class ListFiles:
    """Names lists in files, and their references."""

    paths: Sequence[str]
    options: ListOptions
    references: Sequence[str] = ()

    def input_files(self) -> list[str]:
        """Returns every file that the lists and their references consist of."""
        manifest = [self.options.manifest] if self.options.manifest else []
        return [*files_of_lists(self.paths), *self.references, *manifest, *self.options.added.values()]

    def open(self, workers: Workers) -> JoinedLists:
        """Opens the lists, and joins them to their references.

        NeMo's manifest may be given as the references, and its transcripts stand in for them if none are given.
        """
        options = self.options
        paths = self.references
        if options.manifest and not paths and TEXT in read_manifest(options.manifest).columns:
            paths = [options.manifest]
            options = replace(options, reading=options.reading._replace(formats=(JSONL, "")))
        elif not options.manifest and len(paths) == 1 and suffix_of(paths[0]) in (".json", ".jsonl"):
            options = replace(options, manifest=paths[0])

        def references(reading: Reading, list_keys: Sequence[str]) -> References:
            return read_references(paths, reading, list_keys)

        def lists(options: ListOptions) -> Iterable[Candidates]:
            return read_lists(self.paths, options, workers)

        return JoinedLists(",".join(self.paths), lists, options, references if paths else None)


def _for_references(reading: Reading, first: Candidates) -> Reading:
    """Returns how to read the references, which may lack a column that the user named if the lists have it."""
    table = first.table
    if table is None:
        return reading
    roles = [role for role, name in reading.columns.items() if role in table.taken or named_column(table, name)]
    return reading._replace(optional_roles=roles)


def _sentences_of_lists(path: str, batches: Sequence[Candidates], log: Log) -> tuple[Keys, References | None]:
    """Returns the lists' sentences, and any references that they hold."""
    list_keys = dict.fromkeys(key for batch in batches for key in batch.keys)
    keys = keys_of_lists(path, list_keys, batches[0].counts_lines)
    if not any(any(batch.sentence_texts.get(REFERENCE, {}).values()) for batch in batches):
        return keys, None
    texts = _sentence_texts(batches, REFERENCE, keys, len(list_keys))
    for remark in blank_remarks(texts):
        log.say(f"In {path}, {remark}")
    return keys, References([(path, column) for column in reference_columns(texts)], keys)


def _sentence_texts(batches: Iterable[Candidates], role: str, keys: Keys, count: int) -> list[tuple[str, ...]]:
    """Returns each sentence's references or source, as the lists hold them."""
    by_sentence: dict[int, tuple[str, ...]] = {}
    for batch in batches:
        names = batch.by_name().keys if batch.goes_by_name(keys) else batch.keys
        sentences = sentence_numbers(names, keys, batch.path).tolist()
        for name, sentence, texts in zip(names, sentences, batch.sentence_texts.get(role, {}).values(), strict=False):
            earlier = by_sentence.get(sentence)
            if earlier and texts and earlier != texts:
                raise InputError(f"the sentence {name} has another {role} on an earlier line", batch.path)
            by_sentence[sentence] = earlier or texts
    if absent := [sentence for sentence in range(count) if sentence not in by_sentence]:
        raise InputError(f"the sentence {keys.name(absent[0])} has no {role}", keys.path)
    return [by_sentence[sentence] for sentence in range(count)]
