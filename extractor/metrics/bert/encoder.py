"""From texts to a unit vector for each of their tokens."""

import ctypes
import math
import os
import zlib
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from threading import Lock
from typing import Any
from weakref import WeakSet

import numpy as np

from extractor.arrays import Floats, Ids
from extractor.errors import InputError
from extractor.metrics.bert.checkpoint import Checkpoint
from extractor.metrics.bert.network import Architecture, integer_library, load_network

TOKENS_PER_BATCH = 1024
REMEMBERED_BYTES = 256 << 20
PROBE = "Twelve quick brown foxes jumped over the lazy dog, and then slept until 9 o'clock."


class Encoder:
    """Encodes texts, for any thread. It remembers the latest vectors, so that a reference is encoded once."""

    def __init__(self, checkpoint: Checkpoint, layer: int, number_type: str) -> None:
        from tokenizers import Tokenizer, pre_tokenizers

        try:
            self._tokeniser = Tokenizer.from_file(checkpoint.tokeniser)
        except Exception as error:  # it raises nothing narrower
            raise InputError(f"this is not a tokeniser ({error})", checkpoint.tokeniser) from None
        self._tokeniser.no_padding()
        self._tokeniser.no_truncation()
        self._tokeniser.encode_special_tokens = True  # so that `[SEP]` in a text is text
        # RoBERTa's tokens hold the space before a word, which the first word then needs too.
        is_byte_level = isinstance(self._tokeniser.pre_tokenizer, pre_tokenizers.ByteLevel)
        self._prefix = " " if is_byte_level else ""
        ends = self._tokeniser.encode("").ids
        if len(ends) != 2:
            raise InputError("this tokeniser does not put a text between two special tokens", checkpoint.tokeniser)
        self._start, self._end = ends
        self._width = Architecture.read(checkpoint.config).window - len(ends)
        self._arguments = (checkpoint, layer, number_type)
        self._lock = Lock()
        self._remembered = OrderedDict[bytes, Floats]()
        self._remembered_bytes = 0
        _ENCODERS.add(self)

    @cached_property
    def back_end(self) -> str:
        """Names the 8-bit arithmetic in use, as in `onednn-1f0c42e7`.

        One library rounds differently on different processors, so the name ends in a checksum of a text's vectors.
        """
        (vectors,) = self.vectors([self.tokens(PROBE)])
        return f"{integer_library()}-{zlib.crc32(vectors.tobytes()):08x}"

    def restart_after_fork(self) -> None:
        """Makes the next call load a new network, since a forked child has none of the old one's threads."""
        self._lock = Lock()
        if network := vars(self).pop("_network", None):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(network))  # freeing it would wait for those threads for ever

    def tokens(self, text: str) -> Ids:
        """Returns the tokens without the special ones."""
        if text:
            text = self._prefix + text
        return np.array(self._tokeniser.encode(text, add_special_tokens=False).ids, np.int32)

    def vectors(self, texts: Iterable[Ids]) -> list[Floats]:
        """Returns, for each text, a row for each token, and then those of the special tokens.

        A text that is longer than the window is encoded in even pieces.
        """
        keys = [tokens.tobytes() for tokens in texts]
        with self._lock:
            network = self._network
            known = {key: self._remembered[key] for key in keys if key in self._remembered}
        new = {key: np.frombuffer(key, np.int32) for key in keys if key not in known}
        pieces = {}
        for key, tokens in new.items():
            piece_count = max(math.ceil(len(tokens) / self._width), 1)
            pieces[key] = np.array_split(tokens, piece_count)
        encoded = dict(self._encode(network, [piece for of_text in pieces.values() for piece in of_text]))
        for key, of_text in pieces.items():
            parts = [encoded[piece.tobytes()] for piece in of_text]
            words = [part[1:-1] for part in parts]
            start_mark = parts[0][:1]
            end_mark = parts[-1][-1:]
            known[key] = np.concatenate([*words, start_mark, end_mark])
        self._remember(known.items())
        return [known[key] for key in keys]

    @cached_property
    def _network(self) -> Any:
        return load_network(*self._arguments)

    def _encode(self, network: Any, pieces: Sequence[Ids]) -> Iterator[tuple[bytes, Floats]]:
        """Yields each piece's bytes and its unit vectors.

        A batch has pieces of one length. Without padding, no work is wasted, and no piece affects another's rounding.
        """
        from ctranslate2 import Device

        by_length = defaultdict(list)
        for piece in pieces:
            by_length[len(piece)].append(piece)
        for length, group in by_length.items():
            size = max(TOKENS_PER_BATCH // (length + 2), 1)
            for start in range(0, len(group), size):
                batch = group[start : start + size]
                inputs = [[self._start, *tokens.tolist(), self._end] for tokens in batch]
                try:
                    states = network.forward_batch(inputs).last_hidden_state
                except RuntimeError as error:
                    advice = "; set CUDA_VISIBLE_DEVICES=-1 to do without the GPU" if network.device == "cuda" else ""
                    raise InputError(f"the encoder failed: {error}{advice}") from None
                rows = np.array(states.to_device(Device.cpu) if network.device != "cpu" else states)
                rows /= np.sqrt(np.einsum("ijk,ijk->ij", rows, rows))[..., None]
                yield from zip((tokens.tobytes() for tokens in batch), rows, strict=True)

    def _remember(self, entries: Iterable[tuple[bytes, Floats]]) -> None:
        with self._lock:
            for key, vectors in entries:
                if key not in self._remembered:
                    self._remembered_bytes += vectors.nbytes
                self._remembered[key] = vectors
                self._remembered.move_to_end(key)
            while self._remembered_bytes > REMEMBERED_BYTES:
                _, oldest = self._remembered.popitem(last=False)
                self._remembered_bytes -= oldest.nbytes


def _restart_encoders() -> None:
    for encoder in _ENCODERS:
        encoder.restart_after_fork()


_ENCODERS: WeakSet[Encoder] = WeakSet()
os.register_at_fork(after_in_child=_restart_encoders)
