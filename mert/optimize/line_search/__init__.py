"""MERT's exact line search: upper envelopes for each sentence, then a sweep over the error surface."""
