from typing import final

@final
class Ngrams:
    def __init__(self, orders: int) -> None: ...
