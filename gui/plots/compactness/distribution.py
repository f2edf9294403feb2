"""The plot of one finding: each diagnosis along its axis, or the diagnoses within each of its categories."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from engine.arrays import largest
from engine.compactness.profile import Profile
from engine.compactness.wording import condition
from engine.table import Spec
from engine.words import counted, percent
from gui.plots import Plot
from gui.plots.labels import LINE, Caption, Entry, class_colour, finish_rows, set_key
from gui.theme import tint

MOST_CATEGORIES = 30
MOST_LABELLED_BARS = 10


def draw_profile(plot: Plot, profile: Profile) -> None:
    """Sets the plot's height."""
    (_draw_categories if profile.ranked.finding.is_nominal else _draw_axis)(plot, profile)
    plot.shown_column, plot.subject = profile.ranked.finding.name, ("profile", profile)


def _draw_axis(plot: Plot, profile: Profile) -> None:
    finding, axis, colours = profile.ranked.finding, profile.axis, plot.colours
    remarks = ["log scale"] * axis.logarithmic + ["extremes in the end bars"] * axis.clipped
    plot.reset("; ".join([Spec(finding.name, unit=finding.unit).title, *remarks]))
    sizes = profile.bars.sum(axis=1)
    shares = profile.bars / np.maximum(sizes, 1)[:, None]
    labelled = axis.bars <= MOST_LABELLED_BARS
    room = max(32, 200 // len(sizes))
    captions, floor, bands = [], 0.0, []
    for number in _featured_first(profile):
        name = profile.classes[number]
        colour, top = class_colour(plot, number), floor + LINE + 2
        captions.append(Caption(top - LINE / 2, name, colour, counted(int(sizes[number]), "case"), bold=True))
        floor = top + room + 2
        bands += [top, floor]
        heights = shares[number] / shares.max() * room
        brush, left = tint(colour, 0.45 if labelled else 0.85), np.arange(axis.bars)
        plot.addItem(pg.BarGraphItem(x0=left + 0.06, width=0.88, y1=floor, height=heights, brush=brush, pen=None))
        plot.addItem(pg.PlotCurveItem([0, axis.bars], [floor, floor], pen=colours.border))
        for bar in np.flatnonzero(shares[number]).tolist() if labelled else ():
            middle = floor - LINE / 2 - (heights[bar] if heights[bar] < LINE - 2 else 0)  # above a low bar
            captions.append(Caption(middle, percent(shares[number, bar]), colours.text, span=(bar, bar + 1)))
    dashes = pg.mkPen(colours.text, width=1.5, style=Qt.PenStyle.DashLine)
    plot.addItem(pg.PlotCurveItem([profile.border] * len(bands), bands, connect="pairs", pen=dashes))
    key = [Entry(f"Best cut: {condition(finding, profile.rule)}", colours.text, "|")]
    every = -(-len(axis.ticks) // 16)
    plot.plotItem.getAxis("bottom").setTicks([list(axis.ticks[::every])])
    set_key(plot, key)
    finish_rows(plot, captions, axis.bars, floor + 5)


def _draw_categories(plot: Plot, profile: Profile) -> None:
    finding, sizes = profile.ranked.finding, profile.bars.sum(axis=0)
    shown = np.sort(largest(sizes, MOST_CATEGORIES))
    of_many = f" (the {MOST_CATEGORIES} commonest categories)" if len(shown) < len(sizes) else ""
    plot.reset(f"Diagnoses of the patients in each category{of_many}")
    pitch = 2 * LINE + 10
    tops = np.arange(len(shown)) * pitch + LINE + 2
    shares, reached = profile.bars[:, shown] / sizes[shown], np.zeros(len(shown))
    captions = [
        Caption(
            top - LINE / 2,
            f"{finding.name} is {profile.axis.ticks[part][1]}",
            plot.colours.text,
            counted(int(sizes[part]), "case"),
        )
        for top, part in zip(tops, shown, strict=True)
    ]
    order = _featured_first(profile)
    for number in order:
        share, brush = shares[number], class_colour(plot, number)
        plot.addItem(
            pg.BarGraphItem(x0=reached, width=share, y0=tops, height=LINE + 2, brush=brush, pen=plot.colours.surface)
        )
        captions += [
            Caption(top + LINE / 2 + 1, f"{width:.0%}", plot.colours.surface, bold=True, span=(left, left + width))
            for top, left, width in zip(tops, reached, share, strict=True)
            if width >= 0.09
        ]
        reached = reached + share
    plot.plotItem.getAxis("bottom").setTicks([[(share, f"{share:.0%}") for share in (0.25, 0.5, 0.75)]])
    set_key(plot, [Entry(profile.classes[number], class_colour(plot, number)) for number in order])
    finish_rows(plot, captions, 1, pitch * len(shown))


def _featured_first(profile: Profile) -> list[int]:
    return sorted(range(len(profile.classes)), key=lambda label: label != profile.rule.label)
