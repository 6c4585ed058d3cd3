"""Shares sentences out among processes. Combining is mostly Python, which more threads would only slow down."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, starmap
from typing import Any, TypeVar

from extractor.native.processes import call_in_process
from extractor.native.workers import Workers

Result = TypeVar("Result")
Batch = list[tuple[Any, ...]]  # the arguments of each call

BATCH_CHARACTERS = 50_000  # about as long to combine as a process takes to start
BATCHES_WORTH_PROCESSES = 4


def map_sentences(
    workers: Workers, job: Callable[..., Result], outputs: Sequence[Sequence[str]], *others: Sequence[object]
) -> Iterator[Result]:
    """As `map(job, outputs, *others)`. `outputs` has each sentence's line from each system."""
    batches, characters = list[Batch](), BATCH_CHARACTERS
    for lines, *rest in zip(outputs, *others, strict=True):
        if characters >= BATCH_CHARACTERS:
            batches.append([])
            characters = 0
        batches[-1].append((lines, *rest))
        characters += sum(map(len, lines))
    if workers.threads == 1 or len(batches) < BATCHES_WORTH_PROCESSES:
        return map(job, outputs, *others)
    return chain.from_iterable(workers.map(lambda batch: call_in_process(_results, job, batch), batches))


def _results(job: Callable[..., Result], batch: Batch) -> list[Result]:
    return list(starmap(job, batch))
