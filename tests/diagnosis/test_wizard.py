import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QLabel, QLineEdit, QMessageBox

from engine.diagnosis.settings import DiagnosisSettings
from engine.diagnosis.work_ups import WorkUps
from engine.files.reading import read_table
from engine.report.differential import printout
from engine.table import Role, Scale
from engine.table.edits import change_spec, set_cells
from engine.table.formula import add_computed_column
from gui.diagnose.batch import BatchDialog
from gui.diagnose.details import DetailsDialog
from gui.printing.layout import lay_out
from tests.support.wizard import LEFT, open_wizard

SHARES = [("cold", "50%"), ("flu", "33%"), ("measles", "17%")]


def test_answers_update_everything_and_gather_in_a_short_list(start, workspace):
    user = start()
    page = user.page
    assert user.shown() == SHARES and user.listed() == []
    user.type("fever", "39.4")
    assert page.guidance.asks[0].name.text() == "Rash" and user.listed() == ["Fever (°C)"]
    user.click(page.guidance.asks[0].skip)
    assert "rash" not in [question.column.name for question in user.consultation.result.questions]
    user.type("rash", "y")
    assert page.headline.text().startswith("Most probably “measles” (")
    assert page.differential.in_favour.lines[0][0].text() == "Rash: yes"
    user.click_cell(page.differential.table, 2)
    assert page.differential.against.lines[0][0].text() == "Fever (°C): 39.4"
    user.click_cell(page.guidance.similar, 0)
    assert workspace.table.patient(workspace.current_cell()[0]) == page.guidance.similar.text(0, 0)
    user.click(user.wizard.new)
    assert user.shown() == SHARES and user.listed() == []
    assert (user.field("fever").editor.text(), user.field("rash").editor.currentText()) == ("", "unknown")
    assert len(WorkUps.of(workspace.table).open) == 1
    user.click(page.form.show_all)
    assert user.listed() == ["Fever (°C)", "Fever f", "Noise", "Rash"]
    controls = [control for kind in (QLineEdit, QComboBox) for control in page.findChildren(kind)]
    assert all(control.accessibleName() for control in controls)


def test_the_next_question_is_answered_on_the_spot(start, qtbot):
    user = start()
    ask = next(each for each in user.page.guidance.asks if each.name.text() == "Fever (°C)")
    qtbot.keyClicks(ask.number, "103 F\r")
    user.wait()
    assert user.field("fever").note.text() == "Counts as 39.44 °C."
    user.click(next(choice for choice in user.page.guidance.asks[0].levels if choice.text() == "yes"))
    assert user.field("rash").editor.currentText() == "yes" and user.shown()[0][0] == "measles"


def test_a_unit_that_is_not_known_is_asked_for(start, kidneys, qtbot):
    user = start(set_cells(kidneys, kidneys.named("haemoglobin").id, range(0, 240, 3), ["9.9"] * 80))
    user.type("haemoglobin", "104 g/L")
    field = user.field("haemoglobin")
    assert "unit of the past cases is not known" in field.query.text() and user.shown()[0][1] == "?"
    qtbot.keyClicks(field.unit, "g")
    user.wait()
    qtbot.waitUntil(lambda: user.field("haemoglobin").note.text() == "Counts as 10.4 g/dL.")


def test_must_not_miss_is_marked_beside_the_diagnosis(start, workspace):
    user = start()
    user.type("fever", "38.2")
    user.click_cell(user.page.differential.table, [name for name, _ in user.shown()].index("measles"))
    user.page.differential.must_not_miss.click()
    user.wait()
    assert DiagnosisSettings.of(workspace.table).must_not_miss == ["measles"]
    assert user.page.change.text().startswith("Must not be missed, and not yet excluded: “measles”.")
    assert user.page.guidance.asks[0].name.text() == "Rash"


def test_the_entropy_rule_is_only_under_details(start, qtbot):
    user = start()
    user.type("fever", "39.4")
    assert not any(re.search("ntropy|bits|shares", each.text()) for each in user.page.findChildren(QLabel))
    user.click(user.page.differential.details)
    details = user.page.findChild(DetailsDialog)
    qtbot.waitUntil(lambda: "has no part in Lacuna's answer" in details.opinion.text())
    assert details.gains.text(0, 1).endswith("bits")


