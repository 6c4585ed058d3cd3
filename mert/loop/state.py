"""loop.json: how far a run has come. It is rewritten after each step, so a step is either done or to be done again."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field

import numpy as np

from extractor.errors import InputError
from extractor.io.inputs import read_lines
from mert.loop.folder import STATE, WorkFolder
from mert.moses.weight_files import format_sparse_weights, read_sparse_weights
from mert.weights import Weights

FORMAT_VERSION = 1


@dataclass
class State:
    seed: int
    setup: dict[str, str]  # what the folder's lists and statistics depend on
    filtered_from: str = ""  # a digest of what the filtered model was made from, once it is whole
    feature_names: list[str] = field(default_factory=list)
    dense_weights: list[list[float]] = field(default_factory=list)  # each run's, then the next run's
    decoded: int = 0  # the number of runs whose decoder has finished
    decoder_totals: list[list[float]] = field(default_factory=list)  # each extracted run's summed statistics
    tuned_scores: list[float | None] = field(default_factory=list)  # each finished run's; None if Moses' script ran it
    converged: bool = False

    @property
    def finished(self) -> int:
        return len(self.tuned_scores)

    @classmethod
    def load(cls, folder: WorkFolder) -> State | None:
        path = folder / STATE
        if not os.path.exists(path):
            return None
        text = "\n".join(read_lines(path))
        try:
            fields = json.loads(text)
            version = fields.pop("format_version")
            state = cls(**fields) if version == FORMAT_VERSION else None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InputError("the file is damaged; delete it to resume from the folder's lists", path) from None
        if state is None:
            raise InputError(f"has format version {version}, which needs a newer multimert", path)
        return state

    def save(self, folder: WorkFolder) -> None:
        folder.write(json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}) + "\n", STATE)

    def check_setup(self, setup: dict[str, str], folder: WorkFolder) -> None:
        for key, value in setup.items():
            if (before := self.setup.get(key, "")) != value:
                cause = f"cannot continue with {key} {value or 'none'}, as this run was made with {before or 'none'}"
                raise InputError(f"{cause}; pass the same options and files, or leave out --continue", folder.path)

    def weights(self, run: int, folder: WorkFolder) -> Weights:
        """The weights that the run starts from. Sparse ones are in a file of their own, for the decoder."""
        path = folder.sparse_weights(run)
        return Weights(np.array(self.dense_weights[run - 1]), read_sparse_weights(path) if os.path.exists(path) else {})

    def set_weights(self, run: int, weights: Weights, folder: WorkFolder) -> None:
        self.dense_weights[run - 1 :] = [weights.dense.tolist()]
        path = folder.sparse_weights(run)
        if weights.sparse:
            folder.write(format_sparse_weights(weights.sparse), path)
        elif os.path.exists(path):
            os.unlink(path)
