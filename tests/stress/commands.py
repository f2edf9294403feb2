"""Every command on every degenerate table: the answer is a sound result, or one plain sentence with status 2.

python -m tests.stress.commands [--seed N] [--misdeclare] [--tables NAME…] [--commands NAME…]
"""

import argparse
import csv
import io
import json
import math
import random
import re
import shlex
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from cli.main import run
from engine.errors import LacunaError
from engine.files.reading import read_table
from engine.table import Role, Scale
from tests.support.tables import write_tables

NOT_A_NUMBER = re.compile(r"\b(nan|inf)\b(?!”)")


def rows_in(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def check_text(source, folder, output):
    assert output.strip() and not NOT_A_NUMBER.search(output), output


def check_json(source, folder, output):
    assert json.loads(output, parse_constant=lambda word: 1 / 0)  # NaN and Infinity are not JSON


def check_filled(source, folder, output):
    before, after = read_table(source), read_table(next(path for path in folder.iterdir() if path.stem == "out"))
    assert len(before) == len(after)
    for old, new in zip(before.columns, after.columns, strict=True):
        assert (new.gaps | new.filled)[old.gaps].all(), f"a gap of {old.name} came back as a measurement"
        assert not (new.gaps | new.filled)[old.known].any(), f"a value of {old.name} was lost"
        if old.is_number and new.filled.any():
            known, fills = old.values[old.known], abs(new.values_with_fills[new.filled])
            assert not (fills.max() < known.min() / 1e3 or fills.max() > abs(known).max() * 10), (
                f"the fills of {old.name} are out of scale"
            )
        if (folder / "out.csv").exists():
            assert all(old.text(row) == new.text(row) for row in (~old.gaps).nonzero()[0]), f"{old.name} changed"
    for cell in rows_in(folder / "out.cells.csv") if (folder / "out.cells.csv").exists() else ():
        assert cell["value"] and not NOT_A_NUMBER.search(" ".join(cell.values())), cell
        if cell["low"]:
            assert float(cell["low"]) <= float(cell["value"]) <= float(cell["high"]), cell
        assert 0 <= float(cell["confidence"] or 0) <= 1, cell


def check_draws(source, folder, output):
    rows = rows_in(folder / "out.csv")
    assert len(rows) == 3 * len(read_table(source))
    assert not any(cell == "nan" for row in rows for cell in row.values())


def check_diagnosed(source, folder, output):
    for row in rows_in(folder / "out.csv"):
        chances = [float(cell) for name, cell in row.items() if name.startswith("p:")]
        assert not chances or math.isclose(sum(chances), 1, abs_tol=0.01), row
        assert "nan" not in row.values(), row


def check_pdf(source, folder, output):
    assert (folder / "out.pdf").read_bytes().startswith(b"%PDF")


def check_document(source, folder, output):
    check_text(source, folder, output)
    with ZipFile(folder / "out.docx") as document:
        text = " ".join(ElementTree.fromstring(document.read("word/document.xml")).itertext())
    check_text(source, folder, text)


def check_estimates(source, folder, output):
    """Each lies within its interval."""

    def check(part):
        value = next((part[key] for key in ("estimate", "difference", "mean", "value") if key in part), None)
        if None not in (value, part.get("low"), part.get("high")):
            slack = 1e-9 * abs(value)
            assert part["low"] - slack <= value <= part["high"] + slack, part
        assert not isinstance(part.get("p"), float) or 0 <= part["p"] <= 1, part
        return part

    check_json(source, folder, output)
    json.loads(output, object_hook=check)


def check_shared(source, folder, output):
    check_text(source, folder, output)
    table = read_table(source)
    if table.design.patient is not None:
        assert not re.search(r"P-\d", (folder / "out.csv").read_text(encoding="utf-8")), "an identifier was shared"


def check_nothing_lost(source, folder, output):
    """Every recorded cell is still in its place."""
    before, after = read_table(source), read_table(next(path for path in folder.iterdir() if path.stem == "out"))
    assert len(before) == len(after)
    for old in before.columns:
        new = after.named(old.name)
        assert all(old.text(row) == new.text(row) for row in old.known.nonzero()[0]), f"{old.name} changed"


def check_aid(source, folder, output):
    """It diagnoses the very patients that it was made from."""
    check_text(source, folder, output)
    words = ["diagnose", folder / "out.lacuna-aid", "--patients", source, "-o", folder / "out.csv"]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        assert run(list(map(str, words))) == 0, errors.getvalue()
    check_diagnosed(source, folder, output)


# Words in capitals stand for the inputs, and for files in a folder of the run's own.
COMMANDS = {
    "inspect TABLE": check_text,
    "inspect TABLE --json --values": check_json,
    "fill TABLE -o OUT.csv": check_filled,
    "fill TABLE -o OUT.csv --method wanga": check_filled,
    "fill TABLE -o OUT.xlsx --method wanga --strategy consecutive": check_filled,
    "fill TABLE -o OUT.sav --min-grade fair": check_filled,
    "fill TABLE -o OUT.csv --draws 2": check_draws,
    "check TABLE": check_text,
    "check TABLE --json": check_json,
    "compactness TABLE": check_text,
    "compactness TABLE --diagnosis diagnosis --json": check_json,
    "diagnose TABLE --diagnosis diagnosis --patients TABLE -o OUT.csv": check_diagnosed,
    "diagnose TABLE --diagnosis diagnosis --patients ORDINARY -o OUT.csv --method entropy": check_diagnosed,
    "diagnose ORDINARY --patients TABLE -o OUT.csv": check_diagnosed,
    "diagnose TABLE --diagnosis sex --patients TABLE -o OUT.csv --method score": check_diagnosed,
    "diagnose AID --patients TABLE -o OUT.csv": check_diagnosed,
    "aid TABLE --diagnosis diagnosis -o OUT.lacuna-aid": check_aid,
    "validate TABLE --diagnosis diagnosis --json": check_estimates,
    "validate AID --patients TABLE": check_text,
    "share TABLE -o OUT.csv": check_shared,
    "update TABLE TABLE -o OUT.lacuna": check_nothing_lost,
    "update ORDINARY TABLE -o OUT.xlsx --anyway": check_text,
    "join TABLE ORDINARY -o OUT.lacuna": check_nothing_lost,
    "join TABLE VISITS -o OUT.csv --nearest --several first": check_text,
    "model TABLE --outcome crp --terms age^2 age sex age:sex --json": check_estimates,
    "model TABLE --outcome diagnosis --event flu --terms pain crp --shift crp --draws 3": check_text,
    "model TABLE --outcome died --time futime --terms treatment age cigarettes --draws 3 --json": check_estimates,
    "model TABLE --outcome died --time futime --terms treatment smoker --draws 3 -o OUT.docx": check_document,
    "compare TABLE --treatment sex --outcome crp --json": check_estimates,
    "compare TABLE --treatment treatment --outcome died --time futime -o OUT.docx": check_document,
    "compare TABLE --treatment treatment --outcome died --patients TABLE -o OUT.csv": check_text,
    "recommend TABLE HISTORY --person A --json": check_json,
    "recommend ORDINARY TABLE --person P-001": check_text,
    "compare TABLE --treatment diagnosis --outcome age --json": check_json,
    "describe TABLE --p-values": check_text,
    "describe TABLE --by age --visit last --json -o OUT.docx": check_json,
    "report TABLE -o OUT.pdf --draws 2": check_pdf,
}
# An SPSS file holds the table as declared, so it would not read back as its source does.
DECLARABLE = [command for command in COMMANDS if command.split()[1] == "TABLE" and "OUT.sav" not in command]
_INPUTS = {"ORDINARY": "ordinary.csv", "VISITS": "study with visits.csv", "HISTORY": "history.csv"}
_INPUTS["AID"] = "ordinary.lacuna-aid"


def write_inputs(folder, seed):
    """The tables, and a history in which their patients are the items."""
    lines = [
        f"{person},P-{(7 * at + 3 * step) % 20:03},{1 + step}"
        for at, person in enumerate("ABCDEF")
        for step in range(5)
    ]
    (folder / "history.csv").write_text("\n".join(["person,item,rating", *lines]))
    return write_tables(folder, seed)


def misdeclared(source, seed):
    """The option that gives the table's columns random scales, and some of them random roles."""
    chance, path, names = random.Random(f"{source.stem} {seed}"), source.with_suffix(".json"), []
    with suppress(LacunaError):
        names = read_table(source).names
    roles = [*Role, *[Role.FINDING] * 20]
    path.write_text(
        json.dumps({name: {"scale": chance.choice([*Scale]), "role": chance.choice(roles)} for name in names[:-1]})
    )
    return ["--columns", path]


def try_command(command, source, options=()):
    """The exit status. It raises where the answer is unsound."""
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="error"):
        folder, output, errors = Path(name), io.StringIO(), io.StringIO()
        files = {word: source.with_name(name) for word, name in _INPUTS.items()} | {"TABLE": source}
        if "AID" in command and not files["AID"].exists():
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                assert run(["aid", str(files["ORDINARY"]), "-o", str(files["AID"])]) == 0
        words = [files.get(word, folder / word.lower() if "." in word else word) for word in shlex.split(command)]
        with redirect_stdout(output), redirect_stderr(errors):
            status = run(list(map(str, [*words, *options])))
        if status == 0:
            COMMANDS[command](source, folder, output.getvalue())
        else:
            assert status == 2 and re.fullmatch(r"[^\n]{15,400}\.\n", errors.getvalue()), errors.getvalue()
            assert not output.getvalue() and not any(folder.iterdir()), "partial output"
        return status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misdeclare", action="store_true", help="give the columns random scales and roles")
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--commands", nargs="+")
    args, counts, answered = parser.parse_args(), Counter(), set()
    commands = DECLARABLE if args.misdeclare else COMMANDS
    commands = [command for command in commands if not args.commands or command.split()[0] in args.commands]
    with tempfile.TemporaryDirectory() as folder:
        paths = write_inputs(Path(folder), args.seed)
        for name in args.tables or paths:
            options = misdeclared(paths[name], args.seed) if args.misdeclare else ()
            for command in commands:
                try:
                    status = try_command(command, paths[name], options)
                    counts["refused" if status else "answered"] += 1
                    answered |= set() if status else {command}
                except Exception:
                    counts["faults"] += 1
                    print(f"{name}: {command}\n{traceback.format_exc(-3)[-1500:]}", flush=True)
            print(f"{name}: done, {counts.total()} commands so far", flush=True)
    for command in sorted(set(commands) - answered):
        print(f"Never answered: {command}")
    print(f"{counts['answered']} answered, {counts['refused']} refused, {counts['faults']} faults")
    return int(counts["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main())
