"""The `pro` command: pairwise ranking optimisation (Hopkins and May, 2011), with the options of Moses' program."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from extractor.pool import Pool
from mert.cli.options import Option, switch
from mert.cli.stored_statistics import Learner, LearnerArguments, learner_search, write_results
from mert.cli.terminal import LOG
from mert.moses.tuning import Search
from mert.optimize.pro import Pro
from mert.optimize.pro_pairs import Differences

SUMMARY = "Samples pairs of a better and a worse hypothesis, on any metric. With -w, it also fits weights to them."


class Arguments(LearnerArguments):
    output_file = Option(
        "o", "output-file", "FILE", "where to write the pairs (default: standard output, or nowhere with -w)", str, None
    )
    weights_file = Option("w", "weights-file", "FILE", "fit weights, and write them here as kbmira does", str, None)
    smooth_brevity_penalty = switch("b", "smooth-brevity-penalty", "add one to the reference length in sentence BLEU")


def search_of(options: Arguments) -> Search:
    return learner_search(Pro(options.smooth_brevity_penalty), options)


def main(words: Sequence[str]) -> None:
    options = Arguments.parse("pro", SUMMARY, words)
    learner = Learner(search_of(options), options, [options.output_file, options.weights_file])
    results: list[tuple[str | None, Iterable[bytes]]] = []
    if options.output_file or not options.weights_file:
        differences = Pro(options.smooth_brevity_penalty).sample(learner.problem)
        LOG.say(f"Sampled {len(differences.offsets) - 1} pairs")
        results.append((options.output_file, _examples(differences, learner.problem.pool)))
    if options.weights_file:
        results.append((options.weights_file, learner.tuned_weights()))
    write_results(*results)


def _examples(differences: Differences, pool: Pool) -> Iterator[bytes]:
    """Yields each pair for the classifier megam, as `1 F0 d F3 d ...` and then mirrored as `0 ...`."""
    names = [*(f"F{column}" for column in range(len(pool.feature_names))), *pool.sparse.names]
    for start, end in pairwise(differences.offsets.tolist()):
        terms = differences.terms[start:end].tolist()
        better = "".join([f" {names[column]} {value:g}" for column, value in terms])
        worse = "".join([f" {names[column]} {-value:g}" for column, value in terms])
        yield f"1{better}\n0{worse}\n".encode(errors="surrogateescape")
