"""The optimisers by name, for `multimert tune`, `study` and `combine`, and for the API."""

from collections.abc import Sequence
from pkgutil import resolve_name

from extractor.errors import InputError
from mert.optimize.base import Optimiser
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing

OPTIMISERS = {
    "validated": "mert.optimize.validated:Validated",
    "steady": "mert.optimize.steady:Steady",
    "mert": "mert.optimize.och:Och",
    "pro": "mert.optimize.pro:Pro",
    "mira": "mert.optimize.mira:Mira",
}
DEFAULT_OPTIMISER = "validated"
FOR_SPARSE_FEATURES = "mira"  # takes the place of a default that could not tune them


def parse_optimiser(name: str) -> str:
    """Returns an optimiser's name in lower case, and refuses an unknown one."""
    if str.lower(name) not in OPTIMISERS:  # a TypeError for anything but text
        raise InputError(f"there is no optimizer {name!r}; they are {', '.join(OPTIMISERS)}")
    return name.lower()


def optimiser_named(name: str, restarts: int | None = None, smoothing: Smoothing = NO_SMOOTHING) -> Optimiser:
    """Returns the optimiser, with those of the two options that it has. `restarts` is None for its own default."""
    build: type[Optimiser] = resolve_name(OPTIMISERS[parse_optimiser(name)])
    options: dict[str, object] = {"smoothing": smoothing}
    if restarts is not None:
        options["restarts"] = restarts
    return build(**{key: value for key, value in options.items() if hasattr(build, key)})


def check_smoothing_is_used(names: Sequence[str], smoothing: Smoothing) -> None:
    """Refuses smoothing if the user has chosen optimisers of which none has a line search. The default ignores it."""
    if smoothing == NO_SMOOTHING or DEFAULT_OPTIMISER in map(str.lower, names):
        return
    if not any(hasattr(optimiser_named(name), "smoothing") for name in names):
        raise InputError(f"the settings regtype and regwin smooth a line search, and {' or '.join(names)} has none")
