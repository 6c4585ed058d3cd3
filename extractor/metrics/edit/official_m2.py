"""M2SCORER's counts as the official scorer, NUS's m2scorer 3.2, makes them. Papers quote its figure.

Its lattice has the shortest edit paths under two costs of a substitution, where Moses' has one. It breaks ties by the
order of its arcs and by rounding, so we keep both. And it picks each sentence's annotator by the F-score of the corpus
so far, so these counts cannot serve tuning.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from extractor.text.corrections import CorrectedSentence, GoldEdit

Node = tuple[int, int]  # how many words of the source and of the hypothesis lie before it
Arc = tuple[Node, Node]

EPSILON = 0.001  # the cost of an edit that is not gold, beside its steps
# Past these, the official scorer needs many minutes for one sentence. An output that repeats itself can get there.
MAX_NODES = 2000
MAX_CELLS = 1_000_000


class Counts(NamedTuple):
    """Holds numbers of edits."""

    correct: float
    proposed: float
    gold: float


@dataclass(frozen=True)
class OfficialM2:
    """Holds the official scorer's options. `lowercase` is ours, for the setting `case`."""

    beta_squared: float
    max_unchanged: int
    ignores_spaces_and_case: bool
    lowercase: bool

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """Takes M2SCORER's settings. Unlike Moses, the official scorer minds case and spaces by default."""
        ignores = settings["truecase"] == "false" or settings["ignore_whitespace_casing"] == "true"
        return cls(settings["beta"] ** 2, settings["max_unchanged_words"], ignores, settings["case"] == "false")

    def counts(
        self, sentences: Sequence[CorrectedSentence], hypotheses: Sequence[str], additive: Sequence[Counts]
    ) -> Iterator[Counts]:
        """Yields each sentence's counts. One whose lattice is too large keeps its `additive` ones."""
        totals = Counts(0, 0, 0)
        for sentence, hypothesis, fallback in zip(sentences, hypotheses, additive, strict=True):
            by_annotator = self._by_annotator(sentence, hypothesis.split()) or [fallback]
            sums = [Counts(*map(sum, zip(totals, counts, strict=True))) for counts in by_annotator]
            totals = max(sums, key=self._merit)
            yield by_annotator[sums.index(totals)]

    def _merit(self, totals: Counts) -> tuple[float, float, float]:
        """Returns the F-score, and then what decides between equal ones."""
        weighted = self.beta_squared * totals.gold + totals.proposed
        f_score = (1 + self.beta_squared) * totals.correct / weighted if weighted else 1.0
        return f_score, totals.correct, -weighted

    def _by_annotator(self, sentence: CorrectedSentence, hypothesis: list[str]) -> list[Counts]:
        fold = str.lower if self.lowercase else str
        source = fold(sentence.source).split()
        if source == hypothesis:
            return [Counts(0, 0, len(edits)) for edits in sentence.as_listed]
        if len(source) * len(hypothesis) > MAX_CELLS:
            return []
        steps = sorted([*_shortest_steps(source, hypothesis, 1), *_shortest_steps(source, hypothesis, 2)])
        if len({end for _, end in steps}) > MAX_NODES:
            return []
        lattice = _Lattice(source, hypothesis, steps, self.max_unchanged)
        counts = []
        for edits in sentence.as_listed:
            gold = [edit._replace(corrections=tuple(fold(text.strip()) for text in edit.corrections)) for edit in edits]
            proposed = lattice.best_edits(gold)
            if self.ignores_spaces_and_case:
                proposed = [arc for arc in proposed if not lattice.changes_only_spaces_or_case(arc)]
            counts.append(Counts(lattice.count_correct(proposed, gold), len(proposed), len(gold)))
        return counts


def _shortest_steps(source: Sequence[str], hypothesis: Sequence[str], substitution: int) -> Iterator[Arc]:
    """Yields each step that lies on a shortest edit path, if a substitution costs this much."""
    columns = np.arange(len(hypothesis) + 1)
    changes = substitution * np.not_equal.outer(np.array(source, object), np.array(hypothesis, object))
    table = np.tile(columns, (len(source) + 1, 1))
    for i, of_word in enumerate(changes):
        row = table[i] + 1
        np.minimum(row[1:], table[i, :-1] + of_word, out=row[1:])
        table[i + 1] = np.minimum.accumulate(row - columns) + columns  # insertions
    distances = table.tolist()
    waiting = [(len(source), len(hypothesis))]
    seen = set(waiting)
    for i, j in waiting:
        diagonal = substitution if i and j and source[i - 1] != hypothesis[j - 1] else 0
        for start, cost in (((i - 1, j - 1), diagonal), ((i - 1, j), 1), ((i, j - 1), 1)):
            if min(start) >= 0 and distances[start[0]][start[1]] + cost == distances[i][j]:
                yield start, (i, j)
                if start not in seen:
                    seen.add(start)
                    waiting.append(start)


