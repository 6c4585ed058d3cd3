"""A study's tuning runs, each of which has one objective, one optimiser and one seed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Protocol, Self

import numpy as np

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.io.versioned import named_numbers
from mert.optimize.och import Och
from mert.study.spec import DataSet, Study
from mert.weights import Weights


@dataclass(frozen=True)
class TuningRun:
    """Names one tuning run of a study."""

    objective: str
    optimiser: str
    seed: int

    def __str__(self) -> str:
        return "untuned" if self == UNTUNED else f"{self.objective}.{self.optimiser}.seed{self.seed}"


UNTUNED = TuningRun("untuned", "none", 0)  # the system as it was: its start weights, or else its lists' own order


@dataclass(frozen=True)
class Tuned:
    """Holds the weights that one tuning run found, under its key in the cache."""

    key: str
    feature_names: Sequence[str]
    weights: Weights
    iterations: Sequence[Sequence[float]] = ()  # for a loop, each decoding's summed statistics of its objective

    def to_json(self) -> dict[str, object]:
        """Returns the fields for the cache."""
        weights = {"dense": self.weights.dense.tolist(), "sparse": self.weights.sparse}
        return {"feature_names": self.feature_names, **weights, "iterations": self.iterations}

    @classmethod
    def from_json(cls, key: str, fields: Mapping[str, Any]) -> Self:
        """Returns the weights that `to_json` stored."""
        dense = np.array(fields["dense"], np.float64).reshape(len(fields["feature_names"]))
        weights = Weights(dense, named_numbers(fields["sparse"], "sparse", key))
        iterations = np.array(fields["iterations"], np.float64).tolist()
        return cls(key, list(map(str, fields["feature_names"])), weights, iterations)


class Experiment(Protocol):
    """Makes a study's tuning runs and applies their weights: on fixed lists, or with a decoder."""

    def job(self, run: TuningRun, threads: int) -> Callable[[], None] | None:
        """Returns the work that the tuning run still needs, for any worker."""

    def tuned(self, run: TuningRun) -> Tuned:
        """Returns the result of a tuning run that has finished."""

    def statistics(self, data: DataSet, tuned: Sequence[Tuned]) -> list[Floats]:
        """Returns, for each result, the statistics of each sentence's output, in the order of the ids."""

    def references(self, data: DataSet) -> References | None:
        """Returns the set's references."""

    def outputs(self, data: DataSet, tuned: Sequence[Tuned]) -> list[list[bytes]]:
        """Returns the set's translation under each of these weights."""


def search_key(study: Study, run: TuningRun) -> list[object]:
    """Returns the smoothing and the restarts, for a tuning run's key.

    An optimiser without restarts has the number that stored keys have, so that no decoder's run is made again.
    """
    default = getattr(study.optimiser(run.optimiser), "restarts", 12 if run.optimiser == "validated" else Och.restarts)
    return [*study.tuning.settings.smoothing, default if study.restarts is None else study.restarts]


def tuning_runs_of(study: Study) -> Iterator[TuningRun]:
    """Yields a tuning run for each optimiser, objective and seed."""
    for optimiser, objective, seed in product(study.optimisers, study.tuning.objectives, study.seeds):
        yield TuningRun(objective, optimiser, seed)
