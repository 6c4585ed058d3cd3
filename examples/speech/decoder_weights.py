"""Prints tuned weights as ESPnet's or Kaldi's own settings: python decoder_weights.py weights.json."""

import sys
from collections.abc import Mapping

import mert

ESPNETS_SCORERS = {"decoder", "ctc", "lm", "ngram", "length_bonus"}
ACOUSTIC_COSTS = {"ac", "ac_cost", "am", "acoustic", "decoder"}
GRAPH_COSTS = {"lm", "lm_cost"}


def espnet_settings(weights: Mapping[str, float]) -> str | None:
    """ESPnet maximises the weighted sum of its scorers. The weight of `decoder` is 1 - ctc_weight."""
    if weights.keys() <= {"score", "length_bonus"} and weights.get("score", 0) > 0:
        return f"ESPnet: add {weights.get('length_bonus', 0) / weights['score']:z.4g} to --penalty"
    acoustic = weights.get("decoder", 0) + weights.get("ctc", 0)
    if not weights.keys() <= ESPNETS_SCORERS or acoustic <= 0:
        return None
    scorers = {"ctc_weight": "ctc", "lm_weight": "lm", "ngram_weight": "ngram", "penalty": "length_bonus"}
    settings = (f"--{setting} {weights.get(name, 0) / acoustic:z.4g}" for setting, name in scorers.items())
    return f"ESPnet: {' '.join(settings)}"


def kaldi_settings(weights: Mapping[str, float]) -> str | None:
    """Kaldi minimises acoustic cost / LMWT + graph cost + penalty words. Costs get weights below 0 in tuning."""
    acoustic = [weight for name, weight in weights.items() if name in ACOUSTIC_COSTS]
    graph = [weight for name, weight in weights.items() if name in GRAPH_COSTS]
    if not weights.keys() <= {*ACOUSTIC_COSTS, *GRAPH_COSTS, "#words"} or len(acoustic) != 1 or len(graph) != 1:
        return None
    if acoustic[0] > 0 or graph[0] > 0:
        return None
    return (
        f"Kaldi: LMWT {graph[0] / acoustic[0]:.4g}, word insertion penalty {weights.get('#words', 0) / graph[0]:z.4g}"
    )


def main(path: str) -> None:
    weights = {name: weight for name, weight in mert.load_weights(path).named_weights.items() if weight}
    settings = espnet_settings(weights) or kaldi_settings(weights)
    if not settings:
        sys.exit(
            f"No decoder's settings follow from these weights of {', '.join(weights)}.\n"
            "For ESPnet, tune on score and length_bonus; or on decoder, ctc, lm and length_bonus. "
            "Its penalty counts tokens, so --add-length does not fit.\n"
            "For Kaldi, tune on the costs ac and lm, with --add-length."
        )
    print(settings)


if __name__ == "__main__":
    main(sys.argv[1])
