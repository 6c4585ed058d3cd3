"""A study's cells: one objective, optimiser and seed each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from extractor.arrays import Floats
from extractor.io.versioned import named_numbers
from extractor.text.references import References
from mert.optimize.och import Och
from mert.study.spec import DataSet, Study
from mert.weights import Weights


@dataclass(frozen=True)
class Cell:
    """Names one tuning run of a study."""

    objective: str
    optimiser: str
    seed: int

    def __str__(self) -> str:
        return "untuned" if self == UNTUNED else f"{self.objective}.{self.optimiser}.seed{self.seed}"


UNTUNED = Cell("untuned", "none", 0)  # the system as it was: its start weights, or else its lists' own order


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
    """How cells are tuned and applied: on fixed lists, or with a decoder."""

    def job(self, cell: Cell, threads: int) -> Callable[[], None] | None:
        """Returns the work that the cell still needs, for any worker."""

    def tuned(self, cell: Cell) -> Tuned:
        """Returns the result of a tuning run that has finished."""

    def statistics(self, data: DataSet, tuned: Sequence[Tuned]) -> list[Floats]:
        """Returns, for each result, the statistics of each sentence's output, in the order of the ids."""

    def references(self, data: DataSet) -> References | None:
        """Returns the set's references."""

    def outputs(self, data: DataSet, tuned: Sequence[Tuned]) -> list[list[bytes]]:
        """Returns the set's translation under each of these weights."""


def search_key(study: Study, cell: Cell) -> list[object]:
    """Returns what a cell's key holds of its search: the smoothing and the restarts, which are MERT's for any that has
    none.
    """
    default = getattr(study.optimiser(cell.optimiser), "restarts", Och.restarts)
    return [*study.tuning.settings.smoothing, default if study.restarts is None else study.restarts]


def cells_of(study: Study) -> Iterator[Cell]:
    """Yields a tuning run for each optimiser, objective and seed."""
    for optimiser in study.optimisers:
        for objective in study.tuning.objectives:
            yield from (Cell(objective, optimiser, seed) for seed in study.seeds)
