"""Statistics on disk: pairs of feature and score files, merge.init, and the objective that they are for."""
