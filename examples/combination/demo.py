"""`make combine`: makes five systems by ranking the example's lists under five sets of weights, and combines them."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from extractor.formats.nbest import read_nbest
from extractor.workers import Workers
from mert.decoders.reranker import best_texts
from mert.weights import Weights

DATA = Path(__file__).resolve().parents[1] / "data"
MULTIMERT = Path(sys.executable).with_name("multimert")
SYSTEMS = [f"system{number}" for number in range(1, 6)]

folder = Path(sys.argv[1])
start = np.loadtxt(DATA / "init.opt", max_rows=1)
choices = [Weights(start * factors) for factors in np.random.default_rng(1).lognormal(0, 0.7, (5, len(start)))]
for part in ("dev", "test"):
    (folder / part).mkdir(parents=True, exist_ok=True)
    with Workers() as workers:
        outputs = best_texts(read_nbest(str(DATA / f"{part}.nbest.xz"), workers), choices)
    for name, texts in zip(SYSTEMS, outputs, strict=True):
        (folder / part / name).write_bytes(b"".join(texts[sentence] + b"\n" for sentence in sorted(texts)))

dev, test = ([f"{part}/{name}" for name in SYSTEMS] for part in ("dev", "test"))
dev_references, test_references = ([f"-r{path}" for path in sorted(DATA.glob(f"{p}.ref?"))] for p in ("dev", "test"))
subprocess.run([MULTIMERT, "combine", "train", *dev, *dev_references, "-o", "model"], cwd=folder, check=True)
with open(folder / "combined", "wb") as combined:
    subprocess.run([MULTIMERT, "combine", "apply", "model", *test], cwd=folder, stdout=combined, check=True)
for command in (["compare", *test_references, "-s", "BLEU", "combined", *test], ["combine", "show", "model", *test]):
    print(flush=True)
    subprocess.run([MULTIMERT, *command], cwd=folder, check=True)