def test_the_picture_shows_what_is_typical(start, qtbot):
    user = start()
    user.type("fever", "39.4")
    table = user.wizard.open_page("What is t&ypical").table
    qtbot.waitUntil(lambda: table.model().rowCount() == 4)
    rows = {table.text(row, 0): [table.text(row, column) for column in range(1, 5)] for row in range(4)}
    assert rows["Fever (°C)"][0] == "39.4" and rows["Fever (°C)"][1].endswith("▼")
    assert ["▲" in text for text in rows["Rash"][1:]] == [False, False, True]


def test_a_finding_that_never_differed_can_be_entered_and_warns(start, cells_of, build):
    user = start(build(cells_of(60) | {"stiff_neck": ["no"] * 60}))
    user.type("fever", "39.4")
    user.type("stiff_neck", "yes")
    assert "Every past case had no" in user.page.warnings.text() and user.shown()[0][1] == "?"
    user.click(user.field("stiff_neck").confirm)
    assert "Every past case had no" in user.page.warnings.text() and user.shown()[0][1].endswith("%")


def test_a_computed_finding_follows_its_sources(start, clinic):
    user = start(add_computed_column(clinic, "product", "fever * noise"))
    user.type("fever", "39.5")
    assert "Product" not in user.listed()
    user.type("noise", "50")
    assert user.field("product").editor.text() == "1975" and user.field("product").editor.isReadOnly()
    user.click(user.wizard.new)
    assert user.listed() == []


