"""loop.json: how far a run has come. It is rewritten after each step, so a step is either done or to be done again."""

import os
from dataclasses import dataclass, field

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.io.versioned import format_versioned, read_versioned
from extractor.moses.provenance import settings_difference
from extractor.objective.objective import Objective
from mert.loop.history import History
from mert.moses.weight_files import format_sparse_weights, read_sparse_weights
from mert.weights import Weights
from mert.work_folder.files import STATE, WorkFolder
from mert.work_folder.migrations import FORMAT_VERSION, migrated

HISTORY_FIELDS = ("seed", "schedule", "decoder_totals", "underived", "tuned_scores", "ending", "keeps_scale")
STEP_FIELDS = ("kept_runs", "radii", "whole_steps", "final_steps")
FOLDER_FIELDS = ("asked_schedule", "setup", "filtered_in", "filtered_from", "feature_names", "decoded", "seconds")
PLAIN_FIELDS = (*HISTORY_FIELDS, *STEP_FIELDS, *FOLDER_FIELDS)


@dataclass(kw_only=True)
class State(History):
    """Holds the history and all else that loop.json stores. Each run's sparse weights are in a file of their own.

    Attributes:
        setup: What the folder's lists and statistics depend on besides the objective, by the names that messages use.
        asked_schedule: The user's schedule, or the default. The graph schedule may have given way to the careful one.
        filtered_in: The subfolder into which this loop filters the model, if it does.
        filtered_from: A digest of what the filtered model was made from, once it is whole.
        decoded: The number of runs whose decoder has finished.
        seconds: How long each run has taken; None if Moses' script or an earlier release made it.
    """

    folder: WorkFolder
    objective: Objective
    setup: dict[str, str] = field(default_factory=dict)
    asked_schedule: str = ""
    filtered_in: str = ""
    filtered_from: str = ""
    feature_names: list[str] = field(default_factory=list)
    decoded: int = 0
    seconds: list[float | None] = field(default_factory=list)

    def load(self) -> None:
        """Replaces this state with the stored one."""
        path = self.folder / STATE
        fields = read_versioned(path, FORMAT_VERSION, "mert-moses.multi.pl")
        try:
            fields = migrated(fields)
            for name in PLAIN_FIELDS:
                if type(fields[name]) is not type(getattr(self, name)):
                    raise TypeError(name)
                setattr(self, name, fields[name])
            self.objective = Objective.from_json(fields["objective"])
            dense = np.array(fields["dense_weights"], np.float64)
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
            raise InputError("the file is damaged; delete it to resume from the folder's lists", path) from None
        self.set_weights(list(dense))

    def set_weights(self, dense: list[Doubles]) -> None:
        """Sets each run's weights, with the sparse weights that the folder has for it."""
        self.weights = []
        for run, of_run in enumerate(dense, 1):
            path = next(filter(os.path.exists, self._sparse_paths(run)), None)
            self.weights.append(Weights(of_run, read_sparse_weights(path) if path else {}))

    def roll_back(self, finished: int) -> None:
        """Forgets all that came after this run."""
        del self.weights[finished + 1 :], self.tuned_scores[finished:]
        del self.decoder_totals[finished:], self.underived[finished:], self.seconds[finished:]
        del self.kept_runs[finished:], self.radii[finished:], self.whole_steps[finished:], self.final_steps[finished:]
        self.decoded = finished
        self.ending = ""
        self.save()

    def save(self) -> None:
        """Writes loop.json."""
        fields = {name: getattr(self, name) for name in PLAIN_FIELDS}
        fields |= {
            "objective": self.objective.to_json(),
            "dense_weights": [weights.dense.tolist() for weights in self.weights],
        }
        self.folder.write(format_versioned(FORMAT_VERSION, fields), STATE)

    def save_sparse_weights(self) -> None:
        """Saves the sparse weights of the next run."""
        for path in self._sparse_paths(len(self.weights)):
            if sparse := self.weights[-1].sparse:
                self.folder.write(format_sparse_weights(sparse), path)
            elif os.path.exists(path):
                os.unlink(path)

    def _sparse_paths(self, run: int) -> list[str]:
        """Returns the paths of a run's sparse weights. The run before keeps a copy, for a user who rolls back."""
        copy = [self.folder / f"run{run - 1}.next-sparse-weights"] if run > 1 else []
        return [self.folder.sparse_weights(run), *copy]

    def check_setup(self, objective: Objective, setup: dict[str, str]) -> None:
        """Refuses to resume with another objective, input or references."""
        differences = [("the objective", str(objective), str(self.objective))]
        for ours, theirs in zip(objective.members, self.objective.members, strict=False):
            if settings_difference(ours, theirs):
                differences.append(("the settings", ours.signature(), theirs.signature()))
            differences.append(("the factors", str(ours.factors), str(theirs.factors)))
            differences.append(("the filter", ours.filter, theirs.filter))
        differences += [(name, now, self.setup.get(name, "")) for name, now in setup.items()]
        for name, now, before in differences:
            if now != before:
                cause = f"cannot continue with {name} {now or 'none'}, as this run was made with {before or 'none'}"
                raise InputError(f"{cause}; pass the same options and files, or leave out --continue", self.folder.path)
