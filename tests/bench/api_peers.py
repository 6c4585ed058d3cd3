"""Scoring through the API beside the fastest libraries, within one process. Usage: api_peers.py WMT11_FOLDER"""

import os
import sys
import time
from pathlib import Path

os.environ["RAYON_NUM_THREADS"] = "1"

import bleuscore
import fastchrf
import jiwer
import werx

import mert
from tests.bench.jobs import EIGHT_SYSTEMS


def best_of_five(score):
    """CPU seconds, and the value."""
    runs = []
    for _ in range(5):
        started, value = time.process_time(), score()
        runs.append((time.process_time() - started, value))
    return min(runs)


def main(folder):
    texts = [line for name in EIGHT_SYSTEMS for line in (folder / "systems" / name).read_text().split("\n")[:-1]]
    references = (folder / "ref.txt").read_text().split("\n")[:-1] * len(EIGHT_SYSTEMS)
    nested, nested_texts = [[line] for line in references], [[line] for line in texts]
    peers = [
        ("BLEU", "bleuscore", lambda: bleuscore.compute(nested, texts)["bleu"]),
        ("CHRF", "fastchrf", lambda: fastchrf.pairwise_chrf(nested_texts, nested)),
        ("WER", "werx", lambda: werx.wer(references, texts)),
        ("WER", "jiwer", lambda: jiwer.wer(references, texts)),
    ]
    for metric, name, peer in peers:
        (ours, _), (theirs, _) = (
            best_of_five(lambda metric=metric: mert.score(texts, references, metric)),
            best_of_five(peer),
        )
        job = f"`mert.score` {metric}, {len(texts):,} lines"
        print(f"| {job} | {ours:.3g} | {name} | {theirs:.3g} | {theirs / ours:.3g}x |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
