"""The `multimert-decode` command: our decoders behind Moses' command line."""

import os
import sys
from collections.abc import Mapping, Sequence

import numpy as np

from extractor.arrays import Doubles
from extractor.errors import InputError, counted
from extractor.io.inputs import read_byte_lines
from extractor.io.outputs import check_outputs, write_together
from extractor.io.values import parse_float32, parse_integer
from extractor.parallel.threads import Workers
from mert.cli.options import parse_threads
from mert.decoders.base import BuiltInDecoder, Request, nbest_line
from mert.decoders.reranker import Reranking
from mert.moses.ini import CANDIDATES, LOCAL_VOTING, SYSTEMS, WEIGHT_FILE, MosesIni
from mert.moses.switches import FIRST_SENTENCE, Switches, parse_switches
from mert.moses.weight_files import by_label, label_of, labelled_lines, read_sparse_weights
from mert.weights import Weights

HELP = """\
usage: multimert-decode -config FILE [switches]

Prints each sentence's best candidate. FILE has a [weight] section, and names either n-best lists to choose from, in
[candidates], or systems' outputs to combine, in [systems].

  -config, -f FILE
  -candidates FILE...              use these lists instead
  -systems FILE...                 use these outputs instead
  -weight-overwrite 'A= 1 B= 2 3'  use these weights instead
  -weight-file FILE                sparse weights, instead of [weight-file]
  -n-best-list FILE N [distinct]   also write each sentence's N best
  -input-file, -i FILE             decode only as many sentences as this file has lines
  -show-weights                    print the features and their weights, and stop
  -threads N                       the number of threads

Example:
  multimert-decode -config moses.ini -candidates test.nbest > test.out"""
# Each switch's least and most values. The loop's users pass the last two to any decoder.
VALUE_COUNTS = {
    "config": (1, 1),
    CANDIDATES: (1, sys.maxsize),
    SYSTEMS: (2, sys.maxsize),
    "weight-overwrite": (1, sys.maxsize),
    WEIGHT_FILE: (1, 1),
    "n-best-list": (2, 3),
    "input-file": (1, 1),
    "show-weights": (0, 0),
    "threads": (1, 1),
    "help": (0, 0),
    "verbose": (1, 1),
    "inputtype": (1, 1),
}


def main(words: Sequence[str]) -> None:
    switches = _switches(words)
    if "help" in switches:
        print(HELP)
        return
    ini = MosesIni.read(switches["config"][0])
    decoder = _decoder_of(ini, switches)
    (threads,) = switches.get("threads", ["all"])
    with Workers(parse_threads(threads)) as workers:
        names = decoder.feature_names(workers)
        configured = _configured_weights(ini, " ".join(switches.get("weight-overwrite", [])))
        dense = _dense_weights(names, configured, decoder.paths[0], ini)
        if "show-weights" in switches:
            print("\n".join(labelled_lines(by_label(names, dense))))
            return
        sparse_paths = switches.get(WEIGHT_FILE) or ini.paths(WEIGHT_FILE)
        sparse = _sparse_weights(sparse_paths, configured, ini)
        nbest_path, size, *distinct = switches.get("n-best-list", ["", "1"])
        inputs = [*decoder.paths, ini.path, *sparse_paths, *ini.paths(LOCAL_VOTING), *switches.get("input-file", [])]
        check_outputs([nbest_path] if nbest_path else [], inputs)
        first = parse_integer(os.environ.get(FIRST_SENTENCE, "0"))
        end = None
        if "input-file" in switches:
            end = first + len(read_byte_lines(switches["input-file"][0]))
        request = Request(Weights(dense, sparse), parse_integer(size, least=1), bool(distinct), first, end)
        lists = decoder.decode(request, workers)
    if nbest_path:
        lines = (nbest_line(sentence, candidate) for sentence, ranked in enumerate(lists) for candidate in ranked)
        write_together((nbest_path, lines))
    sys.stdout.buffer.writelines(candidates[0].text + b"\n" for candidates in lists)


def _decoder_of(ini: MosesIni, switches: Switches) -> BuiltInDecoder:
    lists = switches.get(CANDIDATES) or ini.paths(CANDIDATES)
    systems = switches.get(SYSTEMS) or ini.paths(SYSTEMS)
    if bool(lists) == bool(systems):
        raise InputError("needs either [candidates] that names n-best lists, or [systems] that names outputs", ini.path)
    if lists:
        return Reranking(lists)
    from mert.decoders.combination import Combination

    return Combination(systems, ini)


def _switches(words: Sequence[str]) -> Switches:
    switches = parse_switches(["-help" if word == "-h" else word for word in words])
    for name, values in switches.items():
        if name not in VALUE_COUNTS or not VALUE_COUNTS[name][0] <= len(values) <= VALUE_COUNTS[name][1]:
            raise InputError(f"cannot take -{' '.join([name, *values])}; see multimert-decode -help")
    if switches.get("n-best-list", [])[2:] not in ([], ["distinct"]):
        raise InputError("-n-best-list takes a file, a size, and perhaps the word `distinct`")
    if "config" not in switches and "help" not in switches:
        raise InputError("give a configuration with -config; see multimert-decode -help")
    return switches


def _configured_weights(ini: MosesIni, overwrite: str) -> dict[str, list[str]]:
    configured = ini.weights()
    label = None
    for word in overwrite.split():
        if word.endswith("=") and word[:-1] in configured:
            label = word[:-1]
            configured[label] = []
        elif label is None or word.endswith("="):
            raise InputError(f"-weight-overwrite: {word!r} is no label of the [weight] section")
        else:
            configured[label].append(word)
    return configured


def _sparse_weights(paths: Sequence[str], configured: Mapping[str, list[str]], ini: MosesIni) -> dict[str, float]:
    """Returns the weights in the files, overruled by any in the [weight] section."""
    weights: dict[str, float] = {}
    for path in paths:
        weights |= read_sparse_weights(path)
    for name, values in configured.items():
        if "_" in name and values:  # as in Moses, `_` marks a sparse feature
            weights[name] = parse_float32(values[0], ini.path)
    return weights


def _dense_weights(names: Sequence[str], configured: Mapping[str, list[str]], origin: str, ini: MosesIni) -> Doubles:
    labels = [label_of(name) for name in names]
    for label in dict.fromkeys(labels):
        if len(configured.get(label, [])) != labels.count(label):
            cause = f"[weight] needs a line `{label}=` with {counted(labels.count(label), 'weight')}, for {origin}"
            raise InputError(cause, ini.path)
    return np.array([parse_float32(configured[label].pop(0), ini.path) for label in labels])
