"""Runs work in parallel: on threads, in worker processes, as child programs, or on a cluster."""
