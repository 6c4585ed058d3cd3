"""The pruned search graphs of some sentences, and their file."""

from dataclasses import dataclass, fields
from typing import Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from extractor.arrays import Floats, Ids, Mask, Offsets
from extractor.errors import InputError
from extractor.sparse import SparseRows

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Graphs:
    """Holds several sentences' graphs in flat arrays. Each one's first node is its start, and arcs lead to later nodes.

    Attributes:
        node_offsets: Where each sentence's nodes start.
        arc_offsets: Where the arcs that leave each node start.
        targets: The node that each arc leads to.
        features: Each arc's tuneable dense features, in the order of a list's.
        fixed: What untuneable features add to each arc's score.
        word_offsets: Where each arc's `words` start, which are places in `vocabulary`.
    """

    sentence_ids: Ids
    node_offsets: Offsets
    is_end: Mask
    arc_offsets: Offsets
    targets: Ids
    features: Floats
    fixed: Floats
    word_offsets: Offsets
    words: Ids
    vocabulary: list[bytes]
    sparse: SparseRows

    def save(self, path: str) -> None:
        """Writes the graphs as a .npz file."""
        arrays = {name: getattr(self, name) for name in PLAIN_ARRAYS}
        sparse_names = [name.encode(errors="surrogateescape") for name in self.sparse.names]
        arrays |= {"vocabulary": _packed(self.vocabulary), "sparse_names": _packed(sparse_names)}
        arrays |= {"sparse_offsets": self.sparse.offsets, "sparse_entries": self.sparse.entries}
        np.savez(path, format_version=FORMAT_VERSION, **arrays)

    @classmethod
    def load(cls, path: str) -> Self:
        """Reads what `save` wrote. The archive's checksums show any damage."""
        try:
            with np.load(path) as arrays:
                if arrays["format_version"] != FORMAT_VERSION:
                    raise ValueError
                names = [name.decode(errors="surrogateescape") for name in _unpacked(arrays["sparse_names"])]
                sparse = SparseRows(names, arrays["sparse_offsets"], arrays["sparse_entries"])
                plain = {name: arrays[name] for name in PLAIN_ARRAYS}
                return cls(**plain, vocabulary=_unpacked(arrays["vocabulary"]), sparse=sparse)
        except (BadZipFile, EOFError, KeyError, ValueError):
            raise InputError("this is no search graph of ours; delete its folder, to decode again", path) from None


PLAIN_ARRAYS = [field.name for field in fields(Graphs) if field.name not in ("vocabulary", "sparse")]


def _packed(words: list[bytes]) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(word + b"\n" for word in words), np.uint8)


def _unpacked(packed: NDArray[np.uint8]) -> list[bytes]:
    return packed.tobytes().split(b"\n")[:-1]
