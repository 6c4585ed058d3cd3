"""Printing and parsing numbers, against the C library's."""

import numpy as np
import pytest

from extractor.errors import InputError
from extractor.moses.block_text import RowPrinter, parse_rows
from extractor.sparse import SparseRows


def parsed(words):
    return parse_rows("\n".join(words).encode(), "file", 1, b"MARKER", 1, False)[0][:, 0]


def naive_text(value):
    return next(text for digits in range(6, 10) if np.float32(float(text := f"{value:.{digits}g}")) == value)


def test_printing_is_percent_g_with_enough_digits():
    random = np.random.default_rng(1)
    any_bits = random.integers(2**32, size=20_000, dtype=np.uint32).view(np.float32)
    ordinary = random.normal(size=30_000) * 10.0 ** random.integers(-5, 8, 30_000)
    powers = np.float32(10.0 ** np.arange(-6, 9))
    edges = [0.0, -0.0, 0.5, 999999.5, 99999.95, *powers, *np.nextafter(powers, 0), *np.nextafter(powers, np.inf)]
    values = np.concatenate([any_bits[np.isfinite(any_bits)], ordinary, ordinary.round(2), edges], dtype=np.float32)
    (text,) = RowPrinter(values[:, None], SparseRows.empty(len(values))).print_blocks(np.array([0, len(values)]))
    words = text.decode().split()
    assert words == [naive_text(value) for value in values.tolist()]
    assert parsed(words).tobytes() == values.tobytes()


def test_parsing_equals_pythons():
    random = np.random.default_rng(2)
    doubles = random.normal(size=5000) * 10.0 ** random.integers(-30, 30, 5000)
    words = [form.format(value) for value in doubles.tolist() for form in ("{!r}", "{:.40f}", "{:+.3E}")]
    words += ["5.", ".5", "+5", "-.5e1", "007", "1e-999999999999", "0e999", "1" + "0" * 38]
    assert parsed(words).tolist() == np.float32([float(word) for word in words]).tolist()


@pytest.mark.parametrize(
    "word", ["-", ".", "e5", "1e", "1e+", "1,5", "1.2.3", "--1", "0x10", "nan", "inf", "1e39", "1_0"]
)
def test_words_that_are_no_float32(word):
    with pytest.raises(InputError, match=r"file:2: .* is not a finite number"):
        parsed(["1", word])
