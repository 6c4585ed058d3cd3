"""What `multimert rerank` keeps of its lists, and the one selection of the best candidates."""

import json
from random import Random

import numpy as np
import pandas
import pytest

import mert
from extractor.corpus.candidates import Candidates
from extractor.text.segments import Segments
from mert.reranking.choosing import Leaders, no_details
from mert.weights import Weights
from tests.support import write

RERANK = "multimert rerank"


def records(cli, *arguments):
    return list(map(json.loads, cli.run(RERANK, *arguments, "--output-format", "jsonl").out.splitlines()))


@pytest.mark.parametrize("is_distinct", [False, True])
@pytest.mark.parametrize("count", [1, 3, 50])
def test_the_leaders_are_the_first_of_a_stable_sort(count, is_distinct):
    random = Random(count)
    rows = [(random.randrange(5), random.choice("abcdef"), random.randrange(4)) for _ in range(120)]
    leaders = Leaders(Weights(np.ones(1)), no_details, count, is_distinct)
    for start in range(0, len(rows), 17):
        ids, texts, scores = zip(*rows[start : start + 17], strict=True)
        text = Segments.of_texts("list", texts)
        text.sentence_ids = np.array(ids, np.int32)
        leaders.add(Candidates.of(text, ["score"], np.array(scores, np.float32)[:, None]))
    for sentence in range(5):
        own = [(text, score, rank) for rank, (_, text, score) in enumerate((r for r in rows if r[0] == sentence), 1)]
        best = sorted(own, key=lambda row: -row[1])
        if is_distinct:
            best = [row for at, row in enumerate(best) if row[0] not in [text for text, *_ in best[:at]]]
        assert [choice[:3] for choice in leaders.of_sentence[sentence]] == best[:count]


def test_numbers_with_gaps_are_keys_in_a_table_and_a_loss_in_moses_format(cli):
    frame = pandas.DataFrame({"id": [4, 4, 1, 1], "text": list("abcd"), "qe": [0, 1, 1, 0]})
    assert mert.rerank(frame, {"qe": 1}) == {4: "b", 1: "c"}
    write("list.csv", frame.to_csv(index=False))
    assert cli.run(RERANK, "list.csv", "-w", "qe=1").out == "4 b\n1 c\n"
    write("list", "0 ||| a ||| qe= 1\n2 ||| b ||| qe= 1\n")
    assert "has no hypothesis for sentence 1" in cli.refusal(RERANK, "list", "-w", "qe=1")
    assert cli.run(RERANK, "list", "--mbr", "CHRF").out == "0 a\n2 b\n"


def test_a_chosen_record_keeps_its_key_and_its_sentences_fields(cli):
    sentence = {"audio_filepath": "b.wav", "seed": 2**64 - 59, "text": "we leave"}
    write("list.json", json.dumps(sentence | {"beams": [["we live", -1.0], ["we leave", -2.0]]}))
    (chosen,) = records(cli, "list.json", "-w", "score=1")
    kept = {"audio_filepath": "b.wav", "seed": 2**64 - 59, "former_text": "we leave", "score": -1}
    assert chosen == {"id": 0, "text": "we live", "rerank_score": -1, "former_rank": 1} | kept


@pytest.mark.parametrize("key", [2**63 + 1, "3.10", "007"])
def test_keys_and_long_numbers_come_back_as_they_came(cli, key):
    record = {"id": key, "text": "a", "qe": 1, "hash": 2**64 - 1}
    write("list.jsonl", json.dumps(record))
    write("list.csv", f"id,text,qe,hash\n{key},a,1,{record['hash']}\n")
    assert records(cli, "list.jsonl", "-w", "qe=1")[0].items() >= record.items()
    assert records(cli, "list.csv", "-w", "qe=1")[0].items() >= (record | {"id": str(key)}).items()


def test_the_winning_file_is_named_if_there_are_several(cli):
    write("one.csv", "id,text,qe\n0,a,1\n1,b,0\n")
    write("two.csv", "id,text,qe\n0,c,0\n1,d,1\n")
    assert [row["former_file"] for row in records(cli, "one.csv", "two.csv", "-w", "qe=1")] == ["one.csv", "two.csv"]
    assert "former_file" not in records(cli, "one.csv", "-w", "qe=1")[0]
