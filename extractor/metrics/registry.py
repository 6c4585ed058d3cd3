"""The metrics by name: ours, and those of other packages. A metric's module is imported only when it is used."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name

from extractor.errors import InputError
from extractor.metrics.base import Metric

METRICS = {
    "BLEU": "extractor.metrics.bleu:Bleu",
    "TER": "extractor.metrics.ter:Ter",
    "CHRF": "extractor.metrics.chrf:Chrf",
    "CHRF++": "extractor.metrics.chrf:ChrfPlusPlus",
    "WER": "extractor.metrics.wer:Wer",
    "CER": "extractor.metrics.wer:Cer",
    "PER": "extractor.metrics.per:Per",
    "CDER": "extractor.metrics.cder:Cder",
    "EXTERNAL": "extractor.metrics.external:External",
    "SENTBLEU": "extractor.metrics.sentence_bleu:SentenceBleu",
    "NIST": "extractor.metrics.nist:Nist",
    "ROUGE-W": "extractor.metrics.rouge_w:RougeW",
    "GTM": "extractor.metrics.gtm:Gtm",
    "RIBES": "extractor.metrics.ribes:Ribes",
    "UNTRANSLATED": "extractor.metrics.untranslated:Untranslated",
    "METEOR": "extractor.metrics.meteor:Meteor",
    "METEOR-WSD": "extractor.metrics.meteor_wsd:MeteorWsd",
    "TERP": "extractor.metrics.terp:Terp",
    "BEER-FEATURES": "extractor.metrics.beer_features:BeerFeatures",
    "BEER": "extractor.metrics.learned:Beer",
    "RATATOUILLE": "extractor.metrics.learned:Ratatouille",
    "RATATOUILLE++": "extractor.metrics.learned:RatatouillePlusPlus",
    "RATATOUILLE++DP": "extractor.metrics.learned:RatatouilleWithDependencies",
    "LEARNED": "extractor.metrics.learned:Learned",
    "DISCOTK-LIGHT": "extractor.metrics.discotk:DiscoTk",
    "DISCOTK-LIGHT-TUNED": "extractor.metrics.learned:DiscoTkLightTuned",
    "DISCOTK-PARTY": "extractor.metrics.learned:DiscoTkParty",
    "DP-HWC-C": "extractor.metrics.dependencies:CategoryChains",
    "DP-HWC-R": "extractor.metrics.dependencies:RelationChains",
    "DP-OR": "extractor.metrics.dependencies:RelationOverlap",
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
