"""A small system for the loop to tune."""

import json
import lzma
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from mert.moses.ini import MosesIni
from tests.support import BIN, EXAMPLE, NBEST, REFERENCE, ROOT, write

SEED = "--predictable-seeds"
# Stands in front of multimert-decode. It notes each finished decoding, and first runs `before-N.sh` for the Nth.
DECODER = """#!{python}
import json, os, pathlib, subprocess, sys
home = pathlib.Path({home!r})
decodes = "-show-weights" not in sys.argv
hook = home / f"before-{{len((home / 'calls').read_text().splitlines()) + 1}}.sh"
status = subprocess.call(["sh", hook]) if decodes and hook.exists() else 0
status = status or subprocess.call([{decode!r}, *sys.argv[1:]])
if decodes and not status:
    with open(home / "calls", "a") as calls:
        print(json.dumps(sys.argv[1:]), file=calls)
os._exit(status)
"""


class System:
    """A decoder, its configuration, an input and references in a scratch folder."""

    def __init__(self, home):
        self.home = home
        self.prefix = []  # of the loop's command
        write("calls", "")
        write("decoder", DECODER.format(python=sys.executable, home=str(home), decode=str(BIN / "multimert-decode")))
        os.chmod("decoder", 0o755)
        write("source", "un\ndeux\ntrois\n")
        write("ref", REFERENCE)
        write("nbest", NBEST)
        self.configure("Unlisted0= 1\nLM0= 0.5\nTM0= 0")
        self.arguments = ["source", "ref", "./decoder", "moses.ini", "--no-filter-phrase-table", SEED]

    def configure(self, weights, more=""):
        write("moses.ini", f"# my system\n[candidates]\nnbest\n\n[weight]\n{weights}\n{more}")

    def change_decoder(self, before="", after=""):
        """Adds Python code that runs before and after multimert-decode."""
        text = Path("decoder").read_text()
        write("decoder", text.replace("home =", f"{before}home =", 1).replace("os._exit", f"{after}os._exit"))

    def use_example(self, sentences=30):
        """Real lists, of which the decoder shows only a few hypotheses a run, so that tuning takes several."""
        with lzma.open(EXAMPLE / "dev.nbest.xz") as lines:
            write("nbest", b"".join(line for line in lines if int(line.split()[0]) < sentences))
        for name, path in {"source": "dev.fr", "ref": "dev.ref0"}.items():
            write(name, "".join((EXAMPLE / path).read_text().splitlines(keepends=True)[:sentences]))
        self.configure(
            "\n".join(line for line in (EXAMPLE.parent / "moses.ini").read_text().splitlines() if "= " in line)
        )
        self.arguments += ["--nbest", "4", "--random-restarts", "2"]

    def use_toy_moses(self, sentences):
        """The example, with a decoder that has search graphs."""
        self.use_example(sentences)
        command = shlex.join([sys.executable, "-S", str(ROOT / "tests/toy_moses.py")])
        write("decoder", f'#!/bin/sh\nexec {command} "$@"\n')
        config = Path("moses.ini").read_text().replace("\nnbest\n", f"\n{self.home}/nbest\n")
        write("moses.ini", f"[feature]\nWordPenalty\n\n{config}")

    def use_start(self, weight):
        """Gives every feature this start weight."""
        write("moses.ini", re.sub(r"(?<= )-?[\d.]+(?=\s)", str(weight), Path("moses.ini").read_text()))

    def drop_seed(self):
        """Leaves it to the next loops to find their seed in the work folder."""
        self.arguments.remove(SEED)

    def command(self, *options):
        return [*self.prefix, BIN / "mert-moses.multi.pl", *self.arguments, *map(str, options)]

    def tune(self, *options, folder="mert-work"):
        """Returns the final weights by label."""
        done = subprocess.run(self.command("--working-dir", folder, *options), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        self.output, self.log = done.stdout, done.stderr
        return self.weights(f"{folder}/moses.ini")

    def refusal(self, *options):
        done = subprocess.run(self.command(*options), capture_output=True, text=True)
        assert done.returncode == 1
        assert done.stderr.startswith("ERROR")
        assert "Traceback" not in done.stderr
        return done.stderr

    @staticmethod
    def weights(path):
        return {label: list(map(float, values)) for label, values in MosesIni.read(path).weights().items()}

    @property
    def calls(self):
        return [json.loads(line) for line in Path("calls").read_text().splitlines()]
