"""Which words the references prefer: `mister` to `mr`, `2020` to `twenty twenty`, and any word to its misspellings."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mert.combination.spelling import tokens_of

PRIOR_COUNT = 0.5


@dataclass(frozen=True)
class WordCounts:
    """Of a part of the tuning set."""

    in_references: Counter[str]
    in_outputs: Counter[str]

    @classmethod
    def of(cls, references: Sequence[Sequence[str]], outputs: Sequence[Sequence[str]]) -> Self:
        return cls(
            *(
                Counter(token.word for own in side for line in own for token in tokens_of(line))
                for side in (references, outputs)
            )
        )


def usage_of(parts: Sequence[WordCounts], references: int, systems: int) -> dict[str, float]:
    """For each word, the logarithm of how many times as often a reference has it as a system does."""
    wanted, offered = Counter[str](), Counter[str]()
    for part in parts:
        wanted.update(part.in_references)
        offered.update(part.in_outputs)
    ratios = (
        (word, (wanted[word] / references + PRIOR_COUNT) / (offered[word] / systems + PRIOR_COUNT))
        for word in sorted(wanted.keys() | offered.keys())
    )
    return {word: usage for word, ratio in ratios if (usage := round(math.log(ratio), 2))}
