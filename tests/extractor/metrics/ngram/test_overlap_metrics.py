"""RIBES, GTM, ROUGE-W, NIST, sentence BLEU and BEER's features against naive versions and sacrebleu."""

import math
from collections import Counter
from functools import cache
from itertools import combinations, pairwise, permutations, product
from random import Random

import pytest
from sacrebleu.metrics import BLEU

from extractor.metrics.meteor.beer_features import BeerFeatures
from tests.support import metric_named, statistics


def corpus(seed, count=300, references=2):
    random = Random(seed)

    def lines(letters, least):
        return [" ".join(random.choices(letters, k=random.randint(least, 14))) for _ in range(count)]

    return lines("aabbcdefxy", 0), [lines("aabbcdefg", 1) for _ in range(references)]


def sentence_scores(sctype, scconfig, hypotheses, references):
    metric = metric_named(sctype, scconfig)
    return metric.scores(statistics(metric, hypotheses, references), of_sentences=True).tolist()


def best_of(naive, hypotheses, references):
    rows = zip(hypotheses, *references, strict=True)
    return [max(naive(ours.split(), theirs.split()) for theirs in group) for ours, *group in rows]


def naive_ribes(hypothesis, reference):
    def starts(ngram, words):
        return [at for at in range(len(words)) if words[at : at + len(ngram)] == ngram]

    order = []
    for i in range(len(hypothesis)):
        windows = (span for size in range(len(hypothesis)) for span in [(i - size, i + 1), (i, i + size + 1)])
        for start, end in windows:
            ngram = hypothesis[start:end] if start >= 0 and end <= len(hypothesis) else None
            if ngram and len(starts(ngram, reference)) == len(starts(ngram, hypothesis)) == 1:
                order.append(starts(ngram, reference)[0] + i - start)
                break
    if len(order) < min(2, len(reference)):
        return 0
    rising = [first < second for first, second in combinations(order, 2)] or [True]
    brevity = min(1, math.exp(1 - len(reference) / len(hypothesis)))
    return sum(rising) / len(rising) * (len(order) / len(hypothesis)) ** 0.25 * brevity**0.1


def test_ribes():
    hypotheses, references = corpus(1)
    expected = best_of(naive_ribes, hypotheses, references)
    assert sentence_scores("RIBES", "", hypotheses, references) == pytest.approx(expected)
    assert sentence_scores("RIBES", "", ["a b", "a b"], [["a", "a c"]]) == pytest.approx([0.5**0.25, 0])


@pytest.mark.parametrize("exponent", [1, 2, 3])
def test_gtm(exponent):
    def naive(ours, theirs):
        lengths, total = len(ours) + len(theirs), 0
        for size in range(len(ours), 0, -1):
            for i, j in product(range(len(ours) - size + 1), range(len(theirs))):
                if ours[i : i + size] == theirs[j : j + size]:
                    ours[i : i + size], theirs[j : j + size], total = [1] * size, [2] * size, total + size**exponent
        return 2 * total ** (1 / exponent) / lengths

    hypotheses, references = corpus(exponent)
    expected = best_of(naive, hypotheses, references)
    assert sentence_scores("GTM", f"exponent:{exponent}", hypotheses, references) == pytest.approx(expected)


def test_sentence_bleu_is_sacrebleus_with_one_added():
    hypotheses, references = corpus(4)
    oracle = BLEU(smooth_method="add-k", tokenize="none", effective_order=True)
    expected = [
        oracle.sentence_score(ours, group).score / 100 for ours, *group in zip(hypotheses, *references, strict=True)
    ]
    assert sentence_scores("SENTBLEU", "", hypotheses, references) == pytest.approx(expected)


def beer_features(hypotheses, references, scconfig=""):
    rows = statistics(metric_named("BEER-FEATURES", f"jar:none,{scconfig}"), hypotheses, [references])
    return [dict(zip(BeerFeatures.parts, row[:-1].tolist(), strict=True)) for row in rows]


