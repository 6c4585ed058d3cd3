"""Decides whether a loop can run on search graphs. No program but Moses is sent the switch that asks for them."""

import os
import re
from dataclasses import replace
from itertools import takewhile

from extractor.errors import InputError
from mert.graphs.capture import GRAPH_SWITCH
from mert.graphs.reading import GraphLayout
from mert.loop.features import FeatureList
from mert.loop.graph_schedule import NoGraphError
from mert.moses.ini import FEATURE, MosesIni
from mert.moses.weight_files import label_of
from mert.work_folder.decoder_program import DecoderProgram
from mert.work_folder.files import DRAFT_CONFIG, WorkFolder
from mert.work_folder.settings import DecoderSettings, LoopSettings

# Moses logs this for each feature as it starts. The end of a feature without dense values is before its start.
FEATURE_LINE = re.compile(r"(?m)^FeatureFunction: (\S+) start: (\d+) end: (\d+)$")
VERBOSE = "verbose"
# With these, the output or the lists hold what a graph lacks, or the graph goes to a file of the user's.
SWITCHES_THAT_NEED_LISTS = (
    *(GRAPH_SWITCH, "output-search-graph", "placeholder-factor", "recover-input-path", "print-passthrough"),
    *("print-id", "output-hypo-score", "print-alignment-info", "print-alignment-info-in-n-best"),
    *("report-segmentation", "report-segmentation-enriched", "include-segmentation-in-n-best"),
    "report-all-factors-in-n-best",
)


def graph_layout(
    settings: LoopSettings, config: str, features: FeatureList, messages: str, folder: WorkFolder
) -> GraphLayout:
    """Returns how to read the decoder's graphs, or raises NoGraphError.

    Args:
        config: The configuration that the decoder runs with.
        messages: What the decoder logged when it showed its weights.
    """
    decoder = replace(settings.decoder, config=config)
    parameters = decoder.parameters
    if VERBOSE in parameters and FEATURE in parameters:
        messages = _messages_at_default_verbosity(decoder, folder)
    spans = {label: (int(start), int(end) + 1) for label, start, end in FEATURE_LINE.findall(messages)}
    if not spans.keys() >= set(map(label_of, features.names)):
        raise NoGraphError("the decoder does not log its features as Moses does")
    _check_run_needs_no_list(settings, decoder)

    columns = []
    for label in dict.fromkeys(map(label_of, features.names)):
        places = enumerate(range(*spans[label]))
        columns += [column for place, column in places if place not in features.gaps[label]]
    width = max(end % 2**64 for _, end in spans.values())  # the end -1 is logged as an unsigned number
    has_bars = parameters.get("factor-delimiter", ["|"]) == ["|"]
    bars_in_word = len(parameters.get("input-factors", ["0"])) - 1 if has_bars else 0
    return GraphLayout(width, columns, list(features.untuneable), bars_in_word)


def _check_run_needs_no_list(settings: LoopSettings, decoder: DecoderSettings) -> None:
    if decoder.is_chart_decoding():
        raise NoGraphError("a chart decoder's graphs are hypergraphs")
    if decoder.is_mbr_decoding():
        raise NoGraphError("under minimum Bayes risk, a translation is not its graph's best path")
    if settings.objective.metric().fields():
        raise NoGraphError("the metric reads a field of the lists")
    for name in SWITCHES_THAT_NEED_LISTS:
        if decoder.is_on(name):
            raise NoGraphError(f"the decoder has the switch -{name}")
    with open(decoder.program, "rb") as program:
        if program.read(2) == b"#!" and b"n-best" in program.read():
            raise NoGraphError("the decoder is a script that works on n-best lists")


def _messages_at_default_verbosity(decoder: DecoderSettings, folder: WorkFolder) -> str:
    """Asks for the weights once more, without `-v 0`, under which Moses logs nothing."""
    flags = list(decoder.flags)
    for place in reversed(range(len(flags))):
        if flags[place].startswith("-") and flags[place].lstrip("-") in ("v", VERBOSE):
            values = list(takewhile(str.isdecimal, flags[place + 1 :]))
            del flags[place : place + 1 + len(values)]
    ini = MosesIni.read(decoder.config)
    lines = [(section, line) for section, line in ini.lines if section != VERBOSE]
    folder.write(MosesIni(ini.path, lines).replacing({}), DRAFT_CONFIG)
    try:
        return DecoderProgram(replace(decoder, flags=flags), folder).show_weights(folder / DRAFT_CONFIG).messages
    except InputError:  # another program may need those flags, or paths that start from CONFIG's folder
        return ""
    finally:
        os.unlink(folder / DRAFT_CONFIG)
