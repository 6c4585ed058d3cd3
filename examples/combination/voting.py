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
from extractor.io.inputs import read_text_lines
from mert.combination.spelling import tokens_of

MULTIMERT = str(Path(sys.executable).with_name("multimert"))
PAPERS_FEATURES = ("--features", "Votes,Skips,Primary,LM,Words")
# Each variant's options, and how many seeds it gets
VARIANTS = {
    "default": ((), 3),
    "default, unigram": (("--voting", "unigram"), 3),
    "paper": (PAPERS_FEATURES, 3),
    "paper, unigram": ((*PAPERS_FEATURES, "--voting", "unigram"), 3),
    "paper, bigram": ((*PAPERS_FEATURES, "--voting", "bigram"), 1),
    "paper, unigram, no classes": ((*PAPERS_FEATURES, "--voting", "unigram", "--no-classes"), 1),
    "paper, bigram, no classes": ((*PAPERS_FEATURES, "--voting", "bigram", "--no-classes"), 1),
}


class Task(NamedTuple):
    """Names some systems of one year, the lines to tune on and the lines to test on."""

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


def read_lines(path: Path) -> list[str]:
    """Reads a submission or a reference, which is plain UTF-8."""
    return read_text_lines(str(path), "utf-8")


def bleu(task: Task, output: Sequence[str], references: Sequence[str]) -> float:
    """Returns sacrebleu's BLEU, with the task's tokeniser and case."""
    (result,) = mert.evaluate(output, references, language=task.language, settings=task.settings)
    return result.score


def combine(folder: Path, *arguments: str) -> list[str]:
    """Runs `multimert combine` in the folder, and returns the lines that it prints."""
    command = [MULTIMERT, "combine", *arguments, "--threads", "1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return done.stdout.decode().split("\n")[:-1]


def distinct_words(line: str) -> set[str]:
    """Returns the words that system combination sees in a line."""
    return {token.word for token in tokens_of(line)}


def chosen_shares(outputs: Sequence[Sequence[str]], combined: Sequence[str]) -> str:
    """Returns how often a word that only 1, 2, ... systems have in a line is in the combined line."""
    offered: Counter[int] = Counter()
    chosen: Counter[int] = Counter()
    for combined_line, *lines in zip(combined, *outputs, strict=True):
        chosen_words = distinct_words(combined_line)
        system_counts: Counter[str] = Counter()
        for line in lines:
            system_counts.update(distinct_words(line))
        for word, system_count in system_counts.items():
            offered[system_count] += 1
            if word in chosen_words:
                chosen[system_count] += 1
    return " ".join(f"{chosen[count] / offered[count]:.1%}" for count in sorted(offered))


def write_part(data: Path, systems: Sequence[str], lines: slice, folder: Path) -> None:
    """Copies these lines of the reference and of each system into the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    system_paths = [data / "systems" / system for system in systems]
    for path in [data / "ref.txt", *system_paths]:
        kept = read_lines(path)[lines]
        (folder / path.name).write_text("".join(f"{line}\n" for line in kept), encoding="utf-8")


def compare_variants(task: Task, data: Path, folder: Path) -> None:
    """Trains each variant, and prints its gain in BLEU over the system that is best on the tuning lines."""
    systems = task.systems.split()
    write_part(data, systems, task.dev, folder / "dev")
    write_part(data, systems, task.test, folder / "test")
    dev_paths = [f"dev/{system}" for system in systems]
    test_paths = [f"test/{system}" for system in systems]
    dev_references = read_lines(folder / "dev/ref.txt")
    references = read_lines(folder / "test/ref.txt")
    outputs = [read_lines(folder / path) for path in test_paths]

    dev_scores = [bleu(task, read_lines(folder / path), dev_references) for path in dev_paths]
    leader_on_dev, leader = max(zip(dev_scores, systems, strict=True))
    leader_on_test = bleu(task, outputs[systems.index(leader)], references)
    print(f"{task.folder}: {leader} is best in tuning, and has {leader_on_test:.2f}", flush=True)

    training = ["train", *dev_paths, "-rdev/ref.txt", "-l", task.language, "-c", task.settings]
    for name, (options, seed_count) in VARIANTS.items():
        scores = []
        held_out_gains = []
        for seed in range(1, seed_count + 1):
            table = combine(folder, *training, *options, "--seed", str(seed), "-o", "model")
            held_out = float(table[-1].split()[-1])  # the table ends with the held-out score
            held_out_gains.append(held_out - leader_on_dev)
            combined = combine(folder, "apply", "model", *test_paths)
            scores.append(bleu(task, combined, references))
        gains = f"gain {mean(scores) - leader_on_test:+.2f}, held out {mean(held_out_gains):+.2f}"
        print(f"  {name}: {mean(scores):.2f}; {gains}; chosen: {chosen_shares(outputs, combined)}", flush=True)


def vote_on_random_systems(task: Task, data: Path) -> None:
    """Prints the BLEU of an untrained vote among systems that are drawn at random, beside that of its inputs."""
    references = read_lines(data / "ref.txt")[task.test]
    paths = sorted(path for path in (data / "systems").iterdir() if "combo" not in path.name)
    for seed, count in enumerate((3, 3, 3, 5, 5)):
        drawn = Random(seed).sample(paths, count)
        outputs = [read_lines(path)[task.test] for path in drawn]
        input_scores = [bleu(task, output, references) for output in outputs]
        voted = list(mert.vote(outputs, language=task.language, threads=1))
        inputs = f"its best input {max(input_scores):.2f}, their mean {mean(input_scores):.2f}"
        print(f"  a vote of {count}: {bleu(task, voted, references):.2f}; {inputs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds wmt10, wmt11 and wmt24; a year that it lacks is left out")
    parser.add_argument("-o", "--output", type=Path, default="out/voting", help="work folder (default: %(default)s)")
    options = parser.parse_args()
    for task in TASKS:
        if (options.data / task.folder).is_dir():
            compare_variants(task, options.data / task.folder, options.output / task.folder)
            vote_on_random_systems(task, options.data / task.folder)


if __name__ == "__main__":
    main()
