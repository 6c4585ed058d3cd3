"""After the loop: learns which words the references prefer, and tunes all weights with that feature.

It tunes as `multimert tune --lexical` does, on the lists of all runs. No decoding follows. The values have seen the
tuning set's references, so its translation would flatter them, and the held-out score stands in its place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.candidates import Candidates
from extractor.pool import Pool
from mert.lexical.counts import BLOCKS
from mert.loop.lists import empty_translations, with_pool_columns
from mert.loop.loop import Loop, LoopResult
from mert.optimize.base import Problem
from mert.optimize.evidence import gain_in_standard_errors, gain_of
from mert.optimize.space import WeightSpace
from mert.optimize.validated import Validated, top_statistics
from mert.reporting.scores import describe_scores
from mert.reranking.lexical import LEXICAL, cross_fitted
from mert.tuning.lexical_folds import with_lexical_folds
from mert.tuning.tuner import Fold, Tuner, Validation
from mert.weights import Weights

CLEAR_GAIN = 2  # in standard errors


def with_lexical_feature(loop: Loop, result: LoopResult) -> LoopResult:
    """Returns the result with the feature, or as it is if the feature gains nothing clear on held-out sentences."""
    assert loop.scorer.references
    if loop.sentence_count < BLOCKS:
        loop.log.say(f"The lexical feature is left out, since it needs {BLOCKS} sentences or more")
        return result
    loop.log.say("Learning which words the references prefer")
    lexicon, batches = cross_fitted(list(_all_lists(loop)), loop.scorer.references, weighs_by_share=True)
    pool = Pool.gather(loop.scorer.rows_of(batches))
    del batches
    pool, folds = with_lexical_folds(pool, loop.sentence_count)

    fixed_weight = [1.0] if loop.decoder.features.has_fixed_part else []
    start = Weights(np.concatenate((result.weights.dense, fixed_weight, [0])), result.weights.sparse)
    problem = _problem(loop, pool, start)
    tuned = Tuner(Validated()).tune(problem, folds)
    assert tuned.held_out is not None
    before, after = _held_out_choices(pool, folds, tuned)
    gain = gain_of(problem.metric, before, after)
    evidence = gain_in_standard_errors(problem.metric, before, after)
    outcome = f"On held-out sentences the lexical feature gains {gain:+z.6f}, which is {evidence:z.1f} standard errors"
    if evidence < CLEAR_GAIN:
        loop.log.say(f"{outcome}. That is no clear gain, so it is left out")
        return result
    loop.log.say(outcome)

    weights = start.updated(tuned.weights, pool.sparse.names)
    if problem.space.free.all():
        weights = weights.scaled(start.size() / weights.size())
    totals = tuned.held_out.sum(axis=0)
    scores = describe_scores(loop.objective, totals)
    return replace(
        result,
        weights=loop.decoder.features.tuneable(weights),
        note=f"weights with the lexical feature, which were not decoded; their held-out score on the lists is {scores}",
        score=problem.metric.score(totals),
        is_decoded=False,
        word_values=lexicon.values,
        lexical_weight=float(weights.dense[-1]),
    )


def _held_out_choices(pool: Pool, folds: Sequence[Fold], tuned: Validation) -> tuple[Doubles, Doubles]:
    """Returns each sentence's statistics without the feature and with it, under weights tuned on the other folds.

    The loop's own weights would be no fair baseline. They were fitted on these sentences, and that luck hides the gain.
    """
    before = np.empty((pool.sentence_count, pool.statistics.shape[1]))
    after = np.empty_like(before)
    for fold, (_, weights) in zip(folds, tuned.fold_weights, strict=True):
        unseen = fold.held_out_of(pool)
        without_feature = unseen.with_columns({LEXICAL: np.zeros(unseen.row_count, np.float32)})
        before[fold.positions] = top_statistics(without_feature, weights)
        after[fold.positions] = top_statistics(unseen, weights)
    return before, after


def _all_lists(loop: Loop) -> Iterator[Candidates]:
    features = loop.decoder.features
    runs = range(1, loop.history.finished + 1)
    for run in runs:
        weights = loop.decoding_weights(run)
        for batch in loop.decoder.n_best(run, weights):
            yield with_pool_columns(batch, features, weights)
    if never_derived := set.intersection(*(set(loop.history.underived[run - 1]) for run in runs)):
        yield empty_translations(sorted(never_derived), features.columns, loop.objective.metric())


def _problem(loop: Loop, pool: Pool, start: Weights) -> Problem:
    """Returns the problem under the limits that the loop's search had. The lexical feature is the last, and free."""
    search = loop.plan.searches[-1]
    free = search.free_mask(pool)
    free[-1] = True
    space = replace(WeightSpace.unconstrained(len(free)), free=free, positive=search.positive_mask(pool))
    starts = [start.as_vector(pool.sparse.names)]
    return Problem(pool, loop.objective.metric(), starts, space, loop.history.seed, search.threads, loop.log)
