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
import sacrebleu
import werx

import mert
from tests.bench.jobs import EIGHT_SYSTEMS

TURNS = 9
CALLS = 300  # in each turn; every call has new sentences, since sacrebleu remembers those that it has tokenised


def cpu_seconds(score, batches):
    """The mean time of one call."""
    started = time.process_time()
    for batch in batches:
        score(*batch)
    return (time.process_time() - started) / len(batches)


def print_row(job, ours, peer_name, peer, turns, target=""):
    """Each turn is a list of batches, and a batch has texts and their references."""
    times = [(cpu_seconds(ours, batches), cpu_seconds(peer, batches)) for batches in turns]
    medians = our_time, their_time = [median(of_tool) for of_tool in zip(*times, strict=True)]
    shown = [f"{seconds:.3g} s" if max(medians) > 0.01 else f"{1e6 * seconds:.0f} µs" for seconds in medians]
    print(f"| {job} | {shown[0]} | {peer_name} | {shown[1]} | {their_time / our_time:.3g}x | {target} |", flush=True)


def small_batches(texts, references, size):
    batches = [(texts[at : at + size], references[at : at + size]) for at in range(0, TURNS * CALLS * size, size)]
    return [batches[turn::TURNS] for turn in range(TURNS)]


def by_jiwer(texts, references):
    return jiwer.wer(references, texts)


def whole_corpus(texts, references):
    nested = [[line] for line in references]
    nested_texts = [[line] for line in texts]
    for metric, name, peer in [
        ("BLEU", "bleuscore", lambda *_: bleuscore.compute(nested, texts)),
        ("CHRF", "fastchrf", lambda *_: fastchrf.pairwise_chrf(nested_texts, nested)),
        ("WER", "werx", lambda *_: werx.wer(references, texts)),
        ("WER", "jiwer", by_jiwer),
    ]:
        job = f"`mert.score` {metric}, {len(texts):,} lines"
        print_row(job, partial(mert.score, metric=metric), name, peer, [[(texts, references)]] * TURNS)


def small_calls(texts, references):
    peers = {
        "WER": ("jiwer", by_jiwer),
        "BLEU": ("sacrebleu", partial(by_sacrebleu, sacrebleu.BLEU(effective_order=True))),
    }
    for function, size in [(mert.score, 1), (mert.evaluate, 1), (mert.segment_scores, 1), (mert.score, 8)]:
        for metric, (name, peer) in peers.items():
            job = f"`mert.{function.__name__}` {metric}, {'one sentence' if size == 1 else f'{size} sentences'}"
            forget_tokens()
            print_row(job, partial(function, metric=metric), name, peer, small_batches(texts, references, size), "1x")


def by_sacrebleu(metric, texts, references):
    return metric.corpus_score(texts, [references])


def forget_tokens():
    """Each row uses the same sentences, which sacrebleu would otherwise know from the row before."""
    sacrebleu.tokenizers.tokenizer_13a.Tokenizer13a.__call__.cache_clear()
    sacrebleu.tokenizers.tokenizer_re.TokenizerRegexp.__call__.cache_clear()


def main(folder):
    texts = [line for name in EIGHT_SYSTEMS for line in (folder / "systems" / name).read_text().split("\n")[:-1]]
    references = (folder / "ref.txt").read_text().split("\n")[:-1] * len(EIGHT_SYSTEMS)
    print("| job | CPU time | peer | its CPU time | speed-up | target |\n|---|--:|---|--:|--:|---|")
    whole_corpus(texts, references)
    small_calls(texts, references)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
