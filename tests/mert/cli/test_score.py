"""`multimert score`, and the settings and checks for raw text."""

import json
import os
import re
import shutil
import subprocess
import tarfile
from itertools import product
from random import Random

import jiwer
import pytest
import sacrebleu
import sentencepiece
from whisper_normalizer.english import EnglishTextNormalizer

import mert
from tests.support import BIN, EXAMPLE, REFERENCE, shared, write

KINDS = ("substitutions", "deletions", "insertions")


def scored(cli, references, outputs, *options):
    write("r", "".join(f"{line}\n" for line in references))
    write("o", "".join(f"{line}\n" for line in outputs))
    return json.loads(cli.run("multimert score", "o", "-r", "r", "--json", *options).out)


def noisy(words, random):
    return [changed for word in words for changed in random.choices([[word], [], ["x"], [word, "y"]], [12, 1, 1, 1])[0]]


@pytest.mark.parametrize(("metric", "oracle"), [("WER", jiwer.process_words), ("CER", jiwer.process_characters)])
def test_rates_and_kinds_of_error_are_jiwers(cli, metric, oracle):
    random, references = Random(1), (EXAMPLE / "dev.ref0").read_text().splitlines()
    outputs = [" ".join(noisy(line.split(), random)) for line in references]
    (found,) = scored(cli, references, outputs, "-s", metric, "--segments", "--interval")
    expected = oracle(references, outputs)
    assert found["score"] == pytest.approx(100 * getattr(expected, metric.lower()))
    assert [found[kind] for kind in KINDS] == [getattr(expected, kind) for kind in KINDS]
    assert sum(segment["deletions"] for segment in found["segments"]) == expected.deletions
    assert found["interval"][0] < found["score"] < found["interval"][1]


def test_a_whole_recording_and_the_limit(cli):
    words = [f"w{number % 5000}" for number in range(100_000)]
    output = " ".join(["x", *words[1:50_000], *words[50_001:]])
    found = scored(cli, [" ".join(words)], [output], "-s", "WER,CER")
    assert [[result[kind] for kind in KINDS] for result in found] == [[1, 1, 0], [1, 4, 0]]
    write("o", " ".join(words) + " more")
    assert "o:1: the segment has 100,001 tokens" in cli.refusal("multimert score", "o", "-r", "r", "-s", "WER")


def test_alternatives_against_trying_each_reading(cli):
    random, references, outputs, expected = Random(2), [], [], []
    for number in range(200):
        slots = [
            [" ".join(random.choices("abc", k=random.randint(0, 2))) for _ in range(random.randint(1, 3))]
            for _ in range(3)
        ]
        output = " ".join(random.choices("abc", k=random.randint(0, 5)))
        pieces = ("{ " + " / ".join(option or "@" for option in slot) + " }" if slot[1:] else slot[0] for slot in slots)
        references.append(f"z {' '.join(pieces)} (u_{number})")
        outputs.append(f"z {output} (u_{number})")
        readings = (jiwer.process_words(" ".join(["z", *reading]), f"z {output}") for reading in product(*slots))
        expected.append(min(sum(getattr(reading, kind) for kind in KINDS) for reading in readings))
    (found,) = scored(cli, references, outputs, "-s", "WER", "--segments")
    assert [sum(segment[kind] for kind in KINDS) for segment in found["segments"]] == expected


