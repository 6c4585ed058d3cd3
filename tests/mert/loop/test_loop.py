"""mert-moses.multi.pl: its options and what it leaves."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mert.loop.features import FeatureList
from tests.support import BEST_POINT, BIN, NBEST, REFERENCE, ROOT, read, write

PAPER = "--sctype=BLEU:2,TER:1"


def decoded(config="mert-work/moses.ini"):
    return subprocess.check_output([BIN / "multimert-decode", "-f", config], text=True)


def numbers(path):
    return np.loadtxt(f"mert-work/{path}")


def test_the_papers_command(system):
    assert system.tune(PAPER, "--mertdir", "/absent", "--decoder-flags", "-threads 2 -v 0")["Unlisted0"] == [1]
    assert decoded() == REFERENCE
    assert "\n[threads]\n2\n\n[verbose]\n0\n" in read("mert-work/moses.ini").decode()
    assert re.search(r"\(1\) BEST at 1: \S+ \S+ => 1.000000\n", system.output)
    assert system.log == "--mertdir is not used: multimert's own tools always run\n"
    rows = [line.split("\t") for line in read("mert-work/progress.tsv").decode().splitlines()]
    assert rows[0] == ["run", "BLEU", "negTER", "objective", "seconds", "tuned"]
    assert float(rows[2].pop(4)) >= 0
    assert (rows[1][2], rows[2]) == (f"{15 / 21:.6f}", ["2", *["1.000000"] * 4])
    assert re.findall(r"\((\d)\) The run took \d:\d\d:\d\d\n", system.output) == ["1", "2"]

    each_run = "best100.out.gz out moses.ini dense init.opt features.dat scores.dat weights.txt mert.log extract.err"
    names = [f"run2.{name}" for name in [*each_run.split(), "merge.init", "features.dat.TER", "scores.dat.BLEU"]]
    assert {*names, "features.list", "finished_step.txt", "weights.txt"} <= set(os.listdir("mert-work"))
    again = subprocess.run([BIN / "mert", "-s", "MERGE"], cwd="mert-work", capture_output=True, text=True)
    assert float(BEST_POINT.search(again.stderr)[2]) == 1


@pytest.mark.parametrize(
    "options",
    [
        ["--batch-mira", "--batch-mira-args=-J 200 -C 0.1 --sctype TER"],
        ["--pairwise-ranked", "--proargs=-b", "--sc-config", "BLEU:1,TER:1"],
        ["--steady", "--sctype=BLEU:2,TER:1"],
        ["--validated", "--sctype=TER"],
        ["--pro-starting-point", "--historic-bests", "--prev-aggregate-nbestlist=0"],
        ["--random-directions", "--mertargs=--binary --scconfig reflen:shortest", "--nocase", "--nonorm"],
    ],
    ids=lambda options: options[0],
)
def test_other_optimisers(system, options):
    system.tune("--max", 2, *options, folder="Zoë's $(run); a,b")
    assert decoded("Zoë's $(run); a,b/moses.ini") == REFERENCE


@pytest.mark.parametrize("method", ["--batch-mira", "--pairwise-ranked", "--pro-starting-point"])
def test_sparse_weights_reach_the_decoder_and_the_result(system, method):
    write("nbest", re.sub(r"LM0= \S+ TM0= -(\d)", r"LM0= 1 TM0= 1 cost_word= \1", NBEST))
    system.tune(method, "--maximum-iterations", 2)
    assert "-weight-file" in system.calls[1]
    assert decoded() == REFERENCE
    write("copy.ini", read("mert-work/moses.ini"))
    system.tune("--maximum-iterations", 1)
    assert decoded("copy.ini") == REFERENCE


def test_mert_tunes_beside_the_configs_sparse_weights(system):
    write("nbest", NBEST.replace("TM0= -1", "TM0= -1 good_word= 1"))
    write("sparse", "good_word -50\n")
    system.configure("LM0= 1\nTM0= 0", "[weight-file]\nsparse\n")
    system.tune("--activate-features", "TM0_0", "--maximum-iterations", 1)
    assert read("mert-work/run2.sparse-weights") == b"good_word -50\n"
    assert decoded() == REFERENCE


def test_first_weights_are_normalised_unless_the_config_gives_them(system):
    system.configure("LM0= 3\nTM0= -1")
    system.tune("--maximum-iterations", 1, "--range", "TM0:-2..2", "--inputtype", 0)
    assert system.calls[0][2:6] == ["-inputtype", "0", "-weight-overwrite", "LM0= 0.75 TM0= -0.25"]
    assert numbers("run1.init.opt").tolist() == [[3, -1], [0, -2], [1, 2]]
    system.tune("--maximum-iterations", 1, "--use-config-weights-for-first-run")
    assert "-weight-overwrite" not in system.calls[1]


def test_untuneable_components():
    features = FeatureList.parse(
        ["banner", "U0 UNTUNEABLE", "T0= UNTUNEABLECOMPONENT 1 UNTUNEABLECOMPONENT 2", "L0= 3"]
    )
    assert features.names == ("T0_0", "T0_1", "L0_0")
    assert features.overwrite(np.array([4, 5, 6])) == "T0= x 4 x 5 L0= 6"
    assert features.filled(np.array([4, 5, 6]), {"T0": ["7", "1", "8", "2"]})["T0"] == ["7", "4", "8", "5"]
    assert features.ranges(["T0:-1..1", "L0:2..3,T0:.5..4"])[0].tolist() == [-1, 0.5, 2]


def test_best_dev_and_interpolation(system):
    system.use_example()
    options = "--max", 4, "--return-best-dev", "--historic-interpolation", 0.25
    weights = system.tune("--schedule=moses", *options)
    scores = np.loadtxt("mert-work/progress.tsv", skiprows=1)[:, 2]
    assert len(scores) == 4
    assert weights == system.weights(f"mert-work/run{scores.argmax() + 1}.moses.ini")
    assert "with 4000\n" in read("mert-work/run4.mert.log").decode()
    tuned = np.array(BEST_POINT.search(read("mert-work/run4.mert.log").decode())[1].split(), float)
    assert numbers("run4.weights.txt") == pytest.approx(0.25 * tuned + 0.75 * numbers("run3.weights.txt"))


@pytest.mark.parametrize("transform", ["bpe", "cat | sed 's/@@ //g'"])
def test_transformed_lists(system, transform):
    write("nbest", NBEST.replace("bridge", "bri@@ dge"))
    system.tune("--transform-decoded-file", transform, "--maximum-iterations", 1)
    assert b"old bridge" in gzip.decompress(read("mert-work/run1.best100.out.gz"))


def test_the_model_is_filtered_once_and_the_result_is_the_unfiltered_config(system):
    script = 'echo "$@" >> ../filterings; mkdir "$2"\n'
    script += 'sed "s|^nbest|$PWD/../nbest|; s/my system/filtered/" "$3" > "$2/moses.ini"'
    write("scripts/training/filter-model-given-input.pl", f'#!/bin/sh\n[ $# = 4 ] || set -- none "$@"\n{script}\n')
    os.chmod("scripts/training/filter-model-given-input.pl", 0o755)
    system.tune("--filter-phrase-table", "--rootdir", "scripts", "--max", 1)
    system.tune("--filter-phrase-table", "--rootdir", "scripts", "--max", 2, "--continue")
    assert "my system" in read("mert-work/moses.ini").decode()
    assert system.calls[1][1].endswith("mert-work/filtered/moses.ini")
    command = "scripts/training/filter-model-given-input.pl 'a b'"
    system.tune("--filter-phrase-table", "--filtercmd", command, "--filterfile", "ref", "--max", 1)
    assert read("filterings").decode().replace(f"{system.home}/", "").splitlines() == [
        "none ./filtered moses.ini source",
        "a b ./filtered moses.ini ref",
    ]


def test_numbered_references_and_blank_lines_at_the_inputs_end(system):
    os.rename("ref", "ref.ref1")
    write("ref.ref0", "x\ny\nz\n")
    write("source", "un\r\ndeux\r\ntrois\r\n\r\n")
    system.tune("--maximum-iterations", 1)
    assert decoded() == REFERENCE


def test_the_script_finds_its_python_through_a_link_and_without_a_path(system):
    os.symlink(BIN / "mert-moses.multi.pl", "link.pl")
    write("mert/__init__.py", "raise SystemExit('imported from the working directory')")
    perl = subprocess.check_output(["perl", "-e", "print $^X"], text=True)
    subprocess.run(
        [perl, "link.pl", *system.arguments, "--working-dir", "mert"], env={}, check=True, capture_output=True
    )
    assert decoded("mert/moses.ini") == REFERENCE


def test_the_help_names_every_option():
    script = ROOT / "perl" / "mert-moses.multi.pl"
    options = re.search(r"@OPTIONS = qw\((.*?)\)", script.read_text(), re.DOTALL)[1]
    shown = subprocess.check_output([script, "-help"], text=True).replace("--no-", "--")
    assert [name for name in re.findall(r"[a-z][a-z-]+", options) if f"--{name}" not in shown] == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--multi-moses"], "--multi-moses is not offered: use --jobs"),
        (["--launcher=absent -x"], "absent: the command for --launcher is not an executable file"),
        (["--launcher=env", "--jobs=2", "--queue-flags=-hard"], "--launcher and --queue-flags exclude each other"),
        (["--jobs=2", "--decoder-flags=-inputtype 1"], "a confusion network has several"),
        (["--sctyp", "TER", "--nbets", "5"], "unknown option: nbets"),
        (["extra"], "expected INPUT REFS DECODER CONFIG"),
        ([PAPER, "--mertargs=--sctype TER"], "two objectives"),
        (["--sctype=BLEU,BLEU"], "would share files"),
        (["--batch-mira", "--pairwise-ranked"], "exclude each other"),
        (["--batch-mira", "--steady"], "exclude each other"),
        (["--mertargs=--ntyr 5"], "--mertargs: option --ntyr not recognized"),
        (["--mertmertargs=-S other"], "--scfile is set by the loop"),
        (["--mertargs=-P XX0_0"], "there is no feature XX0_0"),
        (["--batch-mira", "--batch-mira-args=-C -1"], "-C must be above 0"),
        (["--extractorargs=-l 'head -1'"], "the filter 'head -1'"),
        (["--activate-features", "LM0_0 TM0"], "there is no feature TM0"),
        (["--range", "LM0:0..1,0..2"], "LM0 has 1 weight"),
        (["--decoder-flags", "-f other"], "may not hold -config"),
        (["--decoder-flags", "-weight-add 'a_b= 1'"], "a sparse weight in --decoder-flags"),
        (["--schedule=fast"], "--schedule: 'fast' is not one of graph, careful, moses"),
        (["--mertargs=--sctype SEMPOS --scconfig annotation:en"], "Moses' metric SEMPOS is not offered"),
        (["--batch-mira", "--batch-mira-args=--type hypergraph --hgdir x"], "hypergraph MIRA is not offered"),
        (["--decoder-flags", "-v 'open"], "no closing quotation"),
        (["--decoder-flags", "-stack 5"], "cannot take -stack 5"),
        (["--transform-decoded-file", "absent-program"], "the transform failed"),
        (["--filter-phrase-table", "--rootdir", "absent"], "found no training/filter-model"),
        (["--skip-decoder"], "--skip-decoder needs this list"),
        (["--transform-decoded-file", "mert-work/moses.ini"], "moses.ini: the loop would replace this file"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_refusals_come_before_any_decoding_and_leave_an_earlier_run(system, options, cause):
    write("mert-work/moses.ini", "earlier")
    assert cause in system.refusal(*options)
    assert system.calls == []
    assert Path("mert-work/moses.ini").read_text() == "earlier"
