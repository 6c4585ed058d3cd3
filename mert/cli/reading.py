"""The options by which `multimert` subcommands read their inputs."""

from extractor.io.inputs import UTF8
from extractor.io.values import parse_encoding
from extractor.objective.words import Settings
from extractor.readers.list_options import parse_pairs
from extractor.readers.names import checked_columns
from extractor.text.reading import TEXT_FORMATS, Reading
from mert.cli.options import Arguments, Option
from mert.cli.terminal import LOG

TEXT_FORMAT = Option(
    "",
    "text-format",
    "NAME[+NAME]",
    f"format of the references and outputs, or of each: {', '.join(TEXT_FORMATS)} (default: detected)",
    lambda text: Settings.parse(f"text_format:{text.replace(',', '+')}"),
    Settings(),
)
COLUMNS = Option(
    "",
    "columns",
    "id=A,text=B,...",
    "names of the tables' columns for id, text, reference and source (default: the usual names)",
    parse_pairs,
    [],
    adds_up=True,
)
ENCODING = Option("", "encoding", "NAME", "encoding of the input files (default: utf-8)", parse_encoding, UTF8)
LANGUAGE = Option(
    "l",
    "language",
    "en-zh",
    "the pair of languages or the target's, which picks tokenisers as in sacrebleu and sets `lang` (default: none)",
    lambda text: Settings().with_language(text),
    Settings(),
)
DOCUMENTS = Option(
    "",
    "documents",
    "FILE",
    "each sentence's document, so that intervals, tests and folds draw whole documents (default: none)",
    is_input=True,
)


def settings_of(options: Arguments) -> Settings:
    """Returns the settings of `--scconfig`, and those that the command's other options stand for."""
    encoding = Settings.implied(encoding=options.encoding) if hasattr(options, "encoding") else Settings()
    scconfig = getattr(options, "scconfig", Settings())
    settings: Settings = encoding + options.language + scconfig + options.text_format
    return settings


def reading_of(options: Arguments) -> Reading:
    """Returns how the command reads its inputs."""
    return settings_of(options).reading()._replace(columns=checked_columns(options.columns), log=LOG)
