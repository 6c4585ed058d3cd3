"""The commands' entry points. Each imports its command only once interrupts are handled."""

import sys
from collections.abc import Callable
from typing import NoReturn

from mert.cli.process import run_process

SUBCOMMANDS_BY_JOB = {
    "Rerank": {
        "tune": "tune a reranker's weights on n-best lists",
        "rerank": "print each sentence's best hypothesis, under such weights or by consensus",
    },
    "Evaluate": {
        "score": "score systems' outputs against references, and show their errors",
        "compare": "test whether systems' outputs differ significantly, and show what changed",
        "study": "compare objectives and optimisers over several seeds, with a report",
    },
    "Combine systems": {
        "combine": "combine several systems' outputs into a better one",
    },
    "Work on metrics": {
        "correlate": "measure how well metrics agree with people's rankings",
        "learn": "learn a metric from such rankings",
        "rst": "parse English into discourse trees, or train that parser",
    },
}
SUBCOMMANDS = [name for of_job in SUBCOMMANDS_BY_JOB.values() for name in of_job]


def _entry_point(name: str) -> Callable[[], NoReturn]:
    return lambda: run_process(name, sys.argv[1:])


extractor_main = _entry_point("extractor")
mert_main = _entry_point("mert")
evaluator_main = _entry_point("evaluator")
pro_main = _entry_point("pro")
kbmira_main = _entry_point("kbmira")
sentence_bleu_main = _entry_point("sentence-bleu")
sentence_bleu_nbest_main = _entry_point("sentence-bleu-nbest")
decode_main = _entry_point("multimert-decode")


def multimert_main() -> NoReturn:
    """Runs the subcommand that the first argument names."""
    first, *rest = sys.argv[1:] or [""]
    if first == "mert-moses.multi.pl":  # that script has parsed the command line, and hands over
        run_process(first, rest)
    if first in SUBCOMMANDS:
        run_process(f"multimert {first}", rest)
    run_process("multimert", sys.argv[1:])
