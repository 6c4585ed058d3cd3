"""sacrebleu's tokenisers. They never look past a space, so each distinct word goes through them only once."""

from collections.abc import Callable
from functools import cache, lru_cache
from pkgutil import resolve_name

from extractor.text.lines import rewrite_words

TOKENISERS = {
    "13a": "sacrebleu.tokenizers.tokenizer_13a:Tokenizer13a",
    "intl": "sacrebleu.tokenizers.tokenizer_intl:TokenizerV14International",
    "zh": "sacrebleu.tokenizers.tokenizer_zh:TokenizerZh",
    "char": "sacrebleu.tokenizers.tokenizer_char:TokenizerChar",
}
WORDS_REMEMBERED = 1 << 17


def tokenise(text: bytes, name: str) -> bytes:
    return rewrite_words(text, _word_tokeniser(name))


@cache
def _word_tokeniser(name: str) -> Callable[[bytes, bool, bool], bytes]:
    tokeniser = resolve_name(TOKENISERS[name])()

    @lru_cache(WORDS_REMEMBERED)
    def tokenise_word(word: bytes, is_first: bool, is_last: bool) -> bytes:
        """Some rules treat a line's ends differently from a space, so a dummy `x` stands for each neighbouring word."""
        before, after = [] if is_first else ["x"], [] if is_last else ["x"]
        tokens = tokeniser(" ".join([*before, word.decode(errors="surrogateescape"), *after])).split()
        return " ".join(tokens[len(before) : len(tokens) - len(after)]).encode(errors="surrogateescape")

    return tokenise_word
