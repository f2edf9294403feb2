"""Identities are planted in tables of any size, and every output is searched for them."""

import re
import zipfile
import zlib
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import Qt

from engine.clinical.design.inference import with_inferred_design
from engine.clinical.disclosure import disclose
from engine.errors import LacunaError
from engine.files.reading import read_table
from engine.files.sharing import save_for_sharing
from engine.files.writing import write_table
from engine.imputation import draw
from engine.project import load_project
from engine.report.blocks import Figure, GapStrips, TableBlock, Text
from engine.report.results import study
from engine.report.sections import report
from engine.table import FILL, Mark
from engine.table.build import table_of
from engine.table.edits import change_settings, change_spec, set_cells
from gui.dialogs.disclosure import AS_RECORDED, INCLUDED, WordsDialog
from gui.files.share import ShareDialog
from gui.report.columns import ReportColumnsDialog
from gui.report.dialog import ReportDialog

SYLLABLES = ["ba", "ko", "zu", "mi", "ret", "dov", "quil", "wen"]
HEADINGS = ["v1", "v2", "Info", "Group", "Ref", "Other", "Who", "X", "Seen by", "Extra"]


def planted(seed, patients, visits):
    """A table, and the texts that no output may hold."""
    random, secrets = np.random.default_rng(seed), set()
    owners = np.repeat(np.arange(patients), visits)

    def secret(text):
        secrets.add(text)
        return text

    def name():
        return secret(("".join(random.choice(SYLLABLES, 3)) + "x").capitalize())

    def digits(count):
        return secret("".join(random.choice(list("123456789"), count)))

    def born():
        return secret(str(np.datetime64("1930-01-01") + random.integers(15_000)))

    def each(make, count=patients):
        return np.array([make() for _ in range(count)], object)[owners % count]

    identities = [
        each(lambda: f"{name()} {name()}"),
        each(name, 2),
        each(lambda: f"Dr {name()}", 3),
        each(lambda: digits(7)),
        each(lambda: f"07700 {digits(6)}"),
        each(lambda: secret(born().replace("-", ""))),
        each(lambda: f"{name().lower()}@example.org"),
    ]
    hb, smoker = random.normal(13, 1, len(owners)).round(1).astype(str).astype(object), each(lambda: "no")
    smoker[owners % 2 == 0] = "yes"
    smoker[owners == 0], hb[0], hb[-1] = f"ask {name()}", digits(8), f"ring {name()}"
    hb[1:-1:5] = ""
    diagnosis = np.where(owners % 3, "mild", "severe").astype(object)
    diagnosis[owners == patients - 1] = f"as {name()} had"
    cells = {
        "Patient ID": each(lambda: f"P{digits(6)}"),
        **dict(zip(random.permutation(HEADINGS), identities, strict=False)),
    }
    cells |= {"Born": each(born), "Hb": hb, "Smoker": smoker, "Diagnosis": diagnosis}
    cells[f"CRP for Mr {name()}"] = random.normal(9, 2, len(owners)).round(1).astype(str)
    cells["Seen"] = [secret(str(np.datetime64("2011-01-01") + 9 * row)) for row in range(len(owners))]
    table = with_inferred_design(table_of({str(key): list(texts) for key, texts in cells.items()}))
    column = table.named("Hb").id
    table = set_cells(set_cells(table, column, [0], [name()]), column, [0], [hb[0]])
    table = change_spec(table, column, label=f"taken by {name()}", gap_codes=(f"lost by {name()}",))
    table = change_spec(table, table.named("Smoker").id, levels=("no", "yes", name()))
    if len(owners) > 2:
        fills = np.zeros(1, FILL)
        fills["row"] = 1
        table = table.with_columns(table.column(column).with_cells(np.array([1]), ["13.0"], Mark.FILLED, fills))
    return replace(change_settings(table, last=name()), notes=(name(),)), name(), secrets


def found_in(text, secrets):
    """A number counts only as a whole, since checksums hold any six digits now and then."""
    folded, numbers = text.casefold(), {digits.lstrip("0").removeprefix("7700") for digits in re.findall(r"\d+", text)}
    return [secret for secret in secrets if (secret in numbers if secret.isdigit() else secret.casefold() in folded)]


def everything_in(path):
    """The file's bytes, unpacked, and all that opening it gives."""
    content = b"".join(file.read_bytes() for file in path.parent.iterdir())
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as package:
            content = b"".join(map(package.read, package.namelist()))
    if path.suffix == ".lacuna":
        project = load_project(path)
        assert not project.trail
        table = project.table
        content += repr(
            [table.notes, table.settings, *((c.spec, list(c.texts.strings)) for c in table.columns)]
        ).encode()
    return content.decode("latin-1")


