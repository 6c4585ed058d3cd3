"""Word classes, so that local voting can learn from few sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

OWN_CLASSES = 60  # for the most frequent words, which also are the contexts
SHARED_CLASSES = 30
MIN_USES = 3  # in different sentences
CLASSES = 1 + OWN_CLASSES + SHARED_CLASSES  # class 0 is for rare and unseen words


def word_classes(sentences: Sequence[Sequence[Sequence[str]]], seed: int) -> dict[str, int]:
    """Clusters words by their neighbours. Takes each sentence's words from each system."""
    from sklearn.cluster import KMeans

    uses = Counter(word for outputs in sentences for word in dict.fromkeys(word for own in outputs for word in own))
    words = [word for word, count in uses.most_common() if count >= MIN_USES]
    classes = {word: 1 + rank for rank, word in enumerate(words[:OWN_CLASSES])}
    rows = {word: row for row, word in enumerate(words[OWN_CLASSES:])}
    contexts = np.zeros((len(rows), 2, 1 + OWN_CLASSES))
    for line in (own for outputs in sentences for own in outputs):
        for before, word, after in zip(["", *line], line, [*line[1:], ""], strict=False):
            if word in rows:
                contexts[rows[word], 0, classes.get(before, 0)] += 1
                contexts[rows[word], 1, classes.get(after, 0)] += 1
    points = np.sqrt(contexts / contexts.sum(axis=2, keepdims=True)).reshape(len(rows), 2 + 2 * OWN_CLASSES)
    if count := min(SHARED_CLASSES, len(np.unique(points, axis=0))):
        clusters = KMeans(count, n_init=1, random_state=seed).fit_predict(points)
        classes |= {word: 1 + OWN_CLASSES + cluster for word, cluster in zip(rows, clusters.tolist(), strict=True)}
    return classes
