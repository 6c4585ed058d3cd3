"""A key of `--scconfig`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from extractor.errors import InputError
from extractor.io.values import parse_choice, parse_integer
from extractor.text.languages import parse_language


class Setting(NamedTuple):
    parse: Callable[[str], object]
    default: object = None
    names_input: bool = False  # so it must not be given in vain
    is_path: bool = False
    # A learned model fixes its members' settings, but for these two kinds.
    of_corpus: bool = False  # it describes the text at hand
    resource: str = ""  # what the file is, and where it comes from

    @classmethod
    def resource_file(cls, what: str) -> Setting:
        return cls(str, "", is_path=True, resource=what)

    @classmethod
    def choice(cls, default: str, *others: str) -> Setting:
        return cls(lambda text: parse_choice(text, default, *others), default)

    @classmethod
    def integer(cls, default: int, least: int, most: int) -> Setting:
        def parse(text: str) -> int:
            if (value := parse_integer(text, least)) > most:
                raise InputError(f"{value} is more than {most}")
            return value

        return cls(parse, default)


LANGUAGE = Setting(parse_language, "en", of_corpus=True)
SOURCE = Setting(str, "", is_path=True, of_corpus=True)
SOURCE_NEEDED = "source:FILE, the text that was translated, one sentence a line"