def said_by(blocks):
    """Plots hold no words but those of the cases that they are drawn from."""
    parts = [block for block in blocks if isinstance(block, Text | TableBlock)]
    for block in blocks:
        if isinstance(block, Figure):
            cases = block.analysis.ranking.cases
            parts += [cases.classes, *(one.finding for one in block.analysis.ranking.findings)]
        elif isinstance(block, GapStrips):
            parts += [each.column.spec for each in block.gaps.columns]
    return repr(parts)


def tables(most):
    return st.tuples(st.integers(0, 10**6), st.integers(1, most), st.sampled_from([1, 2, 6]))


@settings(max_examples=12, deadline=None, derandomize=True)
@given(tables(120), st.sampled_from([".csv", ".xlsx", ".sav", ".lacuna"]))
def test_no_identity_reaches_the_copy(tmp_path_factory, case, suffix):
    table, _, secrets = planted(*case)
    save_for_sharing(disclose(table), path := tmp_path_factory.mktemp("copy") / f"copy{suffix}")
    assert found_in(everything_in(path), secrets) == []


@settings(max_examples=4, deadline=None, derandomize=True)
@given(tables(14))
def test_no_identity_reaches_the_report(case):
    table, file_name, secrets = planted(*case)
    imputed = None
    with suppress(LacunaError):
        imputed = draw(table, 2)
    said = said_by(report(study(table), f"{file_name}.csv", imputed))
    assert "It names no patient" in said
    assert found_in(said, secrets) == []


def test_no_identity_reaches_a_saved_picture(workspace, show, tmp_path):
    from engine.compactness.analysis import rank_table
    from engine.compactness.profile import profile
    from gui.plots import Plot
    from gui.plots.compactness import bars, distribution
    from gui.plots.labels import Key

    table, _, secrets = planted(1, 20, 2)
    show(table)
    ranking, plot, path = rank_table(table), Plot("Finding", workspace), tmp_path / "picture.svg"
    plot.setParent(workspace.window)
    plot.resize(900, 500)
    plot.show()
    bars.draw_ranking(plot, ranking.findings, ranking.cases)
    plot.save(path)
    drawn, refused = path.read_text(encoding="utf-8"), 0
    for ranked in ranking.usable:
        distribution.draw_profile(plot, profile(ranking.cases, ranked))
        on_screen = Key.of(plot).entries
        try:
            plot.save(path)
        except LacunaError:
            refused += 1
        drawn += path.read_text(encoding="utf-8")
        assert Key.of(plot).entries is on_screen
    assert refused and "severe" in drawn and " is other<" in drawn
    assert found_in(drawn, secrets) == []


def test_the_dialog_shares_what_is_ticked(workspace, show, settle, qtbot, tmp_path, monkeypatch):
    table = planted(2, 20, 1)[0]
    show(table)
    workspace.actions["share"].trigger()
    settle()
    dialog, path = workspace.window.findChild(ShareDialog), tmp_path / "copy.lacuna"
    monkeypatch.setattr(type(workspace), "ask_file_to_save", lambda *_: path)
    for name, box in (("Born", INCLUDED), ("Hb", INCLUDED), ("Smoker", AS_RECORDED)):
        dialog.columns.setCurrentItem(dialog.columns.item_of(table.named(name).id), box)
        qtbot.keyClick(dialog.columns, Qt.Key.Key_Space)
    assert "on your word: “Born” and “Smoker”" in dialog.summary.text()
    qtbot.mouseClick(dialog.save_button, Qt.MouseButton.LeftButton)
    settle()
    copy = read_table(path)
    assert copy.names[:4] == ["Study number", "Born", "Smoker", "Diagnosis"]
    assert set(copy.named("Smoker").levels) > {"yes", "no"} and "other" not in copy.named("Smoker").levels


def test_the_report_says_what_was_ticked(workspace, show, settle, qtbot):
    show(table_of({"Seen by": ["Adeyemi", "Haddad"] * 5, "Hb": [f"1{n}.5" for n in range(10)]}))
    dialog = ReportDialog(workspace)
    qtbot.waitUntil(lambda: bool(dialog.pages), timeout=30_000)
    assert "Adeyemi" not in dialog.pages[0].text
    qtbot.mouseClick(dialog.columns_button, Qt.MouseButton.LeftButton)
    settle()
    chooser = dialog.findChild(ReportColumnsDialog)
    chooser.columns.item_of(0).setCheckState(INCLUDED, Qt.CheckState.Checked)
    qtbot.mouseClick(chooser.use, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: bool(dialog.pages), timeout=30_000)
    assert "Adeyemi" in dialog.pages[0].text and "names no patient" not in dialog.pages[0].text
    dialog.reject()


