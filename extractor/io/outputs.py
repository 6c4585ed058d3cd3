"""Writes outputs so that a refusal, a full disk or a kill leaves the earlier files whole."""

import errno
import importlib
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from extractor.errors import InputError
from extractor.io.inputs import is_stream

COMPRESSORS = {".gz": "isal.igzip", ".bz2": "bz2", ".xz": "lzma"}


def check_outputs(outputs: Sequence[str], inputs: Iterable[str]) -> None:
    """Refuses, before the work, outputs that cannot be written or would replace each other or an input."""
    inputs = list(inputs)
    for position, path in enumerate(outputs):
        if not path:
            raise InputError("an output's file name is empty")
        if os.path.isdir(path):
            raise InputError(os.strerror(errno.EISDIR), path)
        if is_stream(path):
            continue
        folder = os.path.dirname(os.path.realpath(path))
        if not os.path.isdir(folder):
            raise InputError("its folder does not exist", path)
        if not os.access(folder, os.W_OK) or (os.path.exists(path) and not os.access(path, os.W_OK)):
            raise InputError(os.strerror(errno.EACCES), path)
        if any(_same_file(path, other) for other in outputs[:position]):
            raise InputError("both outputs would go to this one file", path)
        for other in inputs:
            if _same_file(path, other):
                raise InputError(f"this output would replace the input {other}", path)


def write_together(*contents: tuple[str, Iterable[bytes]]) -> None:
    """Writes every file in full beside its target, and only then renames them all. A suffix such as .gz compresses."""
    with ExitStack() as cleanup:
        drafts = {}
        for path, pieces in contents:
            with _naming(path):
                if is_stream(path):
                    with open(path, "ab") as stream:
                        _write(stream, path, pieces)
                    continue
                target = os.path.realpath(path)  # so that a link stays a link
                draft = os.path.join(os.path.dirname(target), f".multimert-{os.urandom(6).hex()}.tmp")
                cleanup.callback(_remove, draft)
                with open(draft, "xb") as file:
                    with suppress(FileNotFoundError, PermissionError):
                        os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
                        # Held open, so that the renames follow at once instead of waiting for its blocks to be freed.
                        cleanup.enter_context(open(target, "rb"))
                    _write(file, path, pieces)
                    file.flush()
                    os.fsync(file.fileno())
                drafts[path] = draft, target
        for path, (draft, target) in drafts.items():
            with _naming(path):
                os.replace(draft, target)


def write_text(path: str, text: str) -> None:
    """Writes the file as UTF-8, so that it is either whole or as it was."""
    write_together((path, [text.encode(errors="surrogateescape")]))


def _write(file: IO[bytes], path: str, pieces: Iterable[bytes]) -> None:
    compressor = COMPRESSORS.get(os.path.splitext(path)[1])
    with ExitStack() as cleanup:
        if compressor:
            file = cleanup.enter_context(importlib.import_module(compressor).open(file, "wb"))
        file.writelines(pieces)


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", path) from None


def _same_file(first: str, second: str) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
