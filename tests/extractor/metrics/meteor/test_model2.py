from collections import defaultdict
from random import Random

import numpy as np

from extractor.metrics.meteor.alignment.model2 import align_words


def naive_links(sources, targets, hints):
    probability = defaultdict(lambda: 1.0, dict.fromkeys(hints, 2.0))
    for _ in range(6):
        counts, totals, links = defaultdict(float, dict.fromkeys(hints, 1.0)), defaultdict(lambda: 50.0), []
        for source, target in zip(sources, targets, strict=True):
            links.append([])
            for j, word in enumerate(target):
                pulls = np.exp(
                    [-4 * abs((i + 0.5) / len(source) - (j + 0.5) / len(target)) for i in range(len(source))]
                )
                pairs = [(other, word) for other in [None, *source]]
                shares = np.append(0.08, 0.92 * pulls / pulls.sum()) * [probability[pair] for pair in pairs]
                links[-1].append(int(shares.argmax()) - 1)
                for pair, share in zip(pairs, shares / shares.sum(), strict=True):
                    counts[pair] += share
        for (other, _word), count in counts.items():
            totals[other] += count
        probability = {pair: (count + 1e-9) / totals[pair[0]] for pair, count in counts.items()}
    return links


def shuffled_corpus(sentences):
    random = Random(1)
    sources = [random.sample(range(60), random.randint(0, 9)) for _ in range(sentences)]
    return sources, [[f"t{word}" for word in random.sample(source, len(source))] for source in sources]


def test_it_equals_a_naive_version():
    sources, targets = shuffled_corpus(40)
    hints = {(source[0], f"t{source[0]}") for source in sources[:9] if source}
    assert align_words(sources, targets, hints) == naive_links(sources, targets, hints)


def test_it_finds_a_planted_dictionary_in_any_word_order():
    sources, targets = shuffled_corpus(500)
    rows = zip(sources, targets, align_words(sources, targets), strict=True)
    right = [
        at >= 0 and f"t{source[at]}" == word for source, *aligned in rows for word, at in zip(*aligned, strict=True)
    ]
    assert np.mean(right) > 0.99


def test_words_without_a_source_have_no_link():
    assert align_words([[], ["a"]], [["x", "y"], []]) == [[-1, -1], []]
