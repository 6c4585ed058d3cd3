"""Moses' search graphs: reading and pruning them, and listing their best hypotheses under any weights."""
