"""References and outputs: telling their format, and joining them."""

import json

import pytest

from extractor.corpus.table import KEY_COLUMN, TEXT_COLUMN
from extractor.errors import InputError
from extractor.readers.columns import REFERENCE
from extractor.readers.sentences import read_sentences
from extractor.readers.texts import read_parallel, read_references, read_translations
from extractor.text.reading import Reading
from tests.support import shared, write

pytestmark = pytest.mark.usefixtures("cli")
GUESSING = Reading(is_plain=False)
KALDI = "sw_2 R&D < 5\nsw_1\tb c\nsw_3\n"
FORMS = {
    "kaldi": KALDI,
    "trn": ";; a comment\nR&D < 5 (sw_2)\nb c(sw_1 -77)\n\n(sw_3)\n",
    "csv": 'ID,Text\r\nsw_2,"R&D < 5"\r\nsw_1,b c\r\nsw_3,\r\n',
    "bars": "utt_id|transcript\nsw_2|R&D < 5\nsw_1|b c\nsw_3\n",
    "array": json.dumps(
        [{"key": f"sw_{id}", "text": text} for id, text in [(2, "R&D < 5"), (1, "b c"), (3, "")]], indent=1
    ),
    "jsonl": "".join(
        json.dumps({"id": f"sw_{id}", "text": text}) + "\n" for id, text in [(2, "R&D < 5"), (1, "b c"), (3, "")]
    ),
}
SGML = """<refset setid=x>
<DOC sysid="A" docid="d1"><p>
<seg id="1">R&D &amp; <unk></seg>
<seg id=2> b
c </seg></p></DOC>
<doc sysid="B" docid="d1"><seg id="2">other</seg></doc>
</refset>
"""
XML = """<?xml version="1.0"?>
<dataset><doc id="d1">
<src><p><seg id="1">eins</seg><seg id="2">zwei</seg></p></src>
<ref translator="A"><p><seg id="1">R&amp;D &amp; <![CDATA[<unk>]]></seg><seg id="2">b c</seg></p></ref>
<ref translator="B"><p><seg id="2">other</seg></p></ref>
<hyp system="S"><p><seg id="2">two</seg><seg id="1">one</seg></p></hyp></doc>
<doc id="t" testsuite="x"><src><seg id="1">drei</seg></src><hyp system="S"><seg id="1">three</seg></hyp></doc></dataset>
"""


def joined(references, output, reading=GUESSING):
    write("r", references)
    write("o", output)
    read = read_references(["r"], reading)
    (batch,) = read_translations("o", read)
    return read.by_sentence(), [line.decode() for line in batch.lines()]


@pytest.mark.parametrize("output", ["kaldi", "trn", "jsonl"])
@pytest.mark.parametrize("references", FORMS)
def test_keyed_forms_join_in_any_order(references, output):
    turned = "\ufeff" + "\r\n".join(reversed(FORMS[output].splitlines()))
    assert joined(FORMS[references], turned) == ([("R&D < 5",), ("b c",), ("",)], ["R&D < 5", "b c", ""])


@pytest.mark.parametrize("references", [SGML, XML])
@pytest.mark.parametrize("output", [XML, "one\ntwo\n"])
def test_wmts_markup(references, output):
    assert joined(references, output) == ([("R&D & <unk>", ""), ("b c", "other")], ["one", "two"])


def test_sources_join_as_outputs_do():
    write("r", KALDI)
    write("source", "sw_1 eins\nsw_3 drei\nsw_2 zwei\n")
    write("all", XML)
    assert read_parallel("source", read_references(["r"], GUESSING)) == ["zwei", "eins", "drei"]
    assert read_parallel("all", read_references(["all"], GUESSING)) == ["eins", "zwei"]


@pytest.mark.parametrize(
    "text",
    [
        "COVID-19 is spreading\n",
        "1999 was good\n2005 was not\n12 people left\n",
        "He left (again)\nShe came (laughs)\n",
        "__en__ one\n__en__ two\n__en__ three\n",
        "<b>Bold</b> words\n<i>more</i>\n",
        "a\tb\tc\nd\te\n",
        "S Korea says no\nA man says yes\n",
        "{a brace} here\n",
    ],
)
def test_ordinary_sentences_are_plain(text):
    assert joined(text, text)[1] == text.splitlines()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("F-16 jets left\nB-52 bombers came\n", "kaldi"),
        ("1 the first\n2 the second\n", "kaldi"),
        ("call_17 a whole recording\n", "kaldi"),
        ("It began (1999)\nIt ended (2000)\n", "trn"),
        ("a b\tc d\ne f\tg h\n", "tsv"),
    ],
)
def test_what_could_go_either_way_needs_the_option(text, name):
    with pytest.raises(InputError, match=f'r:1: this may be .*text_format="{name}" or text_format="lines"'):
        joined(text, text)
    assert joined(text, text, GUESSING._replace(formats=("lines", "lines")))[1] == text.splitlines()
    assert joined(text, text, Reading())[1] == text.splitlines()
    assert (
        read_sentences("r", REFERENCE, GUESSING._replace(formats=(name, ""))).values(TEXT_COLUMN) != text.splitlines()
    )


