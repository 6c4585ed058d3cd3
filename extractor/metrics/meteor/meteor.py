"""Meteor 1.5 (Denkowski and Lavie 2014), with Moses' keys."""

import re
from collections.abc import Callable, Mapping

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.errors import InputError, counted
from extractor.io.values import format_number, parse_choice, parse_number
from extractor.metrics.meteor.alignment.segment_pairs import Pairing, SensesOf
from extractor.metrics.meteor.lexicon.lexicon import EXACT, MODULES, PARAPHRASE, Lexicon, available, modules_of
from extractor.metrics.meteor.matching import LEXICON_KEYS, RAW_TEXT_DEFAULTS, Matching, UsesLexicon
from extractor.metrics.meteor.meteor_formula import MeteorFormula, MeteorKernel
from extractor.metrics.setting import Setting
from extractor.text.languages import OTHER
from extractor.text.segments import Segments
from extractor.text.style import TextStyle

ANY = ""
INDEPENDENT = (0.75, 1.4, 0.7, 0.5), (1, 0.5, 0.5, 0.5)
TASKS: Mapping[tuple[str, str], tuple[tuple[float, ...], tuple[float, ...]]] = {
    # By task and language: alpha, beta, gamma and delta, and each stage's weight.
    ("tune", ANY): ((0.5, 1, 0.5, 0.5), (1, 0.5, 0.5, 0.5)),
    ("rank", "en"): ((0.85, 0.2, 0.6, 0.75), (1, 0.6, 0.8, 0.6)),
    ("rank", "cs"): ((0.95, 0.2, 0.6, 0.8), (1, 0.4)),
    ("rank", "de"): ((0.95, 1, 0.55, 0.55), (1, 0.8, 0.2)),
    ("rank", "es"): ((0.65, 1.3, 0.5, 0.8), (1, 0.8, 0.6)),
    ("rank", "fr"): ((0.9, 1.4, 0.6, 0.65), (1, 0.2, 0.4)),
    ("rank", ANY): INDEPENDENT,
    ("li", ANY): INDEPENDENT,
    ("universal", ANY): ((0.7, 1.4, 0.3, 0.7), (1, 0.6)),
    ("adq", "en"): ((0.75, 1.4, 0.45, 0.7), (1, 1, 0.6, 0.8)),
    ("hter", "en"): ((0.4, 1.5, 0.35, 0.55), (1, 0.2, 0.6, 0.8)),
    ("util", "en"): ((0.65, 0.1, 0.55, 0.65), (1, 0, 0, 0.8)),
}


def _items(text: str) -> list[str]:
    return [item for item in re.split(r"\s+|(?<![0-9.][eE])\+", text.strip().strip("'\"")) if item]


def _parse_modules(text: str) -> str:
    modules = [parse_choice(item, *MODULES) for item in _items(text)]
    if len(set(modules)) < len(modules):
        raise InputError("a module is named twice")
    return "+".join(modules)


def _parse_weights(text: str) -> str:
    numbers = list(map(parse_number, _items(text)))
    are_in_range = all(0 <= number <= 1000 for number in numbers)
    if len(numbers) > len(MODULES) or not are_in_range:
        raise InputError("expected a weight from 0 to 1000 for each module, as in 1+0.5")
    return "+".join(map(format_number, numbers))


def _parse_parameters(text: str) -> str:
    numbers = list(map(parse_number, _items(text)))
    if not numbers:
        return ""
    shares = numbers[:1] + numbers[2:]  # all but beta
    if len(numbers) != 4 or min(numbers) < 0 or max(shares) > 1:
        raise InputError("expected alpha, beta, gamma and delta, as in 0.85+0.2+0.6+0.75; all but beta are at most 1")
    return "+".join(map(format_number, numbers))


class Meteor(UsesLexicon, MeteorFormula):
    """Scores as Meteor 1.5 does (Denkowski and Lavie 2014)."""

    settings = LEXICON_KEYS | {
        "task": Setting.choice(*dict.fromkeys(task for task, _ in TASKS), only_formula=True),
        "m": Setting(_parse_modules, ""),
        "p": Setting(_parse_parameters, "", only_formula=True),
        "w": Setting(_parse_weights, "", only_formula=True),
    }
    raw_text_defaults = RAW_TEXT_DEFAULTS | {"task": "rank"}

    def __init__(
        self, style: TextStyle, jar: str, paraphrases: str, lang: str, norm: str, task: str, m: str, p: str, w: str
    ) -> None:
        task_of_language = "li" if lang == OTHER and task != "universal" else task
        defaults = TASKS.get((task_of_language, lang)) or TASKS.get((task_of_language, ANY))
        if not defaults:
            raise InputError(f"Meteor has the task {task} for English only; use task:rank, task:tune or task:li")
        parameters, weights = defaults
        if p:
            parameters = tuple(map(float, p.split("+")))
        if w:
            weights = tuple(map(float, w.split("+")))
        # A stage keeps its columns and its weight without its resource, so that `mert` needs no jar.
        self._stages = (EXACT, PARAPHRASE) if task == "universal" else modules_of(lang)
        if m:
            self._stages = tuple(m.split("+"))
        spare_weights = len(weights) - len(self._stages)
        if spare_weights < 0 or (w and spare_weights > 0):
            raise InputError(f"Meteor has {counted(len(weights), 'weight')} for {'+'.join(self._stages)}; set w to fit")
        super().__init__(style, parameters, weights)
        self._lists_modules = bool(m)
        modules = self._stages if m else available(self._stages, jar, paraphrases)
        self._matching = Matching(Lexicon(lang, modules, jar, paraphrases), style, norm)

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        assert references
        pairing = self._matching.pairing(references)
        senses_of = self._senses(references, pairing)

        def statistics(hypotheses: Segments) -> Floats:
            batch = pairing.paired(hypotheses, senses_of)
            rows = MeteorKernel(self._stages).rows(batch.pairs, self.width)
            return rows[batch.best(self.scores(rows))]

        return statistics

    def _senses(self, references: References, pairing: Pairing) -> SensesOf | None:
        """Returns the senses that each reference's words may have, or None to accept the synonyms of all senses."""
        return None
