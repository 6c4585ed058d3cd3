"""M2SCORER against the paper's lattice search, Moses and the official scorer."""

import json
from collections import defaultdict
from functools import cache
from random import Random

import numpy as np
import pytest

import mert
from extractor.readers.texts import read_references
from extractor.text.reading import Reading
from extractor.text.segments import Segments
from tests.support import blocks, metric_named, read, shared, write


def m2_file(*sentences):
    """Each sentence is its source and its edits, as (start, end, correction, annotator)."""
    return "".join(
        f"S {source}\n"
        + "".join(
            f"A {a} {b}|||{'X' if a >= 0 else 'noop'}|||{text}|||REQUIRED|||-NONE-|||{by}\n" for a, b, text, by in edits
        )
        + "\n"
        for source, *edits in sentences
    )


def counts(hypotheses, *sentences, settings=""):
    """Correct, proposed and gold edits. There is a hypothesis for each sentence, or else all are for the only one."""
    write("gold.m2", m2_file(*sentences))
    batch = Segments.of_lines("hypotheses", (line.encode() for line in hypotheses))
    batch.sentence_ids %= len(sentences)
    return metric_named("M2SCORER", settings).prepare(read_references(["gold.m2"], Reading()))(batch)[:, :3].tolist()


def naive_counts(source, hypothesis, gold, max_unchanged):
    """Tries every shortest path, and every way to cut it into edits."""

    @cache
    def steps_from(i, j):
        steps = [(i + 1, j, 1)] if i < len(source) else []
        steps += [(i, j + 1, 1)] if j < len(hypothesis) else []
        return [*steps, (i + 1, j + 1, 2 * (source[i] != hypothesis[j]))] if len(steps) == 2 else steps

    @cache
    def distance(i, j):
        return min((cost + distance(*to) for *to, cost in steps_from(i, j)), default=0)

    @cache
    def runs_from(i, j):
        """Where each run of steps on a shortest path ends, and its numbers of steps and of unchanged words."""
        tight = [(to, cost) for *to, cost in steps_from(i, j) if cost + distance(*to) == distance(i, j)]
        longer = {(end, n + 1, same + (cost == 0)) for to, cost in tight for end, n, same in runs_from(*to)}
        return {((i, j), 0, 0), *longer}

    @cache
    def best(i, j, usable):
        """Minus the matches, the other steps, and the other edits. Gold edits match in their order."""
        found = [(0, 0, 0)] if (i, j) == (len(source), len(hypothesis)) else []
        for end, steps, same in runs_from(i, j):
            if steps == same == 1:
                found.append(np.add(best(*end, usable), (0, 1, 0)))
            elif steps > same <= max_unchanged:
                found.append(np.add(best(*end, usable), (0, steps, 1)))
                for number, (start, stop, text) in enumerate(gold[usable:], usable):
                    if (start, stop, text.replace(" ", "")) == (i, end[0], "".join(hypothesis[j : end[1]])):
                        found.append(np.add(best(*end, number + 1), (-1, 0, 0)))
        return min(map(tuple, found))

    matches, _, others = best(0, 0, 0)
    return [-matches, others - matches, len(gold)]


@pytest.mark.parametrize("max_unchanged", [0, 1, 2, 30])
@pytest.mark.usefixtures("cli")
def test_random_sentences_against_the_lattice(max_unchanged):
    random, sentences, hypotheses, expected = Random(max_unchanged), [], [], []

    def words(most):
        return random.choices(["a", "b", "c", "ab"], k=random.randint(0, most))

    for _ in range(300):
        source, hypothesis, gold, end = words(7), [], [], 0
        while (start := end + random.randint(0, 2)) <= len(source) and len(gold) < 4:
            hypothesis += source[end:start]
            end, correction = min(start + random.randint(0, 3), len(source)), words(2)
            hypothesis += random.choice([correction, correction, source[start:end], words(2)])
            gold = list(dict.fromkeys([*gold, (start, end, " ".join(correction))]))
        sentences.append((" ".join(source), *((*edit, 0) for edit in gold)))
        hypotheses.append(" ".join(hypothesis := hypothesis + source[end:]))
        expected.append(naive_counts(source, hypothesis, gold, max_unchanged))
    assert counts(hypotheses, *sentences, settings=f"max_unchanged_words:{max_unchanged}") == expected
    assert sum(correct > 1 for correct, _, _ in expected) > 20


