"""Metrics that weigh other metrics as people's rankings taught them. models/ holds those that we ship."""
