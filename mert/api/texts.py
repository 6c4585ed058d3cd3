"""Translations, references and sources as Python holds them: in a list, or in a dictionary by key."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from itertools import zip_longest
from typing import Any, TypeAlias, TypeVar

from extractor.errors import InputError, located
from extractor.io.inputs import UTF8
from extractor.objective.words import Settings
from extractor.readers import text_files
from extractor.readers.entries import encode_line
from extractor.readers.line_formats import OUTPUT
from extractor.readers.text_formats import read_text
from extractor.text.keys import Keys, key_of
from extractor.text.reading import Reading
from extractor.text.references import References
from mert.reranking.lists import GIVEN_SOURCES

Item = TypeVar("Item")
Path: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = Sequence[str] | Mapping[Any, str]
ReferenceTexts: TypeAlias = Sequence[str | Sequence[str]] | Mapping[Any, str | Sequence[str]] | References


def read_references(*paths: Path, text_format: str = "", encoding: str = UTF8) -> References:
    """Reads references in any format that the commands read.

    Args:
        paths: One file or several, which are joined by key or by line.
        text_format: Such as "kaldi" or "tsv". By default the content tells.
        encoding: Of the files.

    Returns:
        What any function takes as `references`.
    """
    if not paths:
        raise TypeError("read_references needs a path")
    return text_files.read_references([os.fspath(path) for path in paths], _reading(text_format, encoding))


def read_output(path: Path, *, text_format: str = "", encoding: str = UTF8) -> list[str] | dict[str, str]:
    """Reads a system's output, or sources, in any format that the commands read.

    Args:
        path: The file.
        text_format: Such as "kaldi" or "lines". By default the content tells.
        encoding: Of the file.

    Returns:
        Its sentences: by key if it has keys, and else in a list.
    """
    file = read_text(os.fspath(path), OUTPUT, _reading(text_format, encoding))
    return dict(zip(file.keys, file.columns[0], strict=True)) if file.keys else file.columns[0]


def _reading(text_format: str, encoding: str) -> Reading:
    return Settings.implied(encoding=encoding, **({"text_format": text_format} if text_format else {})).reading()


class Labelled(dict[Hashable, Any]):
    """A pandas Series with labels of its own. Whole numbers among them are no line numbers."""


def without_series(items: Any, name: str) -> Any:
    """A pandas Series as a list if its labels count from 0, and else by label. Anything else stays as it is."""
    if not hasattr(items, "iloc") or items.ndim != 1:
        return items
    if items.index.has_duplicates:
        raise InputError(f"{name} has a label twice; pass .tolist() to go by position")
    return items.tolist() if list(items.index) == list(range(len(items))) else Labelled(items.items())


def references_of(references: ReferenceTexts, sources: Texts | None) -> References:
    if isinstance(references, str | os.PathLike):
        raise InputError("references needs an item for each sentence; for a file, pass mert.read_references(path)")
    if not isinstance(references := without_series(references, "references"), References):
        names = keys_of(references, "references") if isinstance(references, Mapping) else []
        columns = _columns(references)
        references = References([("references", column) for column in columns], Keys("references", names))
    if sources is not None:
        references = copy(references)
        texts = strings(in_order(sources, references, "sources"), "sources")
        references.given_texts = {GIVEN_SOURCES: [encode_line(text).decode() for text in texts]}
    return references


def _columns(references: Any) -> list[Sequence[str]]:
    """Each sentence's first reference, each one's second, and so on."""
    texts = list(references.values() if isinstance(references, Mapping) else references)
    if not texts:
        raise InputError("references is empty")
    if _are_strings(texts):
        return [texts]
    items = references.items() if isinstance(references, Mapping) else enumerate(texts)
    lists = [[own] if isinstance(own, str) else strings(own, f"references[{at!r}]") for at, own in items]
    return list(zip_longest(*lists, fillvalue=""))


def _are_strings(items: Iterable[object]) -> bool:
    return all(issubclass(kind, str) for kind in set(map(type, items)))


def in_order(items: Sequence[Item] | Mapping[Any, Item], references: References, name: str) -> Sequence[Item]:
    """The items in the order of the references' sentences, one for each."""
    keys = references.keys
    if isinstance(items := without_series(items, name), Labelled) and not keys.names:
        raise InputError(f"{name} has labels, and the references have none; pass .tolist() to go by position")
    if isinstance(items, Mapping):
        with located(name):
            numbered = dict(zip(map(keys.number, keys_of(items, name)), items.values(), strict=True))
        keys.check_complete(numbered, references.required, name)
        items = [numbered[sentence] for sentence in range(len(numbered))]
    elif not keys.is_ordered:
        raise InputError(f"the references go by key, so {name} must be a dictionary too")
    if not (isinstance(items, str) or references.required <= len(items) <= references.available):
        raise InputError(
            f"references needs an item for each of the {len(items)} sentences of {name}, and has {references.available}"
        )
    return items


def keys_of(items: Mapping[Hashable, object], name: str) -> list[str]:
    if len(set(keys := list(map(key_of, items)))) < len(keys):
        raise InputError(f"{name} has two keys that read alike, such as 7 and '7'")
    return keys


def strings(texts: Sequence[str], name: str) -> list[str]:
    if isinstance(texts, str | Mapping) or not _are_strings(texts):
        raise TypeError(f"{name} must be a list of strings")
    if not len(texts):
        raise InputError(f"{name} is empty")
    return list(texts)
