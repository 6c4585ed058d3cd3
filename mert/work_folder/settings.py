"""What a run of the loop over a decoder program is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from extractor.objective.objective import Objective
from extractor.text.reading import Reading
from mert.loop.plan import Plan


@dataclass(frozen=True)
class DecoderSettings:
    """Says how to run the decoder. Paths are absolute, since programs run in the work folder."""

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
class LoopSettings:
    """Says how to run the loop over a decoder program, in a work folder.

    Attributes:
        files_by_member: Whether each metric also has its own files, joined through merge.init, as in the paper.
        seed: The random seed, or None for one from the clock.
        schedule: The schedule's name. None stands for that of the run that is resumed, or else the default.
        jobs: How many shards to decode at once; if None, 1, or one for each of the scheduler's workers.
        launcher: The command that runs each shard as a job of a grid, such as `srun`; empty for none.
    """

    folder: str
    decoder: DecoderSettings
    references: Sequence[str]
    objective: Objective
    plan: Plan
    reading: Reading
    files_by_member: bool = False
    binary: bool = False
    seed: int | None = None
    schedule: str | None = None
    resume: bool = False
    skip_decoder: bool = False
    threads: int = 1
    jobs: int | None = None
    scheduler: str | None = None
    launcher: Sequence[str] = ()

    @property
    def is_sharded(self) -> bool:
        """Returns whether the input is split among several decoders."""
        return bool(self.scheduler or self.launcher) or (self.jobs or 1) > 1
