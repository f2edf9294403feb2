import re
from dataclasses import replace

import numpy as np
import pytest

from engine.clinical.disclosure import disclosed
from engine.clinical.findings.bedside import in_unit_of, in_words, is_found_by, source_of
from engine.clinical.units.converting import convert_column
from engine.diagnosis import wording
from engine.diagnosis.cases import past_cases
from engine.diagnosis.model import fit
from engine.diagnosis.work_ups import WorkUp, WorkUps, add_to_table, discard, keep
from engine.history import prepare
from engine.project.audit_design import setting_changes
from engine.table import Scale, Spec
from engine.table.build import column_of
from engine.table.serialization import to_json

MONDAY, LATER, TUESDAY = "2027-03-01T09:00:00+00:00", "2027-03-01T09:05:00+00:00", "2027-03-02T08:00:00+00:00"


@pytest.fixture
def bed_4(clinic):
    return WorkUp(name="Bed 4").with_answer(clinic.named("fever"), "39.4", MONDAY)


def test_a_later_result_keeps_what_was_known_before_it(clinic, bed_4):
    fever, rash = clinic.named("fever"), clinic.named("rash")
    corrected = bed_4.with_answer(fever, "38.4", LATER)
    assert [entry.text for entry in corrected.entries] == ["38.4"]
    later = corrected.with_answer(fever, "37", TUESDAY).with_answer(rash, "yes", TUESDAY)
    assert later.answers(clinic) == {fever.id: "37", rash.id: "yes"}
    assert later.before_latest.answers(clinic) == {fever.id: "38.4"}
    assert later.with_answer(rash, "", TUESDAY).answers(clinic) == {fever.id: "37"}


def test_work_ups_are_stored_as_json_and_their_numbers_never_return(clinic, bed_4):
    table = keep(discard(keep(keep(clinic, bed_4), WorkUp(name="B")), 2), WorkUp(name="C"))
    reread = WorkUps.of(replace(table, settings=to_json(dict(table.settings))))
    assert [(each.number, each.name) for each in reread.cases] == [(1, "Bed 4"), (3, "C")]
    assert reread.cases[0].entries == bed_4.entries
    assert prepare("", clinic, lambda table: keep(table, bed_4)).only_work_ups


def test_the_audit_trail_tells_only_what_changed(clinic, bed_4):
    before = keep(keep(clinic, bed_4), WorkUp(name="B"))
    after = keep(before, WorkUps.of(before).find(1).with_answer(clinic.named("fever"), "38", TUESDAY))
    changes = setting_changes(after, "work_ups", before.settings["work_ups"], after.settings["work_ups"])
    assert changes == [("fever", "39.4", "38", "work-up 1: finding")]


def test_converting_a_column_does_not_change_what_an_open_case_means(clinic, bed_4):
    fever = clinic.named("fever").id
    table = convert_column(keep(clinic, bed_4), fever, "°C", "°F")
    work_up = WorkUps.of(table).find(1)
    assert work_up.answers(table) == {fever: "39.4 °C"}
    assert add_to_table(table, work_up, "N-1", "flu").column(fever).text(120) == "102.9"


def test_confirming_a_patient_of_the_table_adds_no_row(clinic):
    work_up = WorkUp(row_id=int(clinic.row_ids[5])).with_answer(clinic.named("noise"), "61", MONDAY)
    table = add_to_table(clinic, work_up, "", "measles")
    assert len(table) == 120 and not WorkUps.of(table).open
    assert [table.named(name).text(5) for name in ("id", "noise", "dx")] == ["P-005", "61", "measles"]


def test_no_work_up_reaches_what_others_will_see(clinic, bed_4):
    table = keep(clinic, replace(bed_4, name="Zebedee"))
    assert "Zebedee" in repr(table.settings) and "Zebedee" not in repr(disclosed(table).settings)


