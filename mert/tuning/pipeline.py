"""The one way from a specification and its scored lists to weights, for the command, the API and studies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extractor.arrays import Doubles
from extractor.corpus.candidates import spelt_as_in
from extractor.errors import InputError, Mention
from extractor.io.log import SILENT, Log
from mert import __version__
from mert.moses.weight_files import Starts, read_starts
from mert.optimize.base import Outcome, Problem
from mert.optimize.space import WeightSpace
from mert.optimize.starts import starts_from_order
from mert.reranking.derived import RANK, TOTAL
from mert.reranking.lexical import LEXICAL
from mert.reranking.model import Reranker
from mert.tuning.pool_builder import ScoredLists
from mert.tuning.spec import TuningSpec
from mert.tuning.tuner import Tuner, Validation, random_folds

UNKNOWN_TO_DECODERS = TOTAL, RANK, LEXICAL  # so an init.opt has no weights for them


def tune(spec: TuningSpec, lists: ScoredLists, log: Log = SILENT) -> Validation:
    """Returns the weights for these lists, and their cross-validation."""
    pool = lists.pool
    optimiser = spec.make_optimiser()
    starts, space = _starts_and_space(spec, lists)
    if not (space.free.any() or (pool.sparse.names and optimiser.tunes_sparse)):
        error = InputError("there is no dense weight left to tune")
        raise error.advising(Mention("consensus"), " and ", Mention("add_length"), " make features")
    units = pool.sentence_ids if lists.documents is None else lists.documents
    folds = random_folds(units, spec.fold_count(len(np.unique(units))), spec.seed)
    if folds and lists.lexical_folds:  # the words' values were learned without just those sentences
        folds = list(lists.lexical_folds)
    problem = Problem(pool, spec.objective.metric(), starts, space, seed=spec.seed, threads=spec.threads, log=log)
    return Tuner(optimiser, has_given_start=bool(spec.start)).tune(problem, folds)


def tuned_reranker(spec: TuningSpec, lists: ScoredLists, best: Outcome) -> Reranker:
    """Returns the reranker with these weights. If they are a result of `tune`, it records the optimiser too."""
    pool = lists.pool
    record: dict[str, object] = {"multimert": __version__, "objective": str(spec.objective)}
    record["signature"] = spec.objective.signature()
    if isinstance(best, Validation):
        record |= {"optimizer": spec.optimiser, "seed": spec.seed}
    dense, sparse = np.split(best.weights, [len(pool.feature_names)])
    named = dict(zip(pool.feature_names, dense.tolist(), strict=True))
    sparse_pairs = zip(pool.sparse.names, sparse.tolist(), strict=False)  # a dense optimiser gives none
    named_sparse = {name: weight for name, weight in sparse_pairs if weight}
    return Reranker(named, named_sparse, lists.derived, lists.layout, record | {"score": best.score})


def read_start(path: str, feature_names: Sequence[str]) -> Starts:
    """Reads an init.opt, which knows only the lists' own features. Derived ones start at 0."""
    derived_count = sum(name in UNKNOWN_TO_DECODERS for name in feature_names)
    start = read_starts([path], len(feature_names) - derived_count)
    padding = 0, derived_count
    points = [np.pad(point, padding) for point in start.points]
    return Starts(points, np.pad(start.low, padding), np.pad(start.high, padding))


def _starts_and_space(spec: TuningSpec, lists: ScoredLists) -> tuple[list[Doubles], WeightSpace]:
    names = lists.pool.feature_names
    held = {spelt_as_in(names, name): weight for name, weight in spec.fixed.items()}
    if unknown := sorted(held.keys() - set(names)):
        raise InputError(f"there is no feature {unknown[0]} to fix; the dense features are {', '.join(names)}")
    free = np.array([name not in held for name in names], bool)
    space = replace(WeightSpace.unconstrained(len(names)), free=free)
    if spec.start:
        start = read_start(spec.start, names)
        return [space.scaled(point) for point in start.points], replace(space, low=start.low, high=start.high)
    fixed = np.array([held.get(name, 0.0) for name in names])
    return starts_from_order(lists.pool, fixed, free, lists.list_weights), space
