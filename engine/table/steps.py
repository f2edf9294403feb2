"""The steps that built a table from its file, recorded so that an update can do them again on a newer export."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from engine.table.edits import change_settings
from engine.table.serialization import from_json
from engine.table.table import Table

STEPS = "steps"  # in a table's settings


class StepKind(StrEnum):
    JOIN = "join"
    JOIN_VISITS = "join visits"  # with a row for each of the other table's
    APPEND = "append"
    WIDE = "wide"
    LONG = "long"
    PIVOT = "pivot"
    MERGE = "merge duplicates"
    RECODE = "recode"
    CONVERT = "convert"
    DROP_UNITS = "drop units"
    SPLIT_UNITS = "split by unit"

    @property
    def moves_cells(self) -> bool:
        """To other rows, so that the audit trail loses sight of them."""
        return self in (StepKind.JOIN_VISITS, StepKind.WIDE, StepKind.LONG, StepKind.PIVOT, StepKind.MERGE)


@dataclass(frozen=True)
class RecordedStep:
    kind: StepKind
    columns: dict[int, str]  # that it read: ids, with their names at that time
    made: dict[int, str]
    keys: tuple[int, ...]  # the ids of the columns that told the rows apart before it
    options: dict[str, Any]

    def touches(self, column_id: int) -> bool:
        return self.kind.moves_cells or column_id in self.columns


def steps_in(settings: Mapping[str, Any]) -> tuple[RecordedStep, ...]:
    return from_json(tuple[RecordedStep, ...], settings.get(STEPS, []))


def record_keys(table: Table) -> tuple[int, ...]:
    """The ids of the patient's column, the centre's where each numbers anew, and the visit's."""
    design = table.design
    keys = (design.patient, design.centre if design.numbered_by_centre else None, design.time)
    return tuple(key for key in keys if key is not None) if design.patient is not None else ()


def with_step(
    before: Table,
    after: Table,
    kind: StepKind,
    column_ids: Iterable[int | None],
    keys: Iterable[int | None] = (),
    **options: Any,
) -> Table:
    """`after` with the record of the step that made it. `keys` tell rows apart besides the design's."""
    step = RecordedStep(
        kind,
        {column.id: column.name for column in map(before.find, column_ids) if column},
        {column.id: column.name for column in after.columns if not before.find(column.id)},
        tuple(key for key in dict.fromkeys([*record_keys(before), *keys]) if key is not None),
        options,
    )
    return change_settings(after, **{STEPS: [*after.settings.get(STEPS, ()), step]})
