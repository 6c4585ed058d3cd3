"""Scores an output with bleuscore or jiwer. Usage: score_peers.py BLEU|WER OUTPUT REFERENCE"""

import sys
from pathlib import Path


def bleu(texts, references):
    import bleuscore

    return bleuscore.compute([[line] for line in references], texts)["bleu"]


def wer(texts, references):
    """The lines are Kaldi's, and go through Whisper's normaliser, as with `normalize:english`."""
    import jiwer
    from whisper_normalizer.english import EnglishTextNormalizer

    normalise = EnglishTextNormalizer()
    return jiwer.wer(*([normalise(line.partition(" ")[2]) for line in sorted(lines)] for lines in (references, texts)))


metric, *paths = sys.argv[1:]
print({"BLEU": bleu, "WER": wer}[metric](*(Path(path).read_text().split("\n")[:-1] for path in paths)))
