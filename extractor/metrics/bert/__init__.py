"""BERTScore, and the pretrained encoders behind it."""
