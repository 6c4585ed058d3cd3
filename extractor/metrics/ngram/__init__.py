"""Metrics over the n-grams and runs of words that a hypothesis shares with its references."""
