"""lacuna update"""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from cli.common import (
    add_table_options,
    print_assumptions,
    read_options,
    refuse_overwriting,
    terminal_progress,
)
from cli.projects import load_with_trail, write_change
from engine.building.replay import shaped_export
from engine.errors import LacunaError
from engine.history import ChangeKind, prepare
from engine.passwords import password_of
from engine.project.update import Outcome, Update, plan_update
from engine.words import listed


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE", help="a table, or a project, whose corrections then stay")
    parser.add_argument("newer", type=Path, metavar="NEWER")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="xlsx, csv, tsv, sav or lacuna")
    parser.add_argument("--match", nargs="+", metavar="COL", help="default: the patient's identifier and the visit")
    parser.add_argument("--anyway", action="store_true", help="go on although identifiers, units or codes disagree")
    add_table_options(parser)


def run(args: Namespace) -> None:
    refuse_overwriting([args.output], [args.table, args.newer, args.columns])
    project = load_with_trail(args.table, args)
    table = project.table
    export = shaped_export(project, args.newer, read_options(args))[0]
    keys = [table.named(name).id for name in args.match] if args.match else None
    with terminal_progress() as progress:
        update = plan_update(project, export, keys, progress.part(0, 0.5), anyway=args.anyway)
        if not update.keys:
            raise LacunaError("No column of both files identifies the patients; name one after --match.")
        if update.is_stopped:
            raise LacunaError(f"{update.doubts[0]} Nothing was written; see --match and --anyway.")
        edit = partial(update.apply, chosen=update.recommended)
        change = prepare(f"Update from {args.newer.name}", table, edit, ChangeKind.UPDATE)
        password = password_of(args.table) or password_of(args.newer)
        write_change(project, change, args.output, password, progress.part(0.5, 1))
    _tell(update)
    print_assumptions(change.after)


def _tell(update: Update) -> None:
    print(f"Matched by {listed([f'“{update.table.column(key).name}”' for key in update.keys])}.")
    for note in (*update.export.notes, *update.doubts, *update.notes):
        print(note, file=sys.stderr)
    for outcome, count in update.counts().items():
        if outcome < Outcome.CONFLICT or outcome == Outcome.NOT_EXPORTED:
            print(f"{outcome.words}: {count:,}.")
        elif outcome == Outcome.UNMATCHED:
            print(f"{outcome.words}: {count:,}. Name the columns that tell rows apart after --match.", file=sys.stderr)
        else:
            print(f"Not done unless you tick it in the window: {outcome.words}: {count:,}.", file=sys.stderr)
