"""References and outputs: telling their format, and joining them."""

import json

import pandas
import pytest

from extractor.corpus.table import KEY_COLUMN, TEXT_COLUMN
from extractor.errors import InputError
from extractor.readers.columns import REFERENCE
from extractor.readers.sentences import read_sentences
from extractor.readers.texts import read_parallel, read_references, read_translations
from extractor.text.reading import Reading
from tests.support import as_lines, shared, write

pytestmark = pytest.mark.usefixtures("cli")
GUESSING = Reading(is_moses_command=False)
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
            write(path := f"{size}/{start}", "\n".join(lines[start : start + size]))
            assert KEY_COLUMN not in read_sentences(path, REFERENCE, GUESSING).columns


def json_lines(*records):
    return as_lines(records)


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


ONE_TWO_THREE = "one\ntwo\nthree\n"


def keyed_texts(column, keys, texts=("three", "one", "two")):
    return json_lines(*({column: key, "mt": text, "ref": text} for key, text in zip(keys, texts, strict=True)))


@pytest.mark.parametrize("column", ["id", "segment_id", "request_id", "utt"])
def test_ids_that_count_from_0_are_line_numbers_under_any_name(column):
    assert joined(ONE_TWO_THREE, keyed_texts(column, (2, "0", 1.0)))[1] == ["one", "two", "three"]


@pytest.mark.parametrize("keys", [(3, 1, 2), (205, 7, 101), ("request-3", "request-1", "request-2")])
def test_a_shuffled_counter_is_not_paired_with_plain_lines(keys):
    output = keyed_texts("segment_id", keys)
    with pytest.raises(InputError, match=r'o has keys and r has none; .*text_format="lines\+jsonl"'):
        joined(ONE_TWO_THREE, output)
    assert joined(ONE_TWO_THREE, output, GUESSING._replace(formats=("lines", "jsonl")))[1] == ["three", "one", "two"]


def test_shuffled_references_are_not_paired_with_plain_lines():
    references = keyed_texts("segment_id", (2, 0, 1))
    with pytest.raises(InputError, match=r'r has keys and o has none; .*text_format="jsonl\+lines"'):
        joined(references, ONE_TWO_THREE)
    assert joined(references, ONE_TWO_THREE, GUESSING._replace(formats=("jsonl", "lines")))[0][0] == ("three",)


@pytest.mark.parametrize("keys", [(1, 2, 3), (7, 101, 205), ("c.wav", "a.wav", "b.wav")])
def test_the_log_names_no_id_that_is_not_used(cli, keys):
    write("r", ONE_TWO_THREE)
    write("o", keyed_texts("id", keys, ONE_TWO_THREE.split()))
    done = cli.run("multimert score", "o", "-r", "r", "-s", "WER", "--json")
    assert json.loads(done.out)[0]["score"] == 0
    assert "with the text from mt; its rows count in their order, since r has no keys" in done.err


@pytest.mark.parametrize("save", ["to_csv", "to_parquet"])
def test_a_saved_index_of_names_is_a_key(save):
    frame = pandas.DataFrame({"text": ["one", "two", "three"]}, index=["anna", "bert", "carl"])
    assert joined(getattr(frame, save)(), getattr(frame.iloc[::-1], save)())[1] == ["one", "two", "three"]


def test_the_same_first_words_in_another_order_need_the_option():
    references = "anna one\nbert two\ncarl three\n"
    assert joined(references, references)[1] == references.splitlines()
    with pytest.raises(InputError, match=r'o:1: this may be Kaldi.*text_format="lines"'):
        joined(references, "carl three\nanna one\nbert two\n")


def test_a_repeated_first_word_that_was_taken_for_a_key_names_the_way_out():
    with pytest.raises(InputError, match=r'r:3: the key sw_1 is on line 1 already; .*text_format="lines"'):
        joined("sw_1 a\nsw_2 b\nsw_1 c\n", "")


@pytest.mark.parametrize(
    "text",
    [
        "Text, reference, and source are below.\nFirst we sat, then we ate.\nHe came, and he left.\n",
        "Text, reference, and source are below.\nWe came, we sat, we ate.\n",
        "Source; target; output\nHe came; he left.\nWe sat.\n",
        "Translation, please\nYes, sir\nAt once\n",
        "The price rose 1.5 2.5 times\nThe rate fell 3.5 4 points\n",
        "Room 2 costs 10.50 12.00 today\n",
    ],
)
def test_prose_is_no_table(text):
    assert joined(text, text)[1] == text.splitlines()


def test_a_header_with_spaces_needs_no_suffix():
    table = "Utt ID, Text\nu1, a b\nu2, c\n"
    assert joined(table, table)[1] == ["a b", "c"]


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ('u1\t"We leave.\nu2\tIt is ready.\nu3\tCome."\n', ['"We leave.', "It is ready.", 'Come."']),
        ('u1\t"We leave.\nIt is ready."\nu2\tCome.\n', ["We leave. It is ready.", "Come."]),
        ('u1\tWe leave.\nu2\t""\n', ["We leave.", ""]),
    ],
)
def test_quotes_in_a_tsv(rows, texts):
    table = f"id\ttext\n{rows}"
    assert joined(table, table)[1] == texts


@pytest.mark.parametrize(
    ("line", "text"),
    [("qr}t qAr} ktAb", "qr}t qAr} ktAb"), ("{ qr}t / b } ktAb", "qr}t ktAb"), ("{a/b} c", "a c")],
)
def test_a_brace_that_closes_nothing_is_a_letter(line, text):
    trn = f"{line} (a_1)\nb (a_2)\n"
    assert joined(trn, trn)[1] == [text, "b"]


def test_the_log_counts_blank_references(cli):
    write("r", "one\n\n\nfour\n")
    write("o", "one\ntwo\nthree\nfour\n")
    assert "Read r as lines: 4 sentences; 2 references are blank" in cli.run("multimert score", "o", "-r", "r").err
