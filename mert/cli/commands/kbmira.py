"""The `kbmira` command: batch MIRA (Cherry and Foster, 2012), with the options of Moses' program."""

from collections.abc import Sequence
from typing import NoReturn

from extractor.arrays import Doubles
from extractor.errors import InputError
from extractor.io.values import parse_integer, parse_number
from mert.cli.options import Option, switch
from mert.cli.stored_statistics import Learner, LearnerArguments, learner_search, write_results
from mert.moses.tuning import Search
from mert.optimize.mira import Mira


def _refuse_hypergraphs(_: str) -> NoReturn:
    raise InputError("hypergraph MIRA is not offered; tune on n-best lists, with --type nbest")


SUMMARY = "Tunes dense and sparse weights by batch MIRA, on any metric."


class Arguments(LearnerArguments):
    output_file = Option("o", "output-file", "FILE", "where to write the weights (default: standard output)", str, None)
    cparam = Option("C", "cparam", "SIZE", f"the largest step (default: {Mira.step_cap})", parse_number, Mira.step_cap)
    decay = Option(
        "D", "decay", "SHARE", f"the background corpus' decay (default: {Mira.decay})", parse_number, Mira.decay
    )
    iters = Option("J", "iters", "N", f"passes over the sentences (default: {Mira.epochs})", parse_integer, Mira.epochs)
    no_shuffle = switch("", "no-shuffle", "take the sentences in order")
    model_bg = switch("", "model-bg", "build the background corpus from the model's choices, not the hopes")
    safe_hope = switch("", "safe-hope", "limit how much the model score counts in choosing the hope")
    streaming = switch("", "streaming", "the same as --no-shuffle; the pool is always in memory")
    streaming_out = switch("", "streaming-out", "print the current weights after each sentence")
    verbose = switch("", "verbose", "log each epoch's score")
    type = Option(
        "t",
        "type",
        "nbest",
        "the kind of input; only n-best lists are offered",
        lambda text: text if text == "nbest" else _refuse_hypergraphs(text),
        None,
    )
    hgdir = Option("H", "hgdir", "DIR", "refused, as hypergraph MIRA is not offered", _refuse_hypergraphs, None)
    reference = Option(
        "R", "reference", "FILE", "refused, as hypergraph MIRA is not offered", _refuse_hypergraphs, None
    )
    hg_prune = Option("", "hg-prune", "N", "refused, as hypergraph MIRA is not offered", _refuse_hypergraphs, None)


def search_of(options: Arguments) -> Search:
    if options.cparam <= 0 or not 0 <= options.decay <= 1:
        raise InputError("-C must be above 0, and -D from 0 to 1")
    mira = Mira(
        epochs=options.iters,
        step_cap=options.cparam,
        decay=options.decay,
        shuffle=not (options.no_shuffle or options.streaming),
        model_background=options.model_bg,
        safe_hope=options.safe_hope,
        verbose=options.verbose,
        on_sentence=_print_weights if options.streaming_out else None,
    )
    return learner_search(mira, options)


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("kbmira", SUMMARY, words)
    learner = Learner(search_of(options), options, [options.output_file])
    write_results((options.output_file, learner.tuned_weights()))


def _print_weights(weights: Doubles) -> None:
    print(*(f"{column}:{weight:g}" for column, weight in enumerate(weights.tolist()) if weight))
