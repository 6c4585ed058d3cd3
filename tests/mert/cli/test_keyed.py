"""`tune`, `rerank`, `combine` and studies on sentences that have keys, and on columns that must not be features."""

import json
import re
from random import Random

import pytest

from tests.support import read, write

TUNE, RERANK = "multimert tune", "multimert rerank"
KALDI = "u_2 c d\nu_1 a b\n"
TABLE = "utt,hyp,am,gold\nu_1,a x,1,a b\nu_1,a b,0,\nu_2,c d,0,c d\nu_2,c,1,c d\n"
COLUMNS = "--columns", "id=utt,text=hyp"


@pytest.fixture(autouse=True)
def _files(cli):
    write("text", KALDI)
    write("table", TABLE)


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("kaldi", "u_1 a b\nu_2 c d\n"),
        ("trn", "a b (u_1)\nc d (u_2)\n"),
        ("jsonl", '{"id": "u_1", "text": "a b"}\n{"id": "u_2", "text": "c d"}\n'),
    ],
)
def test_the_weights_remember_the_columns_and_each_output_format_scores(cli, name, printed):
    cli.run(TUNE, "table", "-r", "text", "-s", "WER", *COLUMNS)
    write("out", output := cli.run(RERANK, "table", "--output-format", name).out)
    assert re.sub(r', "utt": .*}', "}", output) == printed
    assert json.loads(cli.run("multimert score", "out", "-r", "text", "-s", "WER", "--json").out)[0]["score"] == 0


def test_whole_numbers_are_keys_beside_keyed_references_or_the_lists_own(cli):
    write("table", TABLE.replace("u_", "40"))
    write("text", KALDI.replace("u_", "40"))
    for references in (["-r", "text", "--text-format", "kaldi"], ["--columns", "reference=gold"]):
        cli.run(TUNE, "table", "-s", "WER", *COLUMNS, *references)
        assert cli.run(RERANK, "table").out == "401 a b\n402 c d\n"


@pytest.mark.parametrize(
    ("references", "message"),
    [
        (KALDI + "u_3 e\n", "table: has nothing for the sentence u_3, which text has"),
        (KALDI.replace("u_2", "u_9"), "table:4: text has no sentence 'u_2'"),
        ("a b\nc d\n", "table:2: 'u_1' is not a line number from 0, and text has no keys"),
    ],
)
def test_keys_that_do_not_join(cli, references, message):
    write("text", references)
    assert cli.refusal(TUNE, "table", "-r", "text", *COLUMNS).startswith(message)


def test_an_added_feature_is_needed_again(cli):
    write("bare", "id,text\nu_1,a x\nu_1,a b\nu_2,c d\nu_2,c\n")
    write("lm", "-2\n-1\n-1\n-3\n")
    cli.run(TUNE, "bare", "-r", "text", "-s", "WER", "--add", "lm=lm")
    assert cli.run(RERANK, "bare", "--add", "LM=lm").out == "u_1 a b\nu_2 c d\n"
    assert "there is no feature lm" in cli.refusal(RERANK, "bare")
    assert "would replace" in cli.refusal(TUNE, "bare", "-r", "text", "--add", "lm=lm", "-o", "lm")


def test_a_feature_that_cdec_omits_may_be_absent_from_a_whole_list(cli):
    rows = ["u_1 ||| a x ||| LM=1 OOV=1", "u_1 ||| a b ||| LM=1", "u_2 ||| c ||| LM=1", "u_2 ||| c d ||| LM=2"]
    write("list", "".join(f"{row} ||| 0\n" for row in rows))
    cli.run(TUNE, "list", "-r", "text", "-s", "WER")
    write("later", "u_7 ||| no ||| LM=1 ||| 0\nu_7 ||| yes ||| LM=2 ||| 0\n")
    assert cli.run(RERANK, "later").out == "u_7 yes\n"
    write("later", "u_7 ||| no ||| OOV=1 ||| 0\n")
    assert "there is no feature LM" in cli.refusal(RERANK, "later")


@pytest.mark.parametrize("name", ["WER", "sent_bleu", "chrF2++", "cometScore"])
def test_a_column_named_like_a_metric_needs_a_choice(cli, name):
    write("table", f"id,text,am,{name}\nu_1,a b,0,1\nu_2,c d,0,1\n")
    assert f"--exclude {name}; " in cli.refusal(TUNE, "table", "-r", "text")
    cli.run(TUNE, "table", "-r", "text", "--exclude", name.upper())
    assert list(json.loads(read("weights.json"))["weights"]) == ["am"]
    cli.run(TUNE, "table", "-r", "text", "--features", name)
    assert list(json.loads(read("weights.json"))["weights"]) == [name]
    assert "there is no feature typo" in cli.refusal(TUNE, "table", "-r", "text", "--features", "am,typo")


def test_a_column_from_another_metric_leaks_too_and_a_good_model_does_not(cli):
    random, rows, words = Random(1), ["id,text,comet_qe,x7"], [f"w{number}" for number in range(12)]
    for sentence in range(80):
        for wrong in random.sample(range(6), 4):
            places = random.sample(range(12), wrong)
            text = " ".join("um" if at in places else word for at, word in enumerate(words))
            rows.append(f"{sentence},{text},{random.gauss(-wrong, 2)},{wrong / 12}")
    write("table", "\n".join(rows))
    write("text", f"{' '.join(words)}\n" * 80)
    assert "x7 reproduces WER" in cli.refusal(TUNE, "table", "-r", "text", "-s", "RIBES")
    cli.run(TUNE, "table", "-r", "text", "--exclude", "x7")


def test_a_study_takes_the_same_files(cli):
    write("lm", "1\n2\n3\n4\n")
    top = 'objectives = ["WER"]\nseeds = 1\ncolumns = {id = "utt", text = "hyp"}\n'
    sets = '[tune]\nlists = "table"\nreferences = "text"\nadd.lm = "lm"\nexclude = []\n'
    sets += '[[test]]\nlists = "table"\ncolumns = {id = "utt", text = "hyp", reference = "gold"}\nadd.lm = "lm"\n'
    write("study.toml", top + sets)
    cli.run("multimert study", "study.toml", "-o", "out")
    header, *rows = (line.split("\t") for line in read("out/results.tsv").decode().splitlines())
    assert [float(row[header.index("WER")]) for row in rows] == [0, 0, 25, 25]


def test_combination_joins_by_key_and_prints_keys(cli):
    for name, text in {"a": "u_1 a b\nu_2 c x\n", "b": "c d (u_2)\na y (u_1)\n", "c": KALDI}.items():
        write(f"systems/{name}", text)
    systems = [f"systems/{name}" for name in "abc"]
    cli.run("multimert combine", "train", *systems, "-r", "text", "-s", "WER", "-o", "model")
    assert cli.run("multimert combine", "apply", "model", *systems).out == "u_1 a b\nu_2 c d\n"


def test_a_version_that_a_tool_wrote_as_a_fraction(cli):
    write("weights.json", '{"format_version": 1.0, "weights": {"AM": -1}}')
    assert cli.run(RERANK, "table", *COLUMNS).out == "u_1 a b\nu_2 c d\n"


def test_padded_numbers_come_back_as_keys(cli):
    write("table", "id,text,qe\n001,b,0\n000,a,0\n")
    assert cli.run(RERANK, "table", "-w", "qe=1").out == "001 b\n000 a\n"
