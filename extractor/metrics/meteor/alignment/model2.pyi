from collections.abc import Hashable, Iterable, Sequence

def align_words(
    sources: Sequence[Sequence[Hashable]],
    targets: Sequence[Sequence[Hashable]],
    hints: Iterable[tuple[Hashable, Hashable]] = ...,
) -> list[list[int]]: ...
