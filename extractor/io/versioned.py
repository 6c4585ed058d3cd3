"""JSON files of our own, each of which names the version of its format."""

import json
from collections.abc import Mapping
from typing import Any

from extractor.errors import InputError
from extractor.io.inputs import read_lines


def format_versioned(version: int, fields: Mapping[str, object]) -> str:
    """Returns the fields as the text of a JSON file of this format version."""
    return json.dumps({"format_version": version, **fields}, indent=2, ensure_ascii=False) + "\n"


def read_versioned(path: str, newest: int, writer: str) -> dict[str, Any]:
    """Returns the fields of a file of any version up to `newest`. `writer` names the command that makes such files."""
    return parse_versioned("\n".join(read_lines(path)), path, newest, writer)


def parse_versioned(text: str, path: str, newest: int, writer: str) -> dict[str, Any]:
    """Returns the fields of a file's text, as `read_versioned` does."""
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", path, error.lineno) from None
    except (RecursionError, ValueError):
        raise InputError("its JSON is nested too deeply, or holds a number that is too long", path) from None
    version = fields.get("format_version") if isinstance(fields, dict) else None
    # A tool that rewrites JSON may turn 1 into 1.0, and Python counts `true` as 1.
    if not isinstance(version, int | float) or version is True or not version >= 1 or version % 1:
        raise InputError(f"has no format_version; is it from `{writer}`?", path)
    if version > newest:
        raise InputError(f"has format version {version}, which needs a newer multimert", path)
    return dict(fields)


def named_numbers(value: object, key: str, path: str) -> dict[str, float]:
    """Returns the field `key` of a JSON file, which must be an object of finite numbers."""
    if not isinstance(value, dict):
        raise InputError(f"`{key}` must be an object of names and numbers", path)
    for name, number in value.items():
        # The bound refuses NaN, infinity, and an integer that is too long for a float.
        if type(number) not in (int, float) or not abs(number) <= 1e300:
            raise InputError(f"the weight of {name} is not a finite number", path)
    return {name: float(number) for name, number in value.items()}
