"""One network and the path that was chosen in it, as text or SVG."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple, Self

import numpy as np

from extractor.arrays import Ids
from mert.combination.cutting import pieces_of
from mert.combination.model import CombinationModel
from mert.combination.networks import Networks
from mert.reporting.tables import as_text

NOTHING = "ε"
# Sizes in pixels
ROW = 30
LETTER = 8
SPACING = 28
MARGIN = 16


class Choice(NamedTuple):
    """Holds one arc of a slot, for drawing."""

    word: str
    systems: Sequence[str]
    is_chosen: bool

    @property
    def label(self) -> str:
        """Returns the word with its number of votes."""
        return f"{self.word} ({len(self.systems)})"


def slots_of(networks: Networks, path: Ids, systems: Sequence[str]) -> Iterator[list[Choice]]:
    """Yields the slots of the path's network, each as its words, the most voted first.

    The final END slot is left out.
    """
    votes = networks.votes()
    for chosen, slot in zip(path[:-1], networks.arc_slots[path], strict=False):
        start, end = networks.arc_offsets[slot : slot + 2]
        choices = []
        for arc in sorted(range(start, end), key=lambda arc: -votes[arc].sum()):
            word = "".join(networks.words_of(np.array([arc]))) or NOTHING
            voters = [systems[at] for at in np.flatnonzero(votes[arc]).tolist()]
            choices.append(Choice(word, voters, arc == chosen))
        yield choices


@dataclass(frozen=True)
class Picture:
    """Draws one line's network and its best path. The pieces of a long line stand end to end."""

    slots: Sequence[Sequence[Choice]]
    captions: Sequence[str]

    @classmethod
    def of(cls, model: CombinationModel, lines: Sequence[str]) -> Self:
        """Combines one line, and returns the picture of its best path's network."""
        lines = model.cleaning.cleaned(lines)
        combiner = model.combiner
        slots: list[list[Choice]] = []
        primaries = []
        for sentence in map(combiner.sentence, pieces_of(lines)):
            path = combiner.best(sentence, model.weights).arcs[0]
            slots += slots_of(sentence.networks, path, model.systems)
            primaries.append(model.systems[sentence.networks.arc_primaries[path[0]]])
        (text,), _ = combiner.best_of_line(lines, model.weights)
        return cls(slots, [text, f"The primary system is {', then '.join(primaries)}."])

    def as_table(self) -> str:
        """Returns the picture as text, with a row for each slot."""
        rows = [["slot", "chosen (votes)", "others"]]
        for number, choices in enumerate(self.slots, 1):
            chosen = "  ".join(choice.label for choice in choices if choice.is_chosen)
            others = "  ".join(choice.label for choice in choices if not choice.is_chosen)
            rows.append([str(number), chosen, others])
        return "\n".join([*self.captions, "", as_text(rows, labels=3)])

    def as_svg(self) -> str:
        """Returns the picture as an SVG file's text."""
        boxes = []
        corners = []
        x = MARGIN
        top = MARGIN + 2 * ROW
        for choices in self.slots:
            width = LETTER * (2 + max(len(choice.label) for choice in choices))
            for row, choice in enumerate(choices):
                y = top + row * ROW
                kind = "chosen" if choice.is_chosen else "other"
                boxes.append(
                    f'<g class="{kind}"><title>{_xml(", ".join(choice.systems))}</title>'
                    f'<rect x="{x}" y="{y}" width="{width}" height="{ROW - 6}" rx="5"/>'
                    f'<text x="{x + LETTER}" y="{y + 16}">{_xml(choice.label)}</text></g>'
                )
                if choice.is_chosen:
                    corners.append(f"{x},{y + 12} {x + width},{y + 12}")
            x += width + SPACING
        width = max(x, 2 * MARGIN + LETTER * max(map(len, self.captions)))
        height = top + ROW * max(map(len, self.slots), default=0) + MARGIN
        captions = [
            f'<text x="{MARGIN}" y="{MARGIN + 12 + 22 * row}">{_xml(line)}</text>'
            for row, line in enumerate(self.captions)
        ]
        background = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="monospace" '
            'font-size="13">',
            "<style>rect{fill:#fff} g rect{stroke:#999} .chosen rect{fill:#d7e8fa;stroke:#1559a5}</style>",
            '<rect width="100%" height="100%"/>',
            *captions,
            f'<polyline points="{" ".join(corners)}" fill="none" stroke="#1559a5" stroke-width="2"/>',
        ]
        return "\n".join([*background, *boxes, "</svg>\n"])


def _xml(text: str) -> str:
    return escape(re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text))
