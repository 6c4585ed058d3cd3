"""Minimum Bayes risk decoding with fastchrf or RapidFuzz. Usage: mbr_peers.py CHRF|CER SAMPLES N"""

import sys
from pathlib import Path


def best_by_chrf(texts):
    from fastchrf import pairwise_chrf

    (scores,) = pairwise_chrf([texts], [texts])
    return max(range(len(texts)), key=lambda at: sum(scores[at]))


def best_by_cer(texts):
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    rates = cdist(texts, texts, scorer=Levenshtein.distance) / [len(text) for text in texts]
    return rates.sum(axis=1).argmin()


best = {"CHRF": best_by_chrf, "CER": best_by_cer}[sys.argv[1]]
lines = Path(sys.argv[2]).read_text().splitlines()
size = int(sys.argv[3])
for start in range(0, len(lines), size):
    texts = lines[start : start + size]
    print(texts[best(texts)])