@pytest.mark.parametrize(
    ("references", "output", "message"),
    [
        (KALDI, KALDI + "sw_1 again\n", "o:4: the key sw_1 is on line 2 already"),
        (KALDI, KALDI + "sw_4 more\n", "o:4: r has no sentence 'sw_4'"),
        (KALDI, KALDI.replace("sw_3\n", ""), "o: has nothing for the sentence sw_3"),
        (KALDI, "a\nb\nc\n", r"r has keys and o has none; .*kaldi\+lines"),
        ("a\nb\nc\n", KALDI, r"o has keys and r has none; .*lines\+kaldi"),
        ("a { b / { c / d } (u_1)\nb (u_2)\n", "", "r:1: alternatives in"),
        ("call 1 0.10 0.25 word 0.9\ncall 1 0.40 0.25 more 0.8\n", "", "r: this is CTM"),
        ("call 1 anna 0.10 2.25 <o,f0> some words\n", "", "r: this is STM"),
        (SGML.replace("</seg>\n<seg id=2>", "\n<seg id=2>"), "", "r:4: the <seg> before this one is not closed"),
        (XML.replace("</src>", ""), "", "r:6: this is not XML"),
        ("a\nb\n", ",text\n1,b\n0,a\n", "o: by a data frame's index, its rows are in another order"),
        ("a\nb\n", '{"text": {"0": "a", "1": "b"}}', "o:1: expected one JSON object a line"),
        (*["translation,sentence\na b,c d\n"] * 2, "o: its column translation equals the references"),
        ("a\nb\n", SGML, "o: holds the texts of A, B"),
        ("a\nb\n", "a\ncafé\n".encode("cp1252"), "o:2: the line is not valid UTF-8; .*encoding"),
    ],
    ids=lambda text: text[:16] if isinstance(text, str) else "",
)
def test_refusals(references, output, message):
    with pytest.raises(InputError, match=message):
        joined(references, output)


@pytest.mark.parametrize("text", [KALDI, FORMS["trn"], SGML], ids=["kaldi", "trn", "sgml"])
def test_moses_commands_keep_to_plain_lines(cli, text):
    write("other", text)
    assert "where plain lines belong" in cli.refusal("evaluator", "-R", "other", "-C", "ref")
    assert "where plain lines belong" in cli.refusal("evaluator", "-R", "ref", "-C", "other")
    assert cli.run("evaluator", "-s", "WER", "-c", "text_format:lines", "-R", "other", "-C", "other").out == "1.0000\n"


def test_no_stretch_of_real_text_is_taken_for_keyed():
    lines = (shared("wmt-outputs") / "wmt11" / "fr-en" / "ref.txt").read_text().splitlines()
    for size in (1, 2, 3, 10):
        for start in range(0, 1500, size):
            write("r", "\n".join(lines[start : start + size]))
            assert KEY_COLUMN not in read_sentences("r", REFERENCE, GUESSING).columns


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"audio_filepath": "a.wav"}, {"audio_filepath": "b.wav"}),
        ({"audio_filepath": "a.wav", "offset": 0}, {"audio_filepath": "a.wav", "offset": 2.5}),
        ({"speaker_id": 3, "utt_id": 17}, {"speaker_id": 3, "utt_id": 4}),
    ],
)
def test_records_without_an_id_join_by_the_field_that_tells_them_apart(first, second):
    references = json_lines(first | {"text": "one"}, second | {"text": "two"})
    output = json_lines(second | {"text": "two", "pred_text": "too"}, first | {"text": "one", "pred_text": "won"})
    assert joined(references, output) == ([("one",), ("two",)], ["won", "too"])
    assert joined(references, "won\ntoo\n")[1] == ["won", "too"]


def test_sockeyes_output_is_its_translation_and_not_its_source():
    assert joined("the cat\n", json_lines({"sentence_id": 1, "text": "le chat", "translation": "a cat"}))[1] == [
        "a cat"
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json_lines({"translation": {"fr": "un", "en": "one"}}) * 2, "r:1: the reference is missing"),
        ('[\n {"text": "a"},\n {"txt":\n "b"}\n]', "r:3: the reference is missing"),
        ('{\n "utts": {}\n}', "r:1: no column is known to be the reference"),
        ("id,words\nu1,a b\n", "r:2: no column is known to be the reference, among id, words"),
        ("id,text\nu1,a, b\n", "r:2: the row has 3 cells"),
        ("LJ001-0001|a b\nLJ001-0002|c d\n", "a table without a header"),
        ("D-0\t-0.3\ta b\nD-1\t-0.2\tc d\n", "an n-best list"),
        ("0 ||| a b ||| F= 1 ||| 1\n", "an n-best list"),
    ],
)
def test_structured_text_is_never_scored_as_plain_lines(text, cause):
    write("r", text)
    with pytest.raises(InputError, match=cause):
        read_references(["r"], GUESSING)


def test_recordings_names_are_keys():
    assert joined("one.wav a b\ntwo.wav c\n", "two.wav d\none.wav a\n") == ([("a b",), ("c",)], ["a", "d"])


def test_one_shuffled_table_holds_both_sides():
    table = ",translation,gold\n1,a x,a b\n0,c x,c d\n"
    assert joined(table, table) == ([("a b",), ("c d",)], ["a x", "c x"])
