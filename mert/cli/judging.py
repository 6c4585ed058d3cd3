"""What `multimert score` and `multimert compare` share: their options, and how they read them."""

from collections.abc import Sequence

from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.moses.merge_init import parse_sctype
from extractor.objective.resolve import SCORING, resolve_objectives
from extractor.readers.labels import read_labels
from extractor.readers.names import DOCUMENT, GROUP
from extractor.readers.texts import read_references
from mert.cli.options import REFERENCE, SETTINGS, Arguments, Option
from mert.cli.reading import COLUMNS, DOCUMENTS, ENCODING, LANGUAGE, TEXT_FORMAT, reading_of, settings_of
from mert.reporting.figures import Figures
from mert.reporting.groups import Grouping

BY = Option("", "by", "FILE", "add a result for each group that this file names, and their mean (default: none)")
SHARED_OPTIONS = (REFERENCE, LANGUAGE, SETTINGS, BY, DOCUMENTS, TEXT_FORMAT, COLUMNS, ENCODING)


def metrics_option(default: str) -> Option:
    """Returns the option that names the metrics, each of which gets a result of its own."""
    help = f"the metrics, such as WER,CER; may be repeated (default: {default})"
    return Option("s", "sctype", "METRICS", help, lambda text: [text], adds_up=True)


def figures_of(options: Arguments, default: str) -> Figures:
    """Returns the figures of the metrics that the options name."""
    metrics = list(map(parse_sctype, options.sctype or [default]))
    objectives = resolve_objectives(metrics, settings_of(options), SCORING)
    return Figures((member for objective in objectives for member in objective.members), half_gap=False)


def references_of(options: Arguments, figures: Figures, outputs: Sequence[str]) -> References:
    """Reads the references. For metrics that need none, the first output tells what the sentences are."""
    if not options.reference and figures.metric.styles():
        raise InputError("give references with -r")
    return read_references(options.reference or outputs[:1], reading_of(options))


def grouping_of(options: Arguments, references: References, sentence_count: int) -> Grouping:
    """Reads the groups and the documents."""

    def labels(path: str | None, role: str) -> list[str]:
        return read_labels(path, role, references.keys, references.reading, sentence_count) if path else []

    return Grouping(labels(options.by, GROUP), labels(options.documents, DOCUMENT))