@pytest.mark.parametrize(
    ("name", "words", "source"),
    [
        ("serum_creatinine", "Serum creatinine", "laboratory"),
        ("ggt", "GGT", "laboratory"),
        ("pH", "pH", "laboratory"),
        ("heartRate", "Heart Rate", "bedside"),
        ("age", "Age", "bedside"),
        ("coronary.artery.disease", "Coronary artery disease", "bedside"),
        ("acanthosis_nigricans", "Acanthosis nigricans", "bedside"),
        ("liver_biopsy_grade", "Liver biopsy grade", "invasive"),
        ("Thallium scan", "Thallium scan", "imaging"),
        ("chest_xray", "Chest xray", "imaging"),
        ("LVEF", "LVEF", "imaging"),
        ("CT angiography", "CT angiography", "imaging"),
        ("csf_glucose", "Csf glucose", "invasive"),
    ],
)
def test_names_as_words_and_how_findings_are_obtained(name, words, source):
    column = column_of(name, ["1"], Spec(name))
    assert (in_words(name), source_of(column)) == (words, source)
    assert is_found_by(column, words) and not is_found_by(column, "zinc")


@pytest.mark.parametrize(
    ("typed", "held"),
    [("1.2", "1.2"), ("88.4 µmol/L", "1"), ("<44.2 umol/l", "<0.5"), ("12 mg/L", "1.2"), ("3 kg", "3 kg")],
)
def test_a_value_may_be_typed_in_another_unit(typed, held):
    column = column_of("creatinine", ["0.9", "1.1"], Spec("creatinine", Scale.RATIO, unit="mg/dL"))
    assert in_unit_of(column, typed)[0] == held


def test_reasons_agree_with_the_counts_beside_them(model, consult, clinic):
    labels, checked = np.array([clinic.diagnosis.text(row) for row in range(120)]), 0
    for row in range(0, 120, 7):
        result = consult(model, **{column.name: column.text(row) for column in clinic.findings})
        for diagnosis, in_favour in np.ndindex(3, 2):
            for reason in result.reasons(diagnosis, bool(in_favour)):
                tally, values = reason.tally, model.cases.findings[reason.finding].values
                such = values == values[row] if tally.cut is None else (values > tally.cut) == tally.above
                own = labels == model.cases.names[diagnosis]
                assert such[row] and (tally.own, tally.others) == (such[own].sum(), such[~own].sum())
                lower, higher = (such[~own].mean(), such[own].mean())[:: 1 if in_favour else -1]
                assert higher >= lower * {"slightly": 1.1, "moderately": 2, "strongly": 5}[reason.strength]
                checked += 1
    assert checked > 50


def test_no_reason_is_strong_on_a_handful_of_cases(cells_of, build, consult):
    cells = cells_of(42)
    cells["rash"] = ["yes" if dx == "measles" else "no" for dx in cells["dx"]]
    cells["rash"][cells["dx"].index("cold")] = "yes"
    result = consult(fit(past_cases(build(cells))), rash="yes")
    text = wording.reason(result, result.reasons(2, True)[0], 2)[1]
    assert re.fullmatch(r"Moderately \(few cases\): seen in 7 of 7 of its cases, 3% of the others", text)


def test_must_not_miss_keeps_a_diagnosis_longer_and_changes_no_probability(model, consult):
    pairs = [
        [consult(model, fever=f"{fever:.1f}", must_not_miss=marked) for marked in ((), ("measles",))]
        for fever in np.arange(36.4, 38.5, 0.2)
    ]
    assert all(usual.probabilities == pytest.approx(marked.probabilities) for usual, marked in pairs)
    assert all(marked.not_excluded[2] >= usual.not_excluded[2] for usual, marked in pairs)
    assert any(marked.not_excluded[2] > usual.not_excluded[2] for usual, marked in pairs)
    asked = [consult(model, rash="no", must_not_miss=marked).questions for marked in ((), ("measles",))]
    assert asked[0][0].bits != asked[1][0].bits
