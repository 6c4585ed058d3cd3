"""TERp-A, the TER-Plus that was tuned for adequacy, maximised as 1 - TERp."""

from collections.abc import Callable

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.metrics.edit.edit_rate import EditRate
from extractor.metrics.meteor.lexicon.lexicon import Lexicon, available, modules_of
from extractor.metrics.meteor.matching import LEXICON_KEYS, RAW_TEXT_DEFAULTS, Matching, UsesLexicon
from extractor.metrics.meteor.terp_search import TerpKernel
from extractor.metrics.setting import Setting
from extractor.text.normalisers import terp_tokeniser
from extractor.text.segments import Segments
from extractor.text.style import TextStyle

MAX_TOKENS = 500  # time grows with the fourth power


class Terp(UsesLexicon, EditRate):
    """Counts edits with stems, synonyms and paraphrases: TERp (Snover, Madnani, Dorr and Schwartz 2009)."""

    compares_literally = False
    settings = LEXICON_KEYS | {"stop_words": Setting.resource_file("the stop words that it was trained with")}
    raw_text_defaults = RAW_TEXT_DEFAULTS

    def __init__(self, style: TextStyle, jar: str, paraphrases: str, lang: str, norm: str, stop_words: str) -> None:
        super().__init__(style)
        modules = available(modules_of(lang), jar, paraphrases)
        lexicon = Lexicon(lang, modules, jar, paraphrases, stop_words, "porter" if lang == "en" else "")
        self._matching = Matching(lexicon, style, norm, MAX_TOKENS)

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        pairing = self._matching.pairing(references, terp_tokeniser())

        def statistics(hypotheses: Segments) -> Floats:
            """Returns the cheapest edits, against the references' mean length, which also caps them."""
            batch = pairing.paired(hypotheses)
            costs, lengths = TerpKernel().rows(batch.pairs, self.width).astype(np.float64).T
            means = np.bincount(batch.hypothesis_of_pair, lengths) / np.bincount(batch.hypothesis_of_pair)
            length = means[batch.hypothesis_of_row]
            cost = np.minimum(costs[batch.best(-costs)], np.maximum(length, 1))
            return np.column_stack((cost, length)).astype(np.float32)

        return statistics
