"""What each of WMT's metrics tasks chose as its standard, as mt-metrics-eval records it."""

import re
from typing import NamedTuple


class Standard(NamedTuple):
    """Names a reference, a kind of people's scores, and the systems that are left out as outliers."""

    reference: str = ""
    human: str = ""
    outliers: str = ""  # with spaces between them


# For each task, what holds for most pairs of languages, and then for the pairs that differ.
TASKS: dict[str, tuple[Standard, dict[str, Standard]]] = {
    "wmt19": (Standard("ref", "wmt-raw"), {}),
    "wmt20": (
        Standard("ref", "wmt-raw"),
        {
            "cs-en": Standard(outliers="CUNI-DocTransformer.1457 zlabs-nlp.1149"),
            "de-en": Standard(outliers="WMTBiomedBaseline.387 yolo.1052 zlabs-nlp.1153"),
            "en-cs": Standard(outliers="Online-G.1555 zlabs-nlp.1151"),
            "en-de": Standard(outliers="Online-G.1556 WMTBiomedBaseline.388 zlabs-nlp.179"),
            "en-iu": Standard(outliers="OPPO.722 UEDIN.1281 UQAM_TanLe.521"),
            "en-ja": Standard(outliers="Online-G.1557 SJTU-NICT.370"),
            "en-pl": Standard(outliers="Online-A.1576 Online-Z.1634 zlabs-nlp.180"),
            "en-ta": Standard(outliers="Online-G.1561 SJTU-NICT.386 TALP_UPC.1049"),
            "iu-en": Standard(outliers="Facebook_AI.729 NiuTrans.1206"),
            "ja-en": Standard(outliers="Online-G.1564 Online-Z.1640 zlabs-nlp.66"),
            "pl-en": Standard(outliers="zlabs-nlp.1162"),
            "ru-en": Standard(outliers="zlabs-nlp.1164"),
            "ta-en": Standard(outliers="Online-G.1568 TALP_UPC.192"),
            "zh-en": Standard(outliers="WMTBiomedBaseline.183"),
        },
    ),
    "wmt21.flores": (Standard("refA", "wmt-raw"), {}),
    "wmt21.news": (
        Standard("refA", "wmt-raw"),
        {"en-de": Standard("refC", "mqm"), "en-ru": Standard(human="mqm"), "zh-en": Standard("refB", "mqm")},
    ),
    "wmt21.tedtalks": (Standard("refA", "mqm"), {"zh-en": Standard("refB")}),
    "wmt22": (
        Standard("refA", "wmt-appraise"),
        {
            "en-de": Standard(human="mqm", outliers="M2M100_1.2B-B4"),
            "en-ru zh-en": Standard(human="mqm"),
            "de-en ja-en ru-en uk-en": Standard(human="wmt"),
            "cs-en": Standard("refB", "wmt"),
            "en-cs": Standard("refB"),
        },
    ),
    "wmt23": (
        Standard("refA", "da-sqm"),
        {"en-de zh-en": Standard(human="mqm"), "he-en": Standard("refB", "mqm"), "en-he": Standard("refB")},
    ),
    "wmt23.sent": (Standard("refA", "mqm"), {}),
    "wmt24": (
        Standard("refA", "esa"),
        {"en-de": Standard("refB", "mqm", "MSLC"), "en-es ja-zh": Standard(human="mqm", outliers="MSLC")},
    ),
    "wmt24pp": (Standard("posteditA"), {"en-de_DE": Standard("posteditB"), "en-is_IS": Standard("refA")}),
    "wmt25": (Standard("refA", "esa-human1"), {"en-ko_KR ja-zh_CN": Standard(human="mqm")}),
}
HUMAN_KINDS = ("mqm", "esa", "da-sqm", "wmt", "wmt-appraise", "wmt-raw")  # for any other task, the best first
HUMAN_SYSTEM = re.compile(r"ref[A-Z]|synthetic_ref")


def standard_of(task: str, pair: str) -> Standard:
    """Returns the task's choices for a pair of languages. For an unknown task they are empty."""
    usual, exceptions = TASKS.get(task.lower(), (Standard(), {}))
    own = next((standard for pairs, standard in exceptions.items() if pair in pairs.split()), usual)
    return Standard(own.reference or usual.reference, own.human or usual.human, own.outliers)
