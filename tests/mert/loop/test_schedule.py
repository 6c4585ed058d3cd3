"""The careful schedule: its trust region, when it stops, and what it hands over."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from extractor.pool import Pool
from mert.loop.schedule import kept_run
from mert.loop.trust_region import TrustRegion
from mert.moses.tuning import Search
from mert.optimize.och import Och
from mert.weights import Weights
from tests.support import NBEST, read, rows_of, write

METHODS = [[], ["--steady"], ["--batch-mira"], ["--pairwise-ranked"]]


def decoded_scores():
    return np.loadtxt("mert-work/progress.tsv", skiprows=1, ndmin=2)[:, -2]


def region(base, optimum, spreads, **limits):
    features = np.random.default_rng(1).normal(size=(4000, len(spreads))) * spreads
    pool = Pool.gather([rows_of(np.arange(4000) // 20, features, np.zeros((4000, 1)))])
    return TrustRegion(pool, Weights(np.array(base)), Weights(np.array(optimum)), Search(Och(), **limits))


class TestTrustRegion:
    def test_it_follows_the_optimum_where_the_lists_vary_and_stays_where_they_do_not(self):
        first, second, unseen = region([0.4, 0.3, 0.3], [0.05, 0.1, -0.85], [1, 1, 0.001]).step(0.25).dense
        assert 1.4 < second / first <= 2
        assert unseen > 0.15

    @pytest.mark.parametrize("seed", range(10))
    def test_a_step_nearly_fills_its_radius_and_a_wide_one_is_the_optimum(self, seed):
        base, optimum = (own / np.abs(own).sum() for own in np.random.default_rng(seed).normal(size=(2, 6)))
        found = region(base, optimum, np.geomspace(0.01, 10, 6))
        assert 0.2 < np.abs(found.step(0.25).dense - base).sum() <= 0.25001
        assert found.step(2).dense == pytest.approx(optimum)

    def test_fixed_and_positive_weights_hold(self):
        found = region([1 / 3, -0.5, 1], [1 / 3, 2, -9], [1, 1, 1], free=["F_1", "F_2"], positive=["F_1"])
        fixed, positive, _ = found.step(0.6).dense
        assert (fixed, positive > 0) == (1 / 3, True)


@pytest.mark.parametrize(
    ("scores", "run"),
    [([5, 4, 5], 1), ([5, 9, 8.8], 3), ([5, 9, 8], 2), ([5, 5.1, 4.99], 2), ([5], 1)],
)
def test_the_kept_run_is_the_last_good_one_and_never_worse_than_the_start(scores, run):
    assert kept_run(np.array(scores), noise=1) == run


@pytest.mark.parametrize("method", METHODS)
def test_it_stops_early_says_why_and_hands_over_weights_that_it_decoded(system, method):
    system.use_example(sentences=100)
    weights = system.tune("--predictable-seeds", "--nbest=20", *method)
    run = int(re.search(r"moses.ini: the weights of run (\d+), which decoded to", system.output)[1])
    assert weights == system.weights(f"mert-work/run{run}.moses.ini")
    assert np.loadtxt("mert-work/weights.txt")[7] == weights["LM0"][0]
    assert decoded_scores()[run - 1] > decoded_scores()[0]
    assert len(system.calls) <= 7
    assert re.search(r"Stopped after run \d: (another decoding would not pay|the lists' best weights)", system.output)


def test_one_iteration_gives_a_step_that_decodes_better_than_the_start(system):
    system.use_example(sentences=100)
    weights = system.tune("--predictable-seeds", "--max", 1)
    system.tune("--continue", "--max", 2)
    assert weights == system.weights("mert-work/run2.moses.ini")
    assert decoded_scores()[1] > decoded_scores()[0]


def test_the_start_stays_if_every_step_decodes_worse(system):
    write("worse", re.sub(r"(?m)\|\|\| [a-z ]+ \|\|\| LM0= -(\d)", r"||| wrong ||| LM0= \1", NBEST))
    write("before-2.sh", "cp ../worse ../nbest")
    assert system.tune("--sctype=WER")["LM0"] == [1]
    assert "tuning gained nothing" in system.output.splitlines()[-1]


def test_a_run_keeps_its_schedule_unless_another_is_named(system):
    def schedule():
        return json.loads(read("mert-work/loop.json"))["schedule"]

    shutil.copytree(Path(__file__).with_name("folder-v1"), "mert-work")
    system.tune("--continue", "--sctype=BLEU:2,TER:1")
    assert (schedule(), "no weight moved" in system.output) == ("moses", True)
    system.tune()
    assert (schedule(), len(system.calls)) == ("careful", 3)
    system.tune("--continue", "--schedule=moses")
    assert (schedule(), len(system.calls)) == ("moses", 4)
