"""From files of statistics to their pool and objective. What the user leaves unsaid comes from the files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from extractor.errors import InputError
from extractor.io.log import SILENT, Log
from extractor.moses.merge_init import MERGE_INIT, is_merge, parse_sctype, read_merge_init
from extractor.moses.pool_files import MERGE, FilePair, pair_up
from extractor.moses.provenance import Provenance, portable
from extractor.objective.objective import Member, Objective
from extractor.objective.resolve import STORED_STATISTICS, Rules, resolve_objective
from extractor.objective.words import MetricList, Settings
from extractor.parallel.threads import Workers
from extractor.pool import Pool, Rows

Paths = Sequence[str] | None  # None for the default
Groups = Sequence[Sequence[FilePair]]


class Origin(NamedTuple):
    """Holds a score file's path, and how one member's statistics in it were made."""

    path: str
    provenance: Provenance


Origins = Sequence[Origin]  # of one member, from each score file that has a provenance


@dataclass(frozen=True)
class StoredStatistics:
    """Holds files that were opened and found to agree, but whose rows are not yet read.

    Attributes:
        groups: One list of pairs that hold all members side by side; or with `by_member`, a list for each member.
        origins: Each member's origins.
    """

    objective: Objective
    groups: Groups
    by_member: bool
    settings: Settings
    origins: Sequence[Origins]

    def paths(self) -> list[str]:
        """Returns the paths of all the files."""
        return [file.path for pairs in self.groups for pair in pairs for file in (pair.features, pair.scores)]

    def provenance(self) -> list[Provenance]:
        """Returns the provenance of a file that holds these rows alone. It is empty unless every member's is known."""
        if not all(self.origins):
            return []
        pairs = zip(self.objective.members, self.origins, strict=True)
        return [Provenance(portable(member), origins[0].provenance.checksums) for member, origins in pairs]

    def check_fits(self, new: Sequence[Provenance]) -> None:
        """Refuses to add rows that are made in another way."""
        for provenance, origins in zip(new, self.origins, strict=True):
            if not origins:
                continue
            first = origins[0]
            if difference := provenance.difference(first.provenance, dict(provenance.member.settings)):
                raise InputError(f"its {provenance.member.label} was extracted with {difference}", first.path)

    def rows(self, group: int = 0) -> Iterator[Rows]:
        """Reads the rows of one group of files."""
        objective = Objective.side_by_side([self.objective.members[group]]) if self.by_member else self.objective
        return (rows for pair in self.groups[group] for rows in pair.rows(objective, self.settings))

    def pool(self, log: Log = SILENT) -> Pool:
        """Reads all the files into one pool."""
        groups = [log.tracked(self.rows(at), "Loading", "hypotheses", size=len) for at in range(len(self.groups))]
        return Pool.join(groups) if self.by_member else Pool.gather(groups[0])


def _opened(groups: Groups, by_member: bool, metrics: MetricList, settings: Settings, rules: Rules) -> StoredStatistics:
    origins: list[Origins] = []
    labels_by_group = [(label,) for label in metrics.labels] if by_member else [metrics.labels]
    for labels, pairs in zip(labels_by_group, groups, strict=True):
        by_file = [pair.provenance_of(labels) for pair in pairs]
        for of_member in zip(*by_file, strict=True):
            recorded = zip(pairs, of_member, strict=True)
            origins.append([Origin(pair.scores.path, provenance) for pair, provenance in recorded if provenance])
    stored = [of_files[0].provenance.member if of_files else None for of_files in origins]
    objective = resolve_objective(metrics, settings, rules, stored)
    for member, of_files in zip(objective.members, origins, strict=True):
        _check_agreement(member, of_files, settings)
    return StoredStatistics(objective, groups, by_member, settings, origins)


def _check_agreement(member: Member, origins: Origins, settings: Settings) -> None:
    if not origins:
        return
    (first_path, first), *others = origins
    given_anew = [key for key, _ in member.settings if settings.reaching(member.label, key)]
    for path, other in others:
        if difference := first.difference(other, given_anew):
            raise InputError(f"its {member.label} was extracted with {difference} as in {first_path}", path)
    if conflict := first.conflict(member):
        cause = f"its {member.label} was extracted with {conflict}; extract it again to change that"
        raise InputError(cause, first_path)


def open_pairs(pairs: Sequence[FilePair], sctype: str | None, settings: Settings, rules: Rules) -> StoredStatistics:
    """Opens files that hold all members side by side. Without `sctype`, their headers name the metrics."""
    if sctype is None and pairs[0].is_pasted:
        sctype = MERGE
    metrics = pairs[0].metrics() if sctype is None else parse_sctype(sctype)
    for pair in pairs:
        if pair.is_pasted and not is_merge(sctype):
            cause = "its type is MERGE, so only merge.init can name its columns; pass --sctype MERGE"
            raise InputError(cause, pair.scores.path, 1)
        if sctype is None and pair.metrics() != metrics:
            first = pairs[0].scores
            cause = f"is for {pair.scores.title}, but {first.path} is for {first.title}; choose with --sctype"
            raise InputError(cause, pair.scores.path, 1)
    return _opened([pairs], False, metrics, settings, rules)


def open_for_tuning(
    feature_paths: Paths, score_paths: Paths, sctype: str | None, settings: Settings, workers: Workers, log: Log
) -> StoredStatistics:
    """Opens the stored statistics.

    With MERGE, the files are those in merge.init, unless the user gave score files that hold every member.
    """
    feature_paths = ["features.data"] if feature_paths is None else feature_paths
    paths = pair_up(feature_paths, ["statscore.data"] if score_paths is None else score_paths)
    if not paths:
        raise InputError("-F and -S name no files")
    if not is_merge(sctype) or score_paths is not None:
        pairs = [FilePair(*both, workers) for both in paths]
        if not is_merge(sctype) or pairs[0].is_pasted or pairs[0].metrics().positions_of(parse_sctype(MERGE).labels):
            return open_pairs(pairs, sctype, settings, STORED_STATISTICS)
        log.say(f"Reading the files that merge.init names, as {paths[0][1]} lacks a member")
    merge_init = read_merge_init()
    if [] in merge_init.files:
        label = merge_init.metrics.labels[merge_init.files.index([])]
        raise InputError(f"names no files for {label}; add them, or pass -F and -S", MERGE_INIT)
    groups = [[FilePair(*both, workers, either_order=True) for both in of_member] for of_member in merge_init.files]
    return _opened(groups, True, merge_init.metrics, settings, STORED_STATISTICS)
