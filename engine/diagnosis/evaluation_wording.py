"""A validation in sentences and rows of text, the same in the window, the report and the command line."""

from collections.abc import Iterable

import numpy as np

from engine.diagnosis.differences import TableDifference
from engine.diagnosis.evaluation import Evaluation, Subgroup
from engine.diagnosis.external import FEWEST_TO_RECALIBRATE, ExternalValidation
from engine.modelling.performance import AtThreshold, Estimate, Risks
from engine.words import counted, listed, percent

Rows = list[list[str]]  # the first is the header
CURVES = (
    "Left: the nearer the top left corner, the better. Middle: points on the dashed line came true as often as "
    "stated. Right: Lacuna helps at the thresholds where its line is above acting for all (dashed) and for none."
)
_AUC_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly"))
_ENOUGH_EVENTS = 100  # the usual least for a validation, with the diagnosis and without
MEANINGS = (
    "In brackets: the 95% interval. AUC: how often a patient with the diagnosis gets a higher probability than one "
    "without; 0.5 is chance. Brier score: the mean squared error of the probability; lower is better. Calibration: "
    "the slope is 1 and the intercept 0 where the probabilities come true as stated."
)


def figure(estimate: Estimate, decimals: int = 2) -> str:
    def spelt(value: float) -> str:
        return "∞" if np.isinf(value) else f"{value:z.{decimals if abs(value) < 10 else 0}f}".replace("-", "−")

    if np.isnan(estimate.value):
        return "–"
    to = " to " if estimate.low < 0 else "–"
    interval = "" if np.isnan(estimate.low) else f" ({spelt(estimate.low)}{to}{spelt(estimate.high)})"
    return spelt(estimate.value) + interval


def lead(evaluation: Evaluation, who: str) -> str:
    """`who` follows the number of patients, as in "of the other table"."""
    answers, right = evaluation.answers, evaluation.accuracy
    if evaluation.patients < len(evaluation.labels):
        who = f"{who} ({len(evaluation.labels):,} cases)"
    chance = "" if answers.beats_chance else ", which is not clearly better than chance"
    if np.count_nonzero(evaluation.counts) < 2:
        return (
            f"In {counted(evaluation.patients, 'patient')} {who}, Lacuna's first choice was right in {right.percent}. "
            "That says little, as only one diagnosis occurs there."
        )
    return (
        f"In {counted(evaluation.patients, 'patient')} {who}, Lacuna's first choice was right in {right.percent}"
        f"{chance}; always naming the commonest diagnosis would be right in {percent(answers.base_rate)}."
    )


def external_lead(result: ExternalValidation) -> str:
    if not result.is_independent:
        return "These are the past cases themselves, so the figures below flatter and are no validation."
    return lead(result.evaluation, "of the other table")


def of_diagnosis(name: str, risks: Risks) -> str:
    if not min(risks.patients):
        return f"{'Every' if risks.patients[0] else 'No'} patient here has “{name}”, so it cannot be judged."
    few = min(risks.patients)
    side = "with" if few == risks.patients[0] else "without"
    rough = f" With only {counted(few, 'patient')} {side} it, these figures are rough." if few < _ENOUGH_EVENTS else ""
    return f"It tells “{name}” from the rest {how_well(risks)}. Its probabilities {_bias(risks)}.{rough}"


def how_well(risks: Risks) -> str:
    """The AUC in words."""
    auc = risks.auc
    if auc.low <= 0.5 or min(risks.patients) < 5:
        return "not clearly better than chance"
    return next((words for least, words in _AUC_GRADES if auc.value >= least), "poorly")


def _bias(risks: Risks) -> str:
    found, faults = risks.calibration, []
    if found.in_the_large.low > 0 or found.in_the_large.high < 0:
        stated, observed = percent(float(risks.stated.mean())), percent(float(risks.truth.mean()))
        way = "low" if found.in_the_large.low > 0 else "high"
        faults.append(f"too {way} (on average {stated}, where {observed} had it)")
    if found.slope.high < 1 or found.slope.low > 1:
        faults.append("too sure" if found.slope.high < 1 else "too cautious")
    return f"are {listed(faults)}" if faults else "show no clear bias"


