"""The `multimert combine` command, which votes among systems' outputs or trains and applies a combination."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace

from extractor.corpus.output_formats import format_sentences
from extractor.errors import InputError, counted
from extractor.io.outputs import check_outputs, write_text
from extractor.io.values import parse_number, split_list
from extractor.moses.merge_init import parse_sctype
from extractor.objective.objective import Objective
from extractor.objective.resolve import resolve_objective
from extractor.parallel.threads import Workers
from extractor.readers.list_options import parse_pairs
from extractor.readers.texts import read_references
from mert.cli.options import (
    OUTPUT_FORMAT,
    REFERENCE,
    SEED,
    SETTINGS,
    THREADS,
    CommandLine,
    Option,
    at_least,
    one_of,
    run_action,
    switch,
)
from mert.cli.reading import InputArguments, MetricArguments
from mert.cli.terminal import LOG
from mert.combination import drawing, local_voting
from mert.combination.model import CombinationModel, model_files
from mert.combination.outputs import Systems, in_order_of, read_systems, system_names
from mert.combination.standing import named_standing
from mert.combination.training import ITERATIONS, OPTIMISER, RULES, Trained, Training
from mert.optimize.registry import OPTIMISERS, parse_optimiser
from mert.reporting.figures import Figures
from mert.reporting.tables import as_text

USAGE = """\
usage: multimert combine vote SYSTEM_FILE...                         print their combination, without any training
       multimert combine train SYSTEM_FILE... -r REF -o MODEL_DIR    tune a combination of several systems' outputs
       multimert combine apply MODEL_DIR SYSTEM_FILE...              print the combined text
       multimert combine show MODEL_DIR SYSTEM_FILE... --line N      draw one sentence's network

Each has --help. Files hold raw text, plain or with keys, and a system goes by its file's name."""


class TrainArguments(MetricArguments):
    reference = REFERENCE
    output = Option("o", "output", "MODEL_DIR", "the folder for the model", str, None)
    sctype = Option("s", "sctype", "METRICS", "the objective, such as WER or BLEU:2,TER:1 (default: BLEU)", str, "BLEU")
    voting = Option(
        "",
        "voting",
        "FORM",
        "local voting: unigram, bigram or none (default: none)",
        one_of(*local_voting.FORMS, "none"),
        "none",
    )
    no_classes = switch("", "no-classes", "let local voting know only the most frequent words, and no classes of words")
    features = Option[list[str]](
        "", "features", "LABEL,...", "tune only these, such as Votes,Skips,LM (default: all)", split_list, []
    )
    optimizer = Option(
        "", "optimizer", "NAME", f"one of {', '.join(OPTIMISERS)} (default: {OPTIMISER})", parse_optimiser, OPTIMISER
    )
    iterations = Option(
        "",
        "iterations",
        "N",
        f"the most iterations of the tuning loop (default: {ITERATIONS})",
        at_least(2),
        ITERATIONS,
    )
    seed = SEED
    threads = THREADS


class ShowArguments(InputArguments):
    line = Option("", "line", "N", "the sentence's line, from 1 (default: 1)", at_least(1), 1)
    svg = Option("", "svg", "FILE", "write a picture, in place of the text", str, None)


WEIGHTS = Option[list[tuple[str, float]]](
    "",
    "weights",
    "NAME=WEIGHT,...",
    "how much these systems count beside the others' 1 (default: all alike, but near duplicates less)",
    lambda text: [(name, parse_number(weight)) for name, weight in parse_pairs(text)],
    [],
    adds_up=True,
)


class Arguments(InputArguments):
    """Holds the options of `apply`."""

    output_format = OUTPUT_FORMAT
    threads = THREADS


class VoteArguments(Arguments, MetricArguments):
    weights = WEIGHTS
    scconfig = replace(SETTINGS, help="settings such as normalize:nopunct; may be repeated")


def main(words: Sequence[str]) -> None:
    run_action(USAGE, {"vote": _vote, "train": _train, "apply": _apply, "show": _show}, words)


def _vote(words: Sequence[str]) -> None:
    summary = "Prints a combination of the systems' outputs that needs no references and no model."
    options = VoteArguments.parse("multimert combine vote", summary, words, "SYSTEM_FILE...")
    if len(options.operands) == 2:
        raise InputError("two inputs have no majority; add a third, or use `multimert combine train`, which takes two")
    paths = _in_fixed_order(options)
    systems = read_systems(paths, options.reading(), leader=options.operands[0])
    standing = named_standing(system_names(paths), systems.outputs, dict(options.weights))
    model = CombinationModel.vote(standing, options.settings(), ("encoding", "text_format"))
    _print_combination(model, systems, options)


