"""Input past these limits is refused. docs/formats.md states them."""

MAX_TOKENS = 10_000  # in a segment
MAX_RECORDING_TOKENS = 100_000  # in a segment under WER and CER, which may be a whole recording
# For each token of its limit, a segment may have this many characters to tokenise, or for a metric to compare.
TOKENISED_PER_TOKEN = 20
COMPARED_PER_TOKEN = 10
MAX_STATISTIC = 1e12  # of a metric over text; a larger one would swallow the other rows in a sum
MAX_LINE_BYTES = 16 << 20
