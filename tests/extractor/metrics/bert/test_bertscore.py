"""BERTScore against a forward pass in plain numpy, on small random encoders; and on a real one."""

import json
import math
import os
import platform
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
from ml_dtypes import bfloat16
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import mert
from extractor.errors import InputError
from extractor.metrics.bert import bertscore, encoder
from extractor.metrics.bert.checkpoint import ENGLISH, MULTILINGUAL, find_checkpoint
from extractor.metrics.bert.layers import choose_layer
from extractor.metrics.bert.network import Architecture
from extractor.objective.objective import Objective
from extractor.text.languages import is_plainly_not_english
from tests.support import BIN, EXAMPLE, metric_named, objective_named, read, statistics, write

WORDS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *"abcdefghij", "[", "]", "SEP"]
SIZE, HEADS, LAYERS, WINDOW = 16, 2, 4, 12
SMALLEST = "sentence-transformers/paraphrase-MiniLM-L3-v2"
DISTILLED = {"encoder.": "transformer.", "self.query": "q_lin", "self.key": "k_lin", "self.value": "v_lin"}
DISTILLED |= {"attention.output.dense": "attention.out_lin", "attention.output.LayerNorm": "sa_layer_norm"}
DISTILLED |= {"intermediate.dense": "ffn.lin1", "output.dense": "ffn.lin2", "output.LayerNorm": "output_layer_norm"}


class ToyEncoder:
    def __init__(self, folder, family="bert", seed=1):
        self.random, self.weights, self.first = np.random.default_rng(seed), {}, 2 * (family == "roberta")
        tables = {"word": len(WORDS), "position": WINDOW + self.first} | (
            {} if family == "distilbert" else {"token_type": 2}
        )
        for name, rows in tables.items():
            self.weights[f"embeddings.{name}_embeddings.weight"] = self.random.normal(size=(rows, SIZE))
        self.add("embeddings.LayerNorm", SIZE)
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            for name in ("self.query", "self.key", "self.value", "output.dense"):
                self.add(f"{layer}.attention.{name}", SIZE, SIZE)
            self.add(f"{layer}.intermediate.dense", 2 * SIZE, SIZE)
            self.add(f"{layer}.output.dense", SIZE, 2 * SIZE)
            self.add(f"{layer}.attention.output.LayerNorm", SIZE)
            self.add(f"{layer}.output.LayerNorm", SIZE)
        self.save(folder, family)

    def add(self, name, *shape):
        self.weights[f"{name}.weight"] = self.random.normal(len(shape) == 1, 0.2, shape)
        self.weights[f"{name}.bias"] = self.random.normal(0, 0.1, shape[0])

    def save(self, folder, family, number_type=np.float32):
        config = {"model_type": family, "max_position_embeddings": WINDOW + self.first, "pad_token_id": 1}
        names = (
            ("n_layers", "n_heads", "activation")
            if family == "distilbert"
            else ("num_hidden_layers", "num_attention_heads", "hidden_act")
        )
        write(f"{folder}/config.json", json.dumps(config | dict(zip(names, (LAYERS, HEADS, "gelu"), strict=True))))
        stored = {}
        for name, values in self.weights.items():
            for ours, theirs in DISTILLED.items() if family == "distilbert" else ():
                name = name.replace(ours, theirs)
            stored[f"{family}.{name}"] = values.astype(number_type)
        save_file(stored, f"{folder}/model.safetensors")
        tokeniser = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "[UNK]"))
        tokeniser.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokeniser.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
        tokeniser.add_special_tokens(WORDS[:4])
        tokeniser.enable_truncation(5)  # as in many published files
        tokeniser.enable_padding(length=5)
        tokeniser.save(f"{folder}/tokenizer.json")

    def vectors(self, text, layers=3):
        def dense(name, rows):
            return rows @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

        def norm(name, rows):
            rows = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
            return rows * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

        ids = [0, *map(WORDS.index, text.split()), 2]
        rows = self.weights["embeddings.word_embeddings.weight"][ids]
        rows = rows + self.weights["embeddings.position_embeddings.weight"][self.first :][: len(ids)]
        rows = norm("embeddings.LayerNorm", rows + self.weights.get("embeddings.token_type_embeddings.weight", [0])[0])
        for layer in (f"encoder.layer.{number}" for number in range(layers)):
            parts = (
                np.hsplit(dense(f"{layer}.attention.self.{part}", rows), HEADS) for part in ("query", "key", "value")
            )
            heads = []
            for query, key, value in zip(*parts, strict=True):
                attention = np.exp(query @ key.T / math.sqrt(SIZE / HEADS))
                heads.append(attention / attention.sum(axis=1, keepdims=True) @ value)
            rows = norm(
                f"{layer}.attention.output.LayerNorm", rows + dense(f"{layer}.attention.output.dense", np.hstack(heads))
            )
            hidden = dense(f"{layer}.intermediate.dense", rows)
            hidden *= (1 + np.vectorize(math.erf)(hidden / math.sqrt(2))) / 2
            rows = norm(f"{layer}.output.LayerNorm", rows + dense(f"{layer}.output.dense", hidden))
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def scores(self, hypothesis, reference, layers=3, weight=lambda _: 1):
        cosines = self.vectors(hypothesis, layers) @ self.vectors(reference, layers).T
        precision, recall = (
            np.average(cosines.max(axis=axis)[1:-1], weights=list(map(weight, text.split())))
            for axis, text in ((1, hypothesis), (0, reference))
        )
        return precision, recall, 2 * precision * recall / (precision + recall)


