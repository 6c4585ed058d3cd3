"""Meteor against a naive aligner, and against its own jar."""

import shutil
import subprocess
from random import Random
from typing import NamedTuple

import numpy as np
import pytest
from snowballstemmer.english_stemmer import EnglishStemmer

from extractor.errors import InputError
from tests.meteor_support import FUNCTION_WORDS, PARAPHRASES, SYNSETS, random_text
from tests.support import metric_named, objective_named, shared, statistics

LEMMAS = {"dies": "die", "dying": "die", "perished": "perish"}


class Match(NamedTuple):
    reference: range
    hypothesis: range
    stage: int


class Path(NamedTuple):
    loss: int = 0
    chunks: int = 0
    distance: int = 0
    matches: tuple = ()
    is_open: bool = False

    def taking(self, match):
        sizes = len(match.reference), len(match.hypothesis)
        breaks = self.is_open and self.matches[-1].hypothesis.stop != match.hypothesis.start
        gain = sum(size // (2 if match.stage else 1) for size in sizes)
        return Path(self.loss - gain, self.chunks + breaks, self.distance, (*self.matches, match), True)

    def closed(self):
        return self._replace(chunks=self.chunks + self.is_open, is_open=False)


def candidates_of(hypothesis, reference):
    def places(phrase, words):
        size = len(phrase.split())
        return [range(at, at + size) for at in range(len(words)) if words[at : at + size] == phrase.split()]

    def synsets(word):
        return set(SYNSETS.get(LEMMAS.get(word, word), ()))

    stem = EnglishStemmer().stemWord
    tests = [str.__eq__, lambda a, b: a != b and stem(a) == stem(b), lambda a, b: a != b and synsets(a) & synsets(b)]
    found = [
        Match(range(j, j + 1), range(i, i + 1), stage)
        for stage, test in enumerate(tests[: 1 if hypothesis == reference else 3])
        for j, theirs in enumerate(reference)
        for i, ours in enumerate(hypothesis)
        if test(ours, theirs)
    ]
    table = [] if hypothesis == reference else sorted(PARAPHRASES, key=lambda entry: len(entry[1].split()))
    found += [Match(r, h, 3) for _, a, b in table for r in places(a, reference) for h in places(b, hypothesis)]
    backward = [Match(r, h, 3) for _, a, b in table for h in places(a, hypothesis) for r in places(b, reference)]
    return found + sorted(backward, key=lambda match: match.hypothesis.start)


def naive_statistics(hypothesis, reference):
    candidates, paths = candidates_of(hypothesis, reference), [Path()]

    def rivals(match):
        return sum(
            bool({*match.reference} & {*other.reference} or {*match.hypothesis} & {*other.hypothesis})
            for other in candidates
        )

    for position in range(len(reference)):
        starting_here, following = [match for match in candidates if match.reference.start == position], []
        for path in paths:
            if path.matches and position in path.matches[-1].reference:
                following.append(path)
            elif len(starting_here) == 1 and rivals(starting_here[0]) == 1:
                distance = path.distance + abs(position - starting_here[0].hypothesis.start)
                following.append(path.taking(starting_here[0])._replace(distance=distance))
            else:
                for match in starting_here:
                    if not any({*match.hypothesis} & {*taken.hypothesis} for taken in path.matches):
                        following.append(path.taking(match))
                        path = path._replace(distance=path.distance + abs(position - match.hypothesis.start))
                following.append(path.closed())
        paths = sorted(following, key=lambda path: path[:3])[:40]
    best = min((path.closed() for path in paths), key=lambda path: path[:3])

    row = np.zeros(23)
    for side, words in enumerate([hypothesis, reference]):
        row[side], row[2 + side] = len(words), sum(word in FUNCTION_WORDS for word in words)
        for match in best.matches:
            for at in match.reference if side else match.hypothesis:
                row[[4 + 4 * match.stage + 2 * (words[at] in FUNCTION_WORDS) + side, 21 + side]] += 1
    row[20] = best.chunks
    return row.tolist()


@pytest.mark.parametrize(("count", "most_words"), [(400, 10), (4, 70)])
def test_statistics_equal_a_naive_aligners(toy_meteor, count, most_words):
    random = Random(count)
    references = random_text(random, count // 4, most_words)
    hypotheses, ids = [*random_text(random, count, most_words), references[0]], [*range(count // 4)] * 4 + [0]
    found = statistics(metric_named("METEOR", f"jar:{toy_meteor}"), hypotheses, [references], ids)
    pairs = zip(hypotheses, ids, strict=True)
    assert found.tolist() == [naive_statistics(text.split(), references[at].split()) for text, at in pairs]


def test_the_best_reference_gives_the_row(toy_meteor):
    random, metric = Random(1), metric_named("METEOR", f"jar:{toy_meteor},task:rank")
    hypotheses, *references = ([f"cat {line}" for line in random_text(random, 50)] for _ in range(4))
    each = np.array([statistics(metric, hypotheses, [lines]) for lines in references])
    expected = each[metric.scores(each).argmax(axis=0), range(50)]
    assert statistics(metric, hypotheses, references).tolist() == expected.tolist()


def test_the_formula(toy_meteor):
    metric = metric_named("METEOR", f"jar:{toy_meteor},task:rank")
    rows = statistics(metric, ["The large cats", "the cat", ""], [["the big cat .", "the cat", "the cat"]])
    matched = 0.25 + 0.75 * (0.6 + 0.8)
    precision, recall = matched / 1.75, matched / 2
    expected = precision * recall / (0.85 * precision + 0.15 * recall) * (1 - 0.6 * (1 / 3) ** 0.2)
    assert metric.scores(rows).tolist() == pytest.approx([expected, 1, 0])


def test_with_jar_none_stems_match_and_the_signature_says_so():
    objective = objective_named("METEOR", "jar:none")
    (row,) = statistics(objective.metric(), ["the large cats"], [["the big cat"]])
    assert (row[4:20:4].tolist(), row[2]) == ([1, 1, 0, 0], 0)
    assert objective.signature().endswith("|only:exact+stem")


@pytest.mark.parametrize("name", ["METEOR", "METEOR-WSD", "TERP", "BEER-FEATURES", "BEER", "RATATOUILLE++"])
def test_a_metric_that_lacks_its_jar_scores_nothing(name):
    with pytest.raises(InputError, match="jar:PATH"):
        statistics(metric_named(name), ["the large cats"], [["the big cat"]])


def test_the_value_of_stored_statistics_needs_no_jar(toy_meteor):
    with_jar = metric_named("METEOR", f"jar:{toy_meteor}")
    (row,) = statistics(with_jar, ["a lot of large cats"], [["many big cat"]])
    assert row[12:20].any()
    assert metric_named("METEOR").score(row) == with_jar.score(row)


def test_modules_weights_and_parameters_are_given_as_to_moses(toy_meteor):
    metric = metric_named("METEOR", f"jar:{toy_meteor}/meteor-1.5.jar,m:exact synonym,w:1 0.25,p:0.5 1 0 0.5")
    (row,) = statistics(metric, ["large cats die"], [["big cat die"]])
    assert (row[4:20:4].tolist(), metric.score(row)) == ([1, 1, 0, 0], pytest.approx(1.25 / 3))


def test_a_language_has_its_own_stems_and_function_words(toy_meteor):
    metric = metric_named("METEOR", f"jar:{toy_meteor},lang:French,m:exact+stem")
    assert statistics(metric, ["la chanteuse the"], [["la chanteuses"]])[0, :12].tolist() == [
        *(3, 2, 1, 1),
        *(0, 0, 1, 1),
        *(1, 1, 0, 0),
    ]


@pytest.mark.parametrize(
    ("scconfig", "message"),
    [
        (
            "jar:none,m:exact synonym",
            "synonym matching needs the setting jar:PATH, the folder of Meteor 1.5, from https",
        ),
        ("jar:nowhere", "nowhere: there is no meteor-1.5.jar here"),
        (f"jar:{__file__}", "this is not a whole jar"),
        ("jar:{},lang:fr", "paraphrase-fr.gz: this paraphrase table is missing"),
        ("jar:none,lang:cs,m:exact stem", "there is no stem matching for lang:cs"),
        ("lang:fr,task:hter", "Meteor has the task hter for English only"),
        ("lang:klingon", "'klingon' is not one of en, cs"),
        ("w:1 0.5", "Meteor has 2 weights for exact.stem.synonym.paraphrase"),
        ("p:1 2 3", "expected alpha, beta, gamma and delta"),
        ("m:exact exact", "a module is named twice"),
    ],
)
def test_refusals(toy_meteor, scconfig, message):
    with pytest.raises(InputError, match=message):
        statistics(metric_named("METEOR", scconfig.format(toy_meteor)), ["a"], [["a"]])


@pytest.mark.parametrize(("sctype", "limit"), [("METEOR", 1000), ("TERP", 500), ("GTM", 1000)])
def test_long_segments_are_refused_on_either_side(sctype, limit):
    long = ["a", "a " * (limit + 1)]
    for path, sides in {"hypotheses": (long, [["a", "a"]]), "reference": (["a", "a"], [long])}.items():
        with pytest.raises(InputError, match=f"{path}:2: the segment has {limit + 1:,} tokens, and this metric's"):
            statistics(metric_named(sctype, "jar:none"), *sides)


@pytest.mark.parametrize(
    ("flags", "scconfig", "count"),
    [("-norm -t rank", "norm:full,task:rank", 5000), ("-lower -t tune -m exact", "m:exact", 300)],
)
def test_real_segments_get_the_jars_statistics_and_scores(real_meteor, flags, scconfig, count):
    if not shutil.which("java"):
        pytest.skip("needs java")
    folder = shared("wmt-outputs/wmt11/fr-en")
    systems = [path.read_text().split("\n") for path in sorted((folder / "systems").iterdir())]
    references = (folder / "ref.txt").read_text().split("\n")[:3003]
    ids = [at % 3003 for at in range(count)]
    hypotheses = [systems[at % len(systems)][sentence].replace("|||", "") for at, sentence in enumerate(ids)]
    metric = metric_named("METEOR", f"jar:{real_meteor},{scconfig}")
    ours = statistics(metric, hypotheses, [references], ids)
    totals = np.vstack([ours[:50], ours.sum(axis=0)])

    requests = [f"SCORE ||| {references[at]} ||| {text}" for at, text in zip(ids, hypotheses, strict=True)]
    requests += [f"EVAL ||| {' '.join(map(str, row))}" for row in totals]
    command = ["java", "-Xmx2G", "-Dfile.encoding=UTF-8", "-jar", real_meteor / "meteor-1.5.jar", "-", "-", "-stdio"]
    answers = subprocess.check_output([*command, *flags.split()], input="\n".join(requests), text=True).splitlines()
    theirs = np.array([line.split() for line in answers[:count]], float)
    assert (ours == theirs).all(axis=1).mean() >= 0.995
    scores = [float(line) for line in answers[count:]]
    assert metric.scores(totals).tolist() == pytest.approx(scores[:: len(scores) // len(totals)])
