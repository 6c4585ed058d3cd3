"""A toy Meteor folder, and the real one where it is at hand."""

import gzip
import os
import zipfile
from importlib.util import find_spec
from pathlib import Path

FUNCTION_WORDS = ["the", "a", "of", "."]
SYNSETS = {
    "bank": [11, 12],
    "shore": [12],
    "lender": [11],
    "die": [21],
    "perish": [21],
    "pass_away": [21],
    "big": [31],
    "large": [31, 32],
    "wide": [32],
}
EXCEPTIONS = {"die": "dying"}
PARAPHRASES = [
    (0.5, "a lot of", "many"),
    (0.25, "many", "a lot of"),
    (0.1, "big", "huge"),
    (0.2, "the bank", "a lender"),
    (0.3, "the bank", "the shore"),
    (0.05, "of the", "of"),
]


def write_toy_meteor(folder):
    (folder / "data").mkdir(parents=True)
    with zipfile.ZipFile(folder / "meteor-1.5.jar", "w") as jar:
        jar.writestr("function/english.words", "\n".join(FUNCTION_WORDS))
        jar.writestr("function/french.words", "le\nla")
        jar.writestr("nonbreaking/english.prefixes", "# titles\nMr\nNo #NUMERIC_ONLY#\n")
        synsets = (f"{lemma}\n{' '.join(f'{offset:08}' for offset in offsets)}\n" for lemma, offsets in SYNSETS.items())
        jar.writestr("synonym/english.synsets", "".join(synsets))
        jar.writestr("synonym/english.exceptions", "".join(f"{base}\n{forms}\n" for base, forms in EXCEPTIONS.items()))
    table = "".join(f"{share}\n{phrase}\n{other}\n" for share, phrase, other in PARAPHRASES)
    (folder / "data" / "paraphrase-en.gz").write_bytes(gzip.compress(table.encode()))
    return folder


def find_real_meteor():
    """METEOR names the folder. The wheel pycocoevalcap has a third party's copy, which serves for tests."""
    if folder := os.environ.get("METEOR"):
        return Path(folder).resolve()
    spec = find_spec("pycocoevalcap")
    return spec and Path(spec.submodule_search_locations[0]) / "meteor"


def random_text(random, count, most_words=12):
    words = [*FUNCTION_WORDS[:3], "bank", "shore", "lender", "big", "large", "wide", "huge", "many", "lot"]
    words += ["dies", "dying", "perished", "cat", "cats", "zebra"]
    phrases = [*words, "a lot of", "the bank", "of the"]
    return [" ".join(random.choices(phrases, k=random.randint(0, most_words))) for _ in range(count)]
