"""What a run of the loop is asked to do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from extractor.objective.objective import Objective
from extractor.objective.resolve import Config

MERT, PRO, MIRA, PRO_THEN_MERT = "mert", "pro", "mira", "pro+mert"


@dataclass(frozen=True)
class DecoderSettings:
    """Paths are absolute, since programs run in the work folder."""

    program: str
    config: str
    input: str
    flags: Sequence[str] = ()
    input_type: int | None = None
    nbest: int = 100
    filter_command: Sequence[str] = ()  # filters the model for the input; empty for none
    filter_input: str | None = None
    transform: str = ""  # of each list: `bpe`, a program's path or a shell command


@dataclass(frozen=True)
class ExtractionSettings:
    references: Sequence[str]
    objective: Objective
    config: Config = field(default_factory=Config)
    files_by_member: bool = False  # the paper's flow: each metric has its own files, joined through merge.init
    factors: str = ""
    filters: str = ""
    binary: bool = False
    keep_duplicates: bool = False


@dataclass(frozen=True)
class OptimiserSettings:
    method: str = MERT
    arguments: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by command, such as `kbmira`
    active_features: Sequence[str] = ()  # all, if empty
    ranges: Sequence[str] = ()  # each as `NAME:MIN..MAX[,MIN..MAX]`
    historic_bests: bool = False
    earlier_runs: int | None = None  # how many earlier lists join each run's own; all, if None
    interpolation: float = 0  # the new weights' share against the last run's; 0 for none


@dataclass(frozen=True)
class LoopSettings:
    folder: str
    decoder: DecoderSettings
    extraction: ExtractionSettings
    optimiser: OptimiserSettings = field(default_factory=OptimiserSettings)
    seed: int | None = None  # run N uses seed + 1000 N; from the clock, if None
    max_runs: int | None = 25
    resume: bool = False
    skip_decoder: bool = False
    config_weights_first: bool = False
    return_best: bool = False
    threads: int = 1
    jobs: int | None = None  # how many shards to decode at once; if None, 1, or one for each of the scheduler's workers
    scheduler: str | None = None
