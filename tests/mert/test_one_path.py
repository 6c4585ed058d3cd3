"""The same inputs give the same weights through every front end, and what was computed from references is found."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest

import mert
from examples.recipe import copy_example
from mert.reranking.leaks import chooses_too_well
from tests.support import read, write

SETTINGS = "tokenize:none,case:true"
WORDS = list("abcdefghijkl")


def noisy_candidates(sentence_count, noise, seed=1):
    """Each reference has ten words. A candidate has `wrong` of them replaced, and `model` guesses how many."""
    random, rows = np.random.default_rng(seed), []
    for sentence in range(sentence_count):
        reference = random.choice(WORDS, 10).tolist()
        for rival, wrong in enumerate(random.permutation(8).tolist()):
            text = " ".join([f"x{rival}"] * wrong + reference[wrong:])
            model = random.normal(-wrong, noise)
            rows.append([sentence, text, " ".join(reference), model, random.normal(), wrong])
    return pandas.DataFrame(rows, columns=["id", "text", "reference", "model", "other", "wrong"])


@pytest.mark.parametrize("optimiser", ["validated", "mert", "steady", "pro", "mira"])
def test_the_command_the_api_and_a_study_find_the_same_weights(cli, optimiser):
    copy_example("dev", range(25), 2, Path("in", "dev"))
    references = ["in/dev.ref0", "in/dev.ref1"]
    arguments = "in/dev.nbest", *(f"-r{path}" for path in references), "-s", "BLEU", "-c", SETTINGS
    cli.run("multimert tune", *arguments, "--optimizer", optimiser, "-o", "weights.json")
    by_command = list(json.loads(read("weights.json"))["weights"].values())

    lists = mert.read_list("in/dev.nbest")
    options = {"references": mert.read_references(*references), "settings": SETTINGS, "optimizer": optimiser}
    assert mert.tune(lists, **options).weights.tolist() == by_command
    assert mert.tune(pandas.DataFrame(lists.records()), **options).weights.tolist() == pytest.approx(by_command)

    dev = f'[tune]\nname = "dev"\nlists = ["in/dev.nbest"]\nreferences = {json.dumps(references)}\n'
    write("study.toml", f'objectives = ["BLEU"]\noptimizers = ["{optimiser}"]\nscconfig = "{SETTINGS}"\n{dev}')
    cli.run("multimert study", "study.toml", "-o", "out")
    lines = read(f"out/weights/BLEU.{optimiser}.seed1.ini").decode().splitlines()
    by_study = [float(word) for line in lines if "=" in line for word in line.split()[1:]]
    assert by_study == pytest.approx(by_command, abs=1e-5)


@pytest.mark.parametrize(
    ("leak", "sentence_count"), [(lambda wrong: wrong, 30), (lambda wrong: wrong == 0, 150)], ids=["distance", "label"]
)
def test_a_leak_is_found_and_named_with_the_others(leak, sentence_count):
    frame = noisy_candidates(sentence_count, noise=4)
    frame["x"], frame["comet-refA"], frame["cometkiwi"] = leak(frame.pop("wrong")), frame["other"], frame["model"]
    with pytest.raises(mert.InputError, match=r'exclude=\["comet-refA", "x"\]'):
        mert.tune(frame, references="reference", metric="WER")
    assert (
        mert.tune(frame, references="reference", metric="WER", exclude=["x", "comet-refA"]).named_weights["model"] > 0
    )


def test_rows_sorted_by_their_errors_are_no_evidence():
    frame = noisy_candidates(60, noise=4).sort_values(["id", "wrong"]).drop(columns="wrong")
    result = mert.tune(frame, references="reference", metric="WER")
    assert result.named_weights["model"] > 0.5
    assert result.score < 0.95


def test_a_good_honest_model_is_no_leak():
    for seed in range(30):
        frame = noisy_candidates(200, noise=2.2, seed=seed)
        assert not chooses_too_well(frame["model"].to_numpy(), 1 - frame["wrong"].to_numpy() / 10, np.arange(201) * 8)


def test_moses_commands_do_not_load_arrow(cli):
    script = (
        "import sys; from mert.cli.commands import extractor, mert, evaluator;"
        "extractor.main(['-r', 'ref', '-n', 'nbest']); evaluator.main(['-R', 'ref', '-C', 'ref']);"
        "sys.exit('pyarrow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
