"""A combination that is ready to use: the vote, or a trained one as its folder stores it."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError, Mention
from extractor.io.log import Log
from extractor.io.outputs import write_together
from extractor.io.versioned import format_versioned, named_numbers, read_versioned
from extractor.objective.registry import TEXT_KEYS
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.text.languages import NAMES, check_english
from mert.combination.cleaning import Cleaning
from mert.combination.combiner import LANGUAGE, Combiner
from mert.combination.features import feature_names, vote_weights
from mert.combination.local_voting import LocalVoting
from mert.combination.migrations import FORMAT_VERSION, migrated
from mert.combination.sharing import map_sentences

WEIGHTS = "combination.json"
VOTING = "voting.npz"
VOTE_KEYS = {**TEXT_KEYS, "lang": LANGUAGE}


def model_files(folder: str) -> list[str]:
    """Returns the paths of the files that a model's folder may hold."""
    return [os.path.join(folder, name) for name in (WEIGHTS, VOTING)]


@dataclass(frozen=True)
class CombinationModel:
    """Combines named systems under one set of weights."""

    systems: Sequence[str]
    combiner: Combiner
    weights: Doubles
    cleaning: Cleaning = field(default_factory=Cleaning)
    fallback: str = ""  # the system whose lines are taken as they are, since no combination beat it
    training: Mapping[str, object] = field(default_factory=dict)  # how it was made; only people read this

    @classmethod
    def vote(cls, standing: Mapping[str, float], settings: Settings, run_keys: Sequence[str] = ()) -> Self:
        """Returns the vote of these systems, by name. `run_keys` are the settings that the caller reads itself."""
        if len(standing) < 3:
            raise InputError("two inputs have no majority; add a third, or train their combination on references")
        if not all(0 < weight < math.inf for weight in standing.values()):
            raise InputError(("each of the ", Mention("weights"), " must be a number above 0"))
        known = [*VOTE_KEYS, *run_keys]
        for item in settings.assignments:
            if not item.is_implied and (item.member or item.key not in known):
                raise InputError(f"a vote does not read it; it has {', '.join(known)}", f"the setting {item}")
        values = {key: settings.value_of(key, setting) for key, setting in VOTE_KEYS.items()}
        settings.check_normaliser(values["normalize"])
        cleaning = Cleaning.of(values["subwords"], values["normalize"])
        combiner = Combiner(values["lang"], standing=list(standing.values()))
        return cls(list(standing), combiner, vote_weights(len(standing)), cleaning)

    def combine(self, outputs: Sequence[Sequence[str]], workers: Workers, log: Log) -> list[str]:
        """Combines the outputs, which hold each sentence's line from each system."""
        if self.cleaning.normalize == "english":
            check_english([line for lines in outputs for line in lines])
        texts = map_sentences(workers, self._combine_line, outputs)
        return list(log.tracked(texts, "Combining", "lines", len(outputs)))

    def _combine_line(self, lines: Sequence[str]) -> str:
        lines = self.cleaning.cleaned(lines)
        if self.fallback:
            return lines[self.systems.index(self.fallback)]
        texts, _ = self.combiner.best_of_line(lines, self.weights)
        return texts[0]

    def write(self, folder: str) -> None:
        """Writes the model's files into the folder."""
        voting = self.combiner.voting
        names = feature_names(len(self.systems), bool(voting))
        fields = {
            "training": self.training,
            "systems": self.systems,
            "fallback": self.fallback,
            "language": self.combiner.language,
            **self.cleaning._asdict(),
            "local_voting": bool(voting),
            "weights": dict(zip(names, self.weights.tolist(), strict=True)),
            "usage": self.combiner.usage,
        }
        files = {VOTING: voting.to_bytes()} if voting else {}
        files[WEIGHTS] = format_versioned(FORMAT_VERSION, fields).encode(errors="backslashreplace")
        os.makedirs(folder, exist_ok=True)
        write_together(*((os.path.join(folder, name), [data]) for name, data in files.items()))

    @classmethod
    def read(cls, folder: str) -> Self:
        """Reads a model's folder, of any format version."""
        path = os.path.join(folder, WEIGHTS)
        if not os.path.isfile(path):
            raise InputError(f"there is no {WEIGHTS} here; name a folder from `multimert combine train` first", folder)
        fields = migrated(read_versioned(path, FORMAT_VERSION, "multimert combine train"))
        systems: Any = fields.get("systems")
        language: Any = fields.get("language")
        fallback = fields.get("fallback", "")
        are_names = isinstance(systems, list) and all(isinstance(name, str) for name in systems)
        if not are_names or language not in list(NAMES):
            raise InputError("its `systems` or `language` are not as `multimert combine train` writes them", path)
        cleaning = Cleaning(*(str(fields.get(key, "")) for key in Cleaning._fields))
        if fallback not in ["", *systems] or cleaning != Cleaning.of(*cleaning):
            raise InputError("its `fallback`, `subwords` or `normalize` has an unknown value", path)
        has_voting = bool(fields.get("local_voting"))
        weights = _weights(fields, feature_names(len(systems), has_voting), path)
        voting = LocalVoting.read(os.path.join(folder, VOTING), len(systems)) if has_voting else None
        combiner = Combiner(str(language), voting, named_numbers(fields.get("usage", {}), "usage", path))
        return cls(systems, combiner, weights, cleaning, fallback, fields.get("training", {}))


def _weights(fields: Mapping[str, Any], names: Sequence[str], path: str) -> Doubles:
    weights = named_numbers(fields.get("weights"), "weights", path)
    if mismatched := sorted(weights.keys() ^ set(names)):
        raise InputError(
            f"the weight of {mismatched[0]} is {'missing' if mismatched[0] in names else 'of no feature'}", path
        )
    return np.array([weights[name] for name in names], np.float64)
