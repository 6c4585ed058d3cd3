"""A study's plots, as SVG. This needs matplotlib."""

import math
from collections.abc import Callable
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mert.reporting.figures import Figures
from mert.study.results import Results

# Users' names are text, not formulas; and the fixed salt makes equal results give equal files.
STYLE: Any = {"text.parse_math": False, "svg.hashsalt": "multimert"}
STYLE |= {"font.size": 9, "axes.grid": True, "grid.alpha": 0.25}
MARKERS = "os^DvP<>hX"
PANELS_PER_ROW = 3


def trade_off(results: Results) -> bytes:
    """Returns one metric against another on each set: every seed, and where the tuning set's front lands."""
    rising, falling = results.study.front.columns if results.study.front else (0, 1)

    def draw(axes: Axes, panel: int) -> None:
        of_set = results.sets[panel]
        for number, system in enumerate(results.systems):
            scores = of_set.scores(system)
            marker = MARKERS[number % len(MARKERS)]
            label = results.name_of(system)
            axes.scatter(scores[:, falling], scores[:, rising], 26, marker=marker, alpha=0.8, label=label)
        if results.front:
            front = np.array([of_set.points[point.name] for point in results.front])
            label = "the tuning set's front"
            axes.plot(front[:, falling], front[:, rising], ".-", color="0.35", linewidth=0.8, markersize=4, label=label)
        for wish in results.wishes:
            x, y = of_set.points[wish.name][[falling, rising]]
            axes.plot(x, y, "k*", markersize=12, fillstyle="none", label=wish.name)
        title = of_set.data.name + ("" if panel else " (tuning)")
        axes.set(title=title, xlabel=_axis_label(of_set.figures, falling), ylabel=_axis_label(of_set.figures, rising))

    return _svg(len(results.sets), draw)


def iterations(results: Results) -> bytes:
    """Returns each loop's decoder score on its objective's members, by iteration."""
    objectives = results.study.tuning.objectives
    figures = results.sets[0].figures
    members = list(dict.fromkeys(member for objective in objectives.values() for member in objective.members))

    def draw(axes: Axes, panel: int) -> None:
        for number, system in enumerate(results.systems):
            objective_name, _ = system
            of_objective = Figures(objectives[objective_name].members)
            if members[panel] not in of_objective.objective.members:
                continue
            column = of_objective.objective.members.index(members[panel])
            for position, run in enumerate(results.runs_of(system)):
                scores = of_objective.of(np.array(run.iterations))[:, column]
                label = results.name_of(system) if position == 0 else None
                axes.plot(range(1, len(scores) + 1), scores, ".-", color=f"C{number}", alpha=0.7, label=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="iteration", ylabel=_axis_label(figures, figures.objective.members.index(members[panel])))

    return _svg(len(members), draw)


def _axis_label(figures: Figures, column: int) -> str:
    return f"{figures.names[column]} ({'lower' if figures.lower_is_better[column] else 'higher'} is better)"


def _svg(panels: int, draw: Callable[[Axes, int], None]) -> bytes:
    columns = min(panels, PANELS_PER_ROW)
    rows = math.ceil(panels / PANELS_PER_ROW)
    with mpl.rc_context(STYLE):
        figure = Figure((max(3.6 * columns, 6), 3.3 * rows + 0.7), layout="constrained")
        legend: dict[str, Artist] = {}
        for panel in range(panels):
            axes = figure.add_subplot(rows, columns, panel + 1)
            draw(axes, panel)
            legend |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        handles = list(legend.values())
        labels = list(legend)
        figure.legend(handles, labels, loc="outside lower center", ncols=2 * columns - 1, frameon=False)
        svg = BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()
