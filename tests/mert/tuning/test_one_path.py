"""The same inputs give the same weights through every front end, each with its own defaults."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import mert
from examples.recipe import copy_example
from extractor.objective.resolve import resolve_objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.readers.joined_lists import ListFiles
from extractor.readers.list_options import ListOptions
from mert.tuning.pipeline import tune
from mert.tuning.pool_builder import build_scored_lists
from mert.tuning.spec import StudyPreset, TuningSpec
from tests.support import read, write

LIST, REFERENCES = "in/dev.nbest", ["in/dev.ref0", "in/dev.ref1"]


def by_pipeline(preset):
    spec = preset(resolve_objective("BLEU", Settings(), preset.rules), Settings())
    files = ListFiles([LIST], spec.list_options(ListOptions()), REFERENCES)
    with Workers(1) as workers:
        return tune(spec, build_scored_lists(spec, files.open(workers), workers)).weights.tolist()


def weights_in(path):
    return list(json.loads(read(path))["weights"].values())


def test_the_command_and_the_api_have_the_specifications_defaults(cli):
    copy_example("dev", range(25), 2, Path("in", "dev"))
    expected = by_pipeline(TuningSpec)
    cli.run("multimert tune", LIST, *(f"-r{path}" for path in REFERENCES))
    assert weights_in("weights.json") == expected
    lists, references = mert.read_list(LIST), mert.read_references(*REFERENCES)
    assert mert.tune(lists, references=references).weights.tolist() == expected
    assert mert.tune(pandas.DataFrame(lists.records()), references=references).weights == pytest.approx(expected)


def test_a_study_has_those_of_its_preset(cli):
    copy_example("dev", range(25), 2, Path("in", "dev"))
    write("study.toml", f'objectives = ["BLEU"]\n[tune]\nlists = "{LIST}"\nreferences = {json.dumps(REFERENCES)}\n')
    cli.run("multimert study", "study.toml", "-o", "out")
    assert weights_in("out/weights/BLEU.mert.seed1.json") == by_pipeline(StudyPreset)


@pytest.mark.parametrize(
    ("flags", "keywords", "message"),
    [
        (["--aggregate"], {"aggregate": True}, "aggregate.? goes with .*consensus"),
        (["--lexical", "--folds=2"], {"lexical": True, "folds": 2}, "lexical.? has 5 folds of its own"),
        (["-cregtype:min", "--optimizer=pro"], {"settings": "regtype:min", "optimizer": "pro"}, "pro has none"),
    ],
)
def test_the_api_refuses_what_the_command_refuses(cli, flags, keywords, message):
    assert re.search(message, cli.refusal("multimert tune", "nbest", "-r", "ref", *flags))
    with pytest.raises(mert.InputError, match=message):
        mert.tune(mert.read_list("nbest"), references=mert.read_references("ref"), **keywords)


def test_moses_commands_do_not_load_arrow(cli):
    script = (
        "import sys; from mert.cli.commands import extractor, mert, evaluator;"
        "extractor.main(['-r', 'ref', '-n', 'nbest']); evaluator.main(['-R', 'ref', '-C', 'ref']);"
        "sys.exit('pyarrow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
