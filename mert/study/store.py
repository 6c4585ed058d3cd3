"""What a study keeps in DIR/cache: each item is named by a digest of all that it was made from."""

from __future__ import annotations

import hashlib
import inspect
import json
import os
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from extractor.errors import InputError
from extractor.io.inputs import digest_of
from extractor.io.outputs import write_text, write_together
from extractor.objective.objective import Objective
from extractor.objective.registry import metric_class
from extractor.objective.resolve import Config
from extractor.pool import Pool
from extractor.sparse import SparseRows

FORMAT_VERSION = 1  # part of every key, so an item of another version is never misread


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps([FORMAT_VERSION, *parts]).encode()).hexdigest()[:24]


def digests(paths: Iterable[str]) -> list[str]:
    return list(map(digest_of, paths))


def metric_key(objective: Objective, config: Config) -> str:
    """The members' settings and files, and the code of those from other packages."""
    classes = (metric_class(member.metric) for member in objective.members)
    sources = (inspect.getfile(found) for found in classes if not found.__module__.startswith("extractor."))
    return key_of(config.signatures(objective), digests([*sources, *config.metric(objective).files()]))


@dataclass(frozen=True)
class Store:
    folder: str  # absolute, since workers on other machines use it too

    def path(self, kind: str, key: str, suffix: str = "") -> str:
        os.makedirs(self.folder, exist_ok=True)
        return os.path.join(self.folder, f"{kind}-{key}{suffix}")

    def has(self, kind: str, key: str) -> bool:
        return os.path.exists(self.path(kind, key, ".npz" if kind == "pool" else ".json"))

    def save_record(self, kind: str, key: str, record: Mapping[str, object]) -> None:
        write_text(self.path(kind, key, ".json"), json.dumps(record) + "\n")

    def load_record(self, kind: str, key: str) -> dict[str, Any]:
        path = self.path(kind, key, ".json")
        try:
            return dict(json.loads(Path(path).read_bytes()))
        except (ValueError, TypeError):
            raise InputError("the file is damaged; delete it, and it will be made again", path) from None

    def save_pool(self, key: str, pool: Pool) -> None:
        np.savez(
            archive := BytesIO(),
            names=np.array(json.dumps([pool.feature_names, pool.sparse.names])),
            sentence_ids=pool.sentence_ids,
            offsets=pool.offsets,
            features=pool.features,
            statistics=pool.statistics,
            sparse_offsets=pool.sparse.offsets,
            sparse_entries=pool.sparse.entries,
        )
        write_together((self.path("pool", key, ".npz"), [archive.getvalue()]))

    def load_pool(self, key: str) -> Pool:
        path = self.path("pool", key, ".npz")
        try:
            with open(path, "rb") as file, np.load(file, allow_pickle=False) as arrays:
                names, sparse_names = json.loads(str(arrays["names"]))
                sparse = SparseRows(sparse_names, arrays["sparse_offsets"], arrays["sparse_entries"])
                parts = (arrays[name] for name in ("sentence_ids", "offsets", "features", "statistics"))
                return Pool(tuple(names), next(parts), next(parts), next(parts), next(parts), sparse)
        except FileNotFoundError:
            raise InputError("the file is missing; a cluster's workers must share our file system", path) from None
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise InputError("the file is damaged; delete it, and it will be made again", path) from None
