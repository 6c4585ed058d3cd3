"""Learns which words the references prefer, for `tune --lexical` and for combination."""
