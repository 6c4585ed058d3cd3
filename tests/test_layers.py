import re
from collections import defaultdict
from graphlib import TopologicalSorter

from tests.support import ROOT


def test_imports_run_one_way():
    """Between the parts of the two packages: their subpackages and their top modules."""
    needs = defaultdict(set)
    for path in (path for package in ("extractor", "mert") for path in (ROOT / package).rglob("*.*")):
        if path.suffix in (".py", ".pyx", ".pxd") and path.parent.name + path.name != "mert__init__.py":
            part = ".".join(path.relative_to(ROOT).with_suffix("").parts[:2])
            needs[part] |= set(re.findall(r"(?m)^\s*from ((?:extractor|mert)\.\w+)", path.read_text())) - {part}
    order = list(TopologicalSorter(needs).static_order())  # raises on a cycle
    assert {"extractor.metrics", "mert.cli"} < set(order)
    assert not {"mert.decoders", "mert.combination"} & needs["mert.reranking"]
    assert not any(need.startswith("mert") for part in needs if part.startswith("extractor") for need in needs[part])
