"""`make quality`: how the weights of `multimert tune` hold on unseen text, beside a grid's and Optuna's."""

import argparse
import json
import lzma
import subprocess
import tarfile
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

import mert
from extractor.parallel.threads import default_threads
from tests.bench import estimates, tuners
from tests.bench.jobs import BIN

GRID_POINTS, OPTUNA_TRIALS, DRAWS = 4000, 300, 20
TOKENISED, LEXICAL = {"settings": "tokenize:none"}, {"lexical": True}


@dataclass(frozen=True)
class Split:
    """`build` holds options by their names in the API."""

    tuning_lists: list
    tuning_references: list
    test_lists: list
    metric: str = "BLEU"
    build: dict = field(default_factory=dict)

    def pool(self):
        lists, references = mert.read_list(*self.tuning_lists), mert.read_references(*self.tuning_references)
        return mert.build_pool(lists, None, references, self.metric, **self.build)

    def reranked(self, weights):
        return run("rerank", *self.test_lists, "-w", weights).splitlines(keepends=True)


def run(*arguments):
    command = [BIN / "multimert", *map(str, arguments), "--threads", "1"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def untuned(split, seed, weights):
    weights.write_text('{"format_version": 2, "weights": {"none": 0}}')


def by_default(split, seed, weights):
    flags = {
        f"--{name.replace('_', '-').replace('settings', 'scconfig')}": value for name, value in split.build.items()
    }
    options = [flag if value is True else f"{flag}={value}" for flag, value in flags.items()]
    references = (f"-r{path}" for path in split.tuning_references)
    run("tune", *split.tuning_lists, *references, "-s", split.metric, *options, "--seed", seed, "-o", weights)


def reach_of(pool):
    """Both rivals search each weight from -1 to 1 times this, which allows for the features' scales."""
    candidates = pool._lists.pool
    return 1 / np.mean([rows.std(axis=0) for rows in np.split(candidates.features, candidates.offsets[1:-1])], axis=0)


def by_grid(split, seed, weights):
    reach = reach_of(pool := split.pool())
    levels = np.linspace(-1, 1, int(GRID_POINTS ** (1 / len(reach))))
    results = (pool.evaluate(reach * point) for point in product(levels, repeat=len(reach)))
    max(results, key=lambda result: result.score).save(weights)


def by_optuna(split, seed, weights):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    reach, names = reach_of(pool := split.pool()), pool.feature_names
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(
        lambda trial: pool.evaluate(reach * [trial.suggest_float(name, -1, 1) for name in names]).score, OPTUNA_TRIALS
    )
    pool.evaluate(reach * [study.best_params[name] for name in names]).save(weights)


def written(path, lines):
    path.write_text("".join(lines))
    return path


def lines_of(path):
    with lzma.open(path, "rt") if path.suffix == ".xz" else open(path) as file:
        return list(file)


def scores_of(method, splits, references, scoring, seed):
    """The figures of the splits' outputs, end to end."""
    with tempfile.TemporaryDirectory() as folder:
        weights, lines = Path(folder, "weights.json"), []
        for split in splits:
            method(split, seed, weights)
            lines += split.reranked(weights)
        output = written(Path(folder, "output"), lines)
        return [
            result["score"]
            for result in json.loads(run("score", output, *(f"-r{path}" for path in references), *scoring, "--json"))
        ]


def in_parallel(job, items):
    with ThreadPoolExecutor(default_threads()) as threads:
        return np.array(list(threads.map(job, items)))


def print_row(name, splits, references, scoring, figure=lambda scores: scores[0], rivals=False, has_grid=True):
    """The default's weights do not depend on the seed, so it runs once."""
    cells = []
    for method, count in [(untuned, 1), (by_grid, rivals and has_grid), (by_optuna, 3 * rivals), (by_default, 1)]:
        runs = in_parallel(
            lambda seed, method=method: figure(scores_of(method, splits, references, scoring, seed)),
            range(1, count + 1),
        )
        cells.append(f"{runs.mean():.3f}" + (f" ± {runs.std(ddof=1):.3f}" if count > 1 else "") if count else "")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def halves(folder, name, candidates, references):
    """Each half of the sentences is reranked by the other's weights."""
    parts = []
    for half, part in enumerate([slice(len(candidates) // 2), slice(len(candidates) // 2, None)]):
        rows = (
            json.dumps(row | {"id": at}) + "\n"
            for at, of_sentence in enumerate(candidates[part])
            for row in of_sentence
        )
        texts = [written(folder / f"{name}{half}.{path.name}", lines_of(path)[part]) for path in references]
        parts.append(([written(folder / f"{name}{half}.jsonl", rows)], texts))
    return [Split(*tuning, test[0]) for tuning, test in zip(parts[::-1], parts, strict=True)]


def wmt11(options, folder):
    data = options.data / "wmt11-fr-en"
    tuning, test = (sorted(data.glob(f"newstest{year}.*.nbest.xz")) for year in (2009, 2011))
    scoring = ["-s", "BLEU,TER", "-c", "BLEU.tokenize:none"]
    for metric, build in [("BLEU", TOKENISED), ("BLEU:1,TER:1", TOKENISED), ("BLEU:1,TER:1", TOKENISED | LEXICAL)]:
        splits, name = [Split(tuning, [data / "newstest2009.en"], test, metric, build)], f"WMT11, {metric}, {build}"
        figure = lambda scores: (scores[1] - scores[0]) / 2  # noqa: E731
        print_row(
            name, splits, [data / "newstest2011.en"], scoring, figure, options.rivals and "lexical" not in build, False
        )


def unpacked_librispeech(options, folder):
    with tarfile.open(options.data / "librispeech.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return next(folder.rglob("dev_other.text")).parent


def librispeech(options, folder):
    data = unpacked_librispeech(options, folder)
    sets = [data / "dev_other"], [data / "dev_other.text"], [data / "test_other"]
    split = Split(*sets, "WER", {"add_length": True, "consensus": "CER"})
    print_row("LibriSpeech", [split], [data / "test_other.text"], ["-s", "WER"], rivals=options.rivals)


def wmt21(options, folder):
    data = options.data / "wmt21-en-de"
    references, systems = (
        sorted(data.glob("ref*")),
        {path.name: lines_of(path) for path in sorted(data.glob("systems/*"))},
    )
    candidates = [
        [
            {"text": text} | {other: other == name for other in systems}
            for name, text in zip(systems, texts, strict=True)
        ]
        for texts in zip(*systems.values(), strict=True)
    ]
    print_row(
        "WMT21's systems",
        halves(folder, "systems", candidates, references),
        references,
        [],
        rivals=options.rivals,
        has_grid=False,
    )
    if not options.beams:
        return
    beams = [[] for _ in candidates]
    for beam in map(json.loads, lines_of(options.beams)):
        beams[beam["id"]].append(beam)
    print_row("neural", halves(folder, "neural", beams, references), references, [], rivals=options.rivals)
    marian = (
        f"{beam['id']} ||| {beam['text']} ||| F0= {beam['t5'] * (beam['length'] + 1)} ||| {beam['t5']}\n"
        for of_sentence in beams
        for beam in of_sentence
    )
    lists, firsts = (
        [written(folder / "marian", marian)],
        [written(folder / "firsts", (of_sentence[0]["text"] + "\n" for of_sentence in beams))],
    )
    print_row("Marian's format, normalised", [Split(lists, firsts, lists)], firsts, [])


def few_sentences(options, folder):
    """The gain over the list's order on its other sentences: the mean and the worst draw."""
    for name, build in [("newstest2011.bleu", {}), ("newstest2011.bleu", LEXICAL), ("newstest2009.run1", {})]:
        data, lists, cells = options.data / "wmt11-fr-en", defaultdict(list), []
        for sentence, rest in (line.split(" ", 1) for line in lines_of(data / f"{name}.nbest.xz")):
            lists[int(sentence)].append(rest)
        references = lines_of(data / f"{name.partition('.')[0]}.en")

        def gain(size_and_seed, lists=lists, references=references, build=TOKENISED | build):
            (size, seed), order = size_and_seed, list(lists)
            Random(f"{size} {seed}").shuffle(order)
            with tempfile.TemporaryDirectory() as scratch:
                files = []
                for part, sentences in [("tuning", order[:size]), ("test", order[size:])]:
                    rows = (f"{at} {rest}" for at, sentence in enumerate(sentences) for rest in lists[sentence])
                    texts = (references[sentence] for sentence in sentences)
                    files += [[written(Path(scratch, part), rows)], [written(Path(scratch, f"{part}.ref"), texts)]]
                (after,), (before,) = (
                    scores_of(method, [Split(*files[:3], build=build)], files[3], ["-ctokenize:none"], seed)
                    for method in (by_default, untuned)
                )
            return after - before

        for size in (30, 60, 120, 500):
            gains = in_parallel(gain, product([size], range(DRAWS)))
            cells.append(f"{gains.mean():+z.2f} ({gains.min():+z.2f})")
        print(f"| {name}, {build}, on 30, 60, 120 and 500 sentences | {' | '.join(cells)} |", flush=True)


def optimisers(options, folder):
    tuners.print_table(tuners.development_pools(options.data / "wmt11-fr-en", unpacked_librispeech(options, folder)))


def quality_estimates(options, folder):
    with tarfile.open(options.data / "wmt-outputs" / "wmt23-metrics.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    estimates.print_table(next(folder.rglob("human-scores")).parent, folder)


def main():
    jobs = {job.__name__: job for job in (wmt11, librispeech, wmt21, few_sentences, optimisers, quality_estimates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="holds wmt11-fr-en, wmt21-en-de, wmt-outputs and librispeech.tar.xz"
    )
    parser.add_argument("--beams", type=Path, help="from examples/neural/beams.py")
    parser.add_argument("--no-rivals", dest="rivals", action="store_false", help="leave out the grid and Optuna")
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(jobs)} (all)")
    options = parser.parse_args()
    print("| data | untuned | grid | Optuna | `multimert tune` |\n|---|--:|--:|--:|--:|")
    for name in options.jobs or jobs:
        with tempfile.TemporaryDirectory() as folder:
            jobs[name](options, Path(folder))


if __name__ == "__main__":
    main()
