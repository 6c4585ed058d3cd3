"""N-best lists and references as people save them, through `extractor`."""

import bz2
import gzip
import lzma
import os
import re
import threading

import pytest

from extractor.io import inputs
from tests.support import NBEST, REFERENCE, blocks, write

EXTRACT = ("extractor", "-r", "ref", "-n", "nbest")
SAME = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "mark": lambda text: "\ufeff" + text,
    "marks of joined files": lambda text: "\ufeff" + text.replace("\n", "\n\ufeff", 1),
    "no last line feed": lambda text: text.rstrip(),
    "blank end": lambda text: text + "\n \n",
    "other spaces": lambda text: text.replace(" ", "\t\xa0\u2028"),
    "gzip in two members": lambda text: gzip.compress(text[:50].encode()) + gzip.compress(text[50:].encode()),
    "bz2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}
SAME_LIST = {
    "glued": NBEST.replace("= ", "="),
    "colons": NBEST.replace("=", ":"),
    "tight separators": NBEST.replace(" ||| ", "|||"),
    "no total": NBEST.replace(" ||| 0\n", "\n"),
    "alignment last": NBEST.replace("\n", " ||| 0-0 1-1\n"),
    "alignment first": NBEST.replace("||| LM0", "||| 0-0 10-11 ||| LM0"),
    "empty alignment first": NBEST.replace("||| LM0", "|||  ||| LM0"),
    "exponents": NBEST.replace("-4", "-0.4E+01").replace("-5", "-50e-1"),
    "blank lines": "\n" + NBEST.replace("\n", "\n\n"),
    "mark before a blank line": "\ufeff\n" + NBEST,
    "bars in a wrong word": NBEST.replace("road", "ro||ad|"),
    "stray byte": NBEST.encode().replace(b"road", b"r\xf4ad"),
    "zero sparse feature": NBEST.replace("TM0", "a_b= 0 TM0"),
}


@pytest.mark.parametrize("name", ["ref", "nbest"])
@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_other_ways_to_save_a_file(cli, name, change):
    clean = cli.extract("-s", "BLEU,TER")
    write(name, change(REFERENCE if name == "ref" else NBEST))
    assert cli.extract("-s", "BLEU,TER") == clean


@pytest.mark.parametrize("content", SAME_LIST.values(), ids=SAME_LIST)
def test_other_ways_to_write_a_list(cli, content):
    clean = cli.extract()
    write("nbest", content)
    assert cli.extract() == clean


@pytest.mark.parametrize(
    "content",
    [re.sub(r"\w+= ", "", NBEST), "".join(NBEST.splitlines(keepends=True)[at] for at in (4, 0, 2, 5, 1, 3))],
    ids=["no labels", "sentences in turns"],
)
def test_lists_that_give_the_same_rows(cli, content):
    clean = list(map(blocks, cli.extract("-s", "BLEU,TER")))
    write("nbest", content)
    assert list(map(blocks, cli.extract("-s", "BLEU,TER"))) == clean


def test_a_path_with_spaces(cli):
    write("my data/dev ref.txt", REFERENCE)
    assert cli.extract("-r", "my data/dev ref.txt") == cli.extract()


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "cp1252"])
def test_declared_encoding(cli, encoding):
    clean = cli.extract()
    for name, text in {"ref": REFERENCE, "nbest": NBEST}.items():
        write(name, text.replace("bridge", "brücke").encode(encoding))
    assert cli.extract("-c", f"encoding:{encoding}") == clean


def test_compressed_pipe(cli):
    clean = cli.extract()
    os.mkfifo("pipe")
    writer = threading.Thread(target=write, args=("pipe", gzip.compress(NBEST.encode())))
    writer.start()
    assert cli.extract("-n", "pipe") == clean
    writer.join()


@pytest.mark.parametrize("size", [1, 100])
def test_chunk_borders_change_nothing(cli, monkeypatch, size):
    write("nbest", NBEST.replace("TM0= -1", "TM0= -1 b_b= 2 a_a= 1").replace("TM0= -6", "TM0= -6 a_a= 3") * 2)
    whole = cli.extract("-s", "BLEU,TER")
    monkeypatch.setattr(inputs, "CHUNK_BYTES", size)
    assert cli.extract("-s", "BLEU,TER", "-T", 3) == whole
    assert cli.extract("-s", "BLEU,TER", "-T", 3, "-n", "", "-E", "f", "-R", "s") == whole
    write("nbest", NBEST.replace("-6", "x"))
    assert cli.refusal(*EXTRACT).startswith("nbest:5: ")


