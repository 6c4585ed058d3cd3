"""The `kbmira` command."""

from __future__ import annotations

from collections.abc import Sequence

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.io.values import parse_choice, parse_integer, parse_number
from mert.cli import pro_and_mira as learning
from mert.cli.options import Option, parse_arguments
from mert.cli.report import log, progress
from mert.optimize.base import Outcome, evaluate
from mert.optimize.mira import Mira
from mert.reporting.scores import describe_scores, format_score

SUMMARY = "Tunes dense and sparse weights by batch MIRA, on any metric."
OPTIONS = (
    *learning.OPTIONS,
    Option("o", "output-file", "FILE", "where to write the weights (standard output)"),
    Option("C", "cparam", "SIZE", f"the largest step ({Mira.step_cap})", parse_number, Mira.step_cap),
    Option("D", "decay", "SHARE", f"the background corpus' decay ({Mira.decay})", parse_number, Mira.decay),
    Option("J", "iters", "N", f"epochs ({Mira.epochs})", parse_integer, Mira.epochs),
    Option("", "no-shuffle", "", "take the sentences in order", default=False),
    Option("", "model-bg", "", "build the background corpus from the model's choices, not the hopes", default=False),
    Option("", "safe-hope", "", "limit the model score's say in the hope", default=False),
    Option("", "streaming", "", "the same as --no-shuffle; the pool is always in memory", default=False),
    Option("", "streaming-out", "", "print the current weights after each sentence", default=False),
    Option("", "verbose", "", "log each epoch's score", default=False),
    Option("t", "type", "nbest", "accepted; hypergraphs are not offered", lambda text: parse_choice(text, "nbest")),
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("kbmira", SUMMARY, OPTIONS, words)
    if options is None:
        return
    if options.cparam <= 0 or not 0 <= options.decay <= 1:
        raise InputError("-C must be above 0, and -D from 0 to 1")
    problem = learning.Problem.load(options, [options.output_file])
    pool, metric = problem.pool, problem.metric
    log(f"Start: {describe_scores(problem.objective, metric, evaluate(pool, metric, problem.start_vector).totals)}")

    with progress("Tuning", "epochs", options.iters) as advance:

        def on_epoch(updates: int, outcome: Outcome) -> None:
            advance(1)
            if options.verbose:
                log(f"{updates}/{pool.sentence_count} updates, score {format_score(outcome.score)}")

        best = Mira(
            problem.free,
            problem.seed,
            epochs=options.iters,
            step_cap=options.cparam,
            decay=options.decay,
            shuffle=not (options.no_shuffle or options.streaming),
            model_background=options.model_bg,
            safe_hope=options.safe_hope,
            on_epoch=on_epoch,
            on_sentence=_print_weights if options.streaming_out else None,
        ).optimise(pool, metric, [problem.start_vector])
    learning.write_results((options.output_file, problem.printed_weights(best)))
    problem.log_result(best)


def _print_weights(weights: Doubles) -> None:
    print(*(f"{column}:{weight:g}" for column, weight in enumerate(weights.tolist()) if weight))
