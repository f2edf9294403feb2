"""A comparison of treatments in a clinician's words."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from engine.study.rounding import NONE, decimals_for, fixed, p_text
from engine.table.names import words_in
from engine.treatment.advice import Advice
from engine.treatment.balance import ALIKE
from engine.treatment.comparison import TreatmentComparison
from engine.treatment.effects import Effects, e_value
from engine.treatment.sample import TreatedSample
from engine.treatment.settings import Better
from engine.words import counted, listed

Rows = list[list[str]]  # the first is the header
UNRECORDED = "Unless the treatment was randomised, differences that nobody recorded may explain the result."
_TIME_UNITS = ("hours", "days", "weeks", "months", "years")
_RATIO_PER_SPREAD = 0.91  # the log risk ratio that a difference of one standard deviation is worth


def outcome_title(sample: TreatedSample) -> str:
    settings = sample.settings
    if not settings.follow_up:
        return f"“{sample.outcome_name}”"
    time = sample.table.column(settings.follow_up.times[0])
    named = next((word for word in words_in(time.name).split() if word in _TIME_UNITS), "")
    unit = "days" if time.is_date else time.spec.unit or named
    when = f"within {settings.horizon:g} {unit}" if unit else f"by {time.name} = {settings.horizon:g}"
    return f"the event “{sample.outcome_name}” {when}"


def amount(sample: TreatedSample, value: float) -> str:
    """Of a mean or a difference; a risk is in hundredths."""
    if sample.is_risk:
        return fixed(100 * value, 1)
    return fixed(value, decimals_for(float(np.nanstd(sample.outcome)), 3))


def figure(sample: TreatedSample, ends: Sequence[float] | np.ndarray, is_mean: bool = False) -> str:
    """An estimate with its interval."""
    value, low, high = (amount(sample, each) for each in ends)
    return NONE if math.isnan(ends[0]) else f"{value}{'%' * (is_mean and sample.is_risk)} ({low} to {high})"


def number_to_treat(difference: float) -> int | None:
    """Rounded up, as is the custom."""
    return math.ceil(1 / abs(difference) - 1e-9) if abs(difference) > 1e-6 else None


def _to_treat(sample: TreatedSample, ends: np.ndarray) -> str:
    if not ends[1] * ends[2] > 0 or not all(numbers := [number_to_treat(each) or 0 for each in ends]):
        return NONE
    harms = sample.settings.better == (Better.LOWER if ends[0] > 0 else Better.HIGHER)
    return f"{numbers[0]:,} ({min(numbers[1:]):,} to {max(numbers[1:]):,}){' to harm one' * bool(harms)}"


def _change(sample: TreatedSample, value: float) -> str:
    words = ("fewer", "more") if sample.is_risk else ("lower", "higher")
    return f"{amount(sample, abs(value))} {words[bool(value > 0)]}"


def _contrast(sample: TreatedSample, ends: np.ndarray, arm: int, versus: int, is_past: bool) -> str:
    one, other, outcome = f"“{sample.names[arm]}”", f"“{sample.names[versus]}”", outcome_title(sample)
    had, was = ("had", "was") if is_past else ("are expected to have", "is expected to be")
    if not ends[1] * ends[2] > 0:
        span = f"between {_change(sample, ends[1])} and {_change(sample, ends[2])}"
        found = f"{span} in 100 {had} {outcome}" if sample.is_risk else f"{outcome} {was} {span}"
        return f"These data cannot tell {one} from {other}: with {one}, {found}."
    near, far = (amount(sample, each) for each in sorted(np.abs(ends[1:])))
    change = _change(sample, ends[0])
    found = f"{change} in 100 {had} {outcome}" if sample.is_risk else f"{outcome} {was} {change}"
    if sample.settings.better is None:
        return f"With {one}, {found} than with {other} (95% interval {near} to {far})."
    verdict = "better" if (ends[0] > 0) == (sample.settings.better == Better.HIGHER) else "worse"
    did = "Patients did" if is_past else "Patients like this one should do"
    return f"{did} {verdict} with {one} than with {other}: {found} (95% interval {near} to {far})."


def headline(result: TreatmentComparison) -> str:
    said = _answer(result)
    if result.doubtful:
        names = listed([f"“{name}”" for name in result.doubtful])
        later = f" If only afterwards: {_answer(result.without_doubtful)}" if result.without_doubtful else ""
        said = (
            f"The treatment can all but be told from {names}, so the answer turns on when that was known.{later} "
            f"If before the treatment, as the figures below assume: {said}"
        )
    if result.sample.endpoints:
        said += " Patients have a row for each of several endpoints, and the earliest event of any kind is counted."
    return said


def _answer(result: TreatmentComparison) -> str:
    sample, differences = result.sample, result.adjusted.differences
    clear_first = sorted(range(1, len(sample.names)), key=lambda arm: not result.adjusted.is_clear(arm))
    said = [_contrast(sample, differences[arm, 0], arm, 0, True) for arm in clear_first]
    if len(said) > 1:
        said.append(f"The intervals are widened for making {len(said)} comparisons.")
    if (kept := int(result.comparable.sum())) < len(sample.arms):
        which = "either treatment" if len(sample.names) == 2 else "any of the treatments"
        said.append(f"This is for the {kept:,} of {len(sample.arms):,} patients who might have had {which}.")
    return " ".join(said)


def recorded_sentence(result: TreatmentComparison) -> str:
    sample, crude = result.sample, result.crude
    means = [
        f"{amount(sample, crude.means[arm, 0])}{'%' * sample.is_risk} with “{sample.names[arm]}”"
        for arm in (*range(1, len(sample.names)), 0)
    ]
    said = f"Before any adjustment: {', '.join(means[:-1])} against {means[-1]}"
    difference = crude.differences[1, 0, 0]
    is_upheld = result.adjusted.is_clear(1) and difference * result.adjusted.differences[1, 0, 0] > 0
    if sample.is_risk and len(means) == 2 and crude.is_clear(1) and is_upheld:
        said += (
            f", which is one {'more' if difference > 0 else 'fewer'} for every {number_to_treat(difference)} treated"
        )
    return f"{said}."


def adjustment_sentence(result: TreatmentComparison) -> str:
    if not (findings := result.sample.findings):
        return "There is no finding from before the treatment to adjust for."
    return f"The answer is adjusted for {counted(len(findings), 'finding')} from before the treatment."


def e_values(result: TreatmentComparison, arm: int) -> tuple[float, float] | None:
    """For the estimate and for the nearer end of its interval; none in a trial, or without a clear difference."""
    sample, effects = result.sample, result.adjusted
    if sample.settings.randomised or not effects.is_clear(arm):
        return None
    ratios = effects.ratios[arm, 0]
    if not sample.is_risk:
        within = np.mean([np.nanvar(sample.outcome[own], ddof=1) for own in sample.members.T])
        ratios = np.exp((_RATIO_PER_SPREAD * effects.differences[arm, 0] / max(within**0.5, 1e-12)).clip(-50, 50))
    if np.isnan(ratios).any():
        return None
    return e_value(ratios[0]), 1.0 if ratios[1] <= 1 <= ratios[2] else min(map(e_value, ratios[1:]))


def caution(result: TreatmentComparison) -> str:
    if result.sample.settings.randomised:
        return ""
    said = [UNRECORDED]
    for arm in range(1, len(result.sample.names)):
        if found := e_values(result, arm):
            outcome = "the outcome" if result.sample.is_risk else "a high or low outcome"
            what = "it" if len(result.sample.names) == 2 else f"that for “{result.sample.names[arm]}”"
            whole, doubt = (fixed(each, 1) for each in found)
            said.append(
                f"To explain {what} wholly, something unrecorded would have to be {whole} times as common in one group "
                f"as in the other, and make {outcome} {whole} times as likely; {doubt} times would leave it in doubt."
            )
    return " ".join(said)


def balance_sentence(result: TreatmentComparison) -> str:
    if not result.balance:
        return ""
    before = [f"“{each.finding}”" for each in result.balance if each.before >= ALIKE]
    after = [f"“{each.finding}”" for each in result.balance if each.after >= ALIKE]
    said = f"The groups differed in {listed(before, 4)}." if before else "The groups were alike in every finding."
    if result.sample.settings.randomised:
        return f"{said} In a trial such differences arise by chance." if before else said
    if after:
        return f"{said} After weighting they still differ in {listed(after, 4)}, which the outcome's model allows for."
    return f"{said} After weighting they are alike in all." if before else said


def modifier_names(result: TreatmentComparison) -> list[str]:
    places = result.predictor.basis.findings_of(result.heterogeneity.modifiers)
    return [result.sample.findings[place].name for place in places]


def heterogeneity_sentence(result: TreatmentComparison) -> str:
    effect = "relative effect" if result.sample.is_risk else "effect"
    if result.differs:
        names = listed([f"“{name}”" for name in modifier_names(result)])
        return f"The {effect} differs between patients, mainly by {names}. This held for patients kept out to test it."
    return f"There is no firm sign that the {effect} differs between patients, so the overall one is applied to each."


def sentences(result: TreatmentComparison) -> list[str]:
    steps = headline, recorded_sentence, adjustment_sentence, balance_sentence, caution, heterogeneity_sentence
    return [said for step in steps if (said := step(result))]


def arm_rows(result: TreatmentComparison) -> Rows:
    sample = result.sample
    rows = [["Treatment", "Patients", *["Events"] * sample.is_risk, "Crude (95% interval)", "Adjusted (95% interval)"]]
    for arm, (name, own) in enumerate(zip(sample.names, sample.members.T, strict=True)):
        means = (figure(sample, effects.means[arm], True) for effects in (result.crude, result.adjusted))
        rows.append([name, f"{own.sum():,}", *[f"{np.nansum(sample.outcome[own]):,.0f}"] * sample.is_risk, *means])
    return rows


def effect_rows(result: TreatmentComparison) -> Rows:
    sample = result.sample

    def cells(effects: Effects, arm: int) -> list[str]:
        ends, (ratio, low, high) = effects.differences[arm, 0], (fixed(each, 2) for each in effects.ratios[arm, 0])
        extras = [NONE if ratio == NONE else f"{ratio} ({low} to {high})", _to_treat(sample, ends)]
        return [figure(sample, ends), *extras * sample.is_risk]

    figures = ["Difference in 100", "Risk ratio", "Number needed to treat"] if sample.is_risk else ["Difference"]
    return [[f"Against {sample.names[0]}", *figures]] + [
        [f"{sample.names[arm]}, {title}", *cells(effects, arm)]
        for arm in range(1, len(sample.names))
        for title, effects in (("crude", result.crude), ("adjusted", result.adjusted))
    ]


def balance_rows(result: TreatmentComparison) -> Rows:
    rows = [[each.finding, fixed(each.before, 2), fixed(each.after, 2)] for each in result.balance]
    return [["Finding", "Before weighting", "After weighting"], *rows]


def subgroup_rows(result: TreatmentComparison) -> Rows:
    sample, arms = result.sample, range(1, len(result.sample.names))
    titles = [f"{sample.names[arm]} less {sample.names[0]}{', in 100' * sample.is_risk}" for arm in arms]
    return [["Group", "Patients held out", *titles]] + [
        [
            f"{group.finding}: {group.values}",
            f"{group.members.sum():,}",
            *(figure(sample, group.effects.differences[arm, 0]) for arm in arms),
        ]
        for group in result.subgroups
    ]


def plotted_differences(result: TreatmentComparison) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Each line's label, and its adjusted and crude difference with their intervals. A group has no crude one."""
    names, lines = result.sample.names, []
    for arm in range(1, len(names)):
        title = f"{names[arm]}, all patients" if len(names) > 2 else "All patients"
        lines.append((title, result.adjusted.differences[arm, 0], result.crude.differences[arm, 0]))
        for group in result.subgroups:
            lines.append((f"{group.finding}: {group.values}", group.effects.differences[arm, 0], np.full(3, np.nan)))
    return lines


