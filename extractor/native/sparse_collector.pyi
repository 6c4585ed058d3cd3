from typing_extensions import disjoint_base

@disjoint_base
class SparseCollector:
    def __init__(self, path: str) -> None: ...
