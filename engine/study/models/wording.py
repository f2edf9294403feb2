"""A model's result in sentences and in the rows of a table."""

import math

import numpy as np

from engine.modelling.analysis import Family, StatedAnalysis
from engine.study.models.cautions import EVENTS_A_COEFFICIENT, Caution, Trouble
from engine.study.models.curves import CurveSet
from engine.study.models.estimates import TermEstimates
from engine.study.models.result import ModelResult
from engine.study.models.sample import ModelSample, Why
from engine.study.models.sensitivity import FARTHEST, Sensitivity
from engine.study.rounding import NONE, decimals_for, fixed, p_text
from engine.table import Table
from engine.words import counted, listed, percent

FAMILIES = {Family.LINEAR: "linear regression", Family.LOGISTIC: "logistic regression", Family.COX: "Cox regression"}
MEASURES = {Family.LINEAR: "difference", Family.LOGISTIC: "odds ratio", Family.COX: "hazard ratio"}
WIDEST_RATIO = 1000
LANDMARK = "Follow-up was counted from that visit, or from its target time if that was later (landmark analysis)."
_WHY = {
    Why.ENDED_EARLIER: "follow-up had ended by the landmark",
    Why.NO_FOLLOW_UP: "the time or ending of follow-up is missing, or the time is negative",
    Why.NOT_APPLICABLE: "“{}” does not apply",
    Why.UNREADABLE: "“{}” is unreadable or queried",
    Why.NO_TREATMENT: "the treatment “{}” is missing",
    Why.NOT_DRAWN: "“{}” is missing and cannot be imputed",
    Why.UNMATCHED: "they are in no matched set with both a case and a control",
}


def outcome_words(table: Table, analysis: StatedAnalysis) -> str:
    follow_up = analysis.follow_up
    name = table.column((follow_up and follow_up.status) or analysis.outcome_ids[0]).name
    if follow_up and follow_up.status is not None:
        return f"“{table.column(follow_up.status).name}” = {' or '.join(follow_up.events)}"
    return f"“{name}” = {analysis.event}" if analysis.event else f"“{name}”"


def family_words(sample: ModelSample) -> str:
    return "conditional " * (sample.sets is not None) + FAMILIES[sample.analysis.family]


def ratio_text(ratio: float) -> str:
    if not 1 / WIDEST_RATIO <= ratio <= WIDEST_RATIO:
        return f">{WIDEST_RATIO}" if ratio > 1 else f"<{1 / WIDEST_RATIO}"
    return fixed(ratio, 3 if ratio < 0.02 else 2 if ratio < 10 else 1 if ratio < 100 else 0)


def figures(result: ModelResult, estimates: TermEstimates, place: int) -> list[str]:
    """The estimate and its limits, for the contrast's step."""
    values = result.contrasts[place].step * np.array([estimates.estimate, estimates.low, estimates.high])[:, place]
    if result.family == Family.LINEAR:
        return [fixed(value, decimals_for(np.abs(values).max(), 3)) for value in values]
    return [ratio_text(math.exp(min(value, 50))) for value in values]


def estimate_text(result: ModelResult, estimates: TermEstimates, place: int) -> str:
    return "{} ({} to {})".format(*figures(result, estimates, place)) if estimates.is_estimated[place] else NONE


def p_words(p: float) -> str:
    text = p_text(p)
    return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


def estimate_rows(result: ModelResult) -> list[list[str]]:
    """The header first. A column that would repeat another is left out."""
    measure = f"{MEASURES[result.family]} (95% CI)"
    columns = {f"Crude {measure}": result.crude} if result.is_adjusted else {}
    columns[f"Adjusted {measure}" if result.is_adjusted else measure[0].upper() + measure[1:]] = result.adjusted
    rows = [["Term", *columns, "p", *["Complete cases (95% CI)"] * bool(result.sample.draws)]]
    for place, contrast in enumerate(result.contrasts):
        p = p_text(result.adjusted.p[place]) if result.adjusted.is_estimated[place] else NONE
        complete = [estimate_text(result, result.complete, place)] * bool(result.sample.draws)
        rows.append([contrast.label, *(estimate_text(result, own, place) for own in columns.values()), p, *complete])
    return rows


def headline(result: ModelResult) -> str:
    """Where the first category shows no clear difference and another of that factor does, both are said."""
    if result.has_estimates:
        terms, adjusted, first = [one.term for one in result.sample.coder.coefficients], result.adjusted, result.leading
        clear = [at for at, term in enumerate(terms) if term == terms[first] and adjusted.is_estimated[at]]
        clear = [at for at in clear if adjusted.direction[at]]
        return " ".join(sentence(result, place) for place in dict.fromkeys([first, *clear[:1]]))
    return result.refusal or (curve_sentences(result)[0] if result.curves else "")


