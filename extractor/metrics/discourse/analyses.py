"""Each distinct sentence's two trees, parsed once and then kept on disk."""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from extractor.io.cache import cache_folder
from extractor.io.inputs import digest_of
from extractor.io.result_cache import cached, store
from extractor.metrics.discourse.parser import SHIPPED, Parser
from extractor.metrics.discourse.parsing_process import parse_elsewhere
from extractor.metrics.discourse.syntax import Syntax, pipeline_version
from extractor.metrics.discourse.trees import Tree

ROWS_MOVED_AT_ONCE = 10_000


class Analysis(NamedTuple):
    syntax: Syntax
    tree: Tree


class Analyser:
    def __init__(self, parser_path: str = "") -> None:
        self.parser_path = parser_path or SHIPPED

    @cached_property
    def contents(self) -> str:
        return f"{pipeline_version()}, discourse parser {digest_of(self.parser_path)[:12]}"

    @cached_property
    def _checked_path(self) -> str:
        Parser.read(self.parser_path)
        return os.path.abspath(self.parser_path)

    def analyse(self, texts: Iterable[str]) -> dict[str, Analysis]:
        self._move_own_cache()
        stored = cached(self.contents, texts, lambda new: map(str.encode, parse_elsewhere(self._checked_path, new)))
        parts = zip(stored, map(json.loads, stored.values()), strict=True)
        return {text: Analysis(Syntax(*syntax), Tree.of_lists(tree)) for text, (syntax, tree) in parts}

    def _move_own_cache(self) -> None:
        """Release 0.1.0 kept parses in a file for each parser."""
        path = os.path.join(cache_folder(), f"parses-v1-{'-'.join(self.contents.replace(',', '').split())}.sqlite")
        if os.path.exists(path):
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as database:
                rows = database.execute("SELECT text, parse FROM parses WHERE json_valid(parse)")
                while batch := rows.fetchmany(ROWS_MOVED_AT_ONCE):
                    store(self.contents, {text: parse.encode() for text, parse in batch})
            Path(path).unlink(missing_ok=True)
