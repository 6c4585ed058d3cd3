"""Three utterances with two candidates each, as speech and neural toolkits write them."""

from tests.support import as_lines

KEYS = ["anna-0007", "bert-0002", "anna-0001"]
GOOD = ["the old bridge is closed today", "she plays the violin very well", "we leave at noon on friday"]
POOR = ["the bridge is shut today", "she plays a violin well", "we go at noon friday"]
POOR_WER = 100 * 6 / 18
# The sentence, the text, an acoustic score that prefers the poor text, and a language model's that prefers the good one
CANDIDATES = [row for at in range(3) for row in ((at, POOR[at], -1.5, -9.5 - at), (at, GOOD[at], -2.5, -4.5))]


def kaldi(texts, order=(0, 1, 2)):
    return as_lines(f"{KEYS[at]} {texts[at]}" for at in order)


def trn(texts, order=(0, 1, 2)):
    return as_lines(f"{texts[at]} ({KEYS[at]})" for at in order)


def csv_list(header, *more_columns):
    """The candidates under this header, with any further columns."""
    rows = zip(CANDIDATES, *more_columns, strict=True)
    return as_lines([header, *(",".join(map(str, [*row, *more])) for row, *more in rows)])
