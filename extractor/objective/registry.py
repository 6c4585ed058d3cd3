"""The metrics by name: ours, and those of other packages. A metric's module is imported only when it is used."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name

from extractor.errors import InputError
from extractor.io.values import parse_choice
from extractor.metrics.base import Metric
from extractor.metrics.setting import ANY_LANGUAGE, Setting
from extractor.text.languages import OTHER
from extractor.text.style import NONE
from extractor.text.subwords import SUBWORDS
from extractor.text.tokenisers import TOKENISERS
from extractor.text.transcripts import NORMALISERS

# Each is a class, or a learned model in SHIPPED_MODELS. One with `{lang}` has a model for English and one for the rest.
METRICS = {
    "BLEU": "extractor.metrics.ngram.bleu:Bleu",
    "TER": "extractor.metrics.edit.ter:Ter",
    "CHRF": "extractor.metrics.ngram.chrf:Chrf",
    "CHRF++": "extractor.metrics.ngram.chrf:ChrfPlusPlus",
    "WER": "extractor.metrics.edit.wer:Wer",
    "CER": "extractor.metrics.edit.wer:Cer",
    "PER": "extractor.metrics.edit.per:Per",
    "CDER": "extractor.metrics.edit.cder:Cder",
    "M2SCORER": "extractor.metrics.edit.m2:M2",
    "EXTERNAL": "extractor.metrics.external:External",
    "FUNCTION": "extractor.metrics.plain:FunctionMetric",
    "SENTBLEU": "extractor.metrics.ngram.sentence_bleu:SentenceBleu",
    "NIST": "extractor.metrics.ngram.nist:Nist",
    "ROUGE-W": "extractor.metrics.ngram.rouge_w:RougeW",
    "GTM": "extractor.metrics.ngram.gtm:Gtm",
    "RIBES": "extractor.metrics.ngram.ribes:Ribes",
    "UNTRANSLATED": "extractor.metrics.edit.untranslated:Untranslated",
    "METEOR": "extractor.metrics.meteor.meteor:Meteor",
    "METEOR-WSD": "extractor.metrics.meteor.meteor_wsd:MeteorWsd",
    "TERP": "extractor.metrics.meteor.terp:Terp",
    "BEER-FEATURES": "extractor.metrics.meteor.beer_features:BeerFeatures",
    "BERTSCORE": "extractor.metrics.bert.bertscore:BertScore",
    "BEER": "beer.json",
    "RATATOUILLE": "ratatouille.json",
    "RATATOUILLE++": "ratatouille++.json",
    "RATATOUILLE++DP": "ratatouille++dp.json",
    "RATATOUILLE-BERT": "ratatouille-bert.{lang}.json",
    "LEARNED": "extractor.metrics.learned.learned:Learned",
    "DISCOTK-LIGHT": "extractor.metrics.discourse.discotk:DiscoTk",
    "DISCOTK-LIGHT-TUNED": "discotk-light.json",
    "DISCOTK-PARTY": "discotk-party.json",
    "DP-HWC-C": "extractor.metrics.discourse.dependencies:CategoryChains",
    "DP-HWC-R": "extractor.metrics.discourse.dependencies:RelationChains",
    "DP-OR": "extractor.metrics.discourse.dependencies:RelationOverlap",
}
SHIPPED_MODELS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "metrics", "learned", "models")
ENTRY_POINTS = "multimert.metrics"
ONLY_IN_MOSES = ("BLEUDOC", "HAMMING", "HWCM", "KENDALL", "SEMPOS")
NEURAL_METRICS = ("COMET", "METRICX", "BLEURT")  # also within a name, as in XCOMET and MetricX-24
TEXT_KEYS = {
    "case": Setting.choice("true", "false"),
    "normalize": Setting(lambda text: parse_choice(text, *NORMALISERS, NONE), ""),
    "tokenize": Setting(lambda text: parse_choice(text, *TOKENISERS, NONE), ""),
    "subwords": Setting(lambda text: parse_choice(text, *SUBWORDS, NONE), ""),
}


def metric_names() -> Iterator[str]:
    """Yields the names of our metrics, and then those of installed plug-ins."""
    yield from METRICS
    yield from _installed()


def parse_label(text: str) -> str:
    """Returns a member's label in its standard spelling.

    A label is a metric's name, and perhaps a tag that tells two members of one metric apart, as in `BLEU@cased`.
    """
    name, at, tag = text.strip().partition("@")
    if name.upper() not in metric_names():
        if any(family in name.upper() for family in NEURAL_METRICS):
            advice = "give its scores to the metric EXTERNAL with the setting scores:FILE, or install a plug-in for it"
            raise InputError(f"there is no metric {name!r}, since multimert does not run that model; {advice}")
        is_only_in_moses = name.upper() in ONLY_IN_MOSES
        cause = f"Moses' metric {name} is not offered" if is_only_in_moses else f"there is no metric {name!r}"
        raise InputError(f"{cause}; the metrics are {', '.join(metric_names())}")
    if at and not re.fullmatch(r"[\w-]+", tag):
        raise InputError(f"the name after `@` in {text!r} must be letters, digits, `_` and `-`")
    return name.upper() + at + tag.lower()


def metric_of(label: str) -> str:
    """Returns the metric's name in a label: `BLEU` for `BLEU@cased`."""
    return label.partition("@")[0]


def shipped_model(label: str, language: str = "") -> str:
    """Returns the path of the model that this metric stands for; empty for any other metric."""
    model_language = "en" if language in ("", "en") else OTHER
    target = METRICS.get(metric_of(label), "").format(lang=model_language)
    return os.path.join(SHIPPED_MODELS, target) if target.endswith(".json") else ""


def is_learned(label: str) -> bool:
    """Returns whether the label names a learned model, the user's or a shipped one."""
    return metric_of(label) == "LEARNED" or bool(shipped_model(label))


def metric_class(label: str) -> type[Metric]:
    """Imports and returns the class of the metric with this label."""
    name = "LEARNED" if is_learned(label) else metric_of(label)
    target = METRICS.get(name) or _installed()[name]
    try:
        loaded = resolve_name(target)
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load the metric {name} from {target}: {error}") from None
    if not (isinstance(loaded, type) and issubclass(loaded, Metric)):
        raise InputError(f"the metric {name} is {target}, which is no subclass of MeanMetric or RatioMetric")
    return loaded


def declared_settings(label: str) -> dict[str, Setting]:
    """Returns the text keys, then the metric's own.

    A learned model has chosen its members' case and tokenisers already.
    """
    text_keys = {"subwords": TEXT_KEYS["subwords"]} if is_learned(label) else TEXT_KEYS
    if not shipped_model(label):
        return {**text_keys, **metric_class(label).settings}
    if "{lang}" in METRICS[metric_of(label)]:
        return {**text_keys, "lang": ANY_LANGUAGE}
    return text_keys


def setting_of(label: str, key: str) -> Setting:
    """Returns the setting, also for a key that a learned metric holds for one of its members, such as `METEOR.jar`."""
    inner, _, key = key.rpartition(".")
    keys = declared_settings(parse_label(inner) if inner else label)
    if key not in keys:
        raise InputError(f"there is no key {key!r} for {inner or label}; its keys are {', '.join(sorted(keys))}")
    return keys[key]


@cache
def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points  # slow, and our own metrics never get this far

    targets = {entry.name.upper(): entry.value for entry in entry_points(group=ENTRY_POINTS)}
    return {name: target for name, target in targets.items() if name not in METRICS}
