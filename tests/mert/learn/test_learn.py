import json
from pathlib import Path

import numpy as np
import pytest

import mert
from tests.support import EXAMPLE, needs_spacy, read, shared, write

TRUTH = np.array([2.0, -1.0])
SCORES = "EXTERNAL@a.scores:a,EXTERNAL@b.scores:b"


def write_set(folder, seed, sentences=1500):
    """Two systems, of which people prefer the one with the higher TRUTH-weighted scores, with logistic noise."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(2, sentences, 2))
    write(f"{folder}/ref.txt", "the big cat\n" * sentences)
    for system, of_system in zip("xy", scores, strict=True):
        write(f"{folder}/systems/{system}", "".join(np.where(of_system @ TRUTH > 0, "the large cat\n", "a zebra\n")))
        for name, column in zip("ab", of_system.T, strict=True):
            write(f"{folder}/{name}/{system}", "\n".join(map(str, column)))
    prefers_x = (scores[0] - scores[1]) @ TRUTH > random.logistic(size=sentences)
    rows = (f"{line}\t{'xy'[not x]}\t{'xy'[int(x)]}\n" for line, x in enumerate(prefers_x, 1))
    write(f"{folder}/pairs.tsv", "".join(rows))


def learn(cli, sctype, scconfig, *more, sets=("one",)):
    for seed, folder in enumerate(sets):
        write_set(folder, seed)
    output = cli.run("multimert learn", *sets, "-s", sctype, "-c", scconfig, *more).out
    return [line.split() for line in output.splitlines()], json.loads(read("model.json"))


def segment_scores(cli, sctype, scconfig, lines, references="the big cat\nthe big cat\n"):
    write("out", lines)
    write("own.ref", references)
    output = cli.run("evaluator", "-R", "own.ref", "-C", "out", "-s", sctype, "-c", scconfig, "--segments").out
    return list(map(float, output.split()))


def test_it_finds_planted_weights_and_holds_each_set_out(cli):
    rows, model = learn(cli, "EXTERNAL@a,EXTERNAL@b", SCORES, sets=("one", "two", "three"))
    shares = [member["weights"]["score"] for member in model["members"]] / TRUTH
    assert 0.5 < shares[0] < 1  # the penalty shrinks both alike
    assert shares[1] == pytest.approx(shares[0], rel=0.05)
    assert rows[0] == ["set", "pairs", "tau", "held", "out"]

    cli.run("multimert learn", "two", "three", "-s", "EXTERNAL@a,EXTERNAL@b", "-c", SCORES)
    table = cli.run("multimert correlate", "one", "-s", "LEARNED", "-c", f"model:model.json,{SCORES}").out
    assert [rows[1][0], rows[1][3]] == table.splitlines()[1].split()[0:3:2]


def test_a_score_is_the_sigmoid_of_the_weighted_members(cli):
    _, model = learn(cli, "CHRF,EXTERNAL@a", "EXTERNAL@a.scores:a,beta:1")
    write("a", "0.5\n-2\n")
    chrf = segment_scores(cli, "CHRF", "beta:1", "the cat\nzebra\n")
    sums = np.array([chrf, [0.5, -2]]).T @ [member["weights"]["score"] for member in model["members"]] + model["bias"]
    found = segment_scores(cli, "LEARNED", "model:model.json,EXTERNAL@a.scores:a,beta:3", "the cat\nzebra\n")
    assert found == pytest.approx(1 / (1 + np.exp(-sums)), abs=2e-4)


def test_a_least_gap_keeps_only_distant_ranks(cli):
    write_set("one", 1)
    rows = ["1,x,y,1,2", "2,x,y,1,4", "3,x,y,5,1", "4,x,y,3,3"]
    write("ranks.csv", "\n".join(["srcIndex,system1Id,system2Id,system1rank,system2rank", *rows]))
    arguments = "one", "-s", "EXTERNAL", "-c", "scores:a", "--gap"
    for gap, pairs in {1: 3, 3: 2, 4: 1}.items():
        cli.run("multimert learn", *arguments, gap, "--rankings", "ranks.csv")
        assert json.loads(read("model.json"))["training"]["pairs"] == pairs
    assert cli.refusal("multimert learn", *arguments, 3).startswith("one/pairs.tsv: has no ranks")


def test_a_learned_member_is_kept_whole(cli):
    learn(cli, "BEER-FEATURES", "jar:none")
    inner = segment_scores(cli, "LEARNED", "model:model.json", "the large cat\nzebra\n")
    Path("model.json").rename("inner.json")
    _, model = learn(cli, "LEARNED", "model:inner.json")
    Path("inner.json").unlink()
    expected = 1 / (1 + np.exp(-model["bias"] - model["members"][0]["weights"]["score"] * np.array(inner)))
    assert segment_scores(cli, "LEARNED", "model:model.json", "the large cat\nzebra\n") == pytest.approx(expected, 1e-3)


def test_members_run_as_they_were_trained_or_not_at_all(cli, toy_meteor):
    learn(cli, "METEOR,WER", f"jar:{toy_meteor},case:false")
    given = f"model:model.json,jar:{toy_meteor}"
    expected = segment_scores(cli, "LEARNED", given, "The Large cat\nzebra\n")
    write("table", "0.5\na\nb\n")
    others = f"{given},case:true,task:hter,m:exact,paraphrases:table"
    assert segment_scores(cli, "LEARNED", others, "The Large cat\nzebra\n") == expected

    def refusal(scconfig):
        return cli.refusal("evaluator", "-R", "own.ref", "-C", "out", "-s", "LEARNED", "-c", scconfig)

    assert refusal("model:model.json").startswith(
        "model.json: the member METEOR: it needs the setting jar:PATH, the folder of Meteor 1.5, from https://"
    )
    assert refusal(f"{given},lang:it").startswith("model.json: the member METEOR: it was trained with lang:en, 4 func")
    assert refusal("") == "LEARNED needs the setting model:FILE, which `multimert learn` writes"
    learn(cli, "EXTERNAL", "scores:a")
    assert refusal("model:model.json").startswith("model.json: the member EXTERNAL: EXTERNAL needs one source")


def test_a_model_without_a_resource_does_not_pick_it_up(cli, toy_meteor):
    learn(cli, "METEOR", "jar:none")
    with_jar = segment_scores(cli, "LEARNED", f"model:model.json,jar:{toy_meteor}", "the large cat\nzebra\n")
    assert with_jar == segment_scores(cli, "LEARNED", "model:model.json", "the large cat\nzebra\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.update(format_version=2), "has format version 2, which needs a newer multimert"),
        (lambda model: model.pop("bias"), "its `members` and `bias` are not as `multimert learn` writes them"),
        (lambda model: model.update(members=[]), "the model has no members"),
        (lambda model: model["members"][0].update(metric="COMET"), "there is no metric 'COMET'"),
        (lambda model: model["members"][0].update(metric="BEER"), "the member BEER: it has no `model`"),
        (lambda model: model["members"][0].update(weights={"a": 1}), "the member CHRF: its weights must be named"),
        (lambda model: model["members"][0]["settings"].update(gamma=1), "the member CHRF: there is no key 'gamma'"),
    ],
)
def test_a_faulty_model_is_refused(cli, change, message):
    model = json.loads(Path(__file__).with_name("model-v1.json").read_text())
    change(model)
    write("model.json", json.dumps(model))
    arguments = "-r", "ref", "-n", "nbest", "-s", "LEARNED", "-c", "model:model.json"
    assert cli.refusal("extractor", *arguments).startswith(f"model.json: {message}")


def test_a_model_of_format_1_still_scores_the_same():
    settings = f"model:{Path(__file__).with_name('model-v1.json')}"
    assert mert.score(["The cats sat."], ["The cat sat down."], "LEARNED", settings=settings) == pytest.approx(
        0.35009, abs=1e-6
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-s", "WER:2,PER"], "the weights are what is learned"),
        (["-s", "WER,WER"], "members of WER,WER share a name"),
        (["./one", "-s", "WER"], "a set is named twice"),
        (["-s", "WER", "-o", "one/pairs.tsv"], "one/pairs.tsv: this output would replace the input"),
        (["en-de", "-s", "METEOR", "-c", "jar:none"], "en-de: METEOR has lang:de"),
    ],
)
def test_refusals(cli, arguments, message):
    write_set("one", 1, 20)
    write_set("en-de", 2, 20)
    assert cli.refusal("multimert learn", "one", *arguments).startswith(message)


@pytest.mark.parametrize("sctype", ["METEOR", "TERP", "RIBES", "GTM", "SENTBLEU", "BEER-FEATURES", "BLEU:1,LEARNED:2"])
def test_every_optimiser_tunes_on_it(cli, sctype):
    model = f"model:{Path(__file__).with_name('model-v1.json')}" if "LEARNED" in sctype else ""
    cli.extract("-s", sctype, "-c", f"jar:none,{model}")
    cli.run("pro", "-r1", "-F", "f", "-S", "s", "-w", "pro.out")
    cli.run("kbmira", "-r1", "-F", "f", "-S", "s", "-o", "mira.out")
    learnt = [[float(line.split()[1]) for line in read(name).splitlines()] for name in ("pro.out", "mira.out")]
    features = np.array([[[-1, -4], [-3, -1]], [[-1, -5], [-4, -1]], [[-1, -6], [-5, -1]]])
    for weights in [cli.mert("-i", "init.opt")[0], *learnt]:
        assert (features @ weights).argmax(axis=1).tolist() == [1, 1, 1]


OVER_TREES = [pytest.param(name, marks=needs_spacy) for name in ("RATATOUILLE++DP", "DISCOTK-PARTY")]


@pytest.mark.parametrize("sctype", ["BEER", "RATATOUILLE", "RATATOUILLE++", *OVER_TREES])
def test_the_shipped_models_prefer_a_reference_to_another_sentence(cli, real_meteor, sctype):
    references, others = ((EXAMPLE / f"test.ref{number}").read_text() for number in (0, 1))
    settings = f"jar:{real_meteor},source:{EXAMPLE}/test.fr,wordnet:{shared('wordnets')},source_lang:fr"
    same, alike, unlike = (
        np.array(segment_scores(cli, sctype, settings, lines, references))
        for lines in (references, others, "".join(reversed(references.splitlines(keepends=True))))
    )
    assert np.mean(same >= alike) > 0.95
    assert np.mean(alike > unlike) > 0.95
