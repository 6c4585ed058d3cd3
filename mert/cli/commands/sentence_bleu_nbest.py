"""The `sentence-bleu-nbest` command: `sentence-bleu` on each line of an n-best list."""

from collections.abc import Sequence

from mert.cli.commands.sentence_bleu import STDIN, Arguments, print_scores

__all__ = ["Arguments", "main"]
SUMMARY = "Reads an n-best list from standard input, and prints each line's add-one smoothed BLEU."


def main(words: Sequence[str]) -> None:
    print_scores("sentence-bleu-nbest", SUMMARY, words, lambda scorer, _: scorer.read_lists([STDIN]))
