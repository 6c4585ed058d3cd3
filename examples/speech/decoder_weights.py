"""Prints tuned weights as ESPnet's and Kaldi's own settings: python decoder_weights.py weights.json."""

import sys

import mert

DECODERS_FEATURES = ("decoder", "ctc", "lm", "#words")


def main(path: str) -> None:
    weights = mert.load_weights(path).named_weights
    others = [name for name, weight in weights.items() if weight and name not in DECODERS_FEATURES]
    if others:
        sys.exit(f"A decoder has no setting for {', '.join(others)}; tune with only decoder, ctc, lm and --add-length")
    ctc = weights.get("ctc", 0.0)
    lm = weights.get("lm", 0.0)
    words = weights.get("#words", 0.0)
    acoustic = weights.get("decoder", 0.0) + ctc
    print(f"ESPnet: --ctc_weight {ctc / acoustic:.3f} --lm_weight {lm / acoustic:.3f} --penalty {words / acoustic:.3f}")
    if lm:  # Kaldi divides the acoustic cost by LMWT, and adds the penalty to the language model's cost
        print(f"Kaldi: LMWT {lm / acoustic:.3f}, word insertion penalty {-words / lm:z.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
