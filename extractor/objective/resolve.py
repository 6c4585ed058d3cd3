"""From a user's words to an Objective. Whatever is wrong with the words is refused here."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from extractor.errors import InputError, counted
from extractor.io.values import split_commas
from extractor.objective.building import read_model, users_keys
from extractor.objective.objective import Member, Objective
from extractor.objective.registry import (
    declared_settings,
    is_learned,
    metric_class,
    metric_names,
    metric_of,
    setting_of,
)
from extractor.objective.words import RUN_KEYS, TARGET_TOKENISER, Assignment, MetricList, Settings
from extractor.text.tokenisers import KOREAN


class Rules(NamedTuple):
    """Says how a command reads its settings.

    Attributes:
        raw_text: Whether the defaults are sacrebleu's, for raw text, or Moses', for tokenised text.
        strict: Whether a key that nothing reads is refused. Moses' loop gives one string to all its steps.
        run_keys: Which of the keys that belong to no metric the command reads.
        scores_text: Whether the objective will score text, or only sum stored statistics.
    """

    raw_text: bool = False
    strict: bool = False
    run_keys: tuple[str, ...] = tuple(RUN_KEYS)
    scores_text: bool = True


MOSES = Rules()
STORED_STATISTICS = Rules(scores_text=False)
TUNING = Rules(raw_text=True, strict=True, run_keys=("encoding", "text_format", "empty", "regtype", "regwin"))
SCORING = Rules(raw_text=True, strict=True, run_keys=("encoding", "text_format", "empty"))


def resolve_objective(
    metrics: str | MetricList, settings: Settings, rules: Rules, stored: Sequence[Member | None] = ()
) -> Objective:
    """Makes the objective that these words name.

    Args:
        metrics: As in `BLEU:2,TER:1`.
        settings: Each reaches every member that has its key.
        rules: The command's way to read them.
        stored: For each metric, the member that stored statistics were made with, if known. It gives the defaults.

    Returns:
        The objective, with a value for every key of every member.
    """
    return resolve_objectives([metrics], settings, rules, stored)[0]


def resolve_objectives(
    lists: Sequence[str | MetricList], settings: Settings, rules: Rules, stored: Sequence[Member | None] = ()
) -> list[Objective]:
    """Makes several objectives that share their settings, so that a key need only be read by one of them."""
    resolver = _Resolver(settings, rules)
    objectives = []
    for item in lists:
        metrics = MetricList.parse(item) if isinstance(item, str) else item
        factors = map(_parse_factors, _item_for_each_member("--factors", settings.factors, metrics))
        filters = map(str.strip, _item_for_each_member("--filter", settings.filters, metrics))
        stored_members = stored or [None] * len(metrics.labels)
        members = map(resolver.member, metrics.labels, factors, filters, stored_members)
        objectives.append(Objective(tuple(members), resolver.weights(metrics)))
        _check_directions(objectives[-1])
    labels = [label for objective in objectives for label in objective.labels]
    resolver.check_unread(list(dict.fromkeys(labels)))
    return objectives


class _Resolver:
    """Gives each member its values, and notes which assignments were read."""

    def __init__(self, settings: Settings, rules: Rules) -> None:
        self._settings = settings
        self._rules = rules
        self._read = {item for key in rules.run_keys for item in settings.reaching("", key)}

    def member(self, label: str, factors: tuple[int, ...], command: str, stored: Member | None) -> Member:
        """Returns the member with a value for each key: the user's, or else the stored one, or else the default."""
        defaults = self._raw_text_defaults(label) if self._rules.raw_text else {}
        if stored:
            defaults.update(stored.settings)
            factors = factors or stored.factors
        values = {
            key: self._value(label, key, defaults.get(key, setting.default))
            for key, setting in declared_settings(label).items()
        }
        self._settings.check_normaliser(values.get("normalize", ""))
        if is_learned(label) and self._rules.scores_text:
            values |= self._inner_values(label, values, defaults)
        elif stored:
            values |= {key: value for key, value in stored.settings if key not in values}
        return Member(label, tuple(values.items()), factors, command)

    def _raw_text_defaults(self, label: str) -> dict[str, Any]:
        kind = metric_class(label)
        defaults = dict(kind.raw_text_defaults)
        tokeniser = self._settings.implied_text(TARGET_TOKENISER)
        # Korean has spaces, so there TER and WER count the words between them, as in sacrebleu and jiwer.
        lacks_words = kind.compares_words and not kind.counts_characters and tokeniser != KOREAN
        if tokeniser and (defaults.get("tokenize") == "13a" or lacks_words):
            defaults["tokenize"] = tokeniser
        return defaults

    def _inner_values(self, label: str, values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
        """Returns the values that a learned metric holds for its members, under names such as `METEOR.jar`."""
        model, _ = read_model(label, values)
        inner_values = {}
        for inner, key, is_used in users_keys(model):
            name = f"{inner}.{key}"
            inherits_language = key == "lang" and values.get("lang")
            default = values["lang"] if inherits_language else setting_of(inner, key).default
            value = self._value(inner, key, defaults.get(name, default))
            if is_used:
                inner_values[name] = value
        return inner_values

    def _value(self, label: str, key: str, default: Any) -> Any:
        assignments = self._settings.reaching(label, key)
        if key in metric_class(label).settings or metric_class(label).compares_text:
            self._read.update(assignments)
        if key == "tokenize" and self._rules.raw_text and metric_class(label).counts_characters:
            assignments = [item for item in assignments if item.member]
        return assignments[-1].value(setting_of(label, key)) if assignments else default

    def weights(self, metrics: MetricList) -> tuple[float, ...]:
        weights = self._settings.value_of("weights")
        if weights is None or len(metrics.labels) == 1 < len(weights):  # Moses ignores these beside a single metric
            return metrics.weights
        self._read.update(self._settings.reaching("", "weights"))
        if len(weights) != len(metrics.labels):
            raise InputError(f"the settings have {counted(len(weights), 'weight')} for {','.join(metrics.labels)}")
        if metrics.has_weights and weights != metrics.weights:
            raise InputError("the settings have other weights than the list of metrics; give them in one place")
        return MetricList(metrics.labels, weights).weights

    def check_unread(self, labels: Sequence[str]) -> None:
        """Refuses a typed setting that nothing has read."""
        for item in self._settings.assignments:
            if item in self._read or item.is_implied or self._may_be_for_another_step(item, labels):
                continue
            cause = f"no member of {','.join(labels)} reads it"
            other_keys = {key for label in labels for key in declared_settings(label)} - {item.key}
            if other_keys:
                cause += f"; they have {', '.join(sorted(other_keys))}"
            raise InputError(cause, f"the setting {item}")

    def _may_be_for_another_step(self, item: Assignment, labels: Sequence[str]) -> bool:
        if self._rules.strict:
            return False
        of_each_metric = map(declared_settings, [item.member] if item.member else metric_names())
        setting = next((keys[item.key] for keys in of_each_metric if item.key in keys), None)
        if setting is None:
            return False
        if not self._rules.scores_text:
            return True
        is_misspelt = item.member not in labels and metric_of(item.member) in map(metric_of, labels)
        return not (setting.names_input or is_misspelt)


def _check_directions(objective: Objective) -> None:
    """Refuses both ways to minimise EXTERNAL at once, since they would cancel."""
    for member, weight in zip(objective.members, objective.weights, strict=True):
        if weight < 0 and ("better", "lower") in member.settings:
            raise InputError(f"better:lower minimises {member.label} already, so give it a weight above 0")


def _item_for_each_member(option: str, text: str, metrics: MetricList) -> list[str]:
    count = len(metrics.labels)
    items = split_commas(text) if text and count > 1 else [text] * count
    if len(items) != count:
        cause = f"{option} has {counted(len(items), 'item')} for {','.join(metrics.labels)}"
        raise InputError(f"{cause}; give one for each member, comma-separated, and write any other comma as `\\,`")
    return items


def _parse_factors(text: str) -> tuple[int, ...]:
    if not text.strip():
        return ()
    if not re.fullmatch(r"[0-9]{1,6}(\|[0-9]{1,6})*", text.strip()):
        raise InputError(f"--factors {text}: expected factor numbers such as 0 or 0|2")
    return tuple(map(int, text.split("|")))
