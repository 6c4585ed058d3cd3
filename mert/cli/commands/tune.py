"""`multimert tune`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from extractor.arrays import Doubles
from extractor.io.outputs import check_outputs, write_text
from extractor.io.values import parse_choice, parse_float32, parse_integer, split_list
from extractor.metrics.merge import Merge
from extractor.moses.loading import objective_named
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from extractor.objective.resolve import Config
from extractor.pool import Pool
from extractor.readers.candidates import with_same_features
from extractor.scoring import Scorer
from mert import __version__
from mert.cli.options import SCCONFIG, THREADS, Arguments, Option, parse_arguments
from mert.cli.raw_text import MANIFEST, REFERENCE, inputs_of
from mert.cli.report import describe_pool, log, log_cautions, with_progress
from mert.optimize.och import Och
from mert.optimize.oracle import oracle_totals
from mert.optimize.registry import OPTIMISERS
from mert.optimize.steady import STEADY_RESTARTS
from mert.reporting.figures import Figures
from mert.reporting.tables import as_text
from mert.reranking.model import LENGTH_UNITS, WORDS, LengthFeatures, Reranker
from mert.reranking.tuning import DEFAULT_OPTIMISER, Tuner


def _parse_fixed(text: str) -> list[tuple[str, float]]:
    pairs = (item.rpartition("=") if "=" in item else (item, "", "1") for item in split_list(text))
    return [(name.strip(), parse_float32(weight)) for name, _, weight in pairs]


SUMMARY = "Tunes a reranker's weights on n-best lists of raw text. Metrics default to sacrebleu's settings."
OPTIONS = (
    REFERENCE,
    MANIFEST,
    Option("o", "output", "FILE", "where to write the weights (weights.json)", default="weights.json"),
    Option("s", "sctype", "METRICS", "the objective, such as CHRF or BLEU:2,TER:1 (BLEU)", default="BLEU"),
    SCCONFIG,
    Option("", "optimizer", "NAME", f"{', '.join(OPTIMISERS)} ({DEFAULT_OPTIMISER})", str.lower, DEFAULT_OPTIMISER),
    Option("", "seed", "N", "the random seed (1)", lambda text: parse_integer(text, least=None), 1),
    Option(
        "", "restarts", "N", f"random restarts ({STEADY_RESTARTS} for steady, {Och.restarts} for mert)", parse_integer
    ),
    Option("", "add-length", "", "add the hypothesis' length as a feature", default=False),
    Option("", "per-length", "NAME,...", "divide these features by that length", split_list, [], adds_up=True),
    Option("", "length-unit", "UNIT", "words or characters (words)", lambda t: parse_choice(t, *LENGTH_UNITS), WORDS),
    Option(
        "", "fix", "NAME=WEIGHT,...", "hold these weights; a bare name is held at 1", _parse_fixed, [], adds_up=True
    ),
    Option("", "folds", "N", "also print the score under N-fold cross-validation", lambda t: parse_integer(t, least=2)),
    THREADS,
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("multimert tune", SUMMARY, OPTIONS, words, "LIST...")
    if options is None:
        return
    config = Config(options.scconfig, raw_text=True)
    objective = objective_named(options.sctype, config)
    config.check_members(objective)
    metric = config.metric(objective)
    tuner = Tuner(options.optimizer, options.seed, options.restarts, dict(options.fix), options.threads)
    derived = LengthFeatures(options.add_length, list(dict.fromkeys(options.per_length)), options.length_unit)
    score_files = [field.name for field in metric.fields() if field.is_file]
    inputs = [*options.operands, *options.reference, *score_files, *metric.files(), options.manifest or ""]
    check_outputs([options.output], inputs)
    log_cautions(config, objective)

    pool = _read_pool(options, metric, derived, config.encoding)
    log(f"Read {describe_pool(pool)}")
    best = tuner.tune(pool, metric)
    dense, sparse = np.split(best.weights, [len(pool.feature_names)])
    if pool.sparse.names and not len(sparse):
        log("The sparse features count for nothing; --optimizer pro or mira tunes them")
    stages = {"before": pool.statistics[pool.offsets[:-1]].sum(axis=0, dtype=np.float64), "tuned": best.totals}
    if options.folds:
        stages["held out"] = tuner.cross_validate(pool, metric, options.folds)

    record = {
        "multimert": __version__,
        "objective": str(objective),
        "signature": " ".join(config.signatures(objective)),
    }
    reranker = Reranker(
        dict(zip(pool.feature_names, dense.tolist(), strict=True)),
        {name: weight for name, weight in zip(pool.sparse.names, sparse.tolist(), strict=False) if weight},
        derived,
        record | {"optimizer": tuner.optimiser, "seed": tuner.seed, "score": best.score},
    )
    write_text(options.output, reranker.to_json())
    print(as_text([["metric", *stages, "oracle"], *_score_rows(objective, config, metric, pool, stages)]))
    print(
        as_text([["feature", "weight"], *([name, f"{weight:z.6g}"] for name, weight in reranker.weights.items())]),
        end="",
    )


def _read_pool(options: Arguments, metric: Merge, derived: LengthFeatures, encoding: str) -> Pool:
    reader, references = inputs_of(options.reference, options.manifest, encoding)
    with Workers(options.threads) as workers:
        scorer = Scorer(metric, references, workers, encoding)
        batches = map(derived.added_to, with_same_features(scorer.read_lists(options.operands, reader)))
        pool = Pool.gather(with_progress("Scoring", scorer.rows_of(batches)))
    scorer.check_complete(pool.sentence_ids.tolist(), ",".join(options.operands))
    return pool


def _score_rows(
    objective: Objective, config: Config, metric: Merge, pool: Pool, stages: dict[str, Doubles]
) -> Iterator[list[str]]:
    """Each member's oracle is its own, in the direction that the objective wants."""
    for position, member in enumerate(objective.members):
        columns, figures = metric.columns_of(position), Figures([member], config)
        alone = Merge([metric.members[position]], [-1 if member.weight < 0 else 1])
        oracle = oracle_totals(pool.with_statistics(columns), alone)
        totals = [*(stage[columns] for stage in stages.values()), oracle]
        yield [member.label, *(figures.shown(0, figures.of(sums)[0]) for sums in totals)]
