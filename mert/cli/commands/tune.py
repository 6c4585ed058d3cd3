"""The `multimert tune` command, which tunes a reranker's weights on n-best lists."""

from collections.abc import Sequence

from extractor.errors import InputError
from extractor.io.outputs import check_outputs, write_text
from extractor.io.values import parse_float32, parse_integer, split_list
from extractor.moses.merge_init import MERGE_INIT, parse_sctype
from extractor.objective.resolve import TUNING, resolve_objectives
from extractor.parallel.threads import Workers
from extractor.readers.joined_lists import ListFiles
from extractor.readers.labels import read_labels
from extractor.readers.list_options import FeatureChoice, ListOptions
from extractor.readers.names import DOCUMENT, SOURCE
from extractor.scoring import list_fields
from mert.cli.list_options import ADD, AGGREGATE, FORMAT, SAMPLES
from mert.cli.options import (
    REFERENCE,
    SEED,
    SETTINGS,
    THREADS,
    Option,
    at_least,
    one_of,
    parse_arguments,
    switch,
)
from mert.cli.reading import COLUMNS, DOCUMENTS, ENCODING, LANGUAGE, TEXT_FORMAT, reading_of, settings_of
from mert.cli.terminal import LOG
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.registry import OPTIMISERS, parse_optimiser
from mert.reporting.tables import as_text
from mert.reranking.building import build_pool
from mert.reranking.consensus import Consensus
from mert.reranking.derived import LENGTH_UNITS, WORDS, DerivedFeatures
from mert.reranking.lexical import Lexicon
from mert.reranking.report import best_feature, remarks, score_table
from mert.tuning.tuner import DEFAULT_OPTIMISER, Tuner


def _parse_fixed(text: str) -> list[tuple[str, float]]:
    fixed = []
    for item in split_list(text):
        name, _, weight = item.rpartition("=")
        if "=" not in item:
            name = item
            weight = "1"
        fixed.append((name.strip(), parse_float32(weight)))
    return fixed


SUMMARY = "Tunes a reranker's weights on n-best lists of raw text. Metrics default to sacrebleu's settings."
OPTIONS = (
    REFERENCE,
    ENCODING,
    TEXT_FORMAT,
    FORMAT,
    SAMPLES,
    COLUMNS,
    Option(
        "", "features", "NAME,...", "use only these columns (default: all that hold numbers)", split_list, adds_up=True
    ),
    Option("", "exclude", "NAME,...", "leave these columns out", split_list, [], adds_up=True),
    ADD,
    Option("", "manifest", "FILE", "for NeMo's beams: the manifest, which has the references", is_input=True),
    Option("o", "output", "FILE", "where to write the weights (default: weights.json)", default="weights.json"),
    Option("s", "sctype", "METRICS", "the objective, such as CHRF or BLEU:2,TER:1 (default: BLEU)", default="BLEU"),
    LANGUAGE,
    SETTINGS,
    DOCUMENTS,
    Option(
        "",
        "optimizer",
        "NAME",
        f"one of {', '.join(OPTIMISERS)} (default: {DEFAULT_OPTIMISER})",
        parse_optimiser,
        DEFAULT_OPTIMISER,
    ),
    SEED,
    Option(
        "",
        "restarts",
        "N",
        "MERT's random restarts (default: 20 for mert, 60 for steady, and 12 for validated on up to 20 sentences)",
        parse_integer,
    ),
    switch("", "add-length", "add the hypothesis' length as a feature"),
    Option("", "per-length", "NAME,...", "divide these features by that length", split_list, [], adds_up=True),
    Option(
        "",
        "length-unit",
        "UNIT",
        "count the length in words or characters (default: words)",
        one_of(*LENGTH_UNITS),
        WORDS,
    ),
    Option("", "consensus", "METRIC", "add each hypothesis' expected score against its rivals as features"),
    AGGREGATE,
    switch("", "lexical", "add a feature that learns which words the references prefer"),
    Option("", "fix", "NAME=WEIGHT,...", "hold these weights; a bare name at 1", _parse_fixed, [], adds_up=True),
    Option("", "folds", "N", "the cross-validation's folds (default: 5; none for the other optimizers)", at_least(2)),
    THREADS,
)


def main(words: Sequence[str]) -> None:
    """Runs the command on these arguments."""
    options = parse_arguments("multimert tune", SUMMARY, OPTIONS, words, "LIST...")
    reading = reading_of(options)
    settings = settings_of(options).with_given_sources(SOURCE in reading.columns)
    metrics = [parse_sctype(options.sctype)]
    if options.consensus:
        metrics.append(options.consensus)
    objective, *of_consensus = resolve_objectives(metrics, settings, TUNING)
    if options.aggregate and not of_consensus:
        raise InputError("--aggregate goes with --consensus")
    consensus = Consensus(of_consensus[0], options.aggregate) if of_consensus else None
    tuner = Tuner(
        options.optimizer,
        seed=options.seed,
        restarts=options.restarts,
        fixed=dict(options.fix),
        folds=options.folds,
        threads=options.threads,
        smoothing=Smoothing(*settings.smoothing),
    )
    derived = DerivedFeatures(
        length=options.add_length,
        per_length=list(dict.fromkeys(options.per_length)),
        unit=options.length_unit,
        consensus=consensus,
        lexicon=Lexicon({}) if options.lexical else None,
    )
    list_options = ListOptions(
        reading,
        options.format,
        FeatureChoice(options.features, options.exclude),
        dict(options.add),
        manifest=options.manifest,
        samples=options.samples,
        needs_features=not (options.add or options.add_length or options.lexical or consensus),
    )
    files = ListFiles(options.operands, list_options, options.reference)
    inputs = [*files.input_files(), *objective.input_files(), MERGE_INIT]
    if options.documents:
        inputs.append(options.documents)
    check_outputs([options.output], inputs)
    with Workers(options.threads) as workers:
        lists = files.joined(list_fields(objective.metric()), workers)
        scored = build_pool(lists, objective, settings, derived, workers, LOG)
    if options.documents:
        documents = read_labels(options.documents, DOCUMENT, lists.keys, reading, scored.pool.sentence_count)
        scored = scored.with_documents(documents)
    LOG.say(f"The pool has {scored.pool}")
    best = scored.tuned(tuner, LOG)
    alone = best_feature(scored)
    reranker = scored.reranker(best, tuner)
    scores = score_table(scored, best, alone, options.seed)
    write_text(options.output, reranker.to_json())
    for remark in remarks(scored, best, alone):
        LOG.say(remark)
    weights = ([name, f"{weight:z.6g}"] for name, weight in reranker.weights.items())
    print(as_text(scores), as_text([["feature", "weight"], *weights]), sep="\n", end="")
