import csv
import os
import tarfile

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr

from mert.learn.agreement import expected_wins, system_correlations
from tests.support import shared, write

HEADER = "srclang,trglang,srcIndex,judgeId,system1Id,system2Id,system3Id,system1rank,system2rank,system3rank\n"
PAIRS = "seg\tbetter\tworse\n1\tgood\tbad\n1\tfair\tbad\n1\tgood\tfair\n2\tbad\tgood\n2\tfair\tgood\n"


@pytest.fixture
def correlate(cli):
    """By WER, the pairs are right, right, right, wrong and tied."""
    write("fr-en/ref.txt", "a b c d\ne f g h\n")
    for system, text in {"good": "a b c d\ne f g x\n", "fair": "a b c x\ne f x h\n", "bad": "x\nx\n"}.items():
        write(f"fr-en/systems/{system}", text)
    write("fr-en/pairs.tsv", PAIRS)

    def run(*arguments):
        output = cli.run("multimert correlate", *(arguments or ["fr-en", "-s", "WER"])).out
        return list(csv.DictReader(output.splitlines(), delimiter="\t"))

    return run


def test_the_table(correlate):
    (row,) = correlate()
    wins = [(0.5 + 0.5) / 2, (1 + 0.5) / 2, (0.5 + 0) / 2]
    assert row == {
        "accuracy": "nan",
        "system_accuracy": "0.6667",
        "set": "fr-en",
        "metric": "WER",
        "tau": "0.4000",
        "tau_low": "-0.5000",
        "tau_high": "1.0000",
        "pearson": f"{pearsonr([7, 6, 0], wins).statistic:.4f}",
        "spearman": "0.5000",
        "pairs": "5",
    }


def test_peoples_system_scores_replace_expected_wins(correlate):
    write("fr-en/human.tsv", "system\tscore\nbad\t-1\ngood\t0,75\nfair\t0.5\n")
    assert [correlate()[0][name] for name in ("pearson", "spearman")] == ["1.0000", "1.0000"]


def test_several_sets_and_metrics_get_a_mean(correlate):
    os.mkdir("de-en")
    for name in ("ref.txt", "systems"):
        os.symlink(f"../fr-en/{name}", f"de-en/{name}")
    write("de-en/pairs.tsv", "1\tgood\tbad\n")
    rows = correlate("fr-en", "de-en", "-s", "WER", "-s", "WER:-1,PER:0")
    assert [(row["set"], row["tau"]) for row in rows if row["metric"] == "WER"] == [
        ("fr-en", "0.4000"),
        ("de-en", "1.0000"),
        ("mean", "0.7000"),
    ]
    assert rows[-1]["tau"] == "-0.7000"


@pytest.mark.parametrize(
    "table",
    [
        "\ufeff" + PAIRS.replace("\n", "\r\n") + "\r\n",
        PAIRS.replace("\t", ";").replace("seg;better;worse", "Seg; Better; Worse") + ";;\n",
        PAIRS.replace("good", '"good"'),
        PAIRS.split("\n", 1)[1],
        "sep=,\nMy judgments\n" + PAIRS.replace("\t", ",").replace("1,", "1.0,"),
    ],
)
def test_pairs_as_people_save_them(correlate, table):
    expected = correlate()
    write("fr-en/pairs.tsv", table)
    assert correlate() == expected


def test_wmts_five_way_csv(correlate):
    expected = correlate()
    rows = [
        "French,English,1,j,newstest2014.good.fr-en,newstest2013.fr-en.bad,fair,1,5,2",
        "German,English,1,j,other,systems,here,1,2,3",
        "fra,eng,2,j,good,bad+fair,_ref,3,2,1",
        "French,English,2,j,good,bad,fair,-1,-1,-1",
    ]
    write("all.csv", HEADER + "\n".join(rows))
    assert correlate("fr-en", "-s", "WER", "--rankings", "all.csv") == expected
    os.rename("all.csv", "fr-en/judgments.csv")
    os.remove("fr-en/pairs.tsv")
    assert correlate() == expected


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            HEADER + "Frnch,English,1,j,good,bad,fair,1,2,3",
            "all.csv:2: 'Frnch' is no language that we know; is it French?",
        ),
        (HEADER + "Latvian,English,1,j,good,bad,fair,1,2,3", "all.csv: no row for fr-en prefers one system to another"),
        (HEADER + "French,English,1,j,good,bad,fair,1,2,x", "all.csv:2: 'x' is no rank"),
        (HEADER.replace("system2rank", "system2rnk"), "all.csv:1: found no header row with system2rank"),
    ],
)
def test_a_faulty_csv_is_refused(cli, correlate, table, message):
    write("all.csv", table)
    assert cli.refusal("multimert correlate", "fr-en", "-s", "WER", "--rankings", "all.csv") == message


