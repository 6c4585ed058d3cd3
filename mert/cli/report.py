"""What commands tell the user on standard error.

Moses' experiment manager takes words such as `error` there for a failure, so a good run must never print them.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from extractor.errors import counted
from extractor.objective.objective import Objective
from extractor.objective.resolve import Config
from extractor.pool import Pool, Rows

PROGRESS_DELAY = 0.5  # seconds; quicker work shows no bar


def log(message: str) -> None:
    print(message, file=sys.stderr)


def logged_seed(seed: int | None) -> int:
    seed = time.time_ns() % 10**9 if seed is None else seed
    log(f"Seeding random numbers with {seed}")
    return seed


def describe_pool(pool: Pool) -> str:
    sparse = f" and {len(pool.sparse.names)} sparse" if pool.sparse.names else ""
    return (
        f"{counted(pool.row_count, 'hypothesis', 'hypotheses')} of {counted(pool.sentence_count, 'sentence')}, "
        f"with {counted(len(pool.feature_names), 'feature')}{sparse}"
    )


@contextmanager
def progress(task: str, unit: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with each amount of work done. It draws a bar only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(desc=task, unit=f" {unit}", total=total, delay=PROGRESS_DELAY, leave=False) as bar:
        yield bar.update


def with_progress(task: str, parts: Iterable[Rows]) -> Iterator[Rows]:
    with progress(task, "hypotheses") as advance:
        for part in parts:
            advance(len(part.sentence_ids))
            yield part


def log_cautions(config: Config, objective: Objective) -> None:
    for caution in config.cautions(objective):
        log(caution)
