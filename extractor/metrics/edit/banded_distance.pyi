from typing import final

@final
class BandedDistance: ...