def method_sentences(result: TreatmentComparison) -> Iterator[str]:
    sample, lost = result.sample, int(np.isnan(result.sample.outcome).sum())
    chances = "the arms' shares" if sample.settings.randomised else "a ridge logistic model of the treatment"
    yield (
        f"Mean outcomes were estimated by augmented inverse probability weighting, with {chances} and a ridge model "
        "of the outcome, each applied to a patient as if that patient had been left out of it."
    )
    if sample.findings:
        yield f"They were adjusted for {listed([column.name for column in sample.findings], 60)}."
    if result.draws:
        yield f"Missing findings were imputed {result.draws} times, and the estimates pooled by Rubin's rules."
    if lost:
        why = "were censored earlier" if sample.settings.follow_up else "have no recorded outcome"
        yield f"Of the patients, {lost:,} {why}; the others were weighted by their inverse chance of a known outcome."
    if sample.settings.follow_up and sample.settings.follow_up.competing:
        yield f"Patients with a competing event ({listed(sample.settings.follow_up.competing)}) count as event-free."
    if (arms := len(sample.names)) > 2:
        yield f"The intervals of the {arms - 1} contrasts with “{sample.names[0]}” are simultaneous (Šidák's method)."
    p = p_text(result.heterogeneity.p)
    yield (
        "Whether the effect differs between patients was tested by tenfold cross-validation against random signs "
        f"(one-sided p {'= ' * p[0].isdigit()}{p}; a difference is claimed from 0.025)."
    )
    if result.subgroups:
        yield "A patient counts in a finding's groups only if the other nine folds chose that finding too."
    if any(e_values(result, arm) for arm in range(1, len(sample.names))):
        yield "The strength that an unrecorded difference would need is the E-value."


