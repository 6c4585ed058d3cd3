"""Where Moses' commands get a seed that the user did not give."""

import time


def seed_from_clock() -> int:
    """Returns a seed for a run that was given none, as Moses takes one."""
    return time.time_ns() % 10**9
