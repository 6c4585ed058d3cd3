"""COMET's and MetricX's files, as EXTERNAL's scores and as features."""

import json

import pytest

import mert
from tests.support import read, write

LIST = "0 ||| a ||| f= 1 ||| 0\n0 ||| b ||| f= 2 ||| 0\n1 ||| c ||| f= 4 ||| 0\n1 ||| d ||| f= 3 ||| 0\n"
SYSTEMS = {"old": [0.25, -0.5], "runs/my new": [0.75, 0.5]}


def printed_by_comet(systems):
    lines = ["Seed set to 1"]
    for number, scores in enumerate(zip(*systems.values(), strict=True)):
        lines += [f"{name}\tSegment {number}\tscore: {score:.4f}" for name, score in zip(systems, scores, strict=True)]
    lines += [f"{name}\tscore: {sum(scores) / len(scores):.4f}" for name, scores in systems.items()]
    return "\n".join([*lines, "Predictions saved in: comet.json.\n"])


def saved_by_comet(systems):
    segment = {"src": "ä", "mt": "x", "ref": "y", "errors": [{"text": "x", "confidence": 0.4}]}
    return json.dumps({name: [segment | {"COMET": s} for s in scores] for name, scores in systems.items()}, indent=4)


def saved_by_metricx(scores):
    return "".join(json.dumps({"source": "s", "hypothesis": "h", "prediction": score}) + "\n" for score in scores)


@pytest.fixture
def outputs(cli):
    write("list", LIST)
    for name in SYSTEMS:
        write(name, "a\nb\n")


@pytest.mark.parametrize("layout", [printed_by_comet, saved_by_comet])
def test_each_output_finds_its_comet_scores(cli, outputs, layout):
    write("comet", layout(SYSTEMS).replace("\n", "\r\n"))
    words = "-s", "EXTERNAL@comet", "-c", "scores:comet"
    found = json.loads(cli.run("multimert score", "./runs/my new", "old", *words, "--segments", "--json").out)
    assert [[segment["score"] for segment in row["segments"]] for row in found] == [[0.75, 0.5], [0.25, -0.5]]
    write("other/old", "a\nb\n")
    assert cli.refusal("multimert score", "other/old", *words).startswith("comet: has no scores of other/old")
    assert cli.refusal("multimert tune", "list", *words).startswith("comet: has the scores of old, runs/my new")
    write("comet", layout({"old": SYSTEMS["old"]}))
    assert "cannot tell systems apart" in cli.refusal("multimert compare", *SYSTEMS, *words)
    assert "higher is better" in cli.refusal("multimert score", "old", *words, "-c", "better:lower")


@pytest.mark.parametrize(
    "text",
    [printed_by_comet({"all": [1, 2, 4, 3]}), saved_by_comet({"all": [1, 2, 4, 3]}), saved_by_metricx([1, 2, 4, 3])],
)
def test_scores_are_added_as_a_feature_as_they_stand(cli, outputs, text):
    write("scores", text)
    assert [row["neural"] for row in mert.read_list("list", add={"neural": "scores"}).records()] == [1, 2, 4, 3]


def test_tuning_minimises_metricx(cli, outputs):
    write("metricx", saved_by_metricx([9.5, 1.25, 0.75, 20]))
    words = "multimert tune", "list", "--optimizer", "mert", "-c", "scores:metricx"
    for metric in ("EXTERNAL", "EXTERNAL:-1"):
        assert cli.refusal(*words, "-s", metric).endswith("add the setting better:lower")
    assert "a weight above 0" in cli.refusal(*words, "-s", "EXTERNAL:-1", "-c", "better:lower")
    row = cli.run(*words, "-s", "EXTERNAL@metricx", "-c", "better:lower").out.splitlines()[1]
    assert row.split() == ["metricx", "5.1250", "1.0000", "1.0000", "1.0000"]
    assert "better:lower" in json.loads(read("weights.json"))["signature"]
    assert cli.run("multimert rerank", "list").out == "b\nc\n"


def test_metricx_is_not_maximised_when_its_file_is_the_list(cli):
    rows = [{"id": row // 2, "hypothesis": "abcd"[row], "lp": -row, "prediction": 1.5 * row} for row in range(4)]
    write("list.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    words = "multimert tune", "list.jsonl", "--optimizer", "mert", "-c", "field:prediction", "-s"
    assert "add the setting better:lower" in cli.refusal(*words, "EXTERNAL")
    choices = {"EXTERNAL -c better:lower": "ac", "EXTERNAL:-1": "ac", "EXTERNAL -c better:higher": "bd"}
    for more, chosen in choices.items():
        cli.run(*words, *more.split())
        assert cli.run("multimert rerank", "list.jsonl").out.split() == list(chosen)


def test_the_lowest_metricx_is_the_best_system(cli, outputs):
    write("metricx/old", saved_by_metricx([2, 4]))
    write("metricx/my new", saved_by_metricx([1, 0.5]))
    words = "-s", "EXTERNAL@metricx", "-c", "scores:metricx,better:lower", "--all", "--table", "latex"
    rows = cli.run("multimert compare", *SYSTEMS, *words).out.splitlines()[4:6]
    assert rows == [r"my new & \textbf{0.7500} & 1 \\", r"old & 3.0000 & 1 \\"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("old\tscore: 0.5000\n", "s: has COMET's mean, but no score for each segment"),
        ("old\tSegment 0\tscore: 0.5\nold\tSegment 2\tscore: 0.5\n", "s:2: expected segment 1 of old, not segment 2"),
        ("old\tSegment 0\tscore: 0.5\nold\tSegment 1\tscore: nan\n", "s:2: "),
        (printed_by_comet({"old": [0.5]}), "s: has 1 score for 2 hypotheses"),
        ('{"old": [{"COMET": 0.5}, {"mt": "b"}]}', "s: segment 1 of old: the field `COMET` with the score is missing"),
        ('{\n"old": [\n{"COMET": 0.5},', "s:3: expected the JSON of `comet-score --to_json`"),
        ('{"old": 0.5}', "s:1: expected the JSON of `comet-score --to_json`"),
        ('{"hypothesis": "a", "prediction": 1}\n{"hypothesis": "b"}\n', "s:2: the field `prediction` with the score"),
        ('{"hypothesis": "a", "prediction": null}\n', "s:1: "),
    ],
)
def test_a_faulty_file_is_refused(cli, outputs, text, message):
    write("s", text)
    assert cli.refusal("multimert score", "old", "-s", "EXTERNAL", "-c", "scores:s").startswith(message)


@pytest.mark.parametrize("name", ["COMET", "xcomet", "MetricX-24"])
def test_a_neural_metrics_name_points_to_external(cli, name):
    message = cli.refusal("multimert score", "ref", "-r", "ref", "-s", name)
    assert "EXTERNAL with the setting scores:FILE, or install a plug-in" in message
    assert "BLEU" not in message
