"""Princeton's WordNet 3.0, as Meteor packs it: each lemma's synsets, by offset, and the irregular forms."""

from collections import defaultdict
from functools import cached_property

from extractor.metrics.meteor.lexicon.meteor_folder import MeteorFolder

# WordNet's rules of detachment, as ending:replacement, for nouns, then verbs, then adjectives.
DETACHMENTS = [
    rule.split(":")
    for rules in (
        "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
        "es:e es: ed:e ed: ing:e ing:",
        "er: est: er:e est:e",
    )
    for rule in rules.split()
]


class Synonyms:
    """Looks up WordNet's synonym sets, as Meteor's jar holds them."""

    def __init__(self, folder: MeteorFolder) -> None:
        self._synsets = folder.pairs("synsets")
        self._irregular: dict[str, list[str]] = defaultdict(list)
        for lemma, forms in folder.pairs("exceptions").items():
            for form in forms.split():
                self._irregular[form].append(lemma)

    def __len__(self) -> int:
        return len(self._synsets)

    def lemmas(self, word: str) -> list[str]:
        """Returns those that WordNet has of the word itself, and its irregular bases or else its first regular one."""
        bases = self._irregular.get(word, [])
        if not bases and len(word) > 2 and not word.endswith("ss"):
            regular = (word.removesuffix(ending) + other for ending, other in DETACHMENTS if word.endswith(ending))
            bases = [base for base in regular if base in self._synsets][:1]
        return [lemma for lemma in (word, *bases) if lemma in self._synsets]

    def of_lemma(self, lemma: str) -> list[int]:
        """Returns the lemma's synsets, in the order of WordNet's sense keys.

        The words of an expression are joined by `_`.
        """
        return list(map(int, self._synsets.get(lemma, "").split()))

    def of_word(self, word: str) -> list[int]:
        """Returns the synonym sets of the word's lemmas."""
        return list(dict.fromkeys(synset for lemma in self.lemmas(word) for synset in self.of_lemma(lemma)))

    @cached_property
    def expressions(self) -> dict[int, list[str]]:
        """Returns each synset's multi-word members, with spaces between their words."""
        members = defaultdict(list)
        for lemma in self._synsets:
            if "_" in lemma:
                for synset in self.of_lemma(lemma):
                    members[synset].append(lemma.replace("_", " "))
        return dict(members)
