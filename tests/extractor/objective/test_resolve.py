"""Objectives, settings and the merge that they build."""

import pytest

from extractor.errors import InputError
from extractor.objective.objective import Objective
from extractor.objective.resolve import Config
from tests.support import metric_named, statistics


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
    assert str(Objective.parse(typed)) == header
    assert Objective.parse(header) == Objective.parse(typed)


@pytest.mark.parametrize("typed", ["", "BLUE", "BLEU:two", "BLEU:nan", "BLEU:0,TER:0", "BLEU@", "BLEU:1:2", "BLEU TER"])
def test_bad_objectives(typed):
    with pytest.raises(InputError):
        Objective.parse(typed)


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
    assert Objective.parse(wanted).positions_in(Objective.parse(stored)) == positions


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
        ("reflength:closest", "no key 'reflength'"),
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
        Config(text)


def test_a_setting_for_a_misspelt_member_is_refused():
    Config("TER.case:false").check_members(Objective.parse("BLEU"))
    with pytest.raises(InputError, match="BLEU@lx"):
        Config("BLEU@lx.case:false").check_members(Objective.parse("BLEU@lc,TER"))


def test_weights_come_from_one_place():
    assert Config("weights:2+1e+0").weighted(Objective.parse("BLEU,TER")).weights == (2, 1)
    for sctype in ("BLEU:1,TER:1", "BLEU"):
        with pytest.raises(InputError, match="--scconfig has"):
            Config("weights:2+1").weighted(Objective.parse(sctype))
