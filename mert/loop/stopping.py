"""The loop's stopping rule.

After each run, the schedule proposes the weights to decode next. `careful_ending`, or `moses_ending` under Moses'
schedule, then gives the *ending*: the reason why decoding them is not worthwhile, as the log shows it, or "" if it is.
On search graphs a check can give an ending too; see graph_schedule.py.
The history records the ending, so that a resumed loop decides alike. `should_stop` applies the user's limits on the
number of runs to it. `Loop._result` then picks the weights to return.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.base import Metric
from mert.loop.history import History
from mert.loop.plan import Plan
from mert.optimize.evidence import gain_of, paired_standard_error
from mert.weights import Weights

MIN_CHANGE = 1e-5  # Moses' threshold: weights that differ by less count as equal
NO_WEIGHT_MOVED = "no weight moved"
RUNS_TO_TRUST = 5  # with fewer lists, a promise of no gain was often wrong


class Proposal(NamedTuple):
    """The careful schedule's next step, before it is decoded.

    Attributes:
        weights: The weights to decode next.
        is_whole: Whether they are the optimiser's own, so that the trust region did not shorten the step.
        before: The statistics of each sentence's best hypothesis in the lists, under the kept run's weights.
        after: The same under the proposed weights.
    """

    weights: Weights
    is_whole: bool
    before: Doubles
    after: Doubles


def should_stop(plan: Plan, history: History) -> bool:
    """Returns whether the loop has converged, or has made as many runs as it may."""
    is_at_limit = plan.max_runs is not None and history.finished >= plan.max_runs
    return is_at_limit or has_converged(plan, history)


def has_converged(plan: Plan, history: History) -> bool:
    """Returns whether the last run gave an ending, and the user's minimum of runs has been made."""
    return bool(history.ending) and history.finished >= plan.min_runs


def moses_ending(proposed: Weights, decoded: Iterable[Weights]) -> str:
    """Returns an ending if no weight has moved. `decoded` holds the last run's weights, at each scale that they had."""
    change = min(proposed.largest_change(weights) for weights in decoded)
    return NO_WEIGHT_MOVED if change < MIN_CHANGE else ""


def careful_ending(proposal: Proposal, metric: Metric, history: History, last_step_failed: bool) -> str:
    """Returns an ending in any of three cases, and otherwise "".

    1. The proposed weights have been decoded already.
    2. The last step failed, and the trust region is now too small to change any translation's statistics.
    3. The lists can be trusted, and the gain that they promise is within one standard error.
    """
    if _is_decoded(proposal.weights, history):
        return "the lists' best weights have been decoded already"

    if last_step_failed:
        changes_nothing = np.array_equal(proposal.before, proposal.after)
        return "each step that changes a translation has decoded worse" if changes_nothing else ""

    run = history.finished + 1
    if run < RUNS_TO_TRUST:
        return ""
    # A shortened step promises little because it is short, and not because the optimum is near.
    was_last_step_whole = history.whole_steps[-1]  # the proposal is not recorded yet
    if not (was_last_step_whole and proposal.is_whole):
        return ""
    promise = gain_of(metric, proposal.before, proposal.after)
    noise = paired_standard_error(metric, proposal.before, proposal.after)
    if promise > noise:
        return ""
    if promise <= 0:
        return "another decoding would not pay: the lists promise no gain"
    return f"another decoding would not pay: the lists promise {promise:+.6f}, and its noise is {noise:.6f}"


def _is_decoded(weights: Weights, history: History) -> bool:
    normalised = weights.normalised()
    return any(normalised.largest_change(old.normalised()) < MIN_CHANGE for old in history.weights)
