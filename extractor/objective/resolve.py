"""`--scconfig`, `--factors` and `--filter`: the settings that turn an objective into a metric."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from extractor.errors import InputError, counted
from extractor.io.inputs import UTF8
from extractor.io.values import parse_choice, parse_integer, parse_number, split_commas, split_list
from extractor.metrics.base import Metric
from extractor.metrics.merge import Merge
from extractor.metrics.setting import Setting
from extractor.objective.objective import Member, Objective
from extractor.objective.registry import metric_class, metric_names
from extractor.text.style import NONE, TextStyle
from extractor.text.subwords import SUBWORDS
from extractor.text.tokenisers import TOKENISERS


def parse_encoding(name: str) -> str:
    try:
        "".encode(name.strip())  # unlike a lookup, this refuses codecs such as hex
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is not an encoding") from None
    return codecs.lookup(name.strip()).name


RUN_KEYS = {
    "encoding": Setting(parse_encoding, UTF8),
    "weights": Setting(lambda text: [parse_number(weight) for weight in re.split(r"(?<![eE])\+", text)]),
    "regtype": Setting.choice("none", "min", "average"),
    "regwin": Setting(parse_integer, 0),
}
TEXT_KEYS = {
    "case": Setting.choice("true", "false"),
    "tokenize": Setting(lambda text: parse_choice(text, *TOKENISERS, NONE), ""),
    "subwords": Setting(lambda text: parse_choice(text, *SUBWORDS, NONE), ""),
}


class Config:
    """Parsed `key:value,MEMBER.key:value`. Every metric's keys are allowed, as the loop gives all tools one string.

    With `raw_text`, each metric's defaults are sacrebleu's; otherwise they are Moses'. Paths start from `folder`.
    """

    def __init__(self, text: str = "", *, raw_text: bool = False, folder: str = "") -> None:
        self.text, self._raw_text, self._folder = text, raw_text, folder
        self._input_keys: set[str] = set()
        self._shared: dict[str, Any] = {}
        self._of_member: dict[Member, dict[str, Any]] = {}
        for item in filter(str.strip, split_list(text)):
            try:
                self._add(item)
            except InputError as error:
                raise InputError(f"--scconfig {item.strip()}: {error.cause}") from None
        run: dict[str, Any] = {key: setting.default for key, setting in RUN_KEYS.items()} | self._shared
        self.encoding, self.regtype, self.regwin = str(run["encoding"]), str(run["regtype"]), int(run["regwin"])

    def _add(self, item: str) -> None:
        name, colon, value = item.partition(":")
        label, _, key = name.strip().lower().rpartition(".")
        if not colon:
            raise InputError("expected key:value")
        if label:
            member = Member.named(label)
            known = _keys_of(member)
            values = self._of_member.setdefault(member, {})
        else:
            known, values, metrics = TEXT_KEYS | RUN_KEYS, self._shared, metric_names()
            while key not in known and (metric := next(metrics, None)):
                known |= metric_class(metric).settings
        if key not in known:
            raise InputError(f"there is no key {key!r}; the keys are {', '.join(sorted(known))}")
        if known[key].is_path and value:
            value = os.path.join(self._folder, os.path.expanduser(value))  # no shell expands a `~` after a colon
        values[key] = known[key].parse(value)
        if known[key].names_input:
            self._input_keys.add(key)

    def weighted(self, objective: Objective) -> Objective:
        return objective.reweighted(self._shared["weights"]) if "weights" in self._shared else objective

    def check_members(self, objective: Objective) -> None:
        """Refuses a setting that looks meant for a member of the objective, but would reach none."""
        members = [member.unweighted() for member in objective.members]
        classes = [metric_class(member.metric) for member in members]
        if any(metric.has_members for metric in classes):
            classes.append(metric_class("EXTERNAL"))  # which may be one of them
        for key in self._input_keys.difference(*(metric.settings for metric in classes)):
            raise InputError(f"--scconfig has the key {key}, but no member of {objective.labels} reads it")
        for addressed in self._of_member:
            if addressed not in members and any(member.metric == addressed.metric for member in members):
                raise InputError(f"--scconfig has a key for {addressed.label}, which is not in {objective.labels}")

    def extraction_settings(self) -> str:
        """The user's settings that statistics depend on, in one spelling. No default is in it, so it stays as it is."""
        items = [f"{key}:{value}" for key, value in self._shared.items() if key == "encoding" or key not in RUN_KEYS]
        for member, values in self._of_member.items():
            items += [f"{member.label}.{key}:{value}" for key, value in values.items()]
        return ",".join(sorted(items))

    def signatures(self, objective: Objective) -> list[str]:
        """Each member with all its settings, defaults too, as in `BLEU|case:true|reflen:closest`."""
        return list(map(self._signature, objective.members))

    def spelled_out(self, objective: Objective) -> Config:
        """The same settings, for a command that has Moses' defaults and reads UTF-8."""
        items = [
            f"{member.label}.{key}:{self._values(member)[key]}"
            for member in objective.members
            for key in metric_class(member.metric).raw_text_defaults
        ]
        return Config(",".join([self.text, *items, f"encoding:{UTF8}"]).lstrip(","), folder=self._folder)

    def language(self) -> str:
        return str(self._shared.get("lang", "en"))

    def cautions(self, objective: Objective) -> list[str]:
        """For each member that does less than its name promises, for lack of a resource."""
        return [f"Without jar:PATH, this is {self._signature(own)}" for own in objective.members if self._remarks(own)]

    def training_setup(self, member: Member) -> tuple[dict[str, str], list[str]]:
        """What `as_trained` takes: the member's settings, and the keys of its resources."""
        known, values = _keys_of(member), self._values(member)
        is_fixed = {key: not (known[key].resource or known[key].of_corpus or key == "subwords") for key in known}
        settings = {key: str(value) for key, value in values.items() if is_fixed[key] and value != ""}
        return settings, [key for key in known if known[key].resource and values[key]]

    def as_trained(
        self, member: Member, style: TextStyle, settings: Mapping[str, str], resources: Collection[str]
    ) -> Metric:
        """A learned model's member. Only paths, facts about the corpus, and the removal of marks are the user's."""
        known, given = _keys_of(member), self._values(member)
        for key in {*settings, *resources} - known.keys():
            raise InputError(f"there is no key {key!r}")
        for key in resources:
            if not given[key]:
                raise InputError(f"it needs --scconfig {key}:PATH, {known[key].resource}")
        values = {key: given[key] if known[key].of_corpus or key in resources else known[key].default for key in known}
        return self._built(member, style, values | {key: known[key].parse(text) for key, text in settings.items()})

    def metric(self, objective: Objective, factors: str = "", filters: str = "") -> Merge:
        each = zip(
            objective.members,
            _one_a_member("--factors", factors, objective),
            _one_a_member("--filter", filters, objective),
            strict=True,
        )
        return Merge([self._member_metric(*arguments) for arguments in each], objective.weights)

    def _values(self, member: Member) -> dict[str, Any]:
        metric = metric_class(member.metric)
        chosen = dict(metric.raw_text_defaults) if self._raw_text else {}
        chosen |= self._shared | self._of_member.get(member.unweighted(), {})
        return {key: chosen.get(key, setting.default) for key, setting in _keys_of(member).items()}

    def _remarks(self, member: Member) -> dict[str, str]:
        return metric_class(member.metric).remarks(self._values(member))

    def _signature(self, member: Member) -> str:
        values = self._values(member) | self._remarks(member)
        if metric_class(member.metric).has_members:
            del values["case"], values["tokenize"]  # its model decides on these
        return "|".join([member.label, *(f"{key}:{value}" for key, value in values.items() if value != "")])

    def _member_metric(self, member: Member, factors: str, command: str) -> Metric:
        values = self._values(member)
        return self._built(member, TextStyle(command.strip(), values["subwords"], _parse_factors(factors)), values)

    def _built(self, member: Member, style: TextStyle, values: Mapping[str, Any]) -> Metric:
        metric = metric_class(member.metric)
        build: Callable[..., Metric] = metric
        style = replace(style, lowercase=values["case"] == "false", tokenize=values["tokenize"])
        return build(style, *[self] * metric.has_members, **{key: values[key] for key in metric.settings})


def _keys_of(member: Member) -> dict[str, Setting]:
    return {**TEXT_KEYS, **metric_class(member.metric).settings}


def _one_a_member(option: str, text: str, objective: Objective) -> list[str]:
    count = len(objective.members)
    items = split_commas(text) if text and count > 1 else [text] * count
    if len(items) != count:
        cause = f"{option} has {counted(len(items), 'item')} for {objective.labels}"
        raise InputError(f"{cause}; give one a member, comma-separated, and write any other comma as `\\,`")
    return items


def _parse_factors(text: str) -> tuple[int, ...]:
    if text.strip() and not re.fullmatch(r"[0-9]{1,6}(\|[0-9]{1,6})*", text.strip()):
        raise InputError(f"--factors {text}: expected factor numbers such as 0 or 0|2")
    return tuple(map(int, text.split("|"))) if text.strip() else ()