class _Lattice:
    """Holds the steps, and an arc for each run of them that may merge into one edit.

    A step that both costs allow is listed twice, and so is a run for which a shorter way was found later. Each listing
    costs an EPSILON.
    """

    def __init__(self, source: list[str], hypothesis: list[str], steps: list[Arc], max_unchanged: int) -> None:
        self._source = source
        self._hypothesis = hypothesis
        self._lengths = dict.fromkeys(steps, 1)
        self._unchanged = {arc: int(self._original(arc) == self._correction(arc)) for arc in steps}
        self._arcs = [*steps, *self._merged_runs(max_unchanged)]
        self._of_span: dict[tuple[int, int], list[Arc]] = defaultdict(list)
        self._costs: dict[Arc, float] = {arc: self._lengths[arc] for arc in self._arcs}
        for arc in sorted(self._arcs):
            self._of_span[arc[0][0], arc[1][0]].append(arc)
            if self._is_edit(arc):
                self._costs[arc] += EPSILON

    def _merged_runs(self, max_unchanged: int) -> Iterator[Arc]:
        starts_of: dict[Node, set[Node]] = defaultdict(set)
        ends_of: dict[Node, list[Node]] = defaultdict(list)
        for start, end in self._lengths:
            starts_of[end].add(start)
            ends_of[start].append(end)
        runs = []
        for middle, ends in ends_of.items():
            for start in sorted(starts_of[middle]):
                length = self._lengths[start, middle] + 1
                for end in ends:
                    unchanged = self._unchanged[start, middle] + self._unchanged[middle, end]
                    if length < self._lengths.get((start, end), math.inf) and unchanged <= max_unchanged:
                        self._lengths[start, end] = length
                        self._unchanged[start, end] = unchanged
                        starts_of[end].add(start)
                        runs.append((start, end))
        # Runs that change nothing are dropped, but the official loop skips the one after each that it drops.
        is_dropped = False
        for arc in runs:
            is_dropped = not is_dropped and not self._is_edit(arc)
            if not is_dropped:
                yield arc

    def best_edits(self, gold: Sequence[GoldEdit]) -> list[Arc]:
        """Returns the edits of the path that has most gold ones, from left to right."""
        costs = dict(self._costs)
        for span in {edit[:2] for edit in gold}:
            of_span = [edit for edit in gold if edit[:2] == span]
            if span[0] == span[1]:
                costs |= self._costs_of_insertions(self._of_span[span], of_span)
            else:
                matches = (arc for arc in self._of_span[span] if any(self._is(arc, edit) for edit in of_span))
                costs |= dict.fromkeys(matches, -len(self._arcs))

        distances: dict[Node, float] = defaultdict(lambda: math.inf, {(0, 0): 0})
        before: dict[Node, Node] = {}
        weighted_arcs = [(*arc, costs[arc]) for arc in self._arcs]
        has_changed = True
        while has_changed:  # Bellman and Ford's search, whose order settles ties
            has_changed = False
            for start, end, cost in weighted_arcs:
                if distances[start] + cost < distances[end]:
                    distances[end] = distances[start] + cost
                    before[end] = start
                    has_changed = True
        path = []
        node = len(self._source), len(self._hypothesis)
        while node in before:
            path.append((before[node], node))
            node = before[node]
        return list(filter(self._is_edit, reversed(path)))

    def _costs_of_insertions(self, arcs: Sequence[Arc], gold: list[GoldEdit]) -> dict[Arc, float]:
        """Gives each gold insertion at one place to one arc. The arcs are tried from both ends in turn."""
        costs: dict[Arc, float] = {arc: self._lengths[arc] for arc in arcs}
        left = 0
        right = len(arcs) - 1
        is_from_left = True
        while left <= right:
            is_from_left = is_from_left or left == right
            arc = arcs[left if is_from_left else right]
            left += is_from_left
            right -= not is_from_left
            places = [place for place, edit in enumerate(gold) if self._is(arc, edit)]
            if not places:
                costs[arc] += EPSILON
                is_from_left = not is_from_left
                continue
            costs[arc] = -len(self._arcs)
            if is_from_left:  # go on with the arcs that follow this one
                gold = gold[places[0] + 1 :]
                while left < len(arcs) and arcs[left][0] != arc[1]:
                    costs[arcs[left]] += EPSILON
                    left += 1
            else:
                gold = gold[: places[-1]]
                while right >= 0 and arcs[right][1] != arc[0]:
                    costs[arcs[right]] += EPSILON
                    right -= 1
        return costs

    def count_correct(self, proposed: Sequence[Arc], gold: Sequence[GoldEdit]) -> int:
        """Counts the matches that keep the order of the file's edits."""
        correct = 0
        for arc in proposed:
            places = [place for place, edit in enumerate(gold) if self._is(arc, edit)]
            correct += len(places)
            if places:
                gold = gold[places[-1] + 1 :]
        return correct

    def changes_only_spaces_or_case(self, arc: Arc) -> bool:
        """Returns whether the edit is one that `ignore_whitespace_casing` leaves out."""
        return "".join(self._original(arc)).lower() == "".join(self._correction(arc)).lower()

    def _is_edit(self, arc: Arc) -> bool:
        return self._unchanged[arc] < self._lengths[arc]

    def _is(self, arc: Arc, edit: GoldEdit) -> bool:
        return (arc[0][0], arc[1][0]) == edit[:2] and " ".join(self._correction(arc)) in edit.corrections

    def _original(self, arc: Arc) -> list[str]:
        return self._source[arc[0][0] : arc[1][0]]

    def _correction(self, arc: Arc) -> list[str]:
        return self._hypothesis[arc[0][1] : arc[1][1]]
