"""What costly metrics have computed, kept in one file of bounded size. The least recently used goes first."""

import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from typing import TypeVar

from extractor.errors import InputError, located
from extractor.io.cache import cache_folder
from extractor.io.values import parse_integer

Result = TypeVar("Result")
FORMAT_VERSION = 1  # in the file's name
LIMIT_VARIABLE = "MULTIMERT_CACHE_MB"
DEFAULT_MEGABYTES = 1000
BUSY_TIMEOUT = 600  # seconds, for another process' writing
SHARE_KEPT = 0.75  # of the limit, once it is passed; with room to spare, not every write has to prune
# Any other error means damage. That includes SQLITE_READONLY, which one wrong byte of the header causes.
ENVIRONMENT_ERRORS = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR")
# Checksums make waiting for the disk needless: a row that does not match its own is computed again.
SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS results (key BLOB UNIQUE, value BLOB, checksum INTEGER, used INTEGER);
"""


def cached(producer: str, inputs: Iterable[str], compute: Callable[[list[str]], Iterable[bytes]]) -> dict[str, bytes]:
    """Returns each distinct input's result.

    Args:
        producer: Names all that a result depends on besides its input, such as a model's digest.
        inputs: They are stored only as digests.
        compute: Gets those inputs whose results are not stored, if there are any.
    """
    keys = {text: _key(producer, text) for text in inputs}
    results: dict[str, bytes] = {}
    if _limit():
        results = _transaction(lambda database: dict(_look_up(database, keys)))
    if new := [text for text in keys if text not in results]:
        computed = dict(zip(new, compute(new), strict=True))
        _store(producer, computed)
        results |= computed
    return results


def _store(producer: str, results: Mapping[str, bytes]) -> None:
    pairs = ((_key(producer, text), value) for text, value in results.items())
    rows = [(key, value, zlib.crc32(key + value), time.time_ns()) for key, value in pairs]

    def write(database: sqlite3.Connection) -> None:
        database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", rows)
        _prune(database)

    if _limit():
        _transaction(write)


def _key(producer: str, text: str) -> bytes:
    return hashlib.blake2b(f"{producer}\0{text}".encode(errors="surrogatepass"), digest_size=16).digest()


def _limit() -> int:
    with located(LIMIT_VARIABLE):
        megabytes = parse_integer(os.environ.get(LIMIT_VARIABLE) or str(DEFAULT_MEGABYTES), 0)
    return megabytes * 10**6


def _look_up(database: sqlite3.Connection, keys: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    for text, key in keys.items():
        row = database.execute("SELECT value, checksum FROM results WHERE key = ?", [key]).fetchone()
        if not row:
            continue
        value, checksum = row
        if isinstance(value, bytes) and zlib.crc32(key + value) == checksum:
            database.execute("UPDATE results SET used = ? WHERE key = ?", [time.time_ns(), key])
            yield text, value


def _prune(database: sqlite3.Connection) -> None:
    while _size(database) > _limit():
        (count,) = database.execute("SELECT count(*) FROM results").fetchone()
        kept_count = int(count * SHARE_KEPT * _limit() / _size(database))
        surplus = count - kept_count
        oldest = "SELECT rowid FROM results ORDER BY used LIMIT ?"
        database.execute(f"DELETE FROM results WHERE rowid IN ({oldest})", [surplus])


def _size(database: sqlite3.Connection) -> int:
    (pages,) = database.execute("PRAGMA page_count").fetchone()
    (free,) = database.execute("PRAGMA freelist_count").fetchone()
    (page_size,) = database.execute("PRAGMA page_size").fetchone()
    return int((pages - free) * page_size)


def _transaction(work: Callable[[sqlite3.Connection], Result], may_start_anew: bool = True) -> Result:
    """Does the work in one transaction. A damaged file is removed, and the work is done again on an empty one."""
    path = os.path.join(cache_folder(), f"results-v{FORMAT_VERSION}.sqlite")
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT)) as database, database:
            database.executescript(SCHEMA + "BEGIN IMMEDIATE;")
            return work(database)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # the latter if SQLite's message quotes the damage
        is_environment_error = getattr(error, "sqlite_errorname", "").startswith(ENVIRONMENT_ERRORS)
        if is_environment_error or not may_start_anew:
            cause = f"cannot use the cache ({error}); set XDG_CACHE_HOME, or {LIMIT_VARIABLE}=0"
            raise InputError(cause, path) from None
    with suppress(OSError):  # the second attempt says what is wrong
        os.remove(path)
    return _transaction(work, may_start_anew=False)
