"""The decoder's configuration with tuned weights."""

from mert.loop.corpus import digest
from mert.loop.features import FeatureList
from mert.loop.folder import WorkFolder
from mert.moses.ini import CANDIDATES, OUR_PATH_SECTIONS, WEIGHT, WEIGHT_FILE, MosesIni, Switches
from mert.moses.weight_files import format_sparse_weights, labelled_lines, read_sparse_weights
from mert.weights import Weights

COMMENT = "# Tuned by multimert: "


def named_files(ini: MosesIni, folder: WorkFolder) -> list[str]:
    return [*_weight_files(ini, folder), *(path for name in OUR_PATH_SECTIONS for path in ini.paths(name))]


def configured_sparse_weights(ini: MosesIni, folder: WorkFolder) -> dict[str, float]:
    return {name: weight for path in _weight_files(ini, folder) for name, weight in read_sparse_weights(path).items()}


def _weight_files(ini: MosesIni, folder: WorkFolder) -> list[str]:
    """Moses takes a relative path from its working directory, which is the work folder."""
    in_folder = [folder / path for _, path in ini.entries(WEIGHT_FILE)]
    return ini.paths(WEIGHT_FILE) if ini.entries(CANDIDATES) else in_folder


def tuned_config(
    ini: MosesIni, switches: Switches, features: FeatureList, weights: Weights, folder: WorkFolder, note: str
) -> str:
    """The file with new weights, and a section for each of the decoder's switches. Untuneable weights stay."""
    configured = ini.weights()
    sections = {name: ini.paths(name) for name in OUR_PATH_SECTIONS if ini.entries(name)}  # the file is moving
    sections |= {name: list(values) for name, values in switches.items()}
    if weights.sparse:
        # Named by content and never moved, so that a copy of the configuration outlives later runs in the folder.
        text = format_sparse_weights(weights.sparse)
        sections[WEIGHT_FILE] = [folder / f"sparse-weights.{digest(text.encode(errors='surrogateescape'))}"]
        folder.write(text, *sections[WEIGHT_FILE])
    sections[WEIGHT] = labelled_lines(configured | features.filled(weights.dense, configured))
    kept = [(section, line) for section, line in ini.lines if section != WEIGHT_FILE and not line.startswith(COMMENT)]
    return f"{COMMENT}{note}\n{MosesIni(ini.path, kept).replacing(sections)}"
