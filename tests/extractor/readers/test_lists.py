"""Lists in other formats than Moses'."""

import csv
import io
import json

import numpy as np
import pytest

from extractor.errors import InputError
from extractor.native.workers import Workers
from extractor.readers.lists import read_list

HEADER = ["id", "text", "r2l_score", "lm"]
ROWS = [[0, '"Hello," she said; twice', -1.5, 2], [0, "", -0.25, 3], [1, "1999", -1234.5, 4], [1, "naïve, no?", 0.5, 5]]
EXPECTED = [(id, text, {"r2l_score": r2l, "lm": lm}) for id, text, r2l, lm in ROWS]


def table(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def json_lines(objects):
    return "".join(json.dumps(fields) + "\n" for fields in objects)


def records(tmp_path, content, **options):
    (tmp_path / "list").write_bytes(content.encode())
    with Workers() as workers:
        batches = list(read_list(str(tmp_path / "list"), workers, "utf-8", (), **options))
    return [
        (id, line.decode(), dict(zip(batch.feature_names, row, strict=True)))
        for batch in batches
        for id, line, row in zip(batch.sentence_ids.tolist(), batch.lines(), batch.features.tolist(), strict=True)
    ]


SAME = {
    "marian": "".join(f"{id} ||| {text} ||| r2l_score={r2l} lm= {lm} ||| 0\n" for id, text, r2l, lm in ROWS),
    "jsonl": json_lines(dict(zip(HEADER, row, strict=True)) | {"source": "x", "tokens": [1] * row[3]} for row in ROWS),
    "nested jsonl": json_lines({"id": str(id), "text": text, "features": features} for id, text, features in EXPECTED),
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
    "joined": table([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "line break in a cell": table([HEADER, *ROWS]).replace("naïve, no", "naïve,\nno"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_every_form_reads_alike(tmp_path, content):
    assert records(tmp_path, content) == EXPECTED


def test_a_raw_tsv_keeps_a_text_that_is_all_in_quotes(tmp_path):
    assert records(tmp_path, 'id\ttext\tlm\n0\t"Yes"\t1\n')[0][1] == '"Yes"'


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
    assert records(tmp_path, beams, manifest_lines=2) == expected
    with pytest.raises(InputError, match="4 rows are no equal beams"):
        records(tmp_path, beams, manifest_lines=3)
    with pytest.raises(InputError, match="need --manifest"):
        records(tmp_path, beams)


def test_counts_with_underscores_stay_sparse(tmp_path):
    content = (
        "0 ||| a ||| lm= 1 2 w_a= 1 r2l_score= -0.5 ||| 0\n0 ||| b ||| lm= 3 4 w_a= 1 w_b= 1 r2l_score= -2 ||| 0\n"
    )
    assert records(tmp_path, content)[1][2] == {"lm_0": 3, "lm_1": 4, "r2l_score": -2}


@pytest.mark.parametrize(
    ("form", "old", "new", "message"),
    [
        ("marian", "r2l_score=-0.25 ", "", ":2: found the feature lm_0 where the first line has r2l_score_0"),
        ("jsonl", "-0.25", "NaN", ":2: the feature r2l_score is 'nan', which is not a finite number"),
        ("jsonl", "-1.5", "null", ":1: the feature r2l_score is missing"),
        ("jsonl", ', "lm": 2', "", ":1: the feature lm is missing"),
        ("jsonl", '"id": 1, "text": "1999"', '"id": 1, "text": 1999', ":3: the text is missing"),
        ("jsonl", '"id": 1', '"id": "utt1"', ":3: 'utt1' is not a sentence id"),
        ("jsonl", '"lm": 3,', '"lm": 3', ":2: Expecting ',' delimiter: expected one hypothesis a line"),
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