def test_many_findings_are_marked_at_once(start, workspace, qtbot):
    user = start()
    setup = user.wizard.setup
    user.wizard.tabs.setCurrentWidget(setup)
    setup.view.selectRow(0)
    qtbot.keyClick(setup.view, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    user.click(setup.for_selected["Invasive"])
    assert [column.spec.source for column in workspace.table.findings] == ["invasive", "invasive", "", ""]


def test_a_far_value_counts_but_shows_no_probability_until_confirmed(start, qtbot):
    user = start()
    user.type("rash", "n")
    user.type("fever", "46")
    qtbot.waitUntil(user.field("fever").query.isVisible)
    assert user.shown()[0] == ("flu", "?")
    user.click(user.field("fever").confirm)
    assert not user.field("fever").query.isVisible()
    assert user.shown()[0][1].endswith("%") and not user.page.warnings.isVisible()


def test_an_unexplained_finding_is_named_first_and_on_paper(start, kidneys):
    user = start(kidneys)
    for name, text in {"haemoglobin": "15", "urea": "30", "albumin": "42", "creatinine": "4.5"}.items():
        user.type(name, text)
    assert user.page.warnings.text().startswith("⚠ “healthy” does not explain creatinine 4.5.")
    assert user.shown() == [("healthy", "?"), ("kidney disease", "?")]
    blocks = printout(user.consultation.result, "new patient", "kidneys")
    assert "does not explain creatinine" in repr(blocks) and "['healthy', '?'" in repr(blocks)


def test_a_grade_that_the_table_lacks_can_be_typed(start, cells_of, build, qtbot):
    cells = cells_of(60)
    table = build(cells | {"pain": [str(row % 2 + (dx != "cold")) for row, dx in enumerate(cells["dx"])]})
    user = start(change_spec(table, table.named("pain").id, scale=Scale.ORDINAL))
    user.type("pain", "3")
    assert "counts as 2" in user.field("pain").query.text() and user.shown()[0] == ("flu", "?")
    user.click(user.wizard.new)
    assert user.field("pain").editor.currentText() == "unknown" and not user.consultation.answers


def test_set_up_chooses_the_diagnosis_findings_shares_and_ranges(start, workspace, cells_of, build, qtbot):
    cells = cells_of(60)
    table = build(cells | {"ward": [dx[0] for dx in cells["dx"]]})
    user = start(change_spec(table, table.diagnosis.id, role=Role.OUTCOME))
    setup = user.wizard.setup
    assert setup.isVisible() and "Choose the column" in setup.problem.text()
    qtbot.keyClicks(setup.diagnosis, "d")
    qtbot.waitUntil(lambda: not user.consultation.problem)
    user.wait()
    assert "“ward”" in setup.giveaway.text()
    assert "ward" not in [column.name for column in user.consultation.result.cases.findings]
    user.click(setup.keep)
    assert "ward" in [column.name for column in user.consultation.result.cases.findings]
    assert not setup.keep.isVisible()
    box = setup.shares.boxes["measles"]
    box.selectAll()
    qtbot.keyClicks(box, "50\r")
    user.wait()
    assert user.shown() == [("measles", "50%"), ("cold", "30%"), ("flu", "20%")]
    assert "as you set them" in user.page.differential.scope.text()
    assert setup.view.isColumnHidden(2)
    user.click(setup.details.toggle)
    user.click_cell(setup.view, 0, 2)
    assert setup.view.state() == QAbstractItemView.State.EditingState
    qtbot.keyClicks(setup.view.findChild(QLineEdit), "38\r")
    qtbot.waitUntil(lambda: DiagnosisSettings.of(workspace.table).ranges == {"1": [38.0]})


def test_a_half_typed_share_is_dropped_when_the_diagnoses_change(start, workspace, qtbot):
    user = start()
    shares, diagnosis = user.wizard.setup.shares, workspace.table.diagnosis
    user.wizard.tabs.setCurrentWidget(user.wizard.setup)
    box = shares.boxes["measles"]
    box.setFocus()
    box.selectAll()
    qtbot.keyClicks(box, "50")
    workspace.edit("Merge", lambda table: change_spec(table, diagnosis.id, gap_codes=("measles",)))
    qtbot.waitUntil(lambda: "measles" not in shares.boxes)
    assert DiagnosisSettings.of(workspace.table).shares == {}


def test_the_record_shows_each_rule(start):
    user = start()
    record = user.wizard.open_page("How often it is &right")
    user.qtbot.waitUntil(record.isVisible)
    every, half = user.consultation.validation.checks
    assert record.rules.text(0, 1) == str(every.rules[0].accuracy)
    user.qtbot.keyClick(record.condition, Qt.Key.Key_Down)
    user.click_cell(record.rules, 1)
    assert record.diagnoses.text(1, 2) == str(half.rules[1].sensitivity(1))
    assert record.confusion.model().headerData(4, Qt.Orientation.Horizontal) == "No answer"
    user.qtbot.waitUntil(lambda: bool(record.view.at_threshold.text()))
    assert len(record.view.plots[1].plotItem.items) == 3


def test_the_printout_names_no_other_patient_and_keeps_text_as_text(
    start, cells_of, build, workspace, settle, tmp_path, monkeypatch
):
    cells = cells_of(60)
    cells["dx"] = [dx.replace("flu", "<b>flu</b> & co") for dx in cells["dx"]]
    user = start(build(cells), row=3)
    (page,) = lay_out(printout(user.consultation.result, "P-003", "<i>t"), {})
    text = page.text
    assert text.count("P-0") == 1 and "Confidential" in text and len(user.wizard.printed()) == 1
    assert "<b>flu</b> & co" in text and "<i>t" in text and "not a certified medical device" in text
    monkeypatch.setattr(workspace, "ask_file_to_save", lambda *_: tmp_path / "result.pdf")
    user.click(user.wizard.pdf)
    settle()
    assert (tmp_path / "result.pdf").read_bytes().rstrip().endswith(b"%%EOF")


def test_a_file_is_diagnosed_and_never_overwritten(start, workspace, tmp_path, monkeypatch, qtbot):
    user, new = start(), tmp_path / "new.csv"
    new.write_text("fever,rash\n39.4,yes\n36.8,no\n")
    targets = iter([tmp_path / "out.xlsx", new])
    monkeypatch.setattr(workspace, "ask_file_to_open", lambda *_: new)
    monkeypatch.setattr(workspace, "ask_file_to_save", lambda *_: next(targets))
    user.click(user.wizard.batch)
    dialog = user.wizard.findChild(BatchDialog)
    qtbot.waitUntil(lambda: "2 patients" in dialog.text.text(), timeout=60_000)
    assert [dialog.results.text(row, 1) for row in (0, 1)] == ["measles", "cold"]
    dialog.reject()
    answers = read_table(tmp_path / "out.xlsx").named("most_probable")
    assert [answers.text(0), answers.text(1)] == ["measles", "cold"]
    user.click(user.wizard.batch)
    assert "would replace" in user.wizard.findChild(QMessageBox).text()


def test_learning_can_be_cancelled_and_tried_again(show, workspace, clinic, qtbot):
    show(clinic)
    wizard = open_wizard(workspace)
    qtbot.mouseClick(wizard.patient.waiting.cancel, LEFT)
    assert wizard.patient.waiting.text.text() == "Cancelled." and not wizard.consultation.jobs.get("learn")
    qtbot.mouseClick(wizard.patient.waiting.retry, LEFT)
    qtbot.waitUntil(lambda: wizard.consultation.is_current, timeout=60_000)
    assert open_wizard(workspace) is wizard
