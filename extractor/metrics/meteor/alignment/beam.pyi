from typing import final

@final
class Aligner:
    def __init__(self, stages: tuple[str, ...]) -> None: ...
