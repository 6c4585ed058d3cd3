"""What the text settings do to the systems' outputs before they are combined."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, Self

from extractor.objective.objective import Objective
from extractor.text.subwords import SUBWORDS
from extractor.text.transcripts import NORMALISERS

KEEPING_WORDS = ("nopunct", "digits", "english", "nfc")  # `nospace` would leave no words to align


class Cleaning(NamedTuple):
    """Holds the values of `subwords` and `normalize`, or "".

    `case` and `tokenize` are for metrics alone. Words are always compared in lower case, and come out as written.
    """

    subwords: str = ""
    normalize: str = ""

    @classmethod
    def of(cls, subwords: str, normalize: str) -> Self:
        """Returns the cleaning for these settings, less any value that would leave no words to align."""
        if subwords not in SUBWORDS:
            subwords = ""
        if normalize not in KEEPING_WORDS:
            normalize = ""
        return cls(subwords, normalize)

    @classmethod
    def for_objective(cls, objective: Objective) -> Self:
        """Returns the cleaning that all of the objective's members do. Whatever one of them sees must stay."""

        def shared_value(key: str) -> str:
            values = {dict(member.settings).get(key, "") for member in objective.members}
            return values.pop() if len(values) == 1 else ""

        return cls.of(shared_value("subwords"), shared_value("normalize"))

    def cleaned(self, lines: Sequence[str]) -> Sequence[str]:
        """Returns the lines with their subwords joined and their text normalised."""
        if not any(self):
            return lines
        text = "".join(f"{line}\n" for line in lines).encode()
        if self.subwords:
            text = SUBWORDS[self.subwords].remove(text)
        if self.normalize:
            text = NORMALISERS[self.normalize](text)
        cleaned = (" ".join(line.split()) for line in text.decode().split("\n"))
        return ["\n".join(islice(cleaned, 1 + line.count("\n"))) for line in lines]
