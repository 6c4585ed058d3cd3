from typing import final

from extractor.arrays import Doubles, Mask, Offsets
from extractor.metrics.base import Metric
from extractor.pool import Pool

@final
class MiraLearner:
    def __init__(
        self,
        pool: Pool,
        metric: Metric,
        start: Doubles,
        free: Mask,
        step_cap: float,
        decay: float,
        model_background: bool,
        safe_hope: bool,
    ) -> None: ...
    def learn(self, sentences: Offsets) -> int: ...
    def current(self) -> Doubles: ...
    def averaged(self) -> Doubles: ...
