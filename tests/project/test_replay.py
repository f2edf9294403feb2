"""Next month's workbook must give the table that the same steps would have built from it."""

import numpy as np
import pytest

from engine.building import replay
from engine.building.append import append
from engine.building.duplicates import merge_duplicates, usual_record_keys
from engine.building.join import JoinPlan, Several, join, usual_dates, usual_keys
from engine.building.levels import rename_levels
from engine.building.long import to_visits
from engine.building.split import split
from engine.building.visit_names import find_repeated
from engine.building.wide import to_patients
from engine.clinical.design.inference import with_inferred_design
from engine.clinical.diagnoses import relabel
from engine.clinical.units.converting import convert_column, unify_column
from engine.clinical.units.pivot import pivot
from engine.clinical.units.result_lists import find_result_list
from engine.files.reading import Reading, ReadOptions
from engine.history import ChangeKind, prepare
from engine.project import load_project, save_project
from engine.project.update import Outcome, plan_update
from engine.table import edits
from engine.table.build import table_of
from engine.table.formula import add_computed_column

QUIET = {Outcome.NEW_ROW, Outcome.NEW_COLUMN, Outcome.NEW_VALUE}


def sheet(lines):
    header, *rows = lines
    cells = {name: list(map(str, column)) for name, column in zip(header, zip(*rows, strict=True), strict=True)}
    return with_inferred_design(table_of(cells))


def ward(patients, visits, changed=None):
    """`changed` gives other cells, by patient, visit (or 0) and heading. P1 has no result in the first month."""
    people = [["Patient ID", "Age", "Sex", "Glucose", "Size"]]
    labs = [["Record", "Date", "Hb (g/dL)", "Pain"]]
    for n in range(patients):
        glucose = 90 + n if n % 3 else round(4.62 + n / 20, 2 if n > 29 else 1)
        people.append([f"P{n}", 40 + n, 1 + n % 2, glucose, f"{10 + n % 3}x{5 + n % 4}"])
        for visit in range(1, visits + 1) if n != 1 or visits > 2 else ():
            labs.append([f"P{n}", f"2025-0{visit}-{n % 15 + 13}", round(10 + n / 10 + visit, 1), (n + visit) % 5])
    for (patient, visit, name), text in (changed or {}).items():
        lines = labs if visit else people
        [line for line in lines if line[0] == patient][max(visit - 1, 0)][lines[0].index(name)] = text
    return {"Patients": sheet(people), "Labs": sheet(labs)}


class Clinician:
    def __init__(self, recorded, book):
        self.book, self.history = book, recorded(next(iter(book.values())))

    @property
    def table(self):
        return self.history.table

    def build(self, step):
        self.history.commit(prepare("Build", self.table, lambda table: step(table).table, ChangeKind.BUILD))

    def edit(self, name, edit, /, *args, **options):
        self.history.apply("Edit", lambda table: edit(table, table.named(name).id, *args, **options))

    def row(self, patient, visit=0):
        return [row for row in range(len(self.table)) if self.table.patient(row) == patient][visit]

    def type(self, name, patient, text, visit=0):
        self.edit(name, edits.set_cells, [self.row(patient, visit)], [text])

    def join(self, **plan):
        labs = self.book["Labs"]
        self.build(lambda table: join(table, labs, JoinPlan(usual_keys(table, labs), **plan), "Labs"))

    def widen(self, by_value=False):
        self.build(lambda table: to_patients(table, table.design.patient, table.design.time, by_value))


@pytest.fixture
def plan(monkeypatch):
    """Of an update from these sheets, which are read without a file."""

    def plan(project, book):
        def read(name):
            return Reading(book[name or next(iter(book))], ReadOptions(name or next(iter(book))), tuple(book))

        monkeypatch.setattr(replay, "read_file", lambda path, options, progress: read(options.sheet))
        monkeypatch.setattr(replay, "read_export", lambda table, path, options, progress: read(options.sheet))
        monkeypatch.setattr(replay, "read_other", lambda table, path, options, progress: (read(options.sheet), ""))
        return plan_update(project, replay.shaped_export(project, None, ReadOptions())[0])

    return plan


def apply(user, update):
    user.history.commit(prepare("Update", user.table, lambda t: update.apply(t, update.recommended), ChangeKind.UPDATE))


def records(table):
    def said(column, row):
        return round(column.values[row], 0) if column.spec.conversions and column.known[row] else column.text(row)

    return sorted(repr(sorted((c.name, said(c, row)) for c in table.columns)) for row in range(len(table)))


def listed(update, outcome):
    return [tuple(update.listing.entry(entry).values())[1:] for entry in update.entries(outcome)]


