"""Which words correspond: those of two translations, by what a lexicon knows, and a source's with its translation."""
