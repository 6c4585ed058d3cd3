"""A trained combination, as its folder stores it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.io.outputs import write_together
from extractor.io.versioned import named_numbers, read_versioned
from extractor.text.languages import NAMES
from mert.combination.combiner import Combiner
from mert.combination.features import feature_names
from mert.combination.voting import LocalVoting

FORMAT_VERSION = 1
RECORD, VOTING = "combination.json", "voting.npz"


@dataclass(frozen=True)
class CombinationModel:
    systems: Sequence[str]
    combiner: Combiner
    weights: Doubles
    training: Mapping[str, object] = field(default_factory=dict)  # for the record

    def write(self, folder: str) -> None:
        voting = self.combiner.voting
        names = feature_names(len(self.systems), bool(voting))
        fields = {"format_version": FORMAT_VERSION, "training": self.training, "systems": self.systems}
        fields |= {"language": self.combiner.language, "local_voting": bool(voting)}
        fields |= {"weights": dict(zip(names, self.weights.tolist(), strict=True))}
        files = {VOTING: voting.to_bytes()} if voting else {}
        files[RECORD] = (json.dumps(fields, indent=2) + "\n").encode()
        os.makedirs(folder, exist_ok=True)
        write_together(*((os.path.join(folder, name), [data]) for name, data in files.items()))

    @classmethod
    def read(cls, folder: str) -> CombinationModel:
        path = os.path.join(folder, RECORD)
        if not os.path.isfile(path):
            raise InputError(f"there is no {RECORD} here; name a folder from `multimert combine train` first", folder)
        fields = read_versioned(path, FORMAT_VERSION, "multimert combine train")
        systems, language, has_voting = fields.get("systems"), fields.get("language"), bool(fields.get("local_voting"))
        if not (isinstance(systems, list) and all(isinstance(name, str) for name in systems) and language in [*NAMES]):
            raise InputError("its `systems` or `language` are not as `multimert combine train` writes them", path)
        weights, names = named_numbers(fields.get("weights"), "weights", path), feature_names(len(systems), has_voting)
        for name in sorted(weights.keys() ^ set(names)):
            raise InputError(f"the weight of {name} is {'missing' if name in names else 'of no feature'}", path)
        voting = LocalVoting.read(os.path.join(folder, VOTING), len(systems)) if has_voting else None
        return cls(systems, Combiner(str(language), voting), np.array([weights[name] for name in names]))
