"""Filters the model for an input, so that the decoder loads only what it needs."""

import os
from collections.abc import Sequence

from extractor.errors import InputError
from mert.work_folder.files import FINAL_CONFIG, WorkFolder
from mert.work_folder.programs import executable, run_program
from mert.work_folder.settings import DecoderSettings

MOSES_FILTER = "filter-model-given-input.pl"
OUR_DECODER = "multimert-decode"  # which has no model


def find_moses_filter(root: str, program_folders: Sequence[str]) -> str:
    """Returns the path of Moses' filter: under `root`, or $SCRIPTS_ROOTDIR, or else beside Moses' programs."""
    root = root or os.environ.get("SCRIPTS_ROOTDIR", "")
    script_folders = [root] if root else [os.path.join(folder, "..", "scripts") for folder in program_folders]
    for scripts in script_folders:
        path = os.path.join(scripts, "training", MOSES_FILTER)
        if os.path.exists(path):
            return executable(path, "the filter command")
    cause = f"found no training/{MOSES_FILTER} in {root or 'Moses scripts'}"
    raise InputError(f"{cause}; pass --rootdir, --filtercmd or --no-filter-phrase-table")


def filter_command(settings: DecoderSettings) -> list[str]:
    """Returns the filter and its options. Moses' filter keeps nothing of a model or an input that it misreads."""
    command = list(settings.filter_command)
    if not command or os.path.basename(command[0]) != MOSES_FILTER:
        return command
    options = [word.lstrip("-").lower() for word in command[1:] if word.startswith("-")]
    is_filtering_off = "nofilter" in options or "no-filter" in options
    if settings.has_graph_input() and not (settings.filter_input or is_filtering_off):
        cause = "the model filter cannot read lattices or confusion networks"
        advice = "pass --no-filter-phrase-table, or --filterfile with a text that has their phrases"
        raise InputError(f"{cause}; {advice}", settings.input)
    if settings.is_chart_decoding() and not any("hierarchical".startswith(option) for option in options):
        command.append("-Hierarchical")
    return command


def filter_model(settings: DecoderSettings, folder: WorkFolder, name: str) -> str:
    """Writes the filtered model into a subfolder that is not there yet, and returns the path of its configuration."""
    command = [*filter_command(settings), f"./{name}", settings.config, settings.filter_input or settings.input]
    with open(folder / "filterphrases.err", "w+b") as log:
        run_program("the model filter", command, folder.path, log)
    config = os.path.join(folder / name, FINAL_CONFIG)
    if not os.path.exists(config):
        raise InputError("the model filter did not write this file", config)
    return config
