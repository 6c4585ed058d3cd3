"""The options by which `multimert` subcommands read their inputs."""

from extractor.io.inputs import UTF8
from extractor.io.values import parse_encoding
from extractor.objective.words import Settings
from extractor.readers.columns import checked_columns
from extractor.readers.list_options import parse_pairs
from extractor.text.reading import TEXT_FORMATS, Reading
from mert.cli.options import SETTINGS, CommandLine, Option
from mert.cli.terminal import LOG

TEXT_FORMAT = Option(
    "",
    "text-format",
    "NAME[+NAME]",
    f"format of the references and outputs, or of each: {', '.join(TEXT_FORMATS)} (default: detected)",
    lambda text: Settings.parse(f"text_format:{text.replace(',', '+')}"),
    Settings(),
)
COLUMNS = Option[list[tuple[str, str]]](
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
    "a file or column with each sentence's document; intervals, tests and folds draw whole ones (default: none)",
    str,
    None,
    is_input=True,
)


class InputArguments(CommandLine):
    """Holds the options by which a subcommand reads its inputs."""

    language = LANGUAGE
    text_format = TEXT_FORMAT
    columns = COLUMNS
    encoding = ENCODING

    def settings(self) -> Settings:
        """Returns the settings that the options stand for."""
        # A later setting overrides an earlier one, so `-c` wins over what `-l` implies.
        return Settings.implied(encoding=self.encoding) + self.language + self._typed_settings() + self.text_format

    def reading(self) -> Reading:
        """Returns how the command reads its inputs."""
        return self.settings().reading()._replace(columns=checked_columns(self.columns), log=LOG)

    def _typed_settings(self) -> Settings:
        return Settings()


class MetricArguments(InputArguments):
    """Holds the options of a subcommand that also takes settings for its metrics."""

    scconfig = SETTINGS

    def _typed_settings(self) -> Settings:
        return self.scconfig
