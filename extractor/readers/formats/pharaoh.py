"""Word alignments in Pharaoh's format: a line a sentence, with links such as `0-1`, from 0, the source first."""

import re

from extractor.errors import InputError, counted


def parse_links(line: str, source_length: int, target_length: int, path: str, number: int) -> list[tuple[int, ...]]:
    """Returns, for each target word, the positions of its source words."""
    sources: list[set[int]] = [set() for _ in range(target_length)]
    for text in line.split():
        link = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", text)
        if not link:
            raise InputError(f"{text[:60]!r} is no link such as 0-1", path, number)
        source, target = map(int, link.groups())
        if source >= source_length or target >= target_length:
            sizes = f"the source has {counted(source_length, 'word')} and the reference {target_length}"
            raise InputError(f"the link is {text}, but {sizes}; links count from 0, the source first", path, number)
        sources[target].add(source)
    return [tuple(sorted(positions)) for positions in sources]
