"""Where Moses' commands get a seed that the user did not give."""

import time


def seed_from_clock() -> int:
    return time.time_ns() % 10**9
