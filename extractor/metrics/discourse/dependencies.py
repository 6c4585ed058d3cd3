"""Metrics over dependency parses: head-word chains (Liu and Gildea 2005) and overlap (Giménez and Màrquez 2007)."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.metrics.discourse.analyses import Analyser
from extractor.metrics.discourse.comparing import best_scores, check_english
from extractor.metrics.discourse.syntax import Syntax, pipeline_version
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import LANGUAGE
from extractor.text.segments import Segments
from extractor.text.style import TextStyle

LONGEST_CHAIN = 4
Bags = Sequence[Counter[Hashable]]


class DependencyMetric(Ratio):
    """Averages the segments' scores, each against its best reference."""

    settings = {"lang": LANGUAGE}

    def __init__(self, style: TextStyle | None = None, lang: str = "en") -> None:
        super().__init__(style)
        check_english(lang)

    def bags_of(self, syntax: Syntax) -> Bags:
        """Returns the bags of items by which a parse is compared."""
        raise NotImplementedError

    def compare(self, ours: Bags, theirs: Bags) -> list[float]:
        """Returns the score of a hypothesis' bags against a reference's."""
        raise NotImplementedError

    def contents(self) -> str:
        return pipeline_version()

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        assert references
        assert self.style
        self.contents()  # names what is lacking before any list is read
        analyser = Analyser()

        def bags(places: Mapping[str, tuple[str, int]]) -> dict[str, Bags]:
            return {text: self.bags_of(analysis.syntax) for text, analysis in analyser.analyse(places).items()}

        return best_scores(references.styled(self.style), bags, self.compare)


class CategoryChains(DependencyMetric):
    """Averages the precision of the chains from a word up through its heads, over the lengths that occur: DP-HWC-C."""

    def labels_of(self, syntax: Syntax) -> Sequence[str]:
        """Returns the label that each word has in a chain."""
        return syntax.tags

    def bags_of(self, syntax: Syntax) -> Bags:
        labels = self.labels_of(syntax)
        bags: list[Counter[Hashable]] = [Counter() for _ in range(LONGEST_CHAIN)]  # one for each length
        for lineage in syntax.paths_to_root:
            chain = tuple(labels[word] for word in lineage[:LONGEST_CHAIN])
            for length in range(1, len(chain) + 1):
                bags[length - 1][chain[:length]] += 1
        return bags

    def compare(self, ours: Bags, theirs: Bags) -> list[float]:
        precisions = []
        for bag, other in zip(ours, theirs, strict=True):
            if bag:
                shared = (bag & other).total()
                precisions.append(shared / bag.total())
        return [sum(precisions) / max(len(precisions), 1)]


class RelationChains(CategoryChains):
    """Compares head-word chains of dependency relations: DP-HWC-R."""

    def labels_of(self, syntax: Syntax) -> Sequence[str]:
        return syntax.relations


class RelationOverlap(DependencyMetric):
    """Divides the words that both sides have at or below each kind of relation by those that either has: DP-OR."""

    def bags_of(self, syntax: Syntax) -> Bags:
        pairs = zip(map(str.lower, syntax.words), syntax.paths_to_root, strict=True)
        return [Counter((kind, word) for word, lineage in pairs for kind in {syntax.relations[at] for at in lineage})]

    def compare(self, ours: Bags, theirs: Bags) -> list[float]:
        shared = (ours[0] & theirs[0]).total()
        union = ours[0].total() + theirs[0].total() - shared
        return [shared / max(union, 1)]
