"""Statistics on disk, in Moses' formats: feature and score files, their provenance, and merge.init."""
