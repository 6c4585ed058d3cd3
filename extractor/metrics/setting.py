"""How a metric declares one of its keys, such as BLEU's `reflen`."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from extractor.errors import InputError
from extractor.io.values import parse_choice, parse_integer, parse_number
from extractor.text.languages import parse_any_language, parse_language

TRUTH = dict.fromkeys(["true", "yes", "y", "1"], "true") | dict.fromkeys(["false", "no", "n", "0"], "false")


class Setting(NamedTuple):
    """Describes one key of a metric.

    Attributes:
        parse: Turns the user's text into the value, whose `str` must parse to it again. It raises InputError.
        default: The value if the user gives none.
        names_input: Whether it names the source of the scores, so that even Moses' commands refuse it if unread.
        is_path: Whether it names a file or folder. Stored statistics are compared by its content, not by its name.
        may_be_name: Whether a value that names no such file is a name of another kind, as of a model on a hub.
        of_corpus: Whether it describes the text at hand, so that a learned model leaves it to the user.
        resource: For a file that a learned model asks the user for again: what it is, and where it comes from.
        only_formula: Whether stored statistics stay valid under another value.
        per_list: Whether each n-best list has a value of its own, which stored statistics therefore do not record.
        former_default: The default in an earlier release. A run that began with it keeps it when it is resumed.
    """

    parse: Callable[[str], Any]
    default: Any = None
    names_input: bool = False
    is_path: bool = False
    may_be_name: bool = False
    of_corpus: bool = False
    resource: str = ""
    only_formula: bool = False
    per_list: bool = False
    former_default: Any = None

    def names_path(self, text: str) -> bool:
        """Returns whether this value is a path, and not a name of another kind."""
        return self.is_path and (not self.may_be_name or os.path.exists(text))

    @classmethod
    def resource_file(cls, what: str) -> Self:
        """Returns a setting that names a resource, which `what` describes."""
        return cls(str, "", is_path=True, resource=what)

    @classmethod
    def choice(cls, default: str, *others: str, only_formula: bool = False) -> Self:
        """Returns a setting that takes one of these words."""
        return cls(lambda text: parse_choice(text, default, *others), default, only_formula=only_formula)

    @classmethod
    def truth(cls, only_formula: bool = False) -> Self:
        """Returns a setting that takes `true` or `false`, in any spelling that Moses takes.

        Unset, it is empty, and so stays out of signatures.
        """
        return cls(lambda text: TRUTH[parse_choice(text, *TRUTH)], "", only_formula=only_formula)

    @classmethod
    def integer(cls, default: int, least: int, most: int, only_formula: bool = False) -> Self:
        """Returns a setting that takes a whole number within these bounds."""
        return cls(lambda text: parse_integer(text, least, most), default, only_formula=only_formula)

    @classmethod
    def number(cls, default: float, least: float, most: float, only_formula: bool = False) -> Self:
        """Returns a setting that takes a number within these bounds."""

        def parse(text: str) -> float:
            number = parse_number(text)
            if not least <= number <= most:
                raise InputError(f"{text!r} is not a number from {least} to {most}")
            return int(number) if number.is_integer() else number  # a signature then has `beta:2`

        return cls(parse, default, only_formula=only_formula)


LANGUAGE = Setting(parse_language, "en", of_corpus=True)
ANY_LANGUAGE = Setting(parse_any_language, "", of_corpus=True, former_default="en")  # English, if it is not named
SOURCE = Setting(str, "", is_path=True, of_corpus=True)
SOURCE_NEEDED = "source:FILE, the text that was translated, one sentence a line"
