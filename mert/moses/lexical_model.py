"""Learned word values as a unigram language model, which every Moses decoder loads.

A log probability cannot be above 0, so each word has its value less the largest one. That takes the same amount from
every word, and the word penalty gives it back.
"""

import math
import re
from collections.abc import Mapping

from extractor.io.values import format_number
from mert.moses.ini import FEATURE, WEIGHT, MosesIni
from mert.moses.weight_files import labelled_lines

LABEL = "Lexical0"
WORD_PENALTY = "WordPenalty0"  # whose value is minus the number of words
FEATURE_LINE = re.compile(rf"KENLM\s.*\bname={LABEL}(\s|$)")
RESERVED_WORDS = ("<s>", "</s>", "<unk>")
UNKNOWN_WORD_LINE = re.compile(rb"(?m)^(\S+)\t<unk>$")
HEAD_BYTES = 200  # which hold that line


def largest_value(values: Mapping[str, float]) -> float:
    """Returns the largest value of any word. A word without an entry has 0."""
    return max([0, *values.values()])


def format_arpa(values: Mapping[str, float]) -> str:
    """Returns the model's text. Moses turns its logarithms to the base 10 into natural ones."""
    largest = largest_value(values)
    entries = {"<unk>": 0.0} | {word: value for word, value in values.items() if word not in RESERVED_WORDS}
    unigrams = [f"{(value - largest) / math.log(10):z.7f}\t{word}" for word, value in entries.items()]
    unigrams += ["0\t<s>\t0", "0\t</s>"]
    counts = ["\\data\\", f"ngram 1={len(unigrams)}", "ngram 2=1", ""]
    bigrams = ["", "\\2-grams:", "0\t<s> </s>"]  # KenLM needs the order 2
    return "\n".join([*counts, "\\1-grams:", *unigrams, *bigrams, "", "\\end\\", ""])


def with_lexical_model(ini: MosesIni, path: str, factor: str, weight: float, largest: float) -> MosesIni:
    """Returns the configuration with the model, so that each translation gains `weight` times its words' values."""
    features = [line for section, line in ini.lines if section == FEATURE and line and not line.startswith("[")]
    features.append(f"KENLM name={LABEL} factor={factor} path={path} order=2")
    weights = _with_word_penalty_moved(ini.weights(), -weight * largest) | {LABEL: [format_number(weight)]}
    return MosesIni.parse(ini.path, ini.replacing({FEATURE: features, WEIGHT: labelled_lines(weights)}))


def lexical_model_of(ini: MosesIni) -> str | None:
    """Returns the path of the model in a configuration that `with_lexical_model` made."""
    for line in filter(FEATURE_LINE.match, ini.values(FEATURE)):
        return line.partition("path=")[2].split(" ")[0]
    return None


def without_lexical_model(ini: MosesIni, model_path: str) -> MosesIni:
    """Undoes `with_lexical_model`. Of a model that the user has binarised, the word penalty keeps the offset."""
    with open(model_path, "rb") as model:
        unknown_word = UNKNOWN_WORD_LINE.search(model.read(HEAD_BYTES))
    largest = -float(unknown_word[1]) * math.log(10) if unknown_word else 0
    weights = ini.weights()
    weight = sum(map(float, weights.pop(LABEL, [])))
    features = [line for line in ini.values(FEATURE) if not FEATURE_LINE.match(line)]
    lines = labelled_lines(_with_word_penalty_moved(weights, weight * largest))
    return MosesIni.parse(ini.path, ini.replacing({FEATURE: features, WEIGHT: lines}))


def _with_word_penalty_moved(weights: Mapping[str, list[str]], change: float) -> dict[str, list[str]]:
    moved = [format_number(float(weight) + change) for weight in weights.get(WORD_PENALTY, [])]
    return {**weights, WORD_PENALTY: moved} if moved else dict(weights)
