import numpy as np
import pytest

from engine.clinical.disclosure import disclose
from engine.diagnosis.aid import Card
from engine.diagnosis.aid.file import read_aid, write_aid
from engine.diagnosis.aid.making import make_aid
from engine.diagnosis.assessment import Answers, assess
from engine.diagnosis.cases import past_cases
from engine.diagnosis.model import fit
from engine.diagnosis.settings import DiagnosisSettings
from engine.table import Role, Scale, Spec
from engine.table.build import assemble, column_of
from tests.support.wizard import Driver

SPECS = {
    "id": Spec("id", role=Role.IDENTIFIER, guessed=False),
    "fever": Spec("fever", Scale.INTERVAL, unit="°C", guessed=False),
    "fever_f": Spec("fever_f", Scale.INTERVAL, guessed=False),
    "noise": Spec("noise", Scale.RATIO, guessed=False),
    "dx": Spec("dx", role=Role.DIAGNOSIS, guessed=False),
}


def _cells(rows=120, seed=0):
    """Flu has fever, measles fever and a rash, a cold neither. fever_f repeats fever; noise says nothing."""
    rng = np.random.default_rng(seed)
    dx = rng.permutation(np.resize(["cold", "cold", "cold", "flu", "flu", "measles"], rows))
    fever = np.where(dx == "cold", 37.0, 39.0) + rng.normal(0, 0.6, rows)
    return {
        "id": [f"P-{row:03}" for row in range(rows)],
        "fever": [f"{value:.1f}" for value in fever],
        "fever_f": [f"{32 + 1.8 * value:.1f}" for value in fever],
        "rash": np.where(rng.random(rows) < np.where(dx == "measles", 0.9, 0.05), "yes", "no").tolist(),
        "noise": [f"{value:.0f}" for value in rng.normal(50, 8, rows)],
        "dx": dx.tolist(),
    }


def _table(cells):
    return assemble(
        [column_of(name, texts, SPECS.get(name, Spec(name, guessed=False))) for name, texts in cells.items()]
    )


@pytest.fixture(scope="session")
def cells_of():
    return _cells


@pytest.fixture(scope="session")
def build():
    return _table


@pytest.fixture(scope="session")
def clinic():
    return _table(_cells())


@pytest.fixture(scope="session")
def kidneys():
    """Three findings tell the disease well. Creatinine is high in a fifth of the ill, and never in the healthy."""
    rng, ill = np.random.default_rng(0), np.arange(240) % 2
    numbers = {
        "haemoglobin": rng.normal(15 - 2.5 * ill),
        "urea": rng.normal(30 + 15 * ill, 6),
        "albumin": rng.normal(42 - 7 * ill, 3),
        "creatinine": rng.uniform(0.5, 1.2, 240) + (np.arange(240) % 10 == 1) * rng.uniform(1, 6, 240),
    }
    columns = [column_of(name, np.char.mod("%.1f", each), Spec(name, Scale.RATIO)) for name, each in numbers.items()]
    return assemble([*columns, column_of("dx", np.where(ill, "kidney disease", "healthy"), SPECS["dx"])])


@pytest.fixture(scope="session")
def model(clinic):
    return fit(past_cases(clinic))


@pytest.fixture(scope="session")
def consult():
    """The assessment of a patient given as texts by column name."""

    def run(model, shares=None, unobtainable=(), confirmed=(), must_not_miss=(), gentle=True, **answers):
        cases = model.cases
        ids = {column.name: column.id for column in (*cases.findings, *dict(cases.constant))}
        texts = {ids[name]: text for name, text in answers.items()}
        given = Answers(texts, [ids[name] for name in confirmed], [ids[name] for name in unobtainable])
        shares = {str(cases.diagnosis.id): shares or {}}
        settings = DiagnosisSettings(shares=shares, must_not_miss=must_not_miss, non_invasive_first=gentle)
        return assess(model, given, settings)

    return run


@pytest.fixture(scope="session")
def aid_file(clinic, tmp_path_factory):
    path = tmp_path_factory.mktemp("aid") / "Fevers.lacuna-aid"
    write_aid(make_aid(disclose(clinic), Card("Fevers", "A synthetic clinic")), path)
    return path


@pytest.fixture(scope="session")
def aid(aid_file):
    return read_aid(aid_file)


@pytest.fixture
def start(qtbot, workspace, show, clinic):
    def open_on(table=clinic, row=None):
        show(table)
        return Driver(qtbot, workspace, row)

    return open_on
