"""The design on the command line, and in a project of format 1."""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from engine.clinical.design.statements import head_count
from engine.clinical.questions import answer, open_questions
from engine.history import History
from engine.project import load_project, save_project
from engine.table import Role, State
from engine.table.edits import set_cells

RNG = np.random.default_rng(0)
PATIENT, VISIT = np.divmod(np.arange(36), 3)
PULSE = (70 + 10 * RNG.normal(size=36)).round()


@pytest.fixture
def run(lacuna, tmp_path):
    def command(name, columns, *options, stated=None):
        rows = [columns, *zip(*columns.values(), strict=True)]
        (tmp_path / "t.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
        (tmp_path / "c.json").write_text(json.dumps(stated or {}))
        output = ("-o", tmp_path / "out.csv") if name == "fill" else ()
        return lacuna(name, tmp_path / "t.csv", *output, *options, "--columns", tmp_path / "c.json")

    return command


def gapped(values, count=2):
    return [""] * count + list(values[count:])


def advised(line):
    return json.loads(re.search(r"\{.*\}", line)[0])


def test_inspect_gives_the_sentences_and_questions(run):
    columns = {"patient": PATIENT + 1, "visit": VISIT, "pulse": PULSE, "died": PATIENT % 2}
    found, text = json.loads(run("inspect", columns, "--json")[1]), run("inspect", columns)[1]
    assert (found["rows"], found["patients"], len(found["columns"]), found["notes"]) == (36, 12, 4, [])
    assert {one["part"]: one["columns"] for one in found["statements"]}["time"] == ["visit"]
    assert [(one["columns"], one["answers"]) for one in found["questions"]] == [(["died"], ["yes", "no"])]
    assert all(one["text"] in text for one in found["statements"] + found["questions"])


@pytest.mark.parametrize("options", [(), ("--method", "wanga"), ("--draws", 2)])
def test_fill_says_which_gaps_it_left_and_why(run, options):
    columns = {"pulse": gapped(PULSE), "age": VISIT + 40, "ferritin": [""] * 36, "lipase": gapped(PULSE, 33)}
    error = run("fill", columns, *options)[2]
    assert error.startswith("Left empty: 36 gaps in “ferritin” and 33 gaps in “lipase”. A column needs 5 known values")


@pytest.mark.parametrize(
    ("name", "values"),
    [("died", PATIENT % 2), ("arm", np.array(["a", "b"])[VISIT % 2]), ("centre", np.array(list("abc"))[VISIT])],
)
def test_the_advice_on_an_unfilled_column_gets_it_filled(run, name, values):
    columns = {"pulse": PULSE, name: gapped(values)}
    line = run("fill", columns)[2].splitlines()[-1]
    assert line.startswith(f"Left empty: 2 gaps in “{name}”")
    assert run("fill", columns, stated=advised(line))[1:] == ("Filled 2 of 2 gaps in the findings.\n", "")


def test_gaps_below_the_grade_are_named(run):
    assert "--min-grade" in run("fill", {"pulse": gapped(PULSE), "age": PATIENT + 40}, "--min-grade", "strong")[2]


@pytest.mark.parametrize("command", ["fill", "check"])
def test_each_guess_is_a_line_until_it_is_stated_otherwise(run, command):
    columns = {"patient": PATIENT + 1, "visit": VISIT, "sex": PATIENT % 2, "pulse": gapped(PULSE)}
    lines = run(command, columns)[2].splitlines()
    assert list(map(advised, lines)) == [
        {"patient": {"patient": False}},
        {"visit": {"time": False}},
        {"sex": {"fixed": False}},
    ]
    for line in lines:
        assert line not in run(command, columns, stated=advised(line))[2]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (
            {"status": "end", "event": 2, "competing": [1]},
            "The event is “2” in “end” (12 patients). A competing event is “1”.",
        ),
        ({"status": "end"}, "Say which value of “end” is the event."),
        ({"status": "end", "event": 7}, "“end” never holds “7”."),
        ({"state": "end"}, "keys among"),
    ],
)
def test_follow_up_can_be_stated(run, entry, expected):
    assert expected in "".join(run("inspect", {"span": PULSE, "end": VISIT}, stated={"span": {"follow_up": entry}})[1:])


def test_gaps_that_a_rule_leaves_empty_are_named(run):
    smokes = np.arange(80) % 2
    columns = {"smoker": np.where(smokes, "yes", "no"), "cigarettes": np.where(smokes, np.arange(80) % 23 + 5, "")}
    columns["cigarettes"][1] = ""
    assert run("fill", columns)[2].splitlines()[-1].startswith("Left empty: 40 gaps in “cigarettes”.")


def reading(table):
    return head_count(table)[0], table.named("stroke_30d").spec.role, table.named("lactate").state(0)


@pytest.mark.parametrize(
    ("choice", "expected"), [("yes", (12, Role.OUTCOME, State.STALE)), ("no", (36, Role.FINDING, State.FILLED))]
)
def test_a_released_project_keeps_its_readings_until_the_user_takes_the_new_ones(choice, expected, tmp_path):
    """Release 0.1.0 saved the file, and took `record_id` for the patient. Never write it anew."""
    history = History(load_project(Path(__file__).with_name("synthetic_visits_format_1.lacuna")).table)
    history.apply("Type", partial(set_cells, column_id=history.table.named("pulse").id, rows=[5], strings=["66"]))
    assert reading(history.table) == (36, Role.FINDING, State.FILLED)
    (question,) = open_questions(history.table)
    assert "12 patients by “Patient ID”" in question.observation and "“stroke_30d”" in question.observation
    history.apply("Answer", partial(answer, key=question.key, choice=choice))
    save_project(tmp_path / "again.lacuna", history.table)
    again = load_project(tmp_path / "again.lacuna").table
    assert reading(again) == expected
    assert question.topic not in [one.topic for one in open_questions(again)]


def test_two_eyes_of_a_patient_are_not_compared_as_one(lacuna, tmp_path):
    rows = [f"{row // 2},{'LR'[row % 2]},{(row + row // 6) % 2},{row % 3 // 2}" for row in range(120)]
    (tmp_path / "t.csv").write_text("\n".join(["id,eye,trt,outcome", *rows]))
    status, _, errors = lacuna("compare", tmp_path / "t.csv", "--treatment", "trt", "--outcome", "outcome")
    assert status and "as for two eyes" in errors


def test_the_dose_of_each_arm_is_no_confounder(lacuna, tmp_path):
    rows = [f"{'ABC'[row % 3]},{row % 3 * 5},{row % 7 + (row % 3 == 2) * 9}" for row in range(84)]
    (path := tmp_path / "t.csv").write_text("\n".join(["pot,mg,pain", *rows]))
    assert lacuna("compare", path, "--treatment", "pot", "--outcome", "pain")[0] == 0
