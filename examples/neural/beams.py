"""Translates English to German with beam search, and writes each beam with its features as JSON Lines.

Usage: beams.py SOURCE > beams.jsonl
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import torch
from sacrebleu.metrics import CHRF
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

TRANSLATOR = "google-t5/t5-small"
RESCORER = "google/flan-t5-small"
PROMPT = "translate English to German: "
BEAMS = 8
SENTENCES_PER_BATCH = 8


def load(name: str) -> tuple[Any, Any]:
    """Returns the tokeniser and the model of that name on the Hugging Face hub."""
    return AutoTokenizer.from_pretrained(name), AutoModelForSeq2SeqLM.from_pretrained(name).eval()


def translate(tokenizer: Any, model: Any, sources: list[str]) -> list[list[tuple[str, float]]]:
    """Returns each source's beams, best first, with the score that the search ranks by: the mean log probability."""
    inputs = tokenizer([PROMPT + source for source in sources], return_tensors="pt", padding=True)
    output = model.generate(
        **inputs,
        num_beams=BEAMS,
        num_return_sequences=BEAMS,
        max_new_tokens=2 * inputs.input_ids.shape[1],
        output_scores=True,
        return_dict_in_generate=True,
    )
    texts = tokenizer.batch_decode(output.sequences, skip_special_tokens=True)
    beams = list(zip(texts, output.sequences_scores.tolist(), strict=True))
    return [beams[start : start + BEAMS] for start in range(0, len(beams), BEAMS)]


def log_probabilities(tokenizer: Any, model: Any, source: str, texts: list[str]) -> list[float]:
    """Returns the model's log probability of each text as a translation of the source."""
    inputs = tokenizer(PROMPT + source, return_tensors="pt")
    encoded = model.get_encoder()(**inputs).last_hidden_state
    targets = tokenizer(texts, return_tensors="pt", padding=True)
    logits = model(encoder_outputs=(encoded.repeat(len(texts), 1, 1),), labels=targets.input_ids).logits
    by_token = logits.log_softmax(-1).gather(-1, targets.input_ids[..., None])[..., 0]
    without_padding = by_token * targets.attention_mask
    return list(without_padding.sum(-1).tolist())


def agreement(text: str, texts: list[str]) -> float:
    """Returns the mean chrF against the sentence's beams."""
    return sum(CHRF().sentence_score(text, [other]).score for other in texts) / len(texts) / 100


@torch.inference_mode()
def main(source_path: str) -> None:
    sources = Path(source_path).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    translator = load(TRANSLATOR)
    rescorer = load(RESCORER)
    by_length = sorted(range(len(sources)), key=lambda sentence: len(sources[sentence]))  # for less padding
    for start in range(0, len(sources), SENTENCES_PER_BATCH):
        batch = by_length[start : start + SENTENCES_PER_BATCH]
        translations = translate(*translator, [sources[sentence] for sentence in batch])
        for sentence, beams in zip(batch, translations, strict=True):
            texts = [text for text, _ in beams]
            rescored = log_probabilities(*rescorer, sources[sentence], texts)
            for (text, score), log_probability in zip(beams, rescored, strict=True):
                features = {"t5": score, "flan_t5": log_probability, "length": len(text.split())}
                features["agreement"] = agreement(text, texts)
                print(json.dumps({"id": sentence, "text": text, **features}))


if __name__ == "__main__":
    main(sys.argv[1])
