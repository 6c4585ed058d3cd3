"""Reruns the paper's WMT'11 experiment: seven objectives, tuned on newstest2009 and tested on 2010 and 2011."""

import argparse
from itertools import product
from pathlib import Path

from examples.recipe import Column, copy_example, parse_options, print_beside, references_of, run_multimert, run_study
from mert.study.spec import file_name
from mert.work_folder.filtering import OUR_DECODER

SETS = ("newstest2009", "newstest2010", "newstest2011")
# What stands in for each of those without --data: a set of the example, and its lines
EXAMPLE_SETS = {"dev": ("dev", range(300)), "test1": ("test", range(60)), "test2": ("test", range(60, 120))}
WITH_LEXICAL = "BLEU:1,TER:1"
PUBLISHED = {
    "BLEU": [(29.14, 53.98), (29.65, 52.78), (30.19, 51.61)],
    "TER": [(27.65, 52.91), (28.79, 51.56), (29.36, 50.57)],
    "BLEU:1,TER:1": [(29.15, 53.58), (29.95, 52.42), (30.37, 51.36)],
    "BLEU:2,TER:1": [(29.10, 53.88), (29.93, 52.55), (30.15, 51.56)],
    "BLEU:3,TER:1": [(29.19, 53.83), (29.99, 52.46), (30.14, 51.56)],
    "BLEU:4,TER:1": [(29.21, 54.01), (29.98, 52.60), (30.08, 51.75)],
    "BLEU:5,TER:1": [(29.33, 53.84), (29.89, 52.53), (30.21, 51.56)],
}


def add_lexical_feature(title: str, data: Path, options: argparse.Namespace) -> None:
    """Gives the finished loops of one objective the lexical feature, and tests what that gains."""
    output = options.output / "lexical"
    output.mkdir(exist_ok=True)
    if not (output / "cache").exists():
        (output / "cache").symlink_to("../cache")
    run_study(f"{title}, with the lexical feature", [WITH_LEXICAL], data, SETS, output, options, lexical=True)

    def runs(folder: Path, test_set: str, objective: str) -> str:
        return ",".join(map(str, sorted(folder.glob(f"translations/{test_set}.{file_name(objective)}.*.txt"))))

    for test_set, baseline in product(SETS[1:], ["BLEU", WITH_LEXICAL]):
        print(f"\n{test_set}: {WITH_LEXICAL} with the lexical feature, against {baseline} without", flush=True)
        systems = runs(options.output, test_set, baseline), runs(output, test_set, WITH_LEXICAL)
        references = ",".join(references_of(data, test_set))
        run_multimert("compare", *systems, "-r", references, "-c", "tokenize:none,case:true")


def main() -> None:
    options = parse_options(__doc__, "out/wmt11")
    if options.data:
        title = "WMT'11"
        data = options.data
        stems = list(SETS)
    else:
        title = "WMT'11, on the example"
        data = options.output / "data"
        stems = list(EXAMPLE_SETS)
        for stem, (part, lines) in EXAMPLE_SETS.items():
            copy_example(part, lines, 3, data / stem)

    results = run_study(title, list(PUBLISHED), data, stems, options.output, options)
    print_beside(PUBLISHED, [Column(results, stem, name) for stem, name in zip(stems, SETS, strict=True)])
    if (data / "moses.ini").exists() and Path(options.decoder).name != OUR_DECODER:
        add_lexical_feature(title, data, options)
    if not options.data:
        print("This ran on the example's model-written text, which only stands in for WMT's.")


if __name__ == "__main__":
    main()