def renamed_converted_joined(user):
    user.edit("Patient ID", edits.change_spec, name="Patient no")
    user.edit("Age", edits.change_spec, name="Age at entry")
    user.type("Age at entry", "P2", "24")
    user.type("Glucose", "P4", "99")
    user.edit("Glucose", unify_column, 0)
    user.build(lambda table: rename_levels(table, table.named("Sex").id, {"1": "male", "2": "female"}))
    user.join(several=Several.ALL)
    user.edit("Hb (g/dL)", convert_column, "g/dL", "g/L")
    user.edit("Hb (g/L)", edits.change_spec, name="Haemoglobin")


def widened_after_corrections(user):
    user.history.apply("Delete", lambda table: edits.delete_rows(table, [user.row("P7")]))
    user.join(several=Several.ALL)
    user.edit("Pain", edits.change_spec, name="Pain score")
    user.type("Hb (g/dL)", "P3", "9.9", visit=1)
    user.type("Pain score", "P5", "")
    user.history.apply("Delete", lambda table: edits.delete_rows(table, [user.row("P6")]))
    user.history.apply("Formula", lambda table: add_computed_column(table, "Twice", "`Pain score` * 2"))
    user.widen()


def split_and_whole_deleted(user):
    user.build(lambda table: split(table, table.named("Size").id, "x", ["Length", "Width"]))
    user.history.apply("Delete", lambda table: edits.delete_columns(table, [table.named("Size").id]))


def relabelled(user):
    user.edit("Size", relabel, {"10x5": "11x5"})


def joined_by_first_result(user):
    user.join(several=Several.FIRST)
    user.edit("Pain", edits.change_spec, name="First pain")


@pytest.mark.parametrize(
    "steps",
    [renamed_converted_joined, widened_after_corrections, split_and_whole_deleted, relabelled, joined_by_first_result],
)
def test_two_months_give_what_the_same_steps_would_build(recorded, plan, steps, tmp_path):
    user = Clinician(recorded, ward(30, 2))
    steps(user)
    save_project(tmp_path / "ward.lacuna", user.table, user.history.project.trail)
    unchanged = plan(load_project(tmp_path / "ward.lacuna"), user.book)
    assert not unchanged.doubts and set(unchanged.counts()) <= {Outcome.DELETED_COLUMN}
    for book in (ward(33, 3), ward(34, 4)):
        update = plan(user.history.project, book)
        assert not update.doubts and set(update.counts()) <= QUIET | {Outcome.DELETED_COLUMN}
        apply(user, update)
        steps(fresh := Clinician(recorded, book))
        assert records(user.table) == records(fresh.table)


def test_true_changes_are_listed_and_a_contradicted_correction_stays(recorded, plan):
    renamed_converted_joined(user := Clinician(recorded, ward(30, 2)))
    changed = {("P2", 0, "Age"): 43, ("P5", 2, "Hb (g/dL)"): 8.1, ("P8", 0, "Sex"): 2}
    update = plan(user.history.project, ward(30, 2, changed))
    assert set(update.counts()) == {Outcome.CHANGED, Outcome.CONFLICT}
    assert {entry[1:] for entry in listed(update, Outcome.CONFLICT)} == {("Age at entry", "24", "43")}
    assert {entry[1:] for entry in listed(update, Outcome.CHANGED)} == {
        ("Sex", "male", "female"),
        ("Haemoglobin", "125", "81"),
    }


def test_a_correction_that_was_moved_to_another_column_is_not_overwritten(recorded, plan):
    widened_after_corrections(user := Clinician(recorded, ward(30, 2)))
    update = plan(user.history.project, ward(30, 2, {("P3", 2, "Hb (g/dL)"): 12.6}))
    assert (listed(update, Outcome.CONFLICT), len(update.listing)) == ([("P3", "Hb_2 (g/dL)", "9.9", "12.6")], 1)


def test_counted_visits_stop_an_export_that_lacks_the_first(recorded, plan):
    widened_after_corrections(user := Clinician(recorded, ward(30, 2)))
    book = ward(30, 3)
    book["Labs"] = book["Labs"].take(np.arange(2, 90, 3))
    update = plan(user.history.project, book)
    assert update.is_stopped and "counts each patient's visits" in update.doubts[0]


def test_new_visits_take_a_patients_corrected_identifier_and_sex(recorded, plan):
    user = Clinician(recorded, ward(30, 2))
    user.join(several=Several.ALL)
    rows = [user.row("P3"), user.row("P3", 1)]
    user.edit("Sex", edits.set_cells, rows, ["1"])
    user.edit("Patient ID", edits.set_cells, rows, ["P300"])
    apply(user, plan(user.history.project, ward(30, 3)))
    assert user.table.named("Sex").text(user.row("P300", 2)) == "1"


