"""Minimises a smooth function by L-BFGS (Nocedal and Wright 2006, chapter 7)."""

from collections import deque
from collections.abc import Callable

from extractor.arrays import Doubles

MEMORY = 20  # past steps; the book advises 3 to 20
SUFFICIENT_DECREASE = 1e-4  # the share of its promised progress that a step must make; the book's value


def minimise(
    function: Callable[[Doubles], tuple[float, Doubles]],
    point: Doubles,
    steps: int = 500,
    least_progress: float = 1e-10,
) -> Doubles:
    """Returns the minimum's position, starting from `point`. `function` gives the value and the gradient.

    Each step is halved until it lowers the value enough (Armijo's rule), and the search ends once a step promises less
    than `least_progress`, as a share of the value. The first step is the plain gradient, so the curvature should be
    about 1 along each axis.
    """
    value, gradient = function(point)
    history: deque[tuple[Doubles, Doubles]] = deque(maxlen=MEMORY)
    for _ in range(steps):
        step = -_divided_by_curvature(gradient, history)
        while -_dot(step, gradient) > least_progress * abs(value):
            new_value, new_gradient = function(point + step)
            if new_value <= value + SUFFICIENT_DECREASE * _dot(step, gradient):
                break
            step /= 2
        else:
            break
        if _dot(step, new_gradient - gradient) > 0:
            history.append((step, new_gradient - gradient))
        point = point + step
        value = new_value
        gradient = new_gradient
    return point


def _divided_by_curvature(vector: Doubles, history: deque[tuple[Doubles, Doubles]]) -> Doubles:
    """Returns the vector times the inverse Hessian, as the two-loop recursion estimates it from past steps."""
    alphas = []
    for step, change in reversed(history):
        alphas.append(_dot(step, vector) / _dot(step, change))
        vector = vector - alphas[-1] * change
    if history:
        step, change = history[-1]
        vector = vector * (_dot(step, change) / _dot(change, change))
    for step, change in history:
        beta = _dot(change, vector) / _dot(step, change)
        vector = vector + (alphas.pop() - beta) * step
    return vector


def _dot(first: Doubles, second: Doubles) -> float:
    """Returns a dot product without BLAS, whose sums depend on the processor and its threads."""
    return float((first * second).sum())
