"""A points score as a card to print. The score was made only of what may leave."""

from datetime import date

from engine.diagnosis.model import CAUTION
from engine.diagnosis.points import wording
from engine.diagnosis.points.checking import CheckedScore
from engine.diagnosis.points.score import PointsScore
from engine.errors import LacunaError
from engine.modelling.performance import Risks
from engine.report.blocks import Block, TableBlock, Text
from engine.words import counted


def score_card(checked: CheckedScore, own: Risks, full: Risks) -> list[Block]:
    if not checked.is_printable:
        raise LacunaError(
            "The name of this diagnosis could identify somebody, so it cannot stand on a card. If five patients have "
            "it and it names nobody, tick it under File › Words that others may see."
        )
    chart = _chart(checked.score)
    return [
        Text(f"Points score for “{checked.name}”", "title"),
        Text(f"{date.today().isoformat()} · It names no patient. {CAUTION}", "small"),
        Text("1. Add up the points", "heading"),
        TableBlock(chart, len(chart[0]) - 1),
        Text(wording.UNKNOWNS, "warning"),
        Text("2. Read the risk", "heading"),
        TableBlock(wording.risk_rows(checked.score, 5), 10),
        Text("How well it does", "heading"),
        Text(wording.lead(checked, own, full)),
        TableBlock(wording.accuracy_rows(own, full)),
        TableBlock(wording.came_true_rows(checked.held_out)),
        Text(wording.basis(checked), "small"),
    ]


def _chart(score: PointsScore) -> list[list[str]]:
    """A row for each finding, with each answer under its points."""
    columns = sorted({points for item in score.items for _, points in item.lines()})
    rows = [["Finding", *(counted(points, "point") for points in columns), "Points"]]
    for item in score.items:
        cells = (", or ".join(answer for answer, own in item.lines() if own == points) for points in columns)
        rows.append([item.title, *cells, "______"])
    return rows
