"""A score in sentences and rows of text, the same in the window and on its card."""

import numpy as np

from engine.clinical.disclosure import FEWEST_PATIENTS
from engine.diagnosis.evaluation import stretches
from engine.diagnosis.evaluation_wording import Rows, figure, how_well
from engine.diagnosis.points.checking import CheckedScore
from engine.diagnosis.points.score import PointsScore
from engine.modelling.performance import Risks, Z
from engine.words import chance_percent, counted, listed

UNKNOWNS = (
    "An unknown finding, or an answer that is not listed, is not 0 points. Add up once with its fewest points and "
    "once with its most: the risk lies between the two."
)
_RISK_GROUPS = (0.1, 0.3, 0.6, 0.9)
_CRITICAL = 3.0  # standard errors, as the folds of a cross-validation are not independent
_AS_GOOD = 0.025  # of the AUC


def is_useful(checked: CheckedScore) -> bool:
    auc = checked.held_out.auc
    error = np.nan_to_num(auc.value - auc.low) / Z
    return bool(checked.score.items and checked.score.slope and auc.value - _CRITICAL * error > 0.5)


def lead(checked: CheckedScore, own: Risks, full: Risks) -> str:
    if not is_useful(checked):
        return f"No points score tells “{checked.name}” from the rest better than chance in this table."
    gap = full.auc.value - own.auc.value
    how = "as well as" if gap < 0.005 else "nearly as well as" if gap <= _AS_GOOD else "less well than"
    return (
        f"A score of {counted(len(checked.score.items), 'finding')} tells “{checked.name}” from the rest "
        f"{how_well(own)} in patients that it had not seen. It does {how} Lacuna with all findings."
    )


def basis(checked: CheckedScore) -> str:
    ill, patients = checked.held_out.patients[0], len(np.unique(checked.data.groups))
    withheld = f" Not offered to it, for privacy: {counted(checked.withheld, 'finding')}." * bool(checked.withheld)
    return (
        f"Made from {counted(patients, 'patient')}, {ill:,} with “{checked.name}”. Its risks hold where the diagnosis "
        f"is as common. For the check, findings, cuts and points were chosen anew without each fifth of the patients."
        f"{withheld}"
    )


def point_rows(score: PointsScore) -> Rows:
    rows = [
        ["" if at else item.title, answer, str(points)]
        for item in score.items
        for at, (answer, points) in enumerate(item.lines())
    ]
    return [["Finding", "Answer", "Points"], *rows]


def risk_rows(score: PointsScore, across: int) -> Rows:
    """In so many columns of totals. Totals with the same printed risk share a line."""
    spans: dict[str, list[int]] = {}
    for total in range(int(score.most_points.sum()) + 1):
        spans.setdefault(chance_percent(float(score.risk_at(np.array(total)))), []).append(total)
    pairs = [[f"{span[0]}–{span[-1]}" if len(span) > 1 else str(span[0]), risk] for risk, span in spans.items()]
    height = -(-len(pairs) // across)
    across = -(-len(pairs) // height)
    pairs += [["", ""]] * (height * across - len(pairs))
    return [
        ["Total", "Risk"] * across,
        *([cell for pair in pairs[at::height] for cell in pair] for at in range(height)),
    ]


def came_true_rows(held_out: Risks) -> Rows:
    """A group of fewer than five patients is not shown."""
    groups, rows = np.searchsorted(_RISK_GROUPS, held_out.stated, "right"), []
    for at, title in enumerate(stretches([f"{cut:.0%}" for cut in _RISK_GROUPS])):
        if len(np.unique(held_out.clusters[own := groups == at])) >= FEWEST_PATIENTS:
            rows.append([title, f"{own.sum():,}", str(held_out.rate(held_out.truth, own))])
    return [["Stated risk", "Cases", "Had it (95% interval)"], *rows]


def accuracy_rows(own: Risks, full: Risks) -> Rows:
    return [
        ["Held out (95% interval)", "Points score", "Full model"],
        ["AUC", figure(own.auc, 3), figure(full.auc, 3)],
        ["Brier score", figure(own.brier, 3), figure(full.brier, 3)],
        ["AUC less the full model's", figure(own.auc_above(full), 3), ""],
    ]


def of_unknowns(score: PointsScore, points: np.ndarray) -> str:
    """For one patient's points by item; empty if all are known."""
    if not (unknown := [item.title for item, own in zip(score.items, points, strict=True) if np.isnan(own)]):
        return ""
    least, most = (total[0] for total in score.total_range(points[None]))
    low, high = (chance_percent(float(score.risk_at(total))) for total in (least, most))
    return f"Unknown: {listed(unknown, 8)}. The total is {least:.0f} to {most:.0f}, and the risk {low} to {high}."
