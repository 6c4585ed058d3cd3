"""BERTScore (Zhang, Kishore, Wu, Weinberger and Artzi 2020): each token counts as much as it is like its best match."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache

import numpy as np

from extractor.arrays import Doubles, Floats, Ids
from extractor.errors import InputError
from extractor.io.result_cache import cached
from extractor.io.values import parse_integer
from extractor.metrics.bert.checkpoint import ENGLISH, ENGLISH_DIGEST, MULTILINGUAL, Checkpoint, find_checkpoint
from extractor.metrics.bert.encoder import Encoder
from extractor.metrics.bert.network import Architecture
from extractor.metrics.ratio import Ratio
from extractor.metrics.setting import ANY_LANGUAGE, Setting
from extractor.text.languages import is_plainly_not_english
from extractor.text.references import References
from extractor.text.segments import Segments
from extractor.text.style import TextStyle

DEFAULT_DEPTH = 0.75  # the share of an encoder's layers; the last ones serve its training's task
MAX_CHARACTERS = 100_000  # in a segment; matching takes the product of two segments' lengths
TOKENS_AT_ONCE, ROWS_AT_ONCE = 1 << 15, 512
NOTHING = (0.0, 0.0, 0.0)  # the parts, if either text is empty


class BertScore(Ratio):
    """The mean over the segments. With several references, each part is that of the reference that is best for it."""

    settings = {
        "lang": ANY_LANGUAGE,
        "encoder": Setting(str, "", is_path=True, may_be_name=True, of_corpus=True),
        "layer": Setting(lambda text: parse_integer(text, 1), ""),
        "quantize": Setting.choice("true", "false"),
        "idf": Setting.choice("false", "true"),
        "part": Setting.choice("f1", "precision", "recall", only_formula=True),
    }
    parts = ("precision", "recall", "f1")

    def __init__(
        self, style: TextStyle, lang: str, encoder: str, layer: int | str, quantize: str, idf: str, part: str
    ) -> None:
        super().__init__(style, part)
        self._name, self._language = encoder or (ENGLISH if lang == "en" else MULTILINGUAL), lang
        self._given_layer, self._number_type, self._has_idf = (
            layer,
            "int8" if quantize == "true" else "float32",
            idf == "true",
        )

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return find_checkpoint(self._name)

    @cached_property
    def _layer(self) -> int:
        layers = Architecture.read(self._checkpoint.config).layers
        if int(self._given_layer or 0) > layers:
            raise InputError(f"{self._name} has only {layers} layers", f"the setting layer:{self._given_layer}")
        return int(self._given_layer or math.ceil(DEFAULT_DEPTH * layers))

    def files(self) -> tuple[str, ...]:
        return self._checkpoint

    def contents(self) -> str:
        return f"layer {self._layer} of the encoder whose digest is {self._checkpoint.digest}"

    def digests(self) -> dict[str, str]:
        return {"encoder_digest": self._checkpoint.digest}

    def _check_language(self, lines: Sequence[str], path: str) -> None:
        """English is only a default, and its encoder finds any two words of an unknown script alike."""
        if (
            self._language == "en"
            and is_plainly_not_english(lines)
            and (self._name == ENGLISH or self._checkpoint.digest == ENGLISH_DIGEST)
        ):
            raise InputError(
                "this text is not English, as the encoder is; name its language, as in the setting lang:de", path
            )

    def prepare(self, references: References | None) -> Callable[[Segments], Floats]:
        assert references
        assert self.style
        styled = references.styled(self.style)
        by_file = [_lines(file, styled.reference_style) for file in styled.files]
        texts_of = [list(filter(None, texts)) for texts in zip(*by_file, strict=True)]
        self._check_language(by_file[0], styled.files[0].path)
        encoder = _encoder(self._checkpoint, self._checkpoint.digest, self._layer, self._number_type)
        weights_of = _idf(encoder, [text for texts in texts_of for text in texts]) if self._has_idf else _alike
        producer = f"BERTSCORE, {self.contents()}, {self._number_type}"

        def statistics(hypotheses: Segments) -> Floats:
            rows, tokens = (
                zip(_lines(hypotheses, styled.style), hypotheses.sentence_ids.tolist(), strict=True),
                cache(encoder.tokens),
            )
            pairs = [[(line, reference) for reference in texts_of[sentence]] for line, sentence in rows]
            distinct = {"\n".join(pair): (tokens(pair[0]), tokens(pair[1])) for own in pairs for pair in own}
            matches = cached(producer, distinct, lambda new: _best_matches(encoder, [distinct[key] for key in new]))
            scores = {
                key: _scores(np.frombuffer(matches[key], np.float32), *map(weights_of, pair))
                for key, pair in distinct.items()
            }
            best = [np.max([scores["\n".join(pair)] for pair in own] or [NOTHING], axis=0) for own in pairs]
            return self.rows_for_mean(np.reshape(best, (-1, len(self.parts))))

        return statistics


@lru_cache(2)
def _encoder(checkpoint: Checkpoint, _digest: str, layer: int, number_type: str) -> Encoder:
    """Members, sets and calls of the API share one."""
    return Encoder(checkpoint, layer, number_type)


def _lines(segments: Segments, style: TextStyle) -> list[str]:
    lines = [" ".join(line.split()) for line in segments.styled(style)[0].decode(errors="replace").split("\n")[:-1]]
    for row, line in enumerate(lines):
        if len(line) > MAX_CHARACTERS:
            raise segments.refusal(
                row, f"the segment has {len(line):,} characters, and this metric's limit is {MAX_CHARACTERS:,}"
            )
    return lines


def _alike(tokens: Ids) -> Doubles:
    return np.ones(len(tokens))


def _idf(encoder: Encoder, references: Sequence[str]) -> Callable[[Ids], Doubles]:
    holders = Counter(token for text in references for token in set(encoder.tokens(text).tolist()))
    return lambda tokens: np.log((len(references) + 1) / (np.array([holders[token] for token in tokens.tolist()]) + 1))


def _best_matches(encoder: Encoder, pairs: Sequence[tuple[Ids, Ids]]) -> Iterator[bytes]:
    """For each pair, the cosine of each token with its best match: the hypothesis' tokens, and then the reference's."""
    ends = np.cumsum([len(hypothesis) + len(reference) for hypothesis, reference in pairs]) // TOKENS_AT_ONCE
    for group in np.split(np.arange(len(pairs)), 1 + np.flatnonzero(np.diff(ends))):
        vectors = encoder.vectors(tokens for at in group.tolist() for tokens in pairs[at])
        for ours, theirs in zip(vectors[::2], vectors[1::2], strict=True):
            of_ours, of_theirs = [], np.full(len(theirs), -1, np.float32)
            for start in range(0, len(ours), ROWS_AT_ONCE):
                cosines = ours[start : start + ROWS_AT_ONCE] @ theirs.T
                of_ours.append(cosines.max(axis=1))
                np.maximum(of_theirs, cosines.max(axis=0), out=of_theirs)
            yield (
                np.concatenate(of_ours)[:-2].tobytes() + of_theirs[:-2].tobytes()
            )  # special tokens only serve as matches


def _scores(matches: Floats, of_hypothesis: Doubles, of_reference: Doubles) -> tuple[float, float, float]:
    """From the tokens' weights. Where idf gives all of a text's tokens 0, they count alike."""
    if not (len(of_hypothesis) and len(of_reference)):
        return NOTHING
    precision = _mean(matches[: len(of_hypothesis)], of_hypothesis)
    recall = _mean(matches[len(of_hypothesis) :], of_reference)
    return precision, recall, 2 * precision * recall / (precision + recall) if precision * recall > 0 else 0


def _mean(values: Floats, weights: Doubles) -> float:
    total = weights.sum()
    return float((values * weights).sum() / total if total else values.mean())