def sentence(result: ModelResult, place: int) -> str:
    contrast, direction = result.contrasts[place], result.adjusted.direction[place]
    outcome, adjusted = outcome_words(result.sample.table, result.model.analysis), "adjusted " * result.is_adjusted
    value, low, high = figures(result, result.adjusted, place)
    measure = MEASURES[result.family]
    numbers = f"({adjusted}{measure} {value}, 95% CI {low} to {high}; {p_words(result.adjusted.p[place])})"
    what = {Family.LINEAR: "mean of", Family.LOGISTIC: "odds of", Family.COX: "hazard of"}[result.family]
    if result.adjusted.separated[place] == 1:
        return f"“{contrast.label}” separates those with and without {outcome}, so its figure is rough {numbers}."
    if contrast.subject:
        article = "" if result.family == Family.LOGISTIC else "a "
        change = f"{article}{'higher' if direction > 0 else 'lower'}" if direction else "no clear difference in the"
        return f"{contrast.subject} went with {change} {what} {outcome} {numbers}."
    term = result.sample.coder.coefficients[place].term
    first, *others = (f"“{result.sample.table.column(column).name}”" for column in dict.fromkeys(term))
    if others:
        differs = "differed" if direction else "did not clearly differ"
        return f"The link of {first} with {outcome} {differs} by {listed(others)}: {contrast.label} {numbers}."
    if len(term) > 1:
        return f"The link of {first} with {outcome} was {'' if direction else 'not clearly '}curved {numbers}."
    return (
        f"The figure for “{contrast.label}” holds only where what it is multiplied by is 0 or the reference {numbers}."
    )


def sentences(result: ModelResult) -> list[str]:
    return [sentence(result, place) for place in np.flatnonzero(result.adjusted.is_estimated).tolist()]


def sample_sentences(sample: ModelSample) -> list[str]:
    """Who was analysed, and who was left out and why."""
    who, noun = counted(sample.patient_count, "patient"), "row" if sample.is_clustered else "patient"
    who += f" in {counted(len(sample.rows), 'row')}, with errors clustered by patient" * sample.is_clustered
    who += f", each by {sample.visit}" * bool(sample.visit)
    events = "" if sample.has_event is None else f"; {counted(int(sample.has_event.sum()), 'event')}"
    who += "" if sample.sets is None else f" in {counted(int(sample.sets.max()) + 1, 'matched set')}"
    family = family_words(sample)
    said = [f"{family[0].upper()}{family[1:]} of {who}{events}." if sample.analysis.terms else f"{who}{events}."]
    said += [LANDMARK] * sample.has_landmark
    if sample.draws:
        gaps = counted(sum(len(drawn.cases) for drawn in sample.drawn.values()), "missing value")
        complete = counted(int(sample.complete.sum()), noun)
        said.append(f"Pooled over {counted(sample.draws, 'imputation')} of {gaps}; complete cases: {complete}.")
    for dropped in sample.dropped:
        lost = f" (and so {counted(dropped.patients, 'patient')})" * (dropped.patients != dropped.rows)
        count = counted(dropped.rows, "row" if lost else "patient")
        said.append(f"Left out: {count}{lost}, as {_WHY[dropped.why].format(dropped.column)}.")
    said += ["No patient was left out."] * (not sample.dropped)
    return said + [f"Taken as gaps, not as measurements: {counted(sample.fills, 'accepted fill')}."] * bool(
        sample.fills
    )


def caution_text(result: ModelResult, caution: Caution) -> str:
    names = [f"“{result.contrasts[place].label}”" for place in caution.coefficients]
    match caution.trouble:
        case Trouble.CONSTANT if result.sample.sets is not None:
            return f"{names[0]} has no estimate: the matching, with the other terms, already allows for it."
        case Trouble.CONSTANT:
            return f"{names[0]} does not vary among these patients, so it has no estimate. Remove or regroup it."
        case Trouble.COLLINEAR:
            return f"{names[0]} only repeats {listed(names[1:])} (collinear terms) and was left out. Remove one."
        case Trouble.NEARLY_COLLINEAR:
            return (
                f"The other terms nearly give {listed(names)} (collinear terms), which makes estimates unsteady and "
                "intervals wide. Keep only one of the terms that measure the same thing."
            )
        case Trouble.SEPARATION:
            return (
                f"For some values of {listed(names)}, all patients had the same outcome (separation), so an ordinary "
                "estimate would be infinite. Firth's correction was used, whose intervals are approximate. Group rare "
                "categories, or leave the term out."
            )
        case Trouble.FEW_EVENTS:
            noun = {Family.LINEAR: "row", Family.LOGISTIC: "case", Family.COX: "event"}[result.family]
            have = counted(caution.count, noun) + " of the rarer outcome" * (result.family == Family.LOGISTIC)
            most = caution.count // EVENTS_A_COEFFICIENT
            advice = f"Keep at most {most}, chosen beforehand." if most else "Report the counts instead."
            return f"Too few: {have} for {counted(len(names), 'coefficient')}, where each needs about ten. {advice}"
        case Trouble.FEW_PATIENTS:
            return f"With only {counted(caution.count, 'patient')}, clustered intervals may be too narrow."
        case Trouble.NOT_PROPORTIONAL:
            return _not_proportional(result, caution.coefficients, names)
        case Trouble.UNSTEADY_FOLLOW_UP:
            who = counted(caution.count, "patient")
            remedy = (
                "The rows may be different endpoints." if result.sample.endpoints else "Write it alike in each row."
            )
            return f"Follow-up differs between the rows of {who}, and only the first counts. {remedy}"
        case Trouble.CENSORED_OUTCOME:
            return (
                f"“{result.sample.columns[-1].name}” looks like a time of follow-up. If it ended for some patients "
                "before any event, this linear regression misleads. State the follow-up and model that instead."
            )
        case Trouble.UNSETTLED:
            return "The imputed values had not settled. Compare with the complete cases, or drop a term with many gaps."
        case Trouble.MOSTLY_DRAWN:
            return f"Gaps give over half of the uncertainty of {listed(names)}. Try shifting the imputed values."
    return f"{listed(names)} is marked as known only afterwards. A term should be known when follow-up starts."


