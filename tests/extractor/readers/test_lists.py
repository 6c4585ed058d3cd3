"""Lists in other formats than Moses'."""

import csv
import io
import json
import os

import numpy as np
import pandas
import pyarrow.parquet
import pytest

from extractor.corpus.keys import is_line_number
from extractor.errors import InputError
from extractor.parallel.threads import Workers
from extractor.readers.list_options import FeatureChoice, ListOptions
from extractor.readers.lists import read_lists
from extractor.text.reading import Reading
from extractor.text.segments import Field
from tests.support import write

HEADER = ["id", "text", "r2l_score", "lm"]
ROWS = [[0, '"Hello," she said; twice', -1.5, 2], [0, "", -0.25, 3], [1, "1999", -1234.5, 4], [1, "naïve, no?", 0.5, 5]]
EXPECTED = [(id, text, {"r2l_score": r2l, "lm": lm}) for id, text, r2l, lm in ROWS]


def table(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def json_lines(objects):
    return "".join(json.dumps(fields) + "\n" for fields in objects)


def records(tmp_path, content, **options):
    """Each candidate's key, as a number if it is one, its text, and its features."""
    if content is not None:
        (tmp_path / "list").write_bytes(content.encode() if isinstance(content, str) else content)
    with Workers() as workers:
        batches = list(read_lists([str(tmp_path / "list")], ListOptions(**options), workers))
    return [
        (
            int(float(key)) if is_line_number(str(key)) else key,
            line.decode(),
            dict(zip(batch.feature_names, row, strict=True)),
        )
        for batch in batches
        for key, line, row in zip(
            np.take(batch.keys, batch.sentence_ids), batch.lines(), batch.features.tolist(), strict=True
        )
    ]


def by_sentence(layout):
    """JSON Lines with an object for each sentence, which `layout` makes from its rows."""
    return json_lines(layout([row[1:] for row in ROWS if row[0] == id]) | {"duration": 1.5} for id in (0, 1))


def parquet():
    frame = pandas.DataFrame(ROWS, columns=HEADER, index=[7, 3, 9, 1])
    return frame.to_parquet()


def marian(aside):
    return "".join(f"{id} ||| {text} ||| {aside.format(lm=lm)} ||| F0= {r2l} ||| 0\n" for id, text, r2l, lm in ROWS)


SAME = {
    "marian": "".join(f"{id} ||| {text} ||| r2l_score={r2l} lm= {lm} ||| 0\n" for id, text, r2l, lm in ROWS),
    "jsonl": json_lines(dict(zip(HEADER, row, strict=True)) | {"source": "x", "tokens": [1] * row[3]} for row in ROWS),
    "nested jsonl": json_lines({"id": str(id), "text": text, "features": features} for id, text, features in EXPECTED),
    "cdec": "".join(f"{id} ||| {text} ||| lm={lm} r2l_score={r2l} ||| 0\n" for id, text, r2l, lm in ROWS),
    "nested objects": by_sentence(lambda rows: {"any_name": [dict(zip(HEADER[1:], row, strict=True)) for row in rows]}),
    "parallel lists": by_sentence(lambda rows: dict(zip(["hyps", *HEADER[2:]], zip(*rows, strict=True), strict=True))),
    "parquet": parquet(),
    "old mac": table([HEADER, *ROWS], lineterminator="\r"),
    "csv": table([HEADER, *ROWS]),
    "all quoted": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "pandas tsv": table([["", *HEADER], *([at, *row] for at, row in enumerate(ROWS))], delimiter="\t"),
    "raw tsv": "".join("\t".join(map(str, row)) + "\n" for row in [HEADER, *ROWS]),
    "float ids and a text column": table([[*HEADER, "system"], *([float(row[0]), *row[1:], "big"] for row in ROWS)]),
    "spreadsheet": "\ufeffsep=;\r\nMy beams;;\r\n;;\r\n"
    + table(
        [
            [" ID", "Text ", *HEADER[2:], ""],
            *([*row[:2], str(row[2]).replace(".", ","), row[3], ""] for row in ROWS),
            [""] * 5,
        ],
        delimiter=";",
    ),
    "spaces after tabs": "".join("\t ".join(map(str, row)) + "\n" for row in [HEADER, *ROWS]),
    "joined": table([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "line break in a cell": table([HEADER, *ROWS]).replace("naïve, no", "naïve,\nno"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_every_form_reads_alike(tmp_path, content):
    assert records(tmp_path, content) == EXPECTED


@pytest.mark.parametrize("text", ['"Yes"', '"Yes, we can."'])
def test_a_raw_tsv_keeps_a_text_that_is_all_in_quotes(tmp_path, text):
    assert records(tmp_path, f"id\ttext\tlm\n0\t{text}\t1\n")[0][1] == text


def test_excels_quotes_around_commas_need_evidence_or_a_format(tmp_path):
    header, row = "id\ttext\tlm\r\n", '0\t"Yes, we can."\t1\r\n'
    assert (
        records(tmp_path, header + 5 * row)[0][1]
        == records(tmp_path, header + row, format="csv")[0][1]
        == "Yes, we can."
    )
    assert records(tmp_path, header + row, format="tsv")[0][1] == '"Yes, we can."'
    with pytest.raises(InputError, match='format="csv" or format="tsv"'):
        records(tmp_path, header + row)


def test_named_columns_truth_values_and_a_choice_of_features(tmp_path):
    content = "Utt,id,HYP,text,ok,lm,gaps\na b,7,yes,no,TRUE,1,\na b,8,so,no,false,2,nan\n"
    reading = Reading(is_moses_command=False, columns={"id": "utt", "text": "hyp"})
    options = {"reading": reading, "choice": FeatureChoice(exclude=["GAPS", "id"])}
    assert records(tmp_path, content, **options) == [
        ("a b", "yes", {"ok": 1, "lm": 1}),
        ("a b", "so", {"ok": 0, "lm": 2}),
    ]


@pytest.mark.parametrize(
    "aside",
    [
        "0-0 1-1 lm= {lm} ",
        "0.5,0.5 1e-05,1 lm= {lm}",
        "0-0 ||| WordScores= -1 -2 lm= {lm}",
        "0-0 ||| 0-0 lm= {lm}",
        "lm= {lm}",
    ],
)
def test_marians_alignments_word_scores_and_appended_features(tmp_path, aside):
    assert records(tmp_path, marian(aside)) == [(id, text, {"F0": r2l, "lm": lm}) for id, text, r2l, lm in ROWS]


def test_cdec_omits_zeros_and_ids_may_be_keys(tmp_path):
    found = records(tmp_path, "u-1 ||| a ||| tm_pt_0=-1 ||| 0\nu-1 ||| b ||| OOV=2 ||| 0\nu-2 ||| c |||  ||| 0\n")
    assert [(key, [*row.values()]) for key, _, row in found] == [("u-1", [-1, 0]), ("u-1", [0, 2]), ("u-2", [0, 0])]


def test_sockeye(tmp_path):
    lines = [
        {
            "sentence_id": 1,
            "text": "x",
            "translation": "a",
            "score": 1,
            "translations": ["a", "b"],
            "scores": [[1, 9], [2, 9]],
        },
        {"sentence_id": 2, "translation": "", "score": -np.inf},
    ]
    assert records(tmp_path, json_lines(lines)) == [
        (0, "a", {"score": 1}),
        (0, "b", {"score": 2}),
        (1, "", {"score": 0}),
    ]


def test_espnets_jobs_and_ranks(tmp_path):
    for job, rank, text, score in [(1, 10, "u_1 c", -3), (1, 2, "u_1", -2), (2, 1, "u_2 d", -4), (1, 1, "u_1 a b", -1)]:
        folder = tmp_path / "list" / "logdir" / f"output.{job}" / f"{rank}best_recog"
        write(folder / "text", f"{text}\n")
        write(folder / "score", f"{text[:3]} tensor({score}., device='cuda:0')\n")
        write(folder / "scores", f"{text[:3]} {{'lm': tensor({2 * score}.)}}\n")
    expected = [("u_1", "a b", -1), ("u_2", "d", -4), ("u_1", "", -2), ("u_1", "c", -3)]
    assert records(tmp_path, None) == [(key, text, {"score": score, "lm": 2 * score}) for key, text, score in expected]
    write(tmp_path / "lm", "u_2 4\nu_1 1\nu_1 2\nu_1 3\n")
    assert [row["x"] for *_, row in records(tmp_path, None, added={"x": str(tmp_path / "lm")})] == [1, 4, 2, 3]
    write(tmp_path / "lm", "1\n2\n3\n4\n")
    with pytest.raises(InputError, match="must be `key number`"):
        records(tmp_path, None, added={"x": str(tmp_path / "lm")})
    write(folder / "score", "u_3 tensor(-1.)\n")
    with pytest.raises(InputError, match=r"score:1: .*text has no sentence 'u_3'"):
        records(tmp_path, None)


def test_an_array_of_one_length_is_several_features(tmp_path):
    assert records(tmp_path, '{"id": 0, "text": "a", "tm": [1, 2]}')[0][2] == {"tm_0": 1, "tm_1": 2}


def test_fairseq(tmp_path):
    log = "2024-01-01 | INFO | loading\nS-1\tja\nT-1\tyes\nH-1\t-0.5\ty@@ es\nD-1\t-0.5\tyes\nP-1\t-1 0\n"
    old_style = "H-1\t-2.0\tno\nP-1\t-2\nS-0\tx\nH-0\t-1e-2\t\nGenerate test with beam=2: BLEU4 = 1.0\n"
    found = records(tmp_path, log + old_style)
    assert found == [(1, "yes", {"score": -0.5}), (1, "no", {"score": -2}), (0, "", {"score": np.float32(-0.01)})]


def test_nemo(tmp_path):
    beams = "a b\t-1.0\n\t-2.0\nc\t-3.0\nnull\t-4.0\n"
    expected = [(0, "a b", {"score": -1}), (0, "", {"score": -2}), (1, "c", {"score": -3}), (1, "null", {"score": -4})]
    two, three = (str(tmp_path / name) for name in ("two", "three"))
    write(two, 2 * '{"text": "a"}\n')
    write(three, 3 * '{"text": "a"}\n')
    assert records(tmp_path, beams, manifest=two) == expected
    with pytest.raises(InputError, match="4 rows are no equal beams"):
        records(tmp_path, beams, manifest=three)
    assert len(records(tmp_path, "a b\t-2\na\t-1\nc\t-3\nd\t-4\n", manifest=two)) == 4  # as a transducer sorts
    uneven = "yes\t-2\nwe saw the cat\t-1\nwe saw the cap\t-3\nwe saw a cat\t-4\n"
    with pytest.raises(InputError, match="list:2: another utterance seems to start"):
        records(tmp_path, uneven, manifest=two)
    with pytest.raises(InputError, match="need manifest=FILE"):
        records(tmp_path, beams)


def test_kaldis_candidates_go_by_utterance_and_rank(tmp_path):
    write(tmp_path / "lm", "a-1-1 1\nb-1 4\na-1-10 3\na-1-2 2\n")
    found = records(
        tmp_path,
        "a-1-1 x\na-1-10 z\nb-1\na-1-2 y\n",
        format="kaldi",
        added={"lm": str(tmp_path / "lm")},
        needs_features=False,
    )
    assert found == [("a-1", "x", {"lm": 1}), ("a-1", "y", {"lm": 2}), ("a-1", "z", {"lm": 3}), ("b", "", {"lm": 4})]


@pytest.mark.parametrize("line", ["{text}\t{score}\n", "{score} ||| {text}\n"])
def test_samples_with_their_scores(tmp_path, line):
    content = "".join(line.format(text=text, score=score) for text, score in [("a b", -0.5), ("c", -1.5)])
    assert records(tmp_path, content, samples=2) == [(0, "a b", {"score": -0.5}), (0, "c", {"score": -1.5})]


def test_a_table_of_several_chunks_keeps_its_line_numbers(tmp_path):
    rows = [[row // 10, f"one\ntwo {row}", row] for row in range(60_000)]
    assert [row["lm"] for *_, row in records(tmp_path, table([["id", "text", "lm"], *rows]))] == list(range(60_000))
    with pytest.raises(InputError, match="list:120002: the feature lm is 'x'"):
        records(tmp_path, table([["id", "text", "lm"], *rows, [0, "a", "x"]]))


def test_counts_with_underscores_stay_sparse(tmp_path):
    content = (
        "0 ||| a ||| lm= 1 2 w_a= 1 r2l_score= -0.5 ||| 0\n0 ||| b ||| lm= 3 4 w_a= 1 w_b= 1 r2l_score= -2 ||| 0\n"
    )
    assert records(tmp_path, content)[1][2] == {"lm_0": 3, "lm_1": 4, "r2l_score": -2}


@pytest.mark.parametrize(
    ("form", "old", "new", "message"),
    [
        ("marian", "r2l_score=-0.25 ", "", ":2: found the feature lm_0 where the first line has r2l_score_0"),
        ("jsonl", "-0.25", "NaN", ":2: the feature r2l_score is missing"),
        ("jsonl", "-1.5", "null", ":1: the feature r2l_score is missing"),
        ("jsonl", ', "lm": 2', "", ":1: the feature lm is missing"),
        ("jsonl", '"id": 1, "text": "1999"', '"id": 1, "text": 1999', ":3: the text is missing"),
        ("jsonl", '"id": 1', '"utt": 1', ":3: the key id is missing"),
        ("jsonl", "1999", "\\ud83d", ":3: the text holds '\\ud83d', which is half a character"),
        ("cdec", "lm=3", "lm=3 lm=4", ":2: expected each feature once"),
        ("parallel lists", '["1999", "na\\u00efve, no?"]', "[]", ":2: the sentence has no candidates"),
        ("jsonl", '"lm": 3,', '"lm": 3', ":2: expected one JSON object a line"),
        ("csv", "-1.5", "", ":2: the feature r2l_score is missing"),
        ("csv", "-1234.5", '"-1,234"', ":4: the feature r2l_score is '-1,234'"),
        ("csv", '"naïve, no?"', "naïve, no?", ":5: the row has 5 cells, but the header has 4"),
        ("csv", 'no?"', "no?", ":5: the row cannot be read"),
        ("csv", "r2l_score", "lm", ":1: two columns are called lm"),
        ("spreadsheet", "0,5", "0.5", ":5: the feature r2l_score is '-1,5'"),
    ],
    ids=lambda text: text[:24],
)
def test_faults_name_their_line(tmp_path, form, old, new, message):
    with pytest.raises(InputError) as refusal:
        records(tmp_path, SAME[form].replace(old, new))
    assert f"list{message}" in str(refusal.value)


def batches_of(path, **options):
    with Workers() as workers:
        return list(read_lists([str(path)], ListOptions(**options), workers))


def test_parquet_from_a_pipe(tmp_path):
    reader, writer = os.pipe()
    os.write(writer, parquet())
    os.close(writer)
    (tmp_path / "list").symlink_to(f"/dev/fd/{reader}")
    assert records(tmp_path, None) == EXPECTED
    os.close(reader)


def test_parquet_in_a_folder_of_parts_or_partitions(tmp_path):
    frame = pandas.DataFrame(ROWS, columns=HEADER)
    write(tmp_path / "list" / "part.2.parquet", frame[:3].to_parquet())
    write(tmp_path / "list" / "part.10.parquet", frame[3:].to_parquet())
    assert records(tmp_path, None) == EXPECTED
    frame.to_parquet(tmp_path / "by_id" / "list", partition_cols=["id"])
    assert records(tmp_path / "by_id", None) == EXPECTED


def test_a_map_column_holds_features(tmp_path):
    keys, texts, features = zip(*EXPECTED, strict=True)
    maps = pyarrow.array([list(row.items()) for row in features], pyarrow.map_(pyarrow.string(), pyarrow.float64()))
    pyarrow.parquet.write_table(pyarrow.table({"id": keys, "text": texts, "scores": maps}), tmp_path / "list")
    assert records(tmp_path, None) == EXPECTED


def chat_completion(rows):
    choices = [
        {"index": index, "message": {"content": text, "refusal": None}, "logprobs": {"refusal": None}}
        | {"r2l_score": r2l, "lm": lm}
        for index, (text, r2l, lm) in enumerate(rows)
    ]
    return {"id": f"chatcmpl-{'ab'[rows[0][2] > 2]}", "created": 1700000000, "choices": choices}


def test_openais_responses_and_their_batches(tmp_path):
    assert records(tmp_path, by_sentence(chat_completion)) == EXPECTED
    responses = list(map(json.loads, by_sentence(chat_completion).splitlines()))
    batch = [{"id": "batch_req_x", "custom_id": str(id), "response": {"body": responses[id]}} for id in (1, 0)]
    assert records(tmp_path, json_lines(batch)) == EXPECTED[2:] + EXPECTED[:2]


def vllm(ids):
    return json_lines({"request_id": id, "outputs": [{"text": "a", "cumulative_logprob": -1}]} for id in ids)


@pytest.mark.parametrize(
    ("ids", "keys"),
    [
        (["2", "0", "1"], [2, 0, 1]),
        ([7, 101], [7, 101]),
        (["job-2", "job-1"], ["job-2", "job-1"]),
        (["100", "101"], [0, 1]),  # vLLM counts on from one call to the next
        (["cmpl-f", "cmpl-a"], [0, 1]),
        (["0", "1", "0", "1"], [0, 1, 2, 3]),  # two jobs' outputs in one file
    ],
)
def test_a_nested_list_goes_by_its_ids_where_they_are_certain(tmp_path, ids, keys):
    assert [key for key, *_ in records(tmp_path, vllm(ids))] == keys


def test_a_counter_that_changes_its_ways_late_is_refused(tmp_path):
    with pytest.raises(InputError, match="list:10001: request_id steps back here"):
        records(tmp_path, vllm([*range(10_000, 20_000), *range(10_000)]))
    with pytest.raises(InputError, match="list:10001: request_id starts again here"):
        records(tmp_path, vllm([*range(10_000), *range(10_000)]))


def test_large_integers_stay_exact(tmp_path):
    seeds = [2**64 - 59, 2**64 - 58]
    write(tmp_path / "list", json_lines({"id": seed, "text": "a", "lm": 1, "run": {"seeds": [seed]}} for seed in seeds))
    (batch,) = batches_of(tmp_path / "list", choice=FeatureChoice(["lm"]))
    assert batch.given_keys() == seeds
    assert batch.table.values("run") == [{"seeds": [seed]} for seed in seeds]


@pytest.mark.parametrize("gap", ["", "NA", "None", "nan"])
def test_a_gap_in_the_metrics_column_is_nan(tmp_path, gap):
    write(tmp_path / "list", f"id,text,lm,MQM\n0,a,1,{gap}\n0,b,2,-5\n")
    (batch,) = batches_of(tmp_path / "list", fields=["mqm"])
    assert batch.feature_names == ("lm",)
    np.testing.assert_array_equal(batch.fields[Field("mqm")], [np.nan, -5])


def test_an_added_feature_may_be_excluded(tmp_path):
    write(tmp_path / "wer", "1\n2\n3\n4\n")
    options = {"added": {"wer": str(tmp_path / "wer")}, "choice": FeatureChoice(exclude=["WER"])}
    assert records(tmp_path, SAME["csv"], **options) == EXPECTED
