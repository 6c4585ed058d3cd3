import json
import os
import shutil
import subprocess
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pandas as pd
import pytest

import mert
from mert.combination import sharing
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
    assert [line.split()[0] for line in table.splitlines()[1:]] == ["dev/a", "dev/b", "dev/c", "combined", "held"]
    assert bleu(applied(cli)) > max(bleu(read(path).decode()) for path in SYSTEMS) + 0.02
    assert applied(cli, systems=SYSTEMS[::-1]) == applied(cli)


@pytest.mark.parametrize("form", ["unigram", "bigram"])
def test_local_voting_learns_whom_to_trust_for_a_word(cli, form):
    train(cli, "--voting", form)
    assert applied(cli).lower().count("good") > 0.9 * read("test/ref").lower().count(b"good")
    assert applied(cli).lower().count("bad") < 0.2 * read("test/a").lower().count(b"bad")


def test_one_seed_gives_one_model_on_any_threads(cli, monkeypatch):
    monkeypatch.setattr(sharing, "BATCH_CHARACTERS", 1000)  # so that these few lines go to processes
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
    labels |= {"TrustedVotes": "0 0", "Usage": 0, "Filled": 0, "TrustedShared": 0}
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
        (["merge"], "expected vote, train, apply, show, not 'merge'"),
    ],
)
def test_refusals(cli, stored, arguments, message):
    assert cli.refusal("multimert combine", *arguments).startswith(message)


def test_another_encoding_must_be_named(cli, stored):
    for path in SYSTEMS:
        write(path, "One\nA café\n".encode("cp1252"))
    assert cli.refusal("multimert combine", "apply", "model", *SYSTEMS).startswith("test/a:2: the line is not valid")
    assert applied(cli, systems=[*SYSTEMS, "--encoding", "cp1252"]) == "One\nA café\n"


def joined(path):
    return " ".join(read(path).decode().splitlines()) + "\n"


def test_a_whole_set_on_one_line_combines_about_as_well_as_its_lines(cli, stored):
    by_line = " ".join(cli.run("multimert combine", "vote", *SYSTEMS).out.splitlines())
    for path in [*SYSTEMS, "test/ref"]:
        write(path, joined(path))
    whole = cli.run("multimert combine", "vote", *SYSTEMS).out
    assert whole.count("\n") == applied(cli).count("\n") == 1
    assert bleu(whole) > bleu(by_line) - 0.02
    assert cli.run("multimert combine", "show", "model", *SYSTEMS).out.startswith(applied(cli))


def test_one_long_line_is_a_tuning_set(cli):
    write_sets()
    for name in ("a", "b", "c", "ref"):
        write(f"dev/{name}", joined(f"dev/{name}"))
    write("source", "x\n")
    arguments = "-s", "WER:9,UNTRANSLATED:1", "-c", "source:source", "--iterations", 3
    cli.run("multimert combine", "train", "dev/a", "dev/b", "dev/c", "-r", "dev/ref", "-o", "model", *arguments)
    assert bleu(applied(cli)) > max(bleu(read(path).decode()) for path in SYSTEMS) + 0.02


def test_the_vote_beats_the_mean_system_in_any_order(cli):
    write_sets()
    for name in "de":
        write(f"test/{name}", read(f"dev/{'ab'[name == 'e']}").split(b"\n", 100)[-1])  # of other sentences
    paths = [*SYSTEMS, "test/d", "test/e"]
    voted = cli.run("multimert combine", "vote", *paths).out
    assert bleu(voted) > sum(bleu(read(path).decode()) for path in SYSTEMS) / len(SYSTEMS)
    assert cli.run("multimert combine", "vote", *paths[::-1]).out == voted
    assert mert.vote({path: read(path).decode().splitlines() for path in paths}) == voted.splitlines()


def test_the_vote_takes_keys_and_text_settings(cli):
    write("a/text", "u1 Hello, wor@@ ld!\nu2 Good day.\n")
    write("b/text", "u2 Good day!\nu1 Hello word.\n")
    write("c/text", "u1 Yellow, world.\nu2 Hood day?\n")
    arguments = "vote", "a/text", "b/text", "c/text", "--text-format", "kaldi"
    voted = cli.run("multimert combine", *arguments, "-c", "case:false,normalize:nopunct,subwords:bpe")
    assert voted.out == "u1 Hello world\nu2 Good day\n"
    assert "the setting reflen:average: a vote does not read it" in cli.refusal(
        "multimert combine", *arguments, "-c", "reflen:average"
    )


def test_the_words_that_the_references_prefer_win_against_the_majority(cli):
    train(cli)
    assert applied(cli).lower().count("good") > 0.9 * read("test/ref").lower().count(b"good")


def test_a_system_that_nothing_beats_is_taken_as_it_is(cli):
    write_sets()
    write("dev/b", read("dev/ref"))
    trained = cli.run("multimert combine", "train", "dev/a", "dev/b", "dev/c", "-r", "dev/ref", "-o", "model")
    assert "No combination clearly beats dev/b" in trained.err
    assert applied(cli) == read("test/b").decode()
    assert "builds no network" in cli.refusal("multimert combine", "show", "model", *SYSTEMS)


def test_the_api_trains_the_commands_model(cli):
    train(cli, "-c", "normalize:nopunct")
    dev, test = ({name: mert.read_output(f"{part}/{name}") for name in "cab"} for part in ("dev", "test"))
    trained = mert.train_combination(dev, mert.read_references("dev/ref"), settings="normalize:nopunct", iterations=3)
    assert trained.score > max(trained.system_scores.values()) < trained.held_out
    trained.save("ours")
    assert read("ours/combination.json") == read("model/combination.json")
    assert mert.load_combination("ours").apply(test) == applied(cli).splitlines()
    assert "." not in applied(cli)
    keyed = {name: dict(zip("xy", lines, strict=False)) for name, lines in test.items()}
    assert trained.apply(keyed) == dict(zip("xy", applied(cli).splitlines(), strict=False))


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        ([["a"]], "got 1 system"),
        (pd.DataFrame({"id": ["u1"], "text": ["a"]}), "name a data frame's systems"),
        ([["a"], ["a", "b"]], "has 1 line, but the system 1 has 2"),
        ([{"x": "a"}, ["a"]], "all systems' texts by key"),
        ([{"x": "a"}, {"y": "a"}], "the system 0 has no sentence 'y'"),
    ],
)
def test_the_api_refuses_systems_that_do_not_fit(systems, message):
    with pytest.raises(mert.InputError, match=message):
        mert.vote(systems)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda fields: fields.update(format_version=4), "has format version 4, which needs a newer multimert"),
        (lambda fields: fields["weights"].pop("LM_0"), "the weight of LM_0 is missing"),
        (lambda fields: fields.update(systems=3), "its `systems` or `language` are not as"),
        (lambda fields: fields.update(fallback="z"), "its `fallback`, `subwords` or `normalize` has an unknown"),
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


def test_series_are_joined_by_their_labels_in_any_language():
    series = pd.Series(["我喜欢猫", "你好"])
    assert mert.vote([series, series[::-1], series[::-1]], settings="lang:zh") == {0: "我喜欢猫", 1: "你好"}
