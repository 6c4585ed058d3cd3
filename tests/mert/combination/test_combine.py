import json
import os
import shutil
import subprocess
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pytest

import mert
from mert.combination.outputs import system_names
from tests.support import BIN, read, write

STORED = Path(__file__).with_name("model-v1")
SYSTEMS = [f"test/{name}" for name in "abc"]
WORDS = [first + second for first in "bcdfghjklm" for second in ("an", "el", "ir", "on")]


def write_sets():
    """`a` errs least, but only `c` knows `good`: the others have `bad` for it."""
    random = Random(1)
    for folder, count in {"dev": 160, "test": 60}.items():
        lines = [random.sample([*WORDS, *["good"] * 6], 9) for _ in range(count)]
        write(f"{folder}/ref", "".join(" ".join(line).capitalize() + ".\n" for line in lines))
        for name, noise in {"a": 0.1, "b": 0.2, "c": 0.3}.items():

            def translated(word, name=name, noise=noise):
                if word == "good":
                    return word if name == "c" else "bad"
                return random.choice(WORDS) if random.random() < noise else word

            write(f"{folder}/{name}", "".join(" ".join(map(translated, line)).capitalize() + ".\n" for line in lines))


def bleu(text):
    return mert.score(text.splitlines(), read("test/ref").decode().splitlines())


def train(cli, *more, folder="model"):
    write_sets()
    arguments = "dev/c", "dev/a", "dev/b", "-r", "dev/ref", "-o", folder, "--iterations", 3
    return cli.run("multimert combine", "train", *arguments, *more)


def applied(cli, folder="model", systems=SYSTEMS):
    return cli.run("multimert combine", "apply", folder, *systems).out


@pytest.fixture
def stored(cli):
    write_sets()
    shutil.copytree(STORED, "model")


@pytest.mark.parametrize("more", [[], ["-s", "TER:1,CHRF:1", "--optimizer", "mert"]])
def test_the_combination_beats_each_system(cli, more):
    table = train(cli, *more).out
    assert [line.split()[0] for line in table.splitlines()] == ["tuning", "dev/a", "dev/b", "dev/c", "combined"]
    assert bleu(applied(cli)) > max(bleu(read(path).decode()) for path in SYSTEMS) + 0.02
    assert applied(cli, systems=SYSTEMS[::-1]) == applied(cli)


@pytest.mark.parametrize("form", ["unigram", "bigram"])
def test_local_voting_learns_whom_to_trust_for_a_word(cli, form):
    train(cli, "--voting", form)
    assert applied(cli).lower().count("good") > 0.9 * read("test/ref").lower().count(b"good")
    assert applied(cli).lower().count("bad") < 0.2 * read("test/a").lower().count(b"bad")


def test_one_seed_gives_one_model_on_any_threads(cli):
    for threads in (1, 3):
        train(cli, "--voting", "unigram", "-T", threads, "--iterations", 2, folder=f"deep/{threads}")
    assert all(read(f"deep/1/{name}") == read(f"deep/3/{name}") for name in ("combination.json", "voting.npz"))


