"""Reruns the paper's GALE experiment: five objectives, tuned and tested on each of news, web and speech."""

from pathlib import Path

from examples.recipe import Column, copy_example, parse_options, print_beside, run_study

REFERENCE_COUNTS = {"news": 1, "web": 3, "speech": 3}
SENTENCES_PER_GENRE = {"dev": 100, "test": 40}  # in the example, whose sets are in equal thirds
PUBLISHED = {
    "BLEU": [(32.98, 44.25), (39.27, 61.86), (33.94, 58.03)],
    "TER": [(33.55, 43.18), (39.24, 61.43), (33.39, 56.34)],
    "BLEU:1,TER:1": [(33.18, 44.00), (39.52, 61.72), (34.13, 57.17)],
    "BLEU:2,TER:1": [(33.10, 44.05), (39.28, 61.56), (34.12, 57.28)],
    "BLEU:3,TER:1": [(33.19, 43.91), (39.42, 61.56), (33.88, 58.13)],
}


def write_example(data: Path) -> None:
    """Splits the example into three genres, laid out as GALE's data would be."""
    for index, (genre, reference_count) in enumerate(REFERENCE_COUNTS.items()):
        for part, size in SENTENCES_PER_GENRE.items():
            lines = range(index * size, (index + 1) * size)
            copy_example(part, lines, reference_count, data / f"{genre}.{part}")


def main() -> None:
    options = parse_options(__doc__, "out/gale")
    data = options.data or options.output / "data"
    if not options.data:
        write_example(data)

    columns = []
    for genre in REFERENCE_COUNTS:
        title = f"GALE {genre}" if options.data else f"GALE {genre}, on the example"
        stems = [f"{genre}.dev", f"{genre}.test"]
        results = run_study(title, list(PUBLISHED), data, stems, options.output / genre, options)
        columns.append(Column(results, f"{genre}.test", genre))
    print_beside(PUBLISHED, columns)
    if not options.data:
        print("GALE's data is licensed by the LDC, and is not here. The example's three genres only stand in for it.")


if __name__ == "__main__":
    main()
