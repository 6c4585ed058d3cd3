"""`make bench`: our commands beside their peers. docs/performance.md says what each peer needs."""

import argparse
import os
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


def print_row(name, tool, result, peer=None, target=""):
    score = "" if result.score is None else f"{result.score:.4f}"
    ratios = [f"{peer.cpu / result.cpu:.3g}x", f"{peer.wall / result.wall:.3g}x"] if peer else ["", ""]
    cells = [name, tool, f"{result.cpu:.3g}", f"{result.wall:.3g}", f"{result.megabytes:.0f}", score, *ratios, target]
    print(f"| {' | '.join(cells)} |", flush=True)


def measure_in_turn(job, other_builds, folder):
    """Our summary, the peer's, and the other builds'. They take turns, so that a slow spell hits them alike."""
    rounds = []
    of_peer = []
    for seed in job.seeds:
        program, *arguments = job.command(seed)
        programs = [program, *(Path(commands, program.name) for commands in other_builds)]
        rounds.append([measure([build, *arguments], folder) for build in programs])
        if job.peer and (job.repeats_peer or not of_peer):
            of_peer.append(measure(job.peer(seed), folder))
    ours, *others = map(summary, zip(*rounds, strict=True))
    return ours, summary(of_peer) if of_peer else None, others


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the WMT'11 lists; without them, the example runs")
    parser.add_argument("jobs", nargs="*", help="run only the jobs whose name holds one of these")
    parser.add_argument("--without", action="append", default=[], help="leave out the jobs whose name holds this")
    parser.add_argument("--beside", nargs=2, action="append", default=[], metavar=("NAME", "BIN"), help="another build")
    options = parser.parse_args()
    data = options.data.resolve()
    os.environ["RAYON_NUM_THREADS"] = "1"  # for the peers in Rust

    def is_wanted(name):
        return any(part in name for part in options.jobs or [""]) and not any(part in name for part in options.without)

    with tempfile.TemporaryDirectory() as folder:
        print("| job | tool | CPU s | wall s | peak MB | score | speed-up | in wall time | target |")
        print("|---|---|--:|--:|--:|--:|--:|--:|---|")
        for job in prepare_jobs(data, Path(folder)):
            if is_wanted(job.name):
                if job.preparation:
                    measure(job.preparation, folder)
                builds = dict(options.beside if job.name in HEADLINES else ())
                result, peer, others = measure_in_turn(job, builds.values(), folder)
                print_row(job.name, "multimert" if "--threads" in job.command(1) else "", result, peer, job.target)
                if peer:
                    print_row("", job.peer_name, peer)
                for name, other in zip(builds, others, strict=True):
                    print_row("", name, other)
    for name, module, path in [
        ("mert.score", "api_peers", data.parent / "wmt-outputs" / "wmt11" / "fr-en"),
        ("formats", "tables", data / "newstest2009.run2.nbest.xz"),
    ]:
        if path.exists() and is_wanted(name):
            print(flush=True)
            subprocess.run([sys.executable, "-m", f"tests.bench.{module}", path], check=True)


main()
