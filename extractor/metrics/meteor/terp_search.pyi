from typing_extensions import disjoint_base

from extractor.metrics.meteor.alignment.matcher import MatchKernel

@disjoint_base
class TerpKernel(MatchKernel): ...
