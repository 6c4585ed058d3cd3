"""All that a metric knows about the words of one language."""

import os
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pkgutil import resolve_name
from typing import NamedTuple

from extractor.errors import InputError
from extractor.io.inputs import read_lines
from extractor.metrics.meteor.lexicon.meteor_folder import DESCRIPTION, MeteorFolder
from extractor.metrics.meteor.lexicon.paraphrases import read_paraphrases
from extractor.metrics.meteor.lexicon.phrases import Paraphrases, phrase_key
from extractor.metrics.meteor.lexicon.synonyms import Synonyms
from extractor.text.languages import NAMES, OTHER
from extractor.text.style import NONE

MODULES = EXACT, STEM, SYNONYM, PARAPHRASE = "exact", "stem", "synonym", "paraphrase"  # Module in matcher.pxd
WORDS_REMEMBERED = 1 << 18


class PackedWord(NamedTuple):
    """Holds what is known of a word as 64-bit integers, so that a batch's entries need only be joined."""

    word: bytes  # its key, its stem's key, and whether it is a function word
    synsets: bytes


def modules_of(language: str) -> tuple[str, ...]:
    """Returns the ways in which Meteor matches words of the language."""
    has = {
        EXACT: True,
        STEM: language not in ("cs", OTHER),
        SYNONYM: language == "en",
        PARAPHRASE: language in ("en", "cs", "de", "es", "fr", "ru"),
    }
    return tuple(filter(has.get, MODULES))


def snowball(name: str) -> Callable[[str], str]:
    """Returns a Snowball stemmer by its class, since the package's `stemmer` would hand over to any PyStemmer.

    PyStemmer may stem some words differently.
    """
    stemmer = resolve_name(f"snowballstemmer.{name}_stemmer:{name.title()}Stemmer")
    return lambda word: str(stemmer().stemWord(word))  # an instance is for one thread


def available(modules: Sequence[str], jar: str, paraphrases: str = "") -> tuple[str, ...]:
    """Returns the modules that are left if the user does without the jar."""
    lacks = {SYNONYM: jar == NONE, PARAPHRASE: jar == NONE and not paraphrases}
    return tuple(module for module in modules if not lacks.get(module))


@dataclass(frozen=True)
class Lexicon:
    """Knows a language's words. It reads each resource on first use, since an optimiser's metric never sees text."""

    language: str
    modules: Sequence[str]
    jar: str = NONE  # a path, or NONE to do without; empty while the user has not chosen
    paraphrase_path: str = ""  # these two stand in for the jar's
    function_word_path: str = ""
    stemmer: str = ""  # Snowball's name, where it is not the language's

    @cached_property
    def folder(self) -> MeteorFolder | None:
        """Returns Meteor's folder, or None under `jar:none`."""
        if not self.jar:
            without = "jar:none, for exact and stem matches alone"
            raise InputError(f"the metric needs the setting jar:PATH, {DESCRIPTION}; or {without}")
        for module in self.modules:
            if not available([module], self.jar, self.paraphrase_path):
                raise InputError(f"{module} matching needs the setting jar:PATH, {DESCRIPTION}")
            if module != PARAPHRASE and module not in modules_of(self.language):
                raise InputError(f"there is no {module} matching for lang:{self.language}")
        return None if self.jar == NONE else MeteorFolder(self.jar, self.language)

    @cached_property
    def function_words(self) -> frozenset[str]:
        """Returns the language's function words, which Meteor weighs less."""
        if self.function_word_path:
            return frozenset(" ".join(read_lines(self.function_word_path)).lower().split())
        return self.folder.function_words() if self.folder else frozenset()

    @cached_property
    def synonyms(self) -> Synonyms | None:
        """Returns the synonyms, or None if they are not used."""
        return Synonyms(self.folder) if self.folder and SYNONYM in self.modules else None

    @cached_property
    def paraphrases(self) -> Paraphrases | None:
        """Returns the table of paraphrases, if one is used."""
        path = self._table_path()
        return read_paraphrases(path) if path else None

    @cached_property
    def entry(self) -> Callable[[bytes], PackedWord]:
        """Returns a function from a word to what the matcher knows about it."""
        function_words = self.function_words
        synonyms = self.synonyms
        stem: Callable[[str], str] = str
        if STEM in self.modules:
            stem = snowball(self.stemmer or NAMES[self.language][0])

        @lru_cache(WORDS_REMEMBERED)
        def entry(spelling: bytes) -> PackedWord:
            word = spelling.decode(errors="backslashreplace")
            synsets = synonyms.of_word(word) if synonyms else ()
            facts = phrase_key(spelling), phrase_key(stem(word).encode()), word.lower() in function_words
            return PackedWord(array("Q", facts).tobytes(), array("Q", synsets).tobytes())

        return entry

    def files(self) -> tuple[str, ...]:
        """Returns the paths of the resources that are used."""
        paths = [self.folder.jar if self.folder else "", self._table_path(), self.function_word_path]
        return tuple(filter(None, paths))

    def contents(self) -> str:
        """Tells a user, and a learned model, which resources these are."""
        counts = {
            "function words": len(self.function_words),
            "lemmas": len(self.synonyms or ()),
            "paraphrases": self.paraphrases.entry_count if self.paraphrases else 0,
        }
        return ", ".join([f"lang:{self.language}", *(f"{count:,} {name}" for name, count in counts.items())])

    def _table_path(self) -> str:
        folder = self.folder
        if PARAPHRASE not in self.modules:
            return ""
        if self.paraphrase_path or not folder:
            return self.paraphrase_path
        if not os.path.isfile(folder.paraphrases):
            cause = f"this paraphrase table is missing; it comes with {DESCRIPTION}"
            raise InputError(f"{cause}, or name another with paraphrases:FILE", folder.paraphrases)
        return folder.paraphrases
