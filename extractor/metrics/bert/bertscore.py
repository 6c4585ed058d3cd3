"""BERTScore (Zhang, Kishore, Wu, Weinberger and Artzi 2020): each token counts as much as it is like its best match."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain

import numpy as np

from extractor.arrays import Doubles, Floats, Ids
from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.io.result_cache import cached
from extractor.metrics.bert.checkpoint import ENGLISH, MULTILINGUAL, Checkpoint, find_checkpoint
from extractor.metrics.bert.encoder import Encoder
from extractor.metrics.bert.layers import AUTO, THREE_QUARTERS, choose_layer, parse_layer
from extractor.metrics.bert.network import Architecture
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import ANY_LANGUAGE, Setting
from extractor.text.languages import is_plainly_not_english
from extractor.text.lines import decoded_lines
from extractor.text.segments import Segments
from extractor.text.style import TextStyle

MAX_CHARACTERS = 100_000  # in a segment; matching takes the product of two segments' lengths
TOKENS_AT_ONCE = 1 << 15
ROWS_AT_ONCE = 512
NOTHING = (0.0, 0.0, 0.0)  # the parts, if either text is empty


class BertScore(Ratio):
    """Averages BERTScore over the segments. With several references, each part takes the one that is best for it."""

    settings = {
        "lang": ANY_LANGUAGE,
        "encoder": Setting(str, "", is_path=True, may_be_name=True, of_corpus=True),
        "layer": Setting(parse_layer, AUTO, former_default=THREE_QUARTERS),
        "quantize": Setting.choice("false", "true")._replace(former_default="true"),
        "idf": Setting.choice("false", "true"),
        "part": Setting.choice("f1", "precision", "recall", only_formula=True),
    }
    parts = ("precision", "recall", "f1")

    def __init__(
        self, style: TextStyle, lang: str, encoder: str, layer: int | str, quantize: str, idf: str, part: str
    ) -> None:
        super().__init__(style, part)
        self._language = lang or "en"
        self._name = encoder or (ENGLISH if self._language == "en" else MULTILINGUAL)
        self._assumes_english = not (lang or encoder)
        self._layer_setting = layer
        self._is_quantised = quantize == "true"
        self._has_idf = idf == "true"

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return find_checkpoint(self._name)

    @cached_property
    def _layer(self) -> int:
        return choose_layer(self._layer_setting, self._name, Architecture.read(self._checkpoint.config))

    def _encoder(self) -> Encoder:
        number_type = "int8" if self._is_quantised else "float32"
        return _shared_encoder(self._checkpoint, self._checkpoint.digest, self._layer, number_type)

    def files(self) -> tuple[str, ...]:
        return self._checkpoint

    def contents(self) -> str:
        return f"layer {self._layer} of the encoder whose digest is {self._checkpoint.digest}"

    def implied_settings(self) -> dict[str, str]:
        return {"lang": self._language}

    def resource_settings(self) -> dict[str, str]:
        settings = {"layer": str(self._layer), "encoder_digest": self._checkpoint.digest}
        if self._is_quantised:
            settings["backend"] = self._encoder().back_end
        return settings

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        assert references
        assert self.style
        styled = references.styled(self.style)
        by_file = [_lines(file, styled.reference_style) for file in styled.files]
        texts_of = [list(filter(None, texts)) for texts in zip(*by_file, strict=True)]
        # The English encoder finds any two words of an unknown script alike.
        if self._assumes_english and is_plainly_not_english(by_file[0]):
            cause = "this text is not English, as the default encoder is; name its language, as in the setting lang:de"
            raise InputError(cause, styled.files[0].path)
        encoder = self._encoder()
        weights_of = _idf(encoder, [text for texts in texts_of for text in texts]) if self._has_idf else _alike
        arithmetic = f"int8 by {encoder.back_end}" if self._is_quantised else "float32"
        producer = f"BERTSCORE, {self.contents()}, {arithmetic}"

        def statistics(hypotheses: Segments) -> Floats:
            rows = zip(_lines(hypotheses, styled.style), hypotheses.sentence_ids.tolist(), strict=True)
            # A pair's key is its hypothesis and its reference, with a line feed between them.
            keys_by_row = [[f"{line}\n{reference}" for reference in texts_of[sentence]] for line, sentence in rows]
            scores = _scores_of_pairs(chain.from_iterable(keys_by_row), encoder, weights_of, producer)
            best = []
            for keys in keys_by_row:
                by_reference = [scores[key] for key in keys] or [NOTHING]
                best.append(np.max(by_reference, axis=0))
            return self.rows_for_mean(np.reshape(best, (-1, len(self.parts))))

        return statistics


@lru_cache(2)
def _shared_encoder(checkpoint: Checkpoint, _digest: str, layer: int, number_type: str) -> Encoder:
    """Returns an encoder that members, sets and calls of the API share."""
    return Encoder(checkpoint, layer, number_type)


def _scores_of_pairs(
    keys: Iterable[str], encoder: Encoder, weights_of: Callable[[Ids], Doubles], producer: str
) -> dict[str, tuple[float, float, float]]:
    """Returns each distinct pair's precision, recall and F1. Only pairs that the cache lacks are encoded."""
    tokens_of = cache(encoder.tokens)
    pairs = {}
    for key in keys:
        hypothesis, reference = key.split("\n")
        pairs[key] = tokens_of(hypothesis), tokens_of(reference)

    def compute(new_keys: list[str]) -> Iterator[bytes]:
        return _best_matches(encoder, [pairs[key] for key in new_keys])

    matches = cached(producer, pairs, compute)
    scores = {}
    for key, (ours, theirs) in pairs.items():
        scores[key] = _scores(np.frombuffer(matches[key], np.float32), weights_of(ours), weights_of(theirs))
    return scores


