"""The decoder's configuration: the start weights that it holds, and its text with tuned ones."""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from extractor.errors import InputError
from extractor.io.outputs import write_together
from mert.loop.features import FeatureList
from mert.loop.loop import LoopResult
from mert.moses.ini import (
    CANDIDATES,
    FEATURE,
    OUR_PATH_SECTIONS,
    WEIGHT,
    WEIGHT_ADD,
    WEIGHT_FILE,
    WEIGHT_OVERWRITE,
    MosesIni,
)
from mert.moses.lexical_model import WORD_PENALTY, format_arpa, largest_value, with_lexical_model
from mert.moses.switches import Switches, overlaid
from mert.moses.weight_files import format_sparse_weights, labelled_lines, read_sparse_weights
from mert.reporting.scores import format_score
from mert.weights import Weights
from mert.work_folder.corpus import digest
from mert.work_folder.files import WorkFolder
from mert.work_folder.settings import DecoderSettings, LoopSettings

# Moses' experiment manager and users' scripts parse the last two, which say BLEU whatever the metric is.
HEADER = """\
# Tuned by multimert: {note}
# BLEU {score} on dev {input}
# We were before running iteration {run}
"""
EARLIER_HEADER = re.compile(r"# (Tuned by multimert: |BLEU \S+ on dev |We were before running iteration )")
SUPERSEDED = (WEIGHT_FILE, WEIGHT_ADD, WEIGHT_OVERWRITE)  # sections that would overrule the tuned weights
MOSES_1_SECTIONS = ("ttable-file", "lmodel-file", "weight-t", "weight-l", "weight-w")


class Origin(NamedTuple):
    """Says where a configuration's weights come from, for its header."""

    note: str
    run: int  # the one that decodes with them, or would
    score: float | None  # on the tuning set, if it is known


def check_format(ini: MosesIni) -> None:
    """Refuses a configuration that tuned weights cannot be written into, or whose weights are faulty."""
    for section in MOSES_1_SECTIONS:
        for number, _ in ini.entries(section):
            cause = f"[{section}] belongs to the format of Moses 1.0, which cannot hold the tuned weights"
            advice = "convert the file with Moses' scripts/training/convert-moses-ini-to-v2.perl"
            raise InputError(f"{cause}; {advice}", ini.path, number)
    ini.weights()


def check_lexical_model_fits(decoder: DecoderSettings, features: FeatureList, folder: WorkFolder) -> None:
    """Refuses `--lexical` where a language model could not give the words of the lists their values."""
    if FEATURE not in decoder.parameters or f"{WORD_PENALTY}_0" not in features.names:
        cause = f"needs Moses' [{FEATURE}] section, and a tuneable {WORD_PENALTY}"
    elif decoder.transform or len(decoder.output_factors()) > 1 or decoder.is_on("report-all-factors"):
        cause = "needs lists whose words are the decoder's own: one output factor, and no transformation"
    elif re.search(r"[\s#]", folder.path):
        cause = "names a file in the working folder, and Moses cannot read a feature's path with a space or `#`"
    else:
        return
    raise InputError(f"the lexical feature {cause}")


def named_files(ini: MosesIni, folder: WorkFolder) -> list[str]:
    """Returns the files that the configuration names and that we read."""
    paths = _weight_files(ini, folder)
    for section in OUR_PATH_SECTIONS:
        paths += ini.paths(section)
    return paths


def start_weights(ini: MosesIni, features: FeatureList, folder: WorkFolder) -> Weights:
    """Returns the start weights. As in Moses, a sparse weight in [weight] overrules the weight file's."""
    sparse = {name: weight for path in _weight_files(ini, folder) for name, weight in read_sparse_weights(path).items()}
    for name, values in ini.weights().items():
        if len(values) == 1 and features.is_tuneable_sparse(name):
            sparse[name] = float(values[0])
    dense = np.append(features.start, 1) if features.has_fixed_part else features.start
    return Weights(dense, sparse)


