"""Trains and scores the discourse parser, on the GUM corpus."""
