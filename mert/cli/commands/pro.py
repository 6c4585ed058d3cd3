"""The `pro` command."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from extractor.pool import Pool
from mert.cli import pro_and_mira as learning
from mert.cli.options import Option, parse_arguments
from mert.cli.report import log
from mert.optimize.pro import Pro
from mert.optimize.pro_pairs import Differences

SUMMARY = "Samples pairs of a better and a worse hypothesis, on any metric. With -w, it also fits weights to them."
OPTIONS = (
    *learning.OPTIONS,
    Option("o", "output-file", "FILE", "where to write the pairs (standard output, or nowhere with -w)"),
    Option("w", "weights-file", "FILE", "fit weights, and write them here as kbmira does"),
    Option("b", "smooth-brevity-penalty", "", "add one to the reference length in sentence BLEU", default=False),
)


def main(words: Sequence[str]) -> None:
    options = parse_arguments("pro", SUMMARY, OPTIONS, words)
    if options is None:
        return
    problem = learning.Problem.load(options, [options.output_file, options.weights_file])
    pro = Pro(problem.free, problem.seed, options.smooth_brevity_penalty, options.threads)
    results: list[tuple[str | None, Iterable[bytes]]] = []
    if options.output_file or not options.weights_file:
        differences = pro.sample(problem.pool, problem.metric)
        log(f"Sampled {len(differences.offsets) - 1} pairs")
        results.append((options.output_file, _examples(differences, problem.pool)))
    if options.weights_file:
        best = pro.optimise(problem.pool, problem.metric, [problem.start_vector])
        results.append((options.weights_file, problem.printed_weights(best)))
        problem.log_result(best)
    learning.write_results(*results)


def _examples(differences: Differences, pool: Pool) -> Iterator[bytes]:
    """For the classifier megam: each pair as `1 F0 d F3 d ...`, and then its mirror as `0 ...`."""
    names = [*(f"F{column}" for column in range(len(pool.feature_names))), *pool.sparse.names]
    for start, end in pairwise(differences.offsets.tolist()):
        terms = [
            (names[column], value < 0, f"{abs(value):g}") for column, value in differences.terms[start:end].tolist()
        ]
        better = "".join([f" {name} {'-' * negative}{size}" for name, negative, size in terms])
        worse = "".join([f" {name} {'-' * (not negative)}{size}" for name, negative, size in terms])
        yield f"1{better}\n0{worse}\n".encode(errors="surrogateescape")
