"""Which senses a reference's words have, judged by the source words that they translate (Apidianaki and Marie 2015)."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, product
from typing import NamedTuple

from extractor.errors import InputError
from extractor.extras import require
from extractor.io.inputs import read_lines
from extractor.metrics.meteor.lexicon.phrases import phrase_key
from extractor.metrics.meteor.lexicon.synonyms import Synonyms
from extractor.metrics.meteor.lexicon.wordnets import Wordnet

DESCRIPTION = "the file index.sense of Princeton's WordNet 3.0, which Debian has in wordnet-sense-index"
LONGEST_EXPRESSION = 4  # words


class Sense(NamedTuple):
    """Names words of a reference, and what a hypothesis may have in their place."""

    start: int
    length: int
    key: int  # a synset, or the phrase key of one of its members of several words


class Disambiguator:
    """Keeps those senses of a reference word that its aligned source words also have, by the source's wordnet.

    Where they share none, it keeps the most frequent sense.
    """

    def __init__(self, synonyms: Synonyms, wordnet: Wordnet, sense_index: str = "") -> None:
        self._synonyms = synonyms
        self._foreign = wordnet.synsets_by_lemma()
        self.source_lemma = cache(_lemmatiser(wordnet.language))
        self._translations = Counter(synset for synsets in self._foreign.values() for synset in synsets)
        self._tag_counts = _read_tag_counts(sense_index) if sense_index else {}

    def source_synsets(self, token: str) -> set[int]:
        """Returns the synsets of a source token and of the words within it, both as they are written and as lemmas."""
        words = [token, *re.findall(r"\w{2,}", token)]
        forms = {form for word in words for form in (word.lower(), self.source_lemma(word))}
        return set().union(*(self._foreign.get(form, ()) for form in forms))

    def senses(
        self, words: Sequence[str], sources: Sequence[tuple[int, ...]], source_synsets: Sequence[set[int]]
    ) -> list[Sense]:
        """Returns the senses of a reference's words and expressions.

        `sources` holds each word's aligned source positions, and `source_synsets` each source position's synsets.
        """
        senses = []
        for start, length, lemmas in self._units(words, sources):
            possible = {synset for lemma in lemmas for synset in self._synonyms.of_lemma(lemma)}
            shared = set()
            for position in sources[start]:
                shared |= possible & source_synsets[position]
            for synset in sorted(shared) or [self._most_frequent(lemmas)]:
                others = set(self._synonyms.expressions.get(synset, ())) - {" ".join(words[start : start + length])}
                keys = [synset, *(phrase_key(other.encode()) for other in sorted(others))]
                senses += [Sense(start, length, key) for key in keys]
        return senses

    def _units(self, words: Sequence[str], sources: Sequence[tuple[int, ...]]) -> Iterator[tuple[int, int, list[str]]]:
        """Yields (start, length, lemmas) for each word that WordNet has, and for each of its multi-word expressions.

        An expression counts only if it is a whole run of words that are aligned with the same source words.
        """
        for linked, group in groupby(range(len(words)), sources.__getitem__):
            run = list(group)
            for start in run:
                if lemmas := self._synonyms.lemmas(words[start]):
                    yield start, 1, lemmas
            if linked and 1 < len(run) <= LONGEST_EXPRESSION:
                forms_by_word = [dict.fromkeys([words[at], *self._synonyms.lemmas(words[at])]) for at in run]
                forms = product(*forms_by_word)
                if lemmas := list(filter(self._synonyms.of_lemma, map("_".join, forms))):
                    yield run[0], len(run), lemmas

    def _most_frequent(self, lemmas: Sequence[str]) -> int:
        """Returns the lemmas' most frequent synset, by the tag counts of the sense index.

        Meteor's own list has no frequencies. So without that index, the synset with the most translations is taken.
        """
        ranks = {}
        for lemma in lemmas:
            counts = iter(self._tag_counts.get(lemma, ()))
            for synset in self._synonyms.of_lemma(lemma):
                ranks[synset] = next(counts, (0, 0)), self._translations[synset]
        return max(ranks, key=ranks.__getitem__)


def _lemmatiser(language: str) -> Callable[[str], str]:
    require("wsd", "METEOR-WSD")
    from simplemma import lemmatize

    code = {"no": "nb"}.get(language, language)
    try:
        lemmatize("a", code)
    except ValueError:
        raise InputError(f"simplemma has no lemmas for the wordnet's language, {language}") from None
    return lambda word: lemmatize(word, code).lower()


def _read_tag_counts(path: str) -> Mapping[str, list[tuple[int, int]]]:
    """Returns, for each lemma, its senses' (tag count, minus sense number), in the file's order.

    They are matched with Meteor's synsets by that order, since Debian's WordNet has other offsets.
    """
    counts = defaultdict(list)
    for number, line in enumerate(read_lines(path), 1):
        if row := re.fullmatch(r"([^%\s]+)%\S+ [0-9]{8} ([0-9]+) ([0-9]+)", line):
            lemma, sense_number, count = row.groups()
            counts[lemma].append((int(count), -int(sense_number)))
        elif line:
            raise InputError(f"expected a sense key and three numbers; `senses` names {DESCRIPTION}", path, number)
    return dict(counts)
