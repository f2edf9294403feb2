"""The sentences that sum up each result, shared by the window, the command line and the report."""

from collections.abc import Iterator, Sequence

from engine.compactness.cases import class_titles, spell
from engine.compactness.comparison import FillEffect
from engine.compactness.cuts import Split
from engine.compactness.latent import LatentSearch
from engine.compactness.profile import Profile
from engine.compactness.ranking import Ranked
from engine.compactness.rules import CutRule
from engine.compactness.selection import InformativeSet, SelectionStep
from engine.compactness.structure import Structure
from engine.modelling.accuracy import Accuracy
from engine.modelling.dataset import Dataset
from engine.modelling.variable import Variable
from engine.words import counted, listed, percent

SMALL_SHIFT = 0.03
PUBLISHED_SET = (
    "The published informative set starts with the findings that give patients most neighbours of their own diagnosis "
    "(B), and grows while the next finding does no harm to more than half of them (R). A finding that changes little "
    "does no harm, so it often holds more than are needed."
)
MAP_METHOD = (
    "Each diagnosis has a corner of the map. A patient is drawn towards the diagnoses that the findings suggest, by a "
    "linear discriminant fitted without that patient, so findings that mean nothing cannot part the colours."
)
PARTED = 0.8  # of a diagnosis's patients nearest its own corner of the map


def score(split: Split, decimals: int = 2) -> str:
    return f"{'' if split.exact else '≈'}{split.cr1:.{decimals}f}"


def of_ranking(cases: Dataset, findings: Sequence[Ranked]) -> str:
    if not (count := sum(one.informative for one in findings)):
        return f"No finding separates the {len(cases.classes)} diagnoses of {_patients(cases)} better than chance."
    best = findings[0]
    return (
        f"{count} of {counted(len(findings), 'finding')} {'helps' if count == 1 else 'help'} to tell the "
        f"{len(cases.classes)} diagnoses of {_patients(cases)} apart; the clearest is {best.finding.name}, "
        f"for “{class_titles(cases)[best.label]}”."
    )


def of_one_diagnosis(findings: Sequence[Ranked], diagnosis: str) -> str:
    if not (names := [one.finding.name for one in findings if one.informative]):
        return f"No finding tells “{diagnosis}” from the rest better than chance."
    return f"“{diagnosis}” is best told from the rest by {listed(names[:3])}."


def condition(finding: Variable, rule: CutRule) -> str:
    """“above 3 mg/L”, “is sharp or burning”."""
    if rule.cut is None:
        return "is " + listed([spell(finding, level) for level in rule.levels], joiner="or")
    unit = f" {finding.unit}" if finding.unit and not finding.levels else ""
    return f"{'above' if rule.above else 'at or below'} {spell(finding, rule.cut)}{unit}"


def of_rates(rule: CutRule) -> str:
    return f"sensitivity {percent(rule.sensitivity)}, specificity {percent(rule.specificity)}"


def of_rule(profile: Profile) -> str:
    finding, rule = profile.ranked.finding, profile.rule
    sign, diagnosis = f"{finding.name} {condition(finding, rule)}", f"“{profile.classes[rule.label]}”"
    if not profile.ranked.informative:
        return f"{finding.name} does not tell {diagnosis} from the rest better than chance."
    return f"{sign}: this points to {diagnosis}, with {of_rates(rule)}."


def of_counts(profile: Profile) -> str:
    rule = profile.rule
    best_try = f"At best, “{condition(profile.ranked.finding, rule)}” has {of_rates(rule)}. "
    return (
        f"{'' if profile.ranked.informative else best_try}It finds {rule.found:,} of the {rule.ill:,} cases with "
        f"this diagnosis, and wrongly marks {rule.others - rule.cleared:,} of the {rule.others:,} others."
    )


def of_criteria(profile: Profile) -> str:
    ranked, found = profile.ranked, profile.cr2
    measure = "Weight" if ranked.finding.is_nominal else "CR1"
    text = f"{measure} over all diagnoses: {score(ranked.split)} (chance {ranked.chance:.2f}; 1 is perfect)."
    if not found:
        return text
    ends = (sorted({one.low, one.high}) for one in found.intervals if one.membership > 0.5)
    ranges = [" to ".join(spell(ranked.finding, end) for end in pair) for pair in ends]
    leaning = f" By CR2 it leans to “{profile.classes[ranked.label]}” at {listed(ranges)}." if ranges else ""
    return (
        f"{text}{leaning} Stability over {counted(len(found.intervals), 'interval')}: {found.stability:.2f} "
        f"(about {profile.chance_stability:.2f} by chance)."
    )


def of_latent(search: LatentSearch) -> str:
    if not search.best:
        return "No two findings can be multiplied or divided: that needs numbers, grades or yes-or-no findings."
    if gains := [one.name for one in search.best if one.beats_parents]:
        return f"{gains[0]} separates the diagnoses better than either of its parts."
    if any(one.informative for one in search.best):
        return "No product or ratio of two findings is clearly better than its parts."
    return "No product or ratio of two findings is better than chance."


