"""Data and small builders that the tests share."""

import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from extractor.corpus.references import References
from extractor.objective.resolve import MOSES, resolve_objective
from extractor.objective.words import MetricList, Settings
from extractor.pool import Pool, Rows
from extractor.sparse import SparseRows
from extractor.text.segments import Segments

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ROOT / "examples" / "data"
SHARED = ROOT.parent / "shared" / "data"
BIN = Path(sys.executable).parent
BEST_POINT = re.compile(r"Best point:\s*([\s\d.\-e]+?)\s*=> ([\-\d.]+)")  # what Moses' script can read

REFERENCE = """\
the old bridge was closed for repairs
my sister plays the violin every evening
two trains left the station at noon
"""
# In each sentence LM0 prefers the wrong hypothesis, and TM0 the reference.
NBEST = """\
0 ||| an old road was closed for repairs ||| LM0= -1 TM0= -4 ||| 0
0 ||| the old bridge was closed for repairs ||| LM0= -3 TM0= -1 ||| 0
1 ||| my sister plays the piano each evening ||| LM0= -1 TM0= -5 ||| 0
1 ||| my sister plays the violin every evening ||| LM0= -4 TM0= -1 ||| 0
2 ||| two trains left the town by noon ||| LM0= -1 TM0= -6 ||| 0
2 ||| two trains left the station at noon ||| LM0= -5 TM0= -1 ||| 0
"""
needs_spacy = pytest.mark.skipif(not find_spec("en_core_web_sm"), reason="needs spaCy's en_core_web_sm")


def shared(name):
    """A path in the shared data, which is not ours to ship."""
    if not (SHARED / name).exists():
        pytest.skip(f"needs ../shared/data/{name}")
    return SHARED / name


def listed(*paths):
    return ",".join(map(str, paths))


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def as_lines(items):
    """A line for each item; a dictionary as JSON."""
    return "".join(f"{json.dumps(item) if isinstance(item, dict) else item}\n" for item in items)


def read(name):
    return Path(name).read_bytes()


def without_provenance(scores):
    return re.sub(r' \{"format_version.*', "", scores, count=1)


def blocks(text):
    """Each sentence's rows in the text of a feature or score file."""
    rows = {}
    for line in text.splitlines():
        if "_BEGIN_" in line:
            block = rows.setdefault(int(line.split()[1]), [])
        elif "_END_" not in line:
            block.append(line.strip())
    return rows


def objective_named(sctype, scconfig=""):
    return resolve_objective(MetricList.parse(sctype), Settings.parse(scconfig), MOSES)


def metric_named(sctype, scconfig=""):
    return objective_named(sctype, scconfig).metric()


def statistics(metric, hypotheses, references, ids=None):
    """`references` holds, for each reference file, its lines."""
    batch = Segments.of_lines("hypotheses", (line.encode() for line in hypotheses))
    if ids is not None:
        batch.sentence_ids = np.array(ids, np.int32)
    return metric.prepare(References([("reference", lines) for lines in references]))(batch)


def rows_of(ids, features, row_statistics, origin="rows", sparse=None):
    features = np.array(features, np.float32)
    names = tuple(f"F_{column}" for column in range(features.shape[1]))
    sparse = sparse or SparseRows.empty(len(ids))
    return Rows(origin, names, np.array(ids, np.int32), features, np.array(row_statistics, np.float32), sparse)


def random_pool(random, metric, features, sentences=8, most_rows=12):
    """A pool of noisy copies of random references. `features(rows)` makes the feature array."""
    references = [random.integers(6, size=random.integers(5, 12)) for _ in range(sentences)]
    ids = np.repeat(np.arange(sentences), random.integers(1, most_rows + 1, sentences))

    def noisy(words):
        return np.where(random.random(len(words)) < 0.2, 9, words)[: random.integers(4, len(words) + 1)]

    def text(words):
        return " ".join(map(str, words))

    counted = statistics(metric, [text(noisy(references[i])) for i in ids], [list(map(text, references))], ids)
    return Pool.gather([rows_of(ids, features(len(ids)), counted)])
