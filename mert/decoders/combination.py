"""A decoder that combines systems' outputs. Its lists are always distinct."""

from collections.abc import Sequence

import numpy as np

from extractor.errors import InputError, counted, located
from extractor.native.workers import Workers
from extractor.sparse import SparseRows
from extractor.text.languages import parse_language
from extractor.text.reading import Reading
from mert.combination.combiner import Combiner
from mert.combination.features import feature_names
from mert.combination.outputs import read_outputs
from mert.combination.voting import LocalVoting
from mert.decoders.base import Ranked, Request, print_features
from mert.moses.ini import LANGUAGE, LOCAL_VOTING, MosesIni


class Combination:
    def __init__(self, paths: Sequence[str], ini: MosesIni) -> None:
        self.paths, self._outputs = paths, read_outputs(paths, Reading())[1]
        number, language = [(None, "en"), *ini.entries(LANGUAGE)][-1]
        with located(ini.path, number):
            language = parse_language(language)
        voting = next((LocalVoting.read(path, len(paths)) for path in ini.paths(LOCAL_VOTING)), None)
        self._combiner, self._names = Combiner(language, voting), feature_names(len(paths), bool(voting))

    def feature_names(self, workers: Workers) -> Sequence[str]:
        return self._names

    def decode(self, request: Request, workers: Workers) -> list[list[Ranked]]:
        if (request.end or 0) > len(self._outputs):
            raise InputError(f"has {counted(len(self._outputs), 'line')}, but the input has more", self.paths[0])
        lists, weights = [], request.weights.dense
        for paths in self._combiner.decode(self._outputs[request.first : request.end], weights, request.count, workers):
            texts = (text.encode() for text in paths.texts)
            no_sparse = SparseRows.empty(len(paths.texts))
            features = print_features(self._names, paths.features.astype(np.float32), no_sparse)
            lists.append(list(map(Ranked, texts, features, (paths.features @ weights).tolist())))
        return lists
