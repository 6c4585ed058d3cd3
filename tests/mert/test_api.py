"""`import mert`."""

import doctest
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest

import mert
from tests.support import ROOT

HYPOTHESES = [["a b c x", "a b\nc d"], ["e f g h", "e f y z", ""]]
FEATURES = [[[1, 0], [0, 1]], np.array([[0, 2], [1, 0], [3, -9]])]
REFERENCES = [["a b c d", "p q"], "e f g h"]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_documented_examples(page):
    failed, attempted = doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8")
    assert attempted > failed == 0


def test_tuning_is_quiet_and_its_score_is_that_of_the_reranked_text(capfd):
    result = mert.tune(HYPOTHESES, FEATURES, REFERENCES, metric="BLEU:2,TER:1", seed=1)
    chosen = mert.rerank(HYPOTHESES, FEATURES, result.weights)
    assert chosen == ["a b\nc d", "e f g h"]
    assert result.score == mert.score(chosen, REFERENCES, "BLEU:2,TER:1") == pytest.approx(1)
    assert capfd.readouterr() == ("", "")


def test_threads_share_a_pool():
    random = np.random.default_rng(1)
    features, scores = random.normal(size=(60, 20, 5)), random.normal(size=(60, 20))
    pool = mert.build_pool([["x"] * 20] * 60, features, metric="EXTERNAL", scores=scores)
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda seed: pool.tune(seed=seed, fixed={0: 2}), range(8)))
    for seed, result in enumerate(together):
        assert result.weights.tolist() == pool.tune(seed=seed, fixed={0: 2}, threads=1).weights.tolist()
        picked = np.take_along_axis(scores, (features @ result.weights).argmax(axis=1)[:, None], axis=1)
        assert (result.weights[0], result.score) == (2, pytest.approx(picked.mean()))


@pytest.mark.parametrize("optimizer", ["mert", "pro", "mira"])
def test_the_features_scales_do_not_matter(optimizer):
    random = np.random.default_rng(2)
    features = random.normal(size=(40, 10, 3))
    scores = features @ [1, -2, 0.5] + random.normal(size=(40, 10))
    plain, scaled = (
        mert.tune([["x"] * 10] * 40, features * scale, metric="EXTERNAL", scores=scores, optimizer=optimizer).score
        for scale in (1, 2.0 ** np.array([-30, 0, 25]))
    )
    assert plain == scaled > 2.5


@pytest.mark.parametrize(
    ("change", "raised", "cause"),
    [
        ({"hypotheses": ["a b", "c d"]}, TypeError, r"hypotheses\[0\] must be a list of strings"),
        ({"hypotheses": [[], ["a"]]}, ValueError, r"hypotheses\[0\] is empty"),
        ({"features": FEATURES[:1]}, ValueError, "features has 1 sentence"),
        (
            {"features": [FEATURES[0], FEATURES[0]]},
            ValueError,
            r"features\[1\] has the shape \(2, 2\), but needs \(3, 2\)",
        ),
        ({"features": [[[1, np.nan], [0, 1]], FEATURES[1]]}, ValueError, r"features\[0\] holds a value that is not"),
        ({"references": ["a"]}, ValueError, "sentence 1 has no reference"),
        ({"references": None}, ValueError, "needs references"),
        ({"metric": "EXTERNAL"}, ValueError, "go together"),
        ({"metric": "BLUE"}, ValueError, "no metric"),
        ({"fixed": {2: 1}}, ValueError, "no feature 2"),
    ],
)
def test_plain_exceptions(change, raised, cause):
    with pytest.raises(raised, match=cause):
        mert.tune(**{"hypotheses": HYPOTHESES, "features": FEATURES, "references": REFERENCES} | change)


@pytest.mark.parametrize(
    ("metric", "settings", "cause"),
    [
        ("WER", "norm:true", "the setting norm:true: no member of WER reads it"),
        ("BLEU", "regtype:min", "no member of BLEU reads it"),
        ("BLEU", "reflen:longest", "the setting reflen:longest: "),
        ("METEOR", "", "or jar:none"),
        ("LEARNED", "", "needs the setting model:FILE"),
    ],
)
def test_refusals_speak_of_settings_and_name_no_flag(metric, settings, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        mert.score(["a b"], ["a b"], metric, settings=settings)
    assert "--" not in str(refusal.value)


def test_the_smoothing_reaches_the_line_search():
    random = np.random.default_rng(3)
    lists = [["x"] * 10] * 40, random.normal(size=(40, 10, 6)), None, "EXTERNAL"
    options = {"scores": random.normal(size=(40, 10)), "optimizer": "mert"}
    smoothed = mert.tune(*lists, settings="regtype:min,regwin:3", **options)
    assert smoothed.weights.tolist() != mert.tune(*lists, **options).weights.tolist()
    with pytest.raises(ValueError, match="smooth a line search, and pro has none"):
        mert.tune(*lists, settings="regtype:min,regwin:3", **options | {"optimizer": "pro"})


@pytest.mark.parametrize(
    "name", ["candidates", "combination", "errors", "reranking", "scoring", "comparing", "texts", "tuning"]
)
def test_the_docstrings_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(f"mert.api.{name}"))
    assert attempted > failed == 0
