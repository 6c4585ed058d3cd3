"""The learned word feature."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import mert
from extractor.corpus.candidates import Candidates
from extractor.corpus.references import References
from extractor.pool import Pool
from extractor.text.lines import joined_lines
from extractor.text.segments import Segments
from mert.lexical.counts import LexicalCounts
from mert.reranking.lexical import cross_fitted
from mert.tuning.lexical_folds import with_lexical_folds
from tests.support import read, rows_of, write


def occurrences(line):
    return {(word, number) for word, count in Counter(line.split()).items() for number in range(count)}


def naive_table(sentences, without, weighs_by_share):
    observations = []
    for at, (candidates, references) in enumerate(sentences):
        for occurrence, holders in Counter(found for line in candidates for found in occurrences(line)).items():
            if holders < len(candidates):
                is_hit = any(occurrence in occurrences(line) for line in references)
                share = holders / len(candidates)
                weight = share * (1 - share) if weighs_by_share else 1
                observations.append((5 * at // len(sentences), occurrence[0], int(12 * share**0.5), is_hit, weight))
    rates = {
        key: np.mean([row[3] for row in observations if row[2] == key]) for key in {row[2] for row in observations}
    }
    mean_weight = np.mean([row[4] for row in observations])
    residuals, weights = defaultdict(list), defaultdict(list)
    for block, word, share_bin, is_hit, weight in observations:
        if block not in without:
            residuals[word].append(is_hit - rates[share_bin])
            weights[word].append(weight / mean_weight)
    repeated = [word for word in residuals if len(residuals[word]) > 1]
    return {word: np.dot(residuals[word], weights[word]) / (sum(weights[word]) + 10) for word in repeated}


@pytest.mark.parametrize("weighs_by_share", [False, True])
@pytest.mark.parametrize("without", [(), (0, 3)])
def test_the_table_equals_a_naive_one(without, weighs_by_share):
    random = Random(1)

    def lines(count):
        return [" ".join(random.choices("abcdéfg", k=random.randrange(9))) for _ in range(count)]

    sentences = [(lines(random.randint(1, 7)), lines(2)) for _ in range(40)]
    joined = [tuple(map(joined_lines, sentence)) for sentence in sentences]
    counts = LexicalCounts(joined, weighs_by_share=weighs_by_share)
    assert counts.table(without) == pytest.approx(naive_table(sentences, without, weighs_by_share), abs=1e-4)


def corpus(random, count, vocabulary):
    """The references prefer each `good` word to its `bad` one, which the only feature does not know."""
    rows = []
    for sentence in range(count):
        stems = random.sample(range(vocabulary), 4)
        for _ in range(6):
            text = " ".join(f"{random.choice(['good', 'bad'])}{stem}" for stem in stems)
            reference = " ".join(f"good{stem}" for stem in stems)
            rows.append({"id": sentence, "text": text, "reference": reference, "model": random.random()})
    return rows


def test_the_command_learns_words_and_reranks_by_them(cli):
    random = Random(1)
    for name in ("dev", "test"):
        write(f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in corpus(random, 200, 20)))
    cli.run("multimert tune", "dev.jsonl", "-s", "WER", "--lexical")
    stored = json.loads(read("weights.json"))
    assert stored["derived"]["lexicon"]["values"]["good3"] > 0 > stored["derived"]["lexicon"]["values"]["bad3"]
    output = cli.run("multimert rerank", "test.jsonl").out
    assert output.count("good") > 3 * output.count("bad")
    by_api = mert.tune(mert.read_list("dev.jsonl"), metric="WER", lexical=True)
    assert by_api.named_weights == stored["weights"]


def test_words_that_never_recur_gain_nothing_on_held_out_sentences():
    rows = corpus(Random(2), 200, 10**9)
    twice = [row | {"id": 2 * row["id"] + copy} for row in rows for copy in (0, 1)]  # as within a document
    result = mert.tune(twice, metric="WER", lexical=True)
    assert result.held_out < 0.56


def test_a_study_takes_the_feature_to_its_test_sets(cli):
    random = Random(3)
    for name in ("dev", "test"):
        write(f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in corpus(random, 100, 20)))
    sets = '[tune]\nname = "dev"\nlists = "dev.jsonl"\n[[test]]\nname = "test"\nlists = "test.jsonl"\n'
    write("study.toml", f'objectives = ["TER"]\noptimizers = ["validated"]\nseeds = 1\nlexical = true\n{sets}')
    cli.run("multimert study", "study.toml", "-o", "out")
    (row,) = (line.split("\t") for line in read("out/results.tsv").decode().splitlines() if "1\ttest" in line)
    assert float(row[5]) < 25


def learned(rows):
    """The pool of these rows with the feature, its folds, and the lexicon."""
    ids = [row["id"] for row in rows]
    pool = Pool.gather([rows_of(ids, [[row["model"]] for row in rows], np.ones((len(rows), 2)))])
    references = References([("references", [row["reference"] for row in rows[::6]])])
    lines = replace(Segments.of_texts("list", [row["text"] for row in rows]), sentence_ids=np.array(ids, np.int32))
    lexicon, (batch,) = cross_fitted([Candidates.of(lines, pool.feature_names, pool.features)], references)
    widened = replace(pool, feature_names=batch.feature_names, features=batch.features)
    return *with_lexical_folds(widened, pool.sentence_count), lexicon


def test_no_column_of_a_fold_knows_that_folds_references():
    rows = corpus(Random(4), 50, 8)
    swapped = [row | {"reference": row["reference"].replace("good", "bad")} for row in rows[:60]] + rows[60:]
    (pool, folds, lexicon), (_, other_folds, _) = learned(rows), learned(swapped)
    assert lexicon.values["good3"] > 0 > lexicon.values["bad3"]
    assert pool.feature_names == ("F_0", "#lexical")
    assert folds[0].positions.tolist() == list(range(10))
    # Only the rates of all words see every reference, and move a value a little.
    changes = [
        np.abs(a.learned_columns["#lexical"] - b.learned_columns["#lexical"]).max()
        for a, b in zip(folds, other_folds, strict=True)
    ]
    assert changes[0] < 0.2 * min(changes[1:])
