"""What is done to references and hypotheses alike before a metric sees them."""

from dataclasses import dataclass

UNITS = WORDS, CHARACTERS, CHARACTERS_AND_SPACES, CHARACTERS_THEN_WORDS = range(4)  # see units.pxd
NONE = "none"


@dataclass(frozen=True)
class TextStyle:
    """The steps of preprocessing, in the order in which they apply.

    `subwords` and `tokenize` are empty if the user has not chosen. NONE means that the user chose to do nothing.
    """

    filter: str = ""
    subwords: str = ""
    factors: tuple[int, ...] = ()
    lowercase: bool = False
    tokenize: str = ""
