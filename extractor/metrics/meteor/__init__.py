"""Metrics that also match stems, synonyms and paraphrases: Meteor, Meteor-WSD, TERp and BEER's features."""
