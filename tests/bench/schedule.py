"""`make schedule`: the loop's two schedules on real Moses, from good and from poor start weights.

It tunes on every third sentence of the example's tuning set, and tests on the example's other 320 sentences.
Finished runs stay in the folder, so a second call repeats none of them.
"""

import argparse
import json
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

import mert
from mert.cli.commands.loop import ScriptOptions, loop_settings
from mert.moses.ini import WEIGHT, MosesIni
from mert.work_folder.run import run_loop
from tests.support import EXAMPLE

OBJECTIVE = "BLEU:2,TER:1"
DECODER_FLAGS = "-cbp 20 -v 0"
OPTIMISERS = {"MERT": [], "MIRA": ["batch-mira=1"], "PRO": ["pairwise-ranked=1"], "validated": ["validated=1"]}
STARTS = ("the model's own", "all weights 1", "tuned on newstest2009", "word penalty -3")
LABELS = {"LexicalReordering0": 6, "Distortion0": 1, "LM0": 1, "WordPenalty0": 1, "PhrasePenalty0": 1}
LABELS |= {"TranslationModel0": 4}  # in the order of the lists' columns
SEEDS = (1, 2, 3)


@dataclass(frozen=True)
class Run:
    folder: Path
    schedule: str
    optimiser: str
    start: int
    seed: int

    @property
    def work(self):
        return self.folder / f"{self.schedule}-{self.optimiser}-{self.start}-{self.seed}"

    def tune(self):
        """Returns the objective on the tuning set at each decoding, and then that of the result."""
        words = [f"input={self.folder}/tune.fr", f"refs={self.folder}/tune.ref", f"decoder={decoder()}"]
        words += [f"config={self.folder}/tune{self.start}.ini", f"working-dir={self.work}", "filter-phrase-table=0"]
        words += [f"sctype={OBJECTIVE}", f"decoder-flags={DECODER_FLAGS}", f"schedule={self.schedule}"]
        settings = loop_settings(ScriptOptions([*words, "continue=1", "threads=1", *OPTIMISERS[self.optimiser]]))
        result = run_loop(replace(settings, seed=10**6 * self.seed))
        return 100 * settings.objective.metric().scores(np.array(result.decoder_totals))

    def score(self, name):
        """Returns the objective and BLEU of the tuned weights on the set `tune` or `test`."""
        stored = self.work / f"{name}.json"
        if not stored.exists():
            config = self.work / f"{name}.ini"
            write_config(config, self.folder / name, MosesIni.read(str(self.work / "moses.ini")).weights())
            command = [decoder(), "-f", config, "-i", self.folder / f"{name}.fr", *DECODER_FLAGS.split()]
            lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
            references = mert.read_references(*sorted(self.folder.glob(f"{name}.ref*")))
            scores = [mert.score(lines, references, metric, settings="tokenize:none") for metric in (OBJECTIVE, "BLEU")]
            stored.write_text(json.dumps(scores))
        return 100 * np.array(json.loads(stored.read_text()))


def decoder():
    return Path(os.environ["MOSES_BIN"], "moses")


def write_config(path, filtered_model, weights):
    lines = [f"{label}= {' '.join(values)}" for label, values in weights.items()]
    path.write_text(MosesIni.read(str(filtered_model / "moses.ini")).replacing({WEIGHT: lines}))


def start_weights(model, data):
    """Returns the weights by label of each of STARTS."""
    shipped = MosesIni.read(str(model)).weights()
    values = iter((data / "wmt11-fr-en" / "run5.init.opt").read_text().split())
    tuned = {label: [next(values) for _ in range(count)] for label, count in LABELS.items()}
    ones = {label: ["1"] * count for label, count in LABELS.items()}
    return [shipped, shipped | ones, shipped | tuned, shipped | {"WordPenalty0": ["-3"]}]


def prepare(folder, data):
    """Splits the example, filters the model for both parts, and writes a configuration for each start."""
    folder.mkdir(parents=True)
    for suffix in ("fr", "ref0", "ref1", "ref2"):
        dev, test = ((EXAMPLE / f"{name}.{suffix}").read_text().splitlines(keepends=True) for name in ("dev", "test"))
        (folder / f"tune.{suffix}").write_text("".join(dev[::3]))
        (folder / f"test.{suffix}").write_text("".join(dev[1::3] + dev[2::3] + test))
    source, model, language_model = data / "moses-model", folder / "model.ini", folder / "lm.bin"
    subprocess.run([decoder().with_name("build_binary"), source / "lm.arpa.gz", language_model], check=True)
    text = (source / "moses.ini").read_text().replace("path=", f"path={source}/")
    model.write_text(text.replace(f"{source}/lm.arpa.gz", str(language_model)))
    script = Path(os.environ["MOSES_SCRIPTS"], "training", "filter-model-given-input.pl")
    for name in ("tune", "test"):
        subprocess.run([script, folder / name, model, folder / f"{name}.fr"], check=True, capture_output=True)
    for number, weights in enumerate(start_weights(model, data)):
        write_config(folder / f"tune{number}.ini", folder / "tune", weights)


def measure(run, set_name):
    """Returns the decodings, the lowest share of the best score before it that one reached, the objective and BLEU."""
    curve = run.tune()
    shares = curve[1:] / np.maximum.accumulate(curve)[:-1]
    return [len(curve), shares.min(initial=1), *run.score(set_name)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds moses-model and wmt11-fr-en")
    parser.add_argument("--folder", type=Path, default=Path("out/schedule"))
    parser.add_argument("--set", choices=["tune", "test"], default="test", help="score on this; develop on `tune`")
    options = parser.parse_args()
    folder = options.folder.resolve()
    if not folder.exists():
        prepare(folder, options.data.resolve())

    print(
        "| optimiser | start | decodings | Moses' | worst decoding | Moses' | BLEU | Moses' | objective, less Moses' |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as processes:
        for optimiser, start in product(OPTIMISERS, range(len(STARTS))):
            runs = [Run(folder, schedule, optimiser, start, seed) for schedule in ("graph", "moses") for seed in SEEDS]
            ours, moses = np.split(np.array(list(processes.map(measure, runs, [options.set] * len(runs)))), 2)
            cells = [f"{runs[:, 0].mean():.1f}" for runs in (ours, moses)]
            cells += [f"{runs[:, 1].min():.0%}" for runs in (ours, moses)]
            cells += [f"{runs[:, 3].mean():.1f}" for runs in (ours, moses)]
            cells.append(f"{(ours - moses)[:, 2].mean():+.2f}")
            print(f"| {optimiser} | {STARTS[start]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
