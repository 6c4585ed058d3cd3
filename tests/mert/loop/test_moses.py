"""With the real Moses decoder and scripts, when MOSES_BIN and MOSES_SCRIPTS name their folders."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from mert.moses.switches import LONG_NAMES
from tests.support import BIN, EXAMPLE, listed, shared, write

MOSES_BIN, MOSES_SCRIPTS = os.environ.get("MOSES_BIN", ""), os.environ.get("MOSES_SCRIPTS", "")
DECODER = Path(MOSES_BIN, "moses").absolute()
FLAGS = ("--decoder-flags", f"-threads {os.cpu_count()} -v 0 -cbp 20")

pytestmark = pytest.mark.skipif(not (MOSES_BIN and MOSES_SCRIPTS), reason="needs MOSES_BIN and MOSES_SCRIPTS")


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shared("moses-model")
    write("moses.ini", (folder / "moses.ini").read_text().replace("path=", f"path={folder}/"))


def scores_on_test_set(config):
    with open(EXAMPLE / "test.fr") as source:
        write("test.out", subprocess.check_output([DECODER, "-f", config, *FLAGS[1].split()], stdin=source))
    references = listed(*EXAMPLE.glob("test.ref*"))
    printed = subprocess.check_output(
        [BIN / "evaluator", "-R", references, "-C", "test.out", "-s", "BLEU", "-s", "TER"]
    )
    return [float(line.split()[1]) for line in printed.splitlines()]


@pytest.mark.parametrize("schedule", ["careful", "moses"])
def test_our_script_improves_the_test_set(schedule):
    corpus = [EXAMPLE / "dev.fr", EXAMPLE / "dev", DECODER, "moses.ini", "--rootdir", MOSES_SCRIPTS]
    options = ["--sctype=BLEU:2,TER:1", "--predictable-seeds", "--maximum-iterations=6", "--return-best-dev", *FLAGS]
    subprocess.run([BIN / "mert-moses.multi.pl", *corpus, *options, "--schedule", schedule], check=True)
    before, after = scores_on_test_set("moses.ini"), scores_on_test_set("mert-work/moses.ini")
    print(f"BLEU and negTER on the test set: {before} before, {after} after")
    assert after[0] > before[0]
    assert after[1] > before[1]


def use_first_sentences():
    for name, path in {"source": "dev.fr", "ref": "dev.ref0"}.items():
        write(name, "".join((EXAMPLE / path).read_text().splitlines(keepends=True)[:40]))


@pytest.mark.parametrize("schedule", ["careful", "moses"])
def test_the_final_config_alone_gives_the_runs_output(schedule):
    use_first_sentences()
    config = (
        Path("moses.ini")
        .read_text()
        .replace("[feature]\n", "[feature]\nTargetWordInsertionFeature name=TWI factor=0\n")
    )
    write("moses.ini", f"{config}TWI_the= -0.5 # a sparse start weight\n[weight-overwrite]\nLM0= 0.4\n")
    options = ["--no-filter-phrase-table", "--batch-mira", "--max=3", "--return-best-dev", "--schedule", schedule]
    flags = "--decoder-flags=-dl 0 -cbp 20 -du -v 0"
    log = subprocess.check_output([BIN / "mert-moses.multi.pl", "source", "ref", DECODER, "moses.ini", *options, flags])
    run = 1 if b"gained nothing" in log else int(re.search(rb"the weights of run (\d)", log)[1])
    output = subprocess.check_output([DECODER, "-f", "mert-work/moses.ini", "-i", "source"])
    assert output == Path(f"mert-work/run{run}.out").read_bytes()


def test_the_decoder_knows_each_short_spelling():
    for short, name in LONG_NAMES.items():
        write("bare.ini", "[feature]\nDistortion\n")
        arguments = [DECODER, "-f", "bare.ini", *([] if short == "f" else [f"-{short}", "1"])]
        log = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, text=True).stderr
        assert f"\t{name}: " in log or name == "output-search-graph-pb"  # which only a build with protobuf has


@pytest.mark.parametrize("options", [[], ["--mertargs=--sctype BLEU:2,TER:1"], ["--batch-mira", "--return-best-dev"]])
def test_moses_script_runs_on_our_tools_and_ours_continues_it(options):
    use_first_sentences()
    common = ["source", "ref", DECODER, "moses.ini", "--rootdir", MOSES_SCRIPTS, *FLAGS, *options]
    script = Path(MOSES_SCRIPTS, "training", "mert-moses.pl")
    theirs = subprocess.check_output([script, *common, "--mertdir", BIN, "--maximum-iterations=2"], text=True)
    assert len(re.findall(r"BEST at \d: [-\d. e]+ => [\d.]+ at", theirs)) == 2
    assert "[weight]" in Path("mert-work/moses.ini").read_text()
    ours = subprocess.check_output([BIN / "mert-moses.multi.pl", *common, "--continue", "--max=3"], text=True)
    assert re.findall(r"-n-best-list (\S+)", ours) == ["run3.best100.out"]
