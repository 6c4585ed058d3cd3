"""The package bert-score on two files. It runs in an environment of its own, since it needs PyTorch."""

import sys
from pathlib import Path

from bert_score import score

encoder, layer, *paths = sys.argv[1:]
hypotheses, references = (Path(path).read_text().split("\n")[:-1] for path in paths)
print(*score(hypotheses, references, model_type=encoder, num_layers=int(layer))[2].tolist(), sep="\n")
