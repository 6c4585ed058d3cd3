"""With the real Moses decoder and scripts, when MOSES_BIN and MOSES_SCRIPTS name their folders."""

import gzip
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mert.cli.commands.loop import ScriptOptions, loop_settings
from mert.moses.ini import MosesIni
from mert.moses.lexical_model import format_arpa, largest_value, with_lexical_model
from mert.moses.switches import LONG_NAMES
from mert.work_folder.run import run_loop as run_loop_here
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


@pytest.mark.parametrize("schedule", ["graph", "careful", "moses"])
def test_the_loop_improves_the_test_set(schedule):
    """It takes the mean of three seeds, since on 120 sentences BLEU varies between seeds by as much as tuning gains."""
    words = [f"input={EXAMPLE}/dev.fr", f"refs={EXAMPLE}/dev", f"decoder={DECODER}", "config=moses.ini"]
    words += [f"rootdir={MOSES_SCRIPTS}", f"decoder-flags={FLAGS[1]}", "sctype=BLEU:2,TER:1", f"schedule={schedule}"]
    words += ["maximum-iterations=6", "return-best-dev=1"]
    tuned = []
    for seed in range(3):
        settings = loop_settings(ScriptOptions([*words, f"working-dir=work{seed}"]))
        run_loop_here(replace(settings, seed=10**6 * seed))
        tuned.append(scores_on_test_set(f"work{seed}/moses.ini"))
    before, after = scores_on_test_set("moses.ini"), np.mean(tuned, axis=0)
    print(f"BLEU and negTER on the test set: {before} before, {tuned} after")
    assert after[0] > before[0]
    assert after[1] > before[1]


def use_first_sentences():
    for name, path in {"source": "dev.fr", "ref": "dev.ref0"}.items():
        write(name, "".join((EXAMPLE / path).read_text().splitlines(keepends=True)[:40]))


@pytest.mark.parametrize("schedule", ["graph", "careful", "moses"])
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


GLUE_RULES = """\
<s> [X] ||| <s> [S] ||| 1 ||| ||| 0
[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 ||| 0
[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 2.718 ||| 0-0 1-1 ||| 0
"""
CHART_CONFIG = """\
[input-factors]\n0\n[mapping]\n0 T 0\n1 T 1\n[non-terminals]\nX\n[search-algorithm]\n3\n[max-chart-span]\n10\n1000
[feature]
UnknownWordPenalty
WordPenalty
PhraseDictionaryMemory name=TranslationModel0 num-features=4 path={here}/rules input-factor=0 output-factor=0
PhraseDictionaryMemory name=Glue0 num-features=1 path={here}/glue-grammar input-factor=0 output-factor=0{glue}
KENLM name=LM0 factor=0 path={model}/lm.arpa.gz order=4
[weight]
UnknownWordPenalty0= 1\nWordPenalty0= -1\nTranslationModel0= 0.2 0.2 0.2 0.2\nGlue0= 1\nLM0= 0.5
"""


def use_hierarchical_model(glue=""):
    """Makes a rule of each phrase pair, and adds one that swaps the two sides of `de`."""
    model = shared("moses-model")
    rules = ["[X][X] de [X][X] [X] ||| [X][X] [X][X] [X] ||| 0.1 0.1 0.1 0.1 ||| 0-1 2-0\n"]
    with gzip.open(model / "phrase-table.gz", "rt") as pairs:
        for source, target, scores, *_ in (line.rstrip().split(" ||| ") for line in pairs if "[" not in line):
            rules.append(f"{source} [X] ||| {target} [X] ||| {scores} |||\n")
    write("rules", "".join(rules))
    write("glue-grammar", GLUE_RULES)
    write("moses.ini", CHART_CONFIG.format(here=os.getcwd(), model=model, glue=glue))


def change_config(old, new):
    write("moses.ini", Path("moses.ini").read_text().replace(old, new))


def run_loop(*options):
    corpus = ["source", "ref", DECODER, "moses.ini", "--rootdir", MOSES_SCRIPTS, "--predictable-seeds"]
    return subprocess.run([BIN / "mert-moses.multi.pl", *corpus, *options], capture_output=True, text=True)


def bleu_of(config, flags):
    write("check.out", subprocess.check_output([DECODER, "-f", config, "-i", "source", *flags.split()]))
    return float(subprocess.check_output([BIN / "evaluator", "-R", "ref", "-C", "check.out"]))


@pytest.mark.parametrize(
    ("prepare", "flags"),
    [
        pytest.param(lambda: change_config("order=4", "order=4 tuneable=false"), "", id="fixed language model"),
        pytest.param(use_hierarchical_model, "", id="hierarchical"),
        pytest.param(lambda: use_hierarchical_model(" tuneable=false"), "", id="fixed glue grammar"),
        pytest.param(lambda: None, "-mbr -mbr-size 30", id="mbr"),
    ],
)
def test_the_result_beats_config_and_decodes_to_the_score_in_its_comment(prepare, flags):
    use_first_sentences()
    prepare()
    flags += " -cbp 20 -v 0"
    done = run_loop(f"--decoder-flags={flags}")
    assert done.returncode == 0, done.stderr
    before, after = bleu_of("moses.ini", flags), bleu_of("mert-work/moses.ini", "")
    print(f"BLEU {before} before, {after} after")
    assert float(re.search(r"\(1\) Decoder: BLEU = (\S+)", done.stdout)[1]) == pytest.approx(before, abs=6e-5)
    comment = re.search(r"# BLEU (\S+)", Path("mert-work/moses.ini").read_text())
    assert float(comment[1]) == pytest.approx(after, abs=6e-5)
    assert after > before


