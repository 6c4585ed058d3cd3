"""Each distinct sentence's two trees, parsed once and then kept on disk."""

import json
import os
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from extractor.io.inputs import digest_of
from extractor.io.result_cache import cached
from extractor.metrics.discourse.parser import SHIPPED, Parser
from extractor.metrics.discourse.syntax import Syntax, parse_texts, pipeline_version
from extractor.metrics.discourse.trees import Tree
from extractor.parallel.processes import call_in_process

WORTH_A_PROCESS = 100  # texts; a process takes as long to start as to parse several times that


class Analysis(NamedTuple):
    """Holds one text's dependency parse and its discourse tree."""

    syntax: Syntax
    tree: Tree


class Analyser:
    """Parses texts into analyses, and caches them."""

    def __init__(self, parser_path: str = "") -> None:
        self.parser_path = parser_path or SHIPPED

    @cached_property
    def contents(self) -> str:
        """Returns the parsers' versions, by which a learned model knows them again."""
        return f"{pipeline_version()}, discourse parser {digest_of(self.parser_path)[:12]}"

    @cached_property
    def _checked_path(self) -> str:
        Parser.read(self.parser_path)
        return os.path.abspath(self.parser_path)

    def analyse(self, texts: Iterable[str]) -> dict[str, Analysis]:
        """Returns each distinct text's analysis."""
        stored = cached(self.contents, texts, self._parse)
        parts = zip(stored, map(json.loads, stored.values()), strict=True)
        return {text: Analysis(Syntax(*syntax), Tree.of_lists(tree)) for text, (syntax, tree) in parts}

    def _parse(self, texts: Sequence[str]) -> list[bytes]:
        """Parses in a worker process, since spaCy and our discourse parser hold the GIL."""
        return call_in_process(parses_of, self._checked_path, texts, worth_a_process=len(texts) >= WORTH_A_PROCESS)


def parses_of(parser_path: str, texts: Sequence[str]) -> list[bytes]:
    """Returns each text's two trees, as the cache holds them."""
    parser = _parser_at(parser_path, os.stat(parser_path).st_mtime_ns)
    parses = []
    for syntax in parse_texts(texts):
        columns = syntax.words, syntax.tags, syntax.relations, syntax.heads
        parses.append(json.dumps([columns, parser.parse(syntax)], separators=(",", ":")).encode())
    return parses


@cache
def _parser_at(path: str, _time_of_writing: int) -> Parser:
    return Parser.read(path)
