"""Combining several systems' outputs from Python."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from extractor.errors import InputError
from extractor.io.log import SILENT
from extractor.io.values import parse_choice
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers, default_threads
from extractor.readers.entries import encode_line
from mert.api.objectives import Metrics, objective_of
from mert.api.texts import Labelled, Path, ReferenceTexts, Texts, in_order, references_of, strings, without_series
from mert.combination.local_voting import FORMS
from mert.combination.model import CombinationModel
from mert.combination.outputs import check_system_count
from mert.combination.training import ITERATIONS, OPTIMISER, RULES, Training
from mert.optimize.registry import parse_optimiser
from mert.reranking.lists import with_given_sources

Systems = Sequence[Texts] | Mapping[str, Texts]


@dataclass(frozen=True)
class Combination:
    """A trained combination. Scores are the maximised values on the tuning set; a loaded one has none.

    Attributes:
        score: Of the combined text.
        held_out: The same when each sentence is combined by weights that were tuned without its fold.
        system_scores: Each system's own, by name.
    """

    _model: CombinationModel = field(repr=False)
    score: float | None = None
    held_out: float | None = None
    system_scores: dict[str, float] = field(default_factory=dict)

    @property
    def fallback(self) -> str | None:
        """The system whose texts are returned as they are, if no combination clearly beat it."""
        return self._model.fallback or None

    def apply(self, systems: Systems, *, threads: int | None = None) -> list[str] | dict[Any, str]:
        """Combines new outputs of the same systems.

        Args:
            systems: As in training: by name, or in a list in the same order.
            threads: By default, the cores that the process may use, at most 8.

        Returns:
            As `vote` does.
        """
        named, wanted = _named(systems), self._model.systems
        if set(named) != set(wanted):
            raise InputError(f"the combination is of {', '.join(wanted)}, but these are {', '.join(named)}")
        return _combined(self._model, {name: named[name] for name in wanted}, threads)

    def save(self, folder: Path) -> None:
        """Writes the model, for `load_combination` and `multimert combine apply`.

        Args:
            folder: It is made if need be.
        """
        self._model.write(os.fspath(folder))


def vote(systems: Systems, *, settings: str = "", threads: int | None = None) -> list[str] | dict[Any, str]:
    """Combines the outputs of 2 to 32 recognisers, translators or people, without references or training.

    Args:
        systems: Each one's texts, in a list or by key; and those in a list, or in a dictionary by the system's name.
        settings: As in "normalize:nopunct,lang:de".
        threads: By default, the cores that the process may use, at most 8.

    Returns:
        A text for each sentence: in a list, or by key as the systems' are.

    Example:
        >>> vote([["A cat sat here."], ["The dog sat here."], ["The cat sits here."]])
        ['The cat sat here.']
    """
    named = _named(systems)
    return _combined(CombinationModel.vote(list(named), Settings.parse(settings)), named, threads)


def train_combination(
    systems: Systems,
    references: ReferenceTexts,
    metric: Metrics = "BLEU",
    *,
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
        systems: As for `vote`, and so is `threads`. Systems in a list are named "0", "1", ...
        references: As for `score`, and so are `metric`, `settings` and `sources`.
        voting: The form of local voting, "unigram" or "bigram"; by default none.
        optimizer: As for `tune`.
        iterations: Of the tuning loop, at most.
        seed: All randomness follows from it.

    Returns:
        The combination, and its scores.
    """
    if iterations < 2:
        raise InputError("iterations must be 2 or more")
    named, parsed = (
        _named(systems),
        with_given_sources(Settings.parse(settings), sources is not None),
    )
    objective, own = objective_of(metric, parsed, RULES), references_of(references, sources)
    outputs = _by_sentence({name: in_order(texts, own, f"the system {name}") for name, texts in named.items()})
    how = voting and parse_choice(voting, *FORMS), parse_optimiser(optimizer), iterations, seed
    with Workers(default_threads() if threads is None else threads) as workers:
        trained = Training(objective, parsed, workers, SILENT, *how).run([*named], [*named], outputs, own)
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
    """
    return Combination(CombinationModel.read(os.fspath(folder)))


def _named(systems: Systems) -> dict[str, Texts]:
    if hasattr(systems, "columns"):  # its rows or its columns could be the systems, and a column could hold keys
        raise InputError("name a data frame's systems, as in {name: frame[name] for name in ['a', 'b']}")
    given: dict[object, Any] = dict(systems.items() if isinstance(systems, Mapping) else enumerate(systems))
    named = {str(name): without_series(texts, f"the system {name}") for name, texts in given.items()}
    if any(isinstance(texts, Labelled) for texts in named.values()):  # then all Series go by their labels
        named |= {str(name): Labelled(texts.items()) for name, texts in given.items() if hasattr(texts, "iloc")}
    check_system_count(len(named))
    return dict(sorted(named.items()))  # so that their order decides no tie


def _combined(model: CombinationModel, named: Mapping[str, Texts], threads: int | None) -> list[str] | dict[Any, str]:
    first_name, first = next(iter(named.items()))
    keys = list(first) if isinstance(first, Mapping) else None
    columns = {}
    for name, texts in named.items():
        if isinstance(texts, Mapping) != (keys is not None):
            raise InputError("give all systems' texts by key, or all in lists")
        if isinstance(texts, Mapping) and (
            odd := [key for key in [*first, *texts] if key not in texts or key not in first]
        ):
            raise InputError(f"only one of the systems {first_name} and {name} has the sentence {odd[0]!r}")
        columns[name] = [texts[key] for key in first] if isinstance(texts, Mapping) else texts
    with Workers(default_threads() if threads is None else threads) as workers:
        combined = model.combine(_by_sentence(columns), workers, SILENT)
    return combined if keys is None else dict(zip(keys, combined, strict=True))


def _by_sentence(columns: Mapping[str, Sequence[str]]) -> list[tuple[str, ...]]:
    checked = [strings(texts, f"the system {name}") for name, texts in columns.items()]
    if len(set(map(len, checked))) > 1:
        sizes = ", ".join(f"{name} has {len(texts)}" for name, texts in columns.items())
        raise InputError(f"the systems differ in their number of sentences: {sizes}")
    return list(
        zip(*([encode_line(text).decode(errors="replace") for text in texts] for texts in checked), strict=True)
    )
