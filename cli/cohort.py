"""The options that state a cohort, for every command that answers a study's question."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from engine.clinical.design.outcomes import few_levels
from engine.errors import LacunaError
from engine.study.cohort import CohortSettings, Visit, cohort_of
from engine.study.criteria import parse_criterion, read_limit
from engine.table import Column, Table
from engine.words import listed


def add_cohort_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--where",
        action="append",
        metavar="CONDITION",
        help='include only such patients: "age>=18", "sex=f", "stage!=3|4", "chol=recorded"; may be repeated',
    )
    parser.add_argument("--visit", choices=["all", "first", "last"], help="which of a patient's visits to use")
    parser.add_argument("--nearest", metavar="WHEN", help="use the visit nearest to this date, number or column")
    parser.add_argument("--within", type=float, metavar="N", help="with --nearest: at most N days, or units, away")


def with_cohort(table: Table, args: Namespace) -> Table:
    """The whole table with the cohort stored in it. Each option replaces that part of a project's cohort."""
    settings = CohortSettings.of(table)
    if args.visit and args.nearest:
        raise LacunaError("Give either --visit or --nearest.")
    if args.within is not None and not (args.nearest and args.within >= 0):
        raise LacunaError("--within needs --nearest, and a distance of 0 or more.")
    if args.where:
        settings = replace(settings, criteria=tuple(parse_criterion(table, text) for text in args.where))
    if args.visit:
        settings = CohortSettings(settings.criteria, Visit(args.visit))
    if args.nearest:
        settings = CohortSettings(settings.criteria, Visit.NEAREST, *_target(table, args.nearest), args.within)
    return settings.stored_in(table)


def _target(table: Table, text: str) -> tuple[float | None, int | None]:
    if (time := table.find(table.design.time)) is None:
        raise LacunaError("--nearest needs a column with each visit's date or number, and none is known.")
    if text.casefold() not in map(str.casefold, table.names):
        return read_limit(time, text), None
    own = table.named(text)
    if own.is_date != time.is_date or not (own.is_date or own.is_number):
        raise LacunaError(f"“{own.name}” does not hold times of the same kind as “{time.name}”.")
    return None, own.id


def endpoint_line(endpoints: Column) -> str:
    choices = listed([f'--where "{endpoints.name}={level}"' for level in few_levels(endpoints, 8)], 8, "or")
    return f"“{endpoints.name}” tells a patient's rows apart. Which endpoint do you mean? Choose it with {choices}."


def print_cohort(table: Table) -> None:
    """On standard error, if a cohort is stated."""
    if CohortSettings.of(table) != CohortSettings():
        print(cohort_of(table).summary, file=sys.stderr)