def test_external_scores_come_from_a_folder_in_the_set(correlate):
    for system, scores in {"good": "3\n1\n", "fair": "2\n2\n", "bad": "1\n3\n"}.items():
        write(f"fr-en/comet/{system}", scores)
    assert correlate("fr-en", "-s", "EXTERNAL", "-c", "scores:comet")[0]["tau"] == "1.0000"


def test_the_folder_gives_the_source_and_its_language(correlate, toy_meteor):
    write("fr-en/ref.txt", "the bank\nthe bank\n")
    write("fr-en/src.txt", "la rive\nla banque\n")
    for system, text in {"good": "shore\nshore\n", "fair": "x\nlender\n", "bad": "lender\nlender\n"}.items():
        write(f"fr-en/systems/{system}", text)
    write("wordnets/fr.tab", "00000012-n\tfra:lemma\trive\n00000011-n\tfra:lemma\tbanque\n")
    write("wordnets/de.tab", "00000012-n\tdeu:lemma\tUfer\n")
    rows = correlate("fr-en", "-s", "METEOR", "-s", "METEOR-WSD", "-c", f"jar:{toy_meteor},wordnet:wordnets")
    assert [row["tau"] for row in rows] == ["0.0000", "0.8000"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("pairs.tsv", PAIRS + "3\tgood\tbad\n", "fr-en/pairs.tsv:7: '3' is not a line number from 1 to 2"),
        ("pairs.tsv", PAIRS + "1\tgood\tugly\n", "fr-en/pairs.tsv:7: 'ugly' fits no file in systems/"),
        ("pairs.tsv", PAIRS + "1\tgood\n", "fr-en/pairs.tsv:7: the row lacks a system's name"),
        ("pairs.tsv", PAIRS + "1\tbad\tbad\n", "fr-en/pairs.tsv:7: bad is compared with itself"),
        ("pairs.tsv", "seg\tbetter\tworse\n", "fr-en/pairs.tsv: no row prefers one system to another"),
        (
            "human.tsv",
            "system\tscore\n",
            "fr-en/human.tsv: has no system's score; fill it, or delete it to use the rankings' own",
        ),
        ("human.tsv", "good\tn/a\n", "fr-en/human.tsv:1: 'n/a' is not a finite number"),
        ("systems/bad", "x\n", "fr-en/systems/bad: has 1 line, but fr-en/ref.txt has 2"),
    ],
)
def test_refusals(cli, correlate, name, content, message):
    write(f"fr-en/{name}", content)
    assert cli.refusal("multimert correlate", "fr-en", "-s", "WER") == message


@pytest.mark.parametrize("seed", range(5))
def test_system_correlations_are_scipys(seed):
    ours, theirs = np.random.default_rng(seed).integers(6, size=(2, 12)).astype(float)
    expected = pearsonr(ours[1:], theirs[1:]).statistic, spearmanr(ours[1:], theirs[1:]).statistic
    assert system_correlations(ours, dict(enumerate(theirs[1:], 1))) == pytest.approx(expected)


def test_expected_wins_count_each_opponent_once():
    assert expected_wins(np.array([[0, 0, 1]] * 9 + [[0, 3, 0]])) == {0: 0.5, 1: 0, 3: 1}


def test_the_published_tau_of_meteor(correlate, real_meteor):
    with tarfile.open(shared("wmt-outputs/wmt14.tar.xz")) as archive:
        for member in archive:
            if member.isfile() and member.name.startswith("wmt14/cs-en/"):
                write(member.name, archive.extractfile(member).read())
    rows = correlate("wmt14/cs-en", "-s", "METEOR", "-s", "CHRF", "-s", "SENTBLEU", "-c", f"jar:{real_meteor}")
    assert [float(row["tau"]) for row in rows] == pytest.approx([0.282, 0.274, 0.196], abs=0.001)


@pytest.mark.parametrize(("year", "tau"), [("wmt12", "0.2000"), ("wmt13", "0.5000"), ("wmt14", "0.4000")])
def test_each_years_way_with_a_tie(correlate, year, tau):
    assert correlate("fr-en", "-s", "WER", "--ties", year)[0]["tau"] == tau
