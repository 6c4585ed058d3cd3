"""A trained combination, as its folder stores it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.io.log import Log
from extractor.io.outputs import write_together
from extractor.io.versioned import format_versioned, named_numbers, read_versioned
from extractor.native.workers import Workers
from extractor.text.languages import NAMES
from mert.combination.combiner import Combiner
from mert.combination.features import feature_names
from mert.combination.voting import LocalVoting

FORMAT_VERSION = 1
WEIGHTS, VOTING = "combination.json", "voting.npz"


def model_files(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in (WEIGHTS, VOTING)]


@dataclass(frozen=True)
class CombinationModel:
    systems: Sequence[str]
    combiner: Combiner
    weights: Doubles
    training: Mapping[str, object] = field(default_factory=dict)  # how it was made; only people read this

    def combine(self, outputs: Sequence[Sequence[str]], workers: Workers, log: Log) -> list[str]:
        """`outputs` has each sentence's line from each system."""
        best = self.combiner.decode(outputs, self.weights, 1, workers)
        return [paths.texts[0] for paths in log.tracked(best, "Combining", "sentences", len(outputs))]

    def write(self, folder: str) -> None:
        voting = self.combiner.voting
        names = feature_names(len(self.systems), bool(voting))
        fields: dict[str, object] = {"training": self.training, "systems": self.systems}
        fields |= {"language": self.combiner.language, "local_voting": bool(voting)}
        fields |= {"weights": dict(zip(names, self.weights.tolist(), strict=True))}
        files = {VOTING: voting.to_bytes()} if voting else {}
        files[WEIGHTS] = format_versioned(FORMAT_VERSION, fields).encode(errors="backslashreplace")
        os.makedirs(folder, exist_ok=True)
        write_together(*((os.path.join(folder, name), [data]) for name, data in files.items()))

    @classmethod
    def read(cls, folder: str) -> Self:
        path = os.path.join(folder, WEIGHTS)
        if not os.path.isfile(path):
            raise InputError(f"there is no {WEIGHTS} here; name a folder from `multimert combine train` first", folder)
        fields = read_versioned(path, FORMAT_VERSION, "multimert combine train")
        systems, language, has_voting = fields.get("systems"), fields.get("language"), bool(fields.get("local_voting"))
        if not (isinstance(systems, list) and all(isinstance(name, str) for name in systems) and language in [*NAMES]):
            raise InputError("its `systems` or `language` are not as `multimert combine train` writes them", path)
        weights, names = named_numbers(fields.get("weights"), "weights", path), feature_names(len(systems), has_voting)
        if odd := sorted(weights.keys() ^ set(names)):
            raise InputError(f"the weight of {odd[0]} is {'missing' if odd[0] in names else 'of no feature'}", path)
        voting = LocalVoting.read(os.path.join(folder, VOTING), len(systems)) if has_voting else None
        return cls(systems, Combiner(str(language), voting), np.array([weights[name] for name in names]))
