"""The options by which `multimert correlate` and `multimert learn` open people's judgments."""

from mert.cli.options import SETTINGS, THREADS, CommandLine, Option, repeatable, switch
from mert.cli.terminal import LOG
from mert.learn.judged_set import JudgedSet
from mert.learn.layouts import SetChoices, judged_sets

PAIRS_HELP = (
    "a pair of languages; may be repeated for a shared task's folder (default: all of it, or as the folder is named)"
)
SUBMITTED_HELP = "add the folder's own metrics whose names match, as in '*-src'; may be repeated (default: none)"
STANDARD = "(default: the task's standard)"


class SetArguments(CommandLine):
    """Holds the options that both commands have."""

    submitted = repeatable("", "submitted", "PATTERN", SUBMITTED_HELP)
    language = repeatable("l", "language", "en-de", PAIRS_HELP)
    scconfig = SETTINGS
    rankings = Option("", "rankings", "FILE", "WMT's five-way CSV for all sets, in place of their own", str, "")
    reference_name = Option(
        "", "reference-name", "NAME", f"a shared task's reference, such as refB {STANDARD}", str, ""
    )
    human = Option("", "human", "NAME", f"the kind of its people's scores, such as da-sqm {STANDARD}", str, "")
    keep_outliers = switch("", "keep-outliers", "also rank the systems that it left out as outliers")
    threads = THREADS

    def sets(self, min_gap: int = 1) -> list[JudgedSet]:
        choices = SetChoices(
            languages=self.language,
            rankings=self.rankings,
            min_gap=min_gap,
            reference=self.reference_name,
            human=self.human,
            keeps_outliers=self.keep_outliers,
        )
        return judged_sets(self.operands, self.scconfig, choices, LOG)