def _not_proportional(result: ModelResult, places: tuple[int, ...], names: list[str]) -> str:
    hazards, curves = result.hazards, result.curves
    assert hazards and curves
    p = p_words(hazards.by_term[result.sample.coder.coefficients[places[0]].term])
    said = f"The hazards for {listed(names)} are not proportional ({p}), so the ratio is an average over time."
    if hazards.periods is None:
        return f"{said} Report the curves beside it."
    early, late = hazards.periods
    place = max(places, key=lambda place: np.nan_to_num(abs(early.estimate[place] - late.estimate[place])))
    which = f"for “{result.contrasts[place].label}”, " * (len(places) > 1)
    before, after = (estimate_text(result, period, place) for period in hazards.periods)
    cut = time_words(curves, hazards.cut / curves.unit_length)
    return f"{said} Report it by period: {which}{before} up to {cut}, and {after} after that."


def time_words(curves: CurveSet, time: float) -> str:
    number = fixed(time, 0 if time == round(time) else decimals_for(time, 3))
    return f"{number} {curves.unit}" if curves.unit else f"{number} (in “{curves.time_name}”)"


def curve_sentences(result: ModelResult) -> list[str]:
    if (curves := result.curves) is None:
        return []
    outcome, shares, medians = outcome_words(result.sample.table, result.model.analysis), [], []
    for label, curve in curves.curves.items():
        group = f" with “{curves.by}” {label}" * bool(curves.by)
        share, low, high = curve.at(curves.landmark)
        if not math.isnan(share):
            shares.append(f"{percent(share)} (95% CI {percent(low)} to {percent(high)}){group}")
        medians.append(("not reached" if math.isnan(curve.median) else time_words(curves, curve.median)) + group)
    what = f"the cumulative incidence of {outcome}" if curves.is_incidence else f"the proportion without {outcome}"
    said = [f"At {time_words(curves, curves.landmark)}, {what} was {listed(shares, 6) or 'not known'}."]
    said += [f"Median time to the event: {'; '.join(medians)}."] * (not curves.is_incidence)
    if curves.test:
        differ = "differed" if curves.test.p < 0.05 else "did not clearly differ"
        said.append(f"The hazard {differ} between the groups (log-rank test, {p_words(curves.test.p)}).")
    if not math.isnan(curves.median_follow_up):
        said.append(f"Median follow-up: {time_words(curves, curves.median_follow_up)}.")
    ungrouped = f"In no curve, for want of a recorded “{curves.by}”: {counted(curves.ungrouped, 'patient')}."
    return said + [ungrouped] * bool(curves.ungrouped)


def shift_words(found: Sensitivity) -> str:
    return f"the {counted(found.moved, 'missing value')} of “{found.column.name}” among {found.among.label}"


def tipping_sentence(result: ModelResult, found: Sensitivity) -> str:
    label = result.contrasts[found.coefficient].label
    conclusion = f"the {'clear' if found.direction else 'lack of a clear'} link for “{label}”"
    if not found.tipping_points:
        far = f"were all {found.ends[0]} or all {found.ends[1]}" if found.ends else ""
        far = far or f"were up to {FARTHEST} standard deviations higher or lower than imputed"
        return f"The conclusion does not tip: {conclusion} holds even if {shift_words(found)} {far}."
    point = found.tipping_points[0]
    if found.ends:
        how = f"a further {percent(abs(point))} of {shift_words(found)} were {found.ends[point > 0]}"
    else:
        amount = f"{fixed(abs(point), decimals_for(point, 2))} {found.column.spec.unit}".strip()
        how = f"{shift_words(found)} were {amount} {'higher' if point > 0 else 'lower'} than imputed"
    return f"The conclusion tips: {conclusion} no longer holds if {how}."
