"""Tunes a reranker's weights on any metric. See `tune`, `rerank`, `score` and `build_pool`."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["CandidatePool", "InputError", "Result", "build_pool", "rerank", "score", "tune"]

if TYPE_CHECKING:
    from extractor.errors import InputError
    from mert.api import CandidatePool, Result, build_pool, rerank, score, tune
else:

    def __getattr__(name):  # every command imports this package, and most need none of the API
        if name not in __all__:
            raise AttributeError(f"module 'mert' has no attribute {name!r}")
        return getattr(importlib.import_module("mert.api"), name)

    def __dir__():
        return __all__
