"""Alignments under WER, CER and TER, against jiwer, sacrebleu and trying each reading."""

from itertools import product
from random import Random

import jiwer
import pytest
from sacrebleu.metrics import lib_ter

import mert
from extractor.corpus.references import References
from extractor.metrics.edit import readings
from extractor.metrics.edit.alignment import KINDS_OF_EDIT
from extractor.metrics.edit.readings import ClosestReadings
from extractor.metrics.edit.ter import Ter
from extractor.metrics.edit.wer import Cer, Wer
from extractor.text import transcripts
from extractor.text.segments import Segments

JIWERS_LETTERS = {"equal": "C", "substitute": "S", "delete": "D", "insert": "I"}


def texts(random, count, least, most, words=("a", "b", "cc", "é", "古")):
    return [" ".join(random.choices(words, k=random.randint(least, most))) for _ in range(count)]


def aligned(metric, outputs, *reference_files):
    """Returns the alignments, once it has checked that they are true, and agree with the counts and the score."""
    references = References([("r", lines) for lines in reference_files])
    batch = Segments.of_texts("o", outputs)
    alignments = list(metric.alignments(references, [batch]))
    rows = metric.with_counts().prepare(references)(batch)
    assert rows[:, : metric.width].tolist() == metric.prepare(references)(batch).tolist()
    for alignment, counts in zip(alignments, rows[:, metric.width :].tolist(), strict=True):
        check_columns(alignment)
        assert list(alignment.counts()) == [*counts, 0][:4]
    return alignments


def check_columns(alignment):
    for above, below, operation in zip(*alignment[:3], strict=True):
        assert operation == ("I" if above is None else "D" if below is None else "C" if above == below else "S")


def without_gaps(items):
    return [item for item in items if item is not None]


@pytest.mark.parametrize(("metric", "process"), [(Wer(), jiwer.process_words), (Cer(), jiwer.process_characters)])
@pytest.mark.parametrize(("count", "least", "most"), [(300, 1, 12), (30, 50, 200), (3, 2200, 3000)])
def test_alignments_are_jiwers(metric, process, count, least, most):
    random = Random(1)
    references, outputs = (texts(random, count, least, most, "abc") for _ in "ro")
    expected = process(references, outputs)
    for number, alignment in enumerate(aligned(metric, outputs, references)):
        assert without_gaps(alignment.reference) == expected.references[number]
        assert without_gaps(alignment.hypothesis) == expected.hypotheses[number]
        assert alignment.operations == "".join(
            JIWERS_LETTERS[chunk.type]
            * max(chunk.ref_end_idx - chunk.ref_start_idx, chunk.hyp_end_idx - chunk.hyp_start_idx)
            for chunk in expected.alignments[number]
        )


@pytest.mark.parametrize("metric", [Wer(), Cer(), Ter()])
def test_several_references_and_blank_lines(metric):
    random = Random(2)
    outputs, *files = (texts(random, 500, 0, 5) for _ in range(4))
    for alignment, *references in zip(aligned(metric, outputs, *files), *files, strict=True):
        separator = "" if isinstance(metric, Cer) else " "
        assert separator.join(without_gaps(alignment.reference)) in (list(filter(None, references)) or [""])


@pytest.mark.parametrize(
    ("count", "outputs", "references"), [(300, (0, 12), (1, 12)), (4, (60, 75), (60, 75)), (5, (1, 2), (110, 150))]
)
def test_ters_shifts_and_edits_are_sacrebleus(monkeypatch, count, outputs, references):
    random = Random(3)
    words = [f"w{number}" for number in range(max(5, outputs[0]))]
    outputs, references = texts(random, count, *outputs, words), texts(random, count, *references, words)
    shift = lib_ter._shift
    rounds = []
    monkeypatch.setattr(lib_ter, "_shift", lambda words, *rest: rounds.append(words) or shift(words, *rest))
    for alignment, output, reference in zip(aligned(Ter(), outputs, references), outputs, references, strict=True):
        rounds.clear()
        words = output.split()
        edits, _ = lib_ter.translation_edit_rate(words.copy(), reference.split())
        assert sum(alignment.counts()) == edits
        for (phrase, source, target), expected in zip(alignment.shifts, rounds[1:], strict=True):
            moved = [words.pop(source) for _ in phrase.split()]
            words[target:target] = moved
            assert (moved, words) == (phrase.split(), expected)
        assert without_gaps(alignment.hypothesis) == words
        _, trace = lib_ter.BeamEditDistance(reference.split())(words)
        assert alignment.operations == lib_ter._flip_trace(trace).upper().replace(" ", "C")


def test_the_closest_readings_against_trying_each_pair(monkeypatch):
    monkeypatch.setattr(readings, "ROWS_KEPT", 2)
    random = Random(4)

    def slots():
        return [
            list(map(str.split, texts(random, random.randint(1, 2), 0, 3, "abc"))) for _ in range(random.randint(1, 3))
        ]

    def each_reading(slots):
        return [[word for option in options for word in option] for options in product(*slots)]

    for _ in range(200):
        reference, hypothesis = slots(), slots()
        closest = ClosestReadings(reference, hypothesis)
        alignment = closest.alignment()
        check_columns(alignment)
        assert without_gaps(alignment.reference) in each_reading(reference)
        assert without_gaps(alignment.hypothesis) in each_reading(hypothesis)
        assert len(without_gaps(alignment.reference)) == closest.reference_length()
        assert alignment.counts() == (*closest.counts(), 0)
        pairs = product(each_reading(reference), each_reading(hypothesis))
        results = (jiwer.process_words(*(" ".join(["z", *words]) for words in pair)) for pair in pairs)
        assert closest.edits() == min(result.substitutions + result.deletions + result.insertions for result in results)


def test_ters_counts_add_up_to_its_score():
    _, result = mert.evaluate(["yesterday we left at at noon"], ["we left early at midday yesterday"], "BLEU,TER")
    assert [getattr(result, kind) for kind in KINDS_OF_EDIT] == [2, 0, 0, 1]
    assert result.score == pytest.approx(50)


def test_a_recording_is_normalised_once(monkeypatch):
    seen = []
    monkeypatch.setattr(transcripts, "resolve_name", lambda _: lambda: lambda line: seen.append(line) or line)
    monkeypatch.setattr(
        transcripts, "_whispers_normaliser", transcripts.cache(transcripts._whispers_normaliser.__wrapped__)
    )
    outputs, references = (texts(Random(seed), 3, 3000, 3000, ["the", "and", "of", "road"]) for seed in (5, 6))
    mert.evaluate(outputs, references, "WER,CER", settings="normalize:english")
    assert sorted(seen) == sorted(outputs + references)
