"""Toolkits' lists all the way: `multimert tune` reads them, and under its weights `rerank` prints the references."""

import json
import re

import pytest

from tests.support import as_lines, write
from tests.toolkit_files import CANDIDATES, GOOD, KEYS, POOR, csv_list, kaldi, trn

TUNE, RERANK = "multimert tune", "multimert rerank"
PAIRS = list(zip(POOR, GOOD, strict=True))
ERROR_RATES = (0.33, 0) * 3


@pytest.fixture(autouse=True)
def _references(cli):
    write("ref", as_lines(GOOD))


def chosen(cli, *given, tuning=("-r", "ref")):
    cli.run(TUNE, *given, *tuning, "-s", "WER")
    return cli.run(RERANK, *given).out


def nbest(features):
    return as_lines(f"{at} ||| {text} ||| {features.format(am=am, lm=lm)}" for at, text, am, lm in CANDIDATES)


def vllm(at):
    outputs = [
        {"text": text, "cumulative_logprob": am, "logprobs": None, "stop_reason": None}
        for text, am in zip(PAIRS[at], (-1.5, -2.5), strict=True)
    ]
    return {"request_id": str(at), "outputs": outputs}


def sockeye(at):
    source = {"sentence_id": at + 1, "text": "die Quelle"}
    return source | {"translation": POOR[at], "score": 0.3, "translations": PAIRS[at], "scores": [[0.3], [0.5]]}


LISTS = {
    "travatar": nbest("{am} ||| am={am} lm={lm}"),
    "marian with word scores": nbest("WordScores= -0.5 {am} ||| F0= {am} ||| {am}"),
    "marian with a second scorer": nbest("0-0 1-1 R2L= {lm}  ||| F0= -1 ||| -1"),
    "sockeye": as_lines(map(sockeye, range(3))),
    "vllm, shuffled and with nulls": as_lines(map(vllm, (2, 0, 1))),
    "truth values": as_lines({"id": at, "text": text, "is_checked": text in GOOD} for at, text, *_ in CANDIDATES),
    "names as score takes them": csv_list("Utt ID,Hypothesis,am,lm"),
    "metrics without references": csv_list("id,text,CometKiwiXL,XCOMET-src"),
}


@pytest.mark.parametrize("content", LISTS.values(), ids=LISTS)
def test_lists_beside_plain_references(cli, content):
    write("list", content)
    assert chosen(cli, "list") == as_lines(GOOD)


KEYED_LISTS = {
    "rows": as_lines({"id": KEYS[at], "text": text, "am": am} for at, text, am, _ in CANDIDATES),
    "one object": json.dumps({KEYS[at]: {"sentences": PAIRS[at], "am": [-1.5, -2.5]} for at in range(3)}),
}


@pytest.mark.parametrize("references", [kaldi(GOOD, (2, 1, 0)), trn(GOOD, (1, 0, 2))], ids=["kaldi", "trn"])
@pytest.mark.parametrize("content", KEYED_LISTS.values(), ids=KEYED_LISTS)
def test_lists_beside_keyed_references(cli, content, references):
    write("list", content)
    write("ref", references)
    assert chosen(cli, "list") == kaldi(GOOD)


def test_espnets_folder_with_each_scorers_part_in_json(cli):
    for rank, (texts, am, lm) in enumerate([(POOR, -1.5, -9.5), (GOOD, -2.5, -4.5)], 1):
        parts = json.dumps({"decoder": f"tensor({am})", "lm": f"tensor({lm})"})
        for name, cells in {"text": texts, "score": [f"tensor({am})"] * 3, "scores": [parts] * 3}.items():
            write(f"decode/{rank}best_recog/{name}", kaldi(cells))
    write("ref", kaldi(GOOD))
    assert chosen(cli, "decode") == kaldi(GOOD)


def test_kaldis_list_with_its_costs(cli):
    keys = [f"{key}-{rank}" for key in KEYS for rank in (1, 2)]
    columns = zip(*((text, -am, -lm) for _, text, am, lm in CANDIDATES), strict=True)
    for name, cells in zip(("words", "ac_cost", "lm_cost"), columns, strict=True):
        write(name, as_lines(f"{key} {cell}" for key, cell in zip(keys, cells, strict=True)))
    write("ref", kaldi(GOOD))
    assert chosen(cli, "words", "--format", "kaldi", "--add", "ac=ac_cost", "--add", "lm=lm_cost") == kaldi(GOOD)


def test_nemos_manifest_holds_the_references_and_beams_of_any_size(cli):
    beams = [[[poor, -1.0], [good, -2.0], *[["we", -1.5]] * at] for at, (poor, good) in enumerate(PAIRS)]
    write("list", as_lines({"audio_filepath": f"{at}.wav", "text": GOOD[at], "beams": beams[at]} for at in range(3)))
    assert chosen(cli, "list", tuning=()) == as_lines(GOOD)


def test_new_text_needs_no_excluded_column_and_may_spell_the_others_in_capitals(cli):
    write("list", csv_list("id,text,am,lm,wer", ERROR_RATES))
    cli.run(TUNE, "list", "-r", "ref", "-s", "WER", "--exclude", "wer")
    write("new", csv_list("ID,Text,AM,LM"))
    assert cli.run(RERANK, "new").out == as_lines(GOOD)


def test_line_breaks_and_spaces_come_back_as_they_were(cli):
    texts = {"3.0": "First part.\n\nSecond\tpart.", "3.10": " two  spaces "}
    write("list", as_lines({"id": key, "text": text} for key, text in texts.items()))
    printed = cli.run(RERANK, "list", "--mbr", "CHRF", "--output-format", "jsonl").out
    assert {record["id"]: record["text"] for record in map(json.loads, printed.splitlines())} == texts


TABLE = csv_list("id,text,am,lm")


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"list": TABLE.replace("bridge", "café").encode("cp1252")}, [], "list:2: .*name its encoding"),
        ({"list": TABLE, "ref": as_lines(GOOD).upper()}, [], "case:false"),
        ({"list": TABLE}, ["-c", "norm:nopunct"], "norm.*WER"),
        ({"list": "id,text,am\n0,,1\n1,,1\n2,,1\n"}, [], "list: every hypothesis is empty"),
        ({"list/1best_recog/text": "", "list/1best_recog/score": ""}, [], "list: the list is empty"),
        ({"list": csv_list("id,text,am,YiSi-1-refA,wer", ERROR_RATES)}, [], "--exclude YiSi-1-refA,wer"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_refusals(cli, files, options, message):
    for name, content in files.items():
        write(name, content)
    assert re.search(message, cli.refusal(TUNE, "list", "-r", "ref", "-s", "WER", *options))
