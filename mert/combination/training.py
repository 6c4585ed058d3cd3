"""Trains a combination: local voting on one part of the sentences, and the tuning loop on the rest."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from extractor.arrays import Doubles, Mask
from extractor.errors import InputError
from extractor.io.outputs import write_text, write_together
from extractor.native.workers import Workers
from extractor.objective.objective import Objective
from extractor.objective.resolve import Config
from mert.combination.best_bleu_paths import oracle_arcs
from mert.combination.combiner import Combiner
from mert.combination.features import start_weights
from mert.combination.networks import Networks
from mert.combination.spelling import tokens_of
from mert.combination.voting import LocalVoting
from mert.combination.word_classes import word_classes
from mert.loop.loop import run_loop
from mert.loop.settings import MERT, DecoderSettings, ExtractionSettings, LoopSettings, OptimiserSettings
from mert.moses.ini import LANGUAGE, LOCAL_VOTING, SYSTEMS, WEIGHT, MosesIni
from mert.moses.weight_files import labelled_lines
from mert.optimize.registry import STEADY, mert_flags

Lines = Sequence[Sequence[str]]  # for each sentence, its line of each file
VOTING_SHARE = 2  # every second sentence, so that both parts have all genres
RESTARTS = 4


@dataclass(frozen=True)
class Training:
    objective: Objective
    config: Config
    voting_form: str | None
    optimiser: str
    seed: int
    max_runs: int
    threads: int
    say: Callable[[str], None]

    def train(self, outputs: Lines, references: Lines) -> tuple[Combiner, Doubles]:
        combiner = Combiner(self.config.language())
        if self.voting_form:
            if len(outputs) < VOTING_SHARE:
                raise InputError("local voting needs sentences of its own, and there is only one")
            combiner = replace(combiner, voting=self._train_voting(self.voting_form, combiner, outputs, references))
            outputs, references = (
                [own for at, own in enumerate(lines) if at % VOTING_SHARE] for lines in (outputs, references)
            )
        with tempfile.TemporaryDirectory(prefix="multimert-") as folder:
            settings = self._loop_settings(folder, combiner, outputs, references)
            return combiner, run_loop(settings, self._tell_scores).weights.dense

    def _train_voting(self, form: str, combiner: Combiner, outputs: Lines, references: Lines) -> LocalVoting:
        self.say(f"Training local voting on {len(outputs[::VOTING_SHARE])} sentences")
        seed = self.seed % 2**32
        classes = word_classes([[[token.word for token in tokens_of(line)] for line in own] for own in outputs], seed)

        def example(sentence: int) -> tuple[Networks, Mask]:
            networks = combiner.sentence(outputs[sentence]).networks
            return networks, oracle_arcs(networks, references[sentence])

        with Workers(self.threads) as workers:
            return LocalVoting.train(form, classes, workers.map(example, range(0, len(outputs), VOTING_SHARE)), seed)

    def _loop_settings(self, folder: str, combiner: Combiner, outputs: Lines, references: Lines) -> LoopSettings:
        """Writes the loop's inputs. Its decoder only counts the lines of its input."""

        def write(name: str, lines: Iterable[str]) -> str:
            write_text(path := os.path.join(folder, name), "".join(f"{line}\n" for line in lines))
            return path

        systems = [write(f"system{at}", lines) for at, lines in enumerate(zip(*outputs, strict=True))]
        reference_paths = [write(f"reference{at}", lines) for at, lines in enumerate(zip(*references, strict=True))]
        weights = start_weights(len(systems), bool(combiner.voting))
        sections = {SYSTEMS: systems, LANGUAGE: [combiner.language]}
        if combiner.voting:
            sections[LOCAL_VOTING] = [os.path.join(folder, "voting.npz")]
            write_together((sections[LOCAL_VOTING][0], [combiner.voting.to_bytes()]))
        sections[WEIGHT] = labelled_lines({label: list(map(str, own)) for label, own in weights.items()})
        ini = write("moses.ini", [MosesIni("", []).replacing(sections)])
        numbers = write("input", map(str, range(len(outputs))))
        return LoopSettings(
            os.path.join(folder, "work"),
            DecoderSettings(_our_decoder(), ini, numbers, ["-threads", str(self.threads)]),
            ExtractionSettings(reference_paths, self.objective, self.config.spelled_out(self.objective), binary=True),
            OptimiserSettings(
                MERT if self.optimiser == STEADY else self.optimiser, {"mert": mert_flags(self.optimiser, RESTARTS)}
            ),
            seed=self.seed,
            max_runs=self.max_runs,
            return_best=True,
            threads=self.threads,
        )

    def _tell_scores(self, message: str) -> None:
        """The loop's other messages are about files that will be gone."""
        if ") Decoder: " in message:
            self.say(message)


def _our_decoder() -> str:
    places = [os.path.dirname(sys.argv[0]), sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    if not (path := shutil.which("multimert-decode", path=os.pathsep.join(filter(None, places)))):
        raise InputError("cannot find multimert-decode, which is installed with multimert")
    return os.path.abspath(path)
