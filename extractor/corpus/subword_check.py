"""Refuses hypotheses that are still in subwords where the references are not."""

from collections.abc import Iterable, Iterator

import numpy as np

from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.text.segments import Batch
from extractor.text.style import NONE, TextStyle
from extractor.text.subwords import SUBWORDS, MarkTally


def checked_for_subwords(
    batches: Iterable[Batch], styles: Iterable[TextStyle], references: References
) -> Iterator[Batch]:
    """Passes the batches on, and raises if they have subword marks that no style removes and the references lack.

    It raises as soon as the marked sentences are a large enough share of the whole corpus. A list may cover only part
    of the corpus, so at the end it checks their share of the sentences seen.
    """
    views = dict.fromkeys(TextStyle(style.filter, style.subwords) for style in styles if style.subwords != NONE)
    tallies = {(view, kind): MarkTally(SUBWORDS[kind]) for view in views for kind in SUBWORDS if kind != view.subwords}
    refusals: dict[tuple[TextStyle, str], InputError] = {}
    seen = np.zeros(references.available, bool)

    def check(sentences: int) -> None:
        """Raises if a mark is common among this many sentences. If references have it too, stops counting it."""
        for (view, kind), refusal in refusals.items():
            if (view, kind) in tallies and tallies[view, kind].is_common(sentences):
                if not references.has_marks(kind, view.filter):
                    raise refusal
                del tallies[view, kind]

    for batch in batches:
        references.check_covers(batch)
        seen[batch.sentence_ids] = True
        texts = {view: batch.unmarked(view) for view in views}
        for (view, kind), tally in tallies.items():
            row = tally.add(texts[view], batch.sentence_ids)
            if row is not None and (view, kind) not in refusals:
                cause = f"the hypotheses hold `{SUBWORDS[kind].shown}` marks, and the references do not"
                remedy = f"use the setting subwords:{kind} (or subwords:none to insist)"
                refusals[view, kind] = batch.refusal(row, f"{cause}; {remedy}")
        check(references.available)
        yield batch
    check(int(seen.sum()))
