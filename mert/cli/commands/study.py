"""The `multimert study` command, which compares objectives and optimisers over several seeds."""

import os
from collections.abc import Sequence

from extractor.errors import InputError
from extractor.parallel.clusters import open_cluster
from extractor.parallel.threads import Workers
from mert.cli.options import THREADS, CommandLine, Option, at_least
from mert.cli.reading import LANGUAGE
from mert.cli.terminal import LOG
from mert.reporting.tables import as_text
from mert.study import summaries
from mert.study.files import can_plot, check_folder, write_results
from mert.study.migrations import stored_schedule
from mert.study.report import NO_PLOTS
from mert.study.results import run_study
from mert.study.spec import as_key, read_study

SUMMARY = "Tunes each objective with each optimiser and seed, scores the test sets, and reports what differs."
SPELLING = as_key  # a study's file has what other commands take as options


class Arguments(CommandLine):
    output = Option(
        "o", "output", "DIR", "the folder for the results; finished tuning runs in it are not repeated", str, None
    )
    jobs = Option(
        "j", "jobs", "N", "make this many tuning runs at once, sharing the threads (default: 1)", at_least(1), 1
    )
    scheduler = Option(
        "", "scheduler", "ADDRESS", "make the tuning runs on this Dask cluster, each on one thread", str, None
    )
    language = LANGUAGE
    threads = THREADS


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("multimert study", SUMMARY, words, "STUDY.toml")
    if not options.output:
        raise InputError("give a folder with -o")
    study = read_study(options.operands[0], stored_schedule(options.output), options.language)
    threads = 1 if options.scheduler else max(options.threads // options.jobs, 1)
    with open_cluster(options.jobs, options.scheduler, LOG) as cluster, Workers(options.threads) as workers:
        check_folder(options.output, study, options.operands[0])
        results = run_study(study, options.output, cluster, workers, threads, LOG)
        write_results(results, options.output)
    print(as_text(summaries.papers_table(results), labels=2) + summaries.legend(results))
    if results.wishes:
        print("\n" + as_text(summaries.point_rows(results, results.wishes), labels=2), end="")
    message = f"Wrote {os.path.join(options.output, 'report.html')}"
    LOG.say(message if can_plot() else f"{message}. {NO_PLOTS}")
