from typing import final

from extractor.arrays import Doubles
from extractor.pool import Pool

@final
class SoftChoice:
    def __init__(self, pool: Pool) -> None: ...
    def expected_totals(self, weights: Doubles) -> Doubles: ...
    def gradient(self, slopes: Doubles) -> Doubles: ...
