"""What the metrics over a lexicon's matches share: their settings, and the way from text to SegmentPairs."""

from dataclasses import dataclass
from typing import ClassVar

from extractor.corpus.references import References
from extractor.io.values import parse_choice
from extractor.metrics.meteor.alignment.segment_pairs import Pairing
from extractor.metrics.meteor.lexicon import meteor_folder
from extractor.metrics.meteor.lexicon.lexicon import Lexicon, modules_of
from extractor.metrics.setting import LANGUAGE, Setting
from extractor.text.languages import OTHER
from extractor.text.normalisers import FULL, LEVELS, LOWER, Normaliser, at_level, meteor_tokeniser
from extractor.text.style import NONE, TextStyle
from extractor.text.tokenisers import tokenise

LEXICON_KEYS = {
    "jar": Setting.resource_file(meteor_folder.DESCRIPTION)._replace(former_default=NONE),
    "paraphrases": Setting.resource_file("the paraphrase table that it was trained with"),
    "lang": LANGUAGE,
    "norm": Setting(lambda text: parse_choice(text, *LEVELS), LOWER),
}
RAW_TEXT_DEFAULTS = {"norm": FULL}


@dataclass(frozen=True)
class Matching:
    """Says how a metric pairs hypotheses with references: its lexicon, and what is done to the text first."""

    lexicon: Lexicon
    style: TextStyle
    norm: str
    max_tokens: int = 1000  # as the candidates grow with the square

    def pairing(self, references: References | None, tokeniser: Normaliser | None = None) -> Pairing:
        """Returns the pairing with these references. The tokeniser is Meteor's by default."""
        assert references
        normalise = at_level(self.norm, tokeniser or self._meteors_tokeniser())
        return Pairing(self.lexicon, references.styled(self.style), normalise, self.max_tokens)

    def _meteors_tokeniser(self) -> Normaliser:
        language = self.lexicon.language
        folder = self.lexicon.folder
        if language in (OTHER, "hi"):  # Meteor's would split every letter of another script off
            return lambda text: tokenise(text, "intl")
        return meteor_tokeniser(language, folder.abbreviations() if folder else {})


class UsesLexicon:
    """Reports the lexicon's resources, for a Metric that has a Matching."""

    compares_words: ClassVar[bool] = True
    _matching: Matching
    _lists_modules = False

    def implied_settings(self) -> dict[str, str]:
        """Returns the ways of matching, where they are not all that the language has and the user did not list them."""
        lexicon = self._matching.lexicon
        is_usual = self._lists_modules or tuple(lexicon.modules) == modules_of(lexicon.language)
        return {} if is_usual else {"only": "+".join(lexicon.modules)}

    def files(self) -> tuple[str, ...]:
        return self._matching.lexicon.files()

    def contents(self) -> str:
        return self._matching.lexicon.contents()
