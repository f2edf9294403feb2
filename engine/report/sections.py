"""The report, section by section. Only the list of filled cells names a patient."""

import math
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from engine.clinical.disclosure import Disclosure
from engine.compactness import wording as compactness_words
from engine.compactness.analysis import Analysis
from engine.compactness.profile import profile
from engine.diagnosis.model import CAUTION
from engine.diagnosis.validation import Validation
from engine.filling.checking import wording as check_words
from engine.filling.checking.check import FillCheck
from engine.imputation import Draws
from engine.progress import SILENT, Progress
from engine.report.blocks import Block, Figure, GapStrips, Style, TableBlock, Text
from engine.report.description import Description
from engine.report.imputation import imputation_blocks
from engine.report.methods import report_methods
from engine.report.missing import checked_error, fill_methods, filled_columns
from engine.report.results import StudyResults
from engine.report.validation import held_out_section
from engine.study.gaps import Gaps, studied
from engine.study.mechanism import Mechanism
from engine.table import Column, Grade, State, Table
from engine.table.fill_methods import method_at
from engine.words import counted, fine_percent, listed

MOST_REMARKS = 12
MOST_RANKED = 20
PROFILES = 2
MOST_LEVELS = 12  # of a finding that is plotted
MOST_LISTED_FILLS = 5_000


def report(
    results: StudyResults,
    title: str,
    draws: Draws | None = None,
    list_fills: bool = False,
    progress: Progress = SILENT,
) -> list[Block]:
    table, methods = results.table, report_methods(results, draws)
    disclosure, naming = results.disclosure, "It names no patient."
    if list_fills:
        naming = "Confidential: it names patients in its list of filled cells."
    elif disclosure.ticked:
        naming = f"It shows {listed(disclosure.ticked)} as recorded, which could identify patients."
    return [
        Text("Missing data report", "title"),
        Text(" · ".join(filter(None, [disclosure.title(title), date.today().isoformat(), naming])), "small"),
        Text(CAUTION, "small"),
        *_summary(table, results.gaps, results.description),
        *_withheld(disclosure),
        *_gaps(results.gaps, results.mechanism),
        *_filling(table, results.check),
        *_compactness(results.compactness, progress),
        *_validation(results.validation),
        *(imputation_blocks(draws, table) if draws else ()),
        Text("Methods, for a paper", "section"),
        *methods.blocks(),
        *(_fill_list(disclosure.source) if list_fills else ()),
    ]


def _summary(table: Table, gaps: Gaps, description: Description | str) -> Iterator[Block]:
    yield Text("The table", "section")
    visits = f", with {len(gaps.rows):,} visits," if gaps.patients < len(gaps.rows) else ""
    yield Text(
        f"The table holds {counted(gaps.patients, 'patient')}{visits} and {counted(len(table.findings), 'finding')}."
    )
    yield from [Text(description)] if isinstance(description, str) else description.blocks()
    for state, what in (
        (State.NOT_APPLICABLE, "Not applicable, and so not counted as missing"),
        (State.BOUND, "Given as a bound such as <0.1, and read as its limit"),
        (State.UNREADABLE, "Unreadable, and not used"),
        (State.QUERIED, "In doubt (a gap code, another unit, impossible), and not used"),
    ):
        if count := _count(studied(table), state):
            yield Text(f"{what}: {counted(count, 'cell')}.", "small")


def _withheld(disclosure: Disclosure) -> Iterator[Block]:
    """Columns that stay behind are counted, not named: where a file has no header, their names are a patient's."""
    columns = disclosure.source.columns
    analysed = [column for column in studied(disclosure.source) if disclosure.leaves(column.id)]
    if others := len(columns) - len(analysed):
        yield Text(f"Not analysed, as identifiers, dates, text or for privacy: {counted(others, 'column')}.", "small")
    for column in analysed:
        if column.id not in disclosure.choices.as_recorded and (change := disclosure.change(column.id)):
            yield Text(f"For privacy, in {disclosure.name(column)}: {change}.", "small")


def _count(columns: Sequence[Column], state: State) -> int:
    return sum(int(np.sum(column.states == state.value)) for column in columns)


def _gaps(gaps: Gaps, mechanism: Mechanism) -> Iterator[Block]:
    yield Text("The gaps", "section")
    yield Text(gaps.summary)
    if not gaps.count:
        return
    yield GapStrips(gaps)
    yield Text("A full-height mark is a gap, a half-height one a fill; the stronger its colour, the more.", "small")
    yield Text("What the gaps go with", "heading")
    yield Text(mechanism.summary)
    yield from _some([link.text for link in mechanism.links], "body")
    yield from _some([f"{caution.title}. {caution.text}" for caution in mechanism.cautions], "warning")
    for title, groups in (("Commonest patterns", gaps.patterns), (f"Gaps per {gaps.row_noun}", gaps.by_count)):
        rows = [[f"{g.title:.160}", f"{len(g.rows):,}", fine_percent(len(g.rows) / len(gaps.rows))] for g in groups]
        yield TableBlock([[title, f"{gaps.row_noun.capitalize()}s", "Share"], *rows])


