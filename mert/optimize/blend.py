"""The mean of what minimum risk, MERT and PRO find. They err in different ways, so it is steadier than each."""

from dataclasses import dataclass, replace

from mert.optimize.base import Optimiser, Outcome, Problem, contenders
from mert.optimize.evidence import helps_every_sentence
from mert.optimize.line_search.smoothing import NO_SMOOTHING, Smoothing
from mert.optimize.mixing import Mixer
from mert.optimize.pro import CONTENDERS, Pro
from mert.optimize.risk import Risk
from mert.optimize.steady import Steady

LEAST_SHARE_OF_GAIN = 0.25


@dataclass(frozen=True)
class Blend(Optimiser):
    """For dense features of like size. `restarts` and `smoothing` are MERT's.

    Each result counts in proportion to its gain. Results on different peaks would average into a valley, so the best
    one stands if the mean has under LEAST_SHARE_OF_GAIN of its gain.
    """

    restarts: int
    smoothing: Smoothing = NO_SMOOTHING

    def optimise(self, problem: Problem) -> Outcome:
        start, found = problem.starts[0], sorted(self._members(problem), key=lambda outcome: -outcome.score)
        before, best = problem.evaluate(start).score, found[0]
        if best.score <= before or helps_every_sentence(problem, start, best.weights):
            return problem.best_of([start, best.weights])
        gains, mixer = [max(own.score - before, 0) for own in found], Mixer(problem, best.weights)
        mean = problem.evaluate(mixer.mix([own.weights for own in found], gains))
        return mean if mean.score - before >= LEAST_SHARE_OF_GAIN * (best.score - before) else best

    def _members(self, problem: Problem) -> list[Outcome]:
        by_risk = Risk().optimise(problem)
        narrower = replace(problem, pool=contenders(problem.pool, by_risk.weights, CONTENDERS))
        by_pro = problem.space.project(Pro().optimise(narrower).weights, problem.starts[0])
        return [by_risk, problem.evaluate(by_pro), Steady(self.restarts, smoothing=self.smoothing).optimise(problem)]