def test_alternatives_on_both_sides_against_trying_each_pair(cli):
    random = Random(3)

    def slots():
        return [[" ".join(random.choices("abc", k=random.randint(0, 2))) for _ in range(2)] for _ in range(2)]

    def line(slots, number):
        return "z " + " ".join(f"{{ {first or '@'} / {second or '@'} }}" for first, second in slots) + f" (u_{number})"

    def errors(reference, output):
        counts = jiwer.process_words(" ".join(["z", *reference]), " ".join(["z", *output]))
        return sum(getattr(counts, kind) for kind in KINDS)

    references, outputs = ([slots() for _ in range(100)] for _ in range(2))
    sides = (list(map(line, side, range(100))) for side in (references, outputs))
    (found,) = scored(cli, *sides, "-s", "WER", "--segments")
    for segment, reference, output in zip(found["segments"], references, outputs, strict=True):
        least = min(errors(*pair) for pair in product(product(*reference), product(*output)))
        assert sum(segment[kind] for kind in KINDS) == least


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sctk")
def test_librispeech_as_sclite_scores_it(cli):
    with tarfile.open(shared("librispeech.tar.xz")) as archive:
        for name, member in {"r": "dev_other.text", "o": "dev_other/1best_recog/text"}.items():
            write(name, text := archive.extractfile(f"librispeech/{member}").read())
            write(f"{name}.trn", re.sub(rb"(?m)^(\S+) ?(.*)", rb"\2 (\1)", text))
    command = ["sctk", "sclite", "-r", "r.trn", "trn", "-h", "o.trn", "trn", "-i", "rm", "-o", "rsum", "stdout"]
    _, words, *_, errors, _ = re.findall(
        r"\d+", re.search(r"\| Sum .*", subprocess.check_output(command, text=True))[0]
    )
    for references, output in [("r", "o"), ("r.trn", "o")]:
        (found,) = json.loads(cli.run("multimert score", output, "-r", references, "-s", "WER", "--json").out)
        assert found["score"] == pytest.approx(100 * int(errors) / int(words))


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sctk")
def test_sclite_may_count_more_errors_and_ignores_case(cli):
    write("r.trn", "a b c d e (u_1)\nYes (u_2)\n")
    write("o.trn", "d e x y z (u_1)\nyes (u_2)\n")
    command = ["sctk", "sclite", "-r", "r.trn", "trn", "-h", "o.trn", "trn", "-i", "rm", "-o", "pra", "stdout"]
    theirs = re.findall(r"Scores: .*\) \d+ (\d+) (\d+) (\d+)", subprocess.check_output(command, text=True))
    (found,) = json.loads(cli.run("multimert score", "o.trn", "-r", "r.trn", "-s", "WER", "--segments", "--json").out)
    assert [sum(map(int, counts)) for counts in theirs] == [6, 0]
    assert [sum(segment[kind] for kind in KINDS) for segment in found["segments"]] == [5, 1]


def test_the_table_has_each_file_its_segments_and_the_signatures(cli):
    write("other", REFERENCE.replace("old ", ""))
    lines = cli.run(
        "multimert score", "ref", "other", "-r", "ref", "-s", "BLEU", "-s", "WER", "--segments"
    ).out.splitlines()
    assert ["other", "0", "WER", "14.29", "0", "1", "0"] in map(str.split, lines)
    assert lines[-4].split() == ["other", "WER", "4.76", "0", "1", "0"]
    assert lines[-1] == "WER|case:true|references:1"


class TestText:
    def test_nopunct_keeps_an_apostrophe_inside_a_word(self):
        assert (
            mert.score(
                ["«Don\u2019t», 'tis well-known… dogs'."],
                ["Don't tis well known dogs"],
                "WER",
                settings="normalize:nopunct",
            )
            == 1
        )
        assert mert.score(["dont"], ["don't"], "WER", settings="normalize:nopunct") == 0

    def test_english_is_whispers(self):
        output, reference = "Mr. Smith won't pay twenty-one dollars for colour.", "mister smith will pay $21 for color"
        expected = jiwer.wer(*map(EnglishTextNormalizer(), (reference, output)))
        assert (
            1 - mert.score([output], [reference], "WER", settings="normalize:english") == pytest.approx(expected) != 0
        )

    @pytest.mark.parametrize(
        ("name", "output", "reference"),
        [
            ("ja-mecab", "今日は古い橋が閉鎖されています。", "古い橋は今日閉鎖されています。"),
            ("ko-mecab", "오늘 낡은 다리가 닫혔습니다.", "오늘 오래된 다리가 닫혔습니다."),
        ],
    )
    def test_mecab(self, name, output, reference):
        expected = sacrebleu.corpus_bleu([output] * 2, [[reference] * 2], tokenize=name).score
        assert 100 * mert.score([output] * 2, [reference] * 2, settings=f"tokenize:{name}") == pytest.approx(expected)

    def test_flores_with_a_small_model_in_the_place_of_its_own(self, cli):
        os.makedirs("models")
        sentencepiece.SentencePieceTrainer.train(
            input=EXAMPLE / "dev.ref0", model_prefix="small", vocab_size=200, minloglevel=2
        )
        os.rename("small.model", "models/flores200sacrebleuspm")
        files, run = [EXAMPLE / "test.ref0", EXAMPLE / "test.ref1"], {"env": os.environ | {"SACREBLEU": "."}}
        ours = subprocess.check_output(
            [BIN / "multimert", "score", files[0], "-r", files[1], "-ctokenize:flores200", "--json"], **run
        )
        theirs = subprocess.check_output(
            [BIN / "sacrebleu", files[1], "-i", files[0], "-tok", "flores200", "-b", "-w4", "--force"], **run
        )
        assert json.loads(ours)[0]["score"] == pytest.approx(float(theirs), abs=1e-4)

    @pytest.mark.parametrize("options", [["normalized"], ["no_punct"], ["normalized", "no_punct", "asian_support"]])
    def test_ters_options(self, options):
        outputs, references = ["It's John's. A.,b (c) 古い橋。"], ["it is John's. a.,b c 橋"]
        expected = sacrebleu.TER(**dict.fromkeys(options, True)).corpus_score(outputs, [references]).score
        settings = ",".join(f"{key}:true" for key in options)
        assert 100 - 100 * mert.score(outputs, references, "TER", settings=settings) == pytest.approx(expected)

    def test_a_leading_space_counts_for_nothing(self):
        assert mert.score([' "5 a" b c d'] * 2, ['"5 a" b c d'] * 2, settings="tokenize:intl") == 1

    def test_a_line_far_past_the_limit_is_refused_before_it_is_tokenised(self, monkeypatch):
        monkeypatch.setattr(
            "extractor.text.segments.tokenise", lambda text, _: text if len(text) < 99 else pytest.fail("tokenised")
        )
        for line in (" ".join(map(str, range(20_000))), "a," * 200_000):
            with pytest.raises(ValueError, match="the limit is"):
                mert.score([line], ["a"])


