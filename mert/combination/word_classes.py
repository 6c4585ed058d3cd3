"""Word classes, so that local voting can learn from few sentences."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

FREQUENT_WORDS = 60  # each has a class to itself, and they are the contexts for clustering
CLUSTERS = 30
MIN_USES = 3  # in different sentences
CLASSES = 1 + FREQUENT_WORDS + CLUSTERS  # class 0 is for rare and unseen words


def word_classes(
    sentences: Sequence[Sequence[Sequence[str]]], seed: int, clusters_words: bool = True
) -> dict[str, int]:
    """Maps words to classes, given each sentence's words from each system.

    The most frequent words get a class each. The others are clustered by k-means, by which of the frequent words come
    just before and after them. Rare words are left out. Without `clusters_words`, more words get a class each.
    """
    from sklearn.cluster import KMeans

    uses: Counter[str] = Counter()
    for outputs in sentences:
        uses.update(list(dict.fromkeys(chain.from_iterable(outputs))))  # not a set, whose order would decide ties
    words = [word for word, count in uses.most_common() if count >= MIN_USES]
    if not clusters_words:
        return {word: 1 + rank for rank, word in enumerate(words[: CLASSES - 1])}
    classes = {word: 1 + rank for rank, word in enumerate(words[:FREQUENT_WORDS])}
    rows = {word: row for row, word in enumerate(words[FREQUENT_WORDS:])}
    contexts = np.zeros((len(rows), 2, 1 + FREQUENT_WORDS))
    for line in chain.from_iterable(sentences):
        for before, word, after in zip(["", *line], line, [*line[1:], ""], strict=False):
            if word in rows:
                contexts[rows[word], 0, classes.get(before, 0)] += 1
                contexts[rows[word], 1, classes.get(after, 0)] += 1
    shares = contexts / contexts.sum(axis=2, keepdims=True)
    points = np.sqrt(shares).reshape(len(rows), 2 + 2 * FREQUENT_WORDS)
    if count := min(CLUSTERS, len(np.unique(points, axis=0))):
        clusters = KMeans(count, n_init=1, random_state=seed).fit_predict(points)
        classes |= {word: 1 + FREQUENT_WORDS + cluster for word, cluster in zip(rows, clusters.tolist(), strict=True)}
    return classes
