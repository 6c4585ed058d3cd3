"""What the commands for raw text share: references, NeMo's manifest, and lists of any format."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial

from extractor.errors import InputError
from extractor.io.values import split_list
from extractor.readers.lists import read_list
from extractor.readers.text_files import read_references
from extractor.readers.toolkits import read_manifest
from extractor.scoring import ListReader
from extractor.text.references import References
from mert.cli.options import Option


def split_paths(text: str) -> list[str]:
    """A comma-separated list, unless a file has that very name."""
    return [text] if os.path.exists(text) else split_list(text)


REFERENCE = Option("r", "reference", "FILE", "references, one a line; may be repeated", split_paths, [], adds_up=True)
MANIFEST = Option("", "manifest", "FILE", "for NeMo's beams: the manifest, whose transcripts are the references")


def inputs_of(
    reference_paths: Sequence[str], manifest: str | None, encoding: str
) -> tuple[ListReader, References | None]:
    if not manifest and len(reference_paths) == 1 and reference_paths[0].endswith((".json", ".jsonl")):
        manifest, reference_paths = reference_paths[0], []
    transcripts = read_manifest(manifest) if manifest else []
    reader = partial(read_list, manifest_lines=len(transcripts))
    if reference_paths:
        return reader, read_references(reference_paths, encoding)
    if not manifest or set(transcripts) == {None}:
        return reader, None
    if None in transcripts:
        raise InputError(f"utterance {transcripts.index(None) + 1} has no `text`", manifest)
    return reader, References([(manifest, [str(text).replace("\n", " ") for text in transcripts])])