LINES = REFERENCE.splitlines()
THAI = ["วันนี้สะพานเก่าปิดไม่ให้รถผ่าน"] * 3


@pytest.mark.parametrize(
    ("outputs", "references", "metric", "mend", "lift"),
    [
        (LINES, [line.upper() for line in LINES], "WER", "case:false", "case:true"),
        ([line.capitalize() for line in LINES], LINES, "BLEU", "case:false", "case:true"),
        ([f"{line}." for line in LINES], LINES, "CHRF", "normalize:nopunct", "normalize:none"),
        (LINES, [f"{line}?" for line in LINES], "TER", "normalize:nopunct", "normalize:none"),
        ([" ".join(line) for line in THAI], THAI, "CER", "normalize:nospace", "normalize:none"),
        (["cafe\u0301"] * 3, ["café"] * 3, "WER", "normalize:nfc", "normalize:none"),
        (THAI, THAI, "BLEU", "tokenize:char", "tokenize:none"),
        ([""] * 3, LINES, "BLEU", "", "empty:allow"),
    ],
)
def test_a_mismatch_is_refused_with_the_settings_that_mend_and_lift_it(outputs, references, metric, mend, lift):
    with pytest.raises(ValueError, match=f"{mend}.*{lift}"):
        mert.score(outputs, references, metric)
    assert mert.score(outputs, references, metric, settings=lift) < 1
    assert not mend or mert.score(outputs, references, metric, settings=mend) == pytest.approx(1)


def test_a_stray_tag_is_no_style_and_a_metric_that_folds_case_needs_no_setting():
    references = (EXAMPLE / "dev.ref0").read_text().splitlines()
    assert mert.score(["<UNK>", *references[1:]], references, "WER") > 0.99
    upper, lower = (
        mert.score(text.splitlines(), LINES, "METEOR", settings="jar:none") for text in (REFERENCE.upper(), REFERENCE)
    )
    assert upper == lower


@pytest.mark.parametrize(("metric", "process"), [("WER", jiwer.process_words), ("CER", jiwer.process_characters)])
def test_the_kinds_of_edit_are_jiwers_in_sentences_of_several_machine_words(cli, metric, process):
    random = Random(4)
    references, outputs = (
        [" ".join(random.choices("abc", k=random.randint(1, 150))) for _ in range(150)] for _ in "ro"
    )
    (found,) = scored(cli, references, outputs, "-s", metric, "--segments")
    for segment, reference, output in zip(found["segments"], references, outputs, strict=True):
        assert [segment[kind] for kind in KINDS] == [getattr(process(reference, output), kind) for kind in KINDS]
