"""Tuning on fixed lists: its specification, its pipeline and the tuner."""
