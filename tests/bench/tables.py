"""Times `multimert rerank` on one list in each format, as a multiple of its time in Moses' format."""

import json
import lzma
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from timeit import repeat

from tests.bench.measure import measure

MULTIMERT = Path(sys.executable).parent / "multimert"
RUNS = 5


def save_as_espnet(frame, folder):
    for rank, rows in frame.groupby(frame.groupby("id").cumcount() + 1):
        (folder / f"{rank}best_recog").mkdir(parents=True)
        for name, cells in {"text": rows["text"], "score": rows.iloc[:, 2].map("tensor({})".format)}.items():
            lines = (f"utt_{id} {cell}\n" for id, cell in zip(rows["id"], cells, strict=True))
            (folder / f"{rank}best_recog" / name).write_text("".join(lines))


def save_weights(path, names):
    path.write_text(json.dumps({"format_version": 2, "weights": dict.fromkeys(names, 1.0)}))


def prepare(nbest, folder):
    """Writes the list in each format, and returns the time that the API takes on a frame."""
    import pandas

    import mert

    (folder / "moses").write_bytes(lzma.decompress(nbest.read_bytes()))
    frame = pandas.DataFrame(mert.read_list(folder / "moses").records()).drop(columns="reference", errors="ignore")
    names = list(frame.columns[2:])
    frame[names] = frame[names].map(lambda value: float(f"{value:g}"))  # with as many digits as Moses prints
    frame.to_csv(folder / "list.csv", index=False)
    frame.to_csv(folder / "list.tsv", index=False, sep="\t")
    frame.to_json(folder / "list.jsonl", orient="records", lines=True, force_ascii=False)
    frame.to_parquet(folder / "list.parquet")
    save_as_espnet(frame, folder / "espnet")
    save_weights(folder / "all.json", names)
    save_weights(folder / "score.json", ["score"])
    weights = dict.fromkeys(names, 1.0)
    return median(repeat(lambda: mert.rerank(frame, weights), timer=time.process_time, repeat=RUNS, number=1))


def main(nbest, folder):
    with ProcessPoolExecutor(1) as pool:  # since a child's peak memory starts at its parent's
        frame_time = pool.submit(prepare, nbest, folder).result()
    print("| input | CPU s | over Moses' format | peak MB |\n|---|--:|--:|--:|")
    moses_time = 0
    for name in ("moses", "list.csv", "list.tsv", "list.jsonl", "list.parquet", "espnet"):
        weights = "score.json" if name == "espnet" else "all.json"
        runs = [measure([MULTIMERT, "rerank", name, "-w", weights, "--threads", "1"], folder) for _ in range(RUNS)]
        seconds = median(run.cpu for run in runs)
        moses_time = moses_time or seconds
        print(f"| {name} | {seconds:.2f} | {seconds / moses_time:.1f} | {runs[0].megabytes:.0f} |", flush=True)
    print(f"| a pandas frame, through the API | {frame_time:.2f} | {frame_time / moses_time:.1f} | |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
