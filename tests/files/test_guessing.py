import json

import numpy as np
import pytest

from engine.clinical.findings.impossible import impossible_at
from engine.files.reading import read_table, table_from_text
from engine.table import Role, Scale, State
from engine.table.build import column_of, table_of

RANDOM = np.random.default_rng(0)


def texts(values):
    return [f"{value:g}" for value in values]


AGES, PRESSURES = texts(RANDOM.integers(20, 90, 60)), texts(RANDOM.normal(130, 15, 200).round())
YES_NO = ["yes", "no"] * 30


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("Patient", [f"P-{n:03}" for n in range(9)], Role.IDENTIFIER),
        ("PatientID", ["1", "1", "1", "2", "2", "2"], Role.IDENTIFIER),
        ("sample", [f"AB{n * 37}" for n in range(30)], Role.IDENTIFIER),
        ("", texts(range(1, 31)), Role.IDENTIFIER),
        ("Name", ["Ann A", "Bob B", "Cy C"], Role.IDENTIFIER),
        ("when", ["25/04/2021", "", "3 May 2021"], Role.DATE),
        ("Final diagnosis", ["flu", "cold"], Role.DIAGNOSIS),
        ("Comments", ["well", "seen again by her own doctor", ""], Role.TEXT),
        ("surname", ["Ames", "Ames", "Bell", "Cole"], Role.TEXT),
        ("history", [f"came in on day {n} feeling unwell" for n in range(9)], Role.TEXT),
        ("date", ["april", "may", "june"] * 9, Role.FINDING),
        ("age at diagnosis", AGES, Role.FINDING),
        ("family history of sudden death", YES_NO, Role.FINDING),
        ("coronary_artery_disease", YES_NO, Role.FINDING),
        ("ward_id", ["1", "2", "3"] * 20, Role.FINDING),
        ("case", YES_NO, Role.FINDING),
        ("phone", YES_NO, Role.FINDING),
        ("uric acid", texts(RANDOM.permutation(300)[:60] + 150), Role.FINDING),
        ("platelets", texts(RANDOM.permutation(300_000)[:60] + 100_000), Role.FINDING),
        ("rank", texts(RANDOM.permutation(40) + 1), Role.FINDING),
    ],
)
def test_roles(name, cells, role):
    assert column_of(name, cells).spec.role == role


@pytest.mark.parametrize(
    ("name", "cells", "scale"),
    [
        ("hb", ["13", "12", "14"], Scale.RATIO),
        ("crp", ["<0.1", "4.2", ">200", "12"], Scale.RATIO),
        ("base excess", ["-2.5", "1"], Scale.INTERVAL),
        ("Temperature (°C)", ["36.6", "38"], Scale.INTERVAL),
        ("sample.yr", ["1995", "1997", "2003"], Scale.INTERVAL),
        ("inst", ["1", "3", "11", "33"] * 5, Scale.NOMINAL),
        ("smoker", ["0", "1"] * 5, Scale.NOMINAL),
        ("sex", ["1", "2"] * 5, Scale.NOMINAL),
        ("pain type", ["1", "2", "3", "4"] * 9, Scale.NOMINAL),
        ("itching", ["0", "1", "2", "3"] * 9, Scale.ORDINAL),
        ("number of falls", ["0", "1", "2", "3"] * 9, Scale.RATIO),
        ("gravity", ["1.005", "1.01", "1.015", "1.02"] * 10, Scale.ORDINAL),
        ("bilirubin", ["0.5", "0.6", "0.7", "0.8"] * 10, Scale.RATIO),
        ("age band", ["<=45", "46-60", ">60"], Scale.ORDINAL),
        ("protein", ["0", "0", "0", "0", "trace", "1+"] * 5, Scale.ORDINAL),
        ("blood group", ["A", "B", "0"], Scale.NOMINAL),
    ],
)
def test_scales(name, cells, scale):
    assert column_of(name, cells).spec.scale == scale


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("Weight (kg)", "kg"),
        ("hb [g/dL]", "g/dL"),
        ("creatinine µmol/L", "µmol/L"),
        ("BP (sitting)", ""),
        ("hb (2)", ""),
    ],
)
def test_units_in_names(name, unit):
    assert column_of(name, ["5", "7"]).spec.unit == unit


def test_a_unit_after_the_numbers_is_kept_for_fills():
    column = column_of("ef", ["55%", "60%", "35%"])
    assert (column.values.tolist(), column.spec.unit, column.spell_one(40)) == ([55, 60, 35], "%", "40%")


@pytest.mark.parametrize(
    ("name", "cells", "queried"),
    [
        ("age", [*AGES, "999", "-9"], (-9, 999)),
        ("blood pressure", [*PRESSURES, *["0"] * 30], (0,)),
        ("reading", [*PRESSURES, "0"], (0,)),
        ("smoker", ["0", "1"] * 9 + ["9"], (9,)),
        ("age", [*AGES, "99", "0"], ()),
        ("Q wave width", [*texts(RANDOM.integers(20, 40, 40)), *["0"] * 60], ()),
        ("urine glucose", [*PRESSURES, *["0"] * 30], ()),
        ("alt", [*texts(RANDOM.lognormal(4, 1.2, 300).round()), "999"], ()),
        ("tendency", ["-1", "0", "1"] * 9, ()),
        ("axis", [*texts(RANDOM.integers(-60, 90, 60)), "-99", "99"], ()),
    ],
)
def test_likely_gap_codes(name, cells, queried):
    assert column_of(name, cells).spec.queried == queried


def test_a_table_has_one_diagnosis():
    table = table_of({"Clinical diagnosis": ["a", "b"], "Final diagnosis": ["a", "c"]})
    assert table.diagnosis.name == "Final diagnosis"


def test_every_declared_finding_of_the_public_tables_is_guessed_to_be_one(shared_data):
    for name, entry in json.loads((shared_data / "tables" / "index.json").read_text()).items():
        table = read_table(shared_data / "tables" / f"{name}.csv")
        findings = set(table.names) - {entry["diagnosis"], *entry["known_only_afterwards"]}
        assert findings <= {column.name for column in table.findings}
        assert all(impossible_at(c, c.states == State.QUERIED).all() for c in table.findings)
        assert not table.notes


@pytest.mark.parametrize("name", ["Name", "Known as"])
def test_names_are_no_finding_however_many_visits_each_patient_has(name):
    patients = np.repeat(np.arange(12), 4)
    names = [f"Synthetic {chr(65 + n)}" for n in patients]
    table = table_from_text(
        "\n".join([f"MRN\t{name}\tsmoker", *(f"{n}\t{names[4 * n]}\t{YES_NO[n]}" for n in patients)])
    )
    assert [column.name for column in table.findings] == ["smoker"]
