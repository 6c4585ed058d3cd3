"""Outputs and references as people save them, through `multimert score`: the clean files' WER, or the way out."""

import json
import re
from itertools import product

import pytest

from tests.support import as_lines, write
from tests.toolkit_files import GOOD, KEYS, POOR, POOR_WER, kaldi, trn

WORDS = ["".join(letters) for letters in product("bdgklmnprst", "aeiou", "lmnrs")]
AMOUNTS = ["200g", "100ml", "2tbsp", "50g", "1kg", "3tsp", "250ml", "30g", "400g", "75ml"]


def rows(header, end=""):
    return lambda texts: header + as_lines(f"{key},{text}{end}" for key, text in zip(KEYS, texts, strict=True))


def segments(texts):
    return "".join(f'<seg id="{number}">{text}</seg>\n' for number, text in enumerate(texts, 1))


def sgml(kind, texts):
    return f'<{kind} setid="x" trglang="en">\n<doc sysid="s" docid="d">\n{segments(texts)}</doc>\n</{kind}>\n'


def records(**columns):
    return as_lines(dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def scoring(output, references, suffix=""):
    """Writes both files, and returns the command that scores them."""
    write(f"output{suffix}", output)
    write(f"gold{suffix}", references)
    return "multimert score", f"output{suffix}", "-r", f"gold{suffix}", "-s", "WER", "--json"


def score_of(printed):
    return json.loads(printed.out)[0]["score"]


TABLES = {
    "header with spaces": (".csv", rows("File Name,Transcript\n")),
    "header with a hyphen": (".csv", rows("utt-id, text\n")),
    "title above the header": (".csv", rows("Results of May\n\nid,text\n")),
    "comma at each line's end": (".csv", rows("id,text,\n", end=",")),
    "one column": (".csv", lambda texts: as_lines(["text", *(f'"{text}"' for text in texts)])),
    "array of strings": (".json", lambda texts: json.dumps(texts, indent=1)),
}


@pytest.mark.parametrize(("suffix", "table"), TABLES.values(), ids=TABLES)
def test_tables(cli, suffix, table):
    assert score_of(cli.run(*scoring(table(POOR), table(GOOD), suffix))) == pytest.approx(POOR_WER)


SUPPLEMENTED = f"""<?xml version="1.0"?>
<dataset id="t"><doc id="d">
<src lang="fr"><p>{segments(KEYS)}</p></src>
<ref lang="en" translator="A"><p>{segments(GOOD)}</p></ref>
<supplemental type="clean_source"><p>{segments(KEYS)}</p></supplemental>
</doc></dataset>
"""
PAIRS = {
    "sgml": (sgml("tstset", POOR), sgml("refset", GOOD)),
    "xml with a supplement": (as_lines(POOR), SUPPLEMENTED),
    "score before the text": (as_lines(f"-0.4 ||| {text}" for text in POOR), as_lines(GOOD)),
    "score after the text": (as_lines(f"{text}\t-0.4" for text in POOR), as_lines(GOOD)),
    "trn's keys in any case": (trn(POOR).replace("bert", "BERT"), trn(GOOD)),
    "sclite's marks": (trn(POOR), "** a note\n" + trn(GOOD).replace("old", "{ old }").replace("very", "very @")),
}


@pytest.mark.parametrize(("output", "references"), PAIRS.values(), ids=PAIRS)
def test_marks_and_scores_are_no_words(cli, output, references):
    assert score_of(cli.run(*scoring(output, references))) == pytest.approx(POOR_WER)


def test_a_cell_may_hold_a_whole_recording(cli):
    table = f"id,text\ncall1,{' '.join(WORDS * 200)}\n"  # Python's csv module stops at 128 kB
    assert score_of(cli.run(*scoring(table.replace("bal ", "x ", 11), table, ".csv"))) == pytest.approx(11 / 550)


def test_the_log_says_how_each_file_was_read(cli):
    log = cli.run(*scoring(kaldi(POOR, (2, 0, 1)), trn(GOOD))).err
    assert log == "Read gold as trn: 3 sentences\nRead output as kaldi: 3 sentences\n"


MANIFEST = records(audio_filepath=["a.wav", "b.wav", "c.wav"], text=GOOD, pred_text_small=POOR)


def test_a_manifest_is_not_scored_against_itself(cli):
    assert score_of(cli.run(*scoring(MANIFEST, MANIFEST, ".json"))) == pytest.approx(POOR_WER)


def after(first_words, texts):
    return as_lines(f"{word} {texts[at % len(texts)]}" for at, word in enumerate(first_words))


DOUBTS = {
    "two fields may be the text": (
        records(id=KEYS, text=["die Quelle"] * 3, output=POOR),
        records(id=KEYS, text=["die Quelle"] * 3, target=GOOD),
        "--columns text=output",
        POOR_WER,
    ),
    "words like keys": (after(AMOUNTS, ["flower"]), after(AMOUNTS, ["flour"]), "--text-format lines", 50),
    "keys like words": (after(WORDS[:60], POOR), after(WORDS[:60], GOOD), "--text-format kaldi", POOR_WER),
}


@pytest.mark.parametrize(("output", "references", "way_out", "score"), DOUBTS.values(), ids=DOUBTS)
def test_a_doubt_is_refused_with_the_option_that_settles_it(cli, output, references, way_out, score):
    command = scoring(output, references)
    option, value = way_out.split()
    assert option in cli.refusal(*command)
    assert score_of(cli.run(*command, option, value)) == pytest.approx(score)


def test_a_table_without_a_header_is_refused(cli):
    output, references = (as_lines(f"{at},{text}" for at, text in enumerate(texts)) for texts in (POOR, GOOD))
    assert cli.refusal(*scoring(output, references, ".csv")).startswith("gold.csv:1: this table has no header row")


def test_moses_escapes_are_refused_beside_raw_text(cli):
    output = as_lines(f"It &apos;s late , and we can &apos;t catch bus {number} ." for number in range(120))
    references = as_lines(f"It's late, and we can't catch bus {number}." for number in range(120))
    assert "detokenise the text" in cli.refusal(*scoring(output, references))


def test_a_middle_dot_does_not_make_chinese_japanese(cli):
    text = "玛丽・安娜今天早上坐火车去了北方的小城。\n"
    assert re.search("this Chinese text .*tokenize:zh", cli.refusal(*scoring(text, text)))


def test_one_system_in_another_style_does_not_stop_the_others(cli):
    references = as_lines(f"{text.capitalize()}." for text in GOOD)
    write("odd", as_lines(GOOD))
    command, *arguments = scoring(references, references)
    printed = cli.run(command, "odd", *arguments)
    assert [result["score"] for result in json.loads(printed.out)] == pytest.approx([100 * 6 / 18, 0])
    assert "odd is scored as it is, although the references have capital letters" in printed.err