def patient_sentence(result: TreatmentComparison, advice: Advice, patient: int = 0) -> str:
    sample, better = result.sample, result.sample.settings.better
    if beyond := [f"“{sample.findings[place].name}”" for place in np.flatnonzero(advice.is_beyond[patient])]:
        return f"These data cannot tell: no past patient comes near this one in {listed(beyond)}."
    arms = np.flatnonzero(advice.supported[patient]).tolist()
    rare = listed([f"“{name}”" for arm, name in enumerate(sample.names) if arm not in arms], joiner="or")
    if len(arms) < 2:
        return f"These data cannot tell: hardly anyone like this patient had {rare}."
    if better:  # the best against the next
        arms.sort(key=lambda arm: advice.expected[patient, arm, 0], reverse=better == Better.HIGHER)
    pairs = [(arms[0], other) for other in arms[1:]] if better else [(arm, arms[0]) for arm in arms[1:]]
    said = " ".join(_contrast(sample, advice.differences[patient, a, b], a, b, False) for a, b in pairs)
    own, overall = advice.differences[patient], result.adjusted.differences
    if any(overall[a, b, 1] * overall[a, b, 2] > 0 >= own[a, b, 1] * own[a, b, 2] for a, b in pairs):
        said += " Over all patients there is a clear difference; one patient's figures are less sure."
    if result.doubtful:
        said += f" This takes {listed([f'“{name}”' for name in result.doubtful])} as known before the treatment."
    return f"{said} Hardly anyone like this patient had {rare}, so there is no figure for that." if rare else said


def patient_rows(result: TreatmentComparison, advice: Advice, patient: int = 0) -> Rows:
    sample = result.sample
    figures = ["Difference in 100", "Number needed to treat"] if sample.is_risk else ["Difference"]
    rows = [["Treatment", "Expected (95% interval)", *figures]]
    for arm, name in enumerate(sample.names):
        ends = advice.differences[patient, arm, 0]
        against = [figure(sample, ends), _to_treat(sample, ends)] if arm else ["reference", ""]
        rows.append([name, figure(sample, advice.expected[patient, arm], True), *against[: len(figures)]])
    return rows


def similar_rows(result: TreatmentComparison, patients: np.ndarray, findings: Sequence[int]) -> Rows:
    sample = result.sample
    rows = [["Patient", "Treatment", sample.outcome_name, *(sample.findings[place].name for place in findings)]]
    for patient in patients.tolist():
        value = sample.outcome[patient]
        outcome = ("no", "yes")[int(value)] if sample.is_risk else f"{value:g}"
        known = [(sample.findings[place], result.values[patient, place]) for place in findings]
        texts = ["" if math.isnan(own) else column.spell_one(own) for column, own in known]
        rows.append([sample.labels[patient], sample.names[sample.arms[patient]], outcome, *texts])
    return rows