def of_search(search: LatentSearch) -> str:
    return (
        f"Of {search.tried:,} pairs tried, the best can reach a CR1 of {search.chance:.2f} by chance. "
        f"When the whole search is tested on held-out patients, its winner scores {search.held_out:.2f}."
    )


def of_selection(selection: InformativeSet) -> list[str]:
    """The answer, then the sentences that put it in proportion."""
    last, of_all, sentences = selection.accuracies[-1], selection.of_all, []
    if names := listed([f"“{name}”" for name in selection.giveaways]):
        sentences.append(f"These figures flatter if {names} became known only after the diagnosis.")
    if honest := selection.without_giveaways:
        sentences.append(f"The other findings alone: {of_accuracy(honest)}.")
    if not (selection.informative or last.beats_chance or of_all.beats_chance):
        sentences.append("The findings tell nothing about the diagnosis of a new patient.")
    elif not selection.informative:
        sentences.append("This set of findings is not clearly better than guessing.")
    size = counted(len(selection.findings), "finding")
    sentences.append(f"With {size}, {percent(last.correct)} of patients set aside as a test get the right diagnosis.")
    return [*sentences, last.comparison(), f"All findings together: {of_accuracy(of_all)}."]


def of_accuracy(accuracy: Accuracy) -> str:
    """With the diagnosis that is missed most."""
    worst = accuracy.classes[accuracy.found.argmin()]
    return f"{percent(accuracy.correct)} right, {percent(accuracy.found.min())} of “{worst}” found"


def of_steps(steps: Sequence[SelectionStep], cases: Dataset) -> Iterator[tuple[str, str]]:
    """What each step adds, and its published criterion."""
    for number, step in enumerate(steps):
        names = listed([cases.variables[index].name for index in step.added])
        yield (f"+ {names}", f"R {step.merit:.3f}") if number else (names, f"B {step.merit:,.0f}")


def of_fills(effects: Sequence[FillEffect]) -> str:
    changed = [one.observed.finding.name for one in effects if one.observed.verdict != one.filled.verdict]
    largest, fills = (
        max(effects, key=lambda one: abs(one.shift)),
        counted(sum(e.fills for e in effects), "filled value"),
    )
    if changed:
        return f"Counting the {fills} changes the verdict for {listed(changed, 3)}."
    if abs(largest.shift) < SMALL_SHIFT:
        return f"Counting the {fills} hardly changes the picture."
    return f"Counting the {fills} changes no verdict; {largest.observed.finding.name} moves most."


def of_structure(structure: Structure) -> str:
    found, chance = structure.figures, structure.chance
    return (
        f"The patients form {counted(round(found.groups), 'group')} ({chance.groups:,.0f} by chance), with "
        f"{counted(int(structure.standards.sum()), 'standard case')} and {counted(round(found.noise), 'noise case')} "
        f"({chance.noise:,.0f} by chance). Compactness {found.compactness:.2f} (chance {chance.compactness:.2f}), "
        f"mean φ {found.mean_phi:.2f} ({chance.mean_phi:.2f}), FRiS {found.fris:z.2f} ({chance.fris:z.2f})."
    )


def of_map(structure: Structure) -> str:
    placed = structure.placed
    if not placed.beats_chance:
        return "The findings do not part the diagnoses: their patients lie mixed."
    parted = [f"“{name}”" for name, found in zip(placed.classes, placed.found, strict=True) if found >= PARTED]
    mixed = [f"“{name}”" for name, found in zip(placed.classes, placed.found, strict=True) if found < PARTED]
    if not mixed:
        return "The findings part the diagnoses: most patients of each lie on its own side of the map."
    if not parted or len(placed.classes) == 2:
        return "The findings part the diagnoses only roughly: many patients lie among another."
    return f"The findings set {listed(parted, 2)} apart, but many with {listed(mixed, 3, 'or')} lie among the others."


def of_case(structure: Structure, case: int) -> str:
    titles, labels = class_titles(structure.cases), structure.cases.labels
    rival = titles[labels[structure.groups.rival[case]]]
    return titles[labels[case]] + (f", but most like a patient with {rival}" if structure.fris[case] < 0 else "")


def of_second_look(structure: Structure) -> str:
    doubtful, twins = len(structure.second_look), int(structure.contradictory.sum())
    if not doubtful:
        return "Every patient is most like another with the same diagnosis."
    text = f"{doubtful:,} of {len(structure.cases):,} cases are most like someone with another diagnosis."
    if twins:
        text += f" For {twins:,} of them, that person has the same value in every finding known for both."
    return text


def _patients(cases: Dataset) -> str:
    patients = len(set(cases.patients.tolist()))
    return counted(patients, "patient") + (f" ({len(cases):,} visits)" if patients < len(cases) else "")
