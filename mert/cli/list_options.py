"""The options by which `tune` and `rerank` read lists."""

from extractor.readers.list_options import parse_pairs
from extractor.text.reading import LIST_FORMATS
from mert.cli.options import Option, at_least, one_of, switch

FORMAT = Option(
    "",
    "format",
    "NAME",
    f"format of the n-best lists: {', '.join(LIST_FORMATS)} (default: detected)",
    one_of(*LIST_FORMATS),
    "",
)
ADD = Option[list[tuple[str, str]]](
    "", "add", "NAME=FILE", "one more feature: a number on a line for each hypothesis", parse_pairs, [], adds_up=True
)
SAMPLES = Option("", "samples", "N", "the lists are plain text, with N lines for each sentence", at_least(1), 0)
AGGREGATE = switch("", "aggregate", "for consensus under CHRF: compare with the rivals' mean, in linear time")
