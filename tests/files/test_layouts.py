"""Row names, comments, summaries and groups: where the patients are among a sheet's rows."""

from dataclasses import replace

import numpy as np
import pytest

from engine.clinical.questions import open_questions
from engine.errors import LacunaError
from engine.files.reading import ReadOptions, read_table
from engine.table import Notation
from engine.table.serialization import from_json

WARD = "bed,crp,na\nA1,12,138\nA2,48,141\nA3,7,133\nA4,95,129\n"
OTHERS = "B1,20,140\nB2,31,136\nB3,66,144\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (path := tmp_path / "table.txt").write_text(content, encoding="utf-8")
        return read_table(path, ReadOptions(**options))

    return read


def texts(table, place=0):
    return [table.columns[place].text(row) for row in range(len(table))]


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("names", [("1", "2", "7"), ('"ann"', '"bo"', '"cy"')])
def test_names_go_with_the_last_columns_beside_row_names(read, separator, names):
    lines = [
        '"crp","na"',
        *(f"{name},{crp},{na}" for name, crp, na in zip(names, (5, 9, 5), (140, "NA", 133), strict=True)),
    ]
    table = read("\n".join(lines).replace(",", separator))
    assert table.names == ["Row ID", "crp", "na"]
    assert texts(table, 1) == ["5", "9", "5"]
    assert "one name too few" in table.notes[0]


@pytest.mark.parametrize(
    "content", ["crp,na\n5,140,\n9,133,\n", "crp,na,\n5,140,x\n9,133,y\n", "crp,na\n5.5,140,x\n9,133,y\n"]
)
def test_a_longer_row_alone_shifts_no_name(read, content):
    assert read(content).names[:2] == ["crp", "na"]


@pytest.mark.parametrize(
    "top",
    ["#Bed,CRP level,Sodium\n#STRING,NUMBER,NUMBER\n#1,1,1\n", "# by ward; one, two, three, four\n" * 90, "## v2\n"],
)
def test_comments_above_the_header_are_no_patients(read, top):
    table = read(top + WARD)
    assert (table.names, len(table)) == (["bed", "crp", "na"], 4)
    assert "Left out" in table.notes[0]


@pytest.mark.parametrize("top", ["#", "## v2\n## ward 5\n#"])
def test_the_header_may_be_the_last_comment(read, top):
    table = read(top + WARD)
    assert (table.names, len(table)) == (["#bed", "crp", "na"], 4)


@pytest.mark.parametrize(
    "foot",
    [
        "\nMean,40.5,135.3\nSD,40.7,5.3\nN,4,4\n",
        ",162,541\n",
        "Yhteensä,162,541\n",
        "Mean (SD),40.5 (40.7),135.3 (5.3)\n",
        "Min,7,129\nMax,95,141\nMedian,30,135.5\nIQR,11-60,132-139\n",
        "Total,150,530\n",
        "Total,162,541\n,40.5,135.25\n\nSource: the ward book\n",
    ],
)
def test_summaries_under_the_table_are_left_out_and_named(read, foot):
    table = read(WARD + foot)
    assert texts(table) == ["A1", "A2", "A3", "A4"]
    assert "totals or averages" in table.notes[0]


@pytest.mark.parametrize(("first", "second", "both"), [("Ward A total", "Ward B total", "Total"), ("", "", "")])
def test_summaries_between_blocks_are_left_out(read, first, second, both):
    table = read(f"{WARD}{first},162,541\n{OTHERS}{second},117,420\n{both},279,961\n")
    assert texts(table) == ["A1", "A2", "A3", "A4", "B1", "B2", "B3"]
    assert "rows 6, 10 and 11" in table.notes[0]


@pytest.mark.parametrize("row", ["Max,95,137", "Min,30,129", "Sum,44,139", "SD,41,137", "N,4,140", ",40,138"])
def test_a_patient_who_summarises_nothing_stays(read, row):
    assert len(table := read(f"{WARD}{row}\n")) == 5
    assert not table.notes
    assert len(read(f"{WARD}{row}\n{OTHERS}")) == 8


def test_a_label_that_summarises_nothing_is_kept_and_named(read):
    assert (
        "Kept as patients"
        in read("name,crp,na\nAnn,12,138\nBo,48,141\nCy,7,133\nDee,95,129\nAverage,70,131\n").notes[0]
    )
    assert len(read("surgery,age,days\nPartial,50,4\nTotal,61,9\nPartial,47,5\nTotal,72,30\n")) == 4


def test_no_patient_of_random_tables_is_taken_for_a_summary(read):
    rng = np.random.default_rng(0)
    for _ in range(60):
        values = rng.integers(0, rng.choice([2, 5, 100]), (rng.integers(4, 15), rng.integers(1, 5)))
        values = np.where(rng.random(values.shape) < 0.2, "NA", values.astype(str))
        lines = [",".join([f"P{n}" * (n < len(values) - 1), *map(str, row)]) for n, row in enumerate(values)]
        assert len(read("\n".join([",".join("iabcd"[: values.shape[1] + 1]), *lines]))) == len(values)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("bed,Day 1,,Day 7,,\n,k,na,k,urea,age", ["bed", "Day 1 k", "Day 1 na", "Day 7 k", "Day 7 urea", "age"]),
        ("bed,age,bmi,gcs,Pressure,\n,,,,high,low", ["bed", "age", "bmi", "gcs", "Pressure high", "Pressure low"]),
    ],
)
def test_every_column_under_a_group_takes_its_name(read, header, names):
    assert read(header + "\nA1,4,140,5,7,60\nA2,3,135,4,9,71\nA3,5,131,6,8,55\n").names == names