def test_a_model_that_lacks_the_input_is_a_failure():
    use_first_sentences()
    write("other", "unrelated\n")
    done = run_loop("--filterfile=other", *FLAGS)
    assert done.returncode == 1
    assert "the decoder knows no word of the input" in done.stderr


def lattice_of(sentence):
    """Returns the sentence in Python Lattice Format, with a rival for its first word."""
    columns = [[(word, 1.0, 1)] for word in sentence.split()]
    columns[0].append(("le", 0.5, 1))
    return "(" + "".join(f"({''.join(f'{arc!r},' for arc in column)})," for column in columns) + ")\n"


def use_lattices():
    sentences = Path("source").read_text().replace("'", "").replace('"', "").splitlines()
    write("source", "".join(map(lattice_of, sentences)))
    change_config("[feature]\n", "[inputtype]\n2\n[feature]\nInputFeature num-features=1 num-input-features=1\n")
    change_config("[weight]\n", "[weight]\nInputFeature0= 0.3\n")


def use_factors():
    write("source", re.sub(r"(\S+)", r"\1|X", Path("source").read_text()))
    change_config("[input-factors]\n0\n", "[input-factors]\n0\n1\n")


def use_sparse_features():
    change_config("[feature]\n", "[feature]\nTargetWordInsertionFeature name=TWI factor=0\n")
    change_config("[weight]\n", "[weight]\nTWI_the= -0.5\n")


def use_empty_line():
    for name in ("source", "ref"):
        write(name, Path(name).read_text().replace("\n", "\n\n", 1))


def first_hypotheses(path):
    """Returns the text, the features' names and the numbers of each sentence's best hypothesis."""
    firsts = {}
    for line in gzip.decompress(Path(path).read_bytes()).decode().splitlines():
        sentence, text, features, total = line.split("|||")
        values = {name: list(map(float, group.split())) for name, group in re.findall(r"(\S+)=([-\d.e ]+) ", features)}
        firsts.setdefault(int(sentence), (text.strip(), values | {"total": [float(total)]}))
    return firsts


@pytest.mark.parametrize("prepare", [use_lattices, use_factors, use_sparse_features, use_empty_line])
def test_a_graph_lists_what_moses_lists(prepare):
    use_first_sentences()
    prepare()
    options = ["--no-filter-phrase-table", "--max=1", "--decoder-flags=-cbp 20", "--jobs=2"]
    on_graphs = run_loop(*options, "--working-dir=graphs")
    assert on_graphs.returncode == 0, on_graphs.stderr
    assert "n-best lists" not in on_graphs.stdout
    with open("source") as source:
        command = [DECODER, "-f", "moses.ini", "-cbp", "20", "-n-best-list", "list", "1"]
        subprocess.run(command, stdin=source, check=True, capture_output=True)
    write("list.gz", gzip.compress(Path("list").read_bytes()))

    ours, theirs = first_hypotheses("graphs/run1.best100.out.gz"), first_hypotheses("list.gz")
    assert ours.keys() == theirs.keys()
    for sentence, (text, values) in theirs.items():
        assert ours[sentence][0] == text
        assert ours[sentence][1] == {name: pytest.approx(group, abs=0.02) for name, group in values.items()}


@pytest.mark.parametrize("prepare", [lambda: None, use_hierarchical_model], ids=["phrases", "hierarchical"])
def test_moses_gives_each_word_its_lexical_value(prepare):
    use_first_sentences()
    prepare()
    values = {"the": 0.25, "of": -0.5, "a": 0.125}
    write("lexical.arpa", format_arpa(values))
    config = with_lexical_model(MosesIni.read("moses.ini"), "lexical.arpa", "0", 2, largest_value(values))
    write("lexical.ini", config.replacing({}))

    def totals_by_derivation(config):
        command = [DECODER, "-f", config, "-i", "source", "-cbp", "20", "-n-best-list", "list", "20", "distinct"]
        subprocess.run(command, check=True, capture_output=True)
        rows = (line.split("|||") for line in re.sub(r" Lexical0= \S+", "", Path("list").read_text()).splitlines())
        return {(text, features): float(total) for _, text, features, total in rows}

    plain, lexical = totals_by_derivation("moses.ini"), totals_by_derivation("lexical.ini")
    in_both = plain.keys() & lexical.keys()
    surplus = [lexical[key] - plain[key] - 2 * sum(values.get(word, 0) for word in key[0].split()) for key in in_both]
    assert len(in_both) > 100
    assert np.ptp(surplus) < 0.01  # not 0 in a chart, whose word penalty counts <s> and </s>
