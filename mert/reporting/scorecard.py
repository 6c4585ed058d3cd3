"""What `multimert score` does: each output's figures, as people quote them, and how they were made."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from extractor.metrics.edit.wer import Wer
from extractor.objective.words import Settings
from extractor.parallel.threads import Workers
from extractor.scoring import Scorer, style_check_of
from extractor.text.references import References
from extractor.text.segments import Segments
from mert.reporting.figures import Figures
from mert.reporting.significance import estimate
from mert.reporting.tables import as_text

Score = dict[str, Any]  # as `--json` prints it
KINDS_OF_EDIT = ("substitutions", "deletions", "insertions")


class Scorecard:
    def __init__(self, figures: Figures, settings: Settings, references: References, workers: Workers) -> None:
        self._figures, self._references, self._workers = figures, references, workers
        self._scorer = Scorer(figures.metric, references, workers, settings.encoding)
        self._style_check = style_check_of(figures.objective, settings, references)
        metrics = enumerate(figures.metric.members)
        self._counters = {
            column: metric.prepare_counts(references) for column, metric in metrics if isinstance(metric, Wer)
        }

    def scores(self, paths: Sequence[str], with_segments: bool, interval_seed: int | None) -> list[Score]:
        """Returns one for each output and metric. With a seed, each has its interval."""
        outputs = [list(self._scorer.read_translations(path)) for path in paths]
        scores = [score for batches in outputs for score in self._scores_of(batches, with_segments, interval_seed)]
        self._style_check.check_outputs(outputs, self._references.reading.log)
        return scores

    def _scores_of(
        self, batches: Sequence[Segments], with_segments: bool, interval_seed: int | None
    ) -> Iterator[Score]:
        figures, path = self._figures, batches[0].path
        statistics = self._scorer.by_sentence(batches).astype(np.float64)
        values, of_segments = figures.of(statistics.sum(axis=0)), figures.of(statistics, of_sentences=True)
        interval = None if interval_seed is None else estimate(statistics[None], figures.of, interval_seed)
        for column, member in enumerate(figures.objective.members):
            score: Score = {"file": path, "metric": member.label, "score": float(values[column])}
            score["signature"] = f"{member.signature()}|references:{self._references.count}"
            if interval:
                score["interval"] = [float(interval.low[column]), float(interval.high[column])]
            shown = of_segments[:, column].tolist() if with_segments else []
            segments = [{"id": self._id(at), "score": own} for at, own in enumerate(shown)]
            if counter := self._counters.get(column):
                counts = np.concatenate(list(self._workers.map(counter, batches))).astype(np.int64)
                for counted, row in zip([score, *segments], chain([counts.sum(axis=0)], counts), strict=False):
                    counted.update(zip(KINDS_OF_EDIT, row.tolist(), strict=True))
            yield score | {"segments": segments} if with_segments else score

    def as_text(self, scores: Sequence[Score]) -> str:
        """A table of the segments, if there are any, then one of the files, then each metric's signature."""
        extras = [name for name in ("interval", *KINDS_OF_EDIT) if any(name in score for score in scores)]
        kinds = [name for name in extras if name in KINDS_OF_EDIT]
        files = [[own["file"], own["metric"], *self._cells(own["metric"], own, extras)] for own in scores]
        segments = [
            [score["file"], str(own["id"]), score["metric"], *self._cells(score["metric"], own, kinds)]
            for score in scores
            for own in score.get("segments", ())
        ]
        tables = [as_text([["file", "id", "metric", "score", *kinds], *segments], labels=3)] if segments else []
        tables.append(as_text([["file", "metric", "score", *extras], *files], labels=2))
        return "\n".join([*tables, *dict.fromkeys(score["signature"] for score in scores)])

    def _cells(self, label: str, score: Score, extras: Sequence[str]) -> list[str]:
        def shown(value: float) -> str:
            return self._figures.shown(self._figures.names.index(label), value)

        interval = f"[{','.join(map(shown, score.get('interval', ())))}]"
        return [
            shown(score["score"]),
            *(interval if name == "interval" else str(score.get(name, "")) for name in extras),
        ]

    def _id(self, sentence: int) -> str | int:
        keys = self._references.keys
        return keys.names[sentence] if keys.names else sentence