@pytest.mark.usefixtures("cli")
class TestRules:
    def test_the_best_annotator_counts_and_of_equals_the_first(self):
        sentence = "he go home", (1, 2, "goes", 0), (1, 2, "went", 1), (3, 3, ".", 1)
        hypotheses = ["he goes home", "he went home .", "he go home"]
        assert counts(hypotheses, sentence) == [[1, 1, 1], [2, 2, 2], [0, 0, 1]]

    def test_an_absent_annotator_changed_nothing_unless_the_file_says_noop_for_that(self):
        first, second = ("a b", (0, 1, "x", 0)), ("a b", (0, 1, "y", 1))
        assert counts(["a b", "a b"], first, second) == [[0, 0, 0], [0, 0, 0]]
        assert counts(["a b", "a b"], first, (*second, (-1, -1, "-NONE-", 0))) == [[0, 0, 1], [0, 0, 0]]

    def test_alternatives_and_deletions(self):
        sentence = "a b c", (0, 1, "x||y z", 0), (2, 3, "-NONE-", 0)
        assert counts(["x b", "y z b"], sentence) == [[2, 2, 2]] * 2

    def test_a_gold_insertion_matches_once(self):
        assert counts(["a the the b"], ("a b", (1, 1, "the", 0))) == [[1, 2, 1]]

    @pytest.mark.parametrize(
        ("settings", "correct"), [("", 1), ("truecase:1", 0), ("ignore_whitespace_casing:false,verbose:true", 0)]
    )
    def test_case_and_spaces(self, settings, correct):
        found = counts(["Été", "é té", "été"], ("x", (0, 1, "été", 0)), settings=settings)
        assert [row[0] for row in found] == [correct, correct, 1]

    def test_a_path_far_from_the_diagonal(self):
        first, kept, last = (" ".join(f"{letter}{number}" for number in range(100)) for letter in "abc")
        assert counts([f"{kept} {last}"], (f"{first} {kept}", (0, 100, "", 0), (200, 200, last, 0))) == [[2, 2, 2]]

    def test_the_longest_sentence_wholly_rewritten(self):
        source, hypothesis = (" ".join(f"{letter}{number}" for number in range(10_000)) for letter in "ab")
        assert counts([hypothesis], (source, (5000, 5001, "b7", 0))) == [[1, 3, 1]]


GOLD = m2_file(("he go to school", (1, 2, "goes", 0)), ("she like a apples", (1, 2, "likes", 0), (2, 3, "", 0)))


def test_a_merge_compares_with_the_corrected_sentences_or_with_plain_references(cli):
    write("gold", "\ufeff" + GOLD.replace("\n", "\r\n"))
    write("out", "he goes to school\nshe likes a apples\n")
    write("other", "he goes to school\nshe likes a apples\n")
    metrics = "-s", "M2SCORER", "-s", "M2SCORER", "-c", "beta:1", "-s", "WER"
    assert cli.run("evaluator", "-R", "gold", "-C", "out", *metrics).out.split()[1::2] == ["0.9091", "0.8000", "0.8571"]
    assert cli.run("evaluator", "-R", "other,gold", "-C", "out", *metrics).out.split()[5] == "1.0000"


@pytest.mark.parametrize(
    ("gold", "references", "cause"),
    [
        (GOLD.replace("|||0\n", "\n", 1), "gold", "gold:2: expected `S words` or `A start end"),
        (GOLD.replace("A 2 3", "A 3 2"), "gold", "gold:6: no edit can start at word 3 and end at word 2"),
        (GOLD, "ref", "ref: M2SCORER needs an .m2 file"),
        (GOLD, "gold,ref", "gold: has 2 sentences, but ref has 3"),
        (GOLD, "gold,gold", "gold: all annotators belong in one .m2 file"),
    ],
)
def test_refusals(cli, gold, references, cause):
    write("gold", gold)
    assert cli.refusal("extractor", "-s", "M2SCORER", "-r", references, "-n", "nbest").startswith(cause)


