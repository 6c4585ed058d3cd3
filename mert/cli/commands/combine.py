"""`multimert combine`."""

import os
import sys
from collections.abc import Sequence

from extractor.errors import InputError, counted
from extractor.io.inputs import UTF8
from extractor.io.outputs import check_outputs, write_text
from extractor.io.values import parse_encoding
from extractor.metrics.setting import LANGUAGE
from extractor.moses.merge_init import parse_sctype
from extractor.native.workers import Workers
from extractor.objective.resolve import TUNING, resolve_objective
from extractor.readers.text_files import read_references
from extractor.text.keys import Keys
from extractor.text.output_formats import format_sentences
from mert.cli.options import (
    OUTPUT_FORMAT,
    REFERENCE,
    SEED,
    SETTINGS,
    TEXT_FORMAT,
    THREADS,
    Arguments,
    Option,
    at_least,
    one_of,
    parse_arguments,
    run_action,
)
from mert.cli.terminal import LOG
from mert.combination import drawing, voting
from mert.combination.model import CombinationModel, model_files
from mert.combination.outputs import in_order_of, read_outputs
from mert.combination.training import Training
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.registry import OPTIMISERS, parse_optimiser
from mert.reporting.tables import as_text

USAGE = """\
usage: multimert combine train SYSTEM_FILE... -r REF -o MODEL_DIR    tune a combination of several systems' outputs
       multimert combine apply MODEL_DIR SYSTEM_FILE...              print the combined text
       multimert combine show MODEL_DIR SYSTEM_FILE... --line N      draw one sentence's network

Each has --help. Files hold raw text, plain or with keys, and a system goes by its file's name."""
ENCODING = Option("", "encoding", "NAME", "of the systems' files (utf-8)", parse_encoding, UTF8)
TRAIN_OPTIONS = (
    REFERENCE,
    TEXT_FORMAT,
    Option("o", "output", "MODEL_DIR", "the folder for the model"),
    Option("s", "sctype", "METRICS", "the objective, such as WER or BLEU:2,TER:1 (BLEU)", default="BLEU"),
    SETTINGS,
    Option("", "voting", "FORM", "local voting: unigram, bigram or none (none)", one_of(*voting.FORMS, "none"), "none"),
    Option("", "optimizer", "NAME", f"{', '.join(OPTIMISERS)} (mira)", parse_optimiser, "mira"),
    Option("", "iterations", "N", "of the tuning loop, at most (5)", at_least(2), 5),
    SEED,
    THREADS,
)
SHOW_OPTIONS = (
    Option("", "line", "N", "the sentence's line, from 1 (1)", at_least(1), 1),
    Option("", "svg", "FILE", "write a picture, in place of the text"),
    ENCODING,
    TEXT_FORMAT,
)


def main(words: Sequence[str]) -> None:
    run_action(USAGE, {"train": _train, "apply": _apply, "show": _show}, words)


def _train(words: Sequence[str]) -> None:
    summary = "Tunes a combination of the systems' outputs. Metrics default to sacrebleu's settings."
    options = parse_arguments("multimert combine train", summary, TRAIN_OPTIONS, words, "SYSTEM_FILE...")
    if not options.reference or not options.output:
        raise InputError("give references with -r, and a folder for the model with -o")
    settings, rules = options.scconfig + options.text_format, TUNING._replace(run_keys=(*TUNING.run_keys, "lang"))
    objective = resolve_objective(parse_sctype(options.sctype), settings, rules)
    _check_folder(options.output, [*options.inputs, *objective.metric().files()])
    paths = sorted(options.operands, key=os.path.basename)  # so that their order changes nothing
    references = read_references(options.reference, settings.reading())
    _, outputs = read_outputs(paths, settings.reading(), references.keys)
    form, smoothing = None if options.voting == "none" else options.voting, Smoothing(*settings.smoothing)
    with Workers(options.threads) as workers:
        how = settings.value_of("lang", LANGUAGE), form, options.optimizer, smoothing, options.seed, options.iterations
        model, scores = Training(objective, *how, workers, LOG).run(paths, outputs, references, settings)
    model.write(options.output)
    print(as_text(scores), end="")


def _check_folder(folder: str, inputs: Sequence[str]) -> None:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError("this is a file, and the model needs a folder", folder)
    for path in model_files(os.path.abspath(folder)):
        while not os.path.exists(os.path.dirname(path)):
            path = os.path.dirname(path)
        check_outputs([path], inputs)


def _apply(words: Sequence[str]) -> None:
    summary, operands = "Prints the combination of the systems' outputs.", "MODEL_DIR SYSTEM_FILE..."
    options = parse_arguments(
        "multimert combine apply", summary, [ENCODING, TEXT_FORMAT, OUTPUT_FORMAT, THREADS], words, operands
    )
    model, keys, outputs = _model_and_outputs(options)
    with Workers(options.threads) as workers:
        texts = [text.encode() for text in model.combine(outputs, workers, LOG)]
    sys.stdout.buffer.writelines(format_sentences(texts, keys, options.output_format))


def _show(words: Sequence[str]) -> None:
    summary = "Draws the network in which a sentence's best path lies, and that path."
    options = parse_arguments("multimert combine show", summary, SHOW_OPTIONS, words, "MODEL_DIR SYSTEM_FILE...")
    check_outputs([options.svg] if options.svg else [], [*options.inputs, *model_files(options.operands[0])])
    model, _, outputs = _model_and_outputs(options)
    if options.line > len(outputs):
        cause = f"has {counted(len(outputs), 'line')}, so there is no line {options.line}"
        raise InputError(cause, options.operands[1])
    sentence = model.combiner.sentence(outputs[options.line - 1])
    best, networks = model.combiner.best(sentence, model.weights), sentence.networks
    slots = list(drawing.slots_of(networks, best.arcs[0], model.systems))
    primary = model.systems[networks.arc_primaries[best.arcs[0][0]]]
    if options.svg:
        write_text(options.svg, drawing.as_svg(slots, primary, best.texts[0]))
    else:
        print(drawing.as_table(slots, primary, best.texts[0]), end="")


def _model_and_outputs(options: Arguments) -> tuple[CombinationModel, Keys, list[tuple[str, ...]]]:
    folder, *paths = options.operands
    model, reading = CombinationModel.read(folder), options.text_format.reading()._replace(encoding=options.encoding)
    return model, *read_outputs(in_order_of(model.systems, paths, folder), reading)
