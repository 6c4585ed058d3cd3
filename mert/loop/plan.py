"""The options of the tuning loop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from mert.moses.tuning import Search


@dataclass(frozen=True)
class Plan:
    """Holds the options of the loop that do not depend on its decoder.

    Attributes:
        searches: The searches that each run makes. A later one also starts from the result of the one before.
        list_size: How many hypotheses the decoder lists for a sentence that has as many.
        ranges: The ranges of random restarts, each as `NAME:MIN..MAX[,MIN..MAX]`.
        historic_bests: Whether the earlier runs' weights are starts too.
        earlier_runs: How many earlier lists join each run's own; all, if None.
        interpolation: The new weights' share against the last run's; 0 for none.
        config_weights_first: Whether run 1 decodes with the start weights as they are, not scaled.
        return_best: Whether the result is the weights that decoded best, under Moses' schedule too.
        must_tune_sparse: Whether lists with sparse features are refused if the search cannot tune them.
        must_have_a_choice: Whether first lists that leave nothing to tune are refused.
        min_runs: The loop does not stop by itself before this run.
    """

    searches: Sequence[Search]
    list_size: int
    max_runs: int | None = 25
    ranges: Sequence[str] = ()
    historic_bests: bool = False
    earlier_runs: int | None = None
    interpolation: float = 0
    config_weights_first: bool = False
    return_best: bool = False
    keep_duplicates: bool = False
    must_tune_sparse: bool = False
    must_have_a_choice: bool = False
    min_runs: int = 0

    def tuning_only(self, names: Sequence[str]) -> Self:
        """Returns the plan in which each search that would tune all dense weights tunes only these."""
        searches = []
        for search in self.searches:
            command = [*search.command, "--optimize", ",".join(names)]
            searches.append(search if search.free else replace(search, free=names, command=command))
        return replace(self, searches=searches)
