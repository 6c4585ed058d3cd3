"""Tuned weights as a recogniser's settings: under the toolkit's own formula they must choose as `rerank` does."""

import json
import re
from random import Random

import pytest

from examples.speech import decoder_weights
from tests.support import write

UTTERANCES = [f"utt-{number:03}" for number in range(60)]


def beams():
    """Each utterance's hypotheses. The acoustic score likes short ones, and a word has one or more tokens."""
    random = Random(1)
    lists = {}
    for key in UTTERANCES:
        lists[key] = []
        for wrong, missing in random.sample([(wrong, missing) for wrong in range(6) for missing in range(3)], 6):
            words = ["uh"] * wrong + list("abcdefgh")[wrong : 8 - missing]
            tokens = len(words) + random.randint(0, 2)
            scores = {name: random.gauss(missing - wrong, 0.7) - 30 for name in ("decoder", "ctc", "lm")}
            lists[key].append({"text": " ".join(words), "tokens": tokens, **scores})
    write("text", "".join(f"{key} a b c d e f g h\n" for key in UTTERANCES))
    return lists


def espnets_score(beam, ctc_weight=0.3, lm_weight=0.5, penalty=0.0):
    """As in espnet2/bin/asr_inference.py, whose LengthBonus gives 1 for each token."""
    acoustic = (1 - ctc_weight) * beam["decoder"] + ctc_weight * beam["ctc"]
    return acoustic + lm_weight * beam["lm"] + penalty * beam["tokens"]


def write_espnet(lists, has_parts):
    files = {"text": lambda beam: beam["text"], "token": lambda beam: "t " * beam["tokens"], "score": espnets_score}
    if has_parts:
        files["scores"] = lambda beam: json.dumps({name: beam[name] for name in ("decoder", "ctc", "lm")})
    for rank in range(6):
        ranked = {key: sorted(lists[key], key=espnets_score, reverse=True)[rank] for key in UTTERANCES}
        for name, cell_of in files.items():
            write(f"decode/{rank + 1}best_recog/{name}", "".join(f"{key} {cell_of(ranked[key])}\n" for key in ranked))


def settings(capfd):
    decoder_weights.main("weights.json")
    return list(map(float, re.findall(r"-?\d[\d.e+-]*", capfd.readouterr().out)))


def chosen(lists, score):
    return "".join(f"{key} {max(lists[key], key=score)['text']}\n" for key in UTTERANCES)


def test_espnet_as_it_comes(cli, capfd):
    lists = beams()
    write_espnet(lists, has_parts=False)
    cli.run("multimert tune", "decode", "-r", "text", "-s", "WER")
    (penalty,) = settings(capfd)
    expected = chosen(lists, lambda beam: espnets_score(beam, penalty=penalty))
    assert cli.run("multimert rerank", "decode").out == expected != chosen(lists, espnets_score)


def test_espnet_with_each_scorers_part(cli, capfd):
    lists = beams()
    write_espnet(lists, has_parts=True)
    cli.run("multimert tune", "decode", "-r", "text", "-s", "WER", "--features", "decoder,ctc,lm,length_bonus")
    ctc_weight, lm_weight, _, penalty = settings(capfd)
    expected = chosen(lists, lambda beam: espnets_score(beam, ctc_weight, lm_weight, penalty))
    assert cli.run("multimert rerank", "decode").out == expected


def test_kaldi(cli, capfd):
    lists = beams()
    rows = [(f"{key}-{rank}", beam) for key in UTTERANCES for rank, beam in enumerate(lists[key], 1)]
    write("words", "".join(f"{key} {beam['text']}\n" for key, beam in rows))
    for name, score in {"ac": "decoder", "lm": "lm"}.items():
        write(name, "".join(f"{key} {-beam[score]}\n" for key, beam in rows))
    given = "words", "--format", "kaldi", "--add", "ac=ac,lm=lm"
    cli.run("multimert tune", *given, "-r", "text", "-s", "WER", "--add-length")
    lmwt, penalty = settings(capfd)

    def cost(beam):
        """As lattice-scale --inv-acoustic-scale and lattice-add-penalty leave it for lattice-best-path."""
        return -beam["decoder"] / lmwt - beam["lm"] + penalty * len(beam["text"].split())

    assert cli.run("multimert rerank", *given).out == chosen(lists, lambda beam: -cost(beam))


@pytest.mark.parametrize(
    "weights", [{"decoder": 1, "lm": 0.5, "#words": 1}, {"score": 1, "lm": 1}, {"ac": -1, "lm": 1}, {"lm": 1}]
)
def test_no_setting_is_printed_that_does_not_follow(weights):
    assert decoder_weights.espnet_settings(weights) is None
    assert decoder_weights.kaldi_settings(weights) is None
