"""Scoring through the API beside the fastest libraries, within one process. Usage: api_peers.py WMT11_FOLDER"""

import os
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

os.environ["RAYON_NUM_THREADS"] = "1"

import bleuscore
import fastchrf
import jiwer
import werx

import mert
from tests.bench.jobs import EIGHT_SYSTEMS


def cpu_seconds(score):
    started = time.process_time()
    score()
    return time.process_time() - started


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
        turns = [(cpu_seconds(partial(mert.score, texts, references, metric)), cpu_seconds(peer)) for _ in range(9)]
        ours, theirs = map(median, zip(*turns, strict=True))
        job = f"`mert.score` {metric}, {len(texts):,} lines"
        print(f"| {job} | {ours:.3g} | {name} | {theirs:.3g} | {theirs / ours:.3g}x |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
