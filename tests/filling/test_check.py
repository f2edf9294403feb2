import json

import numpy as np
import pytest

from engine.clinical.findings.impossible import with_impossible_queried
from engine.errors import LacunaError
from engine.files.writing import write_columns, write_table
from engine.filling.checking import check as check_module
from engine.filling.checking import wording
from engine.filling.checking.check import CHECKED, TYPICAL, check
from engine.filling.checking.suspects import confirm, find_suspects
from engine.table import Scale
from engine.table.edits import set_cells
from engine.table.formula import add_computed_column


@pytest.fixture(scope="module")
def checked(clinic):
    table, _ = clinic()
    result = check(table)
    return table, result, {column.column.name: column for column in result.columns}


def test_every_observed_cell_is_hidden_once(checked):
    table, _, columns = checked
    for column in table.findings:
        rows = table.rows_of(columns[column.name].row_ids)
        assert sorted(rows) == np.flatnonzero(column.known).tolist()
        assert columns[column.name].truth.tolist() == column.values[rows].tolist()


def test_methods_win_where_there_is_something_to_learn_and_not_on_noise(checked):
    _, result, columns = checked
    for method in ("auto", "wanga"):
        assert columns["height"].score(method).error < 0.7 * columns["height"].score(TYPICAL).error
        assert columns["noise"].score(method).error > 0.95 * columns["noise"].score(TYPICAL).error
        assert result.summary(method).coverage == pytest.approx(0.9, abs=0.05)
    assert result.summary(TYPICAL).relative_error == 1


def test_scores_equal_a_plain_count(checked):
    _, result, columns = checked
    height, ill = columns["height"], result.diagnoses.index("ill")
    cells = [
        (t, r) for t, r, d in zip(height.truth, height.restored["auto"], height.diagnoses, strict=True) if d == ill
    ]
    score = height.score("auto", ill)
    assert score.cells == len(cells)
    assert score.error == pytest.approx(sum(abs(r["value"] - t) for t, r in cells) / len(cells))
    assert score.coverage == pytest.approx(sum(r["low"] <= t <= r["high"] for t, r in cells) / len(cells))
    confusion = columns["sex"].confusion("wanga")
    assert columns["sex"].score("wanga").error == pytest.approx(1 - confusion.trace() / confusion.sum())


def test_the_typical_value_makes_the_sick_look_well(checked):
    _, result, columns = checked
    ill, well = (columns["height"].score(TYPICAL, result.diagnoses.index(name)).bias for name in ("ill", "well"))
    assert ill < -3 and well > 1


def test_the_wording_has_a_line_for_each_column_and_diagnosis(checked):
    table, result, columns = checked
    assert [line[0] for line in wording.column_rows(result)[1:]] == [column.name for column in table.findings]
    assert [line[0] for line in wording.diagnosis_rows(result)[1:]] == ["ill", "well"]
    assert wording.column_diagnosis_rows(result, columns["height"], "auto")[1][3].startswith("−")
    assert wording.verdict(result).count("less") == 2


def test_hiding_the_only_cell_of_a_level_shifts_no_other(make_table):
    names = ["a", *["b", "c"] * 15]
    table = make_table(dict.fromkeys("xyz", names))
    column = check(table).columns[0]
    assert column.score("auto").error < 0.25
    assert 0 not in column.values(TYPICAL)


def test_a_computed_column_gives_nothing_away_and_bounds_are_not_hidden(clinic):
    table, _ = clinic(50)
    table = set_cells(add_computed_column(table, "twice", "noise * 2"), table.named("leg").id, [0], ["<60"])
    columns = {column.column.name: column for column in check(table).columns}
    assert "twice" not in columns and columns["noise"].score("auto").error > 15
    assert table.row_ids[0] not in columns["leg"].row_ids


def test_a_long_table_is_checked_on_a_sample(clinic, monkeypatch):
    monkeypatch.setattr(check_module, "MOST_ROWS", 40)
    result = check(clinic(gaps=0)[0])
    assert "of 40 random rows" in result.how and len(result.columns[0].truth) == 40


def test_too_few_values_are_refused(make_table):
    with pytest.raises(LacunaError, match="nothing to check"):
        check(make_table({"x": range(5)}, x=Scale.RATIO))


def test_an_impossible_value_is_used_once_it_is_confirmed_as_no_slip(clinic):
    table = clinic(50)[0]
    table = with_impossible_queried(set_cells(table, table.named("height").id, [4], ["1750"]))
    assert not table.named("height").known[4]
    assert confirm(table, find_suspects(table).cells[0]).named("height").values[4] == 1750


def test_the_command(lacuna, clinic, tmp_path):
    table, path = clinic(50)[0], tmp_path / "clinic.csv"
    write_table(set_cells(table, table.named("height").id, [4], ["1750"]), path)
    status, output, _ = lacuna("check", path, "--json", "--diagnosis", "diagnosis")
    result = json.loads(output)
    assert status == 0 and result["columns"][0]["methods"].keys() == CHECKED.keys()
    assert [entry["name"] for entry in result["diagnoses"]] == ["ill", "well"]
    assert {"row": 5, "column": "height", "value": 1750}.items() <= result["suspects"][0].items()
    status, output, _ = lacuna("check", path)
    assert status == 0 and "Typical value" in output and "Decimal point misplaced? That would make it 175." in output


def test_a_wide_table_has_its_suspects_found_in_a_second_process(lacuna, tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "wide.csv"
    values = (100 + 10 * random.normal(size=(30, 1)) + random.normal(size=(30, 50))).round(1)
    values[4, 7] *= 10
    write_columns({f"Marker {j}": list(map(str, column)) for j, column in enumerate(values.T)}, path)
    status, output, _ = lacuna("check", path, "--json")
    result = json.loads(output)
    assert status == 0 and len(result["columns"]) == 50
    assert {"row": 5, "column": "Marker 7"}.items() <= result["suspects"][0].items()
