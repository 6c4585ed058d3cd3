"""sacrebleu's tokenisers. Most never look past a space, so each shape of word goes through them only once."""

from collections.abc import Callable
from functools import cache, lru_cache
from pkgutil import resolve_name

from extractor.errors import InputError
from extractor.extras import require
from extractor.text.languages import Language
from extractor.text.lines import decoded_lines
from extractor.text.shapes import ShapeTokeniser

BY_WORD = {
    "13a": "tokenizer_13a:Tokenizer13a",
    "intl": "tokenizer_intl:TokenizerV14International",
    "zh": "tokenizer_zh:TokenizerZh",
    "char": "tokenizer_char:TokenizerChar",
}
BY_LINE = {  # each with the extra that it needs
    "ja-mecab": ("tokenizer_ja_mecab:TokenizerJaMecab", "ja"),
    "ko-mecab": ("tokenizer_ko_mecab:TokenizerKoMecab", "ko"),
    "flores101": ("tokenizer_spm:Flores101Tokenizer", "flores"),
    "flores200": ("tokenizer_spm:Flores200Tokenizer", "flores"),
}
TOKENISERS = (*BY_WORD, *BY_LINE)
KOREAN = "ko-mecab"
TOKENISER_OF_LANGUAGE = {"zh": "zh", "ja": "ja-mecab", "ko": KOREAN}  # as in sacrebleu
# The other scripts without spaces, on which sacrebleu's 13a would find no words
TOKENISER_OF_SCRIPT = dict.fromkeys(["Hans", "Hant", "Hani"], "zh")
TOKENISER_OF_SCRIPT |= dict.fromkeys("Thai Laoo Tibt Mymr Khmr Tale Talu Lana Tavt Bali Java Yiii".split(), "char")  # noqa: SIM905
WORDS_REMEMBERED = 1 << 17


def tokeniser_of(language: Language) -> str:
    """Returns the tokeniser that a language needs in the place of 13a, or ""."""
    return TOKENISER_OF_LANGUAGE.get(language.code) or TOKENISER_OF_SCRIPT.get(language.script, "")


def tokenise(text: bytes, name: str) -> bytes:
    """Returns the lines as sacrebleu's tokeniser of this name splits them."""
    if name in BY_WORD:
        return _word_tokeniser(name)(text)
    return rewrite_lines(text, _line_tokeniser(name))


def tokenise_as_tercom(text: bytes, options: tuple[str, ...]) -> bytes:
    """Tokenises the lines as sacrebleu's TER does, with the named options of it turned on."""
    return rewrite_lines(text, _tercom_tokeniser(options))


def rewrite_lines(text: bytes, rewrite: Callable[[str], str]) -> bytes:
    """Rewrites each distinct line once, and returns all lines in their order.

    A byte that is not UTF-8 becomes U+FFFD, as compiled tokenisers take only valid text.
    """
    lines = decoded_lines(text)
    rewritten = {}
    for line in set(lines):
        words = rewrite(line.strip()).split()
        rewritten[line] = " ".join(words)
    return "".join(f"{rewritten[line]}\n" for line in lines).encode()


@cache
def _word_tokeniser(name: str) -> ShapeTokeniser:
    tokeniser = resolve_name(f"sacrebleu.tokenizers.{BY_WORD[name]}")()

    @lru_cache(WORDS_REMEMBERED)
    def split(text: str, is_first: bool, is_last: bool) -> str:
        """Tokenises part of a line. Some rules treat a line's ends specially, so an `x` stands for each neighbour."""
        before = [] if is_first else ["x"]
        after = [] if is_last else ["x"]
        tokens = tokeniser(" ".join([*before, text, *after])).split()
        return " ".join(tokens[len(before) : len(tokens) - len(after)])

    return ShapeTokeniser(split)


@cache
def _line_tokeniser(name: str) -> Callable[[str], str]:
    target, extra = BY_LINE[name]
    require(extra, f"tokenize:{name}")
    try:
        tokeniser: Callable[[str], str] = resolve_name(f"sacrebleu.tokenizers.{target}")()
    except (OSError, RuntimeError) as error:  # sacrebleu downloads a FLORES model on first use
        raise InputError(f"sacrebleu cannot load its tokeniser {name}: {error}") from None
    return tokeniser


@cache
def _tercom_tokeniser(options: tuple[str, ...]) -> Callable[[str], str]:
    build: Callable[..., Callable[[str], str]] = resolve_name("sacrebleu.tokenizers.tokenizer_ter:TercomTokenizer")
    return build(**dict.fromkeys(options, True), case_sensitive=True)
