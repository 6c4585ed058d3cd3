"""Compares local voting with the paper's baseline and with our default, and a plain vote with its inputs."""

import argparse
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import mean
from typing import NamedTuple

import mert
from mert.combination.spelling import tokens_of

MULTIMERT = Path(sys.executable).with_name("multimert")
PAPERS = ("--features", "Votes,Skips,Primary,LM,Words")
# Each variant's options, and how many seeds it gets
VARIANTS = {
    "default": ((), 3),
    "default, unigram": (("--voting", "unigram"), 3),
    "paper": (PAPERS, 3),
    "paper, unigram": ((*PAPERS, "--voting", "unigram"), 3),
    "paper, bigram": ((*PAPERS, "--voting", "bigram"), 1),
    "paper, unigram, no classes": ((*PAPERS, "--voting", "unigram", "--no-classes"), 1),
    "paper, bigram, no classes": ((*PAPERS, "--voting", "bigram", "--no-classes"), 1),
}


class Task(NamedTuple):
    """Some systems of one year, and the lines that tune and that test."""

    folder: str
    systems: str
    dev: slice
    test: slice
    language: str
    settings: str


TASKS = (
    Task("wmt10/fr-en", "cambridge onlineB lium rwth uedin limsi", slice(1017), slice(1017, None), "en", "case:false"),
    Task("wmt11/fr-en", "online-B kit lium lia-lig limsi systran", slice(1000), slice(2003, None), "en", "case:false"),
    Task("wmt24/en-zh", "ONLINE-W ONLINE-B HW-TSC Claude-3.5 GPT-4", slice(499), slice(499, None), "zh", "case:true"),
)


def lines_of(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")[:-1]


def bleu(task: Task, output: Sequence[str], references: Sequence[str]) -> float:
    return mert.evaluate(output, references, language=task.language, settings=task.settings)[0].score


def combine(folder: Path, *arguments: str) -> list[str]:
    command = [MULTIMERT, "combine", *arguments, "--threads", "1"]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.decode().split("\n")[:-1]


def chosen_shares(outputs: Sequence[Sequence[str]], combined: Sequence[str]) -> str:
    """Returns how often a word that only 1, 2, ... systems have in a line is in the combined line."""
    offered: Counter[int] = Counter()
    chosen: Counter[int] = Counter()
    for result, *lines in zip(combined, *outputs, strict=True):
        words = {token.word for token in tokens_of(result)}
        for word, holders in Counter(word for line in lines for word in {t.word for t in tokens_of(line)}).items():
            offered[holders] += 1
            chosen[holders] += word in words
    return " ".join(f"{chosen[holders] / offered[holders]:.1%}" for holders in sorted(offered))


def compare_variants(task: Task, data: Path, folder: Path) -> None:
    systems = task.systems.split()
    for part, lines in {"dev": task.dev, "test": task.test}.items():
        (folder / part).mkdir(parents=True, exist_ok=True)
        for path in [data / "ref.txt", *(data / "systems" / system for system in systems)]:
            (folder / part / path.name).write_text("".join(f"{line}\n" for line in lines_of(path)[lines]))
    references, outputs = lines_of(folder / "test/ref.txt"), [lines_of(folder / "test" / system) for system in systems]
    dev_references = lines_of(folder / "dev/ref.txt")
    on_dev, leader = max((bleu(task, lines_of(folder / "dev" / system), dev_references), system) for system in systems)
    on_test = bleu(task, outputs[systems.index(leader)], references)
    print(f"{task.folder}: {leader} is best in tuning, and has {on_test:.2f}", flush=True)

    training = (
        "train",
        *(f"dev/{system}" for system in systems),
        "-rdev/ref.txt",
        "-l",
        task.language,
        "-c",
        task.settings,
    )
    for name, (options, seed_count) in VARIANTS.items():
        scores, promised_gains = [], []
        for seed in range(1, seed_count + 1):
            table = combine(folder, *training, *options, "--seed", str(seed), "-o", "model")
            promised_gains.append(float(table[-1].split()[-1]) - on_dev)
            combined = combine(folder, "apply", "model", *(f"test/{system}" for system in systems))
            scores.append(bleu(task, combined, references))
        gains = f"gain {mean(scores) - on_test:+.2f}, held out {mean(promised_gains):+.2f}"
        print(f"  {name}: {mean(scores):.2f}; {gains}; chosen: {chosen_shares(outputs, combined)}", flush=True)


def vote_on_random_systems(task: Task, data: Path) -> None:
    references = lines_of(data / "ref.txt")[task.test]
    paths = sorted(path for path in (data / "systems").iterdir() if "combo" not in path.name)
    for draw, count in enumerate((3, 3, 3, 5, 5)):
        outputs = [lines_of(path)[task.test] for path in Random(draw).sample(paths, count)]
        inputs = [bleu(task, output, references) for output in outputs]
        voted = bleu(task, list(mert.vote(outputs, language=task.language, threads=1)), references)
        print(f"  a vote of {count}: {voted:.2f}; its best input {max(inputs):.2f}, their mean {mean(inputs):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds wmt10, wmt11 and wmt24; a year that it lacks is left out")
    parser.add_argument("-o", "--output", type=Path, default=Path("out/voting"))
    options = parser.parse_args()
    for task in TASKS:
        if (options.data / task.folder).is_dir():
            compare_variants(task, options.data / task.folder, options.output / task.folder)
            vote_on_random_systems(task, options.data / task.folder)


if __name__ == "__main__":
    main()
