"""The discourse parser's features, called cues: strings that describe a dependency parse around a position.

A trained model stores its weights by these strings, so changing one needs a new FORMAT_VERSION in parser.py. In the
code and in the strings, `w`, `t` and `r` are the words, their part-of-speech tags and their dependency relations.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from extractor.metrics.discourse.syntax import Syntax

QUOTES = '"“”'
PADDING = "<>"  # stands for the two words before and after the sentence


class WordSpan(NamedTuple):
    """Describes the words start:end, and the one among them that is nearest to the root of the parse."""

    start: int
    end: int
    head: int
    exits: int  # how many of its words, punctuation aside, have their heads outside


class Cues:
    """Computes the cues of one sentence. A word's *phrase* is the word and all its descendants in the parse."""

    def __init__(self, syntax: Syntax) -> None:
        self._heads = syntax.heads
        self._lineages = syntax.paths_to_root
        self._words = [*(word.lower() for word in syntax.words), PADDING, PADDING]
        self._tags = [*syntax.tags, PADDING, PADDING]
        self._relations = [*syntax.relations, PADDING, PADDING]
        self._phrases: list[list[int]] = [[] for _ in syntax.words]  # each word's descendants, and itself
        for word, lineage in enumerate(syntax.paths_to_root):
            for ancestor in lineage:
                self._phrases[ancestor].append(word)
        self._span = cache(self._new_span)

    def of_boundary(self, at: int) -> list[str]:
        """Returns the cues for whether a new discourse unit starts at the word `at`."""
        w = self._words
        t = self._tags
        r = self._relations
        follows_punctuation = at > 1 and r[at - 1] == "punct"
        before = at - 2 if follows_punctuation else at - 1
        starting = self._phrase_at(at, 0)
        ending = self._phrase_at(before, -1)
        starting_kind = starting.partition(" ")[0]
        ending_kind = ending.partition(" ")[0]
        opened = PADDING
        if r[at] in ("punct", "cc") and at + 1 < len(self._heads):
            opened = self._phrase_at(at + 1, 0)
        head = self._heads[at]
        starting_governor = self._heads[self._top(at, 0)]
        ending_governor = self._heads[self._top(before, -1)]
        verbs = [_has_verb(t[:at]), _has_verb(t[at:])]

        rows = {"w": w, "t": t, "r": r}
        neighbours = [f"{name}{step} {row[at + step]}" for name, row in rows.items() for step in (-2, -1, 0, 1)]
        return [
            *neighbours,
            f"ww {w[at - 1]} {w[at]}",
            f"ww+ {w[at]} {w[at + 1]}",
            f"tt {t[at - 1]} {t[at]}",
            f"wt {w[at]} {t[at + 1]}",
            f"tw {t[at - 1]} {w[at]}",
            f"rr {r[at - 1]} {r[at]}",
            f"ttt {t[at - 1]} {t[at]} {t[at + 1]}",
            f"starts {starting}",
            f"ends {ending}",
            f"s {starting_kind}",
            f"e {ending_kind}",
            f"se {starting_kind} {ending_kind}",
            f"sw {starting_kind} {w[at]}",
            f"ts {t[at - 1]} {starting_kind}",
            f"et {ending_kind} {t[at - 1]} {t[at]}",
            f"opens {t[at]} {opened}",
            f"gov {w[starting_governor]} {starting_kind}",
            f"head {r[at]} {r[head]} {t[head]} {head > at}",
            f"ended {w[ending_governor]} {ending_kind}",
            f"next {t[at]} {t[at + 2]} {r[at + 1]}",
            f"verbs {verbs} {t[at - 1]}",
            f"verbs+ {verbs} {starting_kind}",
            "bias",
        ]

    def of_split(self, offsets: Sequence[int], split: int) -> list[str]:
        """Returns the cues for splitting a span of units in two at the word `offsets[split]`.

        `offsets` has where each unit starts, and then where the last ends. The cues describe the two halves, the two
        units next to the split, and the dependencies between them.
        """
        at = offsets[split]
        w = self._words
        t = self._tags
        r = self._relations
        left, right = self._span(offsets[0], at), self._span(at, offsets[-1])
        last = self._span(offsets[split - 1], at)
        first = self._span(at, offsets[split + 1])
        link = self._link(left, right)
        near_link = self._link(last, first)
        shape = f"{min(split, 3)} {min(len(offsets) - 1 - split, 3)}"
        exits = f"{min(left.exits, 3)} {min(right.exits, 3)}"
        cues = [
            f"shape {shape}",
            f"link {link}",
            f"near {near_link}",
            f"exits {exits}",
            f"le {link[0]} {exits}",
            f"ls {link} {shape}",
            f"lw {link} {w[at]}",
            f"lw0 {link} {w[offsets[0]]}",
            f"seam {w[at - 1]} {w[at]}",
            f"seam-t {t[at - 1]} {t[at]}",
            f"heads {r[left.head]} {r[right.head]}",
            f"ts {t[at - 1]} {shape}",
            f"units {r[last.head]} {r[first.head]}",
            f"same {last.head == left.head} {first.head == right.head}",
            f"lt {link[0]} {t[left.head]} {t[right.head]}",
            f"ws {w[at]} {shape}",
            f"rs {r[first.head]} {shape}",
            f"whole {offsets[0] == 0} {offsets[-1] == len(self._heads)} {link[0]}",
        ]
        for name, span in {"L": left, "R": right, "l": last, "f": first}.items():
            start = span.start
            head = span.head
            cues += [
                f"{name}w {w[start]}",
                f"{name}ww {w[start]} {w[start + 1]}",
                f"{name}tt {t[start]} {t[start + 1]}",
                f"{name}e {w[span.end - 1]}",
                f"{name}h {w[head]}",
                f"{name}hr {r[head]} {t[head]}",
                f"{name}g {r[head]} {t[self._heads[head]]}",
                f"{name}n {(span.end - start).bit_length()}",
            ]
        return [*cues, *self._of_split_in_span(offsets, split), "bias"]

    def _of_split_in_span(self, offsets: Sequence[int], split: int) -> list[str]:
        """Returns cues for where the split lies beside the unit nearest the root, and for what dependencies it cuts."""
        start = offsets[0]
        at = offsets[split]
        end = offsets[-1]
        w = self._words
        r = self._relations
        heads = [self._span(*unit).head for unit in pairwise(offsets)]
        depths = [len(self._lineages[head]) for head in heads]
        least = min(depths)
        top = depths.index(least)
        side = split > top
        place = f"{split == 1} {split == len(heads) - 1}"
        inside = [(word, head) for word, head in enumerate(self._heads[start:end], start) if start <= head < end]
        crossing = [word for word, head in inside if (word < at) != (head < at)]
        cut = [r[word] for word in crossing if r[word] != "punct"]
        starting_kind = self._phrase_at(at, 0).partition(" ")[0]
        starting_phrase = self._phrases[self._top(at, 0)]
        opens = (starting_kind, starting_phrase[-1] >= end - 2)
        marks = Counter(w[start:at])
        return [
            f"cuts {min(len(cut), 3)}",
            f"cut {min(len(cut), 2)} {cut[:1]} {place}",
            f"side {side} {min(abs(split - top - side), 2)} {place}",
            f"side-cut {side} {cut[:1]}",
            f"outer {r[heads[0]]} {r[heads[-1]]} {place}",
            f"depths {min(depths[split - 1] - least, 2)} {min(depths[split] - least, 2)}",
            f"opens {self._tags[at]} {opens}",
            f"brackets {marks['('] - marks[')']} {marks['['] - marks[']']}",
            f"quoted {sum(marks[mark] for mark in QUOTES) % 2}",
            f"last {w[offsets[-2]]} {place}",
            f"first {w[start]} {place}",
        ]

    def _top(self, word: int, side: int) -> int:
        """Returns the head of the largest phrase that starts (`side` 0) or ends (-1) with a word, or that word."""
        heads = [head for head in self._lineages[word] if self._phrases[head][side] == word]
        return heads[-1] if heads else word

    def _phrase_at(self, word: int, side: int) -> str:
        """Describes the largest phrase that starts (`side` 0) or ends (`side` -1) with this word."""
        top = self._top(word, side)
        phrase = self._phrases[top]
        if phrase[side] != word:
            return "within"
        has_verb = _has_verb(self._tags[member] for member in phrase)
        dependents = [member for member in phrase if self._heads[member] == top]
        has_subject = any("subj" in self._relations[member] for member in dependents)
        kind = f"{self._relations[top]}/{self._tags[top][:2]}/{has_verb:d}"
        governor = self._heads[top]
        return f"{kind} {self._tags[governor][:2]} {governor < top:d} {has_subject:d} {len(phrase) > 2:d}"

    def _new_span(self, start: int, end: int) -> WordSpan:
        words = [word for word in range(start, end) if self._relations[word] != "punct"] or [start]
        exits = 0
        for word in words:
            head = self._heads[word]
            if head == word or not start <= head < end:
                exits += 1
        nearest_to_root = min(words, key=lambda word: len(self._lineages[word]))
        return WordSpan(start, end, nearest_to_root, exits)

    def _link(self, left: WordSpan, right: WordSpan) -> str:
        """Returns which of the two spans depends on the other, and by what relation.

        If neither does, which is deeper.
        """
        for mark, lower, upper in ((">", right, left), ("<", left, right)):
            governor = self._heads[lower.head]
            if upper.start <= governor < upper.end:
                return f"{mark}{self._relations[lower.head]} {governor == upper.head:d}"
        depth = len(self._lineages[left.head])
        other = len(self._lineages[right.head])
        return f"={(depth > other) - (depth < other)}"


def _has_verb(tags: Iterable[str]) -> bool:
    return any(tag[0] == "V" for tag in tags)
