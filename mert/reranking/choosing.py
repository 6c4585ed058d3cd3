"""Picks each sentence's best candidates from a stream of batches."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from extractor.arrays import Offsets
from extractor.corpus.candidates import Candidates
from mert.optimize.ranking import FeatureMatrix
from mert.weights import Weights

ROUNDING = 1e-14  # scores this close, as a share, differ only by their order of addition
JSON_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,2})?")


class Choice(NamedTuple):
    """Holds a chosen candidate. Its `former_rank` counts from 1, through all the lists."""

    text: str
    score: float
    former_rank: int
    fields: Mapping[str, Any]


class Leaders:
    """Keeps each sentence's `count` best candidates so far, the best first. Of equals the earlier wins, as in tuning.

    Args:
        keeps_fields: Whether a choice has the other fields of its record.
    """

    def __init__(self, weights: Weights, count: int = 1, keeps_fields: bool = False) -> None:
        self._weights = weights
        self._count = count
        self._keeps_fields = keeps_fields
        self._seen: Counter[int] = Counter()
        self.of_sentence: dict[int, list[Choice]] = defaultdict(list)

    def add(self, batch: Candidates) -> None:
        """Lets the batch's candidates compete."""
        order = np.argsort(batch.sentence_ids, kind="stable")
        sentences, starts, sizes = np.unique(batch.sentence_ids[order], return_index=True, return_counts=True)
        features = FeatureMatrix(batch.features[order], batch.sparse.take(order))
        offsets = np.append(starts, len(batch))
        weights = self._weights.as_vector(batch.sparse.names)
        places = features.best_rows(offsets, weights)
        if self._count > 1:
            runners_up = np.flatnonzero(features.among_best(offsets, weights, self._count))
            places = np.union1d(places, runners_up)

        rows = order[places]
        ranks = 1 + places - np.repeat(starts, sizes)[places]
        fields = _fields_of(batch, rows) if self._keeps_fields else [{}] * len(rows)
        ids = batch.sentence_ids[rows].tolist()
        texts = batch.given_texts(rows)
        scores = features.scores(weights)[places].tolist()
        for sentence, text, score, rank, of_row in zip(ids, texts, scores, ranks.tolist(), fields, strict=True):
            choice = Choice(text, score, self._seen[sentence] + rank, of_row)
            self._insert(self.of_sentence[sentence], choice)
        self._seen.update(dict(zip(sentences.tolist(), sizes.tolist(), strict=True)))

    def _insert(self, leaders: list[Choice], choice: Choice) -> None:
        place = len(leaders)
        tolerance = ROUNDING * abs(choice.score)
        while place and choice.score > leaders[place - 1].score + tolerance:
            place -= 1
        leaders.insert(place, choice)
        del leaders[self._count :]


def best_texts(batches: Iterable[Candidates], choices: Sequence[Weights]) -> list[dict[int, str]]:
    """Returns, for each choice of weights, each sentence's best text."""
    all_leaders = [Leaders(weights) for weights in choices]
    for batch in batches:
        for leaders in all_leaders:
            leaders.add(batch)
    return [{sentence: best.text for sentence, (best,) in leaders.of_sentence.items()} for leaders in all_leaders]


def _fields_of(batch: Candidates, rows: Offsets) -> list[dict[str, Any]]:
    """Returns these rows' fields besides the key and the text. Moses' format has only the features."""
    if batch.table is None:
        shortest = batch.features[rows].astype(str).astype(float)  # 0.1, and not 0.10000000149
        return [dict(zip(batch.feature_names, values, strict=True)) for values in shortest.tolist()]
    table = batch.table.take(rows)
    is_text_file = table.format not in ("JSON", "Parquet")
    columns = {name: table.values(name) for name in table.free_names()}
    records = []
    for row in range(len(rows)):
        records.append({name: _as_json(cells[row], is_text_file) for name, cells in columns.items()})
    return records


def _as_json(cell: Any, is_from_text_file: bool) -> Any:
    if is_from_text_file and isinstance(cell, str) and JSON_NUMBER.fullmatch(cell):
        return json.loads(cell)
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
