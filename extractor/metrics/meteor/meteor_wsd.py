"""Meteor-WSD (Apidianaki and Marie 2015): Meteor with only the synonyms that fit each reference word's sense."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.metrics.meteor.alignment.model2 import align_words
from extractor.metrics.meteor.alignment.segment_pairs import Pairing, SensesOf
from extractor.metrics.meteor.lexicon import meteor_folder, senses, wordnets
from extractor.metrics.meteor.lexicon.senses import Disambiguator, Sense
from extractor.metrics.meteor.lexicon.synonyms import Synonyms
from extractor.metrics.meteor.meteor import Meteor
from extractor.metrics.setting import SOURCE, SOURCE_NEEDED, Setting
from extractor.readers.formats.pharaoh import parse_links
from extractor.readers.texts import read_parallel
from extractor.text.languages import code_of
from extractor.text.segments import Segments
from extractor.text.style import NONE, TextStyle

Sentences = Sequence[Sequence[str]]  # each as its words
Links = list[tuple[int, ...]]  # for each word of a reference, the positions of its source words


class MeteorWsd(Meteor):
    """Lets Meteor match only the synonyms that fit a word's sense (Apidianaki and Marie 2015)."""

    settings = Meteor.settings | {
        "source": SOURCE,
        "source_lang": Setting(code_of, "", of_corpus=True),
        "alignment": Setting(str, "", is_path=True, of_corpus=True),
        "wordnet": Setting.resource_file(wordnets.DESCRIPTION),
        "senses": Setting.resource_file(senses.DESCRIPTION),
    }

    def __init__(
        self, style: TextStyle, source: str, source_lang: str, alignment: str, wordnet: str, senses: str, **rest: Any
    ) -> None:
        super().__init__(style, **rest)
        self._source = source
        self._source_language = source_lang
        self._alignment = alignment
        self._wordnet_path = wordnet
        self._sense_index = senses

    @cached_property
    def _wordnet(self) -> wordnets.Wordnet:
        needs = {
            f"jar:PATH, {meteor_folder.DESCRIPTION}": self._matching.lexicon.jar not in ("", NONE),
            f"wordnet:PATH, {wordnets.DESCRIPTION}": self._wordnet_path,
            SOURCE_NEEDED: self._source,
        }
        if lacking := [need for need, is_given in needs.items() if not is_given]:
            raise InputError(f"METEOR-WSD needs the setting {'; and '.join(lacking)}")
        return wordnets.Wordnet(self._wordnet_path, self._source_language)

    def files(self) -> tuple[str, ...]:
        paths = [*self._wordnet.files, self._source, self._alignment, self._sense_index]
        return (*super().files(), *filter(None, paths))

    def _senses(self, references: References, pairing: Pairing) -> SensesOf:
        wordnet = self._wordnet
        synonyms = self._matching.lexicon.synonyms
        if not synonyms:
            raise InputError("METEOR-WSD chooses among synonyms, so it needs lang:en and the synonym module")
        chooser = Disambiguator(synonyms, wordnet, self._sense_index)
        lines = read_parallel(self._source, references)
        words = [[line.decode(errors="replace").split() for line in of_sentence] for of_sentence in pairing.references]
        if self._alignment:
            sources = [line.split() for line in lines]
            links = list(self._given_links(sources, references, words))
        else:
            sources = [re.findall(r"\w+|\S", line) for line in lines]
            self._check_lengths(sources)
            links = _learned_links(sources, words, chooser, synonyms)

        @cache
        def senses_of(sentence: int, at: int) -> Sequence[Sense]:
            known = list(map(chooser.source_synsets, sources[sentence]))
            return chooser.senses(words[sentence][at], links[sentence][at], known)

        return senses_of

    def _check_lengths(self, sources: Sentences) -> None:
        segments = Segments.of_lines(self._source, (" ".join(source).encode() for source in sources))
        segments.check_tokens(segments.text, self._matching.max_tokens)

    def _given_links(
        self, sources: Sentences, references: References, words: Sequence[Sentences]
    ) -> Iterator[list[Links]]:
        if references.count > 1:
            raise InputError("an alignment fits one reference; leave it out, and each is aligned", self._alignment)
        styled = references.styled(self._matching.style)
        as_aligned = styled.files[0].unmarked(styled.reference_style).decode(errors="replace").split("\n")
        for sentence, line in enumerate(read_parallel(self._alignment, references)):
            tokens = as_aligned[sentence].split()
            links = parse_links(line, len(sources[sentence]), len(tokens), self._alignment, sentence + 1)
            if self._matching.style.factors:  # these would hide the letters that `_carried_over` counts
                tokens = styled.of_sentence(sentence)[0].split()
            yield [_carried_over(links, tokens, words[sentence][0])]


def _carried_over(links: Links, tokens: Sequence[str], words: Sequence[str]) -> Links:
    """Carries the links from the tokens that the user aligned to the normalised words, by their letters and digits."""

    def letters(word: str) -> int:
        return sum(map(str.isalnum, word.lower()))

    ends = list(accumulate(map(letters, tokens)))
    places = (bisect_right(ends, start) for start in accumulate(map(letters, words), initial=0))
    by_word = []
    for word, at in zip(words, places, strict=False):
        has_token = letters(word) and at < len(links)
        by_word.append(links[at] if has_token else ())
    return by_word


def _learned_links(
    sources: Sentences, words: Sequence[Sentences], chooser: Disambiguator, synonyms: Synonyms
) -> list[list[Links]]:
    """Aligns lemmas. Words that look alike or share a synset are hints, as a test set is little to learn from."""
    lemma_of = cache(lambda word: [word, *synonyms.lemmas(word)][-1])
    synsets_of = cache(synonyms.of_word)
    source_side = []
    target_side = []
    hints: set[tuple[str, str]] = set()
    for source, of_sentence in zip(sources, words, strict=True):
        lemmas = list(map(chooser.source_lemma, source))
        by_trait = defaultdict(list)
        for token, lemma in zip(source, lemmas, strict=True):
            for trait in (token.lower()[:5], *chooser.source_synsets(token)):
                by_trait[trait].append(lemma)
        for reference in of_sentence:
            source_side.append(lemmas)
            target_side.append(list(map(lemma_of, reference)))
            for word in reference:
                traits = (word[:5], *synsets_of(word))
                hints.update((lemma, lemma_of(word)) for trait in traits for lemma in by_trait.get(trait, ()))
    aligned = iter(align_words(source_side, target_side, hints))
    links: list[list[Links]] = []
    for of_sentence in words:
        alignments = [next(aligned) for _ in of_sentence]
        links.append(list(map(_as_links, alignments)))
    return links


def _as_links(source_positions: Iterable[int]) -> Links:
    """Returns each word's one link, or none where the aligner gives a negative position."""
    return [(position,) if position >= 0 else () for position in source_positions]
