"""Metrics against people's rankings: how well they agree, and weights that make them agree better."""
