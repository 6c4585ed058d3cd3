"""DiscoTK-light (Joty, Guzmán, Màrquez and Nakov 2014): five kernels over the two sides' discourse trees."""

from collections.abc import Callable, Mapping
from functools import cached_property

from extractor.arrays import Floats
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.metrics.discourse.analyses import Analyser
from extractor.metrics.discourse.comparing import best_scores, check_english
from extractor.metrics.discourse.representations import REPRESENTATIONS
from extractor.metrics.discourse.tree_kernel import Fragments
from extractor.metrics.discourse.trees import ROOT, Tree, letters_of, read_trees
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import LANGUAGE, Setting
from extractor.text.segments import Segments
from extractor.text.style import TextStyle

DECAY = 0.05  # chosen on WMT10. From 0.2 up, the fragments of one long unit drown all else


class DiscoTk(Ratio):
    """Compares discourse trees by five tree kernels (Joty, Guzmán, Màrquez and Nakov 2014)."""

    settings = {
        "lang": LANGUAGE,
        "parser": Setting.resource_file("the discourse parser that it was trained with"),
        "trees": Setting.resource_file("all hypotheses' and references' trees, from the parser it was trained with"),
    }
    parts = tuple(REPRESENTATIONS)

    def __init__(self, style: TextStyle, lang: str, parser: str, trees: str) -> None:
        super().__init__(style)
        if not trees:
            check_english(lang)
        self._analyser = Analyser(parser)
        self._trees_path = trees

    def files(self) -> tuple[str, ...]:
        return (self._trees_path or self._analyser.parser_path,)

    def contents(self) -> str:
        return "given trees" if self._trees_path else self._analyser.contents

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        assert references
        assert self.style
        self.contents()  # names what is lacking before any list is read
        return best_scores(references.styled(self.style), self._fragments, _similarities)

    def _fragments(self, places: Mapping[str, tuple[str, int]]) -> dict[str, list[Fragments]]:
        if self._trees_path:
            trees = {text: self._given_tree(text, *place) for text, place in places.items()}
        else:
            trees = {text: analysis.tree for text, analysis in self._analyser.analyse(places).items()}
        fragments = {}
        for text, tree in trees.items():
            fragments[text] = [Fragments(view(tree), DECAY) for view in REPRESENTATIONS.values()]
        return fragments

    def _given_tree(self, text: str, path: str, line: int) -> Tree:
        if tree := self._given.get(letters_of(text)):
            return tree
        if letters_of(text):
            raise InputError(f"{self._trees_path} has no tree with this text", path, line)
        return Tree(ROOT, words=tuple(text.split()))

    @cached_property
    def _given(self) -> dict[str, Tree]:
        return {tree.letters(): tree for tree in read_trees(self._trees_path)}


def _similarities(ours: list[Fragments], theirs: list[Fragments]) -> list[float]:
    return list(map(Fragments.similarity, ours, theirs))
