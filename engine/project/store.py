"""A project in SQLite. docs/project-format.md describes the format, and every later release must read it."""

import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from engine import VERSION
from engine.atomic_write import replacing
from engine.errors import LacunaError, unreadable
from engine.history import ChangeKind
from engine.passwords import PROTECTED, password_of
from engine.progress import SILENT, Progress
from engine.project import packing
from engine.project.database import create, database_errors, reading, unlock, why_unwritten
from engine.project.difference import ColumnDifference, Difference, Trail, outline_of, outlined, replay
from engine.project.migration import FORMAT, migrate
from engine.project.packing import PackedCells, pack_text, require, unpack_text
from engine.table.column import Column
from engine.table.table import Table
from engine.table.texts import Texts
from engine.windows_files import patiently

SUFFIX = ".lacuna"
_APPLICATION_ID = b"LCNA"
_MOST_IDS = 200_000_000  # ids index arrays, so a damaged one must not ask for all the memory
_PATIENCE = 2.0  # seconds to wait for another program's lock
_SCHEMA = {
    "about": "release",
    "project": "outline, row_ids, applied, checksum",
    "columns": "id, spec, texts, codes, marks, fills, checksum",
    "changes": "number, milliseconds, user, kind, label, outline, row_ids, added, removed, column_count, checksum",
    "changed_columns": "change, id, old_spec, new_spec, row_ids, old_texts, old_codes, old_marks, old_fills, "
    "new_texts, new_codes, new_marks, new_fills, checksum",
}


@dataclass(frozen=True)
class Project:
    table: Table
    trail: Trail = ()  # the changes that led to the table


def save_project(path: Path, table: Table, trail: Trail = (), progress: Progress = SILENT, password: str = "") -> None:
    """All or nothing. Without a trail the file holds nothing but the table as it stands."""
    with replacing(path) as scratch:
        try:
            with closing(create(scratch, password)) as database:
                # The scratch file is thrown away on any failure, and synced once at the end.
                database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
                write_project(database, Project(table, trail), progress)
                database.commit()
        except database_errors() as error:
            raise OSError(why_unwritten(error)) from error


def load_project(path: Path, progress: Progress = SILENT) -> Project:
    """It only reads, so it needs no lock: a save replaces the file in one step."""
    try:
        with patiently(lambda: path.open("rb")) as stream:
            header = stream.read(72)
    except OSError as error:
        raise unreadable(path, error) from error
    is_plain = header.startswith(b"SQLite format 3\0") and header[68:] == _APPLICATION_ID
    if not is_plain and not header.startswith(PROTECTED):
        raise LacunaError(f"“{path.name}” is not a Lacuna project.")
    with reading(path.name), closing(_reader(path, is_plain)) as database:
        return read_project(database, path.name, progress)


def _reader(path: Path, is_plain: bool) -> sqlite3.Connection:
    only_reading = "PRAGMA query_only = ON"
    if not is_plain:
        return unlock(path, path.name, password_of(path), only_reading)
    database = sqlite3.connect(path, timeout=_PATIENCE)
    database.execute(only_reading)
    return database


def write_project(database: sqlite3.Connection, project: Project, progress: Progress = SILENT) -> None:
    """In place of any project that the database holds, within the caller's transaction."""
    table, trail = project.table, project.trail
    database.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}")
    database.execute(f"PRAGMA user_version = {FORMAT}")
    for name, fields in _SCHEMA.items():
        database.execute(f"DROP TABLE IF EXISTS {name}")
        database.execute(f"CREATE TABLE {name} ({fields})")
    database.execute("INSERT INTO about VALUES (?)", (VERSION,))
    outline, row_ids = packing.pack_json(outline_of(table)), packing.pack_ids(table.row_ids)
    _insert(database, "project", outline, row_ids, len(trail))
    for position, column in enumerate(table.columns):
        progress.report(0.8 * position / len(table.columns), "Saving the columns")
        _insert(database, "columns", column.id, packing.pack_json(column.spec), *packing.pack_cells(column))
    write_changes(database, trail, 0, progress.part(0.8, 1))


