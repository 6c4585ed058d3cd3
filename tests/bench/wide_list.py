"""Makes up a list with many features, sorted by a model that knows part of the truth.

Usage: wide_list.py LIST REFERENCE
"""

import sys

import numpy as np

SENTENCES, HYPOTHESES, FEATURES, WORDS = 400, 50, 1000, 20

random = np.random.default_rng(1)
truth = random.normal(size=FEATURES)
model = truth + random.normal(size=FEATURES)
with open(sys.argv[1], "w") as nbest, open(sys.argv[2], "w") as references:
    for sentence in range(SENTENCES):
        words = ["the", *(f"w{number}" for number in random.integers(5000, size=WORDS - 1))]
        print(*words, file=references)
        features = random.normal(size=(HYPOTHESES, FEATURES)).round(3)
        features = features[np.argsort(-features @ model)]
        quality = 2 * features @ truth / np.sqrt(FEATURES) + random.normal(size=HYPOTHESES)
        for row, errors in zip(features, np.clip(6 - quality, 0, WORDS - 1).astype(int), strict=True):
            print(sentence, "|||", *["x"] * errors, *words[errors:], "||| F=", *row.tolist(), "||| 0", file=nbest)
