"""Names for a table's rows: the shortest part of the files' paths that tells them apart."""

import re
from collections.abc import Sequence
from pathlib import PurePath

DOT = re.compile(r"(?<!\d)\.|\.(?!\d)")  # but not a decimal point: `lr0.1` and `lr0.5` are not `1` and `5`


def short_names(paths: Sequence[str]) -> list[str]:
    """Returns a name for each path: `a` and `b` for exp/a/text and exp/b/text, or for test.a.de and test.b.de."""
    distinct = list(dict.fromkeys(paths))
    if len(distinct) < 2:
        return [PurePath(path).name for path in paths]
    folders = _without_shared([path.split("/") for path in distinct], end=-1)
    depth = 1
    while len({tuple(parts[-depth:]) for parts in folders}) < len(distinct):
        depth += 1
    pieces = [DOT.split("/".join(parts[-depth:])) for parts in folders]
    pieces = _without_shared(_without_shared(pieces, end=-1), end=0)
    names = [".".join(parts) for parts in pieces]
    if not all(name.strip("./") for name in names):  # as for ../text and ./text
        return list(paths)
    return [names[distinct.index(path)] for path in paths]


def _without_shared(lists: list[list[str]], end: int) -> list[list[str]]:
    """Drops the items that all lists have at this end, 0 or -1, but leaves each list one."""
    lists = [list(items) for items in lists]
    while min(map(len, lists)) > 1 and len({items[end] for items in lists}) == 1:
        for items in lists:
            del items[end]
    return lists
