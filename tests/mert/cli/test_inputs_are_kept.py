"""No command replaces one of its inputs, whatever the input is for."""

import shutil
from pathlib import Path

import pytest

from tests.support import ROOT, write

EXTRACT = "extractor -r ref -n nbest"
STORED = "-F f -S s"
COMBINE = "multimert combine train a b -o model"


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        (f"{EXTRACT} -s EXTERNAL -c scores:scores -S scores", "scores"),
        (f"{EXTRACT} -s METEOR -c jar:none,paraphrases:table -F table", "table"),
        (f"{EXTRACT} -s LEARNED -c model:model.json -F model.json", "model.json"),
        (f"{EXTRACT} -s UNTRANSLATED -c source:a -F a", "a"),
        (f"{EXTRACT} -s MERGE -S merge.init", "merge.init"),
        (f"mert {STORED} -i weights.txt", "weights.txt"),
        (f"mert {STORED} -p weights.txt", "weights.txt"),
        (f"pro {STORED} -o f", "f"),
        (f"pro {STORED} -d init.opt -w init.opt", "init.opt"),
        (f"kbmira {STORED} -s sparse -o sparse", "sparse"),
        ("multimert tune nbest -r ref -o nbest", "nbest"),
        ("multimert tune nbest -s EXTERNAL -c scores:scores -o scores", "scores"),
        ("multimert tune nbest -r ref -s LEARNED -c model:model.json -o model.json", "model.json"),
        ("multimert-decode -f moses.ini -n-best-list nbest 5", "nbest"),
        ("multimert-decode -f moses.ini -n-best-list moses.ini 5", "moses.ini"),
        ("multimert-decode -f moses.ini -i a -n-best-list a 5", "a"),
        ("multimert-decode -f moses.ini -weight-file sparse -n-best-list sparse 5", "sparse"),
        (f"{COMBINE} -r model/combination.json", "model/combination.json"),
        ("multimert study study.toml -o .", "results.tsv"),
        ("multimert learn set -s LEARNED -c model:model.json", "model.json"),
        ("multimert learn set -s WER -o set/systems/x", "set/systems/x"),
    ],
)
def test_an_output_over_an_input_is_refused(cli, command, kept):
    cli.extract()
    for name in ["a", "b", "model/combination.json", "results.tsv", "set/ref.txt", "set/systems/x", "set/systems/y"]:
        write(name, Path("ref").read_text())
    write("set/pairs.tsv", "1\tx\ty\n")
    write("scores", "0.5\n" * 6)
    write("table", "0.5\na\nb\n")
    write("sparse", "")
    write("weights.txt", "" if "-p" in command else Path("init.opt").read_text())
    write("merge.init", "BLEU 1 f s\n")
    write("moses.ini", "[candidates]\nnbest\n[weight]\nLM0= 1\nTM0= 1\n")
    write("study.toml", 'objectives = ["BLEU"]\n[tune]\nlists = "nbest"\nreferences = "results.tsv"\n')
    shutil.copy(ROOT / "tests/mert/learn/model-v1.json", "model.json")
    words = command.split()
    name_length = 2 if words[0] == "multimert" else 1
    message = cli.refusal(" ".join(words[:name_length]), *words[name_length:])
    assert f"{kept}: this output would replace the input" in message
