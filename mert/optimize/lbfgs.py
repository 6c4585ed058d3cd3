"""Minimises a smooth convex function by L-BFGS."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from extractor.arrays import Doubles

MEMORY = 20
MAX_STEPS = 500
MIN_PROGRESS = 1e-10  # as a share of the value


def minimise(function: Callable[[Doubles], tuple[float, Doubles]], point: Doubles) -> Doubles:
    """`function` gives the value and the gradient. Its curvature should be about 1 along each axis."""
    value, gradient = function(point)
    history: deque[tuple[Doubles, Doubles]] = deque(maxlen=MEMORY)
    for _ in range(MAX_STEPS):
        step = -_divided_by_curvature(gradient, history)
        while -_dot(step, gradient) > MIN_PROGRESS * abs(value):
            new_value, new_gradient = function(point + step)
            if new_value <= value + 1e-4 * _dot(step, gradient):
                break
            step /= 2
        else:
            break
        if _dot(step, new_gradient - gradient) > 0:
            history.append((step, new_gradient - gradient))
        point, value, gradient = point + step, new_value, new_gradient
    return point


def _divided_by_curvature(vector: Doubles, history: deque[tuple[Doubles, Doubles]]) -> Doubles:
    """The two-loop recursion, over past steps and the changes of gradient that they made."""
    shares = []
    for step, change in reversed(history):
        shares.append(_dot(step, vector) / _dot(step, change))
        vector = vector - shares[-1] * change
    if history:
        step, change = history[-1]
        vector = vector * (_dot(step, change) / _dot(change, change))
    for step, change in history:
        vector = vector + (shares.pop() - _dot(change, vector) / _dot(step, change)) * step
    return vector


def _dot(first: Doubles, second: Doubles) -> float:
    """Not by BLAS, whose sums depend on the processor and its threads."""
    return float((first * second).sum())
