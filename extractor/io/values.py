"""Lists and numbers, as users type them in options and small files."""

import codecs
import math
import re
import shlex

import numpy as np

from extractor.errors import InputError

LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


def split_commas(text: str) -> list[str]:
    r"""Returns every item, empty ones too. `\,` is a comma within an item."""
    return [item.replace("\\,", ",") for item in re.split(r"(?<!\\),", text)]


def split_list(text: str) -> list[str]:
    """Returns the items that are not empty."""
    return [item for item in split_commas(text) if item]


def split_words(text: str) -> list[str]:
    """Splits as a shell would, without expanding anything."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(str(error).lower()) from None


def parse_number(text: str, path: str | None = None, line: int | None = None) -> float:
    """Parses a finite decimal number. Python's `float` alone would also take `nan` and `1_0`."""
    if not NUMBER.fullmatch(text.strip()) or not math.isfinite(float(text)):
        raise InputError(f"{text[:60]!r} is not a finite number", path, line)
    return float(text)


def parse_float32(text: str, path: str | None = None, line: int | None = None) -> float:
    """Parses a number within the range of features, statistics and a decoder's weights. It is not rounded."""
    number = parse_number(text, path, line)
    if abs(number) > LARGEST_FLOAT32:
        raise InputError(f"{text} is too large for a 32-bit float", path, line)
    return number


def parse_integer(text: str, least: int | None = 0, most: float = math.inf) -> int:
    """Returns the whole number in the text, which must lie within any bounds that are given."""
    is_integer = re.fullmatch(r"[-+]?[0-9]{1,30}", text.strip())  # int() raises on thousands of digits
    if not is_integer or (least is not None and int(text) < least):
        bound = "" if least is None else f" of {least} or more"
        raise InputError(f"{text!r} is not a whole number{bound}")
    if int(text) > most:
        raise InputError(f"{int(text)} is more than {most}")
    return int(text)


def parse_choice(text: str, *choices: str) -> str:
    """Returns the choice that the text names, in any letter case."""
    if text.strip().lower() not in choices:
        raise InputError(f"{text!r} is not one of {', '.join(choices)}")
    return text.strip().lower()


def parse_encoding(name: str) -> str:
    """Returns Python's name for an encoding."""
    try:
        "".encode(name.strip())  # unlike a lookup, this refuses codecs such as hex
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is not an encoding") from None
    return codecs.lookup(name.strip()).name


def without_nul(text: str, path: str | None = None, line: int | None = None) -> str:
    """Refuses a NUL in text that may become a file's name or a program's argument."""
    if "\0" in text:
        raise InputError(f"{text[:60]!r} holds a NUL character, which no path or argument can", path, line)
    return text


def format_number(value: float) -> str:
    """Returns the shortest decimal that reads back as the value, with no exponent."""
    return np.format_float_positional(value + 0.0, trim="-")  # adding 0 turns -0 into 0
