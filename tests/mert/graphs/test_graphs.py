"""Reading Moses' search graphs and listing from them, against an enumeration of all paths."""

from collections import Counter
from io import BytesIO
from random import Random
from typing import NamedTuple

import numpy as np
import pytest

from extractor.errors import InputError
from extractor.parallel.threads import Workers
from mert.graphs import reading
from mert.graphs.graphs import Graphs
from mert.graphs.listing import GraphLister
from mert.graphs.reading import GraphLayout, read_graphs
from mert.weights import Weights

# An arc's dense features are Fixed0, B0 and A0. A list has A0 first.
NAMES = ("A0_0", "B0_0")
FIXED_WEIGHT = 0.5
DECODED = Weights(np.array([0.7, -0.3]), {"WT_x=y": 0.4})
LAYOUT = GraphLayout(3, [2, 1], ["Fixed0"], 0, DECODED.dense.tolist(), DECODED.sparse)
# As Moses wrote them, but for fewer features
START = "0 hyp=0 stack=0 forward=16 fscore=-3.182\n"
ARC = "0 hyp=16 stack=1 back=0 score=-3.182 transition=-3.182 forward=-1 fscore=0.000 covered=0-0 "


class Arc(NamedTuple):
    source: int
    target: int
    words: tuple[str, ...]
    features: Counter

    def score(self, weights):
        named = {"A": weights.dense[0], "B": weights.dense[1], "Fixed": FIXED_WEIGHT, "Fixed0_z": -1, **weights.sparse}
        return sum(named.get(name, 0) * value for name, value in self.features.items())


def random_arcs(random):
    """Nodes 7 and 8 are ends. Two words make many paths spell alike."""
    arcs = []
    for target in range(1, 9):
        for source in [min(target - 1, 6), *random.choices(range(min(target, 7)), k=random.randrange(3))]:
            names = ["A", "B", *(name for name in ("Fixed", "Fixed0_z", "WT_x=y", 'WT_"') if random.random() < 0.2)]
            features = Counter({name: round(random.uniform(-3, 3), 3) for name in names})
            arcs.append(Arc(source, target, tuple(random.choices(["a", "b\u00a0c"], k=random.randrange(3))), features))
    return arcs


def text_of(sentence, arcs):
    reached, ahead = {0: 0}, {7: 0, 8: 0}
    for arc in arcs:
        reached[arc.target] = max(reached.get(arc.target, -np.inf), reached[arc.source] + arc.score(DECODED))
    for arc in reversed(arcs):
        ahead[arc.source] = max(ahead.get(arc.source, -np.inf), ahead[arc.target] + arc.score(DECODED))
    lines = [f"{sentence} hyp=0 stack=0 forward=1 fscore={ahead[0]:.3f}"]
    seen = set()
    best_first = sorted(arcs, key=lambda arc: (arc.target, -reached[arc.source] - arc.score(DECODED)))
    for number, arc in enumerate(best_first, 100):
        hyp, recombined = (number, f" recombined={arc.target}") if arc.target in seen else (arc.target, "")
        seen.add(arc.target)
        score = arc.score(DECODED)
        core = ",".join(f"{arc.features[name]:.3f}" for name in ("Fixed", "B", "A"))
        sparse = " ".join(f"{name}={value:.3f}" for name, value in arc.features.items() if "_" in name)
        lines.append(
            f"{sentence} hyp={hyp} stack={min(arc.target, 7)} back={arc.source} score={reached[arc.source] + score:.3f}"
            f" transition={score:.3f}{recombined} forward={-1 if arc.target > 6 else 1} fscore={ahead[arc.target]:.3f}"
            f' covered=0-1 scores="core=({core}) {sparse}" out="le "mot"|{" ".join(arc.words)}"'
        )
    return "".join(f"{line}\n" for line in lines)


def all_paths(arcs, node=0):
    if node > 6:
        return [[]]
    return [[arc, *rest] for arc in arcs if arc.source == node for rest in all_paths(arcs, arc.target)]


def best_of_each_text(arcs, weights):
    best = {}
    for path in sorted(all_paths(arcs), key=lambda path: -sum(arc.score(weights) for arc in path)):
        best.setdefault(" ".join(word for arc in path for word in arc.words), path)
    return best


def lister_of(text, folder, layout=LAYOUT):
    for graphs in read_graphs(BytesIO(text.encode()), layout):
        graphs.save(str(folder / f"{graphs.sentence_ids[0]}.npz"))
    return GraphLister(str(folder), NAMES, DECODED, Workers())


def rows_of(lister, weights, count):
    return [line.split(" ||| ") for line in b"".join(lister.new_lines(weights, count)).decode().split("\n")[:-1]]


