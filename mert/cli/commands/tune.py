"""The `multimert tune` command, which tunes a reranker's weights on n-best lists."""

import os
from collections.abc import Sequence

from extractor.io.outputs import check_outputs, write_text
from extractor.io.values import parse_float32, parse_integer, split_list
from extractor.moses.merge_init import MERGE_INIT, parse_sctype
from extractor.objective.resolve import resolve_objectives
from extractor.objective.words import MetricList
from extractor.parallel.threads import Workers
from extractor.readers.columns import DOCUMENT, SOURCE
from extractor.readers.joined_lists import ListFiles
from extractor.readers.labels import read_labels
from extractor.readers.list_options import ListOptions
from mert.cli.list_options import ADD, AGGREGATE, FORMAT, SAMPLES
from mert.cli.options import REFERENCE, SEED, THREADS, Option, at_least, one_of, switch
from mert.cli.reading import DOCUMENTS, MetricArguments
from mert.cli.terminal import LOG
from mert.optimize.registry import OPTIMISERS, parse_optimiser
from mert.reporting.tables import as_text
from mert.reranking.derived import LENGTH_UNITS
from mert.tuning.pipeline import tune, tuned_reranker
from mert.tuning.pool_builder import build_scored_lists
from mert.tuning.report import Report, weight_table
from mert.tuning.spec import DEFAULT_METRIC, TuningSpec

SUMMARY = "Tunes a reranker's weights on n-best lists of raw text. Metrics default to sacrebleu's settings."


def _names(name: str, help: str) -> Option[list[str]]:
    return Option("", name, "NAME,...", help, split_list, [], adds_up=True)


def _parse_fixed(text: str) -> list[tuple[str, float]]:
    fixed = []
    for item in split_list(text):
        name, _, weight = item.rpartition("=")
        if "=" not in item:
            name = item
            weight = "1"
        fixed.append((name.strip(), parse_float32(weight)))
    return fixed


class Arguments(MetricArguments):
    """Holds the command's options."""

    reference = REFERENCE
    output = Option("o", "output", "FILE", "where to write the weights (default: weights.json)", str, "weights.json")
    sctype = Option(
        "s",
        "sctype",
        "METRICS",
        f"the objective, such as CHRF or BLEU:2,TER:1 (default: {DEFAULT_METRIC})",
        str,
        DEFAULT_METRIC,
    )
    format = FORMAT
    samples = SAMPLES
    manifest = Option("", "manifest", "FILE", "for NeMo's beams: the manifest, which has the references", str, None)
    features = Option[list[str] | None](
        "",
        "features",
        "NAME,...",
        "use only these columns (default: all that hold numbers)",
        split_list,
        None,
        adds_up=True,
    )
    exclude = _names("exclude", "leave these columns out")
    keep = _names("keep", "use these columns although they look like metrics on the references")
    add = ADD
    documents = DOCUMENTS
    optimizer = Option(
        "",
        "optimizer",
        "NAME",
        f"one of {', '.join(OPTIMISERS)} (default: {TuningSpec.optimiser})",
        parse_optimiser,
        TuningSpec.optimiser,
    )
    seed = SEED
    restarts = Option(
        "",
        "restarts",
        "N",
        "MERT's random restarts (default: 20 for mert, and 60 for steady)",
        parse_integer,
        None,
    )
    add_length = switch("", "add-length", "add the hypothesis' length as a feature")
    per_length = _names("per-length", "divide these features by that length")
    length_unit = Option(
        "",
        "length-unit",
        "UNIT",
        f"count the length in words or characters (default: {TuningSpec.length_unit})",
        one_of(*LENGTH_UNITS),
        TuningSpec.length_unit,
    )
    consensus = Option(
        "", "consensus", "METRIC", "add each hypothesis' expected score against its rivals as features", str, None
    )
    aggregate = AGGREGATE
    lexical = switch("", "lexical", "add a feature that learns which words the references prefer")
    fix = Option[list[tuple[str, float]]](
        "", "fix", "NAME=WEIGHT,...", "hold these weights; a bare name at 1", _parse_fixed, [], adds_up=True
    )
    folds = Option(
        "", "folds", "N", "the cross-validation's folds (default: 5; none for the other optimizers)", at_least(2), None
    )
    threads = THREADS

    def spec(self) -> TuningSpec:
        """Returns the tuning that the options ask for."""
        settings = self.settings().with_given_sources(SOURCE in self.reading().columns)
        metrics: list[str | MetricList] = [parse_sctype(self.sctype), *filter(None, [self.consensus])]
        objective, *consensus = resolve_objectives(metrics, settings, TuningSpec.rules)
        return TuningSpec(
            objective,
            settings,
            features=self.features,
            exclude=self.exclude,
            keep=self.keep,
            add_length=self.add_length,
            per_length=self.per_length,
            length_unit=self.length_unit,
            consensus=consensus[0] if consensus else None,
            aggregate=self.aggregate,
            lexical=self.lexical,
            document_column=None if os.path.exists(self.documents or "") else self.documents,
            optimiser=self.optimizer,
            seed=self.seed,
            restarts=self.restarts,
            fixed=dict(self.fix),
            folds=self.folds,
            threads=self.threads,
        )


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("multimert tune", SUMMARY, words, "LIST...")
    spec = options.spec()
    reading = options.reading()
    given = ListOptions(
        reading, options.format, added=dict(options.add), manifest=options.manifest, samples=options.samples
    )
    files = ListFiles(options.operands, spec.list_options(given), options.reference)
    documents_path = None if spec.document_column else options.documents
    inputs = [*files.input_files(), *spec.objective.input_files(), MERGE_INIT, *filter(None, [documents_path])]
    check_outputs([options.output], inputs)
    with Workers(spec.threads) as workers:
        lists = files.open(workers)
        scored = build_scored_lists(spec, lists, workers, LOG)
    if documents_path:
        scored = scored.with_documents(
            read_labels(documents_path, DOCUMENT, lists.keys, reading, scored.sentence_count)
        )
    LOG.say(f"The pool has {scored.pool}")

    best = tune(spec, scored, LOG)
    reranker = tuned_reranker(spec, scored, best)
    report = Report(spec, scored, best)
    scores = report.table()
    write_text(options.output, reranker.to_json())
    for remark in report.remarks():
        LOG.say(remark)
    print(as_text(scores), as_text(weight_table(reranker)), sep="\n", end="")
