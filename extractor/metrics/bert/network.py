"""Hands a checkpoint's weights to CTranslate2. Its own converter would need PyTorch, and could run a model's code."""

import json
import platform
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from extractor.arrays import Floats
from extractor.errors import InputError
from extractor.metrics.bert.checkpoint import Checkpoint
from extractor.parallel.threads import default_threads

FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert")
# Other names for BERT's settings and weights
SYNONYMS = {
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "activation": "hidden_act",
    "transformer": "encoder",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    "gamma": "weight",
    "beta": "bias",
}
ACTIVATIONS = {"gelu": "GELU", "gelu_new": "GELUTanh", "relu": "RELU"}


@dataclass(frozen=True)
class Architecture:
    """Describes an encoder's shape, as its config.json does."""

    family: str
    layers: int
    heads: int
    activation: str
    epsilon: float
    first_position: int  # RoBERTa's start after its padding's id
    window: int  # in tokens, with the special ones

    @classmethod
    def read(cls, path: str) -> Self:
        """Reads a config.json, and refuses a kind of encoder that we cannot run."""
        try:
            fields = json.loads(Path(path).read_bytes())
            config = {SYNONYMS.get(key, key): value for key, value in fields.items()}
            family = config["model_type"]
            positions = config.get("position_embedding_type", "absolute")
            if family not in FAMILIES or positions != "absolute" or config["hidden_act"] not in ACTIVATIONS:
                raise InputError(f"this {family} model is not built as {', '.join(FAMILIES)} usually are", path)
            first = 0 if family in ("bert", "distilbert") else int(config["pad_token_id"]) + 1
            return cls(
                family,
                layers=int(config["num_hidden_layers"]),
                heads=int(config["num_attention_heads"]),
                activation=config["hidden_act"],
                epsilon=float(config.get("layer_norm_eps", 1e-12)),
                first_position=first,
                window=int(config["max_position_embeddings"]) - first,
            )
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"this is not an encoder's configuration ({error!r})", path) from None


def load_network(checkpoint: Checkpoint, layers: int, number_type: str) -> Any:
    """Returns a ctranslate2.Encoder of the first layers. Each calling thread gets one core, or else all share a GPU."""
    import ctranslate2
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(checkpoint.weights, "numpy") as file:
            keys = {_in_berts_terms(key): key for key in file.keys()}  # noqa: SIM118  (it is no dictionary)
            stored_types = {file.get_slice(key).get_dtype() for key in keys.values()}
            if "BF16" in stored_types:
                import ml_dtypes  # noqa: F401  (it teaches numpy that type, and is slow to import)
            tensors = {
                name: (lambda key=key: file.get_tensor(key).astype(np.float32, copy=False))
                for name, key in keys.items()
            }
            spec = _specification(Architecture.read(checkpoint.config), layers, tensors)
    except (SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"cannot read an encoder's weights from this ({error!r})", checkpoint.weights) from None
    spec.validate()
    spec.optimize(number_type)
    with TemporaryDirectory() as folder:
        spec.save(folder)
        del spec
        replicas = 1 if ctranslate2.get_cuda_device_count() else default_threads()
        return ctranslate2.Encoder(folder, "auto", inter_threads=replicas, intra_threads=1)


def integer_library() -> str:
    """Names the library with which CTranslate2 multiplies 8-bit matrices on this machine."""
    import ctranslate2

    if ctranslate2.get_cuda_device_count():
        return "cuda"
    if "int16" in ctranslate2.get_supported_compute_types("cpu"):  # which no other library has
        return "mkl"
    return "onednn" if platform.machine() == "x86_64" else "ruy"


def _in_berts_terms(key: str) -> str:
    key = re.sub(r"^(?:bert|distilbert|roberta)\.", "", key)
    return re.sub(r"ffn\.lin\d|\w+", lambda name: SYNONYMS.get(name[0], name[0]), key)


def _specification(shape: Architecture, layers: int, tensors: Mapping[str, Callable[[], Floats]]) -> Any:
    from ctranslate2 import specs

    def set_dense(target: Any, *names: str) -> None:
        target.weight = np.concatenate([tensors[f"{name}.weight"]() for name in names])
        target.bias = np.concatenate([tensors[f"{name}.bias"]() for name in names])

    def set_norm(target: Any, name: str) -> None:
        target.gamma = tensors[f"{name}.weight"]()
        target.beta = tensors[f"{name}.bias"]()

    activation = specs.Activation[ACTIVATIONS[shape.activation]]
    encoder = specs.TransformerEncoderSpec(
        layers, shape.heads, pre_norm=False, activation=activation, layernorm_embedding=True
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = words = tensors["embeddings.word_embeddings.weight"]()
    positions = tensors["embeddings.position_embeddings.weight"]()[shape.first_position :]
    of_types = tensors.get("embeddings.token_type_embeddings.weight")  # all our tokens are of the first type
    encoder.position_encodings.encodings = positions + of_types()[0] if of_types else positions
    set_norm(encoder.layernorm_embedding, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        layer_name = f"encoder.layer.{number}"
        set_dense(
            layer.self_attention.linear[0],
            *(f"{layer_name}.attention.self.{part}" for part in ("query", "key", "value")),
        )
        set_dense(layer.self_attention.linear[1], f"{layer_name}.attention.output.dense")
        set_norm(layer.self_attention.layer_norm, f"{layer_name}.attention.output.LayerNorm")
        set_dense(layer.ffn.linear_0, f"{layer_name}.intermediate.dense")
        set_dense(layer.ffn.linear_1, f"{layer_name}.output.dense")
        set_norm(layer.ffn.layer_norm, f"{layer_name}.output.LayerNorm")
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary(list(map(str, range(len(words)))))  # it is given ids
    spec.config.unk_token = "0"
    spec.config.layer_norm_epsilon = shape.epsilon
    return spec