@pytest.mark.parametrize("seed", range(20))
def test_lists_are_the_best_distinct_paths_under_any_weights(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_BYTES", 1 + 700 * seed)
    random = Random(seed)
    graphs = [random_arcs(random) for _ in range(4)]
    lister = lister_of("".join(map(text_of, range(4), graphs)), tmp_path)
    weights = Weights(np.array([random.gauss(), random.gauss()]), {'WT_"': random.gauss()})
    rows = rows_of(lister, weights, 6)
    expected = [
        (number, *best)
        for number, arcs in enumerate(graphs)
        for best in list(best_of_each_text(arcs, weights).items())[:6]
    ]
    assert [(int(row[0]), row[1]) for row in rows] == [(number, text) for number, text, _ in expected]
    for (_, _, field, total), (_, _, path) in zip(rows, expected, strict=True):
        words = field.split()
        listed = {
            label.removesuffix("0=").removesuffix("="): float(value)
            for label, value in zip(words[::2], words[1::2], strict=True)
        }
        sums = {name: sum(arc.features[name] for arc in path) for name in ("A", "B", "WT_x=y", 'WT_"')}
        assert listed == pytest.approx({name: value for name, value in sums.items() if value}, abs=1e-4)
        assert float(total) == pytest.approx(sum(arc.score(DECODED) for arc in path), abs=0.005)

    assert rows_of(lister, weights, 6) == []
    translations = [next(iter(best_of_each_text(arcs, DECODED))).encode() for arcs in graphs]
    assert lister.agreement(translations) == 1
    assert lister.agreement([b"other", *translations[1:]]) == 0.75


@pytest.mark.parametrize("seed", range(10))
def test_pruning_keeps_the_arcs_of_the_best_paths(seed, monkeypatch):
    monkeypatch.setattr(reading, "ARCS_PER_WORD", 1)
    arcs = random_arcs(Random(seed))
    outlooks = {}
    for path in all_paths(arcs):
        for arc in path:
            outlook = sum(arc.score(DECODED) for arc in path)
            outlooks[arc.features["A"]] = max(outlooks.get(arc.features["A"], -np.inf), outlook)
    threshold = sorted(outlooks.values())[-7]
    (graphs,) = read_graphs(BytesIO(text_of(0, arcs).encode()), LAYOUT)
    kept = {round(value, 3) for value in graphs.features[:, 0].tolist()}
    assert {arc for arc, outlook in outlooks.items() if outlook > threshold + 0.002} <= kept
    assert kept <= {arc for arc, outlook in outlooks.items() if outlook > threshold - 0.002}


def test_an_empty_line_has_an_empty_path_and_a_sentence_without_a_derivation_has_none(tmp_path):
    lister = lister_of("0 hyp=0 stack=0 forward=-1 fscore=0.000\n1 hyp=0 stack=0 forward=0 fscore=0.000\n", tmp_path)
    assert rows_of(lister, DECODED, 5) == [["0", "", "A0= 0 B0= 0", "0"]]
    assert lister.agreement([b"", b""]) == 1


def test_the_target_phrase_follows_the_last_factor_of_the_source(tmp_path):
    text = START + ARC + 'scores="core=(0.000,1.000,2.000) " out="le|DET chat|NOM|the|DT cat|NN"\n'
    lister = lister_of(text, tmp_path, GraphLayout(3, [2, 1], [], 1, [1, 1]))
    assert rows_of(lister, DECODED, 5)[0][1] == "the|DT cat|NN"


@pytest.mark.parametrize(
    "text",
    [
        START + ARC + 'scores="core=(0.000,1.000) " out="a|b"\n',
        START + ARC + 'scores="core=(0.000,1.000,2.000,3.000) " out="a|b"\n',
        START + ARC + 'scores="core=(0.000,1.000,-inf) " out="a|b"\n',
        START + ARC + 'scores="core=(0.000,1.000,2.000) " out="a"\n',
        START + ARC + 'scores="core=(0.000,1.000,2.000) WT_a',
        START + ARC + "scores=[ 0.000 1.000 2.000 ] out=b\n",
        START + ARC[:30],
        ARC + 'scores="core=(0.000,1.000,2.000) " out="a|b"\n',
        "0 1->2 X -> a :: c=-1\n",
        "\n",
    ],
)
def test_any_other_form_is_refused(text):
    with pytest.raises(InputError, match="the search graph has"):
        list(read_graphs(BytesIO(text.encode()), LAYOUT))


def test_a_damaged_file_is_refused(tmp_path):
    lister_of(text_of(0, random_arcs(Random(1))), tmp_path)
    content = bytearray((tmp_path / "0.npz").read_bytes())
    content[content.index(b"targets.npy") + 170] ^= 1
    (tmp_path / "0.npz").write_bytes(content)
    with pytest.raises(InputError, match="delete its folder"):
        Graphs.load(str(tmp_path / "0.npz"))
