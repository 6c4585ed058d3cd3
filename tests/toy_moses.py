"""Answers as phrase-based Moses does, search graphs included, by choosing among the candidates that its config names.

A sentence's graph has its BEAM best candidates, each as two arcs. Each decoding adds its arguments to `calls`. The
Nth prints garbage if there is a file `garbage-N`, and fails if there is `fail-N`.
"""

import json
import math
import os
import re
import sys
from itertools import groupby
from pathlib import Path

BEAM = 60


def labelled(text):
    return {label: list(map(float, values.split())) for label, values in re.findall(r"(\S+)=((?: +[-\d.e]+)+)", text)}


def switch(name, offset=1):
    return sys.argv[sys.argv.index(name) + offset] if name in sys.argv else ""


def section(name):
    return Path(switch("-config")).read_text().partition(f"[{name}]\n")[2].partition("\n[")[0].strip()


def unigrams():
    """The natural logarithms of the lexical model's probabilities, if there is one."""
    path = re.search(r"name=Lexical0 .*path=(\S+)", section("feature"))
    entries = re.findall(r"(?m)^(\S+)\t(\S+)$", Path(path[1]).read_text()) if path else []
    return {word: float(logarithm) * math.log(10) for logarithm, word in entries}


def graph_lines(sentence, candidates, weights):
    """Each candidate's features are on its first arc, and all second arcs are recombined into the best one."""
    best = candidates[0][0]
    yield f"{sentence} hyp=0 stack=0 forward=1 fscore={best:.3f}"
    for stack in (1, 2):
        for number, (score, text, features) in enumerate(candidates, 1):
            values = [value * (stack == 1) for label in weights for value in features[label]]
            words = text.split()[:3] if stack == 1 else text.split()[3:]
            if stack == 1:
                place = f"hyp={number} stack=1 back=0 score={score:.3f} transition={score:.3f} forward=1000"
            else:
                recombined = " recombined=1001" if number > 1 else ""
                place = f"hyp={1000 + number} stack=2 back={number} score={score:.3f} transition=0.000"
                place += f"{recombined} forward=-1"
            core = ",".join(f"{value:.3f}" for value in values)
            yield f'{sentence} {place} fscore=0.000 covered=0-0 scores="core=({core}) " out="mot|{" ".join(words)}"'


def main():
    weights = labelled(section("weight")) | labelled(switch("-weight-overwrite"))
    if "-show-weights" in sys.argv:
        start = 0
        for label, values in weights.items():
            print(f"{label}=", *values)
            if "0" not in (switch("-v"), section("verbose")):
                print(f"FeatureFunction: {label} start: {start} end: {start + len(values) - 1}", file=sys.stderr)
            start += len(values)
        return

    lists = Path(section("candidates"))
    with open(lists.with_name("calls"), "a+") as calls:
        print(json.dumps(sys.argv[1:]), file=calls)
        calls.seek(0)
        call = len(calls.readlines())
    if lists.with_name(f"fail-{call}").exists():
        sys.exit("out of memory")
    first = int(os.environ.get("MULTIMERT_FIRST_SENTENCE", 0))
    count = len(Path(switch("-input-file")).read_text().splitlines())
    rows = [line.split(" ||| ") for line in lists.read_text().splitlines()]
    model = unigrams()
    with (
        open(switch("-output-search-graph-extended") or os.devnull, "w") as graphs,
        open(switch("-n-best-list") or os.devnull, "w") as nbest,
    ):
        for sentence, group in groupby(rows, key=lambda row: int(row[0]) - first):
            if not 0 <= sentence < count:
                continue
            candidates = []
            for _, text, field, _ in group:
                features = labelled(field)
                if model:
                    features["Lexical0"] = [sum(model.get(word, model["<unk>"]) for word in text.split())]
                score = sum(w * x for label in weights for w, x in zip(weights[label], features[label], strict=True))
                candidates.append((score, text.strip(), features))
            candidates.sort(key=lambda candidate: -candidate[0])
            print("garbage" if lists.with_name(f"garbage-{call}").exists() else candidates[0][1])
            print(*graph_lines(sentence, candidates[:BEAM], weights), sep="\n", file=graphs)
            for score, text, features in candidates[: int(switch("-n-best-list", 2) or 0)]:
                field = " ".join(f"{label}= {' '.join(map(str, features[label]))}" for label in weights)
                print(sentence, text, field, score, sep=" ||| ", file=nbest)


if __name__ == "__main__":
    main()
