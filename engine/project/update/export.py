"""A newer export in the table's shape."""

from dataclasses import dataclass, field

from engine.table import Table


@dataclass(frozen=True, eq=False)
class ShapedExport:
    """`engine.building.replay` makes it, by doing again the steps that built the table."""

    table: Table
    counterparts: dict[int, int] = field(default_factory=dict)  # by the id of its column, that of the user's
    corrected: Table | None = None  # the same with the user's corrections, where the export now contradicts one
    converted: frozenset[str] = frozenset()  # the texts that converting a unit gave
    counted_visits: frozenset[int] = frozenset()  # ids of the user's columns for the time of a first, second… visit
    has_rows_without_visit: bool = False  # for patients who had none yet
    of_patients: frozenset[int] = frozenset()  # ids of the user's columns that it lacks, and each visit repeats
    doubts: tuple[str, ...] = ()
