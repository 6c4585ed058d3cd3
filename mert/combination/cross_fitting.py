"""Learns the words' usage and local voting, so that all lines train them and all lines tune.

Each block of the tuning set is decoded with what the other blocks teach. Otherwise a feature would know a sentence's
own reference, and its neighbours' names, and get far too high a weight.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from extractor.extras import require
from extractor.parallel.threads import Workers
from extractor.text.lines import joined_lines
from mert.combination.best_bleu_paths import oracle_arcs
from mert.combination.combiner import Combiner
from mert.combination.features import arc_features, trust_in_systems
from mert.combination.local_voting import Examples, LocalVoting, examples_of
from mert.combination.sharing import map_sentences
from mert.combination.spelling import words_of
from mert.combination.tuning_set import TuningSet
from mert.combination.word_classes import word_classes
from mert.lexical.counts import BLOCKS, LexicalCounts, block_of

NETWORKS_PER_SENTENCE = 2  # that give examples; a sentence's networks are much alike


@dataclass(frozen=True)
class CrossFitted:
    """Holds the combiner for new text, and one for each block of the tuning set."""

    for_new_text: Combiner
    of_blocks: Sequence[Combiner]
    sentence_count: int

    @classmethod
    def with_usage(cls, combiner: Combiner, sentences: TuningSet) -> Self:
        """Learns which words the references prefer, as `tune --lexical` does."""
        outputs = map(_words, sentences.outputs)
        references = map(_words, sentences.references)
        counts = LexicalCounts(zip(outputs, references, strict=True))
        of_blocks = [replace(combiner, usage=counts.table(without=[block])) for block in range(BLOCKS)]
        return cls(replace(combiner, usage=counts.table()), of_blocks, len(sentences))

    def of_sentences(self) -> list[Combiner]:
        """Returns each tuning sentence's combiner."""
        return [self.of_blocks[block] for block in self._blocks()]

    def with_voting(self, sentences: TuningSet, form: str, has_classes: bool, seed: int, workers: Workers) -> Self:
        """Trains a network without each block. New text gets their mean."""
        require("learn", "local voting")
        words = [list(map(words_of, lines)) for lines in sentences.outputs]
        classes = word_classes(words, seed, has_classes)
        arguments = sentences.outputs, sentences.references, self.of_sentences(), range(len(sentences))
        examples = list(map_sentences(workers, partial(_examples, form, classes), *arguments))

        def without(block: int) -> LocalVoting:
            others = [
                of_sentence for of_sentence, of_block in zip(examples, self._blocks(), strict=True) if of_block != block
            ]
            return LocalVoting.train(form, classes, others, seed)

        votings = list(map(without, range(BLOCKS)))
        of_blocks = [replace(combiner, voting=voting) for combiner, voting in zip(self.of_blocks, votings, strict=True)]
        for_new_text = replace(self.for_new_text, voting=LocalVoting.mean_of(votings))
        return replace(self, for_new_text=for_new_text, of_blocks=of_blocks)

    def _blocks(self) -> list[int]:
        return [block_of(sentence, self.sentence_count) for sentence in range(self.sentence_count)]


def _words(lines: Sequence[str]) -> bytes:
    """Returns the lines as the words by which a network knows them."""
    return joined_lines(" ".join(words_of(line)) for line in lines)


def _examples(
    form: str,
    classes: Mapping[str, int],
    lines: Sequence[str],
    references: Sequence[str],
    combiner: Combiner,
    sentence: int,
) -> Examples:
    networks = combiner.sentence(lines).networks
    first = NETWORKS_PER_SENTENCE * sentence  # the systems take turns as the primary
    primaries = [(first + turn) % len(lines) for turn in range(NETWORKS_PER_SENTENCE)]
    features = arc_features(networks, trust_in_systems(networks), combiner.usage)
    return examples_of(networks, features, oracle_arcs(networks, references, primaries), form, classes)
