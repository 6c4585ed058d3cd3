"""The pool against dictionaries of rows."""

from itertools import pairwise

import numpy as np
import pytest

from extractor.errors import InputError
from extractor.pool import Pool
from extractor.sparse import ENTRY, SparseRows
from tests.support import rows_of


def sparse_rows(rows):
    names = sorted({name for row in rows for name in row}, reverse=len(rows) % 2)
    entries = np.array([(names.index(name), value) for row in rows for name, value in row.items()], ENTRY)
    return SparseRows(names, np.cumsum([0, *map(len, rows)]), entries)


def contents(pool):
    def row(number):
        entries = pool.sparse.entries[pool.sparse.offsets[number] : pool.sparse.offsets[number + 1]].tolist()
        sparse = {pool.sparse.names[column]: value for column, value in entries}
        return pool.features[number].tolist(), pool.statistics[number].tolist(), sparse

    spans = zip(pool.sentence_ids.tolist(), pairwise(pool.offsets), strict=True)
    return [(sentence, [row(number) for number in range(*span)]) for sentence, span in spans]


@pytest.mark.parametrize("keep_duplicates", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_gathering_keeps_first_appearances_in_order(seed, keep_duplicates):
    random, parts, expected = np.random.default_rng(seed), [], {}
    for size in random.integers(1, 300, 6):
        ids = random.choice([7, 0, 3, 10**9], size).tolist()
        features = random.choice([0.0, -0.0, 1.0], (size, 2)).tolist()
        statistics = random.integers(2, size=(size, 1)).tolist()
        sparse = [dict.fromkeys(random.permutation(["a_", "b_", "c_"])[: random.integers(3)].tolist(), 1) for _ in ids]
        parts.append(rows_of(ids, features, statistics, sparse=sparse_rows(sparse)))
        for sentence, *row in zip(ids, features, statistics, sparse, strict=True):
            if tuple(row) not in expected.setdefault(sentence, []) or keep_duplicates:
                expected[sentence].append(tuple(row))
    assert contents(Pool.gather(parts, keep_duplicates=keep_duplicates)) == list(expected.items())


def test_join_matches_by_sentence_and_features_and_the_first_counts():
    first = [rows_of([0, 1, 0], [[1], [1], [1]], [[10], [11], [12]]), rows_of([0], [[2]], [[13]])]
    second = [rows_of([1, 0, 0, 0], [[1], [2], [1], [2]], [[20, 0], [21, 0], [22, 0], [23, 0]])]
    assert contents(Pool.join([first, second])) == [
        (0, [([1], [10, 22, 0], {}), ([2], [13, 21, 0], {})]),
        (1, [([1], [11, 20, 0], {})]),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_join_names_the_member_that_lacks_a_row(order):
    members = [[rows_of([4, 4], [[1], [2.5]], [[0], [0]], "full")], [rows_of([4], [[1]], [[0]], "short")]]
    with pytest.raises(InputError, match=r"short: sentence 4 has no row with the features 2\.5, which full has"):
        Pool.join(members[::order])


def test_taking_sentences_and_folding_sparse_features():
    sparse = sparse_rows([{"a_": 2}, {}, {"a_": 1, "b_": 3}])
    pool = Pool.gather([rows_of([5, 6, 6], [[1], [2], [3]], [[7], [8], [9]], sparse=sparse)])
    assert contents(pool.take_sentences(np.array([1, 0, 1]))) == [contents(pool)[at] for at in (1, 0, 1)]
    assert contents(pool.without(np.array([True, True, False]))) == [contents(pool)[0], (6, contents(pool)[1][1][1:])]
    weights = np.array([{"a_": -1, "b_": 0.5}[name] for name in pool.sparse.names])
    assert pool.with_sparse_folded(weights).features.tolist() == [[1, -2], [2, 0], [3, 0.5]]
