"""The 42 features of BEER 1.0 (Stanojević and Sima'an 2014). The metric BEER is a learned model over them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.metrics.meteor.beer_order import ORDER_PARTS, BeerKernel
from extractor.metrics.meteor.lexicon.lexicon import MODULES, Lexicon, available, modules_of
from extractor.metrics.meteor.matching import LEXICON_KEYS, RAW_TEXT_DEFAULTS, Matching, UsesLexicon
from extractor.metrics.meteor.meteor import TASKS
from extractor.metrics.meteor.meteor_formula import MeteorFormula
from extractor.metrics.ngram.chrf import Chrf
from extractor.metrics.ratio import Ratio
from extractor.text.normalisers import AS_IT_IS
from extractor.text.segments import Segments
from extractor.text.style import TextStyle

CHARACTER_ORDERS = 6
COUNTED = (
    *(f"character {n}-grams" for n in range(1, CHARACTER_ORDERS + 1)),
    "content words",
    "function words",
    *MODULES,
)


class BeerFeatures(UsesLexicon, Ratio):
    """Computes BEER's features of adequacy and word order (Stanojević and Sima'an 2014)."""

    settings = LEXICON_KEYS
    raw_text_defaults = RAW_TEXT_DEFAULTS
    parts = (*(f"{counted} {measure}" for counted in COUNTED for measure in ("P", "R", "F1")), *ORDER_PARTS)

    def __init__(self, style: TextStyle, jar: str, paraphrases: str, lang: str, norm: str) -> None:
        super().__init__(style)
        self._characters = Chrf(style if norm == AS_IT_IS else replace(style, lowercase=True), CHARACTER_ORDERS)
        self._meteor = MeteorFormula(style, *TASKS["rank", "en"])  # to choose among references
        lexicon = Lexicon(lang, available(modules_of(lang), jar, paraphrases), jar, paraphrases)
        self._matching = Matching(lexicon, style, norm)

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        pairing = self._matching.pairing(references)
        characters_of = self._characters.prepare(references)

        def statistics(hypotheses: Segments) -> Floats:
            batch = pairing.paired(hypotheses)
            width = self._meteor.width
            rows = BeerKernel(MODULES).rows(batch.pairs, width + len(ORDER_PARTS))
            rows = rows[batch.best(self._meteor.scores(rows[:, :width]))]
            characters = characters_of(hypotheses).reshape(len(rows), CHARACTER_ORDERS, 3)
            measures = [_measures(characters[..., [2, 2]], characters[..., :2]), *_word_measures(rows)]
            return np.hstack([*measures, rows[:, width:], np.ones((len(rows), 1), np.float32)])

        return statistics


def _word_measures(rows: Floats) -> list[Floats]:
    """Returns precision, recall and F1 from Meteor's statistics: of content and function words, then of each module."""
    lengths = rows[:, None, 0:2]
    function_words = rows[:, None, 2:4]
    matched = rows[:, 4:20].reshape(-1, 4, 2, 2)
    kinds = np.hstack([lengths - function_words, function_words])
    return [_measures(matched.sum(axis=1), kinds), _measures(matched.sum(axis=2), lengths)]


def _measures(matched: Floats, totals: Floats) -> Floats:
    """Returns precision, recall and F1 for each kind of item, side by side in one row.

    Both arrays are (rows, kinds of item, 2), where the last axis is the hypothesis and then the reference.
    """
    precision, recall = np.moveaxis(matched / np.maximum(totals, 1), -1, 0)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-30)
    return np.stack([precision, recall, f1], axis=-1).reshape(len(matched), -1)