def test_jfleg_differs_from_moses_only_by_its_faults(cli):
    data = shared("jfleg")
    cli.run("extractor", "-s", "M2SCORER", "-d", "-r", data / "dev.m2", "-n", data / "dev.nbest.xz", "-S", "s")
    texts = read("s").decode(), (data / "moses.scores.dat").read_text()
    assert texts[0].splitlines()[0] == texts[1].splitlines()[0]
    ours, theirs = (np.loadtxt([row for rows in blocks(text).values() for row in rows]) for text in texts)
    moses_gave_up = theirs[:, 1] > theirs[:, 3]
    assert (len(ours), moses_gave_up.sum()) == (5730, 54)
    assert (ours != theirs).any(axis=1)[~moses_gave_up].sum() == 5  # docs/differences.md explains each


# Each figure is the F-score that NUS's m2scorer 3.2 prints for the same files and options.
TWO_ANNOTATORS = m2_file(
    ("The trains is late .", (2, 3, "are", 0), (2, 3, "are", 1)),
    ("He go to market in Mondays .", (1, 2, "goes", 0), (3, 3, "the", 0), (4, 5, "on", 0), (1, 2, "goes", 1)),
    ("Six egg were left .", (1, 2, "eggs", 0), (1, 2, "eggs", 1)),
)
CORRECTED = ["The trains are late .", "He go to market in Mondays .", "Six eggs were left ."]


def quoted(gold, output, settings=""):
    write("gold.m2", gold)
    return mert.evaluate(output, mert.read_references("gold.m2"), "M2SCORER", settings=settings)[0].score


def test_the_quoted_figure_picks_annotators_by_the_corpus_so_far(cli):
    assert quoted(TWO_ANNOTATORS, CORRECTED) == pytest.approx(90.91, abs=0.005)
    assert mert.score(CORRECTED, mert.read_references("gold.m2"), "M2SCORER") == pytest.approx(10 / 13)
    write("out", "\n".join(CORRECTED))
    words = "out", "out", "-r", "gold.m2", "-s", "M2SCORER", "--json"
    first, _ = json.loads(cli.run("multimert compare", *words).out)
    assert first["score"] == pytest.approx(90.91, abs=0.005)
    assert first["signature"].endswith("|scorer:official")


@pytest.mark.parametrize(
    ("place", "settings", "official"),
    [
        (1, "", 80.42),
        (-1, "", 81.20),
        (1, "ignore_whitespace_casing:true", 83.97),
        (1, "beta:1,max_unchanged_words:0", 74.04),
    ],
)
@pytest.mark.usefixtures("cli")
def test_jfleg_as_the_official_scorer_scores_it(place, settings, official):
    candidates = defaultdict(list)
    for record in mert.read_list(shared("jfleg") / "dev.nbest.xz").records():
        candidates[record["id"]].append(record["text"])
    output = [texts[place % len(texts)] for texts in candidates.values()]
    assert quoted((shared("jfleg") / "dev.m2").read_text(), output, settings) == pytest.approx(official, abs=0.005)


@pytest.mark.usefixtures("cli")
def test_random_sentences_as_the_official_scorer_scores_them():
    assert quoted(*random_corpus()) == pytest.approx(35.52, abs=0.005)


def random_corpus():
    """Few distinct words make many ties, which the order of the lattice's arcs settles."""
    random = Random(1)

    def words(most):
        return random.choices(["a", "b", "c", "ab", "A"], k=random.randint(0, most))

    sentences = []
    for _ in range(400):
        source = ["a", *words(7)]
        edits = []
        for annotator in random.sample(range(3), 2):
            for start in sorted(random.choices(range(len(source) + 1), k=3)):
                edits.append((start, min(start + random.randint(0, 2), len(source)), " ".join(words(2)), annotator))
        sentences.append((" ".join(source), *edits))
    return m2_file(*sentences), [" ".join(["a", *words(7)]) for _ in sentences]


@pytest.mark.usefixtures("cli")
def test_a_lattice_that_is_too_large_keeps_the_additive_counts():
    source, output = (" ".join(f"{letter}{number}" for number in range(200)) for letter in "ab")
    assert quoted(m2_file((source, (100, 101, "b7", 0))), [output]) == pytest.approx(100 * 1.25 / 3.25)
