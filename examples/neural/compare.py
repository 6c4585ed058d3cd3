"""Tunes on one half of the sentences and scores the other, both ways round: untuned, random trials, `multimert tune`.

Usage: compare.py BEAMS.jsonl REFERENCE...
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

import mert
from mert.reporting.tables import as_markdown

FEATURES, TRIALS, SEEDS = ("t5", "flan_t5", "length", "agreement"), 1000, range(1, 6)


@dataclass(frozen=True)
class Half:
    beams: list[list[dict]]
    references: list[tuple[str, ...]]

    @property
    def texts(self) -> list[list[str]]:
        return [[beam["text"] for beam in beams] for beams in self.beams]

    @property
    def features(self) -> np.ndarray:
        return np.array([[[beam[name] for name in FEATURES] for beam in beams] for beams in self.beams])


def untuned(half: Half, seed: int) -> np.ndarray:
    return np.eye(len(FEATURES))[0]


def random_trials(half: Half, seed: int) -> np.ndarray:
    """At its strongest: each beam is scored by sacrebleu only once, and draws are scaled to each feature's spread."""
    bleu, features = BLEU(effective_order=True), half.features
    scores = [
        [bleu.sentence_score(text, own) for text in texts]
        for texts, own in zip(half.texts, half.references, strict=True)
    ]
    counts = np.array([[[*s.counts, *s.totals, s.sys_len, s.ref_len] for s in row] for row in scores])

    def score(weights: np.ndarray) -> float:
        totals = counts[np.arange(len(counts)), (features @ weights).argmax(axis=1)].sum(axis=0).tolist()
        return BLEU.compute_bleu(totals[:4], totals[4:8], *totals[8:]).score

    draws = np.random.default_rng(seed).uniform(-1, 1, (TRIALS, len(FEATURES))) / features.std(axis=1).mean(axis=0)
    return max(draws, key=score)


def multimert_tune(half: Half, seed: int) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        beams = (json.dumps(beam | {"id": at}) for at, beams in enumerate(half.beams) for beam in beams)
        Path(folder, "beams.jsonl").write_text("\n".join(beams))
        command = [str(Path(sys.executable).with_name("multimert")), "tune", "beams.jsonl", "--seed", str(seed), "-T1"]
        for number, lines in enumerate(zip(*half.references, strict=True)):
            Path(folder, f"ref{number}").write_text("\n".join(lines), encoding="utf-8")
            command += ["-r", f"ref{number}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        weights = json.loads(Path(folder, "weights.json").read_text())["weights"]
    return np.array([weights[name] for name in FEATURES])


def row_of(method: Callable[[Half, int], np.ndarray], halves: Sequence[Half]) -> list[str]:
    references = list(zip(*(own for half in halves for own in half.references), strict=True))
    runs = []
    for seed in SEEDS:
        started = time.perf_counter()
        weights = [method(half, seed) for half in halves]
        seconds = (time.perf_counter() - started) / len(halves)
        own, held_out = (
            [text for half, w in zip(halves, order, strict=True) for text in mert.rerank(half.texts, half.features, w)]
            for order in (weights, weights[::-1])
        )
        scored = [(BLEU(), own), (BLEU(), held_out), (CHRF(), held_out)]
        runs.append([*(metric.corpus_score(texts, references).score for metric, texts in scored), seconds])
    *figures, (seconds, _) = zip(np.mean(runs, axis=0), np.std(runs, axis=0, ddof=1), strict=True)
    return [*(f"{mean:.2f} ± {spread:.2f}" for mean, spread in figures), f"{seconds:.2f}"]


def main(beams_path: str, *reference_paths: str) -> None:
    files = (Path(path).read_text(encoding="utf-8").removesuffix("\n").split("\n") for path in reference_paths)
    references = list(zip(*files, strict=True))
    beams: list[list[dict]] = [[] for _ in references]
    for beam in map(json.loads, Path(beams_path).read_text().splitlines()):
        beams[beam["id"]].append(beam)
    middle = len(beams) // 2
    halves = [Half(beams[:middle], references[:middle]), Half(beams[middle:], references[middle:])]
    methods = {"untuned": untuned, f"{TRIALS:,} random trials": random_trials, "multimert tune": multimert_tune}
    header = ["weights", "tuning BLEU", "held-out BLEU", "held-out chrF", "seconds"]
    print(as_markdown([header, *([name, *row_of(method, halves)] for name, method in methods.items())]), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
