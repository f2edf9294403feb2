from dataclasses import replace

import numpy as np
import pytest

from engine.clinical.design.follow_up import follow_up_values
from engine.clinical.design.inference import MIGRATED_FROM, with_inferred_design
from engine.clinical.design.statements import statements
from engine.clinical.questions import open_questions
from engine.history import History
from engine.modelling.analysis import Covariate
from engine.table import Role, Scale, Spec
from engine.table.build import table_of
from engine.table.design import Design, FollowUp, Rule, RuleKind
from engine.table.edits import change_spec, delete_columns, insert_column, state_design
from engine.table.serialization import from_json, to_json

RNG = np.random.default_rng(0)
PATIENT, VISIT = np.divmod(np.arange(60), 3)
PULSE = (60 + 10 * RNG.normal(size=20)[PATIENT] + 3 * RNG.normal(size=60)).round()
DAYS = RNG.integers(1, 900, 60)


def read(columns):
    cells = {name: ["" if cell is None else str(cell) for cell in values] for name, values in columns.items()}
    return with_inferred_design(table_of(cells))


def names(table, ids):
    return [table.column(column_id).name for column_id in ids]


def said(table):
    return " ".join(statement.text for statement in statements(table))


def asked(table):
    return {question.topic: question for question in open_questions(table)}


OUTCOMES = """
TimeToRecurrence; DaysToDeath; LengthOfStay;
outcome_30d; Death at 1 year; mort90; readmit30; LOS; Length of ICU stay; OS_months; PFS; relapse; Recurrence; MACE;
primary_endpoint; Complications; mRS_90d; stroke 1y; futime; died; 30-day mortality; days_to_death; censored;
Response; Discharge destination; postop_infection; graft_failure; hospital_expire_flag; In-hospital mortality;
DEATH_EVENT; Survived; Cause of death; icu_los; Ventilator-free days; readmitted; Reoperation; Clavien-Dindo grade;
GOS; SSI; Rebleeding; reintubated; anastomotic leak; Adverse events; SAE; Toxicity grade; remission; Cured; Improved;
Treatment success; TTP; DFS_STATUS; CNSR; hospdead; Lost to follow-up; dropout; HbA1c at 12 months; pain_week12;
SOFA day 7; number3m; incident diabetes; NIHSS at discharge; Days in hospital; Исход; Rezidiv; exitus; day 28 status;
time to extubation; Best response; AKI during stay; pod1am_cough; TenYearCHD; death_date; yrs_followup; Mortality28
"""
LOOK_ALIKES = """
smoking status; Previous relapse; falls in last 12 months; urine protein 24h; heart failure; vaginal discharge;
father died; motor response; walk 6m; IOP OS; age over 65 years; FEV1; Marital status; performance status;
HER2 status; Family history of sudden death; dead space; predicted mortality; Mortality risk score; prior stroke;
Vitamin D3; B2M; beta2m; CD4; CD34; V4; T4; TNM M1; renal failure; respiratory failure; verbal response;
pupil response; nipple discharge; recurrent UTI; progressive dyspnoea; Post-prandial glucose; postmenopausal;
heart rate recovery; 5-FU; Cough for 3 weeks; weight loss; hearing loss; blood loss; Pack years;
Years since diagnosis; symptom days; Prothrombin time; bleeding time; Time of day; Lactate day 1; Gestation 37 weeks;
6 minute walk; ejection fraction; Life events; OS visual acuity; Event name; redcap_event_name; Time to hospital;
door to needle time; diabetes complications; expired CO; Expiry date; Response time; Survey; Cervical os;
insulin response; Capillary refill; cured meat intake; AE ratio; Revision surgery; 25 OH D; SpO2; Preop haemoglobin
"""


@pytest.mark.parametrize(("listed", "are_outcomes"), [(OUTCOMES, True), (LOOK_ALIKES, False)], ids=["usual", "alike"])
def test_names_of_outcomes_and_of_findings_that_resemble_them(listed, are_outcomes):
    roles = {
        name: read({"x": DAYS, name: DAYS % 2}).named(name).spec.role for name in map(str.strip, listed.split(";"))
    }
    assert [name for name, role in roles.items() if (role == Role.OUTCOME) != are_outcomes] == []


def test_an_event_is_known_by_the_column_that_times_it():
    table = read({"stroke": DAYS % 2, "days to stroke": DAYS, "smoker": PATIENT % 2})
    assert names(table, table.design.follow_ups[0].column_ids) == ["days to stroke", "stroke"]
    assert [column.name for column in table.findings] == ["smoker"]


@pytest.mark.parametrize(
    ("name", "codes", "event"), [("status", [2] * 35 + [1] * 20 + [3] * 5, "1"), ("censored", [0, 1] * 30, "0")]
)
def test_the_likeliest_event_is_ticked(name, codes, event):
    assert next(iter(asked(read({"time": DAYS, name: codes}))["event"].answers)) == event


def test_the_case_that_controls_were_matched_to_is_no_patient():
    table = read({"id": range(1, 61), "case id": PATIENT + 1, "sex": PATIENT % 2, "pulse": PULSE})
    assert table.identifier.name == "id"


