"""Times whole processes. This imports little, since a child's peak memory starts at its parent's."""

import ctypes
import os
import re
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from statistics import mean, median

PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Measurement:
    cpu: float
    wall: float
    megabytes: float
    score: float | None


def measure(command, folder):
    """CPU time and peak memory are sums over the command and, on Linux, the worker processes that outlive it."""
    if os.uname().sysname == "Linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        log = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed:\n{log}")
    score = re.search(r"Best (?:point:.*=>|BLEU =) (\S+)", log)
    usages = [usage]
    with suppress(ChildProcessError):
        while True:
            usages.append(os.wait4(-1, 0)[2])
    peak_bytes = sum(usage.ru_maxrss for usage in usages) * (1 if os.uname().sysname == "Darwin" else 1024)
    cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return Measurement(cpu, wall, peak_bytes / 1e6, score and float(score[1]))


def summary(runs):
    """The median times, the largest peak and the mean score."""
    return Measurement(
        median(run.cpu for run in runs),
        median(run.wall for run in runs),
        max(run.megabytes for run in runs),
        runs[0].score and mean(run.score for run in runs),
    )
