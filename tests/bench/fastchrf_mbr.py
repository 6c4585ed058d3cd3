"""Minimum Bayes risk decoding with fastchrf. Usage: fastchrf_mbr.py SAMPLES N"""

import sys
from pathlib import Path

from fastchrf import pairwise_chrf

lines, size = Path(sys.argv[1]).read_text().splitlines(), int(sys.argv[2])
for start in range(0, len(lines), size):
    (scores,) = pairwise_chrf([texts := lines[start : start + size]], [texts])
    print(texts[max(range(size), key=lambda at: sum(scores[at]))])