@pytest.fixture
def toy(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIMERT_CACHE_MB", "0")
    return ToyEncoder("toy")


def lines(seed, count=12):
    random = Random(seed)
    return [" ".join(random.choices("abcdefghij", k=random.randint(1, WINDOW - 2))) for _ in range(count)]


def parts(hypotheses, *references, settings="", folder="toy"):
    return statistics(metric_named("BERTSCORE", f"encoder:{folder},{settings}"), hypotheses, references)[:, :3]


@pytest.mark.parametrize(("family", "layer"), [("bert", 4), ("bert", 1), ("roberta", 2), ("distilbert", 3)])
def test_it_equals_the_naive_version(cli, family, layer):
    toy, pairs = ToyEncoder(family, family, layer), (lines(1), lines(2))
    expected = np.array([toy.scores(*pair, layer) for pair in zip(*pairs, strict=True)])
    assert parts(*pairs, settings=f"layer:{layer}", folder=family) == pytest.approx(expected, abs=1e-5)
    # Without VNNI, oneDNN's 8-bit sums overflow, so single segments can be far off.
    assert 0 < np.abs(parts(*pairs, settings=f"layer:{layer},quantize:true", folder=family) - expected).mean() < 0.05


def test_a_bfloat16_checkpoint_is_read(toy):
    toy.weights = {name: values.astype(bfloat16).astype(float) for name, values in toy.weights.items()}
    toy.save("toy", "bert", bfloat16)
    assert parts(["a b c"], ["c a"])[0] == pytest.approx(toy.scores("a b c", "c a"), abs=1e-5)


@pytest.mark.parametrize(
    ("setting", "name", "family", "depth", "layer"),
    [
        ("auto", "FacebookAI/roberta-large", "roberta", 24, 17),
        ("auto", "/models/a-copy", "roberta", 12, 10),
        ("auto", "clones/roberta-large-mnli/", "roberta", 24, 19),
        ("auto", "bert-large-uncased", "bert", 24, 18),
        ("", "roberta-large", "roberta", 24, 18),
        (3, "roberta-large", "roberta", 24, 3),
    ],
)
def test_the_layer_is_that_of_bert_score(setting, name, family, depth, layer):
    assert choose_layer(setting, name, Architecture(family, depth, 1, "gelu", 0, 0, 512)) == layer


def test_what_was_stored_keeps_its_layer_and_its_arithmetic(cli):
    folder = "bert_uncased_L-2_H-128_A-2"  # whose layer is now 1, and was 3 of the toy's 4
    ToyEncoder(folder)
    typed = objective_named("BERTSCORE", f"encoder:{folder}")
    (fields,) = typed.to_json()
    fields["settings"] |= {"layer": "", "quantize": "true", "lang": "en"}
    stored = Objective.from_json([fields])
    assert "|layer:1|quantize:false|" in typed.signature()
    assert "|layer:3|quantize:true|" in stored.signature()
    assert typed.with_former_defaults_of(stored) == stored

    term = {"metric": "BERTSCORE", "weights": {"precision": 0, "recall": 0, "f1": 1}, "settings": {"quantize": "true"}}
    term["contents"] = stored.members[0].metric().contents()
    write("model.json", json.dumps({"format_version": 1, "bias": 0, "members": [term]}))
    score = mert.score(["a"], ["a"], "LEARNED", settings=f"model:model.json,encoder:{folder}")
    assert score == pytest.approx(1 / (1 + math.exp(-1)), abs=1e-5)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs a build of CTranslate2 with both MKL and oneDNN")
def test_only_a_quantised_score_depends_on_the_back_end_and_its_signature_and_cache_know(cli):
    ToyEncoder("toy")
    write("out", "\n".join(lines(1)))
    write("ref", "\n".join(lines(2)))

    def result(settings, mkl, cache_megabytes="1"):
        command = [BIN / "multimert", "score", "out", "-r", "ref", "-s", "BERTSCORE", "-c", settings, "--json"]
        environment = os.environ | {"CT2_USE_MKL": mkl, "MULTIMERT_CACHE_MB": cache_megabytes}
        return json.loads(subprocess.check_output(command, env=environment))[0]

    first, second = (result("encoder:toy", mkl, cache_megabytes="0") for mkl in "01")
    assert first["signature"] == second["signature"]
    assert first["score"] == pytest.approx(second["score"], abs=1e-4)
    first, second = (result("encoder:toy,quantize:true", mkl) for mkl in "01")
    assert "backend:onednn-" in first["signature"]
    assert "backend:mkl-" in second["signature"]
    assert second == result("encoder:toy,quantize:true", "1", cache_megabytes="0")


def test_a_forked_child_scores_and_ends(toy):
    script = """
import os, mert
score = lambda text: mert.score([text], ["a b c"], "BERTSCORE", settings="encoder:toy")
score("a")
if os.fork():
    os.wait()
print(score("c b"))
"""
    of_child, of_parent = subprocess.check_output([sys.executable, "-c", script], timeout=60).split()
    assert of_child == of_parent


def test_idf_and_several_references(toy):
    hypotheses, first, second = lines(1), lines(2), lines(3)

    def idf(word):
        return math.log(25 / (1 + sum(word in line for line in first + second)))

    each = [
        [toy.scores(*pair, weight=idf) for pair in zip(hypotheses, lines, strict=True)] for lines in (first, second)
    ]
    assert parts(hypotheses, first, second, settings="idf:true") == pytest.approx(np.max(each, axis=0), abs=1e-5)


def test_the_part_is_chosen(toy):
    found = [
        mert.score(["a b"], ["a b c d e"], "BERTSCORE", settings=f"encoder:toy,part:{part}")
        for part in ("precision", "recall", "f1")
    ]
    assert found == pytest.approx(toy.scores("a b", "a b c d e"), abs=1e-5)


def test_edge_cases(toy):
    assert parts(["", "a", "a  b "], ["a", "", "a b"]) == pytest.approx(np.repeat([[0], [0], [1]], 3, axis=1), abs=1e-6)
    assert parts(["a"], ["a"], settings="idf:true") == pytest.approx(1, abs=1e-6)
    assert parts(["a [SEP]"], ["b c"]).tolist() == parts(["a [ SEP ]"], ["b c"]).tolist()


def test_text_past_the_window_counts(toy, monkeypatch):
    monkeypatch.setattr(bertscore, "ROWS_AT_ONCE", 7)
    pieces = ["a b c d e f g h", "h g f e d c b a", "i i i i j j j j"]
    vectors = np.vstack([toy.vectors(piece)[1:-1] for piece in pieces])
    precision = (vectors @ toy.vectors("a b c").T).max(axis=1).mean()
    assert parts([" ".join(pieces)], ["a b c"])[0, 0] == pytest.approx(precision, abs=1e-5)


def test_a_score_does_not_depend_on_its_batch_and_a_text_is_encoded_once(toy, monkeypatch):
    seen, encode = [], encoder.Encoder._encode
    monkeypatch.setattr(encoder.Encoder, "_encode", lambda *call: seen.extend(call[2]) or encode(*call))
    hypotheses, references = lines(1, 60) * 2, lines(2, 20) * 6
    together = parts(hypotheses, references, settings="")
    assert len(seen) == len({*hypotheses, *references})
    bertscore._shared_encoder.cache_clear()
    monkeypatch.setattr(encoder, "REMEMBERED_BYTES", 0)
    alone = [parts([ours], [theirs], settings="")[0] for ours, theirs in zip(hypotheses, references, strict=True)]
    assert together == pytest.approx(np.array(alone), abs=1e-6)


def test_the_objective_records_the_encoder(cli, toy):
    cli.extract("-s", "BERTSCORE,BLEU", "-c", "encoder:toy")
    assert cli.mert("-i", "init.opt", "-c", "part:recall")[1] > 0.99
    cli.run("multimert tune", "nbest", "-r", "ref", "-s", "BERTSCORE", "-c", "encoder:toy", "--consensus", "BERTSCORE")
    assert "encoder_digest:" in read("weights.json").decode()
    ToyEncoder("toy", seed=2)
    cli.extract("-s", "BERTSCORE,BLEU", "-c", "encoder:toy", out="new")
    assert "other resource files" in cli.refusal("mert", "-i", "init.opt", "-F", "f,newf", "-S", "s,news")


@pytest.mark.parametrize(
    ("settings", "spoilt", "message"),
    [
        ("encoder:toy,layer:5", {}, "the setting layer:5: toy has only 4 layers"),
        ("encoder:./absent", {}, "./absent: there is no such folder"),
        (
            "encoder:bin",
            {"bin/config.json": "", "bin/tokenizer.json": "", "bin/pytorch_model.bin": ""},
            "lacks model.safetensors",
        ),
        (
            "encoder:toy",
            {"toy/config.json": '{"model_type": "gpt2"}'},
            "config.json: this gpt2 model is not built as bert",
        ),
        ("encoder:toy", {"toy/config.json": "["}, "config.json: this is not an encoder's configuration"),
        ("encoder:toy", {"toy/tokenizer.json": "{}"}, "tokenizer.json: this is not a tokeniser"),
        ("encoder:toy", {"toy/model.safetensors": "junk"}, "model.safetensors: cannot read an encoder's weights"),
        ("encoder:toy", {"out": "a" * 100_001 + "\nb\nc\n"}, "out:1: the segment has 100,001 characters"),
        ("", dict.fromkeys(["ref", "out"], "狗咬猫\n"), "ref: this text is not English"),
        ("lang:english!", {}, "is not a language's code"),
        ("", dict.fromkeys(["ref", "out"], (EXAMPLE / "dev.fr").read_text()), "ref: this text is not English"),
    ],
)
def test_refusals(cli, toy, settings, spoilt, message):
    for name, text in {"out": read("ref"), **spoilt}.items():
        write(name, text)
    assert message in cli.refusal("multimert score", "out", "-r", "ref", "-s", "BERTSCORE", "-c", settings)


def test_without_the_extra_only_this_metric_is_missed(cli, toy):
    blocked = "sys.modules.update(dict.fromkeys(['ctranslate2', 'tokenizers', 'safetensors', 'huggingface_hub']))"
    script = f"import sys; {blocked}; from mert.cli import multimert_main; multimert_main()"
    command = [sys.executable, "-c", script, "score", "ref", "-r", "ref", "-s"]
    assert "needs the extra `bert`" in subprocess.run([*command, "BERTSCORE"], capture_output=True, text=True).stderr
    assert subprocess.run([*command, "BLEU"], capture_output=True).returncode == 0


def test_a_download_is_announced_and_its_failure_named(cli):
    command = [BIN / "multimert", "score", "ref", "-r", "ref", "-s", "BERTSCORE", "-c", "encoder:some/model"]
    *_, notice, refusal = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert notice.startswith("Fetching config.json, tokenizer.json, model.safetensors of the encoder some/model from")
    assert refusal.startswith("multimert score: the encoder some/model: this is no folder, and the hub did not give")


def skip_without(name):
    try:
        find_checkpoint(name)
    except InputError:
        pytest.skip(f"needs a pretrained encoder: run `make encoders` to fetch {name}")


def test_a_real_encoder_gives_the_values_of_the_bert_score_package():
    skip_without(SMALLEST)
    hypotheses = ["The bridge was shut for repair work.", "Zoë's 2 trains left at 12:00!"]
    references = ["The old bridge was closed for repairs.", "Two trains left the station at noon."]
    expected = [[0.838949, 0.807912, 0.823138], [0.566071, 0.647003, 0.603837]]  # bert-score 0.3.13, num_layers=2
    assert parts(hypotheses, references, settings="layer:2", folder=SMALLEST) == pytest.approx(
        np.array(expected), abs=1e-5
    )


@pytest.mark.parametrize(
    ("language", "reference", "paraphrase", "look_alike"),
    [
        (
            "en",
            "The doctor purchased a large car.",
            "The physician bought a big automobile.",
            "The doctor punched a large cat.",
        ),
        (
            "de",
            "Der Arzt kaufte ein großes Auto.",
            "Der Doktor erwarb einen großen Wagen.",
            "Der Arzt taufte ein großes Kind.",
        ),
    ],
)
def test_the_shipped_metric_prefers_a_paraphrase_to_a_look_alike(language, reference, paraphrase, look_alike):
    skip_without(ENGLISH if language == "en" else MULTILINGUAL)
    texts, settings = [reference, paraphrase, look_alike, ""], f"lang:{language}" * (language != "en")
    scores = mert.segment_scores(texts, [reference] * 4, "RATATOUILLE-BERT", settings=settings)
    assert scores == sorted(set(scores), reverse=True)


def test_a_copy_of_the_english_encoder_serves_the_shipped_metric(cli):
    skip_without(ENGLISH)
    settings = f"encoder:{Path(find_checkpoint(ENGLISH).config).parent},lang:en-GB"
    assert mert.score(["a cat"], ["the cat"], "RATATOUILLE-BERT", settings=settings) == mert.score(
        ["a cat"], ["the cat"], "RATATOUILLE-BERT"
    )


@pytest.mark.parametrize("metric", ["BERTSCORE", "RATATOUILLE-BERT"])
def test_a_named_language_or_encoder_is_believed(metric):
    skip_without(ENGLISH)
    with pytest.raises(InputError, match="this text is not English"):
        mert.score(["кот"], ["кошка"], metric)
    for settings in ("lang:en", f"encoder:{ENGLISH}"):
        assert mert.score(["кот"], ["кошка"], metric, settings=settings) > 0


def test_headlines_are_english():
    headlines = ["Storm closes Los Angeles schools", "Shop owner wins tax appeal", "Oil prices fall as talks stall"]
    assert not is_plainly_not_english(headlines * 40)


def test_a_run_that_began_with_an_earlier_shipped_model_scores_its_lists_again(system):
    skip_without(ENGLISH)
    system.tune("--sctype=RATATOUILLE-BERT", "--max=1")
    state = json.loads(read("mert-work/loop.json"))
    totals, state["decoder_totals"] = state["decoder_totals"], [[0.0, 3.0]]
    state["setup"]["the metrics' files"] = "an-old-model" + state["setup"]["the metrics' files"][12:]
    write("mert-work/loop.json", json.dumps(state))
    system.tune("--sctype=RATATOUILLE-BERT", "--max=1", "--continue")
    assert json.loads(read("mert-work/loop.json"))["decoder_totals"] == totals
    assert len(system.calls) == 1
