"""The `sentence-bleu` command, and what `sentence-bleu-nbest` shares with it."""

from collections.abc import Callable, Iterable, Sequence

from extractor.objective.resolve import SCORING, resolve_objective
from extractor.parallel.threads import Workers
from extractor.readers.line_formats import OUTPUT
from extractor.readers.text_files import in_batches, read_references
from extractor.readers.text_formats import read_text
from extractor.scoring import Scorer
from extractor.text.reading import Reading
from extractor.text.segments import Segments
from mert.cli.options import SCCONFIG, THREADS, parse_arguments

STDIN = "/dev/stdin"


def main(words: Sequence[str]) -> None:
    summary = "Reads a translation a line from standard input, and prints each one's add-one smoothed BLEU."
    print_scores("sentence-bleu", summary, words, lambda _, reading: in_batches(STDIN, _lines(reading)))


def _lines(reading: Reading) -> list[bytes]:
    return [line.encode() for line in read_text(STDIN, OUTPUT, reading).columns[0]]


def print_scores(
    command: str, summary: str, words: Sequence[str], read: Callable[[Scorer, Reading], Iterable[Segments]]
) -> None:
    options = parse_arguments(command, summary, (SCCONFIG, THREADS), words, operands="REFERENCE...")
    metric = resolve_objective("BLEU", options.scconfig, SCORING._replace(raw_text=False)).metric()
    reading = options.scconfig.reading(is_plain=True)
    references = read_references(options.operands, reading)
    with Workers(options.threads) as workers:
        scorer = Scorer(metric, references, workers, reading.encoding)
        scores = [metric.scores(rows, of_sentences=True) for _, rows in scorer.scored(read(scorer, reading))]
    for batch in scores:
        print("\n".join(f"{score:g}" for score in batch.tolist()))
