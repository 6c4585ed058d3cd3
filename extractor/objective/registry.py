"""The metrics by name: ours, and those of other packages. A metric's module is imported only when it is used."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name

from extractor.errors import InputError
from extractor.metrics.base import Metric

METRICS = {
    "BLEU": "extractor.metrics.ngram.bleu:Bleu",
    "TER": "extractor.metrics.edit.ter:Ter",
    "CHRF": "extractor.metrics.ngram.chrf:Chrf",
    "CHRF++": "extractor.metrics.ngram.chrf:ChrfPlusPlus",
    "WER": "extractor.metrics.edit.wer:Wer",
    "CER": "extractor.metrics.edit.wer:Cer",
    "PER": "extractor.metrics.edit.per:Per",
    "CDER": "extractor.metrics.edit.cder:Cder",
    "EXTERNAL": "extractor.metrics.external:External",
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
    "BEER": "extractor.metrics.learned.learned:Beer",
    "RATATOUILLE": "extractor.metrics.learned.learned:Ratatouille",
    "RATATOUILLE++": "extractor.metrics.learned.learned:RatatouillePlusPlus",
    "RATATOUILLE++DP": "extractor.metrics.learned.learned:RatatouilleWithDependencies",
    "LEARNED": "extractor.metrics.learned.learned:Learned",
    "DISCOTK-LIGHT": "extractor.metrics.discourse.discotk:DiscoTk",
    "DISCOTK-LIGHT-TUNED": "extractor.metrics.learned.learned:DiscoTkLightTuned",
    "DISCOTK-PARTY": "extractor.metrics.learned.learned:DiscoTkParty",
    "DP-HWC-C": "extractor.metrics.discourse.dependencies:CategoryChains",
    "DP-HWC-R": "extractor.metrics.discourse.dependencies:RelationChains",
    "DP-OR": "extractor.metrics.discourse.dependencies:RelationOverlap",
}
ENTRY_POINTS = "multimert.metrics"
ONLY_IN_MOSES = ("BLEUDOC", "HAMMING", "HWCM", "KENDALL", "M2SCORER", "SEMPOS")


def metric_names() -> Iterator[str]:
    yield from METRICS
    yield from _installed()


def is_metric(name: str) -> bool:
    return name.upper() in metric_names()


def metric_class(name: str) -> type[Metric]:
    if not is_metric(name):
        lack = (
            f"Moses' metric {name} is not offered" if name.upper() in ONLY_IN_MOSES else f"there is no metric {name!r}"
        )
        raise InputError(f"{lack}; the metrics are {', '.join(metric_names())}")
    target = METRICS.get(name.upper()) or _installed()[name.upper()]
    try:
        found = resolve_name(target)
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load the metric {name} from {target}: {error}") from None
    if not (isinstance(found, type) and issubclass(found, Metric)):
        raise InputError(f"the metric {name} is {target}, which is no subclass of MeanMetric or RatioMetric")
    return found


@cache
def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points  # slow, and our own metrics never get this far

    found = {entry.name.upper(): entry.value for entry in entry_points(group=ENTRY_POINTS)}
    return {name: target for name, target in found.items() if name not in METRICS}
