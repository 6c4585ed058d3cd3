"""The sentences that a combination is tuned on. A long line is cut together with its references."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from extractor.corpus.references import References
from extractor.limits import MAX_LINE_BYTES
from extractor.objective.objective import Objective
from extractor.readers.texts import read_parallel
from extractor.text.style import TextStyle
from mert.combination.cleaning import Cleaning
from mert.combination.cutting import pieces_of

Lines = Sequence[Sequence[str]]  # for each sentence, its text in each file


@dataclass(frozen=True)
class TuningSet:
    """Holds the outputs and references of the sentences, or of the pieces of long lines."""

    outputs: Lines
    references: Lines
    line_numbers: Sequence[int]  # of the line that each sentence comes from, counting from 0
    whole: References

    @classmethod
    def of(cls, outputs: Lines, references: References, cleaning: Cleaning) -> Self:
        """Cleans the lines, and cuts the long ones together with their references."""
        unmarked = references.styled(TextStyle(subwords=cleaning.subwords, max_tokens=MAX_LINE_BYTES))
        piece_outputs = []
        piece_references = []
        line_numbers = []
        for number, lines in enumerate(outputs):
            of_systems = [line.strip() for line in cleaning.cleaned(lines)]
            of_references = cleaning.cleaned(unmarked.all_of_sentence(number))
            for piece in pieces_of([*of_systems, *of_references]):
                piece_outputs.append(piece[: len(lines)])
                piece_references.append(piece[len(lines) :])
                line_numbers.append(number)
        return cls(piece_outputs, piece_references, line_numbers, references)

    def __len__(self) -> int:
        return len(self.outputs)

    def references_for(self, objective: Objective) -> References:
        """Returns the pieces' references. For a metric that reads the source, a piece has that of its whole line."""
        references = References([("references", lines) for lines in zip(*self.references, strict=True)])
        settings = (setting for member in objective.members for setting in member.settings)
        paths = {path for key, path in settings if key.rpartition(".")[2] == "source" and path}
        sources = {path: read_parallel(path, self.whole) for path in paths}
        references.given_texts = {path: [lines[at] for at in self.line_numbers] for path, lines in sources.items()}
        return references
