"""`multimert combine`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

import numpy as np

from extractor.errors import InputError, counted
from extractor.extras import require
from extractor.io.inputs import UTF8
from extractor.io.outputs import check_outputs, write_text
from extractor.io.values import parse_choice, parse_integer
from extractor.moses.loading import objective_named
from extractor.native.workers import Workers
from extractor.objective.resolve import Config, parse_encoding
from extractor.readers.text_files import fitted, read_references
from extractor.scoring import Scorer
from extractor.text.references import References
from mert import __version__
from mert.cli.options import SCCONFIG, THREADS, Arguments, Option, parse_arguments, run_action
from mert.cli.raw_text import REFERENCE
from mert.cli.report import log, log_cautions, progress
from mert.combination import drawing, voting
from mert.combination.model import RECORD, CombinationModel
from mert.combination.outputs import in_order_of, read_outputs, system_names
from mert.combination.training import Training
from mert.optimize.registry import OPTIMISERS
from mert.reporting.figures import Figures
from mert.reporting.tables import as_text

USAGE = """\
usage: multimert combine train SYSTEM_FILE... -r REF -o MODEL_DIR    tune a combination of several systems' outputs
       multimert combine apply MODEL_DIR SYSTEM_FILE...              print the combined text
       multimert combine show MODEL_DIR SYSTEM_FILE... --line N      draw one sentence's network

Each has --help. Files hold raw text, one sentence a line, and a system goes by its file's name."""
NO_VOTING = "none"
FEW_SENTENCES = 500
ENCODING = Option("", "encoding", "NAME", "of the systems' files (utf-8)", parse_encoding, UTF8)
TRAIN_OPTIONS = (
    REFERENCE,
    Option("o", "output", "MODEL_DIR", "the folder for the model"),
    Option("s", "sctype", "METRICS", "the objective, such as WER or BLEU:2,TER:1 (BLEU)", default="BLEU"),
    SCCONFIG,
    Option(
        "",
        "voting",
        "FORM",
        f"local voting: {', '.join(voting.FORMS)} or none (none)",
        lambda text: parse_choice(text, *voting.FORMS, NO_VOTING),
        NO_VOTING,
    ),
    Option("", "optimizer", "NAME", f"{', '.join(OPTIMISERS)} (mira)", lambda t: parse_choice(t, *OPTIMISERS), "mira"),
    Option("", "iterations", "N", "of the tuning loop, at most (5)", lambda text: parse_integer(text, least=2), 5),
    Option("", "seed", "N", "the random seed (1)", lambda text: parse_integer(text, least=None), 1),
    THREADS,
)
SHOW_OPTIONS = (
    Option("", "line", "N", "the sentence's line, from 1 (1)", lambda text: parse_integer(text, least=1), 1),
    Option("", "svg", "FILE", "write a picture, in place of the text"),
    ENCODING,
)


def main(words: Sequence[str]) -> None:
    run_action(USAGE, {"train": _train, "apply": _apply, "show": _show}, words)


def _train(words: Sequence[str]) -> None:
    summary = "Tunes a combination of the systems' outputs. Metrics default to sacrebleu's settings."
    options = parse_arguments("multimert combine train", summary, TRAIN_OPTIONS, words, "SYSTEM_FILE...")
    if options is None:
        return
    if not options.reference or not options.output:
        raise InputError("give references with -r, and a folder for the model with -o")
    _check_folder(options.output)
    config = Config(options.scconfig, raw_text=True)
    objective = objective_named(options.sctype, config)
    config.check_members(objective)
    if config.metric(objective).fields():
        raise InputError("EXTERNAL has no scores for sentences that are yet to be combined")
    log_cautions(config, objective)
    form = None if options.voting == NO_VOTING else options.voting
    if form:
        require("learn", "local voting")
    paths = sorted(options.operands, key=os.path.basename)  # so that their order changes nothing
    systems, outputs = system_names(paths), read_outputs(paths, config.encoding)
    references = read_references(options.reference, config.encoding)
    table = _Table(Figures(objective.members, config, half_gap=False), references, options.threads)
    for path, lines in zip(paths, zip(*outputs, strict=True), strict=True):
        table.add(path, lines)
    outputs = outputs[: references.available]  # the rest is blank, or the table would have refused it

    if len(outputs) < FEW_SENTENCES:
        log(f"With under {FEW_SENTENCES} tuning sentences, the weights may suit only them: compare on other text")
    training = Training(
        objective, config, form, options.optimizer, options.seed, options.iterations, options.threads, log
    )
    combiner, weights = training.train(outputs, references.by_sentence()[: len(outputs)])
    record = {"multimert": __version__, "objective": str(objective), "optimizer": options.optimizer}
    record |= {"signature": " ".join(config.signatures(objective)), "seed": options.seed}
    model = CombinationModel(systems, combiner, weights, record)
    model.write(options.output)
    table.add("combined", _combined(model, outputs, options.threads))
    print(as_text(table.rows), end="")


