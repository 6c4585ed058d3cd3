"""What the text settings do to the systems' outputs before they are combined."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, Self

from extractor.objective.objective import Objective
from extractor.text.subwords import SUBWORDS
from extractor.text.transcripts import NORMALISERS

KEEPING_WORDS = ("nopunct", "digits", "english", "nfc")  # `nospace` would leave no words to align


class Cleaning(NamedTuple):
    """The values of `subwords` and `normalize`, or "".

    `case` and `tokenize` are for metrics alone. Words are always compared in lower case, and come out as written.
    """

    subwords: str = ""
    normalize: str = ""

    @classmethod
    def of(cls, subwords: str, normalize: str) -> Self:
        """Returns the cleaning for these settings, less any value that would leave no words to align."""
        return cls(subwords if subwords in SUBWORDS else "", normalize if normalize in KEEPING_WORDS else "")

    @classmethod
    def for_objective(cls, objective: Objective) -> Self:
        """Returns the cleaning that all of the objective's members do. Whatever one of them sees must stay."""
        values = ({dict(member.settings).get(key, "") for member in objective.members} for key in cls._fields)
        return cls.of(*(of_members.pop() if len(of_members) == 1 else "" for of_members in values))

    def cleaned(self, lines: Sequence[str]) -> Sequence[str]:
        """Returns the lines with their subwords joined and their text normalised."""
        if not any(self):
            return lines
        text = "".join(f"{line}\n" for line in lines).encode()
        text = SUBWORDS[self.subwords].remove(text) if self.subwords else text
        text = NORMALISERS[self.normalize](text) if self.normalize else text
        cleaned = (" ".join(line.split()) for line in text.decode().split("\n"))
        return ["\n".join(islice(cleaned, 1 + line.count("\n"))) for line in lines]
