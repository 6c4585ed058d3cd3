from typing import final

from extractor.arrays import Doubles, Floats, Offsets
from mert.optimize.line_search.surface import ErrorSurface

@final
class EnvelopeTracer:
    def __init__(self, features: Floats, offsets: Offsets) -> None: ...
    def trace(self, weights: Doubles, axes: Offsets, directions: Doubles) -> tuple[Offsets, list[ErrorSurface]]: ...
