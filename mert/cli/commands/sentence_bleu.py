"""The `sentence-bleu` command, and what `sentence-bleu-nbest` shares with it."""

from collections.abc import Callable, Iterable, Sequence

from extractor.objective.resolve import SCORING, resolve_objective
from extractor.parallel.threads import Workers
from extractor.readers.columns import TEXT
from extractor.readers.sentences import read_sentences
from extractor.readers.texts import read_references, segments_of
from extractor.scoring import Scorer
from extractor.text.reading import Reading
from extractor.text.segments import Segments
from mert.cli.options import SCCONFIG, THREADS, CommandLine

STDIN = "/dev/stdin"


class Arguments(CommandLine):
    scconfig = SCCONFIG
    threads = THREADS


def main(words: Sequence[str]) -> None:
    summary = "Reads a translation a line from standard input, and prints each one's add-one smoothed BLEU."
    print_scores("sentence-bleu", summary, words, lambda _, reading: segments_of(read_sentences(STDIN, TEXT, reading)))


def print_scores(
    command: str, summary: str, words: Sequence[str], read: Callable[[Scorer, Reading], Iterable[Segments]]
) -> None:
    """Prints the smoothed BLEU of each segment that `read` returns."""
    options = Arguments.parse(command, summary, words, operands="REFERENCE...")
    metric = resolve_objective("BLEU", options.scconfig, SCORING._replace(raw_text=False)).metric()
    reading = options.scconfig.reading(is_moses_command=True)
    references = read_references(options.operands, reading)
    with Workers(options.threads) as workers:
        scorer = Scorer(metric, references, workers, reading.encoding)
        scores = [metric.scores(rows, of_sentences=True) for _, rows in scorer.scored(read(scorer, reading))]
    for batch in scores:
        print("\n".join(f"{score:g}" for score in batch.tolist()))