def test_the_days_followed_are_the_time_of_follow_up():
    table = read({"Died": DAYS % 2, "Days followed": DAYS})
    assert names(table, table.design.follow_ups[0].times) == ["Days followed"]


def test_a_duration_of_something_else_is_no_follow_up():
    table = read({"relapse": DAYS % 2, "years smoking": DAYS % 40})
    assert not table.design.follow_ups and table.named("years smoking").spec.role == Role.FINDING


def test_the_times_of_a_patients_several_events_are_no_visits():
    table = read({"id": PATIENT + 1, "time": DAYS, "status": DAYS % 2})
    assert (table.design.time, names(table, table.design.follow_ups[0].times)) == (None, ["time"])


def test_what_is_computed_from_an_outcome_is_one_too():
    history = History(read({"stay": DAYS, "pulse": PULSE}))
    history.apply("compute", lambda table: insert_column(table, 2, Spec("weeks", Scale.RATIO, formula="stay / 7")))
    history.apply("role", lambda table: change_spec(table, table.named("stay").id, role=Role.OUTCOME))
    assert [column.name for column in history.table.findings] == ["pulse"]


def test_values_show_an_outcome_and_arms_under_any_name():
    table = read({"a": np.where(DAYS % 2, "Alive", "Dead"), "b": np.where(DAYS % 3, "placebo", "aspirin"), "c": DAYS})
    assert [column.spec.role for column in table.columns] == [Role.OUTCOME, Role.TREATMENT, Role.FINDING]


def test_visits_in_any_order_beside_a_running_number():
    order = RNG.permutation(60)
    dates = np.datetime64("2020-01-01") + PATIENT * 11 + VISIT * 90
    columns = {"Patient ID": PATIENT + 100, "seen": dates, "sex": np.where(PATIENT % 2, "f", "m"), "pulse": PULSE}
    table = read({"record_id": range(1, 61), **{name: values[order] for name, values in columns.items()}})
    assert "20 patients by “Patient ID”, in 60 rows. 60 visits, in the order of “seen”." in said(table)
    assert names(table, table.design.fixed) == ["sex"]
    assert not asked(table)


def test_a_patient_column_without_a_telling_name_is_found_and_asked_about():
    table = read({"mouse": PATIENT + 1, "week": VISIT * 4, "pulse": PULSE})
    assert table.identifier.name == "mouse"
    apart = with_inferred_design(asked(table)["one patient"].answered(table, "no"))
    assert apart.patients().max() == 59
    assert apart.named("mouse").spec.role == Role.FINDING
    assert not asked(apart)