def write_changes(
    database: sqlite3.Connection, trail: Sequence[Difference], start: int, progress: Progress = SILENT
) -> None:
    for number, step in enumerate(trail[start:], start):
        progress.report(number / len(trail), "Saving the audit trail")
        words = map(pack_text, (step.user, step.kind, step.label))
        rows = step.row_ids, step.added, step.removed
        _insert(database, "changes", number, round(step.time * 1000), *words, step.outline, *rows, len(step.columns))
        for part in step.columns:
            _insert(database, "changed_columns", number, *part[:4], *part.old, *part.new)


def read_project(database: sqlite3.Connection, name: str, progress: Progress = SILENT) -> Project:
    """The stored table, brought up to date by any changes that came after it, as in a journal."""
    # A view in a table's place could run for ever.
    require(not database.execute("SELECT 1 FROM sqlite_master WHERE type = 'view'").fetchone())
    version = _readable_format(database, name)
    ((packed_outline, packed_ids, applied),) = _select(database, "project")
    outline, row_ids = json.loads(packed_outline), packing.unpack_ids(packed_ids)
    require(row_ids.max(initial=-1) < outline["next_id"] < _MOST_IDS)
    columns: dict[int, Column] = {}
    for column_id, spec, *cells in _select(database, "columns"):
        progress.report(0.8 * len(columns) / len(outline["columns"]), "Reading the columns")
        columns[column_id] = _column(column_id, spec, PackedCells(*cells), len(row_ids))
    table, trail = outlined(outline, columns, row_ids), _read_trail(database, progress)
    require(len(trail) >= applied and np.array_equal(table.rows_of(row_ids), np.arange(len(row_ids))))
    for number in range(applied, len(trail)):
        progress.report(0.8 + 0.2 * (number - applied) / (len(trail) - applied), "Repeating the changes")
        table = replay(table, trail[number])
    return Project(migrate(table, version), trail)


def _readable_format(database: sqlite3.Connection, name: str) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        (release,) = database.execute("SELECT release FROM about").fetchone()
        raise LacunaError(
            f"“{name}” was saved by Lacuna {release} in project format {version}, but this is Lacuna {VERSION}, "
            f"which reads up to format {FORMAT}; install the newer Lacuna to open it."
        )
    require(version > 0)
    return version


def _column(column_id: int, packed_spec: bytes, packed: PackedCells, height: int) -> Column:
    spec, cells = packing.unpack_spec(packed_spec), packing.unpack_cells(packed, height)
    column = Column(column_id, spec, Texts.parse(cells.strings, spec.notation), cells.codes, cells.marks, cells.fills)
    return column.extended(0)  # makes room for typing new rows


def _read_trail(database: sqlite3.Connection, progress: Progress) -> Trail:
    parts = defaultdict(list)
    for number, column_id, old_spec, new_spec, row_ids, *cells in _select(database, "changed_columns"):
        progress.check()
        old, new = PackedCells(*cells[:4]), PackedCells(*cells[4:])
        parts[number].append(ColumnDifference(column_id, old_spec, new_spec, row_ids, old, new))
    trail: list[Difference] = []
    for number, milliseconds, user, kind, label, outline, row_ids, added, removed, count in _select(
        database, "changes"
    ):
        require(number == len(trail) and count == len(parts[number]))
        words = unpack_text(user), ChangeKind(unpack_text(kind)), unpack_text(label)
        trail.append(Difference(milliseconds / 1000, *words, outline, row_ids, added, removed, tuple(parts[number])))
    return tuple(trail)


def _insert(database: sqlite3.Connection, name: str, *values: int | bytes) -> None:
    # SQLite would store a numpy integer as a blob.
    plain = [value if isinstance(value, bytes) else int(value) for value in values]
    database.execute(f"INSERT INTO {name} VALUES ({'?, ' * len(plain)}?)", (*plain, _checksum(plain)))


def _select(database: sqlite3.Connection, name: str) -> Iterator[list[Any]]:
    for *values, checksum in database.execute(f"SELECT {_SCHEMA[name]} FROM {name} ORDER BY rowid"):
        require(checksum == _checksum(values))
        yield values


def _checksum(values: Sequence[int | bytes]) -> int:
    """SQLite does not notice a changed byte within a value, and that byte could be a patient's result."""
    checksum = 0
    for value in values:
        checksum = zlib.crc32(value if isinstance(value, bytes) else b"%d" % value, checksum)
    return checksum
