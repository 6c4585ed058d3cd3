"""Tunes a reranker's weights on any metric. See `tune`, `rerank`, `evaluate` and `build_pool`."""

import importlib
from typing import TYPE_CHECKING

from extractor import __version__ as __version__

__all__ = [
    "AlignedSentence",
    "CandidateList",
    "CandidatePool",
    "Changes",
    "Combination",
    "CommonErrors",
    "Comparison",
    "Evaluation",
    "InputError",
    "Result",
    "SystemComparison",
    "SystemResult",
    "align",
    "build_pool",
    "changes",
    "common_errors",
    "compare",
    "compare_systems",
    "consensus_scores",
    "evaluate",
    "load_combination",
    "load_weights",
    "mbr",
    "read_list",
    "read_output",
    "read_references",
    "rerank",
    "rerank_records",
    "score",
    "segment_scores",
    "train_combination",
    "tune",
    "vote",
]

if TYPE_CHECKING:
    from extractor.errors import InputError
    from mert.api.candidates import CandidateList, read_list
    from mert.api.combination import Combination, load_combination, train_combination, vote
    from mert.api.comparing import Comparison, compare, compare_systems
    from mert.api.errors import align, changes, common_errors
    from mert.api.reranking import consensus_scores, mbr, rerank, rerank_records
    from mert.api.scoring import evaluate, score, segment_scores
    from mert.api.texts import read_output, read_references
    from mert.api.tuning import CandidatePool, Result, build_pool, load_weights, tune
    from mert.reporting.changes import Changes
    from mert.reporting.comparison import SystemComparison, SystemResult
    from mert.reporting.errors import AlignedSentence, CommonErrors
    from mert.reporting.scorecard import Evaluation
else:

    def __getattr__(name):  # every command imports this package, and most need none of the API
        if name not in __all__:
            raise AttributeError(f"module 'mert' has no attribute {name!r}")
        for part in ("texts", "scoring", "comparing", "candidates", "tuning", "reranking", "combination", "errors"):
            module = importlib.import_module(f"mert.api.{part}")
            if hasattr(module, name):
                break
        globals()[name] = getattr(module, name)
        return globals()[name]

    def __dir__():
        return __all__
