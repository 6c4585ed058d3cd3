"""The loop's optimisation: our own commands, run in the work folder so that a user can repeat them there."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from extractor.moses.merge_init import MERGE_INIT, format_merge_init
from extractor.objective.objective import MERGE
from mert.loop.extraction import data_files
from mert.loop.features import FeatureList
from mert.loop.folder import WorkFolder
from mert.loop.programs import OUR_PYTHON, run_program, shown
from mert.loop.settings import MERT, MIRA, PRO_THEN_MERT, LoopSettings
from mert.moses.weight_files import (
    format_init,
    format_sparse_weights,
    format_weights,
    read_numbered_weights,
    read_result,
)
from mert.weights import Weights

LOGGED_SCORE = re.compile(r"^Best (?:point:.*=>|BLEU =) (\S+)", re.MULTILINE)
FIRST_INTERPOLATED_RUN = 4


@dataclass(frozen=True)
class Optimisation:
    """One run's step from its lists to new weights."""

    settings: LoopSettings
    features: FeatureList
    folder: WorkFolder
    run: int
    seed: int
    weights_of: Callable[[int], Weights]  # the start weights of this run or an earlier one
    say: Callable[[str], None]

    def optimise(self) -> tuple[Weights, float]:
        """The next run's weights, and the optimiser's score."""
        settings, start = self.settings.optimiser, self.weights_of(self.run)
        self._write_inputs(start)
        if settings.method == MERT:
            weights, score = self._mert(start, [])
        elif settings.method == PRO_THEN_MERT:
            from_pro, _ = self._learn("pro", "--weights-file", "pro", start)
            weights, score = self._mert(from_pro, [start])
        else:
            command, output = ("kbmira", "--output-file") if settings.method == MIRA else ("pro", "--weights-file")
            weights, score = self._learn(command, output, "mert", start)
        if settings.interpolation and self.run >= FIRST_INTERPOLATED_RUN:
            weights = weights.scaled(settings.interpolation) + start.scaled(1 - settings.interpolation)
        self.folder.write(format_weights(weights.dense) + "\n", f"run{self.run}.weights.txt")
        return weights, score

    @property
    def _runs(self) -> range:
        earlier = self.settings.optimiser.earlier_runs
        return range(1 if earlier is None else max(self.run - earlier, 1), self.run + 1)

    def _write_inputs(self, start: Weights) -> None:
        ranges = self.features.ranges(self.settings.optimiser.ranges)
        self.folder.write(format_init(start.dense, *ranges), f"run{self.run}.init.opt", "init.opt")
        if self.settings.extraction.files_by_member:
            objective = self.settings.extraction.objective
            files = [[data_files(run, member) for run in self._runs] for member in objective.members]
            self.folder.write(format_merge_init(objective, files), f"run{self.run}.{MERGE_INIT}", MERGE_INIT)

    def _mert(self, first: Weights, others: Sequence[Weights]) -> tuple[Weights, float]:
        """The first start's sparse weights become one more feature, and are scaled by its weight."""
        run, settings = self.run, self.settings.optimiser
        if settings.historic_bests:
            others = [*others, *map(self.weights_of, self._runs[-2::-1])]
        start_files, arguments = [f"run{run}.init.opt"], []
        if others or first.sparse:
            low, high = self.features.ranges(settings.ranges)
            start_files = [f"run{run}.start{number}.opt" for number in range(1, len(others) + 2)]
            for name, start in zip(start_files, [first, *others], strict=True):
                rows = np.array([[*start.dense, 1], [*low, 0], [*high, 1]])
                self.folder.write(format_init(*(rows if first.sparse else rows[:, :-1])), name)
        if first.sparse:
            self.folder.write(format_sparse_weights(first.sparse), f"run{run}.merge-weights")
            arguments = ["--sparse-weights", f"run{run}.merge-weights"]
        dimensions = len(first.dense)
        arguments += ["-d", str(dimensions), "--ifile", ",".join(start_files), "--rseed", str(self.seed)]
        score = self._execute("mert", arguments, f"run{run}.mert.log")
        dense, folded = np.split(read_result(self.folder / "weights.txt", dimensions), [dimensions])
        return Weights(dense, first.scaled(float(folded.sum())).sparse), score

    def _learn(self, command: str, output_option: str, stem: str, start: Weights) -> tuple[Weights, float]:
        run = self.run
        arguments = ["--dense-init", f"run{run}.init.opt", "--random-seed", str(self.seed)]
        arguments += ["--sparse-init", f"run{run}.sparse-weights"] if start.sparse else []
        score = self._execute(command, [*arguments, output_option, f"run{run}.{stem}.out"], f"run{run}.{stem}.log")
        weights = read_numbered_weights(self.folder / f"run{run}.{stem}.out", len(start.dense))
        return weights if self.settings.optimiser.active_features else weights.normalised(), score

    def _execute(self, command: str, arguments: Sequence[str], log_name: str) -> float:
        extraction, optimiser = self.settings.extraction, self.settings.optimiser
        if extraction.files_by_member:
            words = ["--sctype", MERGE]
        else:
            features, scores = (",".join(names) for names in zip(*map(data_files, self._runs), strict=True))
            words = ["--ffile", features, "--scfile", scores]
        words += ["--scconfig", extraction.config.text] if extraction.config.text else []
        words += ["--optimize", ",".join(optimiser.active_features)] if optimiser.active_features else []
        words += ["--threads", str(self.settings.threads), *arguments, *optimiser.arguments.get(command, ())]
        self.say(f"({self.run}) {shown([command, *words])}")
        with open(self.folder / log_name, "w+b") as log:
            run_program(command, [*OUR_PYTHON, command, *words], self.folder.path, log)
        found = LOGGED_SCORE.search(Path(self.folder / log_name).read_text(errors="replace"))
        assert found
        return float(found[1])
