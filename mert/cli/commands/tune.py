"""`multimert tune`."""

from collections.abc import Sequence

from extractor.io.outputs import check_outputs, write_text
from extractor.io.values import parse_float32, parse_integer, split_list
from extractor.moses.merge_init import MERGE_INIT, parse_sctype
from extractor.native.workers import Workers
from extractor.objective.resolve import TUNING, resolve_objective
from mert.cli.options import REFERENCE, SEED, SETTINGS, THREADS, Option, at_least, one_of, parse_arguments, switch
from mert.cli.terminal import LOG
from mert.optimize.line_search.smoothing import Smoothing
from mert.optimize.registry import FOR_SPARSE_FEATURES, OPTIMISERS, parse_optimiser
from mert.reporting.tables import as_text
from mert.reranking.files import Lists, train_reranker
from mert.reranking.model import LENGTH_UNITS, WORDS, LengthFeatures
from mert.reranking.tuning import DEFAULT_OPTIMISER, Tuner


def _parse_fixed(text: str) -> list[tuple[str, float]]:
    pairs = (item.rpartition("=") if "=" in item else (item, "", "1") for item in split_list(text))
    return [(name.strip(), parse_float32(weight)) for name, _, weight in pairs]


SUMMARY = "Tunes a reranker's weights on n-best lists of raw text. Metrics default to sacrebleu's settings."
OPTIMISER_HELP = f"{', '.join(OPTIMISERS)} ({DEFAULT_OPTIMISER}, or {FOR_SPARSE_FEATURES} for sparse features)"
OPTIONS = (
    REFERENCE,
    Option("", "manifest", "FILE", "for NeMo's beams: the manifest, which has the references", is_input=True),
    Option("o", "output", "FILE", "where to write the weights (weights.json)", default="weights.json"),
    Option("s", "sctype", "METRICS", "the objective, such as CHRF or BLEU:2,TER:1 (BLEU)", default="BLEU"),
    SETTINGS,
    Option("", "optimizer", "NAME", OPTIMISER_HELP, parse_optimiser),
    SEED,
    Option("", "restarts", "N", "random restarts (60 for steady, 20 for mert)", parse_integer),
    switch("", "add-length", "add the hypothesis' length as a feature"),
    Option("", "per-length", "NAME,...", "divide these features by that length", split_list, [], adds_up=True),
    Option("", "length-unit", "UNIT", "words or characters (words)", one_of(*LENGTH_UNITS), WORDS),
    Option("", "fix", "NAME=WEIGHT,...", "hold these weights; a bare name at 1", _parse_fixed, [], adds_up=True),
    Option("", "folds", "N", "also print the score under N-fold cross-validation", at_least(2)),
    THREADS,
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert tune", SUMMARY, OPTIONS, words, "LIST...")
    objective = resolve_objective(parse_sctype(options.sctype), settings := options.scconfig, TUNING)
    smoothing = Smoothing(*settings.smoothing)
    tuner = Tuner(options.optimizer, options.seed, options.restarts, dict(options.fix), options.threads, smoothing)
    derived = LengthFeatures(options.add_length, list(dict.fromkeys(options.per_length)), options.length_unit)
    check_outputs([options.output], [*options.inputs, *objective.input_files(), MERGE_INIT])
    with Workers(options.threads) as workers:
        lists = Lists(options.operands, settings.encoding, options.reference, options.manifest)
        pool = lists.scored(objective, derived, workers, LOG)
    reranker, scores = train_reranker(pool, objective, derived, tuner, options.folds, LOG)
    write_text(options.output, reranker.to_json())
    weights = ([name, f"{weight:z.6g}"] for name, weight in reranker.weights.items())
    print(as_text(scores), as_text([["feature", "weight"], *weights]), sep="\n", end="")
