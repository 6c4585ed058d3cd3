"""`--lexical`: word values that reach the decoder as a language model."""

import math
import re
import subprocess
from pathlib import Path
from random import Random

import pytest

from mert.moses.ini import MosesIni
from mert.moses.lexical_model import format_arpa, lexical_model_of, with_lexical_model, without_lexical_model
from tests.support import BIN, read, write

OPTIONS = ("--lexical", "--sctype=WER", "--predictable-seeds")


def write_corpus(system, has_habit, model_error=2, random_features=0):
    """Each candidate has some wrong words. With `has_habit` they are others than the references ever have."""
    system.use_toy_moses(sentences=1)
    random = Random(1)
    right = [f"good{number}" for number in range(12)]
    wrong = [f"bad{number}" for number in range(12)] if has_habit else right
    labels = [f"Random{number}=" for number in range(random_features)]
    references = [random.choices(right, k=8) for _ in range(100)]
    lines = []
    for sentence, reference in enumerate(references):
        for _ in range(8):
            words = [word if random.random() < 0.7 else random.choice(wrong) for word in reference]
            words += random.choices(wrong, k=random.randrange(2))
            model = sum(map(str.__eq__, words, reference)) + random.gauss(0, model_error)
            features = [f"LM0= {model:.3f}", f"WordPenalty0= {-len(words)}"]
            features += [f"{label} {random.gauss(0, 1):.3f}" for label in labels]
            lines.append(f"{sentence} ||| {' '.join(words)} ||| {' '.join(features)} ||| 0\n")
    write("nbest", "".join(lines))
    write("ref", "".join(" ".join(reference) + "\n" for reference in references))
    write("source", "mot\n" * 100)
    head = Path("moses.ini").read_text().partition("[weight]")[0]
    unweighted = "".join(f"{label} 0\n" for label in ["WordPenalty0=", *labels])
    write("moses.ini", f"{head}[weight]\nLM0= 1\n{unweighted}")


def decoded_score(config):
    write("check", subprocess.check_output(["./decoder", "-config", config, "-input-file", "source"]))
    return float(subprocess.check_output([BIN / "evaluator", "-R", "ref", "-C", "check", "-s", "WER"]))


def comment_score():
    return float(re.search(rb"# BLEU (\S+)", read("mert-work/moses.ini"))[1])


def test_a_finished_loop_gains_the_feature_without_decoding_and_its_comment_is_held_out(system):
    write_corpus(system, has_habit=True)
    system.tune(*OPTIONS[1:])
    plain, decodings = comment_score(), len(system.calls)
    assert system.tune(*OPTIONS, "--continue")["Lexical0"][0] > 0
    assert len(system.calls) == decodings
    assert "their held-out score on the lists is" in read("mert-work/moses.ini").decode().splitlines()[0]
    assert comment_score() > plain + 0.03
    assert decoded_score("mert-work/moses.ini") == pytest.approx(comment_score(), abs=0.02)


def test_the_file_of_weights_holds_those_of_the_result(system):
    write_corpus(system, has_habit=True)
    tuned = system.tune(*OPTIONS)
    written = list(map(float, read("mert-work/weights.txt").split()))
    assert sorted(written) == pytest.approx(sorted(weight for weights in tuned.values() for weight in weights))
    assert written[-1] == pytest.approx(tuned["Lexical0"][0])


def test_without_a_clear_gain_the_feature_is_left_out(system):
    write_corpus(system, has_habit=False, model_error=0.3)
    assert system.tune(*OPTIONS) == system.tune(*OPTIONS[1:], "--continue")
    system.tune(*OPTIONS, "--continue")
    assert "That is no clear gain, so it is left out" in system.output


def test_the_loops_luck_on_its_own_sentences_does_not_hide_a_real_gain(system):
    """MERT fits the random features, so its score on the tuning set is as good as the feature's held-out one."""
    write_corpus(system, has_habit=True, model_error=0.5, random_features=40)
    assert system.tune(*OPTIONS)["Lexical0"][0] > 0


def test_tuning_again_from_such_a_result_learns_the_values_anew(system):
    write_corpus(system, has_habit=True)
    system.tune(*OPTIONS)
    earlier_model = lexical_model_of(MosesIni.read("mert-work/moses.ini"))
    write("calls", "")
    system.arguments[3] = "mert-work/moses.ini"
    system.tune(*OPTIONS[1:])
    assert "will be learned anew" in system.output
    assert "Lexical0" not in read("mert-work/features.list").decode()
    assert read("mert-work/moses.ini").count(b"name=Lexical0") == 1
    assert b"name=Lexical0" in read("mert-work/earlier.1/moses.ini")
    assert Path(earlier_model).exists()


def test_the_model_and_the_word_penalty_add_just_the_words_values(tmp_path):
    values = {"good": 0.5, "bad": -0.25, "<s>": 0.1}
    write(tmp_path / "model", format_arpa(values))
    plain = MosesIni.parse("ini", "[feature]\nWordPenalty\n[weight]\nWordPenalty0= -1\n")
    ini = with_lexical_model(plain, str(tmp_path / "model"), "0", weight=2, largest=0.5)
    logarithms = {word: float(value) for value, word in re.findall(r"(?m)^(\S+)\t(\S+)$", format_arpa(values))}
    (lexical,), (word_penalty,) = (map(float, ini.weights()[label]) for label in ("Lexical0", "WordPenalty0"))
    for word, value in {"good": 0.5, "bad": -0.25, "<unk>": 0}.items():
        assert lexical * math.log(10) * logarithms[word] - word_penalty == pytest.approx(1 + 2 * value, abs=1e-6)
    assert max(logarithms.values()) == 0

    undone = without_lexical_model(ini, lexical_model_of(ini))
    assert undone.values("feature") == ["WordPenalty"]
    assert {label: float(weight) for label, (weight,) in undone.weights().items()} == {
        "WordPenalty0": pytest.approx(-1)
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--transform-decoded-file=bpe"], "no transformation"),
        (["--decoder-flags=-output-factors 0 1"], "one output factor"),
        (["--working-dir=my work"], "a feature's path with a space"),
    ],
)
def test_what_no_language_model_can_hold_is_refused_before_decoding(system, options, cause):
    write_corpus(system, has_habit=True)
    assert cause in system.refusal("--lexical", *options)
    assert not system.calls


def test_another_decoder_is_refused(system):
    assert "needs Moses' [feature] section" in system.refusal("--lexical")


def test_a_decoder_study_adds_the_feature_to_the_loops_that_it_has(system, cli):
    write_corpus(system, has_habit=True)
    sets = '[tune]\ninput = "source"\nreferences = ["ref"]\n[decoder]\nprogram = "./decoder"\nconfig = "moses.ini"\n'
    scores = []
    for lexical in ("false", "true"):
        write("calls", "")
        write("study.toml", f'objectives = ["TER"]\noptimizers = "mert"\nseeds = 1\nlexical = {lexical}\n{sets}')
        output = cli.run("multimert study", "study.toml", "-o", "out")
        assert re.search(r"Finished TER.mert.seed1 \(\d of \d\) after \d:\d\d:\d\d, with about \S+ left", output.err)
        scores.append(float(read("out/results.tsv").splitlines()[1].split(b"\t")[5]))
    assert len(system.calls) == 1  # of the set, with the feature
    assert scores[1] < scores[0] - 3
    assert "flatters that set" in output.out
