"""Smooths the metric over neighbouring intervals of a line, to shun narrow peaks (Cer, Jurafsky and Manning 2008)."""

from dataclasses import dataclass

import numpy as np

from extractor.arrays import Doubles


@dataclass(frozen=True)
class Smoothing:
    """Holds the settings `regtype` and `regwin`."""

    kind: str = "none"  # or "min" or "average"
    window: int = 0  # intervals on each side

    @property
    def is_on(self) -> bool:
        """Returns whether it changes any value."""
        return self.kind != "none" and self.window > 0

    def apply(self, values: Doubles) -> Doubles:
        """Returns each interval's minimum or mean over its neighbours."""
        window = min(self.window, len(values) - 1)
        if self.kind == "none" or window <= 0:
            return values
        return _running_minimum(values, window) if self.kind == "min" else _running_mean(values, window)


NO_SMOOTHING = Smoothing()


def _running_mean(values: Doubles, window: int) -> Doubles:
    sums = np.concatenate(([0], np.cumsum(values)))
    centres = np.arange(len(values))
    starts = np.maximum(centres - window, 0)
    ends = np.minimum(centres + window + 1, len(values))
    means: Doubles = (sums[ends] - sums[starts]) / (ends - starts)
    return means


def _running_minimum(values: Doubles, window: int) -> Doubles:
    """Returns each window's minimum. Each pass doubles the span that an item covers, so the cost is logarithmic."""
    minima = np.pad(values, window, mode="edge")
    span = 1
    while span < 2 * window + 1:
        step = min(span, 2 * window + 1 - span)
        minima = np.minimum(minima[:-step], minima[step:])
        span = span + step
    return minima
