"""`make bench`: our commands on one thread, beside Moses' when MOSES_BIN names their folder."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bench.jobs import prepare_jobs
from tests.bench.measure import measure, summary

HEADLINES = (
    "`extractor -s BLEU`, run2",
    "`extractor -s TER`, run2",
    "`extractor -s TERP`, run2",
    "`mert -n 20`, runs 1-5",
)


def print_row(name, tool, result, peer=None):
    score = "" if result.score is None else f"{result.score:.4f}"
    ratio = f"{peer.cpu / result.cpu:.3g}x" if peer else ""
    cells = [name, tool, f"{result.cpu:.3g}", f"{result.wall:.3g}", f"{result.megabytes:.0f}", score, ratio]
    print(f"| {' | '.join(cells)} |", flush=True)


def measure_in_turn(job, other_builds, folder):
    """Our build's summary, and then the others'. They take turns, so that a slow spell hits them alike."""
    rounds = []
    for program, *arguments in map(job.command, job.seeds):
        programs = [program, *(Path(commands, program.name) for commands in other_builds)]
        rounds.append([measure([build, *arguments], folder) for build in programs])
    return map(summary, zip(*rounds, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the WMT'11 lists; without them, the example runs")
    parser.add_argument("jobs", nargs="*", help="run only the jobs whose name holds one of these")
    parser.add_argument("--beside", nargs=2, action="append", default=[], metavar=("NAME", "BIN"), help="another build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        jobs = prepare_jobs(options.data.resolve(), Path(folder))
        print("| job | tool | CPU s | wall s | peak MB | score | speed-up |\n|---|---|--:|--:|--:|--:|--:|")
        for job in jobs:
            if not options.jobs or any(part in job.name for part in options.jobs):
                builds = dict(options.beside if job.name in HEADLINES else ())
                result, *others = measure_in_turn(job, builds.values(), folder)
                peer = job.peer and measure(job.peer, folder)
                print_row(job.name, "multimert" if "--threads" in job.command(1) else "", result, peer)
                if peer:
                    print_row("", job.peer_name, peer)
                for name, other in zip(builds, others, strict=True):
                    print_row("", name, other)
    systems = options.data.resolve().parent / "wmt-outputs" / "wmt11" / "fr-en"
    if systems.is_dir() and (not options.jobs or "mert.score" in options.jobs):
        print("\n| job | CPU s | peer | its CPU s | speed-up |\n|---|--:|---|--:|--:|", flush=True)
        subprocess.run([sys.executable, "-m", "tests.bench.api_peers", systems], check=True)
    nbest = options.data.resolve() / "newstest2009.run2.nbest.xz"
    if nbest.is_file() and (not options.jobs or "formats" in options.jobs):
        print(flush=True)
        subprocess.run([sys.executable, "-m", "tests.bench.tables", nbest], check=True)


main()
