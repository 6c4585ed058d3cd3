"""The least that a job must do: start Python, inflate and read the input, and pass over the features once a round."""

import subprocess
import sys

FLOOR = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in our commands
import numpy
from isal import igzip
rounds, rows, width = map(int, sys.argv[1:4])
for path in sys.argv[4:]:
    with (igzip.open if path.endswith(".gz") else open)(path, "rb") as file:
        while file.read(1 << 19):
            pass
features = numpy.ones(rows * width, numpy.int32)
for _ in range(rounds):
    features.max()
"""

COUNT_ROUNDS = """
import os
from mert.cli import mert_main
from mert.optimize.line_search.search import LineSearch
search_from = LineSearch.search_from
def counted(search, *arguments):
    os.write(1, b"%d %d\\n" % search._pool.features.shape)
    return search_from(search, *arguments)
LineSearch.search_from = counted
mert_main()
"""


def reading_floor(path):
    return [sys.executable, "-c", FLOOR, "0", "0", "0", path]


def tuning_floor(mert_arguments, paths, folder):
    """This runs `mert` once, to count its rounds."""
    command = [sys.executable, "-c", COUNT_ROUNDS, *mert_arguments]
    rounds = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.splitlines()
    return [sys.executable, "-c", FLOOR, str(len(rounds)), *rounds[0].split(), *paths]