def _lines(segments: Segments, style: TextStyle) -> list[str]:
    text, _ = segments.styled(style)
    lines = [" ".join(line.split()) for line in decoded_lines(text)]
    for row, line in enumerate(lines):
        if len(line) > MAX_CHARACTERS:
            cause = f"the segment has {len(line):,} characters, and this metric's limit is {MAX_CHARACTERS:,}"
            raise segments.refusal(row, cause)
    return lines


def _alike(tokens: Ids) -> Doubles:
    return np.ones(len(tokens))


def _idf(encoder: Encoder, references: Sequence[str]) -> Callable[[Ids], Doubles]:
    document_counts = Counter(token for text in references for token in set(encoder.tokens(text).tolist()))

    def weights_of(tokens: Ids) -> Doubles:
        counts = np.array([document_counts[token] for token in tokens.tolist()])
        weights: Doubles = np.log((len(references) + 1) / (counts + 1))
        return weights

    return weights_of


def _best_matches(encoder: Encoder, pairs: Sequence[tuple[Ids, Ids]]) -> Iterator[bytes]:
    """Yields, for each pair, each token's cosine with its best match: first the hypothesis', then the reference's."""
    sizes = [len(hypothesis) + len(reference) for hypothesis, reference in pairs]
    group_of_pair = np.cumsum(sizes) // TOKENS_AT_ONCE
    group_starts = 1 + np.flatnonzero(np.diff(group_of_pair))
    for group in np.split(np.arange(len(pairs)), group_starts):
        vectors = encoder.vectors(tokens for at in group.tolist() for tokens in pairs[at])
        for ours, theirs in zip(vectors[::2], vectors[1::2], strict=True):
            of_ours, of_theirs = [], np.full(len(theirs), -1, np.float32)
            for start in range(0, len(ours), ROWS_AT_ONCE):
                cosines = ours[start : start + ROWS_AT_ONCE] @ theirs.T
                of_ours.append(cosines.max(axis=1))
                np.maximum(of_theirs, cosines.max(axis=0), out=of_theirs)
            # The two special tokens at each end only serve as matches.
            yield np.concatenate(of_ours)[:-2].tobytes() + of_theirs[:-2].tobytes()


def _scores(matches: Floats, of_hypothesis: Doubles, of_reference: Doubles) -> tuple[float, float, float]:
    """Computes the scores from the tokens' weights. Where idf gives all of a text's tokens 0, they count alike."""
    if not (len(of_hypothesis) and len(of_reference)):
        return NOTHING
    precision = _mean(matches[: len(of_hypothesis)], of_hypothesis)
    recall = _mean(matches[len(of_hypothesis) :], of_reference)
    f1 = 0.0
    if precision * recall > 0:
        f1 = 2 * precision * recall / (precision + recall)
    return precision, recall, f1


def _mean(values: Floats, weights: Doubles) -> float:
    total = weights.sum()
    if not total:
        return float(values.mean())
    return float((values * weights).sum() / total)
