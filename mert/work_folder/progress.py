"""Shows how many sentences a running decoder has finished."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from extractor.io.log import Log

SECONDS_BETWEEN_LOOKS = 0.5


@contextmanager
def sentences_shown(log: Log, run: int, total: int, folder: str, outputs: str) -> Iterator[None]:
    """Counts the lines of the files that match `outputs`, which decoders on other machines may be writing."""
    has_ended = threading.Event()
    with log.progress(f"({run}) Decoding", "sentences", total) as advance:

        def watch() -> None:
            shown = 0
            while not has_ended.wait(SECONDS_BETWEEN_LOOKS):
                with suppress(OSError):  # a shard's folder is renamed when it is finished
                    finished = sum(path.read_bytes().count(b"\n") for path in Path(folder).glob(outputs))
                    advance(min(finished, total) - shown)
                    shown = min(finished, total)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            has_ended.set()
            watcher.join()