def test_centres_that_number_their_patients_anew():
    table = read({"centre": PATIENT // 10 + 1, "id": PATIENT % 10 + 1, "visit": VISIT, "pulse": PULSE})
    assert table.patients().max() == 19


def test_a_hospital_number_is_the_patients_unless_many_share_it():
    own = read({"Hospital no": 51000 + 13 * PATIENT, "visit": VISIT, "pulse": PULSE})
    assert own.design.centre is None and own.patients().max() == 19
    shared = read({"Hospital no": PATIENT // 10 + 1, "patient": PATIENT, "visit": VISIT, "pulse": PULSE})
    assert names(shared, [shared.design.centre, shared.design.patient]) == ["Hospital no", "patient"]


def test_a_column_written_at_the_first_visit_is_fixed():
    sex = np.where(VISIT == 0, np.where(PATIENT % 2, "f", "m"), "")
    table = read({"patient": PATIENT, "visit": VISIT, "sex": sex, "pulse": PULSE})
    assert names(table, table.design.fixed) == ["sex"]


@pytest.mark.parametrize("values", [(DAYS / 100 + 10).round(1), DAYS % 40 + 70])
def test_prothrombin_time_is_no_patient(values):
    assert read({"PT": values, "age": DAYS}).named("PT").spec.role == Role.FINDING


def test_follow_up_asks_which_code_is_the_event():
    table = read({"time": DAYS, "status": DAYS % 3, "pulse": PULSE})
    times, endings = follow_up_values(table, table.design.follow_ups[0])
    np.testing.assert_array_equal(times, DAYS)
    np.testing.assert_array_equal(
        endings, np.array([0, 2, 1] if np.sum(DAYS % 3 == 2) > np.sum(DAYS % 3 == 1) else [0, 1, 2])[DAYS % 3]
    )
    table = with_inferred_design(asked(table)["event"].answered(table, "1"))
    np.testing.assert_array_equal(follow_up_values(table, table.design.follow_ups[0])[1], DAYS % 3)
    assert "event" not in asked(table)


def test_follow_up_from_dates():
    start, died = np.datetime64("2015-03-01") + PATIENT * 7, DAYS % 3 == 0
    end = (start + DAYS).astype(str)
    dates = {
        "born": start - 20_000,
        "operated": start,
        "death": np.where(died, end, ""),
        "last seen": np.where(died, "", end),
    }
    table = read(dates)
    np.testing.assert_array_equal(follow_up_values(table, table.design.follow_ups[0]), [DAYS, died])


def test_tables_of_noise_get_no_design_and_no_question():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        table = read({f"x{span}": rng.integers(1, span, 80) for span in (3, 4, 6, 12, 25, 40, 200)})
        assert table.design == Design()
        assert not asked(table)


def test_what_the_user_states_outlasts_later_edits_and_is_undone_whole():
    history = History(read({"patient": PATIENT, "visit": VISIT, "died": PATIENT % 2, "pulse": PULSE}))
    start = history.table
    history.apply("role", lambda table: change_spec(table, table.named("died").id, role=Role.FINDING))
    history.apply("time", lambda table: state_design(table, time=None))
    history.apply("name", lambda table: change_spec(table, table.named("pulse").id, name="pulse_30d"))
    assert [column.name for column in history.table.with_role(Role.OUTCOME)] == ["pulse_30d"]
    assert history.table.design.time is None
    for _ in range(3):
        history.undo()
    assert history.table is start


def test_a_design_survives_storing_and_forgets_deleted_columns():
    design = Design(0, 1, (2,), (FollowUp((2,), 3, ("1",)),), rules=(Rule(RuleKind.AT_MOST, (2,), 3),))
    assert from_json(Design, to_json(design)) == design
    table = replace(table_of({name: ["1"] for name in "abcd"}), settings={"design": to_json(design)})
    assert delete_columns(table, [1, 3]).design == Design(0, None, (2,))


def test_an_older_project_is_offered_the_new_readings():
    older = replace(table_of({"stroke_30d": map(str, DAYS % 2), "age": map(str, DAYS)}), settings={MIGRATED_FROM: 1})
    assert with_inferred_design(older) is older
    assert asked(older)["new readings"].answered(older, "yes").named("stroke_30d").spec.role == Role.OUTCOME


@pytest.mark.parametrize("time", ["F/U (days)", "Mths f/up", "FU wks"])
@pytest.mark.parametrize(("status", "no", "yes"), [("Died?", "N", "Y"), ("A/D", "A", "D"), ("Status", "A", "D")])
def test_follow_up_under_a_wards_headings(time, status, no, yes):
    table = read({time: DAYS, status: np.where(DAYS % 3, no, yes)})
    (follow_up,) = table.design.follow_ups
    assert (names(table, follow_up.times), follow_up.events) == ([time], (yes,)) and "event" not in asked(table)


def test_a_status_of_1_in_those_followed_longest_is_taken_as_alive_and_asked():
    table = read({"Time": DAYS, "Status": (DAYS > 700) * 1})
    assert table.design.follow_ups[0].events == ("0",) and list(asked(table)["event"].answers) == ["0", "1"]
    assert "event" not in asked(read({"Time": DAYS, "Status": (DAYS < 700) * 1}))


def test_who_died_without_a_relapse_is_followed_until_death():
    def dates(days, known):
        return np.where(known, (np.datetime64("2020-01-01") + days).astype(str), "")

    died, relapsed = np.arange(60) % 3 == 0, np.arange(60) % 4 == 0
    ends = {"Relapse": dates(DAYS // 2, relapsed), "Passed away": dates(DAYS, died), "Last clinic": dates(DAYS, ~died)}
    table = read({"Date of op": dates(0 * DAYS, True), **ends, "Stent": dates(DAYS // 3, np.arange(60) < 2)})
    relapse, death = (follow_up_values(table, one) for one in table.design.follow_ups)
    assert np.array_equal(relapse, [np.where(relapsed, DAYS // 2, DAYS), relapsed])
    assert np.array_equal(death, [DAYS, died])


def test_a_recoding_of_an_outcome_or_an_arm_is_no_finding():
    arm, grade = np.arange(60) % 2, DAYS % 3
    outcome = np.array(["worse", "same", "better"])[grade]
    table = read({"Arm": arm, "grams": arm * 2, "Outcome": outcome, "xr": grade + 1, "pain": np.maximum(grade, arm)})
    assert [column.name for column in table.findings] == ["pain"]


def test_long_numbers_under_any_numbered_heading_name_the_patient():
    numbers = np.random.default_rng(1).integers(100_000, 999_999, 60)
    assert "60 patients by “Unit no.”" in said(read({"Unit no.": numbers, "pulse": PULSE}))
    assert "20 patients by “K number”" in said(read({"K number": numbers[PATIENT], "pulse": PULSE}))
    assert read({"Cell number": numbers.round(-3), "Bed no": DAYS % 30}).design.patient is None


def test_a_few_numbers_given_twice_are_asked_about():
    assert "one patient" in asked(read({"id": np.arange(60) % 57, "pulse": DAYS}))


@pytest.mark.parametrize(
    "arms", [("Plac", "Drug"), ("Std chemo", "New chemo"), ("TAU", "CBT"), ("No drain", "Drain"), ("placebo", "none")]
)
def test_the_control_arm_is_the_reference(arms):
    table = read({"Rx group": np.array(arms)[DAYS % 2]})
    assert Covariate.of(table, table.named("Rx group"), None, slice(None)).categories == arms
