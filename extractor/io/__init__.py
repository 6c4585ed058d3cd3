"""Reads and writes files safely, parses typed values, and keeps versioned JSON and the cache."""
