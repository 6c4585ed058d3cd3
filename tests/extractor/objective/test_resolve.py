"""Objectives, settings and the merge that they build."""

import json
import pickle

import pytest

from extractor.errors import InputError
from extractor.objective.objective import Objective
from extractor.objective.registry import METRICS
from extractor.objective.resolve import MOSES, SCORING, STORED_STATISTICS, TUNING, resolve_objective, resolve_objectives
from extractor.objective.words import MetricList, Settings
from tests.support import metric_named, objective_named, statistics


@pytest.mark.parametrize(
    ("typed", "header"),
    [
        ("bleu", "BLEU"),
        ("BLEU:1,TER:1.0", "BLEU,TER"),
        (" bleu:2 , ter ", "BLEU:2,TER:1"),
        ("TER:-.5,BLEU@Lower:1e1,", "TER:-0.5,BLEU@lower:10"),
    ],
)
def test_objectives_print_in_one_form_that_reads_back(typed, header):
    assert str(objective_named(typed)) == header
    assert objective_named(header) == objective_named(typed)


@pytest.mark.parametrize("name", METRICS)
def test_an_objective_is_a_value_that_survives_json_and_pickle(name):
    settings = Settings.parse("case:false,jar:some/meteor.jar,exponent:3,smooth:exp,task:rank")
    objective = resolve_objective(f"{name}:2,BLEU@plain", settings, STORED_STATISTICS)
    copies = [Objective.from_json(json.loads(json.dumps(objective.to_json()))), pickle.loads(pickle.dumps(objective))]
    assert {objective, *copies} == {objective}


def test_objectives_are_equal_when_they_measure_the_same():
    assert objective_named("BLEU", "reflen:closest,regtype:min,encoding:latin-1") == objective_named("bleu:1")
    assert objective_named("BLEU", "reflen:shortest") != objective_named("BLEU")


@pytest.mark.parametrize("typed", ["", "BLUE", "BLEU:two", "BLEU:nan", "BLEU:0,TER:0", "BLEU@", "BLEU:1:2", "BLEU TER"])
def test_bad_objectives(typed):
    with pytest.raises(InputError):
        objective_named(typed)


@pytest.mark.parametrize(
    ("wanted", "stored", "positions"),
    [
        ("TER,BLEU", "BLEU:2,TER:1", [1, 0]),
        ("BLEU@b", "BLEU@a,BLEU@b", [1]),
        ("BLEU,BLEU", "BLEU,TER,BLEU", [0, 2]),
        ("BLEU", "BLEU,BLEU", None),
        ("TER", "BLEU", None),
    ],
)
def test_members_are_found_by_label(wanted, stored, positions):
    assert MetricList.parse(stored).positions_of(MetricList.parse(wanted).labels) == positions


def test_merge_is_the_weighted_mean_over_absolute_weights():
    merge = metric_named("TER:-1,BLEU:3")
    (row,) = statistics(merge, ["a b c d e"], [["a b c d x"]])
    bleu = (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25
    assert merge.member_scores(row) == pytest.approx([0.8, bleu])
    assert merge.score(row) == pytest.approx((3 * bleu - 0.8) / 4)


def test_a_member_overrides_a_shared_key():
    merge = metric_named("TER,TER@cased", "ter@CASED.case:true, case:false, reflen:shortest")
    assert merge.member_scores(statistics(merge, ["É b"], [["é b"]])[0]) == [1, 0.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case", "key:value"),
        ("reflength:closest", "no member of BLEU reads it; they have case, normalize, reflen"),
        ("reflen:longest", "closest, shortest, average"),
        ("TER.reflen:closest", "no key"),
        ("BLEU.encoding:latin-1", "no key"),
        ("BLUE.case:true", "no metric"),
        ("encoding:hex", "not an encoding"),
        ("regwin:-1", "0 or more"),
        ("weights:1+", "not a finite number"),
    ],
)
def test_bad_settings(text, cause):
    with pytest.raises(InputError, match=cause):
        objective_named("BLEU", text)


def test_a_setting_for_a_misspelt_member_is_refused():
    assert objective_named("BLEU", "TER.case:false") == objective_named("BLEU")
    with pytest.raises(InputError, match="BLEU@lx"):
        objective_named("BLEU@lc,TER", "BLEU@lx.case:false")


@pytest.mark.parametrize("text", ["norm:true", "TER.case:false", "task:rank", "weights:2+1"])
def test_only_moses_commands_accept_a_key_that_is_for_another_step(text):
    assert resolve_objective("WER", Settings.parse(text), MOSES) == objective_named("WER")
    for rules in (TUNING, SCORING):
        with pytest.raises(InputError, match="no member of WER reads it"):
            resolve_objective("WER", Settings.parse(text), rules)


def test_only_a_command_that_searches_reads_the_smoothing():
    resolve_objective("BLEU", Settings.parse("regtype:min,regwin:1"), TUNING)
    with pytest.raises(InputError, match="regtype:min: no member"):
        resolve_objective("BLEU", Settings.parse("regtype:min"), SCORING)


def test_a_key_need_only_be_read_by_one_of_several_objectives():
    bleu, wer = resolve_objectives(["BLEU", "WER"], Settings.parse("reflen:shortest"), TUNING)
    assert "reflen:shortest" in bleu.signature()
    assert "reflen" not in wer.signature()


def test_weights_come_from_one_place():
    assert objective_named("BLEU,TER", "weights:2+1e+0").weights == (2, 1)
    with pytest.raises(InputError, match="give them in one place"):
        objective_named("BLEU:1,TER:1", "weights:2+1")
    with pytest.raises(InputError, match="3 weights for BLEU,TER"):
        objective_named("BLEU,TER", "weights:2+1+1")
