"""Significance against sacrebleu's paired tests, and its rate of false alarms."""

from itertools import combinations

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from mert.significance import Shuffles, compare
from tests.support import REFERENCE, shared, write


def mean_score(totals):
    return totals[..., :1] / totals[..., 1:]


def as_system(scores):
    return np.stack([scores, np.ones_like(scores)], axis=-1)


@pytest.mark.parametrize(
    ("runs", "taste", "luck"),
    [(1, 0, 0), (5, 0, 0), (5, 1, 0), (5, 0, 0.3), (3, 1, 0.25)],
    ids=["one run", "noise alone", "systems differ by sentence", "runs differ as a whole", "both"],
)
def test_about_five_percent_of_exchangeable_systems_differ(runs, taste, luck):
    random = np.random.default_rng(1)

    def system():
        by_sentence, by_run = taste * random.normal(size=40), luck * random.normal(size=(runs, 1))
        return as_system(by_sentence + by_run + random.normal(size=(runs, 40)))

    p_values = [Shuffles([system(), system()], mean_score, seed, 199).p_value(0, 1)[0] for seed in range(2000)]
    assert 0.025 <= np.mean(np.array(p_values) <= 0.05) <= 0.07


def test_a_real_gap_is_found_and_its_interval_covers_it():
    random = np.random.default_rng(2)
    shared_difficulty = 5 * random.normal(size=300)
    baseline, system = (
        as_system(shared_difficulty + gap + random.normal(size=(runs, 300))) for gap, runs in ((0, 3), (0.4, 4))
    )
    found = compare(baseline, system, mean_score, 1)
    assert found.p_value < 0.01
    assert 0.2 < found.difference.low < 0.4 < found.difference.high < 0.6
    assert compare(baseline, baseline, mean_score, 1).p_value == 1


def test_other_systems_change_no_p_value():
    random = np.random.default_rng(3)
    systems = [as_system(random.normal(size=(runs, 50))) for runs in (1, 2, 3, 1)]
    together = Shuffles(systems, mean_score, seed=1, count=999)
    for first, second in combinations(range(4), 2):
        alone = compare(systems[first], systems[second], mean_score, seed=1, shuffles=999)
        assert together.p_value(first, second) == alone.p_value


def test_compare_agrees_with_sacrebleu(cli):
    folder = shared("wmt21-en-de")
    paths = {"ref": "ref0", "base": "systems/UEdin", "near": "systems/Manifold", "far": "systems/BUPT_rush"}
    texts = {name: (folder / path).read_text().split("\n")[:300] for name, path in paths.items()}
    for name, lines in texts.items():
        write(name, "\n".join(lines))
    printed = cli.run("multimert compare", "-r", "ref", "base", "near", "far", "-s", "BLEU", "-s", "CHRF").out
    ours = {tuple(row[:2]): row[2:] for row in map(str.split, printed.splitlines()[1:])}
    metrics = {"BLEU": BLEU(references=[texts["ref"]]), "chrF2": CHRF(references=[texts["ref"]])}
    systems = list(texts.items())[1:]
    shuffled, resampled = (PairedTest(systems, metrics, None, kind, 2000)()[1] for kind in ("ar", "bs"))
    for metric, theirs in {"BLEU": "BLEU", "CHRF": "chrF2"}.items():
        for (name, _), by_shuffling, by_resampling in zip(systems, shuffled[theirs], resampled[theirs], strict=True):
            score, interval, *tested = ours[name, metric]
            low, high = map(float, interval.strip("[]").split(","))
            assert score == f"{by_shuffling.score:.2f}"
            assert (high - low) / 2 == pytest.approx(by_resampling.ci, rel=0.12)
            if name != "base":
                assert float(tested[2]) == pytest.approx(by_shuffling.p_value, abs=0.035)


def test_compare_takes_several_runs_and_refuses_a_short_one(cli):
    write("worse", REFERENCE.replace("the", "a"))
    row = cli.run("multimert compare", "-r", "ref", "ref", "ref,worse", "-s", "WER").out.splitlines()[-1].split()
    assert (row[2], row[4]) == (f"{100 * 3 / 42:.2f}", f"+{100 * 3 / 42:.2f}")
    write("short", "one\n")
    assert cli.refusal("multimert compare", "-r", "ref", "ref", "short") == "short: has 1 line, but ref has 3"
