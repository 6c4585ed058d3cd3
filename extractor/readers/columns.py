"""The one table of the names that columns have, and the one rule that finds a role's column by it."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from extractor.corpus.table import INDEX_COLUMN, Table
from extractor.errors import InputError, Mention
from extractor.io.values import parse_choice
from extractor.readers.cells import holds_words

IsKnown = Callable[[str], bool]  # tells a header, or a record, by a column's name

# The roles whose columns a user may name
ROLES = ID, TEXT, REFERENCE, SOURCE, GROUP, DOCUMENT = "id", "text", "reference", "source", "group", "document"

_UTTERANCE = "key|utt|utt_?id|utterance_?id"
_SENTENCE = "sent_?id|sentence_?id|seg_?id|segment_?id|request_id|custom_id"  # the last two are vLLM's and OpenAI's
_FILE = "audio_filepath|path|file|file_?name"  # a recording names its utterance, as in NeMo's manifests
_HYPOTHESIS = "hypothesis|hyp|mt|prediction|translation"
_ANY_TEXT = "text|transcript|transcription|sentence"
_REFERENCE = r"ref(erence)?s?_?\d*"  # ref, references, ref0 or reference_1
_TARGET = "target|tgt|gold"

# For each role, patterns of names in order of precedence. Two columns that fit the same pattern are a refusal.
# In a list, a row is a candidate, and `text` may be either that or its source.
NAMES_IN_LISTS = {
    ID: ("id", f"{_UTTERANCE}|{_SENTENCE}|{_FILE}"),
    TEXT: (f"{_HYPOTHESIS}|{_ANY_TEXT}|pred_text|output",),
    REFERENCE: (_REFERENCE, _TARGET),
    SOURCE: (),
}
# In references, outputs and sources, a row is a sentence. NeMo's `text` is the reference beside `pred_text`, and
# Sockeye's is the source beside `translation`.
NAMES_IN_TEXTS = {
    ID: ("id", _UTTERANCE),
    TEXT: ("pred_text.*", _HYPOTHESIS, f"{_ANY_TEXT}|output"),
    REFERENCE: (_REFERENCE, _TARGET, "translation", _ANY_TEXT),
    SOURCE: ("source|src", _ANY_TEXT),
}
NAMES_OF_LABELS = {GROUP: ("group", "domain", "genre"), DOCUMENT: ("document", "document_id", "doc", "doc_id", "docid")}
# People's judgments: pairs of systems, systems' scores, and WMT's five-way rankings
NAMES_IN_PAIRS = ("seg", "better", "worse")
NAMES_IN_SYSTEM_SCORES = ("system", "score")
NAMES_IN_RANKINGS = ("srcIndex", "system1Id", "system1rank", "system2Id", "system2rank")
KEYS_IF_DISTINCT = (_FILE, f"{_SENTENCE}|.*_id")  # for sentences; `speaker_id` is no key, as it repeats
# A sentence's field that holds its candidates: NeMo's `beams`, OpenAI's `choices`, vLLM's `outputs`, and the like
CANDIDATE_LISTS = "alternatives|beams|candidates|choices|hypotheses|hyps|n_?best|outputs|samples"
# Saved row numbers, and vLLM's bookkeeping. They are features only if the user names them.
NO_FEATURES = re.compile(
    r"""
    | index | level_0           # a column without a name, or from reset_index()
    | unnamed:_\d+(\.\d+)?      # an index that pandas saved and read back, once or more often
    | __index_level_\d+__       # an index in Parquet
    | token_ids(_\d+)? | stop_reason
    """,
    re.VERBOSE,
)

_ANY_NAME = re.compile("|".join(chain(KEYS_IF_DISTINCT, *NAMES_IN_LISTS.values(), *NAMES_IN_TEXTS.values())))


def plain_name(name: str) -> str:
    """Returns the name without regard to case, spaces or hyphens: `utt_id` for `Utt ID`."""
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


def known_names(names: Iterable[str] = (), usual: bool = True) -> IsKnown:
    """Returns a test of whether a column has one of these names or, with `usual`, one that keys or texts have."""
    plain_names = set(map(plain_name, names))
    return lambda name: plain_name(name) in plain_names or (usual and bool(_ANY_NAME.fullmatch(plain_name(name))))


def matching(names: Iterable[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, plain_name(name))]


def named_column(table: Table, name: str | None) -> str | None:
    """Returns the table's spelling of a column that the user named, if it has that column."""
    if name is None:
        return None
    spellings = matching(table.columns, re.escape(plain_name(name)))
    return spellings[0] if spellings else None


def required_column(table: Table, role: str, name: str) -> str:
    """Returns the table's spelling of the column that the user named for a role, and refuses a table without it."""
    spelling = named_column(table, name)
    if not spelling:
        raise no_column(table, role, name)
    return spelling


def has_sockeyes_columns(table: Table) -> bool:
    """Returns whether the table is laid out as Sockeye's output, whose `sentence_id` only counts its input's lines."""
    return "sentence_id" in table.columns and "translation" in table.columns


def index_of_names(table: Table) -> list[str]:
    """Returns the column of a data frame's index, if that holds names and so does not just count the rows."""
    return [INDEX_COLUMN] if INDEX_COLUMN in table.columns and holds_words(table, INDEX_COLUMN) else []


def find_columns(table: Table, role: str, patterns: Sequence[str], fits: Callable[[str], bool]) -> list[str]:
    """Returns the column for a role, or none. Only references may have several, if they are numbered.

    Args:
        patterns: The patterns of the role's names, in order of precedence.
        fits: Tells by a column's content whether it could have the role.
    """
    for pattern in patterns:
        names = list(filter(fits, matching(table.columns, pattern)))
        are_numbered_references = role == REFERENCE and all(name[-1].isdecimal() for name in names)
        if len(names) > 1 and not are_numbered_references:
            error = table.refusal(0, f"either {names[0]} or {names[1]} may be the {role}")
            raise error.advising("say which with ", Mention("columns", f"{role}=NAME"))
        if names:
            return names
    return []


def find_text_columns(table: Table, role: str, patterns: Sequence[str]) -> list[str]:
    """Returns a role's column of text. One of numbers, or an empty one, counts only if its pattern fits no other.

    An empty output is still the output, so that it is never passed over for the reference beside it.
    """
    for pattern in patterns:
        names = find_columns(table, role, [pattern], lambda name: holds_words(table, name))
        if not names and (role == TEXT or pattern == patterns[-1]):
            names = find_columns(table, role, [pattern], lambda _: True)
        if names:
            return names
    return []


def no_column(table: Table, role: str, name: str | None) -> InputError:
    """Returns the error for a table that has no column for the role, or not the one that the user named."""
    cause = f"there is no column {name}" if name else f"no column is known to be the {role}"
    present = ", ".join(table.free_names())[:300] or "none"
    return table.refusal(0, f"{cause}, among {present}").advising("name it with ", Mention("columns", f"{role}=NAME"))


def checked_columns(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Returns the user's name for each role's column."""
    named: dict[str, str] = {}
    for role, name in pairs:
        if named.setdefault(parse_choice(role, *ROLES), str(name)) != str(name):
            raise InputError((Mention("columns"), f" names two columns as the {role}, and takes only one"))
    return named
