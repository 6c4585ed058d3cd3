"""The heavy dependencies, which a user installs only for the features that need them."""

from importlib.util import find_spec

from extractor.errors import InputError

EXTRAS = {
    "learn": "sklearn",
    "wsd": "simplemma",
    "discourse": "spacy",
    "cluster": "distributed",
}  # and a module of each


def require(extra: str, feature: str) -> None:
    if not find_spec(EXTRAS[extra]):
        raise InputError(f"{feature} needs the extra `{extra}`: in the clone, run pip install '.[{extra}]'")
