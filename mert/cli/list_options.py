"""The options by which `tune` and `rerank` read lists."""

from extractor.readers.list_options import parse_pairs
from extractor.readers.lists import LIST_FORMATS
from mert.cli.options import Option, one_of

FORMAT = Option("", "format", "NAME", f"the lists': {', '.join(LIST_FORMATS)} (by content)", one_of(*LIST_FORMATS), "")
COLUMNS = Option(
    "",
    "columns",
    "id=A,text=B,...",
    "the lists' names for id, text, reference and source",
    parse_pairs,
    [],
    adds_up=True,
)
ADD = Option("", "add", "NAME=FILE", "one more feature: a number a line for each hypothesis", parse_pairs, [], True)