def test_training_writes_nothing_until_it_ends(cli):
    write_sets()
    os.mkdir("temporary")
    before = set(Path().rglob("*"))
    command = [BIN / "multimert", "combine", "train", "dev/a", "dev/b", "dev/c", "-r", "dev/ref", "-o", "model"]
    environment = os.environ | {"TMPDIR": os.path.abspath("temporary"), "PATH": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as training:
        next(line for line in training.stderr if line.startswith("(1) Decoder"))
        training.kill()
    assert set(Path().rglob("*")) - {Path("model")} == before


def test_a_model_of_format_1_gives_the_same_text(cli, stored):
    assert applied(cli) == (STORED / "expected.txt").read_text()


def test_identical_inputs_come_back_byte_for_byte(cli, stored):
    text = "  Odd   spacing\t, “quotes” &amp; CAPS |||x \n\n \n我爱猫\u00a0。\nİß\n".encode()
    for path in SYSTEMS:
        write(path, text)
    assert subprocess.check_output([BIN / "multimert", "combine", "apply", "model", *SYSTEMS]) == text


def test_files_as_people_save_them(cli, stored):
    expected = applied(cli)
    write("test/a", b"\xef\xbb\xbf" + read("test/a").replace(b"\n", b"\r\n") + b"\r\n")
    write("test/b", read("test/b").rstrip())
    assert applied(cli) == expected


def test_the_loop_can_be_run_by_hand_on_the_decoder(cli):
    write_sets()
    labels = {"Votes": "1 1 1", "Skips": 1, "Primary": 0, "Words": 0, "LM": 0.1, "Shared": "0 0 0", "Matches": "0 0 0"}
    weights = "".join(f"{label}= {values}\n" for label, values in labels.items())
    write("dev/moses.ini", f"[systems]\na\nb\nc\n[weight]\n{weights}")
    write("three", "x\ny\nz\n")
    write("dev/a", b"a ||| b\n" + read("dev/a").split(b"\n", 1)[1])
    arguments = "-f", "dev/moses.ini", "-i", "three", "-n-best-list", "list", 500, "distinct"
    best = cli.run("multimert-decode", *arguments).out.splitlines()
    rows = [line.split(" ||| ") for line in read("list").decode().splitlines()]
    assert {len(row) for row in rows} == {4}
    assert [next(row[1] for row in rows if row[0] == str(at)) for at in range(3)] == best
    assert len(cli.run("multimert-decode", "-f", "dev/moses.ini", "-systems", *SYSTEMS).out.splitlines()) == 60


def test_show_draws_the_chosen_path(cli, stored):
    for path, line in zip(SYSTEMS, ["A <b> cat", "A <b> dog", "A <b> cat\x01"], strict=True):
        write(path, f"other\n{line}\n")
    text = cli.run("multimert combine", "show", "model", *SYSTEMS, "--line", 2).out
    assert text.splitlines()[0] == applied(cli).splitlines()[1]
    assert text.splitlines()[4].split() == ["1", "a", "(3)"]
    cli.run("multimert combine", "show", "model", *SYSTEMS, "--line", 2, "--svg", "out.svg")
    chosen = [group for group in ElementTree.parse("out.svg").getroot() if group.get("class") == "chosen"]
    assert [group[2].text for group in chosen[:4]] == ["a (3)", "< (3)", "b (3)", "> (3)"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["apply", "model", "test/a", "test/b"], "model: it also needs the output of c, in a file of that name"),
        (["apply", "model", *SYSTEMS, "test/ref"], "test/ref: model has no system of this name; it has a, b, c"),
        (["apply", "model", *SYSTEMS, "test/a"], "test/a: this file is given twice"),
        (["apply", "model", "dev/a", "test/b", "test/c"], "dev/a: has 160 lines, but test/b has 60"),
        (["apply", "model", "dev/a", "test/b", "dev/c"], "test/b: has 60 lines, but dev/a has 160"),
        (["apply", "test", *SYSTEMS], "test: there is no combination.json here"),
        (["show", "model", *SYSTEMS, "--line", 61], "test/a: has 60 lines, so there is no line 61"),
        (["train", "dev/a", "-r", "dev/ref", "-o", "model"], "got 1 system, but can combine 2 to 32"),
        (["train", *SYSTEMS, "-r", "dev/ref", "-o", "model"], "test/a: has 60 lines, but dev/ref has 160"),
        (["train", *SYSTEMS, "-r", "test/ref", "-o", "ref"], "ref: this is a file, and the model needs a folder"),
        (["train", *SYSTEMS, "-r", "test/ref"], "give references with -r, and a folder for the model with -o"),
        (["merge"], "expected train, apply, show, not 'merge'"),
    ],
)
def test_refusals(cli, stored, arguments, message):
    assert cli.refusal("multimert combine", *arguments).startswith(message)


def test_another_encoding_must_be_named(cli, stored):
    for path in SYSTEMS:
        write(path, "One\nA café\n".encode("cp1252"))
    assert cli.refusal("multimert combine", "apply", "model", *SYSTEMS).startswith("test/a:2: the line is not valid")
    assert applied(cli, systems=[*SYSTEMS, "--encoding", "cp1252"]) == "One\nA café\n"


def test_a_long_line_is_refused(cli, stored):
    write("test/b", "word " * 251)
    message = "test/b:1: the line has 251 tokens, and the limit for combining is 250"
    assert cli.refusal("multimert combine", "apply", "model", *SYSTEMS) == message


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda fields: fields.update(format_version=2), "has format version 2, which needs a newer multimert"),
        (lambda fields: fields["weights"].pop("LM_0"), "the weight of LM_0 is missing"),
        (lambda fields: fields.update(systems=3), "its `systems` or `language` are not as"),
        (lambda _: write("model/voting.npz", "junk"), "model/voting.npz: the file is damaged"),
    ],
)
def test_a_faulty_model_is_refused(cli, stored, change, message):
    change(fields := json.loads(read("model/combination.json")))
    write("model/combination.json", json.dumps(fields))
    assert message in cli.refusal("multimert combine", "apply", "model", *SYSTEMS)


def test_files_of_one_name_go_by_the_folders_that_differ():
    assert (
        system_names(["exp/a/dev/text", "exp/b/dev/text"]) == system_names(["a/test/text", "b/test/text"]) == ["a", "b"]
    )
