"""How much each system counts in a vote."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from rapidfuzz.distance import Indel

from extractor.errors import InputError, Mention

SAMPLE_LINES = 200
CHARACTERS_PER_LINE = 2000
LEAST_CHARACTERS = 5000  # on fewer, two systems may agree by chance
NEAR = 0.6  # of the median distance between two systems


def standing_of(outputs: Sequence[Sequence[str]]) -> list[float]:
    """Returns 1 for each system, or less for near duplicates: two equal systems count as the square root of 2.

    `outputs` has each sentence's line from each system.
    """
    spacing = 1 + len(outputs) // SAMPLE_LINES
    sample = [[line[:CHARACTERS_PER_LINE] for line in lines] for lines in outputs[::spacing]]
    count = len(outputs[0])
    distances = np.zeros((count, count))
    for first, second in combinations(range(count), 2):
        distance = sum(Indel.distance(lines[first].lower(), lines[second].lower()) for lines in sample)
        distances[first, second] = distances[second, first] = distance
    usual = np.median(distances[np.triu_indices(count, 1)])
    characters = sum(max(map(len, lines)) for lines in sample)
    if not usual or characters < LEAST_CHARACTERS:
        return [1.0] * count
    likeness = np.maximum(1 - (distances / (NEAR * usual)) ** 2, 0)
    copies = likeness.sum(axis=1)
    return [float(number**-0.5) for number in copies]


def named_standing(
    systems: Sequence[str], outputs: Sequence[Sequence[str]], weights: Mapping[str, float]
) -> dict[str, float]:
    """Returns each system's standing by its name: its weight or 1 if the user gave any, and else `standing_of`'s."""
    if unknown := sorted(weights.keys() - set(systems)):
        raise InputError((Mention("weights"), f" names {unknown[0]}, but the systems are {', '.join(systems)}"))
    standing = [weights.get(system, 1.0) for system in systems] if weights else standing_of(outputs)
    return dict(zip(systems, standing, strict=True))