def test_the_command_leaves_out_a_hidden_column_unless_it_is_kept(lacuna, tmp_path):
    book = openpyxl.Workbook()
    for line in (["hb", "crp", "age"], [12.5, 3, 50], [13.5, 8, 50], [11.5, 4, 61]):
        book.active.append([None, *line])
    book.active.column_dimensions["C"].hidden = True
    book.save(source := tmp_path / "in.xlsx")
    status, said, error = lacuna("share", source, "-o", out := tmp_path / "out.csv")
    assert (status, read_table(out).names) == (0, ["Study number", "hb", "age"])
    assert "1 of 3 patients remains unique" in said and "“crp” is left out" in error
    assert lacuna("share", source, "-o", out, "--keep", "crp", "--leave-out", "age")[0] == 0
    assert read_table(out).names == ["Study number", "hb", "crp"]
    assert lacuna("share", source, "-o", source)[0] == 2


@pytest.mark.parametrize(
    ("name", "last", "is_saved"),
    [("Age", "89", True), ("Age", ">=90", True), ("Age", "103", False), ("Weight (kg)", "48213977", False)],
)
def test_a_picture_draws_no_number_that_a_copy_would_hide(workspace, show, tmp_path, name, last, is_saved):
    from gui.plots import Plot

    show(table_of({name: [*(str(50 + 7 * row % 31) for row in range(60)), last]}))
    plot, path = Plot("Finding", workspace), tmp_path / "picture.svg"
    plot.setParent(workspace.window)
    plot.shown_column = workspace.table.columns[0].name
    with nullcontext() if is_saved else pytest.raises(LacunaError, match="could identify a patient"):
        plot.save(path)
    assert path.exists() == is_saved
    plot.shows_extremes = False
    plot.save(path)
    assert path.exists()


def clinic():
    """Two rare diagnoses and two rare jobs, which are five when pooled, and a doctor's name among the diagnoses."""
    rows = range(45)
    return table_of(
        {
            "Job": [*["nurse", "student"] * 20, *["judge"] * 3, *["bishop"] * 2],
            "Hb": [f"{9 + row * 7 % 50 / 10 + 3 * (row % 3 == 0)}" for row in rows],
            "Diagnosis": [*["Crohn", "adeyemi", "asthma"] * 13, *["gout", "lupus"] * 3],
        }
    )


def test_a_word_leaves_once_it_is_ticked_and_is_then_remembered(workspace, show, settle, qtbot, tmp_path, monkeypatch):
    show(clinic())
    workspace.actions["share"].trigger()
    settle()
    dialog, path = workspace.window.findChild(ShareDialog), tmp_path / "copy.csv"
    monkeypatch.setattr(type(workspace), "ask_file_to_save", lambda *_: path)
    assert "2 words" in dialog.summary.text()
    dialog.columns.setCurrentItem(dialog.columns.words[2, "Crohn"], INCLUDED)
    qtbot.keyClick(dialog.columns, Qt.Key.Key_Space)
    qtbot.mouseClick(dialog.save_button, Qt.MouseButton.LeftButton)
    settle()
    assert set(read_table(path).named("Diagnosis").levels) == {"Crohn", "Category 2", "asthma", "other"}
    workspace.actions["words"].trigger()
    settle()
    words = workspace.window.findChild(WordsDialog)
    assert words.columns.words[2, "Crohn"].checkState(INCLUDED) == Qt.CheckState.Checked
    words.columns.words[2, "Crohn"].setCheckState(INCLUDED, Qt.CheckState.Unchecked)
    qtbot.mouseClick(words.save, Qt.MouseButton.LeftButton)
    assert set(disclose(workspace.table).held(2)) == {"Crohn", "adeyemi"}


def test_the_commands_let_only_stated_words_leave(lacuna, tmp_path):
    write_table(clinic(), source := tmp_path / "in.csv")
    status, _, said = lacuna("share", source, "-o", out := tmp_path / "out.csv", "--harmless", "crohn")
    assert status == 0 and "“adeyemi” (Category 2)" in said
    assert "Crohn" in out.read_text() and "adeyemi" not in out.read_text()
    (stated := tmp_path / "columns.json").write_text('{"Diagnosis": {"harmless": ["Crohn"]}}')
    status, _, said = lacuna("aid", source, "-o", aid := tmp_path / "x.lacuna-aid", "--columns", stated)
    assert status == 2 and "“adeyemi”" in said and "Crohn" not in said and not aid.exists()


def test_no_unknown_word_reaches_the_report():
    said = said_by(report(study(clinic()), "clinic.csv", None))
    assert "Category 2" in said and "adeyemi" not in said and "Crohn" not in said