@cache
def trees_of(order):
    """How many permutation trees there are, and the nodes of one of them."""
    if len(order) == 1:
        return 1, Counter()
    for arity in range(2, len(order) + 1):
        count, nodes = 0, None
        for cuts in combinations(range(1, len(order)), arity - 1):
            blocks = [order[start:end] for start, end in pairwise([0, *cuts, len(order)])]
            if all(max(block) - min(block) + 1 == len(block) for block in blocks):
                kinds = {2: "monotone" if order[0] < order[-1] else "inverted", 4: "4-ary"}
                count += math.prod(trees_of(block)[0] for block in blocks)
                nodes = sum((trees_of(block)[1] for block in blocks), Counter([kinds.get(arity, "wider")]))
        if count:
            return count, nodes
    raise AssertionError(order)


def test_beers_word_order_on_every_permutation_of_six():
    orders = list(permutations(range(6)))
    found = beer_features(["0 1 2 3 4 5"] * len(orders), [" ".join(map(str, order)) for order in orders])
    for order, features in zip(orders, found, strict=True):
        count, nodes = trees_of(order)
        expected = {f"{kind} nodes": nodes[kind] / 5 for kind in ("monotone", "inverted", "4-ary", "wider")}
        expected["trees"] = math.log(count) / math.log(42)
        expected["rising pairs"] = sum(first < second for first, second in combinations(order, 2)) / 15
        assert {name: features[name] for name in expected} == pytest.approx(expected)


def test_beers_precisions_and_recalls(toy_meteor):
    (features,) = beer_features(["The large cats"], ["the big cat of old"], f"jar:{toy_meteor}")
    assert len(features) == 42
    expected = {
        "character 2-grams P": 4 / 11,
        "character 2-grams R": 4 / 13,
        "content words R": 2 / 3,
        "function words F1": 2 / 3,
        "exact P": 1 / 3,
        "stem R": 1 / 5,
        "synonym F1": 1 / 4,
        "paraphrase F1": 0,
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected)


def test_rouge_w():
    def naive(ours, theirs):
        @cache
        def best(i, j):
            """The weight, the run that ends here, and the reference's matched places."""
            if not i or not j:
                return 0, 0, ()
            if theirs[i - 1] == ours[j - 1]:
                weight, run, places = best(i - 1, j - 1)
                return weight + (run + 1) ** 1.2 - run**1.2, run + 1, (*places, i)
            weight, _, places = max(best(i - 1, j), best(i, j - 1), key=lambda cell: cell[0])
            return weight, 0, places

        runs = Counter(place - rank for rank, place in enumerate(best(len(theirs), len(ours))[2]))
        weight = sum(run**1.2 for run in runs.values()) ** (1 / 1.2)
        precision, recall = weight / max(len(ours), 1), weight / len(theirs) ** 1.2
        return weight and 2 * precision * recall / (precision + recall)

    hypotheses, references = corpus(5)
    assert sentence_scores("ROUGE-W", "", hypotheses, references) == pytest.approx(
        best_of(naive, hypotheses, references)
    )


def test_nist():
    def ngrams(line, n):
        words = line.split()
        return Counter(tuple(words[at : at + n]) for at in range(len(words) - n + 1))

    hypotheses, references = corpus(6, 60)
    hypotheses, lines = [line[:13] for line in hypotheses], [line for group in references for line in group]
    counts = sum((ngrams(line, n) for line in lines for n in range(1, 6)), Counter())
    counts[()], score = len(" ".join(lines).split()), 0
    for n in range(1, 6):
        rows = zip(hypotheses, *references, strict=True)
        matched = sum(
            (ngrams(ours, n) & (ngrams(first, n) | ngrams(second, n)) for ours, first, second in rows), Counter()
        )
        information = sum(count * math.log2(counts[key[:-1]] / counts[key]) for key, count in matched.items())
        score += information / sum(ngrams(line, n).total() for line in hypotheses)
    ratio = len(" ".join(hypotheses).split()) / (counts[()] / 2)
    metric = metric_named("NIST")
    assert ratio < 1
    expected = score * 0.5 ** (math.log(ratio) / math.log(2 / 3)) ** 2
    assert metric.score(statistics(metric, hypotheses, references).sum(axis=0)) == pytest.approx(expected, 1e-5)
