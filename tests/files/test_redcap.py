"""REDCap's exports with their dictionary."""

import pytest

from engine.clinical.disclosure.decision import disclosed
from engine.clinical.questions import open_questions
from engine.clinical.rules.edits import following_rules
from engine.errors import LacunaError
from engine.files.reading import ReadOptions, read_file, read_table
from engine.files.writing import write_table
from engine.filling.eligibility import why_not
from engine.table import Role, State
from engine.table.edits import set_cells
from tests.support.redcap import COLUMNS, FIELDS, HEADER, ROWS, field, write_csv, write_project

_SIGNS = {State.OBSERVED: "o", State.GAP: "_", State.NOT_APPLICABLE: "x"}


def states(table, name):
    return "".join(_SIGNS.get(state, "?") for state in table.named(name).states)


@pytest.fixture
def table(tmp_path):
    return read_table(write_project(tmp_path)[0])


def test_labels_choices_units_and_missing_codes(table):
    smoker, age = table.named("smoker"), table.named("age")
    assert (smoker.spec.label, smoker.levels) == ("Do you smoke?", ("Never", "Yes, daily", "Formerly"))
    assert (smoker.text(0), smoker.text(3), states(table, "smoker")) == ("Yes, daily", "-999", "ooo_ooo_")
    assert (age.spec.label, age.spec.unit, age.spec.low, states(table, "age")) == ("Age", "years", 18, "oooo_oo_")
    assert table.identifier.name == "record_id"
    assert table.named("entry_complete").spec.role == Role.IGNORED
    assert "calculates" in why_not(table.named("months"))


def test_a_flagged_field_does_not_leave(table, tmp_path):
    assert "hut" not in disclosed(table).names
    assert "hut" in disclosed(read_table(tmp_path / "export.csv", ReadOptions(finds_dictionary=False))).names


def test_branching_logic_becomes_confirmed_rules_that_follow_edits(table):
    assert states(table, "packs") == "ox__xoo_"
    assert all(rule.confirmed for rule in table.design.rules)
    edited = following_rules(table, set_cells(table, table.named("smoker").id, [1], ["Formerly"]))
    assert states(edited, "packs")[1] == "_"


def test_a_box_that_was_never_shown_is_not_unchecked(table):
    assert states(table, "drugs___a") == states(table, "drugs____2") == "oxo__ox_"
    assert (table.named("drugs___a").text(3), table.named("drugs____2").text(2)) == ("UNK", "Checked")
    assert states(table, "dose") == "oxx___x_"


@pytest.mark.parametrize(
    ("logic", "expected", "is_asked"),
    [
        ("[smoker] <> '0'", "ox__xoo_", False),
        ('([age]>=62 AND [smoker]<>"0")', "ox__xoo_", False),
        ("60 < [age] or [smoker] = '1'", "ox__xoox", False),
        ("[hut] <> ''", "o____oox", False),
        ("datediff([a], 'today', 'y') > 5", "o____oo_", True),
        ("[smoker] > 0 and [user-role-name] = 'nurse'", "ox_xxoox", True),
        ("[gone] = '1' or ((", "o____oo_", True),
    ],
)
def test_logic_of_any_kind_leaves_skipped_blanks_unfilled(tmp_path, logic, expected, is_asked):
    fields = [field("packs", check="number", logic=logic) if one[0] == "packs" else one for one in FIELDS]
    table = read_table(write_project(tmp_path, fields)[0])
    assert states(table, "packs") == expected
    asked = [question for question in open_questions(table) if question.topic == "branching logic"]
    assert bool(asked) == is_asked == ("only of some" in why_not(table.named("packs")))
    for question in asked:
        assert "_" not in states(question.answered(table, "skipped"), "packs")
        assert not question.answered(table, "missing").named("packs").spec.unfilled


def test_a_labelled_export_reads_as_the_raw_one(table, tmp_path):
    names = ["Record ID", "Hut", "Age", "Do you smoke?", "Packs", "Drugs (choice=Aspirin)", "Drugs (choice=Other)"]
    names += ["Drugs (choice=Unknown)", "Dose", "Months", "Complete?"]
    box = {"0": "Unchecked", "1": "Checked"}
    words = {3: {"0": "Never", "1": "Yes, daily", "2": "Formerly", "-999": "Not asked (NASK)"}, 5: box, 6: box, 7: box}
    words[10] = {"0": "Incomplete", "1": "Unverified", "2": "Complete"}
    rows = [[words.get(place, {}).get(cell, cell) for place, cell in enumerate(row)] for row in ROWS]
    labelled = read_table(write_csv(tmp_path / "labels.csv", [names, *rows]))
    assert [states(labelled, name) for name in names] == [states(table, name) for name in COLUMNS]
    assert labelled.design.rules == table.design.rules