def test_a_saved_picture_pools_rare_levels(workspace, show, settle, tmp_path, monkeypatch):
    from engine.compactness.analysis import rank_table
    from engine.compactness.profile import profile
    from engine.compactness.structure import describe
    from engine.filling.checking.check import check
    from engine.study.overlay import overlay
    from gui.plots import Plot
    from gui.plots.compactness import distribution, patient_map
    from gui.plots.overlay import draw_overlay
    from gui.plots.restored import draw_restored

    show(clinic())
    table, plot, path = workspace.table, Plot("Finding", workspace), tmp_path / "picture.svg"
    monkeypatch.setattr(type(workspace), "ask_file_to_save", lambda *_: path)
    plot.setParent(workspace.window)
    plot.resize(900, 500)

    def saved():
        plot.ask_to_save()
        settle()
        texts = re.findall(r">([^<>]+)</text>", path.read_text(encoding="utf-8"))
        path.unlink()
        assert not {"judge", "bishop", "gout", "lupus", "adeyemi"} & set(" ".join(texts).split())
        return texts

    ranking = rank_table(table)
    job, hb = sorted(ranking.findings, key=lambda one: one.index)
    distribution.draw_profile(plot, profile(ranking.cases, job))
    texts = saved()
    assert texts.count("Job is other") == texts.count("other") == texts.count("5 cases") == 1
    distribution.draw_profile(plot, profile(ranking.cases, hb))
    assert [text for text in saved() if text.endswith(" cases")].count("6 cases") == 1
    patient_map.draw_map(plot, describe(ranking.cases))
    assert saved().count("other") == 1
    draw_overlay(plot, overlay(table.named("Job"), workspace.suggester.suggestions))
    assert saved().count("other") == 1
    result = check(table)
    for checked in result.columns:
        draw_restored(plot, checked, "auto", result.diagnoses)
        assert saved().count("other") <= 2 - checked.column.is_number


def test_a_saved_picture_of_a_model_pools_rare_levels(workspace, show, tmp_path):
    from engine.modelling.analysis import StatedAnalysis
    from engine.study.models.result import fit_model
    from engine.study.models.saved import SavedModel
    from gui.plots import Plot
    from gui.plots.model import draw_forest

    show(clinic())
    analysis = StatedAnalysis(outcome=1, terms=((0,), (2,)), references={2: "adeyemi"})
    plot, path = Plot("Forest plot", workspace), tmp_path / "picture.svg"
    plot.setParent(workspace.window)
    plot.resize(900, 300)
    draw_forest(plot, fit_model(workspace.table, SavedModel(analysis=analysis)))
    plot.save(path)
    drawn = path.read_text(encoding="utf-8")
    assert (drawn.count("other"), drawn.count("Category 2"), drawn.count("adeyemi")) == (2, 3, 0)


def test_one_tick_takes_all_the_words_of_a_column(workspace, show, settle, qtbot):
    show(table_of({"Diagnosis": ["Crohn", "Whipple", "Behcet"] * 5, "Family history": ["crohn", "none", "none"] * 5}))
    dialog = WordsDialog(workspace)
    settle()
    dialog.columns.setCurrentItem(dialog.columns.words[0, "Crohn"].parent(), INCLUDED)
    qtbot.keyClick(dialog.columns, Qt.Key.Key_Space)
    qtbot.mouseClick(dialog.save, Qt.MouseButton.LeftButton)
    assert disclose(workspace.table).harmless == {"crohn", "whipple", "behcet"}


def test_an_aid_gets_the_stated_diagnoses_and_the_words_that_it_needs(lacuna, tmp_path):
    columns = {"dx": ["Crohn", "coeliac"], "Stool": ["mucoid", "pale"], "v7": ["adeyemi", "brzezina"]}
    cells = {name: levels * 12 for name, levels in columns.items()} | {"v8": ["okonkwo", "okonkwo", "mild", "mild"] * 6}
    for name, rows in (("Stool", (0, 1, 2, 3)), ("v7", (4, 5, 6, 7))):  # so that neither gives the diagnosis away
        cells[name] = [cells[name][row ^ (row in rows)] for row in range(24)]
    write_table(table_of(cells), source := tmp_path / "in.csv")
    status, _, said = lacuna("aid", source, "--diagnosis", "dx", "-o", aid := tmp_path / "x.lacuna-aid")
    held = zlib.decompress(aid.read_bytes().partition(b"\n")[2]).decode("latin-1")
    assert status == 0 and all(word in held and f"“{word}”" in said for word in ("Crohn", "coeliac", "mucoid"))
    assert found_in(held, ["adeyemi", "brzezina", "okonkwo"]) == []
