from typing import final

from extractor.metrics.rivals import RivalKernel

@final
class EditRivals(RivalKernel): ...
