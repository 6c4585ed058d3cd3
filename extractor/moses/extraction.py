"""What `extractor` does: n-best lists and earlier files in, a feature file and a score file out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from extractor.io.log import Log
from extractor.io.outputs import check_outputs
from extractor.moses.loading import open_pairs
from extractor.moses.merge_init import MERGE_INIT, parse_sctype
from extractor.moses.pool_files import FilePair, write_pool
from extractor.moses.provenance import Provenance
from extractor.objective.objective import Objective
from extractor.objective.resolve import MOSES, STORED_STATISTICS, resolve_objective
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.pool import Pool, Rows
from extractor.readers.texts import read_references
from extractor.scoring import Scorer


@dataclass(frozen=True)
class Extraction:
    """Holds what one run of `extractor` is asked to do."""

    sctype: str | None  # None for that of the earlier files, or else BLEU
    settings: Settings
    lists: Sequence[str]
    references: Sequence[str]
    earlier: Sequence[tuple[str, str]]  # pairs of a feature file and a score file; the outputs may replace them
    outputs: tuple[str, str]
    binary: bool = False
    keep_duplicates: bool = False

    def run(self, workers: Workers, log: Log) -> tuple[Objective, Pool]:
        """Scores the lists, writes the two files, and returns what they hold."""
        check_outputs(self.outputs, [*self.lists, *self.references, MERGE_INIT])
        rules = MOSES if self.lists else STORED_STATISTICS
        sources: list[Iterable[Rows]] = []
        if self.earlier:
            stored = open_pairs([FilePair(*both, workers) for both in self.earlier], self.sctype, self.settings, rules)
            objective = stored.objective
            provenance = stored.provenance()
            sources.append(stored.rows())
        else:
            metrics = parse_sctype("BLEU" if self.sctype is None else self.sctype)
            objective = resolve_objective(metrics, self.settings, rules)
        if self.lists:
            check_outputs(self.outputs, objective.input_files())
            reading = self.settings.reading(is_moses_command=True)
            references = read_references(self.references, reading) if self.references else None
            scorer = Scorer(objective.metric(), references, workers, self.settings.encoding)
            provenance = [Provenance.of(member, references) for member in objective.members]
            if self.earlier:
                stored.check_fits(provenance)
            sources.append(scorer.rows_of(scorer.read_lists(self.lists)))
        rows = log.tracked(chain(*sources), "Extracting", "hypotheses", size=len)
        pool = Pool.gather(rows, keep_duplicates=self.keep_duplicates)
        write_pool(pool, objective, provenance, self.outputs, workers, self.binary)
        return objective, pool
