"""Input past these limits is refused. docs/formats.md states them."""

MAX_TOKENS = 10_000  # in a segment
MAX_STATISTIC = 1e12  # of a metric over text; a larger one would swallow the other rows in a sum
MAX_LINE_BYTES = 16 << 20
MAX_CHARACTERS = 100_000  # in a segment, under a metric that reads characters
