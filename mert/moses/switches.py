"""A Moses command line, on which `-name value ...` stands for a section of moses.ini."""

import re
from collections.abc import Sequence

from extractor.errors import InputError

Switches = dict[str, list[str]]
FIRST_SENTENCE = "MULTIMERT_FIRST_SENTENCE"  # this variable tells a decoder where its shard starts
# The decoder takes these on its command line, and ignores them as sections.
SHORT_SPELLINGS = """
aws:alternate-weight-setting b:beam-threshold bl:weight-bl cbd:cube-pruning-diversity
cbds:cube-pruning-deterministic-search cbls:cube-pruning-lazy-scoring cbp:cube-pruning-pop-limit con:consensus-decoding
d:weight-d da:phrase-drop-allowed dd:disable-discarding dl:distortion-limit
dlm:weight-dlm dpb:decoding-graph-backoff du:drop-unknown e:weight-e edc:early-distortion-cost
edt:early-discarding-threshold f:config fd:factor-delimiter g:weight-generation gl:global-lexical-file glm:weight-glm
i:input-file I:weight-i lex:weight-lex lhssg:include-lhs-in-search-graph lm:weight-l lmbr:lminimum-bayes-risk
lr:weight-lr mbr:minimum-bayes-risk mp:monotone-at-punctuation mu:mark-unknown osg:output-search-graph
osgx:output-search-graph-extended owg:output-word-graph pb:output-search-graph-pb pp:weight-pp r:recover-input-path
s:stack sd:stack-diversity slf:output-search-graph-slf slm:weight-slm t:report-segmentation T:translation-details
Tall:translation-all-details th:threads tm:weight-t tot:translation-option-threshold tt:report-segmentation-enriched
Ttree:tree-translation-details u:weight-u usg:unpruned-search-graph v:verbose w:weight-w wf:weight-file wt:weight-wt
xb:xml-brackets xi:xml-input
"""
LONG_NAMES = dict(pair.split(":") for pair in SHORT_SPELLINGS.split())


def parse_switches(words: Sequence[str]) -> Switches:
    """Parses a decoder's switches, by their long names.

    As in Moses, a repeat counts for nothing, and a short spelling overrules the long one.
    """
    typed: Switches = {}
    values: list[str] | None = None
    for word in words:
        if name := re.fullmatch(r"--?([A-Za-z]\S*)", word):
            values = []
            typed.setdefault(name[1], values)
        elif values is None:
            raise InputError(f"{word!r} follows no decoder switch such as -threads")
        else:
            values.append(word)
    switches = {name: values for name, values in typed.items() if name not in LONG_NAMES}
    for short in typed.keys() & LONG_NAMES.keys():
        long = LONG_NAMES[short]
        switches[long] = overlaid(typed[short], switches.get(long, []))
    return dict(sorted(switches.items()))


def overlaid(values: Sequence[str], earlier: Sequence[str]) -> list[str]:
    """Lays switches over the sections. Moses replaces a parameter's values one by one, so any further ones stay."""
    return [*values, *earlier[len(values) :]]