def _in_fixed_order(options: CommandLine) -> list[str]:
    """Sorts the files, so that the order in which they were given decides no tie."""
    return [path for _, path in sorted(zip(system_names(options.operands), options.operands, strict=True))]


def _train(words: Sequence[str]) -> None:
    summary = "Tunes a combination of the systems' outputs. Metrics default to sacrebleu's settings."
    options = TrainArguments.parse("multimert combine train", summary, words, "SYSTEM_FILE...")
    if not options.reference or not options.output:
        raise InputError("give references with -r, and a folder for the model with -o")
    settings = options.settings()
    objective = resolve_objective(parse_sctype(options.sctype), settings, RULES)
    _check_folder(options.output, [*options.inputs, *objective.metric().files()])
    paths = _in_fixed_order(options)
    references = read_references(options.reference, options.reading())
    outputs = read_systems(paths, references.reading, references.keys).outputs
    form = None if options.voting == "none" else options.voting
    with Workers(options.threads) as workers:
        training = Training(
            objective,
            settings,
            workers,
            LOG,
            voting_form=form,
            optimiser=options.optimizer,
            max_runs=options.iterations,
            seed=options.seed,
            features=options.features,
            has_classes=not options.no_classes,
        )
        trained = training.run(system_names(paths), paths, outputs, references)
    trained.model.write(options.output)
    print(as_text(_score_table(objective, paths, trained)), end="")


def _score_table(objective: Objective, paths: Sequence[str], trained: Trained) -> list[list[str]]:
    rows = [*zip(paths, trained.of_systems, strict=True), ("combined", trained.combined)]
    if trained.held_out is not None:
        rows.append(("held out", trained.held_out))
    table = [["tuning set"], *([name] for name, _ in rows)]
    for position, member in enumerate(objective.members):
        figures = Figures([member])
        columns = objective.metric().columns_of(position)
        scores = [figures.of(totals[columns])[0] for _, totals in rows]
        cells = [member.label, *(figures.shown(0, score) for score in scores)]
        table = [[*row, cell] for row, cell in zip(table, cells, strict=True)]
    return table


def _check_folder(folder: str, inputs: Sequence[str]) -> None:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError("this is a file, and the model needs a folder", folder)
    for path in model_files(os.path.abspath(folder)):
        # Folders will be made as needed, so the first that is absent must be one that we can make.
        while not os.path.exists(os.path.dirname(path)):
            path = os.path.dirname(path)
        check_outputs([path], inputs)


def _apply(words: Sequence[str]) -> None:
    summary = "Prints the combination of the systems' outputs."
    operands = "MODEL_DIR SYSTEM_FILE..."
    options = Arguments.parse("multimert combine apply", summary, words, operands)
    model, systems = _model_and_outputs(options)
    _print_combination(model, systems, options)


def _print_combination(model: CombinationModel, systems: Systems, options: Arguments) -> None:
    with Workers(options.threads) as workers:
        texts = model.combine(systems.outputs, workers, LOG)
    format = options.output_format or systems.format
    sys.stdout.buffer.writelines(format_sentences(texts, systems.keys, format, LOG))


def _show(words: Sequence[str]) -> None:
    summary = "Draws the network in which a sentence's best path lies, and that path."
    options = ShowArguments.parse("multimert combine show", summary, words, "MODEL_DIR SYSTEM_FILE...")
    if options.svg:
        check_outputs([options.svg], [*options.inputs, *model_files(options.operands[0])])
    model, systems = _model_and_outputs(options)
    outputs = systems.outputs
    if options.line > len(outputs):
        cause = f"has {counted(len(outputs), 'line')}, so there is no line {options.line}"
        raise InputError(cause, options.operands[1])
    if model.fallback:
        raise InputError(f"this model takes the lines of {model.fallback}, and builds no network", options.operands[0])
    picture = drawing.Picture.of(model, outputs[options.line - 1])
    if options.svg:
        write_text(options.svg, picture.as_svg())
    else:
        print(picture.as_table(), end="")


def _model_and_outputs(options: InputArguments) -> tuple[CombinationModel, Systems]:
    folder, *paths = options.operands
    model = CombinationModel.read(folder)
    ordered = in_order_of(model.systems, paths, folder)
    return model, read_systems(ordered, options.reading(), leader=paths[0])
