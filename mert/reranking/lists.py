"""Users' lists, joined to their sentences: those of the references, or else the lists' own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import zip_longest

from extractor.errors import InputError, located
from extractor.io.inputs import read_lines
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.candidates import Candidates, joined, with_same_features
from extractor.readers.json_lists import json_objects
from extractor.readers.list_options import REFERENCE, SOURCE, ListOptions
from extractor.readers.lists import files_of_lists, read_lists
from extractor.readers.text_files import read_references
from extractor.text.keys import Keys
from extractor.text.reading import JSONL, Reading
from extractor.text.references import References
from mert.reranking.model import Reranker

GIVEN_SOURCES = "<sources>"  # stands for the file of the setting `source`, where the sources are in memory


@dataclass(frozen=True)
class JoinedLists:
    """`read` gives the batches with their own keys, anew for each call. `path` names the lists in messages."""

    path: str
    read: Callable[[], Iterable[Candidates]]
    keys: Keys
    references: References | None

    @classmethod
    def of(
        cls, path: str, read: Callable[[], Iterable[Candidates]], references: References | None, options: ListOptions
    ) -> "JoinedLists":
        """Without references, or with a column of sources, the lists are read at once for what they hold."""
        if references and REFERENCE in options.columns:
            raise InputError("the references are given both apart and as a column; choose one")
        if references and SOURCE not in options.columns:
            return cls(path, read, references.keys, references)
        batches = list(read())
        keys, references = (references.keys, references) if references else _own_sentences(path, batches)
        if not references and REFERENCE in options.columns:
            raise InputError(f"there is no column {options.columns[REFERENCE]} that holds references", path)
        if references and SOURCE in options.columns:
            sources = sentence_texts(batches, SOURCE, keys, references.required)
            references = copy(references)
            references.given_texts = {GIVEN_SOURCES: ["".join(own[:1]) for own in sources]}
        return cls(path, lambda: batches, keys, references)

    def batches(self, feature_names: Sequence[str] | None = None) -> Iterator[Candidates]:
        return joined(with_same_features(self.read(), feature_names), self.keys)


def _own_sentences(path: str, batches: Sequence[Candidates]) -> tuple[Keys, References | None]:
    """Beside their own references, ids that do not count from 0 are keys."""
    own_keys = dict.fromkeys(key for batch in batches for key in batch.keys)
    if not any(any(batch.sentence_texts.get(REFERENCE, {}).values()) for batch in batches):
        return Keys.of_lists(path, own_keys), None
    keys = Keys.of_lists(path, own_keys, are_names=None)
    with located(path):
        texts = sentence_texts(batches, REFERENCE, keys, len(own_keys))
    return keys, References([(path, column) for column in zip_longest(*texts, fillvalue="")], keys)


def sentence_texts(batches: Iterable[Candidates], role: str, keys: Keys, count: int) -> list[tuple[str, ...]]:
    """Each sentence's references or source, as the lists hold them."""
    found: dict[int, tuple[str, ...]] = {}
    for batch in batches:
        for key, texts in batch.sentence_texts.get(role, {}).items():
            earlier = found.get(sentence := keys.number(key))
            if earlier and texts and earlier != texts:
                raise InputError(f"the sentence {key} has another {role} on an earlier line", batch.path)
            found[sentence] = earlier or texts
    if absent := [sentence for sentence in range(count) if sentence not in found]:
        raise InputError(f"the sentence {keys.name(absent[0])} has no {role}", keys.path)
    return [found[sentence] for sentence in range(count)]


@dataclass(frozen=True)
class ListFiles:
    paths: Sequence[str]
    options: ListOptions
    references: Sequence[str] = ()
    manifest: str | None = None  # NeMo's, whose transcripts stand in for references

    def input_files(self) -> list[str]:
        manifest = [self.manifest] if self.manifest else []
        return [*files_of_lists(self.paths), *self.references, *manifest, *self.options.added.values()]

    def reranked(self, reranker: Reranker, workers: Workers) -> tuple[Keys, list[bytes]]:
        utterances = count_utterances(self.manifest) if self.manifest else 0
        batches = read_lists(self.paths, replace(reranker.reading(self.options), utterances=utterances), workers)
        return reranker.best_texts(batches, ",".join(self.paths), workers, utterances)

    def joined(self, reading: Reading, fields: Sequence[str], workers: Workers) -> JoinedLists:
        """`fields` are the lists' columns that the metric reads."""
        references = read_references(self.references, reading) if self.references else None
        transcripts = _transcripts(self.manifest) if self.manifest else []
        if not references and any(transcripts):
            references = read_references([str(self.manifest)], reading._replace(formats=(JSONL, "")))
        is_manifest = len(self.references) == 1 and self.references[0].endswith((".json", ".jsonl"))
        utterances = len(transcripts) or (references.available if references and is_manifest else 0)
        options = replace(self.options, fields=fields, utterances=utterances)
        return JoinedLists.of(
            ",".join(self.paths), lambda: read_lists(self.paths, options, workers), references, options
        )


def with_given_sources(settings: Settings, are_given: bool) -> Settings:
    return Settings.implied(source=GIVEN_SOURCES) + settings if are_given else settings


def count_utterances(manifest: str) -> int:
    return len(_transcripts(manifest))


def _transcripts(manifest: str) -> list[bool]:
    """For each utterance, whether it has one."""
    if not (found := ["text" in fields for _, fields in json_objects(read_lines(manifest), manifest)]):
        raise InputError("the manifest is empty", manifest)
    return found
