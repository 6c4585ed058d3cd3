"""Dependency parses, from spaCy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from extractor.errors import InputError
from extractor.extras import require

PIPELINE = "en_core_web_sm"
SENTENCES_PER_BATCH = 64


@dataclass(frozen=True)
class Syntax:
    """Holds a dependency parse, with an item for each word. A root is its own head, and there may be several."""

    words: Sequence[str]
    tags: Sequence[str]
    relations: Sequence[str]
    heads: Sequence[int]

    @cached_property
    def paths_to_root(self) -> list[list[int]]:
        """Returns for each word: itself, its head, and so on up to its root."""
        paths_to_root = [[word] for word in range(len(self.words))]
        for lineage in paths_to_root:
            while self.heads[lineage[-1]] != lineage[-1]:
                lineage.append(self.heads[lineage[-1]])
        return paths_to_root


def pipeline_version() -> str:
    """Returns the name and version of spaCy's model, without the patch number, which changes no parse."""
    require("discourse", "parsing")
    try:
        return f"{PIPELINE} {version(PIPELINE).rpartition('.')[0]}"
    except PackageNotFoundError:
        raise InputError(f"parsing needs spaCy's English model: run python -m spacy download {PIPELINE}") from None


def parse_texts(texts: Iterable[str]) -> Iterator[Syntax]:
    """Parses the texts into dependencies with spaCy."""
    return _parsed(" ".join(text.split()) for text in texts)


def parse_words(sentences: Iterable[Sequence[str]]) -> Iterator[Syntax]:
    """Parses sentences that are tokenised already."""
    from spacy.tokens import Doc

    return _parsed(Doc(_pipeline().vocab, list(words)) for words in sentences)


def _parsed(inputs: Iterable[Any]) -> Iterator[Syntax]:
    for document in _pipeline().pipe(inputs, batch_size=SENTENCES_PER_BATCH):
        rows = [(word.text, word.tag_, word.dep_, word.head.i) for word in document]
        if rows:
            words, tags, relations, heads = zip(*rows, strict=True)
            yield Syntax(words, tags, relations, heads)
        else:
            yield Syntax((), (), (), ())


@cache
def _pipeline() -> Any:
    pipeline_version()
    import spacy

    return spacy.load(PIPELINE, exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])
