"""WER, CER, CDER and PER against naive tables and Moses' files."""

from collections import Counter
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from tests.support import EXAMPLE, metric_named, read, shared, statistics


def distance(hypothesis, reference, jumps=False):
    row = [min(at, 1) if jumps else at for at in range(len(hypothesis) + 1)]
    for word in reference:
        above, row = row, [row[0] + 1]
        for at, other in enumerate(hypothesis):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
        if jumps:
            row = np.minimum(row, min(row) + 1).tolist()
    return row[-1]


def per_row(hypothesis, reference):
    common = (Counter(hypothesis) & Counter(reference)).total()
    return max(len(hypothesis), len(reference)) - common, [common, len(hypothesis), len(reference)]


def edit_row(hypothesis, reference, jumps=False):
    edits = distance(hypothesis, reference, jumps)
    return edits, [edits, len(reference)]


NAIVE = {
    "WER": edit_row,
    "CDER": lambda hypothesis, reference: edit_row(hypothesis, reference, jumps=True),
    "CER": lambda hypothesis, reference: edit_row(" ".join(hypothesis), " ".join(reference)),
    "PER": per_row,
}


@pytest.mark.parametrize("name", NAIVE)
@pytest.mark.parametrize(("lengths", "count"), [(range(9), 300), ([1, 62, 63, 64, 65, 127, 128, 129], 8)])
def test_rows_equal_naive_ones_for_the_best_reference(name, lengths, count):
    random, metric = Random(count), metric_named(name)

    def segments():
        return [random.choices(["a", "b", "é", "語c"], k=random.choice(lengths)) for _ in range(count)]

    hypotheses, *references = (segments() for _ in range(3))
    expected = []
    for hypothesis, *of_sentence in zip(hypotheses, *references, strict=True):
        rows = [NAIVE[name](hypothesis, reference) for reference in [words for words in of_sentence if words] or [[]]]
        expected.append(min(rows, key=lambda pair: (Fraction(pair[0], pair[1][-1] or 1), pair[1][-1]))[1])
    texts = [[" \t".join(words) for words in side] for side in (hypotheses, *references)]
    assert statistics(metric, texts[0], texts[1:]).tolist() == expected
    assert statistics(metric, texts[0], texts[:0:-1]).tolist() == expected


@pytest.mark.parametrize(
    ("name", "totals", "value"), [("WER", [3, 12], 0.75), ("PER", [6, 12, 10], 0.4), ("PER", [6, 8, 10], 0.6)]
)
def test_values(name, totals, value):
    assert metric_named(name).score(totals) == pytest.approx(value)


@pytest.mark.parametrize("name", ["PER", "WER", "CDER"])
def test_byte_identical_to_moses(cli, name):
    cli.extract("-s", name, "-r", EXAMPLE / "moses/ref0", "-n", EXAMPLE / "moses/nbest")
    assert read("s") == read(EXAMPLE / f"moses/scores.{name.lower()}.dat")


def test_a_users_character_level_run(cli):
    folder = shared("moses-runs/csmtiser")
    for run in ("run1", "run2"):
        ours = cli.extract("-s", "WER", "-r", folder / "dev.norm", "-n", folder / f"{run}.best100.out.gz", out=run)
        theirs = [(folder / f"{run}.{kind}.dat").read_text() for kind in ("features", "scores")]
        assert [sorted(text.splitlines()) for text in ours] == [sorted(text.splitlines()) for text in theirs]
    assert cli.mert("-n", 20, "-i", folder / "run2.init.opt", files=["run1", "run2"])[1] >= 0.990325 - 0.0005


def test_untranslated_words_are_the_sources_that_no_reference_has(tmp_path):
    (tmp_path / "source").write_text("L'été à Paris, 2010 &quot;\nRien\n")
    metric = metric_named("UNTRANSLATED", f"source:{tmp_path / 'source'}")
    hypotheses = ["Été in paris, l'été 2011 &quot;", "Summer in Paris", "rien"]
    rows = statistics(metric, hypotheses, [["Summer in Paris", "Nothing"], ["", "Rien"]], [0, 0, 1])
    assert rows.tolist() == [[3, 5], [0, 3], [0, 1]]
    assert metric.score(rows.sum(axis=0)) == pytest.approx(1 - 3 / 9)
