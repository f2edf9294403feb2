import numpy as np
import pytest

from engine.clinical.declarations import with_declarations
from engine.clinical.findings.reference_ranges import abnormal_chances, abnormal_sides, describe_result, offered_ranges
from engine.clinical.questions import open_questions
from engine.clinical.units.converting import convert_column
from engine.errors import LacunaError
from engine.files.reading import table_from_rows
from engine.filling import fit
from engine.filling.settings import FillSettings
from engine.history import History
from engine.table import Spec, State
from engine.table.build import table_of
from engine.table.edits import set_cells
from engine.table.serialization import from_json, to_json
from engine.table.spec import ReferenceRange


def ward(reference="usual"):
    cells = {
        "Hb": ["130", "130", "130", "130", "115", "160", "161", "<120", "<130", ">180", ""],
        "sex": ["F", "M", "", "M", "", "F", "F", "F", "F", "M", "M"],
        "age": ["40", "41", "42", "9", "44", "45", "", "47", "48", "49", "50"],
    }
    return with_declarations(table_of(cells), {"Hb": {"reference": reference}} if reference else {})


def sides(table):
    return abnormal_sides(table, table.columns[0], np.arange(len(table))).tolist()


def test_a_range_is_offered_in_the_columns_unit_and_marks_nothing_until_confirmed():
    table = ward(None)
    assert offered_ranges(table.columns[0]) == (
        ReferenceRange(120, 160, "female", 18),
        ReferenceRange(140, 180, "male", 18),
    )
    assert not any(sides(table)) and not offered_ranges(table.named("age"))


def test_an_ejection_fraction_is_not_taken_for_a_fraction_by_its_name():
    for name in ("ejection_fraction", "Ejection fraction"):
        assert offered_ranges(table_of({name: ["20", "38", "45", "60"]}).columns[0])[0].low == 51.8


def test_marks_follow_sex_age_and_bounds_and_a_conversion():
    table = ward()
    assert sides(table) == [0, -1, 0, 0, -1, 0, 1, -1, 0, 1, 0]
    assert describe_result(table, table.columns[0], 1) == "Low: the reference range for this patient is 140 to 180."
    assert sides(convert_column(table, 0, "g/L", "mmol/L")) == sides(table)
    assert from_json(Spec, to_json(table.columns[0].spec)) == table.columns[0].spec


@pytest.mark.parametrize(
    "reference",
    [{"low": 5, "high": 1}, {"sex": "f", "low": 1}, {"lo": 1}, {}, [{"low": 1}, {"low": 2, "sex": "male"}], "usul"],
)
def test_an_unsound_range_is_refused(reference):
    with pytest.raises(LacunaError, match="reference"):
        with_declarations(ward(None), {"Hb": {"reference": reference}})


def test_a_range_changes_no_fill_and_raises_no_question():
    plain, marked = ward(None), ward({"low": 10, "high": 20})
    first, second = (fit(table, FillSettings()).suggest(table).columns[0] for table in (plain, marked))
    assert first.tobytes() == second.tobytes()
    assert [q.key for q in open_questions(plain)] == [q.key for q in open_questions(marked)]


def test_the_chance_of_being_abnormal_agrees_with_the_90_percent_range():
    table = ward([{"low": 100, "high": 160, "sex": "female"}, {"high": 130, "sex": "male"}])
    found = abnormal_chances(table, table.columns[0], np.array([0, 1]), *np.array([[130.0] * 2, [100] * 2, [160] * 2]))
    assert (found.low, found.high) == (pytest.approx([0.05, 0], abs=1e-3), pytest.approx([0.05, 0.49], abs=0.01))


def test_an_impossible_value_is_asked_about_unless_the_name_misleads():
    usual = [f"{36 + at / 20:.1f}" for at in range(40)]
    assert not list(open_questions(table_of({"temperature": usual})))
    table = table_of({"temperature": [*usual, "370"], "age": [*map(str, range(30, 70)), "250"]})
    first, second = (question for question in open_questions(table) if question.topic.startswith("impossible"))
    assert "11.8 to 47" in first.observation and second.rows.tolist() == [40]
    answered = first.answered(table, "missing").columns[0]
    assert (answered.state(40), answered.text(40)) == (State.GAP, "370")
    assert not list(open_questions(table_of({"age": [f"{at / 10 - 1.9:.1f}" for at in range(40)]})))


def test_a_typed_impossible_value_is_not_used_until_it_is_confirmed():
    history = History(table_from_rows([["temperature"], *([f"{36 + at / 20:.2f}"] for at in range(40))]))
    column_id = history.table.columns[0].id

    def typed(row, text):
        history.apply("Type", lambda table: set_cells(table, column_id, [row], [text]))
        return history.table.columns[0].values

    assert np.isnan(typed(3, "370")[3]) and history.table.columns[0].text(3) == "370"
    (asked,) = open_questions(history.table)
    history.apply("Answer", lambda table: asked.answered(table, "real"))
    assert typed(4, "37.0")[3:5].tolist() == [370, 37]
    values = typed(5, "385")
    assert values[3] == 370 and np.isnan(values[5])
    assert typed(5, "38.5")[5] == 38.5


def test_an_impossible_value_in_a_file_is_not_used_until_it_is_confirmed():
    table = table_from_rows([["temperature"], *([f"{36 + at / 20:.2f}"] for at in range(40)), ["370"]])
    (asked,) = open_questions(table)
    assert asked.topic == "impossible 370" and np.isnan(table.columns[0].values[40])
    assert asked.answered(table, "missing").columns[0].state(40) == State.GAP
    real = asked.answered(table, "real")
    assert real.columns[0].values[40] == 370 and not list(open_questions(real))
