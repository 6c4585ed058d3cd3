"""The tuning loop and its schedule, for any decoder. It touches no file."""