def of_threshold(name: str, at: AtThreshold) -> str:
    if not (at.sensitivity.total and at.specificity.total):
        return ""
    return (
        f"Acting from a probability of {at.threshold:.0%} finds {at.sensitivity.percent} of those with “{name}”, "
        f"and rightly clears {at.specificity.percent} of the others."
    )


def threshold_rows(at: AtThreshold) -> Rows:
    return [
        [f"At {at.threshold:.0%}", "Estimate (95% interval)"],
        ["Sensitivity", str(at.sensitivity)],
        ["Specificity", str(at.specificity)],
        ["Positive predictive value", str(at.positive_predictive_value)],
        ["Negative predictive value", str(at.negative_predictive_value)],
        ["Likelihood ratio of a positive", figure(at.positive_likelihood_ratio, 1)],
        ["Likelihood ratio of a negative", figure(at.negative_likelihood_ratio)],
        ["Net benefit", figure(at.net_benefit)],
    ]


def _cases(risks: Risks) -> str:
    return f"{risks.truth.sum():,} of {len(risks.truth):,}"


def verdict_rows(heading: str, titled: Iterable[tuple[str, Risks]]) -> Rows:
    """What `diagnosis_rows` and `group_rows` give in figures."""
    rows = [[heading, "Cases", "Told from the rest", "The probabilities"]]
    for title, risks in titled:
        verdicts = [how_well(risks), _bias(risks)] if min(risks.patients) else ["cannot be judged", ""]
        rows.append([title, _cases(risks), *verdicts])
    return rows


def _measures(risks: Risks) -> list[str]:
    found = risks.calibration
    return [_cases(risks), figure(risks.auc), figure(risks.brier, 3), figure(found.slope), figure(found.intercept)]


_MEASURES = ["Cases", "AUC", "Brier score", "Calibration slope", "Calibration intercept"]


def diagnosis_rows(evaluation: Evaluation) -> Rows:
    rows = ([name, *_measures(risks)] for name, risks in zip(evaluation.names, evaluation.risks, strict=True))
    return [["Diagnosis", *_MEASURES], *rows]


def group_rows(groups: dict[str, Risks]) -> Rows:
    return [["Patients", *_MEASURES], *([title, *_measures(risks)] for title, risks in groups.items())]


def group_threshold_rows(groups: dict[str, Risks], threshold: float) -> Rows:
    header = ["Sensitivity", "Specificity", "Likelihood ratio +", "Likelihood ratio −", "Net benefit"]
    rows = [[f"At {threshold:.0%}", *header]]
    for title, risks in groups.items():
        cells = [cell for _, cell in threshold_rows(risks.at(threshold))[1:]]
        rows.append([title, *cells[:2], *cells[4:]])
    return rows


def groups_of(risks: Risks, subgroups: tuple[Subgroup, ...]) -> dict[str, Risks]:
    return {"All patients": risks} | {group.title: risks.take(group.members) for group in subgroups}


def of_differences(result: ExternalValidation) -> str:
    if not result.differences:
        return "No clear difference from the past cases shows, in how common the diagnoses are or in the findings."
    names = list(dict.fromkeys(each.column.name.replace("_", " ") for each in result.differences))
    units = listed([each.column.name.replace("_", " ") for each in result.differences if each.kind == "unit"])
    return f"The other table differs from the past cases in {listed(names, 4)}." + (
        units and f" Check the unit of {units}."
    )


def difference_rows(differences: list[TableDifference]) -> Rows:
    return [["What differs", "Past cases", "Other table"], *(each.row() for each in differences)]


def of_update(result: ExternalValidation) -> str:
    if not (update := result.update):
        return f"Recalibrating needs {FEWEST_TO_RECALIBRATE} new patients, ten of them without the commonest diagnosis."
    before, after = update.before, update.evaluation
    verdict = "brings the probabilities closer to the truth" if update.helps else "gains nothing"
    return (
        f"Recalibrating to the other table {verdict}. In patients set aside as a test, the first choice is then right "
        f"in {after.accuracy.percent}, against {before.accuracy.percent} now."
    )
