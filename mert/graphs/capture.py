"""Runs Moses, and keeps its search graphs, pruned:

    python -m mert.graphs.capture LAYOUT FOLDER DECODER ARGUMENT...

Moses writes them into a named pipe, so their text is never on a disk. This is a program so that it can run beside the
decoder, also on a node of a grid. If the graphs cannot be read, it ends Moses and leaves the reason in FOLDER.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from extractor.errors import InputError
from mert.graphs.reading import GraphLayout, read_graphs
from mert.moses.switches import FIRST_SENTENCE

GRAPH_SWITCH = "output-search-graph-extended"
UNUSABLE = "unusable.txt"


def capture(layout: GraphLayout, folder: str, command: Sequence[str], first_sentence: int) -> int:
    """Returns the decoder's exit status."""
    pipe = os.path.join(folder, "pipe")
    os.makedirs(folder)
    try:
        os.mkfifo(pipe)
    except OSError as error:
        Path(folder, UNUSABLE).write_text(f"the working folder cannot hold a named pipe ({error.strerror})")
        return 0
    # While we hold the pipe open too, reading waits for a decoder that has not opened it yet, or that never will.
    own_end = os.open(pipe, os.O_RDWR)
    with open(pipe, "rb") as stream, subprocess.Popen([*command, f"-{GRAPH_SWITCH}", pipe]) as decoder:
        threading.Thread(target=_close_after, args=(decoder, own_end), daemon=True).start()
        try:
            for graphs in read_graphs(stream, layout, first_sentence):
                graphs.save(os.path.join(folder, f"{graphs.sentence_ids[0]:09}.npz"))
        except InputError as error:
            if decoder.poll() in (None, 0):  # or else the text was cut short by the decoder's own failure
                decoder.kill()
                Path(folder, UNUSABLE).write_text(error.cause, errors="replace")
                return 0
        except BaseException:
            decoder.kill()
            raise
        finally:
            os.unlink(pipe)
    return decoder.returncode


def _close_after(decoder: subprocess.Popen[bytes], descriptor: int) -> None:
    decoder.wait()
    os.close(descriptor)


def main() -> None:
    layout_path, folder, *command = sys.argv[1:]
    try:
        layout = GraphLayout(**json.loads(Path(layout_path).read_bytes()))
        status = capture(layout, folder, command, int(os.environ.get(FIRST_SENTENCE, 0)))
    except OSError as error:
        sys.exit(f"cannot keep the search graphs: {error}")
    if status < 0:
        sys.exit(f"The decoder was ended by a signal ({signal.strsignal(-status)})")
    sys.exit(status)


if __name__ == "__main__":
    main()
