"""lacuna check"""

import math
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from threading import Event
from typing import Any

from cli.common import add_table_options, load_table, print_assumptions, print_json, print_rows, seed, terminal_progress
from engine.files.child_process import run_in_subprocess
from engine.filling.checking import wording
from engine.filling.checking.check import CHECKED, ColumnCheck, FillCheck, Score, Summary, check
from engine.filling.checking.suspects import Suspect, Suspects, find_suspects
from engine.filling.settings import FillSettings
from engine.progress import Progress
from engine.table import Table
from engine.words import counted

_MOST_PRINTED = 30
_WIDE, _SHORT = 50, 2_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--diagnosis", metavar="COL", help="also give error and coverage for each diagnosis")
    parser.add_argument("--seed", type=seed, default=0)
    add_table_options(parser)


def run(args: Namespace) -> None:
    table = load_table(args.file, args)
    table = replace(FillSettings.of(table), seed=args.seed).stored_in(table)
    with terminal_progress() as progress:
        result, suspects = _check_and_search(table, progress)
    print_assumptions(table)
    if args.json:
        print_json(_as_json(table, result, suspects))
        return
    print(result.how, wording.verdict(result), wording.ERRORS, "", sep="\n")
    _print_table(wording.column_rows(result))
    if result.diagnoses:
        print(f"\nBy diagnosis. {wording.RELATIVE_ERRORS}\n")
        _print_table(wording.diagnosis_rows(result))
    shown = suspects.cells[:_MOST_PRINTED]
    part = f" These are the first {len(shown)}." if len(shown) < suspects.count else ""
    print(f"\n{counted(suspects.count, 'suspect cell')}.{part}\n")
    if shown:
        _print_table(wording.suspect_rows(table, shown))


def _check_and_search(table: Table, progress: Progress) -> tuple[FillCheck, Suspects]:
    """Many short columns are mostly Python's own work, which threads cannot share but a second process can."""
    if len(table.findings) < _WIDE or len(table) > _SHORT:
        return check(table, progress.part(0, 0.85)), find_suspects(table, progress.part(0.85, 1))
    stop, failure = Event(), "The search for suspect cells ran out of memory."
    with ThreadPoolExecutor(1) as pool:
        search = pool.submit(
            run_in_subprocess, find_suspects, table, progress=Progress(cancelled=stop), failure=failure
        )
        try:
            return check(table, progress), search.result()
        finally:
            stop.set()


def _print_table(rows: list[list[str]]) -> None:
    print_rows(rows[0], rows[1:])


def _as_json(table: Table, result: FillCheck, suspects: Suspects) -> dict[str, Any]:
    return {
        "how": result.how,
        "methods": {method: _figures(result.summary(method)) for method in CHECKED},
        "columns": [_column(column, result) for column in result.columns],
        "diagnoses": [
            {"name": name, "methods": {method: _figures(result.summary(method, place)) for method in CHECKED}}
            for place, name in enumerate(result.diagnoses)
        ],
        "suspect_count": suspects.count,
        "suspects": [_suspect(table, suspect) for suspect in suspects.cells],
    }


def _column(checked: ColumnCheck, result: FillCheck) -> dict[str, Any]:
    def scores(diagnosis: int | None) -> dict[str, Any]:
        return {method: _figures(checked.score(method, diagnosis)) for method in CHECKED}

    column = checked.column
    return {
        "name": column.name,
        "scale": column.spec.scale,
        "unit": column.spec.unit,
        "measure": "mean absolute error" if column.is_number else "share wrong",
        "methods": scores(None),
        "diagnoses": [{"name": name, "methods": scores(place)} for place, name in enumerate(result.diagnoses)],
    }


def _suspect(table: Table, suspect: Suspect) -> dict[str, Any]:
    column = suspect.column
    value, expected = (n if column.is_number else column.spell_one(n) for n in (suspect.value, suspect.expected))
    cell = {"row": suspect.row + 1, "patient": table.patient(suspect.row), "column": column.name}
    figures = {"low": suspect.low, "high": suspect.high, "score": suspect.score}
    values = {"value": value, "expected": None if suspect.demand else expected}
    return cell | values | _plain(figures) | {"hint": suspect.hint}


def _figures(figures: Score | Summary) -> dict[str, Any]:
    return _plain(asdict(figures))


def _plain(figures: dict[str, Any]) -> dict[str, Any]:
    return {name: None if math.isnan(figure) else round(figure, 9) for name, figure in figures.items()}
