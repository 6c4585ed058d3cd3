"""Chooses the layer of an encoder whose vectors BERTScore compares.

The tables hold the layers of the package bert-score 0.3.13, which its authors tuned on WMT16. They list only the
encoders that we can run, and of those only the ones whose layer the rules below would not give.
"""

import math
import os

from extractor.errors import InputError
from extractor.io.values import parse_integer
from extractor.metrics.bert.network import Architecture

AUTO = "auto"
THREE_QUARTERS = ""  # what objectives hold that were stored before `auto` was the default
DEFAULT_DEPTH = 0.75  # the last layers serve the task that the encoder was trained on

# By the last part of the name, which is the same on the hub and in a clone.
LAYER_OF_NAME = {
    "bert-base-chinese": 8,
    "bert-base-turkish-cased": 10,
    "bert_uncased_L-2_H-128_A-2": 1,
    "bert_uncased_L-2_H-256_A-4": 1,
    "bert_uncased_L-2_H-512_A-8": 1,
    "bert_uncased_L-8_H-128_A-2": 7,
    "bert_uncased_L-8_H-256_A-4": 7,
    "bert_uncased_L-8_H-768_A-12": 7,
    "bert_uncased_L-10_H-512_A-8": 9,
    "bert_uncased_L-12_H-128_A-2": 10,
    "bert_uncased_L-12_H-256_A-4": 11,
    "bert_uncased_L-12_H-512_A-8": 10,
    "bertweet-base": 9,
    "distilbert-base-turkish-cased": 4,
    "distilbert-base-uncased-distilled-squad": 4,
    "finbert": 10,
    "roberta-base-openai-detector": 7,
    "roberta-large-mnli": 19,
    "roberta-large-openai-detector": 15,
    "scibert_scivocab_uncased": 8,
    "spanbert-base-cased": 8,
    "spanbert-large-cased": 17,
    "sup-simcse-bert-base-uncased": 10,
    "sup-simcse-roberta-large": 16,
    "unsup-simcse-bert-base-uncased": 10,
    "unsup-simcse-roberta-base": 8,
    "unsup-simcse-roberta-large": 13,
}
# By family and depth, so that a copy of one of these common encoders has its layer under any name.
LAYER_OF_SHAPE = {("roberta", 12): 10, ("roberta", 24): 17, ("xlm-roberta", 24): 17}


def parse_layer(text: str) -> int | str:
    """Returns the value of the setting `layer`: a number from 1, or a rule for `choose_layer`."""
    rule = text.strip().lower()
    return rule if rule in (AUTO, THREE_QUARTERS) else parse_integer(text, 1)


def choose_layer(setting: int | str, encoder_name: str, architecture: Architecture) -> int:
    """Returns the number of the layer, counted from 1."""
    layer = math.ceil(DEFAULT_DEPTH * architecture.layers)
    if isinstance(setting, int):
        layer = setting
    elif setting == AUTO:
        layer = LAYER_OF_SHAPE.get((architecture.family, architecture.layers), layer)
        layer = LAYER_OF_NAME.get(os.path.basename(os.path.normpath(encoder_name)), layer)
    if layer > architecture.layers:
        raise InputError(f"{encoder_name} has only {architecture.layers} layers", f"the setting layer:{layer}")
    return layer