def test_each_of_two_joined_files_updates_its_own_columns(recorded, plan):
    renamed_converted_joined(user := Clinician(recorded, ward(30, 2)))
    book = ward(33, 3, {("P8", 0, "Age"): 84})
    for name in book:
        apply(user, plan(user.history.project, {"export": book[name]}))
    renamed_converted_joined(fresh := Clinician(recorded, book))
    assert records(user.table) == records(fresh.table)


def test_the_nearest_date_is_sought_again(recorded, plan):
    def built(book):
        visits = [["Patient ID", "Seen"], *([f"P{n}", f"2025-03-{n % 15 + 12}"] for n in range(20))]
        user, labs = Clinician(recorded, {"Clinic": sheet(visits), "Labs": book["Labs"]}), book["Labs"]
        user.build(lambda t: join(t, labs, JoinPlan(usual_keys(t, labs)[:1], usual_dates(t, labs), 40), "Labs"))
        return user

    user, fresh = built(ward(20, 2)), built(ward(20, 3))
    apply(user, plan(user.history.project, fresh.book))
    assert records(user.table) == records(fresh.table)


def sites(count):
    north = [["Patient ID", "Age", "Hb"], *([f"N{n}", 40 + n, 12 + n / 10] for n in range(count))]
    south = [["Patient ID", "Years", "Hb"], *([f"S{n}", 50 + n, 11 + n / 10] for n in range(count))]
    return {"North": sheet(north), "South": sheet(south)}


def appended(user):
    south = user.book["South"]
    user.build(lambda table: append(table, south, "South", {1: table.named("Age").id}, "North"))


def wide_sheet(count):
    visits = range(1, 3 if count < 10 else 4)
    lines = ([f"P{n}", 40 + n, *(round(11 + n / 10 + visit, 1) for visit in visits)] for n in range(count))
    return {"Sheet": sheet([["Patient ID", "Age", *(f"Hb_{visit}" for visit in visits)], *lines])}


def lengthened(user):
    user.type("Hb_2", "P3", "9.9")
    user.build(lambda table: to_visits(table, find_repeated(table)))


def results(count):
    tests = ("Sodium", 135, "mmol/L"), ("Creatinine", 70, "µmol/L"), ("Haemoglobin", 120, "g/L")
    lines = ([f"P{n}", "2025-01-20", test, low + n, unit] for n in range(count) for test, low, unit in tests)
    return {"Sheet": sheet([["Patient ID", "Date", "Test", "Result", "Unit"], *lines])}


def pivoted(user):
    user.type("Result", "P3", "77", visit=1)
    user.history.apply("Pivot", lambda table: pivot(table, find_result_list(table)).table)
    user.edit("Sodium", edits.change_spec, name="Na")


def doubled(count):
    lines = [[f"P{n}", 40 + n, ""] for n in range(count)] + [["P2", "", 12.5], [f"P{count - 1}", "", 13.5]]
    return {"Sheet": sheet([["Patient ID", "Age", "Hb"], *lines, *[["P7", "", 13.5]] * (count > 8)])}


def merged(user):
    user.build(lambda table: merge_duplicates(table, usual_record_keys(table)))


def by_unit_column(count):
    lines = ([f"P{n}", *((round(0.7 + n / 10, 1), "mg/dL") if n % 3 else (60 + n, "µmol/L"))] for n in range(count))
    return {"Sheet": sheet([["Patient ID", "Creatinine", "Creatinine unit"], *lines])}


def unified(user):
    user.edit("Creatinine", unify_column, "µmol/L")


@pytest.mark.parametrize(
    ("book", "steps"),
    [(sites, appended), (wide_sheet, lengthened), (results, pivoted), (doubled, merged), (by_unit_column, unified)],
)
def test_other_steps_are_done_again(recorded, plan, book, steps):
    steps(user := Clinician(recorded, book(8)))
    assert not len(plan(user.history.project, user.book).listing)
    assert not len(plan(user.history.project, {"Saved from the table": user.table}).listing)
    update = plan(user.history.project, book(12))
    assert not update.doubts and set(update.counts()) <= QUIET
    apply(user, update)
    steps(fresh := Clinician(recorded, book(12)))
    assert records(user.table) == records(fresh.table)


def test_a_step_that_was_undone_is_not_done_again(recorded, plan):
    user = Clinician(recorded, ward(30, 2))
    user.join(several=Several.ALL)
    user.history.undo()
    assert set(plan(user.history.project, ward(31, 3)).counts()) == {Outcome.NEW_ROW}