def _weight_files(ini: MosesIni, folder: WorkFolder) -> list[str]:
    """Returns the files of sparse weights. Moses takes a relative path from its working directory, the work folder."""
    if ini.entries(CANDIDATES):
        return ini.paths(WEIGHT_FILE)
    return [folder / path for path in ini.values(WEIGHT_FILE)]


@dataclass(frozen=True)
class ConfigWriter:
    """Writes configurations that decode alone as the loop's command line does.

    Attributes:
        sparse_names: The sparse weights that the run began with. The weight file takes over their lines in [weight].
        input_path: The tuning set's source text.
    """

    switches: Switches
    features: FeatureList
    sparse_names: Collection[str]
    folder: WorkFolder
    input_path: str

    def write(self, ini: MosesIni, weights: Weights, origin: Origin, name: str) -> None:
        """Writes the file with new weights, and a section for each switch. Untuneable weights stay."""
        sections = {name: ini.paths(name) for name in OUR_PATH_SECTIONS if ini.entries(name)}  # the file is moving
        for switch, values in self.switches.items():
            if switch in OUR_PATH_SECTIONS:
                sections[switch] = values
            elif all(map(_fits_a_line, values)):
                sections[switch] = overlaid(values, ini.values(switch)) or ["1"]  # Moses ignores an empty section
        if weights.sparse:
            if "#" in self.folder.path and not sections.keys() & OUR_PATH_SECTIONS:
                cause = "moses.ini cannot name sparse weights in a folder with `#` in its path"
                raise InputError(f"{cause}; move the folder, and pass --continue", self.folder.path)
            sections[WEIGHT_FILE] = [self._write_sparse(weights)]
        configured = {label: values for label, values in ini.weights().items() if label not in self.sparse_names}
        sections[WEIGHT] = labelled_lines(configured | self.features.filled(weights.dense, configured))
        kept = [
            (section, line)
            for section, line in ini.lines
            if section not in SUPERSEDED and not EARLIER_HEADER.match(line)
        ]
        self.folder.write(self._header(origin) + MosesIni(ini.path, kept).replacing(sections), name)

    def add_lexical_model(self, result: LoopResult, settings: LoopSettings, name: str) -> None:
        """Adds the result's word values to a file that `write` wrote. Their file is kept as sparse weights are."""
        model = format_arpa(result.word_values).encode(settings.reading.encoding, errors="replace")
        path = self.folder / f"lexical.{digest(model)}.arpa"
        write_together((path, [model]))
        (factor,) = settings.decoder.output_factors()
        largest = largest_value(result.word_values)
        ini = with_lexical_model(MosesIni.read(self.folder / name), path, factor, result.lexical_weight, largest)
        self.folder.write(ini.replacing({}), name)

    def _header(self, origin: Origin) -> str:
        score = "--not-estimated--" if origin.score is None else format_score(origin.score)  # as Moses has it
        return HEADER.format(note=origin.note, score=score, input=self.input_path.replace("\n", " "), run=origin.run)

    def left_out(self) -> str:
        """Returns the switches whose values no section can hold, as on a command line."""
        words = []
        for name, values in self.switches.items():
            if name not in OUR_PATH_SECTIONS and not all(map(_fits_a_line, values)):
                words += [f"-{name}", *values]
        return shlex.join(words)

    def _write_sparse(self, weights: Weights) -> str:
        """Writes the sparse weights, and returns their path.

        The file is named by its content and never moved, so a copy of the configuration outlives later runs.
        """
        text = format_sparse_weights(weights.sparse)
        name = f"sparse-weights.{digest(text.encode(errors='surrogateescape'))}"
        self.folder.write(text, name)
        return self.folder / name


def _fits_a_line(value: str) -> bool:
    """Returns whether Moses would read the value back as it is from a line of moses.ini."""
    if not value or value.startswith("[") or value != value.strip():
        return False
    return "#" not in value and "\n" not in value