def test_feature_names(cli):
    write("nbest", "0 ||| a ||| 1 2 lm: 3 4 WT_a~== 7 None= F0=-5 ||| 0\n")
    features, _ = cli.extract()
    assert features.splitlines()[:2] == ["FEATURES_TXT_BEGIN_0 0 1 5 _0 _1 lm_0 lm_1 F0_0 ", "1 2 3 4 -5 WT_a~==7 "]


def test_a_no_break_space_belongs_to_a_sparse_name(cli):
    write("nbest", NBEST.replace("TM0= -1 ", "TM0= -1 TWI_10\xa0000= 1 "))
    cli.extract()
    assert "\nTWI_10\xa0000 " in cli.run("kbmira", "-F", "f", "-S", "s", "-r", 1).out


def test_only_sparse_features(cli):
    write("nbest", "0 ||| a ||| a_a= 1 ||| 0\n0 ||| b |||  ||| 0\n")
    first = cli.extract()
    assert blocks(first[0]) == {0: ["a_a=1", ""]}
    assert cli.extract("-n", "", "-E", "f", "-R", "s") == first


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-5 TM0", "nan TM0", "nbest:6: the feature value 'nan' is not"),
        ("-5 TM0", "-inf TM0", "nbest:6: the feature value '-inf' is not"),
        ("-5 TM0", "-5,5 TM0", "nbest:6: the feature value '-5,5' is not"),
        ("TM0= -5", "TM0= -5 1", "nbest:3: found the feature TM0_1 where the first line has no more than"),
        ("TM0= -5", "XX0= -5", "nbest:3: found the feature XX0_0 where the first line has TM0_0"),
        (" TM0= -5", "", "nbest:3: found the end of the features where the first line has TM0_0"),
        ("TM0= -5", "-5", "nbest:3: found the feature LM0_1"),
        ("TM0= -5", "TM0= -5 a_b= 1 2", "nbest:3: the name 'a_b' holds `_`"),
        ("TM0= -5", "a_b= TM0= -5", "nbest:3: the name 'a_b' holds `_`"),
        ("TM0= -5", "TM0= -5 a_b= 1 a_b= 1", "nbest:3: the sparse feature 'a_b' occurs twice"),
        ("an old road was closed for repairs", "chapter ||| 5", "nbest:1: found 'LM0= -1 TM0= -4' where the total"),
        ("2 ||| two trains left the town", "3 ||| two", "nbest:5: sentence 3 has no reference"),
        ("2 ||| two trains left the town", "-2 ||| two", "nbest:5: '-2' is not a sentence id"),
        ("2 ||| two trains left the town", "4294967298 ||| two", "nbest:5: '4294967298' is not a sentence id"),
        ("2 ||| two trains left the town", "9" * 30 + " ||| two", "nbest:5: '99999"),
        pytest.param("road", "road " * 200_000, "nbest:1: the segment has", id="endless segment"),
        ("-5 TM0= -1 ||| 0\n", "-5 TM0= -1", "nbest:6: the file ends in the middle"),
        ("piano", "piano\n", "nbest:3: expected `id |||"),
        ("\n", "\r", "nbest:1: its lines end in carriage returns alone"),
        (NBEST, "\n", "nbest: the n-best list is empty"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_lists(cli, old, new, message):
    write("nbest", NBEST.replace(old, new))
    assert cli.refusal(*EXTRACT).startswith(message)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:30] + b"\xff" * 9 + data[39:]])
def test_damaged_compression(cli, compress, damage):
    write("nbest", damage(compress(NBEST.encode())))
    assert cli.refusal(*EXTRACT).startswith("nbest: the compressed data is cut short or damaged")


def test_a_line_without_end_is_refused(cli):
    write("nbest", NBEST + "x" * (17 << 20))
    assert cli.refusal(*EXTRACT) == "nbest:7: the line is longer than the limit of 16 MiB"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (REFERENCE.encode("utf-16"), "ref:1: this is UTF-16"),
        (REFERENCE.encode("utf-16-le"), "ref:1: this is UTF-16"),
        (REFERENCE.replace("noon", "çà").encode("latin-1"), "ref:3: the line is not valid UTF-8; name its encoding"),
        (b"", "ref: the reference is empty"),
    ],
    ids=["marked", "unmarked", "latin-1", "empty"],
)
def test_bad_references(cli, content, message):
    write("ref", content)
    assert cli.refusal(*EXTRACT).startswith(message)


def test_a_blank_last_reference_counts_once_a_hypothesis_reaches_it(cli):
    write("ref", re.sub("two.*", "", REFERENCE))
    assert blocks(cli.extract("-s", "TER")[1])[2] == ["700 0 100"] * 2
