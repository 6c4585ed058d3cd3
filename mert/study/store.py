"""What a study keeps in DIR/cache: each item is named by a digest of all that it was made from."""

import hashlib
import inspect
import json
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from extractor.errors import InputError
from extractor.io.inputs import digest_of
from extractor.io.outputs import write_text, write_together
from extractor.objective.objective import Objective
from extractor.objective.registry import metric_class
from extractor.pool import Pool
from extractor.sparse import SparseRows
from mert.reranking.derived import DerivedFeatures
from mert.study.tuning_runs import Tuned
from mert.tuning.pool_builder import ScoredLists

FORMAT_VERSION = 1  # part of every key, so an item of another version is never misread
MISSING = "the file is missing; a cluster's workers must share our file system"


def cache_key(*parts: object) -> str:
    """Returns the cache's key for an item that is made from these parts."""
    return hashlib.sha256(json.dumps([FORMAT_VERSION, *parts]).encode()).hexdigest()[:24]


def digests(paths: Iterable[str]) -> list[str]:
    """Returns a digest of each file's content."""
    return list(map(digest_of, paths))


def metric_key(objective: Objective) -> str:
    """Returns the members' settings and files, and the code of those from other packages."""
    classes = map(metric_class, objective.labels)
    sources = (inspect.getfile(metric) for metric in classes if not metric.__module__.startswith("extractor."))
    # The files' digests stand for a jar that is none, and for what a learned metric passes on but for a field.
    left_out = r"\|jar:none|\|[^|:]+\.(?!field:)\w+:[^|]*"
    signatures = [re.sub(left_out, "", member.signature()) for member in objective.members]
    metric_files = filter(os.path.exists, objective.metric().files())
    return cache_key(signatures, digests([*sources, *metric_files]))


@dataclass(frozen=True)
class Store:
    """Reads and writes the items in a study's cache."""

    folder: str  # absolute, since workers on other machines use it too

    def path(self, kind: str, key: str, suffix: str = "") -> str:
        """Returns the path of an item, and makes the folder if need be."""
        os.makedirs(self.folder, exist_ok=True)
        return os.path.join(self.folder, f"{kind}-{key}{suffix}")

    def has_pool(self, key: str) -> bool:
        """Returns whether the pool is stored."""
        return os.path.exists(self.path("pool", key, ".npz"))

    def save(self, kind: str, tuned: Tuned) -> None:
        """Stores tuned weights, with a checksum."""
        fields = tuned.to_json()
        write_text(self.path(kind, tuned.key, ".json"), json.dumps(fields | {"checksum": cache_key(fields)}) + "\n")

    def load(self, kind: str, key: str) -> Tuned | None:
        """Returns stored weights, or None for weights that are absent or damaged, which are then tuned again."""
        try:
            fields = json.loads(Path(self.path(kind, key, ".json")).read_bytes())
            tuned = Tuned.from_json(key, fields)
        except (FileNotFoundError, ValueError, TypeError, KeyError, RecursionError, OverflowError):
            return None
        is_intact = fields.get("checksum") in (None, cache_key(tuned.to_json()))
        is_whole = is_intact and np.isfinite(tuned.weights.dense).all()
        return tuned if is_whole else None

    def tuning_run(self, key: str) -> Tuned:
        """Returns a tuning run's weights, which must be stored."""
        tuned = self.load("cell", key)
        if not tuned:
            raise InputError(MISSING, self.path("cell", key, ".json"))
        return tuned

    def save_pool(self, key: str, lists: ScoredLists) -> None:
        """Stores a pool, with what tuning and reranking need to know of its lists."""
        pool = lists.pool
        archive = BytesIO()
        np.savez(
            archive,
            names=np.array(json.dumps([pool.feature_names, pool.sparse.names])),
            derived=np.frombuffer(json.dumps(lists.derived.to_json()).encode(), np.uint8),
            list_weights=np.array(lists.list_weights),
            first_statistics=lists.first_statistics,
            sentence_ids=pool.sentence_ids,
            offsets=pool.offsets,
            features=pool.features,
            statistics=pool.statistics,
            sparse_offsets=pool.sparse.offsets,
            sparse_entries=pool.sparse.entries,
        )
        write_together((self.path("pool", key, ".npz"), [archive.getvalue()]))

    def load_pool(self, key: str) -> Pool:
        """Returns a stored pool."""
        return self.load_lists(key).pool

    def load_lists(self, key: str) -> ScoredLists:
        """Returns all that `save_pool` stored."""
        with self._arrays(key) as arrays:
            names, sparse_names = json.loads(str(arrays["names"]))
            sparse = SparseRows(sparse_names, arrays["sparse_offsets"], arrays["sparse_entries"])
            features = arrays["features"]
            statistics = arrays["statistics"]
            pool = Pool(tuple(names), arrays["sentence_ids"], arrays["offsets"], features, statistics, sparse)
            derived = DerivedFeatures.from_json(json.loads(arrays["derived"].tobytes()))
            return ScoredLists(pool, arrays["first_statistics"], derived, list_weights=list(arrays["list_weights"]))

    @contextmanager
    def _arrays(self, key: str) -> Iterator[Any]:
        path = self.path("pool", key, ".npz")
        try:
            with open(path, "rb") as file, np.load(file, allow_pickle=False) as arrays:
                yield arrays
        except FileNotFoundError:
            raise InputError(MISSING, path) from None
        except (ValueError, KeyError, EOFError, OSError, RuntimeError, SyntaxError, TokenError, zipfile.BadZipFile):
            raise InputError("the file is damaged; delete it, and it will be made again", path) from None
