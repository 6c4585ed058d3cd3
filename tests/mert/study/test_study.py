"""`multimert study`."""

import csv
import gzip
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest
from sacrebleu.metrics import BLEU, TER

import mert
from mert.reporting.tables import as_latex, as_markdown, as_tsv
from tests.support import BIN, EXAMPLE, NBEST, ROOT, as_lines, listed, read, write

RUN = ("multimert study", "in/study.toml", "-o", "out")
FRONT = '[front]\npoints = 4\nwishes = ["the lowest TER that loses no BLEU", "highest BLEU that loses at most 0.5 TER"]'


def table(name):
    with open(f"out/{name}", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def sacrebleus_figures(cli, weights, part):
    """Of the output that the saved weights give when a decoder loads them."""
    output = cli.run("multimert-decode", "-f", f"out/weights/{weights}.ini", "-candidates", f"in/{part}.nbest").out
    references = [read(f"in/{part}.ref{number}").decode().splitlines() for number in range(2)]
    return [metric.corpus_score(output.splitlines(), references).score for metric in (BLEU(tokenize="none"), TER())]


def test_results_are_the_saved_weights_true_scores(cli, study):
    write("in/study.toml", 'optimizers = ["mert", "steady", "pro", "mira", "validated"]\nmetrics = ["chrf"]\n' + study)
    printed = cli.run(*RUN).out
    rows = table("results.tsv")[:-2]
    assert list(rows[0]) == ["objective", "optimizer", "seed", "set", "BLEU", "TER", "CHRF", "(TER-BLEU)/2"]
    assert len(rows) == 3 * 5 * 2 * 2
    for row in rows[::7]:
        name = f"{re.sub('[:,]', '_', row['objective'])}.{row['optimizer']}.seed{row['seed']}"
        bleu, ter = sacrebleus_figures(cli, name, row["set"])
        assert [float(row[key]) for key in ("BLEU", "TER", "(TER-BLEU)/2")] == pytest.approx(
            [bleu, ter, (ter - bleu) / 2], abs=1e-4
        )
    mean = (float(rows[0]["BLEU"]) + float(rows[2]["BLEU"])) / 2
    for text in (printed, read("out/table.md").decode(), read("out/table.tex").decode()):
        assert re.search(rf"dev\W+BLEU \(mert\)\W+{mean:.2f} (±|\$\\pm\$) ", text)
    record = json.loads(read("out/study.json"))
    assert record["sets"]["test"]["signatures"][1] == "TER|case:true|references:2"
    assert [row["p"] == "" for row in table("significance.tsv")[:8]] == [True] * 4 + [False] * 4


def with_totals_that_no_weights_explain():
    """Ranks the lists by a noisy TER, as a good model whose features they do not show might."""
    for part in ("dev", "test"):
        references = read(f"in/{part}.ref0").decode().splitlines()
        rows = [line.split(" ||| ") for line in read(f"in/{part}.nbest").decode().splitlines()]
        noise = Random(1)
        for row in rows:
            quality = mert.score([row[1]], [references[int(row[0])]], "TER")
            row[3:] = [f"{quality + noise.gauss(0, 0.3):.4f}"]
        rows.sort(key=lambda row: (int(row[0]), -float(row[3])))
        write(f"in/{part}.nbest", "".join(" ||| ".join(row) + "\n" for row in rows))


@pytest.mark.parametrize(("key", "feature"), [("", "#total"), ("lexical = true", "#lexical")])
@pytest.mark.usefixtures("without_plots")
def test_weights_of_derived_features_are_saved_for_rerank_and_not_for_a_decoder(cli, study, key, feature):
    with_totals_that_no_weights_explain()
    write("in/study.toml", study.replace('start = "init.opt"', key))
    cli.run(*RUN)
    assert json.loads(read("out/weights/BLEU.mert.seed1.json"))["weights"][feature]
    assert not Path("out/weights/BLEU.mert.seed1.ini").exists()
    output = cli.run("multimert rerank", "in/test.nbest", "-w", "out/weights/BLEU.mert.seed1.json").out
    references = [read(f"in/test.ref{number}").decode().splitlines() for number in range(2)]
    bleu = BLEU(tokenize="none").corpus_score(output.splitlines(), references).score
    assert float(table("results.tsv")[1]["BLEU"]) == pytest.approx(bleu, abs=1e-4)


@pytest.mark.usefixtures("without_plots")
def test_a_decoders_start_gets_weights_that_the_decoder_can_use(cli, study):
    with_totals_that_no_weights_explain()
    cli.run(*RUN)
    bleu, _ = sacrebleus_figures(cli, "BLEU.mert.seed1", "test")
    assert float(table("results.tsv")[1]["BLEU"]) == pytest.approx(bleu, abs=1e-4)


@pytest.mark.usefixtures("without_plots")
def test_only_new_runs_are_tuned(cli, study):
    cli.run(*RUN)
    before = table("results.tsv")
    shutil.move("in", "moved")
    write("moved/study.toml", study.replace("seeds = 2", 'seeds = [1, 2, 7]\nmetrics = ["WER"]'))
    assert "Making 3 of 9 tuning runs" in cli.run("multimert study", "moved/study.toml", "-o", "out", "--jobs", 2).err
    assert [{key: row[key] for key in before[0]} for row in table("results.tsv") if row["seed"] != "7"] == before
    write("moved/dev.ref1", read("moved/dev.ref1").replace(b"the", b"a"))
    log = cli.run("multimert study", "moved/study.toml", "-o", "out").err
    assert "Scoring the lists of dev" in log
    assert "Making 9 of 9 tuning runs" in log


def test_a_folder_of_format_version_1_opens(cli):
    shutil.copytree(Path(__file__).with_name("study-v1"), "old")
    cli.run("multimert study", "old/study.toml", "-o", "old")
    assert read("old/results.tsv").splitlines()[1].endswith(b"\t100.0000\t0.0000\t-50.0000")


def test_the_front_and_wishes(cli, study):
    write("in/study.toml", study + FRONT)
    cli.run(*RUN)
    cells = [(float(row["BLEU"]), float(row["TER"])) for row in table("results.tsv") if row["set"] == "dev"]
    *front, lowest_ter, highest_bleu = [(float(row["BLEU"]), float(row["TER"])) for row in table("front.tsv")[::2]]
    assert len(front) > 1
    assert [*zip(*front, strict=True)] == [tuple(sorted(values, reverse=True)) for values in zip(*front, strict=True)]
    assert all(any(b >= bleu - 0.01 and t <= ter + 0.01 for b, t in front) for bleu, ter in cells)
    baseline_bleu, baseline_ter = (sum(values) / 2 for values in zip(*cells[:2], strict=True))
    assert lowest_ter[0] >= baseline_bleu - 0.01
    assert lowest_ter[1] <= min(ter for bleu, ter in cells if bleu >= baseline_bleu) + 0.01
    assert highest_bleu[1] <= baseline_ter + 0.51
    assert sacrebleus_figures(cli, "the_lowest_TER_that_loses_no_BLEU", "dev") == pytest.approx(lowest_ter, abs=0.01)


def test_no_point_of_the_front_beats_a_wish(cli, study):
    write("in/study.toml", study.replace("seeds = 2", "seeds = 1") + FRONT.replace("points = 4", "points = 12"))
    cli.run(*RUN)
    *front, lowest_ter, highest_bleu = [(float(row["BLEU"]), float(row["TER"])) for row in table("front.tsv")[::2]]
    for bleu, ter in (lowest_ter, highest_bleu):
        assert not [(b, t) for b, t in front if b >= bleu and t <= ter and (b, t) != (bleu, ter)]


def test_the_untuned_row_and_a_single_seed(cli, study):
    write("in/study.toml", study.replace("seeds = 2", "seeds = 1"))
    printed = cli.run(*RUN).out
    assert "±" not in printed
    assert "deviation" not in printed
    for row in table("results.tsv")[-2:]:
        references = listed(*Path("in").glob(f"{row['set']}.ref?"))
        first_best = cli.run("evaluator", "-n", f"in/{row['set']}.nbest", "-R", references).out
        assert (row["objective"], float(row["BLEU"])) == ("untuned", pytest.approx(100 * float(first_best), abs=0.01))


@pytest.mark.parametrize("feature", ["lm_score= {}", "LM1= 0 seen_{}= 1"], ids=["dense", "sparse"])
@pytest.mark.usefixtures("without_plots")
def test_a_study_tunes_every_feature(cli, feature):
    lines = [line.rsplit("|||", 2)[0] for line in NBEST.splitlines()]
    write("nbest", "".join(f"{line}||| LM0= 0 {feature.format(at % 2)}\n" for at, line in enumerate(lines)))
    write("study.toml", 'objectives = ["BLEU"]\nseeds = 1\n[tune]\nlists = "nbest"\nreferences = "ref"\n')
    cli.run("multimert study", "study.toml", "-o", "out")
    assert table("results.tsv")[0]["BLEU"] == "100.0000"


@pytest.mark.usefixtures("without_plots")
def test_a_study_tunes_features_of_any_scale(cli):
    random, words = Random(1), list("abcdefghijkl")
    rows = []
    for sentence in range(60):
        for errors in random.sample(range(8), 6):
            features = {"small": random.gauss(-errors, 0.5) * 1e-4, "large": random.gauss(0, 300)}
            rows.append({"id": sentence, "text": " ".join(["x"] * errors + words[errors:]), **features})
    write("list.jsonl", as_lines(rows))
    write("ref", as_lines([" ".join(words)] * 60))
    top = 'objectives = ["BLEU"]\noptimizers = ["mira", "pro"]\nseeds = 1\nfeatures = ["small", "large"]\n'
    write("study.toml", f'{top}[tune]\nlists = "list.jsonl"\nreferences = "ref"\n')
    cli.run("multimert study", "study.toml", "-o", "out")
    mira, pro, untuned = (float(row["BLEU"]) for row in table("results.tsv"))
    assert min(mira, pro) > 90 > 80 > untuned


@pytest.mark.parametrize(
    "damage", [lambda text: "{}", lambda text: "[]", lambda text: text[:20], lambda text: text.replace("0.", "1.", 1)]
)
@pytest.mark.usefixtures("without_plots")
def test_a_damaged_cell_is_tuned_again(cli, study, damage):
    cli.run(*RUN)
    before, path = read("out/results.tsv"), min(Path("out/cache").glob("cell-*"))
    path.write_text(damage(path.read_text()))
    assert "Making 1 of 6 tuning runs" in cli.run(*RUN).err
    assert read("out/results.tsv") == before


@pytest.mark.parametrize("optimizer", ["steady", "validated"])
def test_the_whole_loop(cli, study, optimizer, request):
    write("in/moses.ini", read(EXAMPLE.parent / "moses.ini").replace(b"data/dev.nbest.xz", b"dev.nbest"))
    text = re.sub(r'name = "(\w+)"', r'\g<0>\ninput = "\1.src"', study.replace('start = "init.opt"', ""))
    decoder = f'[decoder]\nprogram = "{BIN}/multimert-decode"\nconfig = "moses.ini"\nnbest = 5\niterations = 2\n'
    text = text.replace('"TER", ', "").replace("seeds = 2", f'seeds = 1\noptimizers = "{optimizer}"')
    write("in/study.toml", text + decoder)
    cli.run(*RUN, "--jobs", 2)
    row = table("results.tsv")[-3]
    assert sacrebleus_figures(cli, f"BLEU_1_TER_1.{optimizer}.seed1", "test") == pytest.approx(
        [float(row["BLEU"]), float(row["TER"])], abs=1e-4
    )
    references = [read(f"in/test.ref{number}").decode().splitlines() for number in range(2)]
    translated = read(f"out/translations/test.BLEU_1_TER_1.{optimizer}.seed1.txt").decode().splitlines()
    assert BLEU(tokenize="none").corpus_score(translated, references).score == pytest.approx(
        float(row["BLEU"]), abs=1e-4
    )
    assert b"Scores by iteration</h2>\n<img" in read("out/report.html")

    request.getfixturevalue("without_plots")
    assert "Making 0 of 2 tuning runs" in cli.run(*RUN).err
    assert not list(Path("out").glob("*.svg"))
    write("in/study.toml", read("in/study.toml") + f'transform = "sed -f {os.getcwd()}/script"'.encode())
    for script in ("s/a/a/", "s/ the / /"):
        write("script", script)
        assert "Making 2 of 2 tuning runs" in cli.run(*RUN).err


@pytest.mark.usefixtures("without_plots")
def test_a_decoder_study_of_the_first_release_decodes_nothing_again(cli, study):
    write("in/moses.ini", read(EXAMPLE.parent / "moses.ini").replace(b"data/dev.nbest.xz", b"dev.nbest"))
    text = re.sub(r'name = "(\w+)"', r'\g<0>\ninput = "\1.src"', study.replace('start = "init.opt"', ""))
    text = text.replace(', "TER", "BLEU:1,TER:1"', "").replace("seeds = 2", "seeds = 1")
    text += f'[decoder]\nprogram = "{BIN}/multimert-decode"\nconfig = "moses.ini"\nnbest = 5\niterations = 2\n'
    write("in/study.toml", text + 'schedule = "moses"')
    cli.run(*RUN)
    results = read("out/results.tsv")

    # That release named no schedule, and did not compress translations.
    write("in/study.toml", text)
    account = json.loads(read("out/study.json"))
    del account["decoder"]["schedule"]
    write("out/study.json", json.dumps(account))
    for path in list(Path("out/cache").glob("output-*.gz")):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    assert "Making 0 of 1 tuning runs" in cli.run(*RUN).err
    assert read("out/results.tsv") == results
    assert not list(Path("out/cache").glob("output-*.txt"))


def test_a_set_without_references_is_refused_before_any_work(cli, study):
    write("in/study.toml", study.replace('references = "test.ref?"', ""))
    assert cli.refusal(*RUN) == "the set test needs `references`, since its lists hold none"


@pytest.mark.usefixtures("without_plots")
def test_a_sets_scores_start_from_the_studys_folder_and_stale_weights_go(cli, study):
    cli.run(*RUN)
    for part in ("dev", "test"):
        write(f"in/{part}.scores", b"0.5\n" * read(f"in/{part}.nbest").count(b"\n"))
    text = re.sub(r'name = "(\w+)"', r'\g<0>\nscconfig = "scores:\1.scores"', study)
    write("in/study.toml", re.sub(r"objectives = .*", 'objectives = ["EXTERNAL"]', text))
    cli.run(*RUN)
    assert {row["EXTERNAL"] for row in table("results.tsv")} == {"0.5000"}
    kept = [f"EXTERNAL.mert.seed{seed}.{suffix}" for seed in (1, 2) for suffix in ("ini", "json")]
    assert sorted(os.listdir("out/weights")) == kept


def test_the_report_in_a_browser_shows_users_text_as_text(cli, study, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("needs Chromium")
    markup = "<img src=x><script>document.title='run'</script> $\\frac$ &amp;"
    write("in/study.toml", f"title = {json.dumps(markup)}\n" + study.replace('"test"', json.dumps(markup)) + FRONT)
    write("in/test.ref0", read("in/test.ref0").replace(b"\n", b" <img src=y>\n"))
    cli.run(*RUN)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path}/browser", (tmp_path / "out/report.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "<h1>&lt;img src=x&gt;&lt;script&gt;" in page
    assert "&lt;img src=y&gt;</td>" in page
    assert "<script" not in page
    assert [source[:19] for source in re.findall(r'<[^<>]* (?:src|href)="(.*?)"', page)] == ["data:image/svg+xml;"]


def test_names_stay_text_in_markdown_and_latex():
    rows = [["set"], ["a|b_<i> & \\x{y} 5%"]]
    assert as_markdown(rows).splitlines()[2] == r"| a\|b\_\<i\> \& \\x{y} 5% |"
    assert as_latex(rows).splitlines()[4] == r"a$|$b\_$<$i$>$ \& \textbackslash{}x\{y\} 5\% \\"


def test_names_stay_text_in_a_spreadsheet():
    (row,) = csv.reader([as_tsv([['"a" b', "=1+1", "@x", "-0.5", "tab\there"]])], delimiter="\t")
    assert row == ['"a" b', "'=1+1", "'@x", "-0.5", "tab\there"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "2: seed: there is no such key; is it seeds?"),
        ('lists = ["test', 'list = ["test', "13: list: there is no such key; is it lists?"),
        ("test.nbest", "absent", "13: lists: there is no file absent"),
        ("restarts = 2", 'restarts = "2"', "3: restarts: expected a whole number"),
        ("seeds = 2", "seeds = [1, 1]", "2: seeds: 1 occurs twice"),
        ('"TER",', '"TRE",', "1: objectives: there is no metric 'TRE'"),
        ('"TER",', '"BLEU,TER",', "1: objectives: BLEU,TER occurs twice"),
        ('name = "test"', 'name = "dev"', "11: test: dev occurs twice"),
        ("seeds = 2", 'scconfig = "norm:true"', "2: scconfig: the setting norm:true: no member"),
        ("seeds = 2", "seeds 2", "2: Expected '='"),
        ("[tune]", '[front]\nwishes = ["a pony"]\n[tune]', "7: wishes: expected a constraint such as"),
        ("[tune]", '[front]\nmetrics = ["BLEU", "WER"]\n[tune]', "7: metrics: expected two of the study's metrics"),
        ("[tune]", '[front]\nwishes = "highest TER that loses no BLEU"\n[tune]', "7: wishes: the highest TER is"),
        ("seeds = 2", "format_version = 2", "2: format_version: this version needs a newer multimert"),
    ],
    ids=lambda text: text[:24],
)
def test_faults_are_named_before_any_work(cli, study, old, new, message):
    write("in/study.toml", study.replace(old, new))
    assert cli.refusal(*RUN).startswith(f"in/study.toml:{message}")
    assert not Path("out").exists()


@pytest.mark.parametrize("recipe", ["wmt11", "gale"])
def test_the_recipes_run_on_the_example(recipe, tmp_path):
    command = [BIN / "python", "-m", f"examples.{recipe}.run", "--seeds", "1", "-o", tmp_path]
    printed = subprocess.check_output(command, cwd=ROOT, text=True)
    published = {"wmt11": "30.37 / 51.36", "gale": "34.13 / 57.17"}[recipe]
    last_study = tmp_path / "speech" if recipe == "gale" else tmp_path
    with open(last_study / "results.tsv") as table:
        *_, last = (row for row in csv.DictReader(table, delimiter="\t") if row["objective"] == "BLEU:1,TER:1")
    measured = f"{float(last['BLEU']):.2f} / {float(last['TER']):.2f}"
    assert re.search(rf"\nBLEU:1,TER:1 .* {measured} +{published}\n", printed)
    assert "stand" in printed.splitlines()[-1]
