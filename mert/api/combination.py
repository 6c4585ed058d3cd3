"""Combining several systems' outputs from Python."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from extractor.corpus.join import joined, keys_of_table
from extractor.corpus.keys import Keys
from extractor.corpus.table import KEY_COLUMN
from extractor.errors import InputError
from extractor.io.log import SILENT
from extractor.io.values import parse_choice
from extractor.parallel.threads import Workers
from extractor.readers.columns import TEXT
from extractor.readers.formats.memory import is_frame, is_series, materialised, table_of_sentences
from mert.api.objectives import Metrics, objective_of, parse_settings
from mert.api.texts import IN_MEMORY, Path, ReferenceTexts, Texts, references_of, sentence_table
from mert.combination.local_voting import FORMS
from mert.combination.model import CombinationModel
from mert.combination.outputs import check_system_count, texts_by_sentence
from mert.combination.standing import named_standing
from mert.combination.training import ITERATIONS, OPTIMISER, RULES, Training
from mert.optimize.registry import parse_optimiser

Systems = Sequence[Texts] | Mapping[str, Texts]


@dataclass(frozen=True)
class Combination:
    """Holds a trained combination. Scores are the maximised values on the tuning set; a loaded one has none.

    Attributes:
        score: The score of the combined text.
        held_out: The same when each sentence is combined by weights that were tuned without its fold.
        system_scores: Each system's score, by its name.
    """

    _model: CombinationModel = field(repr=False)
    score: float | None = None
    held_out: float | None = None
    system_scores: dict[str, float] = field(default_factory=dict)

    @property
    def fallback(self) -> str | None:
        """Returns the system whose texts are returned as they are, if no combination clearly beat it."""
        return self._model.fallback or None

    def apply(self, systems: Systems, *, threads: int | None = None) -> list[str] | dict[Any, str]:
        """Combines new outputs of the same systems.

        Args:
            systems: As in training: by name, or in a list in the same order.
            threads: By default, the cores that the process may use, at most 8.

        Returns:
            A text for each sentence: in a list, or by key as the systems' are.
        """
        named = _named(systems)
        wanted = self._model.systems
        if set(named) != set(wanted):
            raise InputError(f"the combination is of {', '.join(wanted)}, but these are {', '.join(named)}")
        return _combined(self._model, {name: named[name] for name in wanted}, threads)

    def save(self, folder: Path) -> None:
        """Writes the model, for `load_combination` and `multimert combine apply`.

        Args:
            folder: The model's folder, which is made if need be.
        """
        self._model.write(os.fspath(folder))


def vote(
    systems: Systems,
    *,
    weights: Mapping[Any, float] | None = None,
    language: str = "",
    settings: str = "",
    threads: int | None = None,
) -> list[str] | dict[Any, str]:
    """Combines the outputs of 3 to 32 recognisers, translators or people, without references or training.

    Args:
        systems: Each one's texts, in a list or by key; and those in a list, or in a dictionary by the system's name.
        weights: How much some systems count, by name or position, beside the others' 1.
        language: Such as "de", whose stems then help to align the words.
        settings: As in "normalize:nopunct".
        threads: By default, the cores that the process may use, at most 8.

    Returns:
        A text for each sentence: in a list, or by key as the systems' are.

    Example:
        >>> vote([["A cat sat here."], ["The dog sat here."], ["The cat sits here."]])
        ['The cat sat here.']
    """
    named = _named(systems)
    parsed = parse_settings(settings, language)
    weight_of = {str(name): float(weight) for name, weight in (weights or {}).items()}
    standing = named_standing(list(named), _by_sentence(named, None), weight_of)
    return _combined(CombinationModel.vote(standing, parsed), named, threads)


def train_combination(
    systems: Systems,
    references: ReferenceTexts,
    metric: Metrics = "BLEU",
    *,
    language: str = "",
    settings: str = "",
    sources: Texts | None = None,
    voting: str | None = None,
    optimizer: str = OPTIMISER,
    iterations: int = ITERATIONS,
    seed: int = 1,
    threads: int | None = None,
) -> Combination:
    """Tunes a combination, as `multimert combine train` does.

    Args:
        systems: The outputs, as for `vote`. Systems in a list are named "0", "1", ...
        references: Each sentence's reference or a list of them, as for `score`.
        metric: The objective, such as "BLEU" or "BLEU:1,TER:1".
        language: The outputs' language, such as "de", or a pair such as "en-de".
        settings: The metrics' settings, as in "case:false".
        sources: Each sentence's source, for a metric that reads them.
        voting: The form of local voting, "unigram" or "bigram"; by default none.
        optimizer: The optimiser's name, as for `tune`.
        iterations: The most runs that the tuning loop may make.
        seed: All randomness follows from it.
        threads: By default, the cores that the process may use, at most 8.

    Returns:
        The combination, and its scores.

    Example:
        >>> references = ["the cat sat here", "we leave at noon"]
        >>> systems = {"good": references, "poor": ["a cat sits there", "we live at moon"]}
        >>> train_combination(systems, references, "WER").apply(systems)
        ['the cat sat here', 'we leave at noon']
    """
    if iterations < 2:
        raise InputError("iterations must be 2 or more")
    named = _named(systems)
    parsed = parse_settings(settings, language, has_sources=sources is not None)
    objective = objective_of(metric, parsed, RULES)
    joined_references = references_of(references, sources)
    outputs = _by_sentence(named, joined_references.keys)
    voting = voting and parse_choice(voting, *FORMS)
    optimizer = parse_optimiser(optimizer)
    with Workers(threads) as workers:
        training = Training(objective, parsed, workers, SILENT, voting, optimizer, iterations, seed)
        trained = training.run(list(named), list(named), outputs, joined_references)
    score = objective.metric().score
    held_out = None if trained.held_out is None else score(trained.held_out)
    of_systems = dict(zip(named, map(score, trained.of_systems), strict=True))
    return Combination(trained.model, score(trained.combined), held_out, of_systems)


def load_combination(folder: Path) -> Combination:
    """Reads a model.

    Args:
        folder: From `Combination.save` or `multimert combine train`.

    Returns:
        The combination, without scores.

    Example:
        >>> references = ["the cat sat here", "we leave at noon"]
        >>> systems = {"good": references, "poor": ["a cat sits there", "we live at moon"]}
        >>> train_combination(systems, references, "WER").save("model")
        >>> load_combination("model").apply(systems)
        ['the cat sat here', 'we leave at noon']
    """
    return Combination(CombinationModel.read(os.fspath(folder)))


def _named(systems: Systems) -> dict[str, Any]:
    if is_frame(systems):  # its rows or its columns could be the systems, and a column could hold keys
        raise InputError("name a data frame's systems, as in {name: frame[name] for name in ['a', 'b']}")
    pairs = systems.items() if isinstance(systems, Mapping) else enumerate(systems)
    named = {str(name): materialised(texts) for name, texts in pairs}
    check_system_count(len(named))
    series = {name: texts for name, texts in named.items() if is_series(texts)}
    if any(KEY_COLUMN in table_of_sentences(texts, name).columns for name, texts in series.items()):
        named |= {name: dict(texts.items()) for name, texts in series.items()}  # then all go by their labels
    return dict(sorted(named.items()))  # so that their order decides no tie


def _combined(model: CombinationModel, named: Mapping[str, Texts], threads: int | None) -> list[str] | dict[Any, str]:
    with Workers(threads) as workers:
        combined = model.combine(_by_sentence(named, None), workers, SILENT)
    given_keys = table_of_sentences(next(iter(named.values())), "").columns.get(KEY_COLUMN)
    return combined if given_keys is None else dict(zip(given_keys, combined, strict=True))


def _by_sentence(named: Mapping[str, Texts], keys: Keys | None) -> list[tuple[str, ...]]:
    """Returns each sentence's text from each system, in the order of the keys or else of the first system."""
    tables = [sentence_table(texts, f"the system {name}", TEXT) for name, texts in named.items()]
    have_keys = [KEY_COLUMN in table.columns for table in tables]
    if keys is None and any(have_keys) and not all(have_keys):
        raise InputError("give all systems' texts by key, or all in lists")
    keys = keys or keys_of_table(tables[0], IN_MEMORY)
    return texts_by_sentence([joined(table, keys, IN_MEMORY) for table in tables])
