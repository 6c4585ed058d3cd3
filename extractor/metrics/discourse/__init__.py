"""Discourse and dependency trees of English sentences. Only the metrics that compare such trees import this."""