class _Table:
    """Scores on the tuning set."""

    def __init__(self, figures: Figures, references: References, threads: int) -> None:
        self._figures, self._references, self._threads = figures, references, threads
        self.rows = [["tuning set", *self._figures.names]]

    def add(self, name: str, lines: Sequence[str]) -> None:
        with Workers(self._threads) as workers:
            batches = fitted(name, [line.encode() for line in lines], self._references)
            statistics = Scorer(self._figures.metric, self._references, workers).by_sentence(batches)
        values = self._figures.of(statistics.sum(axis=0, dtype=np.float64))
        self.rows.append([name, *(self._figures.shown(column, value) for column, value in enumerate(values))])


def _check_folder(folder: str) -> None:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError("this is a file, and the model needs a folder", folder)
    nearest = os.path.join(os.path.abspath(folder), RECORD)
    while not os.path.exists(os.path.dirname(nearest)):
        nearest = os.path.dirname(nearest)
    check_outputs([nearest])


def _apply(words: Sequence[str]) -> None:
    summary = "Prints the combination of the systems' outputs."
    options = parse_arguments(
        "multimert combine apply", summary, [ENCODING, THREADS], words, "MODEL_DIR SYSTEM_FILE..."
    )
    if options is not None:
        texts = _combined(*_model_and_outputs(options), options.threads)
        sys.stdout.buffer.writelines(f"{text}\n".encode() for text in texts)


def _show(words: Sequence[str]) -> None:
    summary = "Draws the network in which a sentence's best path lies, and that path."
    options = parse_arguments("multimert combine show", summary, SHOW_OPTIONS, words, "MODEL_DIR SYSTEM_FILE...")
    if options is None:
        return
    check_outputs([options.svg] if options.svg else [], options.operands)
    model, outputs = _model_and_outputs(options)
    if options.line > len(outputs):
        raise InputError(
            f"has {counted(len(outputs), 'line')}, so there is no line {options.line}", options.operands[1]
        )
    sentence = model.combiner.sentence(outputs[options.line - 1])
    best, networks = model.combiner.best(sentence, model.weights), sentence.networks
    slots = list(drawing.slots_of(networks, best.arcs[0], model.systems))
    primary = model.systems[networks.arc_primaries[best.arcs[0][0]]]
    if options.svg:
        write_text(options.svg, drawing.as_svg(slots, primary, best.texts[0]))
    else:
        print(drawing.as_table(slots, primary, best.texts[0]), end="")


def _model_and_outputs(options: Arguments) -> tuple[CombinationModel, list[tuple[str, ...]]]:
    folder, *paths = options.operands
    model = CombinationModel.read(folder)
    return model, read_outputs(in_order_of(model.systems, paths, folder), options.encoding)


def _combined(model: CombinationModel, outputs: Sequence[Sequence[str]], threads: int) -> list[str]:
    texts = []
    with Workers(threads) as workers, progress("Combining", "sentences", len(outputs)) as advance:
        for paths in model.combiner.decode(outputs, model.weights, 1, workers):
            texts.append(paths.texts[0])
            advance(1)
    return texts
