"""A decoder that combines systems' outputs. Its lists are always distinct."""

from collections.abc import Sequence
from functools import partial
from itertools import starmap

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError, counted, located
from extractor.parallel.threads import Workers
from extractor.sparse import SparseRows
from extractor.text.languages import parse_language
from extractor.text.reading import Reading
from mert.combination.combiner import Combiner
from mert.combination.features import feature_names
from mert.combination.local_voting import LocalVoting
from mert.combination.outputs import read_systems
from mert.combination.sharing import map_sentences
from mert.decoders.base import Ranked, Request, print_features
from mert.moses.ini import LANGUAGE, LOCAL_VOTING, MosesIni


class Combination:
    """Decodes by combining the systems' outputs."""

    def __init__(self, paths: Sequence[str], ini: MosesIni) -> None:
        self.paths = paths
        self._outputs = read_systems(paths, Reading()).outputs
        number, language = [(None, "en"), *ini.entries(LANGUAGE)][-1]
        with located(ini.path, number):
            language = parse_language(language)
        voting_paths = ini.paths(LOCAL_VOTING)
        voting = LocalVoting.read(voting_paths[0], len(paths)) if voting_paths else None
        self._combiner = Combiner(language, voting)
        self._names = feature_names(len(paths), bool(voting))

    def feature_names(self, workers: Workers) -> Sequence[str]:
        """Returns the names of the combination's features."""
        return self._names

    def decode(self, request: Request, workers: Workers) -> list[list[Ranked]]:
        """Returns each sentence's best combinations."""
        if (request.end or 0) > len(self._outputs):
            raise InputError(f"has {counted(len(self._outputs), 'line')}, but the input has more", self.paths[0])
        weights = request.weights.dense

        def ranked(texts: Sequence[str], features: Doubles) -> list[Ranked]:
            fields = print_features(self._names, features.astype(np.float32, "C"), SparseRows.empty(len(texts)))
            lines = [text.replace("\n", " ").encode() for text in texts]
            return list(map(Ranked, lines, fields, (features @ weights).tolist()))

        best = partial(self._combiner.best_of_line, weights=weights, count=request.count)
        outputs = self._outputs[request.first : request.end]
        return list(starmap(ranked, map_sentences(workers, best, outputs)))
