"""Error rates: TER, WER, CER, CDER, PER, and the share of untranslated words."""