def _some(remarks: list[str], style: Style) -> Iterator[Block]:
    yield from (Text(remark, style) for remark in remarks[:MOST_REMARKS])
    if len(remarks) > MOST_REMARKS:
        yield Text(f"Lacuna's Gaps panel shows {len(remarks) - MOST_REMARKS:,} more.", "small")


def _filling(table: Table, check: FillCheck | str) -> Iterator[Block]:
    yield Text("Filling, and its checked accuracy", "section")
    methods = fill_methods(table)
    grades = np.bincount(
        np.concatenate([np.empty(0, int), *(c.fills["grade"] for c in filled_columns(table))]), minlength=len(Grade)
    )
    by_grade = ", ".join(f"{grades[grade]:,} {grade.word}" for grade in reversed(Grade))
    done = f"Filled cells: {grades.sum():,} ({by_grade})." if grades.any() else "No gap has been filled."
    how = " ".join(f"Estimates come from {method.description}." for method in methods)
    yield Text(f"{done} {how} A fill is an estimate, and cannot exclude an abnormal result.")
    if stale := _count(table.columns, State.STALE):
        yield Text(f"Fills made before a later change to their patient's findings: {stale:,}.", "warning")
    if isinstance(check, str):
        yield Text(check)
        return
    yield Text(" ".join(checked_error(table, check, methods[0])))
    yield Text(
        f"{check.how} Over all these columns, with gaps or without: {check_words.verdict(check)} "
        f"{check_words.honesty(check, methods[0].key)}"
    )
    counts = ["Filled", *(f"{len(table.column(each.column.id).fills):,}" for each in check.columns)]
    rows = check_words.column_rows(check, methods[0].key)
    yield TableBlock([[*row, count] for row, count in zip(rows, counts, strict=True)])
    yield Text(f"{check_words.ERRORS} The typical value is {check_words.TYPICAL_VALUE}.", "small")
    if len(rows := check_words.diagnosis_rows(check, methods[0].key)) > 1:
        yield from (TableBlock(rows), Text(check_words.RELATIVE_ERRORS, "small"))


def _compactness(analysis: Analysis | str, progress: Progress) -> Iterator[Block]:
    yield Text("Which findings separate the diagnoses", "section")
    if isinstance(analysis, str):
        yield Text(analysis)
        return
    ranking, words = analysis.ranking, compactness_words
    shown = f" The best {MOST_RANKED} are shown." if len(ranking.findings) > MOST_RANKED else ""
    yield from (Text(words.of_ranking(ranking.cases, ranking.findings) + shown), Figure("ranking", analysis))
    for ranked in ranking.findings[:PROFILES]:
        if ranked.informative and len(ranked.finding.levels) <= MOST_LEVELS:
            close = profile(ranking.cases, ranked, progress)
            yield Text(ranked.finding.name, "heading")
            yield from (Text(f"{words.of_rule(close)} {words.of_counts(close)}"), Figure("profile", analysis, close))
            yield Text(words.of_criteria(close), "small")
    yield from (Text("Pairs of findings", "heading"), Text(words.of_latent(analysis.latent)))
    if analysis.latent.best:
        yield from (Figure("latent", analysis), Text(words.of_search(analysis.latent), "small"))
    yield from (Text("A small set of findings", "heading"), Text(" ".join(words.of_selection(analysis.selection))))
    yield Figure("selection", analysis)
    yield Text("Map of the patients", "heading")
    yield from (Text(words.of_map(analysis.structure)), Figure("map", analysis))
    yield Text(f"{words.MAP_METHOD} {words.of_structure(analysis.structure)}", "small")
    if analysis.changes:
        yield from (Text("What filling changes", "heading"), Figure("changes", analysis))
    yield from (Text(note, "small") for note in analysis.notes)


def _validation(validation: Validation | str) -> Iterator[Block]:
    yield Text("How often the diagnosis wizard is right", "section")
    if isinstance(validation, str):
        yield Text(validation)
        return
    yield from held_out_section(validation)


def _fill_list(table: Table) -> Iterator[Block]:
    yield Text("Filled cells", "section")
    cells = [(column, fill) for column in table.columns for fill in column.fills[:MOST_LISTED_FILLS]]
    total = sum(len(column.fills) for column in table.columns)
    if not total:
        yield Text("No gap has been filled.")
        return
    if total > MOST_LISTED_FILLS:
        yield Text(f"The first {MOST_LISTED_FILLS:,} of {total:,}; an export lists them all.", "warning")
    cells.sort(key=lambda cell: cell[1]["row"])
    header = ["Patient", "Column", "Estimate", "90% range, or chance", "Grade", "Method"]
    yield TableBlock([header, *(_fill_row(table, *cell) for cell in cells[:MOST_LISTED_FILLS])], len(header))


def _fill_row(table: Table, column: Column, fill: np.void) -> list[str]:
    row, low, high, confidence = int(fill["row"]), float(fill["low"]), float(fill["high"]), float(fill["confidence"])
    sureness = "–" if math.isnan(confidence) else fine_percent(confidence)
    if column.is_number and not math.isnan(low):
        sureness = f"{column.spell_one(low)} to {column.spell_one(high)}"
    grade = Grade(fill["grade"]).word + ", outdated" * (column.state(row) == State.STALE)
    return [table.patient(row), column.name, column.text(row), sureness, grade, method_at(fill["method"]).label]
