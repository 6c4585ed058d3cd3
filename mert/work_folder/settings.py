"""What a run of the loop over a decoder program is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from extractor.errors import located
from extractor.io.values import parse_integer
from extractor.objective.objective import Objective
from extractor.text.reading import Reading
from mert.loop.plan import Plan
from mert.moses.ini import INPUT_TYPE, WEIGHT, MosesIni
from mert.moses.switches import Switches, parse_switches

# Moses' numbers for the types of input, and for its hierarchical and syntactic search algorithms
CONFUSION_NETWORKS = 1
LATTICES = 2
CHART_ALGORITHMS = (3, 5, 6, 7, 8, 9)
MBR_SWITCHES = ("minimum-bayes-risk", "lminimum-bayes-risk", "consensus-decoding")
SWITCHED_OFF = (["0"], ["false"], ["no"], ["n"])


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

    def input_type_flags(self) -> list[str]:
        return [] if self.input_type is None else [f"-{INPUT_TYPE}", str(self.input_type)]

    def switches(self) -> Switches:
        """Returns the switches that the user gives the decoder."""
        return parse_switches([*self.flags, *self.input_type_flags()])

    @cached_property
    def parameters(self) -> Switches:
        """Returns the parameters as the decoder finds them: on its command line, or else in its configuration."""
        ini = MosesIni.read(self.config)
        sections = {section: ini.values(section) for section in dict(ini.lines)}
        return {name: values for name, values in sections.items() if any(values)} | self.switches()

    def has_confusion_networks(self) -> bool:
        return self._number(INPUT_TYPE) == CONFUSION_NETWORKS

    def has_graph_input(self) -> bool:
        return self._number(INPUT_TYPE) in (CONFUSION_NETWORKS, LATTICES)

    def is_chart_decoding(self) -> bool:
        return self._number("search-algorithm") in CHART_ALGORITHMS

    def is_mbr_decoding(self) -> bool:
        """Returns whether the decoder chooses by a posterior, whose sharpness is the weights' scale."""
        return any(map(self.is_on, MBR_SWITCHES))

    def output_factors(self) -> list[str]:
        return self.parameters.get("output-factors", ["0"])

    def is_on(self, switch: str) -> bool:
        return self.parameters.get(switch, ["0"]) not in SWITCHED_OFF

    def named_paths(self) -> set[str]:
        """Returns what may be a path in the configuration and the commands: each line, word, and `key=value` value."""
        ini = MosesIni.read(self.config)
        lines = [line for section, line in ini.lines if section != WEIGHT and not line.startswith("#")]
        lines += [*self.flags, *self.filter_command, self.transform]
        words = (word.strip("'\"").rpartition("=")[2] for line in lines for word in line.split())
        return {name for name in (*lines, *words) if name.strip("./")}

    def _number(self, parameter: str) -> int:
        values = self.parameters.get(parameter) or ["0"]
        with located(f"the decoder's {parameter}"):
            return parse_integer(values[0])


@dataclass(frozen=True)
class LoopSettings:
    """Says how to run the loop over a decoder program, in a work folder.

    Attributes:
        files_by_member: Whether each metric also has its own files, joined through merge.init, as in the paper.
        seed: The random seed, or None for one from the clock.
        schedule: The schedule's name. None stands for that of the run that is resumed, or else the default.
        jobs: How many shards to decode at once; if None, 1, or one for each of the scheduler's workers.
        launcher: The command that runs each shard as a job of a grid, such as `srun`; empty for none.
        lexical: Whether the result also gets the lexical feature, if that clearly gains.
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
    lexical: bool = False

    @property
    def is_sharded(self) -> bool:
        """Returns whether the input is split among several decoders."""
        return bool(self.scheduler or self.launcher) or (self.jobs or 1) > 1