def test_a_sparse_row_of_units_is_no_patient(read):
    table = read("bed,sex,ef,age\n,-,%,\nA1,f,55,60\nA2,m,40,71\nA3,f,62,48\n")
    assert (len(table), table.named("ef").spec.unit) == (3, "%")


def test_no_patient_with_many_small_codes_and_gaps_is_taken_for_a_summary(read):
    rng = np.random.default_rng(1)
    cells = np.where(rng.random((150, 30)) < 0.2, "", rng.choice(4, (150, 30), p=[0.7, 0.1, 0.15, 0.05]).astype(str))
    cells[:, 20:] = np.where(cells[:, 20:] == "", "", "0")
    assert len(read("\n".join(map(",".join, [[f"sign {n}" for n in range(30)], *cells])))) == 150


def test_a_level_called_total_is_no_summary_where_it_fits_by_chance(read):
    assert len(read("surgery,days\nPartial,4\nPartial,5\nTotal,9\nPartial,3\nTotal,11\nTotal,7\nPartial,4\n")) == 7


def test_a_row_of_sums_without_a_label_may_have_one_that_is_out_of_date(read):
    assert len(read("bed,crp,na,k\nA1,12,138,4\nA2,18,141,5\nA3,7,133,4\n,37,400,13\n")) == 3


BEDS = ["A1", "A2", "A3", "A4", "B1", "B2", "B3"]
HEADER, FIRST = WARD.split("\n", 1)


@pytest.mark.parametrize(
    ("content", "first", "second"),
    [
        (f"{HEADER}\nWard A\n{FIRST}Ward B\n{OTHERS}", "Ward A", "Ward B"),
        (f"{WARD}Controls (n = 3),,\n{OTHERS}", "", "Controls"),
        (f"{WARD}Oncology,n=3,\n{OTHERS}", "", "Oncology"),
        (f"{WARD},Ward B,\n{OTHERS}", "", "Ward B"),
        (f"Cases\n{WARD}\nControls\nBED,CRP ,Sodium\n{OTHERS}", "Cases", "Controls"),
        (f"{HEADER}\nNorth:\n{FIRST}Subtotal,150,530\n* twice\nSouth:\n{OTHERS}Subtotal,3,\n", "North", "South"),
    ],
)
def test_a_heading_is_no_patient_and_is_kept_beside_its_rows(read, content, first, second):
    table = read(content)
    assert (texts(table), texts(table, 3)) == (BEDS, [first] * 4 + [second] * 3)
    (asked,) = open_questions(table)
    assert "Heading" not in [column.name for column in table.findings]
    assert asked.answered(table, "diagnosis").diagnosis.name == "Heading"
    assert texts(asked.answered(table, "rows"))[-4] == second
    assert second not in texts(read(content, keep_empty_rows=True, keep_last_rows=True)) or second == "Oncology"


def test_headings_among_names(read):
    table = read("name,crp,na\nCardiology\nAnn,12,138\nBo,48,141\nOncology\nCy,7,133\nDee,95,129\n")
    assert texts(table, 3) == ["Cardiology"] * 2 + ["Oncology"] * 2


@pytest.mark.parametrize(
    "content",
    [
        f"{WARD}A5\n{OTHERS}",
        f"{WARD},haemolysed,\n{OTHERS}",
        "name,crp,na\nAnn,12,138\nWard\nCy,7,133\nDee Smith,,\nEd,95,129\n",
        "id,crp,na\nGroup 1,12,138\nGroup 2\nGroup 3,7,133\n",
        "sex,crp,na\nmale\nmale,12,138\nfemale,9,140\nfemale\nmale,7,133\n",
    ],
)
def test_a_patient_of_whom_little_is_known_is_no_heading(read, content):
    assert (len(table := read(content)), len(table.columns)) == (content.count("\n") - 1, 3)


def test_a_repeated_row_of_units_is_left_out_and_another_order_of_columns_refused(read):
    head = f"{HEADER}\n,mg/L,mmol/L\n"
    assert texts(read(f"{head}{FIRST}{head}{OTHERS}")) == BEDS
    with pytest.raises(LacunaError, match="row 6, in another order"):
        read(f"{WARD}bed,na,crp\n{OTHERS}")


@pytest.mark.parametrize("foot", ["Total,162,541\n", "```\n"])
def test_new_patients_who_are_named_have_no_total_among_them(read, foot):
    assert len(read(WARD.replace("bed", "MRN") + foot, keep_empty_rows=True, keep_last_rows=True)) == 4


def test_a_full_stop_or_wide_letters_make_no_level_except_in_a_project_saved_with_it(read):
    column = read("bed,sex\n1,female\n2,male\n3,female.\n4,ｍａｌｅ\n5,female\n").named("sex")
    assert (column.levels, column.values.tolist()) == (("female", "male"), [0, 1, 0, 1, 0])
    assert len(column.with_spec(replace(column.spec, notation=from_json(Notation, {"decimal": "."}))).levels) == 4


def test_the_negatives_of_accountants_are_asked_about(read):
    table = read("bed,balance\nA1,120\nA2,(350)\nA3,75\nA4,40-\nA5,(15)\nA6,900\nA7,(8)\n")
    (asked,) = open_questions(table)
    assert table.columns[1].known.sum() == 3
    assert asked.answered(table, "negative").columns[1].values.tolist() == [120, -350, 75, -40, -15, 900, -8]


def test_a_few_single_digits_are_codes_unless_named_as_an_amount(read):
    table = read("scan,dose\n" + "3,3\n6,6\n7,7\n" * 20)
    assert (table.columns[0].levels, table.columns[1].is_number) == (("3", "6", "7"), True)
