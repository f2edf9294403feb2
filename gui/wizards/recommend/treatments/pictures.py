"""Estimates with their intervals, and the balance of the findings."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from engine.treatment import wording
from engine.treatment.balance import ALIKE, Balance
from engine.treatment.sample import TreatedSample
from gui.theme import colours
from gui.widgets.canvas import CENTRE, LEFT, Canvas, block, shrink_font, write

_NAMES, _FIGURES = 170, 170  # pixels
_MOST_FINDINGS = 10


def _dot(painter: QPainter, x: float, y: float, colour: str, is_hollow: bool = False) -> None:
    painter.setPen(QPen(QColor(colour), 1.5))
    painter.setBrush(QColor(colours().surface if is_hollow else colour))
    painter.drawEllipse(QPointF(x, y), 4.5, 4.5)


class ArmIntervals(Canvas):
    """A line for each treatment: its outcome, with the 95% interval. Risks start at 0."""

    def __init__(self, name: str) -> None:
        super().__init__(name, focusable=False)
        self._sample: TreatedSample | None = None
        self._ends = np.empty((0, 3))

    def show_means(self, sample: TreatedSample, ends: np.ndarray) -> None:
        self._sample, self._ends = sample, ends
        figures = (
            f"{name}: {wording.figure(sample, each, True)}" for name, each in zip(sample.names, ends, strict=True)
        )
        self.setAccessibleDescription("; ".join(figures))
        self.renew(len(ends) * (self.line + 6))

    def draw(self, painter: QPainter) -> None:
        if (sample := self._sample) is None:
            return
        known, height = self._ends[~np.isnan(self._ends)], self.line + 6
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        low, high = (
            (0, min(1.15 * high, 1)) if sample.is_risk else (low - 0.2 * (high - low), high + 0.2 * (high - low))
        )
        width = self.width() - _NAMES - _FIGURES - 12
        for arm, (name, ends) in enumerate(zip(sample.names, self._ends, strict=True)):
            top, colour = arm * height, colours().series[arm % len(colours().series)]
            write(painter, QRectF(0, top, _NAMES - 8, height), name, colours().text)
            if np.isnan(ends[0]):
                write(
                    painter, QRectF(_NAMES, top, width + _FIGURES, height), "too few like this patient", colours().muted
                )
                continue
            middle, start, end = _NAMES + width * (ends - low) / ((high - low) or 1)
            block(painter, QRectF(_NAMES, top + height / 2 - 1, width, 2), colours().hover)
            block(painter, QRectF(start, top + height / 2 - 2, end - start, 4), colour)
            _dot(painter, middle, top + height / 2, colour)
            area = QRectF(self.width() - _FIGURES, top, _FIGURES, height)
            write(painter, area, wording.figure(sample, ends, True), colours().text)


class BalanceChart(Canvas):
    """Love's plot, of the findings that differed most before or after weighting."""

    def __init__(self) -> None:
        super().__init__("How far the groups differ in each finding", focusable=False)
        self._shown: list[Balance] = []

    def show_balance(self, balance: Sequence[Balance]) -> None:
        self._shown = sorted(balance, key=lambda each: -max(each.before, each.after))[:_MOST_FINDINGS]
        self.setAccessibleDescription(
            "; ".join(f"{each.finding}: {each.before:.2f} before, {each.after:.2f} after" for each in self._shown)
        )
        self.renew((len(self._shown) + 1) * self.line if balance else 0)

    def draw(self, painter: QPainter) -> None:
        if not self._shown:
            return
        line, width, tones = self.line, self.width() - _NAMES - _FIGURES - 12, colours()
        most = 1.05 * max(self._shown[0].before, self._shown[0].after, 2 * ALIKE)
        bottom = len(self._shown) * line
        block(painter, QRectF(_NAMES, 0, width * ALIKE / most, bottom), tones.accent_tint)
        for place, each in enumerate(self._shown):
            y, before, after = (place + 0.5) * line, *(_NAMES + width * x / most for x in (each.before, each.after))
            write(painter, QRectF(0, place * line, _NAMES - 8, line), each.finding, tones.text)
            block(painter, QRectF(min(before, after), y - 0.5, abs(before - after), 1), tones.muted, 0)
            _dot(painter, before, y, tones.muted, is_hollow=True)
            _dot(painter, after, y, tones.accent)
        shrink_font(painter)
        left = self.width() - _FIGURES
        key = (("before weighting", tones.muted), ("after weighting", tones.accent))
        is_weighted = not all(np.isclose(each.before, each.after, atol=0.005) for each in self._shown)  # not in a trial
        for place, (words, colour) in enumerate(key if is_weighted else ()):
            _dot(painter, left + 6, (place + 0.5) * line, colour, is_hollow=not place)
            write(painter, QRectF(left + 18, place * line, _FIGURES - 18, line), words, tones.muted)
        write(painter, QRectF(_NAMES, bottom, 60, line), "alike", tones.muted, LEFT)
        write(painter, QRectF(_NAMES + 60, bottom, width - 60, line), "more different →", tones.muted, CENTRE)
