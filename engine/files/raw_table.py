"""What every reader hands over: columns of texts, and what it found out on the way."""

from dataclasses import dataclass, field, replace
from typing import Any

from engine.files.annotations import Annotations
from engine.files.heading_rows import heading_of_rows
from engine.files.interpret import RawColumn
from engine.files.layout import SheetLayout, distinct_names, find_layout
from engine.files.options import ReadOptions
from engine.files.sheet import Sheet
from engine.progress import Progress
from engine.table import Role, Spec
from engine.table.annotations import HEADINGS
from engine.table.limits import check_size
from engine.table.names import is_unit


@dataclass
class RawTable:
    columns: list[RawColumn]
    options: ReadOptions  # the user's, with what was found out in place of None
    notes: list[str] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    fills: Sheet | None = None  # the list of filled cells, where the file is an export
    codebook: Sheet | None = None  # likewise its columns' labels
    settings: dict[str, Any] = field(default_factory=dict)
    annotations: Annotations = field(default_factory=Annotations)
    headings: RawColumn | None = None  # each row's, where the rows stand in blocks


def raw_table_of(sheet: Sheet, options: ReadOptions, progress: Progress, layout: SheetLayout | None = None) -> RawTable:
    layout = layout or find_layout(sheet, options)
    check_size(len(layout.rows), len(layout.positions))
    columns = []
    for position, name, caption in zip(layout.positions, layout.names, layout.captions, strict=True):
        progress.check()
        unit = caption.strip("()[]")
        spec = Spec(name, unit=unit) if is_unit(unit) else Spec(name, label=caption)
        columns.append(RawColumn(spec, *sheet.column(layout.rows, position)))
    source = RawTable(columns, replace(options, header_row=layout.header_row), layout.notes)
    strings, codes = heading_of_rows(sheet, layout.headings, layout.rows)
    if codes.any():
        name = distinct_names([*layout.names, "Heading"], [])[-1]
        source.headings = RawColumn(Spec(name, role=Role.IGNORED, label=HEADINGS, guessed=False), strings, codes)
    return source
