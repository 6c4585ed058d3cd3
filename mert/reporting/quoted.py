"""The statistics behind the figures that people quote. All but M2SCORER's are those that tuning sums."""

from collections.abc import Sequence

import numpy as np

from extractor.arrays import Doubles
from extractor.metrics.merge import Merge
from extractor.objective.objective import Member, Objective
from extractor.objective.registry import metric_of
from extractor.scoring import Scorer
from extractor.text.lines import decoded_lines
from extractor.text.segments import Segments

M2SCORER = "M2SCORER"


def quoted_statistics(objective: Objective, scorer: Scorer, output: Sequence[Segments]) -> Doubles:
    """Returns an array (sentences, statistics) for an output whose batches are in the order of its sentences."""
    statistics = scorer.by_sentence(output).astype(np.float64)
    merge = scorer.metric  # its members may have more columns than the objective's
    assert isinstance(merge, Merge)
    for position, member in enumerate(objective.members):
        if metric_of(member.label) != M2SCORER:
            continue
        from extractor.metrics.edit.official_m2 import Counts, OfficialM2

        style = merge.members[position].style
        assert style
        assert scorer.references
        hypotheses = [line for batch in output for line in decoded_lines(batch.styled(style)[0])]
        columns = list(merge.columns_of(position))[: len(Counts._fields)]
        additive = list(map(Counts._make, statistics[:, columns].tolist()))
        official = OfficialM2.of(dict(member.settings))
        statistics[:, columns] = list(official.counts(scorer.references.corrections, hypotheses, additive))
    return statistics


def quoted_signature(member: Member) -> str:
    """Returns the signature of the member's quoted figure."""
    return member.signature() + ("|scorer:official" if metric_of(member.label) == M2SCORER else "")


def full_signatures(objective: Objective, reference_count: int) -> list[str]:
    """Returns each member's signature, with the number of references."""
    return [f"{quoted_signature(member)}|references:{reference_count}" for member in objective.members]
