"""The mean of the sentences' BLEU, with one added to the counts of the orders above 1 (Lin and Och 2004)."""

from collections.abc import Callable

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.metrics.ngram.bleu import Bleu
from extractor.metrics.ratio import Ratio
from extractor.text.segments import Segments
from extractor.text.style import TextStyle

ADDED = np.array([0, 0, 1, 1, 1, 1, 1, 1, 0], np.float32)  # to BLEU's matches and totals, and to its length


class SentenceBleu(Ratio):
    """Averages the sentences' smoothed BLEU."""

    settings = {"reflen": Bleu.settings["reflen"]}
    raw_text_defaults = {"tokenize": "13a"}
    compares_literally = True

    def __init__(self, style: TextStyle, reflen: str) -> None:
        super().__init__(style)
        self._bleu = Bleu(style, reflen)

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        counts_of = self._bleu.prepare(references)
        return lambda hypotheses: self.rows_for_mean(self._bleu.scores(counts_of(hypotheses) + ADDED))
