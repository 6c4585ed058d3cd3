"""`make scale`: time and memory at one and ten times the size along each axis, on one thread.

Each cell ends with how many times its floor the job takes. The lists are made up, so that each axis grows alone. A
hypothesis is its reference with a fifth of the words replaced and one phrase moved, and its features are noisy counts
of those errors.
"""

import sys
import tempfile
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from tests.bench.floor import reading_floor, tuning_floor
from tests.bench.measure import measure

BIN = Path(sys.executable).parent
CHARACTERS = Path("../shared/data/moses-runs/csmtiser").resolve()


@dataclass(frozen=True)
class Size:
    sentences: int = 1000
    hypotheses: int = 100
    features: int = 14
    words: int = 20


SIZES = [
    Size(),
    Size(sentences=10_000),
    Size(hypotheses=1000),
    Size(sentences=10, hypotheses=10_000),
    Size(sentences=10, hypotheses=100_000),
    Size(features=140),
    Size(words=200),
    Size(sentences=10_000, hypotheses=1000),
]


def write_lists(size, folder):
    import numpy as np  # only in the child: a measured process' peak memory starts at its parent's

    random = np.random.default_rng(1)
    shape, signal = (size.hypotheses, size.words), random.normal(0, 0.3, size.features)

    def digits(numbers):
        """Each row as text: four digits and a space for each number."""
        text = np.full((*numbers.shape, 5), ord(" "), np.uint8)
        text[..., :4] = numbers[..., None] // np.array([1000, 100, 10, 1], np.int16) % 10 + ord("0")
        return text.reshape(len(numbers), -1)

    def constant(text):
        return np.tile(np.frombuffer(text.encode(), np.uint8), (size.hypotheses, 1))

    with open(folder / "nbest", "wb") as nbest, open(folder / "ref", "wb") as references:
        for sentence in range(size.sentences):
            reference = random.integers(5000, size=(1, size.words), dtype=np.int16)
            is_wrong = random.random(shape) < 0.2
            words = np.where(is_wrong, np.int16(9999), reference)
            words[:, :6] = np.roll(words[:, :6], 2, axis=1)
            features = random.normal(size=(size.hypotheses, size.features))
            features += np.outer(is_wrong.sum(axis=1) - 0.2 * size.words, signal) / size.words**0.5
            numbers = digits((5000 + 500 * features).clip(0, 9999).astype(np.int16))
            fields = [constant(f"{sentence} ||| "), digits(words), constant("||| F= "), numbers, constant("||| 0\n")]
            nbest.write(np.hstack(fields).tobytes())
            references.write(digits(reference).tobytes() + b"\n")
    (folder / "init.opt").write_text("".join(f"{value} " * size.features + "\n" for value in (1, -1, 1)))


def made_up(size, folder):
    # "spawn" would leave its resource tracker running, and `measure` waits for every child.
    writer = get_context("fork").Process(target=write_lists, args=(size, folder))
    writer.start()
    writer.join()
    return "nbest", "ref", "init.opt"


def cells_of(nbest, references, start, folder):
    extract, tune = ["-r", references, "-n", nbest, "-Ff", "-Ss", "-s"], ["-r1", "-n2", "-Ff", "-Ss", "-i", start]

    def cell(command, arguments, floor):
        result = measure([BIN / command, *arguments, "--threads", "1"], folder)
        return f"{result.cpu:.2f} s, {result.megabytes:.0f} MB, {result.cpu / measure(floor, folder).cpu:.0f}x"

    for metric in ("TER", "BLEU"):
        yield cell("extractor", [*extract, metric], reading_floor(nbest))
    yield cell("mert", tune, tuning_floor(tune, ["f", "s"], folder))


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    print_row("sentences", "hypotheses each", "features", "words", "`extractor -s TER`", "`-s BLEU`", "`mert -n 2`")
    print("|--:" * 7 + "|")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            counts = (f"{count:,}" for count in vars(size).values())
            print_row(*counts, *cells_of(*made_up(size, Path(folder)), folder))
    if CHARACTERS.is_dir():
        with tempfile.TemporaryDirectory() as folder:
            files = (CHARACTERS / name for name in ("run1.best100.out.gz", "dev.norm", "run1.init.opt"))
            print_row("csmtiser", "", "", "", *cells_of(*files, folder))


if __name__ == "__main__":
    main()
