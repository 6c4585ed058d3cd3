"""Each distinct sentence's two trees, parsed once and then kept on disk."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import NamedTuple

from extractor.errors import InputError
from extractor.io.cache import cache_folder
from extractor.io.inputs import digest_of
from extractor.metrics.discourse.parser import SHIPPED, Parser
from extractor.metrics.discourse.parsing_process import parse_elsewhere
from extractor.metrics.discourse.syntax import Syntax, pipeline_version
from extractor.metrics.discourse.trees import Tree

FORMAT_VERSION = 1  # in the cache's file name
PATIENCE = 600  # seconds, for another process' writing
# A row without a matching checksum is parsed again. A cache from before there were checksums gets them once.
SCHEMA = """
CREATE TABLE IF NOT EXISTS parses (text TEXT PRIMARY KEY, parse TEXT);
CREATE TABLE IF NOT EXISTS checksums AS SELECT crc32(text || parse) AS crc FROM parses WHERE json_valid(parse);
CREATE INDEX IF NOT EXISTS by_crc ON checksums (crc);
"""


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
        texts = dict.fromkeys(texts)
        with self._cache() as cache:
            query = "SELECT parse FROM parses JOIN checksums ON crc = crc32(text || parse) WHERE text = ?"
            stored = {text: row[0] for text in texts if (row := cache.execute(query, [text]).fetchone())}
        if new := [text for text in texts if text not in stored]:
            stored |= (rows := list(zip(new, parse_elsewhere(self._checked_path, new), strict=True)))
            with self._cache() as cache:
                cache.executemany("INSERT OR REPLACE INTO parses VALUES (?, ?)", rows)
                cache.executemany("INSERT OR IGNORE INTO checksums VALUES (crc32(? || ?))", rows)
        parts = zip(stored, map(json.loads, stored.values()), strict=True)
        return {text: Analysis(Syntax(*syntax), Tree.of_lists(tree)) for text, (syntax, tree) in parts}

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection]:
        name = "-".join(self.contents.replace(",", "").split())
        path = os.path.join(cache_folder(), f"parses-v{FORMAT_VERSION}-{name}.sqlite")
        try:
            with closing(sqlite3.connect(path, PATIENCE)) as cache, cache:
                cache.create_function("crc32", 1, lambda text: zlib.crc32(str(text).encode()), deterministic=True)
                cache.executescript(SCHEMA)
                yield cache
        except sqlite3.Error as error:
            raise InputError(f"cannot use the cache ({error}); delete it, or set XDG_CACHE_HOME", path) from None