def test_events_and_repeating_forms(tmp_path):
    fields = [
        field("pid"),
        field("sex", "radio", choices="1, Female | 2, Male"),
        field("hb", form="lab", check="number"),
        field("hcg", form="lab", check="number", logic="[entry_arm_1][sex] = '1'"),
        field("grade", "dropdown", choices="1, Mild | 2, Moderate | 3, Severe", form="harm"),
    ]
    lines = [
        "pid,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,sex,entry_complete,hb,hcg,lab_complete,grade",
        "1,entry_arm_1,,,1,2,,,,",
        "1,late_arm_1,,,,,12.5,,2,",
        "1,late_arm_1,harm,1,,,,,,3",
        "2,entry_arm_1,,,2,2,,,,",
        "2,early_arm_1,,,,,,,0,",
        "2,late_arm_1,,,,,14.1,,2,",
        "2,late_arm_1,harm,1,,,,,,",
    ]
    table = read_table(write_project(tmp_path, fields, [line.split(",") for line in lines])[0])
    assert [states(table, name) for name in ("sex", "hb", "hcg", "grade")] == [
        "oxxoxxx",
        "xoxx_ox",
        "x_xxxxx",
        "xxoxxx_",
    ]
    assert table.named("redcap_event_name").levels == ("entry_arm_1", "early_arm_1", "late_arm_1")
    design = table.design
    assert [table.column(part).name for part in (design.patient, design.time, design.form)] == lines[0].split(",")[:3]
    assert table.named("sex").id in design.fixed


def test_the_dictionary_is_found_by_its_content_or_chosen(tmp_path):
    export, dictionary = write_project(tmp_path)
    other = write_csv(tmp_path / "dictionary.csv", [HEADER, field("record_id"), field("pulse")])
    assert read_file(export, ReadOptions()).options.dictionary == dictionary
    (tmp_path / "away").mkdir()
    dictionary = dictionary.rename(tmp_path / "away" / "d.csv")
    assert read_file(export, ReadOptions()).lacks_dictionary
    assert read_table(export, ReadOptions(dictionary=dictionary)).named("smoker").text(1) == "Never"
    for wrong, problem in ((other, "another project"), (export, "not a REDCap"), (tmp_path / "none.csv", "none.csv")):
        with pytest.raises(LacunaError, match=problem):
            read_table(export, ReadOptions(dictionary=wrong))


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_export_beside_the_dictionary_comes_back_the_same(table, tmp_path, name):
    write_table(table, tmp_path / name)
    again = read_table(tmp_path / name)
    assert [states(again, name) for name in again.names] == [states(table, name) for name in COLUMNS]
    assert again.named("smoker").levels == table.named("smoker").levels


def test_a_newer_export_is_read_as_the_table_was(table, tmp_path):
    (tmp_path / "later").mkdir()
    newer = write_csv(tmp_path / "later" / "export.csv", [COLUMNS, *ROWS])
    assert read_table(newer, ReadOptions().matching(table)).named("smoker").text(1) == "Never"
    coded = read_table(newer)
    assert read_table(tmp_path / "export.csv", ReadOptions().matching(coded)).named("smoker").text(1) == "0"


def test_a_recoded_column_loses_no_value(tmp_path):
    rows = [[*row[:3], "NO" if number % 2 else "YES", *row[4:]] for number, row in enumerate(ROWS)]
    table = read_table(write_project(tmp_path, rows=[COLUMNS, *rows])[0])
    assert states(table, "smoker") == "o" * 8
    assert "x" not in states(table, "packs")


def test_files_that_another_program_saved_again_read_the_same(table, tmp_path):
    rows = [[f" {cell}.0" if place > 2 and cell.isdigit() else cell for place, cell in enumerate(row)] for row in ROWS]
    export = write_csv(tmp_path / "export.csv", [[name.upper() for name in COLUMNS], *rows])
    write_csv(tmp_path / "fields.csv", [["Synthetic project"], *(row[::-1] for row in (HEADER, *FIELDS))])
    again = read_table(export)
    assert [states(again, name) for name in COLUMNS] == [states(table, name) for name in COLUMNS]
    assert again.named("smoker").text(1) == "Never"


def test_the_users_choice_goes_before_the_dictionary(tmp_path):
    table = read_table(write_project(tmp_path)[0], ReadOptions(roles={"entry_complete": Role.FINDING}))
    assert table.named("entry_complete").spec.role == Role.FINDING


@pytest.mark.parametrize("code", ["(999)", "999-"])
def test_a_missing_code_as_accountants_write_it(tmp_path, code):
    rows = [[code if cell == "-999" else cell for cell in row] for row in ROWS]
    table = read_table(write_project(tmp_path, rows=(COLUMNS, *rows))[0])
    assert (states(table, "smoker"), len(table.named("smoker").levels)) == ("ooo_ooo_", 3)
