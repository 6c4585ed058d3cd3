"""What is done to references and hypotheses alike before a metric sees them."""

from dataclasses import dataclass

from extractor.limits import MAX_TOKENS

UNITS = WORDS, CHARACTERS, CHARACTERS_AND_SPACES, CHARACTERS_THEN_WORDS = range(4)  # see units.pxd
NONE = "none"


@dataclass(frozen=True)
class TextStyle:
    """Names the steps of preprocessing, in the order in which they apply.

    `subwords`, `normalize` and `tokenize` are empty if the user has not chosen. NONE means that the user chose to do
    nothing. `tercom` holds the options of TER's own tokeniser, through which sacrebleu passes references twice.
    `max_tokens` is the limit for a segment.
    """

    filter: str = ""
    subwords: str = ""
    factors: tuple[int, ...] = ()
    lowercase: bool = False
    normalize: str = ""
    tokenize: str = ""
    tercom: tuple[str, ...] = ()
    tercom_passes: int = 1
    max_tokens: int = MAX_TOKENS
