"""Moses' files of weights: init.opt, named dense weights, sparse weights, and what kbmira writes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError, counted
from extractor.io.inputs import read_byte_lines, read_settings_lines
from extractor.io.values import format_number, parse_float32
from mert.weights import Weights


class Starts(NamedTuple):
    """Holds each init.opt file's start weights, and the first file's bounds for random restarts."""

    points: Sequence[Doubles]
    low: Doubles
    high: Doubles


def read_starts(paths: Sequence[str], dimensions: int) -> Starts:
    """Reads init.opt files, each of which must have so many weights."""
    rows = [
        _parse_init(read_settings_lines(path), path, dimensions, needs_ranges=position == 0)
        for position, path in enumerate(paths)
    ]
    _, low, high = rows[0]
    if (low > high).any():
        raise InputError(f"the minimum of weight {(low > high).argmax() + 1} is above its maximum", paths[0])
    return Starts([file_rows[0] for file_rows in rows], low, high)


def _parse_init(entries: Iterable[tuple[int, str]], path: str, dimensions: int, needs_ranges: bool) -> Doubles:
    numbers = [parse_float32(word, path, number) for number, line in entries for word in line.split()]
    has_ranges = len(numbers) == 3 * dimensions
    has_only_weights = len(numbers) == dimensions
    if not has_ranges and (needs_ranges or not has_only_weights):
        cause = f"has {counted(len(numbers), 'number')}, but {counted(dimensions, 'feature')} need {3 * dimensions}"
        raise InputError(f"{cause}: a row of start weights, one of minima and one of maxima", path)
    return np.array(numbers).reshape(-1, dimensions)


def read_result(path: str, dimensions: int) -> Doubles:
    """Returns the weights in a weights.txt, which has one more if sparse features were folded."""
    weights = [parse_float32(word, path, number) for number, line in read_settings_lines(path) for word in line.split()]
    if len(weights) not in (dimensions, dimensions + 1):
        raise InputError(f"has {counted(len(weights), 'weight')} for {counted(dimensions, 'feature')}", path)
    return np.array(weights)


def format_init(*rows: Doubles) -> str:
    """Returns the text of an init.opt."""
    return "".join(format_weights(row).rstrip() + "\n" for row in rows)


def read_dense_weights(path: str, feature_names: Sequence[str]) -> Doubles:
    """Reads an init.opt, or lines of `Name= weight ...`, which are matched to the features by name."""
    entries = list(read_settings_lines(path))
    if not any("=" in line for _, line in entries):
        start: Doubles = _parse_init(entries, path, len(feature_names), needs_ranges=False)[0]
        return start
    counts: Counter[str] = Counter()
    weights = {}
    for number, line in entries:
        label, values = split_labelled(line, path, number)
        for value in values:
            weights[f"{label}_{counts[label]}"] = parse_float32(value, path, number)
            counts[label] += 1
    if sorted(weights) != sorted(feature_names):
        raise InputError(f"has weights for {' '.join(weights)}, but the features are {' '.join(feature_names)}", path)
    return np.array([weights[name] for name in feature_names])


def split_labelled(line: str, path: str, number: int) -> tuple[str, list[str]]:
    """Splits a line such as `LM0= 0.5` into its label and its values."""
    label, equals, values = line.rpartition("=")
    if not equals or re.search(r"\s", label.strip(), re.ASCII):
        raise InputError("expected `Name= weight ...`", path, number)
    return label.strip(), values.split()


def label_of(feature_name: str) -> str:
    """Returns `LM0` for `LM0_0`."""
    return feature_name.rpartition("_")[0]


def by_label(feature_names: Sequence[str], weights: Doubles) -> dict[str, list[str]]:
    """Groups the weights by their features' labels."""
    grouped: dict[str, list[str]] = {}
    for name, weight in zip(feature_names, weights, strict=True):
        grouped.setdefault(label_of(name), []).append(format_number(weight))
    return grouped


def labelled_lines(weights: Mapping[str, Sequence[str]]) -> list[str]:
    """Returns a line such as `LM0= 0.5` for each label."""
    return [" ".join([f"{label}=", *values]) for label, values in weights.items()]


def format_dense_weights(feature_names: Sequence[str], weights: Doubles) -> str:
    """Formats one weight a line, which is all that Moses' kbmira reads."""
    pairs = ((label, value) for label, values in by_label(feature_names, weights).items() for value in values)
    return "".join(f"{label}= {value}\n" for label, value in pairs)


def format_sparse_weights(weights: Mapping[str, float]) -> str:
    """Returns a line of `name weight` for each sparse feature."""
    return "".join(f"{name} {format_number(weight)}\n" for name, weight in weights.items())


def format_numbered_weights(weights: Weights) -> str:
    """Formats weights as kbmira and megam write them: `F0 weight` for the first dense feature, then the sparse ones."""
    numbered = {f"F{column}": weight for column, weight in enumerate(weights.dense)}
    return format_sparse_weights({**numbered, **weights.sparse})


def read_numbered_weights(path: str, dimensions: int) -> Weights:
    """Reads the lines of `F0 weight` and `name weight` that `kbmira` and `pro` write."""
    named = read_sparse_weights(path)
    dense = np.array([named.pop(f"F{column}", 0.0) for column in range(dimensions)])
    return Weights(dense, {name: weight for name, weight in named.items() if "_" in name})


def read_sparse_weights(path: str) -> dict[str, float]:
    """Reads a file whose lines are `name weight`."""
    weights: dict[str, float] = {}
    for number, line in enumerate(read_byte_lines(path), 1):
        # Names are made from hypotheses, with their no-break spaces and stray bytes.
        words = [word.decode(errors="surrogateescape") for word in line.split()]
        if not words or words[0].startswith("#"):
            continue
        if len(words) != 2:
            raise InputError("expected `name weight`", path, number)
        if words[0] in weights:
            raise InputError(f"{words[0]} has a weight already", path, number)
        weights[words[0]] = parse_float32(words[1], path, number)
    return weights


def format_weights(weights: Doubles) -> str:
    """Returns each weight and a space. Moses' scripts cannot read `1e+06`, so there are no exponents."""
    return "".join(f"{format_number(weight)} " for weight in weights)
