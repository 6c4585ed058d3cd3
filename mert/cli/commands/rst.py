"""The `multimert rst` command, which runs, trains and scores the discourse parser."""

from collections.abc import Sequence
from pathlib import Path

from extractor.extras import require
from extractor.io.outputs import check_outputs, write_text
from extractor.metrics.discourse.analyses import Analyser
from extractor.metrics.discourse.comparing import parsable_lines
from extractor.metrics.discourse.parser import SHIPPED, Parser
from extractor.metrics.discourse.syntax import pipeline_version
from extractor.metrics.discourse.trees import brackets_of
from extractor.readers.texts import read_translations
from mert import __version__
from mert.cli.options import CommandLine, Option, one_of, run_action
from mert.cli.reading import ENCODING
from mert.learn.rst import gum
from mert.learn.rst.training import examples_of, f1_scores, train
from mert.reporting.tables import as_text

USAGE = """\
usage: multimert rst parse FILE...            print each line's discourse tree
       multimert rst train GUM_DIR -o FILE    train the parser, and score it on the dev documents
       multimert rst score GUM_DIR            score a parser on the test documents

Each has --help. The text is English."""
PARSER = Option("", "parser", "FILE", "a parser from `multimert rst train` (default: ours)", str, SHIPPED)


class Arguments(CommandLine):
    """Holds the options of `parse`."""

    parser = PARSER
    encoding = ENCODING


class TrainArguments(CommandLine):
    output = Option("o", "output", "FILE", "where to write the parser (default: rst.json.gz)", str, "rst.json.gz")


class ScoreArguments(CommandLine):
    parser = PARSER
    split = Option("", "split", "NAME", "dev or test (default: test)", one_of("dev", "test"), "test")


def main(words: Sequence[str]) -> None:
    run_action(USAGE, {"parse": _parse, "train": _train, "score": _score}, words)


def _parse(words: Sequence[str]) -> None:
    summary = "Prints a tree for each line."
    options = Arguments.parse("multimert rst parse", summary, words, "FILE...")
    batches = [batch for path in options.operands for batch in read_translations(path, None, options.encoding)]
    analyser = Analyser(options.parser)
    for lines in [parsable_lines(batch, batch.text) for batch in batches]:
        analyses = analyser.analyse(lines)
        print("\n".join(brackets_of(analyses[line].tree) for line in lines))


def _train(words: Sequence[str]) -> None:
    options = TrainArguments.parse("multimert rst train", "Trains the discourse parser.", words, "GUM_DIR")
    folder = options.operands[0]
    corpus = Path(folder)
    check_outputs([options.output], map(str, [corpus / "splits.md", *corpus.glob("*/GUM_*")]))
    require("learn", "training")
    account = {"multimert": __version__, "syntax": pipeline_version(), "credit": gum.CREDIT, "licence": gum.LICENCE}
    training = gum.read_split(folder, "train")
    held_out = gum.read_split(folder, "dev")
    parser = train(examples_of(training), account)
    write_text(options.output, parser.to_json())
    _print_scores("dev", f1_scores(parser, examples_of(held_out)))


def _score(words: Sequence[str]) -> None:
    options = ScoreArguments.parse("multimert rst score", "Scores a discourse parser.", words, "GUM_DIR")
    pipeline_version()  # refuses at once if spaCy or its model is missing
    parser = Parser.read(options.parser)
    trees = gum.read_split(options.operands[0], options.split)
    _print_scores(options.split, f1_scores(parser, examples_of(trees)))


def _print_scores(split: str, scores: dict[str, float]) -> None:
    cells = [f"{score:.1f}" for score in scores.values()]
    print(as_text([["F1", *scores], [split, *cells]]), end="")
