"""Whether the drawn values can be trusted: the chain's traces, and drawn beside recorded values."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from engine.imputation.account import Traces
from engine.imputation.description import describe
from engine.progress import Progress
from engine.study.draw_checks import DrawChecks, DrawnColumn, check_draws
from engine.table import Scale
from engine.words import fine_percent
from gui.dialogs.job_pages import JobPages
from gui.panels.gaps.overlay import OverlayPlot
from gui.panels.panel import Panel
from gui.plots import Plot
from gui.plots.labels import Entry, set_key
from gui.widgets import button, grow, holder, label, row, stack
from gui.widgets.details import FoldedDetails
from gui.widgets.tables import ResultTable, Styled
from gui.workspace import Workspace
from gui.workspace.draws import DrawCountBox

_WHAT = "For a study, each gap is filled many times over with values drawn from what is plausible."
_HEADINGS = ["Column", "Gaps", "Recorded", "Drawn", "Uncertainty\nfrom gaps", "Drawing"]


def draw_trace(plot: Plot, drawn: DrawnColumn, traces: Traces) -> None:
    is_share = drawn.column.spec.scale == Scale.NOMINAL
    plot.reset(
        "Round of drawing",
        "Drawn share, %" if is_share else "Drawn mean" if drawn.column.is_number else "Drawn mean rank",
    )
    plot.shown_column, plot.shows_extremes, colours = drawn.column.name, False, plot.colours
    set_key(plot, [] if drawn.trace is None else [Entry("Kept as a completed table", colours.filled, "o")])
    if drawn.trace is None:
        return
    heights = 100 * drawn.trace if is_share else drawn.trace + (not drawn.column.is_number)
    cycles, kept = np.arange(1, len(heights) + 1), slice(traces.burn_in - 1, None, traces.spacing)
    plot.addItem(pg.InfiniteLine(traces.burn_in, pen=pg.mkPen(colours.border, style=Qt.PenStyle.DashLine)))
    plot.addItem(pg.PlotCurveItem(cycles, heights, pen=pg.mkPen(colours.muted, width=1)))
    plot.addItem(pg.ScatterPlotItem(cycles[kept], heights[kept], size=6, brush=colours.filled, pen=None))
    plot.autoRange()


def _cells(drawn: DrawnColumn) -> list[str | Styled]:
    chain = "computed" if drawn.trace is None else "not settled" if drawn.is_unsettled else "settled"
    return [
        drawn.column.name,
        f"{drawn.gaps:,}",
        drawn.spell(drawn.recorded),
        Styled(drawn.spell(drawn.drawn), "filled", bold=drawn.differs, tip=drawn.comparison),
        Styled(fine_percent(drawn.from_gaps), tip="How much of the uncertainty of its mean is due to the gaps."),
        Styled(chain, "danger" if drawn.is_unsettled else "muted"),
    ]


class ImputationPage(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.checks: DrawChecks | None = None
        self._shown: int | None = None  # the column's id
        self.count = DrawCountBox(workspace.draws, self.outdate)
        self.verdict, self.advice, self.method = label(kind="title"), label(), label(kind="muted")
        self.comparison, self.course = label(), label()
        self.columns = ResultTable("Drawn columns")
        self.columns.row_chosen.connect(self._show_column)
        self.values, self.trace = OverlayPlot(workspace), Plot("Trace of the drawn values", workspace)
        self.values.setMinimumHeight(150)
        self.values.setMaximumHeight(self.trace.maximumHeight())
        plots = stack(self.comparison, grow(self.values), self.course, grow(self.trace))
        body = row(
            grow(stack(grow(self.columns), FoldedDetails("the method", self.method)), 6), grow(plots, 5), spacing=20
        )
        self.waiting = JobPages(self.jobs, holder(body))
        export = button("Export…", lambda: workspace.actions["imputation"].trigger())
        top = row(grow(self.verdict), label("Completed tables", wrap=False), self.count, export)
        self.setLayout(stack(top, self.advice, grow(self.waiting), margin=16))

    def refresh(self) -> None:
        drawn = self.workspace.draws.draws_job(self.workspace.draws.choice)

        def work(progress: Progress) -> DrawChecks:
            return check_draws(drawn(progress.part(0, 0.95)), progress.part(0.95, 1))

        self.checks = None
        self.verdict.clear()
        self.advice.clear()
        self.waiting.run("Drawing the completed tables", work, self._show)

    def forget(self) -> None:
        self.checks = self._shown = None

    def redraw(self) -> None:
        if self.checks and self.checks.columns:
            self._show_column(self.columns.current_row)

    def _show(self, checks: DrawChecks) -> None:
        self.checks = checks
        if not checks.columns:
            self.waiting.say("There is no gap to draw, so every analysis uses recorded values alone.")
            return
        self.verdict.setText(checks.verdict)
        self.advice.setText(f"{_WHAT} {checks.advice}")
        self.method.setText(" ".join(describe(checks.draws)))
        rows = list(map(_cells, checks.columns))
        if not checks.draws.traces.is_long_enough:
            rows = [[*cells[:-1], Styled("too short", "muted")] for cells in rows]
        place = next((place for place, each in enumerate(checks.columns) if each.column.id == self._shown), 0)
        self.columns.set_rows([_HEADINGS, *rows], place)
        self._show_column(place)

    def _show_column(self, place: int) -> None:
        if not self.checks:
            return
        drawn = self.checks.columns[place]
        self._shown = drawn.column.id
        self.comparison.setText(drawn.comparison)
        self.values.draw(drawn.overlay)
        self.course.setText(
            "This column is computed anew in each completed table."
            if drawn.trace is None
            else "After the dashed line, settled draws wobble around one level and do not wander."
        )
        draw_trace(self.trace, drawn, self.checks.draws.traces)
