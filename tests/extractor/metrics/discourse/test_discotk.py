import json
import os
import subprocess
import sys

import numpy as np
import pytest

from extractor.errors import InputError
from extractor.metrics.discourse import analyses
from extractor.metrics.discourse.dependencies import CategoryChains, RelationChains, RelationOverlap
from extractor.metrics.discourse.parser import SHIPPED
from extractor.metrics.discourse.syntax import Syntax
from extractor.metrics.discourse.trees import letters_of, read_trees
from tests.support import EXAMPLE, metric_named, needs_spacy, read, shared, statistics, write

TREES = """\
( Root (span 1 2)
  ( Nucleus (leaf 1) (rel2par span) (text _!He left -LRB- early -RRB-_!) )
  ( Satellite (leaf 2) (rel2par Purpose) (text _!to eat . <P>_!) ) )
( Root (span 1 2) ( Nucleus (leaf 1) (rel2par span) (text _!She ran_!) )
  ( Satellite (leaf 2) (rel2par purpose) (text _!to win_!) ) )
"""


def parsed(cli, text):
    write("text", text)
    write("trees", cli.run("multimert rst", "parse", "text").out)
    return list(read_trees("trees"))


@needs_spacy
def test_the_parser_finds_units_and_their_relation(cli):
    (tree,) = parsed(cli, "If it rains tomorrow, the match will be cancelled.\n")
    assert (tree.relation, [unit.role for unit in tree.children]) == ("contingency", ["Satellite", "Nucleus"])
    assert tree.children[0].words == ("If", "it", "rains", "tomorrow", ",")


@needs_spacy
def test_any_text_gets_a_tree(cli):
    lines = [
        b"",
        b"((( _! ) \xef\xbf\xbd",
        "日本語 ... \t the the".encode(),
        b"if he ran , " * 120,
        b"!" * 3000,
        b"a\0b",
    ]
    trees = parsed(cli, b"\n".join(lines))
    assert [tree.letters() for tree in trees] == [letters_of(line.decode(errors="replace")) for line in lines]


@needs_spacy
@pytest.mark.parametrize("sctype", ["DISCOTK-LIGHT", "DISCOTK-LIGHT-TUNED", "DP-HWC-C", "DP-HWC-R", "DP-OR"])
def test_a_score_does_not_depend_on_the_other_segments(sctype, tmp_path, monkeypatch):
    references, hypotheses = ((EXAMPLE / f"test.ref{number}").read_text().splitlines()[:12] for number in (0, 1))
    metric = metric_named(sctype)
    together = statistics(metric, [*hypotheses, references[0], ""], [references], [*range(12), 0, 0])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    alone = [statistics(metric, [ours], [[theirs]])[0] for ours, theirs in zip(hypotheses, references, strict=True)]
    assert together[:12].tolist() == np.array(alone).tolist()
    scores = metric.scores(together)
    assert scores[-2] == scores.max() > scores[0] > scores[-1]


@needs_spacy
def test_each_distinct_sentence_is_parsed_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    seen, parse = [], analyses.Analyser._parse
    monkeypatch.setattr(analyses.Analyser, "_parse", lambda self, texts: parse(self, seen.extend(texts) or texts))
    arguments = ["He left.", "He  left.", "She ran."], [["She ran."]], [0, 0, 0]
    first, second = (statistics(metric_named("DISCOTK-LIGHT,DP-OR"), *arguments).tolist() for _ in range(2))
    assert (first, sorted(seen)) == (second, ["He left.", "She ran."])
    assert (tmp_path / "multimert").stat().st_mode & 0o077 == 0


def test_given_trees_need_no_parser(cli):
    write("trees", TREES)
    write("ref", "He left (early) to eat.\n")
    write(
        "nbest",
        "".join(f"0 ||| {text} ||| F= 1 ||| 0\n" for text in ["he left (early) to eat .", "She ran to win", ""]),
    )
    script = "import sys; sys.modules['spacy'] = None; from mert.cli import extractor_main; extractor_main()"
    arguments = ["-r", "ref", "-n", "nbest", "-S", "s", "-s", "DISCOTK-LIGHT"]
    refused = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert (
        refused.stderr
        == "extractor: parsing needs the extra `discourse`: in the clone, run pip install '.[discourse]'\n"
    )
    subprocess.run([sys.executable, "-c", script, *arguments, "-c", "trees:trees"], check=True)
    same, alike, empty = (list(map(float, line.split())) for line in read("s").splitlines()[1:4])
    assert same == [1] * 6
    assert alike[0] == 1 > alike[1] > empty[1]
    write("nbest", "0 ||| He stayed ||| F= 1 ||| 0\n")
    assert cli.refusal("extractor", *arguments, "-c", "trees:trees") == "nbest:1: trees has no tree with this text"


@pytest.mark.parametrize("sctype", ["DISCOTK-LIGHT", "DP-OR"])
def test_another_language_is_refused(sctype):
    with pytest.raises(InputError, match="our parser is for English, and this is lang:de"):
        metric_named(sctype, "lang:de")


def test_other_metrics_import_nothing_of_it(cli):
    script = "import sys, mert; mert.score(['a'], ['a'], 'BLEU,METEOR', settings='jar:none'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "extractor.metrics.meteor.meteor" in modules
    assert not any(name in modules for name in ("spacy", "discourse", "sklearn"))


def test_the_dependency_metrics_by_hand():
    ours = Syntax(["The", "cat", "sat"], ["DT", "NN", "VBD"], ["det", "nsubj", "ROOT"], [1, 2, 2])
    theirs = Syntax(["the", "cat", "purred"], ["DT", "NN", "VBZ"], ["det", "nsubj", "ROOT"], [1, 2, 2])
    for metric, expected in {
        CategoryChains(): (2 / 3 + 1 / 2 + 0) / 3,
        RelationChains(): 1,
        RelationOverlap(): 5 / 7,
    }.items():
        assert metric.compare(metric.bags_of(ours), metric.bags_of(theirs)) == pytest.approx([expected])


@needs_spacy
def test_training_gives_a_parser_as_good_as_the_shipped_one(cli):
    gum = shared("gum")
    trained = cli.run("multimert rst", "train", gum, "-o", "rst.json").out
    shipped = cli.run("multimert rst", "score", gum, "--split", "dev").out
    ours, theirs = (list(map(float, table.split()[6:])) for table in (trained, shipped))
    assert ours == pytest.approx(theirs, abs=1)
    assert min(np.subtract(ours, [78, 78, 60, 48])) > 0
    assert os.path.getsize(SHIPPED) < 5e6
    write("rst.json", json.dumps(json.loads(read("rst.json")) | {"format_version": 2}))
    assert "has format version 2" in cli.refusal("multimert rst", "parse", "ref", "--parser", "rst.json")
