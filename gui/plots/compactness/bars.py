"""The plots that are lists of bars: the ranking, the latent features, the informative set and the effect of filling."""

from collections.abc import Sequence
from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtGui import QColor

from engine.compactness import wording
from engine.compactness.cases import class_titles
from engine.compactness.comparison import FillEffect
from engine.compactness.latent import LatentSearch
from engine.compactness.ranking import Ranked
from engine.compactness.selection import InformativeSet
from engine.modelling.dataset import Dataset
from gui.plots import Plot
from gui.plots.labels import LINE, Caption, Entry, finish_rows, set_key
from gui.theme import tint

THIN, GAP = 7, 7
YOUDEN_AXIS = "Sensitivity + specificity − 100%"


class BarRow(NamedTuple):
    """Two lines of text above the bars, so that no mark crosses a word."""

    title: str
    remark: str
    line: str
    bars: list[tuple[float, str | QColor]]
    mark: float | None = None


def draw_ranking(plot: Plot, findings: Sequence[Ranked], cases: Dataset) -> int:
    """Each of these functions sets the plot's height, and returns that of one row in pixels."""
    colours, titles, rows = plot.colours, class_titles(cases), []
    key = [Entry("Beats chance", colours.accent), Entry("Does not", tint(colours.muted, 0.3))]
    for one in findings:
        line = f"“{titles[one.label]}”: {wording.of_rates(one.best.rule)}" if one.best else ""
        bars = [(one.youden, key[not one.informative].colour)]
        rows.append(BarRow(one.finding.name, one.verdict.label, line, bars, one.best.chance if one.best else None))
    pitch = _draw(plot, rows, YOUDEN_AXIS, [*key, Entry("Chance level", colours.text, "|")])
    plot.subject = "ranking", findings, cases
    return pitch


def draw_latent(plot: Plot, search: LatentSearch) -> int:
    colours, rows = plot.colours, []
    together, alone = colours.accent, tint(colours.muted, 0.4)
    for one in search.best:
        part, name = max(zip(one.parents_held_out, one.parents, strict=True))
        line = f"scores {one.held_out:.2f}, against {part:.2f} for {name} alone"
        rows.append(BarRow(one.name, one.verdict.label, line, [(one.held_out, together), (part, alone)], search.chance))
    key = [Entry("Together", together), Entry("The better part", alone), Entry("Chance level", colours.text, "|")]
    return _draw(plot, rows, "Score on patients set aside as a test; 1 is perfect", key, ".1f")


def draw_selection(plot: Plot, selection: InformativeSet, cases: Dataset) -> int:
    colours, of_all = plot.colours, selection.of_all
    rows = [
        BarRow(title, "", wording.of_accuracy(accuracy), [(accuracy.correct, colours.accent)], of_all.base_rate)
        for (title, _), accuracy in zip(wording.of_steps(selection.steps, cases), selection.accuracies, strict=True)
    ]
    grey = tint(colours.muted, 0.4)
    rows.append(
        BarRow(
            f"All {len(cases.varying)} findings",
            "",
            wording.of_accuracy(of_all),
            [(of_all.correct, grey)],
            of_all.base_rate,
        )
    )
    key = [Entry("The set so far", colours.accent), Entry("Naming the commonest diagnosis", colours.text, "|")]
    return _draw(plot, rows, "Right diagnoses among patients set aside as a test", key)


def draw_changes(plot: Plot, changes: Sequence[FillEffect]) -> int:
    observed, filled, rows = plot.colours.accent, plot.colours.filled, []
    for one in changes:
        was, now = one.observed, one.filled
        line = f"{was.verdict.label}; with fills, {'the same' if was.verdict == now.verdict else now.verdict.label}"
        rows.append(
            BarRow(was.finding.name, f"{one.fills:,} filled", line, [(was.youden, observed), (now.youden, filled)])
        )
    return _draw(plot, rows, YOUDEN_AXIS, [Entry("Recorded values", observed), Entry("Recorded and filled", filled)])


def _draw(plot: Plot, rows: Sequence[BarRow], axis: str, key: Sequence[Entry], ticks: str = ".0%") -> int:
    plot.reset(axis)
    pitch = 2 * LINE + THIN * len(rows[0].bars) + GAP
    captions, bars, mark_x, mark_y = [], [], [], []
    for number, row in enumerate(rows):
        top = number * pitch + 2 * LINE
        captions.append(Caption(top - 1.5 * LINE + 1, row.title, plot.colours.text, row.remark, bold=True))
        captions.append(Caption(top - LINE / 2 - 1, row.line, plot.colours.muted))
        bars += [(value, top + place * THIN, pg.mkBrush(colour)) for place, (value, colour) in enumerate(row.bars)]
        if row.mark is not None:
            mark_x += [row.mark] * 2
            mark_y += [top - 1, top + THIN * len(row.bars)]
    values, tops, brushes = map(list, zip(*bars, strict=True))
    plot.addItem(pg.BarGraphItem(x0=0, width=values, y0=tops, height=THIN - 1, brushes=brushes, pen=pg.mkPen(None)))
    plot.addItem(pg.PlotCurveItem(mark_x, mark_y, connect="pairs", pen=pg.mkPen(plot.colours.text, width=2)))
    plot.plotItem.getAxis("bottom").setTicks([[(share, format(share, ticks)) for share in (0.2, 0.4, 0.6, 0.8)]])
    set_key(plot, key)
    finish_rows(plot, captions, 1, pitch * len(rows) + 2)
    return pitch
