"""A study's pictures: forest plots, survival curves with numbers at risk, and the tipping point."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from engine.modelling.analysis import Family
from engine.study.models import wording
from engine.study.models.result import ModelResult
from engine.study.models.sensitivity import Sensitivity
from engine.treatment import wording as treatment_wording
from engine.treatment.comparison import TreatmentComparison
from gui.plots import Plot
from gui.plots.labels import Caption, Captions, Entry, Key, class_colour, set_key
from gui.theme import tint

_ROW, _CURVE_HEIGHT, _LINE = 30, 230, 17  # pixels
_MOST_STEPS = 1500  # of a curve; more would not show
_MOST_ROWS = 60


def draw_forest(plot: Plot, result: ModelResult) -> None:
    is_ratio = result.family != Family.LINEAR
    plot.reset(f"{wording.MEASURES[result.family].capitalize()} (95% CI)")
    plot.subject = "forest", result
    series = {"Adjusted" if result.is_adjusted else "Estimate": result.adjusted}
    series |= {"Crude": result.crude} if result.is_adjusted else {}
    series |= {"Complete cases": result.complete} if result.sample.draws else {}
    steps = np.array([contrast.step for contrast in result.contrasts])
    spans = {name: np.array([own.estimate, own.low, own.high])[:, : len(steps)] * steps for name, own in series.items()}
    figures = [wording.estimate_text(result, result.adjusted, place) for place in range(len(steps))]
    _draw_intervals(plot, [contrast.label for contrast in result.contrasts], spans, figures, is_ratio)


def draw_differences(plot: Plot, result: TreatmentComparison) -> None:
    """Each treatment against the reference, overall and within groups."""
    sample, (labels, adjusted, crude) = result.sample, zip(*treatment_wording.plotted_differences(result), strict=True)
    treatment = sample.names[1] if len(sample.names) == 2 else "Treatment"
    plot.reset(f"{treatment} less {sample.names[0]}{', in 100 patients' * sample.is_risk} (95% CI)")
    scale, figures = 100 if sample.is_risk else 1, [treatment_wording.figure(sample, ends) for ends in adjusted]
    spans = {"Adjusted": scale * np.transpose(adjusted), "Crude": scale * np.transpose(crude)}
    _draw_intervals(plot, labels, spans, figures, is_ratio=False)


def _draw_intervals(
    plot: Plot, labels: Sequence[str], series: Mapping[str, np.ndarray], figures: Sequence[str], is_ratio: bool
) -> None:
    """Labels on the left, intervals in the middle, figures on the right. A series: (estimate, low, high) × rows."""
    colours, count = plot.colours, min(len(labels), _MOST_ROWS)
    lesser = {"Crude": (colours.muted, "o", -8), "Complete cases": (colours.gap, "d", 8)}
    looks = [lesser.get(name, (colours.accent, "s", 0)) for name in series]
    spans = np.array(list(series.values()))[..., :count]
    spans = np.clip(spans, -np.log(200), np.log(200)) if is_ratio else spans
    low, high = np.nanmin(spans, initial=0), np.nanmax(spans, initial=0)
    width, middles = (high - low) or 1, _ROW * (np.arange(count) + 0.5)
    plot.addItem(pg.InfiniteLine(0, pen=pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine)))
    for (colour, symbol, offset), span in zip(looks, spans, strict=True):
        shown = ~np.isnan(span[0])
        y, pen = middles[shown] + offset, pg.mkPen(colour, width=1 if offset else 2)
        plot.addItem(pg.PlotCurveItem(span[1:, shown].T.ravel(), y.repeat(2), connect="pairs", pen=pen))
        plot.addItem(
            pg.ScatterPlotItem(span[0, shown], y, symbol=symbol, size=6 if offset else 9, brush=colour, pen=None)
        )
    names = [label if len(label) <= 48 else f"{label:.47}…" for label in labels[:count]]
    captions = [Caption(y, name, colours.text, text) for y, name, text in zip(middles, names, figures, strict=False)]
    left = max(0.7, 0.024 * max(map(len, names), default=0))  # the names' room, in widths of the intervals
    plot.addItem(Captions(captions, colours.text), ignoreBounds=True)
    plot.getAxis("bottom").setTicks([_ticks(low, high, is_ratio)])
    set_key(plot, [Entry(name, colour, symbol) for name, (colour, symbol, _) in zip(series, looks, strict=True)])
    plot.plotItem.hideAxis("left")
    plot.plotItem.invertY(True)
    plot.setRange(xRange=(low - left * width, high + 0.55 * width), yRange=(0, count * _ROW), padding=0)
    plot.setFixedHeight(int(count * _ROW + 48 + Key.of(plot).maximumHeight()))


def draw_curves(plot: Plot, result: ModelResult) -> None:
    """y counts pixels downward, so that the numbers at risk can stand under the curves."""
    curves, colours = result.curves, plot.colours
    assert curves
    what = "Cumulative incidence" if curves.is_incidence else "Without the event"
    plot.reset(f"Follow-up ({curves.unit})" if curves.unit else curves.time_name, what)
    plot.shown_column, plot.shows_extremes = curves.by, False
    plot.subject = "curves", result
    end, ticks = max(curve.times[-1] for curve in curves.curves.values()) or 1, curves.ticks
    highest = max(curve.limits[1].max() for curve in curves.curves.values())
    top = next(top for top in (0.1, 0.25, 0.5, 1) if top >= highest or top == 1) if curves.is_incidence else 1
    test = f"Log-rank {wording.p_words(curves.test.p)}" if curves.test else ""
    captions, entries = [Caption(_CURVE_HEIGHT + _LINE, "Number at risk", colours.muted, test)], []
    for place, (label, curve) in enumerate(curves.curves.items()):
        colour, start = class_colour(plot, place), float(not curves.is_incidence)
        kept = np.unique(np.linspace(0, len(curve.times) - 1, _MOST_STEPS).astype(int))
        x = np.append(0, curve.times[kept]).repeat(2)[1:]
        share, low, high = (
            _CURVE_HEIGHT * (1 - np.append(start, own[kept]).repeat(2)[:-1] / top)
            for own in (curve.share, *curve.limits)
        )
        plot.addItem(_band(x, low, high, colour))
        plot.addItem(pg.PlotCurveItem(x, share, pen=pg.mkPen(colour, width=2)))
        y, half = _CURVE_HEIGHT + _LINE * (place + 2), 0.05 * end
        for tick, count in zip(ticks, curve.at_risk_at(ticks), strict=True):
            captions.append(Caption(y, f"{count:,.0f}", colour, span=(tick - half, tick + half)))
        entries.append(Entry(f"{curves.by}: {label}" if curves.by else label, colour))
    height = _CURVE_HEIGHT + _LINE * (len(entries) + 1.7)
    plot.addItem(pg.InfiniteLine(_CURVE_HEIGHT, 0, pg.mkPen(colours.border)))
    plot.addItem(Captions(captions, colours.text), ignoreBounds=True)
    plot.getAxis("left").setTicks([[(_CURVE_HEIGHT * (1 - part / 5), f"{top * part / 5:.0%}") for part in range(6)]])
    plot.getAxis("bottom").setTicks([[(tick, f"{tick:g}") for tick in ticks]])
    set_key(plot, entries)
    plot.plotItem.invertY(True)
    plot.setRange(xRange=(-0.04 * end, 1.04 * end), yRange=(-10, height), padding=0)
    plot.setFixedHeight(int(height + 58 + Key.of(plot).maximumHeight()))


def draw_tipping(plot: Plot, result: ModelResult, found: Sensitivity) -> None:
    colours, name = plot.colours, found.column.spec.title
    across = f"Share of imputed {name} changed to {found.ends[0]} (−) or {found.ends[1]} (+)" if found.ends else ""
    plot.reset(across or f"Added to the imputed {name}", wording.MEASURES[result.family].capitalize())
    plot.subject = "tipping", result
    shown = ~np.isnan(found.estimates[:, 0])
    x, (value, low, high) = found.shifts[shown], found.estimates[shown].T * result.contrasts[found.coefficient].step
    plot.addItem(_band(x, low, high, colours.filled))
    plot.addItem(pg.PlotCurveItem(x, value, pen=pg.mkPen(colours.filled, width=2)))
    plot.addItem(pg.InfiniteLine(0, 0, pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine)))
    for point in found.tipping_points:
        plot.addItem(pg.InfiniteLine(point, pen=pg.mkPen(colours.danger, width=2)))
    least, most = min(low.min(), 0), max(high.max(), 0)
    plot.getAxis("left").setTicks([_ticks(least, most, result.family != Family.LINEAR)])
    tipping = [Entry("Tipping point", colours.danger)] * bool(found.tipping_points)
    set_key(plot, [Entry(f"{result.contrasts[found.coefficient].label} (95% CI)", colours.filled), *tipping])
    plot.setRange(xRange=(x[0], x[-1]), yRange=(least, most), padding=0.06)
    plot.setFixedHeight(300)


def _band(x: np.ndarray, low: np.ndarray, high: np.ndarray, colour: str) -> pg.FillBetweenItem:
    return pg.FillBetweenItem(pg.PlotCurveItem(x, low), pg.PlotCurveItem(x, high), tint(colour, 0.14))


def _ticks(low: float, high: float, is_ratio: bool) -> list[tuple[float, str]]:
    """Round values, of a ratio on its logarithm."""
    width = (high - low) or 1
    if is_ratio and width > 1.5:
        ratios = np.outer(10.0 ** np.arange(-3, 3), (1, 2, 5) if width < 5 else (1,)).ravel()
        return [(np.log(ratio), f"{ratio:g}") for ratio in ratios if low <= np.log(ratio) <= high]
    start, end = (np.exp(low) - 1, np.exp(high) - 1) if is_ratio else (low, high)
    power = 10 ** np.floor(np.log10(((end - start) or 1) / 6))
    step = next(power * size for size in (1, 2, 5, 10) if (end - start) / (power * size) <= 6)
    values = step * np.arange(np.ceil(start / step), np.floor(end / step) + 1) + is_ratio
    return [(np.log(value) if is_ratio else value, f"{value:z.6g}") for value in values]
