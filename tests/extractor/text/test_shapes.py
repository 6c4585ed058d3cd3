"""Tokenising by shape gives sacrebleu's tokens, in every script."""

import sys
from pkgutil import resolve_name
from random import Random

import pytest

from extractor.text.tokenisers import BY_WORD, tokenise

# What some rule of some tokeniser looks at, and the two letters of a shape
PIECES = [*" \t\xa0\u3000.,-'!$&;<>A0ax19", "&amp;", "&quot;", "&lt;", "&gt;", "quot", "<skipped>", *"é٣½«€中。\u0301"]
NOT_UTF8 = [b"\xff", b"\x80", b"\xc3", b"\xe4\xb8", b"\xc0\xaf", b"\xe0\x80\xae", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"]


def assert_as_sacrebleu(lines, name):
    theirs = resolve_name(f"sacrebleu.tokenizers.{BY_WORD[name]}")()
    ours = tokenise(b"".join(line + b"\n" for line in lines), name).split(b"\n")[:-1]
    for line, tokens in zip(lines, ours, strict=True):
        expected = theirs(line.decode(errors="surrogateescape").strip()).split()
        assert tokens.split() == [token.encode(errors="surrogateescape") for token in expected], line


def any_character(random):
    code = random.randrange(random.choice([0x80, 0x800, 0x3400, 0x10000, sys.maxunicode + 1]))
    return "x" if code == ord("\n") or 0xD800 <= code <= 0xDFFF else chr(code)


@pytest.mark.parametrize("name", BY_WORD)
def test_random_lines_of_all_scripts(name):
    random = Random(name)

    def piece():
        return random.choice(PIECES) if random.random() < 0.8 else any_character(random)

    assert_as_sacrebleu(["".join(piece() for _ in range(random.randrange(12))).encode() for _ in range(5000)], name)


@pytest.mark.parametrize("name", BY_WORD)
def test_bytes_that_are_not_utf8_pass_through(name):
    random = Random(name)
    pieces = [*NOT_UTF8, *(piece.encode() for piece in PIECES)]
    assert_as_sacrebleu([b"".join(random.choices(pieces, k=6)) for _ in range(1000)], name)
