"""The search for the best distinct paths through a lattice, for combination and for search graphs."""
