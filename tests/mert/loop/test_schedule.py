"""The careful schedule: its trust region, when it stops, and what it hands over."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from extractor.pool import Pool
from mert.loop.history import History
from mert.loop.plan import Plan
from mert.loop.schedule import CarefulSchedule
from mert.loop.trust_region import TrustRegion
from mert.moses.tuning import Search
from mert.optimize.och import Och
from mert.weights import Weights
from tests.support import NBEST, metric_named, read, rows_of, write

METHODS = [[], ["--steady"], ["--batch-mira"], ["--pairwise-ranked"]]


def decoded_scores():
    return np.loadtxt("mert-work/progress.tsv", skiprows=1, ndmin=2)[:, -3]


def region(base, optimum, spreads, decoded=None, **limits):
    features = np.random.default_rng(1).normal(size=(4000, len(spreads))) * spreads
    pool = Pool.gather([rows_of(np.arange(4000) // 20, features, np.zeros((4000, 1)))])
    decoded = [Weights(np.array(weights)) for weights in decoded or (base, optimum)]
    return TrustRegion(pool, Weights(np.array(base)), Weights(np.array(optimum)), Search(Och(), **limits), decoded)


class TestTrustRegion:
    def test_it_follows_the_optimum_where_the_lists_vary_and_stays_where_they_do_not(self):
        first, second, unseen = region([0.4, 0.3, 0.3], [0.05, 0.1, -0.85], [1, 1, 0.001]).step(0.25).dense
        assert 1.4 < second / first <= 2
        assert unseen > 0.15

    @pytest.mark.parametrize("seed", range(10))
    def test_a_step_nearly_fills_its_radius_and_a_wide_one_is_the_optimum(self, seed):
        base, optimum = (point / np.abs(point).sum() for point in np.random.default_rng(seed).normal(size=(2, 6)))
        found = region(base, optimum, np.geomspace(0.01, 10, 6))
        assert 0.2 < np.abs(found.step(0.25).dense - base).sum() <= 0.25001
        assert found.step(2).dense == pytest.approx(optimum)

    def test_a_weight_goes_only_a_little_further_past_zero_than_any_that_was_decoded(self):
        base, optimum = [0.5, 0.5], [0.5, -0.5]
        assert not region(base, optimum, [1, 1], decoded=[base]).reaches(2)
        for decoded, limit in [([base], 0.06), ([base, [0.8, -0.2]], 0.26)]:
            first, second = region(base, optimum, [1, 1], decoded).step(2).dense
            assert second / first == pytest.approx(-limit / 0.5, abs=1e-5)

    def test_fixed_and_positive_weights_hold(self):
        found = region([1 / 3, -0.5, 1], [1 / 3, 2, -9], [1, 1, 1], free=["F_1", "F_2"], positive=["F_1"])
        fixed, positive, _ = found.step(0.6).dense
        assert (fixed, positive > 0) == (1 / 3, True)


class TestJudgingARun:
    """The lists' best weights are [1, 0]. Each test gives the scores of the first run and of the last two."""

    RUNS = [[0.5, 0.5], [0.4, 0.6], [0.3, 0.7], [0.95, 0.05], [0.7, 0.3]]

    def step(self, scores, optimum=(0.96, 0.04), were_whole=True):
        random = np.random.default_rng(1)
        features = random.normal(size=(8000, 2))
        statistics = np.column_stack([features[:, 0] / 2 + random.normal(0, 0.1, 8000), np.ones(8000)])
        pool = Pool.gather([rows_of(np.arange(8000) // 20, features, statistics)])
        history = History(1, weights=[Weights(np.array(weights)) for weights in self.RUNS])
        history.decoder_totals = [[score, 1] for score in [scores[0], 0, 0, *scores[1:]]]
        history.tuned_scores = [0] * 4
        history.kept_runs, history.radii, history.whole_steps = [1, 1, 1, 4], [1] * 4, [were_whole] * 4
        schedule = CarefulSchedule(pool, metric_named("EXTERNAL"), Plan([Search(Och())], 20), history)
        return schedule.step(pool, schedule.move(pool, Weights(np.array(optimum))))

    def test_a_failed_step_shrinks_the_region_and_is_not_convergence(self):
        step = self.step([0.467, 0.487, 0.3])
        assert (step.kept_run, step.radius, step.ending) == (4, 0.25, "")
        assert step.follows_failure

    def test_a_run_within_the_noise_of_the_best_is_kept_unless_the_start_is_better(self):
        assert self.step([0.467, 0.487, 0.485]).kept_run == 5
        assert self.step([0.486, 0.487, 0.485]).kept_run == 4

    def test_it_stops_only_after_whole_steps(self):
        assert "would not pay" in self.step([0.4, 0.487, 0.47]).ending
        assert not self.step([0.4, 0.487, 0.47], were_whole=False).ending

    def test_the_lists_never_promise_a_loss(self):
        assert self.step([0.4, 0.487, 0.47], optimum=(0.8, 0.2)).ending.endswith("the lists promise no gain")

    def test_no_step_leaves_the_region_for_want_of_a_promise(self):
        step = self.step([0.467, 0.487, 0.3], optimum=(0.1, 0.9))
        assert np.abs(step.weights.dense - self.RUNS[3]).sum() <= 0.25001


def test_a_finished_folder_of_version_2_keeps_its_result_and_can_go_on(system):
    shutil.copytree(Path(__file__).with_name("folder-v2"), "mert-work")
    assert system.tune("--continue", "--sctype=BLEU:2,TER:1")["LM0"] == [-1]
    assert not system.calls
    system.tune("--continue", "--sctype=BLEU:2,TER:1", "--minimum-iterations=3")
    assert len(system.calls) == 1


@pytest.mark.parametrize("method", METHODS)
def test_it_stops_early_says_why_and_hands_over_weights_that_it_decoded(system, method):
    system.use_example(sentences=100)
    weights = system.tune("--nbest=20", *method)
    run = int(re.search(r"moses.ini: the weights of run (\d+), which decoded to", system.output)[1])
    assert weights == system.weights(f"mert-work/run{run}.moses.ini")
    assert np.loadtxt("mert-work/weights.txt")[7] == weights["LM0"][0]
    assert decoded_scores()[run - 1] > decoded_scores()[0]
    assert len(system.calls) <= 9
    assert re.search(r"Stopped after run \d: (another decoding would not pay|the lists' best weights)", system.output)
    advice = re.search(r"To go on anyway, add (.*) or more", system.output)[1].split()
    system.tune("--nbest=20", *method, *advice)
    assert len(system.calls) == int(advice[-1])


def test_one_iteration_gives_a_step_that_decodes_better_than_the_start(system):
    system.use_example(sentences=100)
    weights = system.tune("--max", 1)
    system.tune("--continue", "--max", 2)
    assert weights == system.weights("mert-work/run2.moses.ini")
    assert decoded_scores()[1] > decoded_scores()[0]


def test_the_start_stays_if_every_step_decodes_worse(system):
    write("worse", re.sub(r"(?m)\|\|\| [a-z ]+ \|\|\| LM0= -(\d)", r"||| wrong ||| LM0= \1", NBEST))
    write("before-2.sh", "cp ../worse ../nbest")
    assert system.tune("--sctype=WER")["LM0"] == [1]
    assert "(2) The step to these weights failed, so the loop goes back to run 1\n" in system.output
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
