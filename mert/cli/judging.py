"""What `multimert score` and `multimert compare` share: their options, and how they read them."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace

from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.moses.merge_init import parse_sctype
from extractor.objective.resolve import SCORING, resolve_objectives
from extractor.readers.columns import DOCUMENT, GROUP
from extractor.readers.labels import read_labels
from extractor.readers.texts import read_references
from mert.cli.options import REFERENCE, SEED, THREADS, Option, repeatable, split_paths
from mert.cli.reading import DOCUMENTS, MetricArguments
from mert.cli.systems import System, systems_of
from mert.reporting.columns import Screen
from mert.reporting.figures import Figures
from mert.reporting.groups import Grouping


def metrics_option(default: str) -> Option[list[str]]:
    """Returns the option that names the metrics, each of which gets a result of its own."""
    help = f"the metrics, such as WER,CER; may be repeated (default: {default})"
    return replace(repeatable("s", "sctype", "METRICS", help), default=[default])


def screen_of_output() -> Screen:
    """Returns the width of the terminal on standard output, and whether to use colour. A pipe gets the defaults."""
    if not sys.stdout.isatty():
        return Screen()
    has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Screen(os.get_terminal_size(sys.stdout.fileno()).columns or Screen().width, has_colour)


class JudgingArguments(MetricArguments):
    """Holds the options that both commands have."""

    sctype = metrics_option("BLEU")
    reference = REFERENCE
    by = Option(
        "",
        "by",
        "FILE",
        "add a result for each group that this file or column names, and their mean (default: none)",
        str,
        None,
    )
    documents = DOCUMENTS
    seed = SEED
    threads = THREADS

    def systems(self) -> list[System]:
        """Returns the systems that the operands name."""
        return systems_of(self.operands)

    def figures(self) -> Figures:
        """Returns the figures of the metrics that the options name."""
        objectives = resolve_objectives(list(map(parse_sctype, self.sctype)), self.settings(), SCORING)
        return Figures((member for objective in objectives for member in objective.members), half_gap=False)

    def references(self, figures: Figures, outputs: Sequence[str]) -> References:
        """Reads the references. For metrics that need none, the first output tells what the sentences are."""
        if not self.reference and figures.metric.styles():
            raise InputError("give references with -r")
        return read_references(self.reference or outputs[:1], self.reading())

    def grouping(self, references: References, sentence_count: int) -> Grouping:
        """Reads the groups and the documents."""
        inputs = [*self.reference, *(path for system in self.systems() for path in split_paths(system.files))]

        def labels(name: str | None, role: str) -> list[str]:
            return read_labels(name, role, references.keys, references.reading, sentence_count, inputs) if name else []

        return Grouping(labels(self.by, GROUP), labels(self.documents, DOCUMENT))
