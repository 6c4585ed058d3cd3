"""Shares sentences out among processes. Combining is mostly Python, which more threads would only slow down."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, starmap
from typing import Any, TypeVar

from extractor.parallel.processes import call_in_process
from extractor.parallel.threads import Workers

Result = TypeVar("Result")
Calls = list[tuple[Any, ...]]  # the arguments of each, of which the first is a sentence's lines

BATCH_CHARACTERS = 50_000  # about as long to combine as a process takes to start
BATCHES_WORTH_PROCESSES = 4


def map_sentences(
    workers: Workers, job: Callable[..., Result], outputs: Sequence[Sequence[str]], *others: Sequence[object]
) -> Iterator[Result]:
    """Works as `map(job, outputs, *others)` does. `outputs` has each sentence's line from each system."""
    calls = list(zip(outputs, *others, strict=True))
    batches = list(_batches(calls)) if workers.threads > 1 else []
    if len(batches) < BATCHES_WORTH_PROCESSES:
        return starmap(job, calls)
    return chain.from_iterable(workers.map(lambda batch: call_in_process(_results, job, batch), batches))


def _batches(calls: Calls) -> Iterator[Calls]:
    """Yields batches of calls, each of which ends with the sentence that brings it to BATCH_CHARACTERS."""
    batch = Calls()
    characters = 0
    for call in calls:
        batch.append(call)
        characters += sum(map(len, call[0]))
        if characters >= BATCH_CHARACTERS:
            yield batch
            batch = Calls()
            characters = 0
    if batch:
        yield batch


def _results(job: Callable[..., Result], calls: Calls) -> list[Result]:
    return list(starmap(job, calls))
