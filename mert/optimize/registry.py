"""The optimisers by name, for callers that have no Moses flags to follow."""

from __future__ import annotations

from mert.optimize.base import Optimiser
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.mira import Mira
from mert.optimize.och import Och
from mert.optimize.pro import Pro
from mert.optimize.space import WeightSpace
from mert.optimize.steady import STEADY_RESTARTS, Steady

STEADY = "steady"
OPTIMISERS = (STEADY, "mert", "pro", "mira")


def restarts_of(name: str, asked: int | None) -> int:
    if asked is not None:
        return asked
    return STEADY_RESTARTS if name == STEADY else Och.restarts


def optimiser_named(
    name: str, space: WeightSpace, seed: int, restarts: int | None, threads: int, smoothing: Smoothing = NO_SMOOTHING
) -> Optimiser:
    if name == "pro":
        return Pro(space.free, seed, threads=threads)
    if name == "mira":
        return Mira(space.free, seed)
    och = Och(space, seed, restarts_of(name, restarts), smoothing=smoothing, threads=threads)
    return Steady(och) if name == STEADY else och


def mert_flags(name: str, restarts: int | None) -> list[str]:
    """What makes the `mert` command search as `steady` or `mert` does."""
    return ["--ntry", str(restarts_of(name, restarts)), *["--steady"] * (name == STEADY)]
