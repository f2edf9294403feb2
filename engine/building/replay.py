"""Doing again, on a newer export, the steps that built the user's table."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from engine.building.append import append
from engine.building.duplicates import Conflicts, merge_duplicates
from engine.building.grouping import disagrees
from engine.building.join import Direction, JoinPlan, Several, join
from engine.building.keys import KeyPair
from engine.building.levels import as_levels, rename_levels
from engine.building.long import to_visits
from engine.building.restaging import StagedExport
from engine.building.result import BuildResult
from engine.building.sheets import MOST_SHEETS, read_export, read_other
from engine.building.visit_names import Measured, find_repeated
from engine.building.wide import to_patients
from engine.clinical.design.inference import with_inferred_design
from engine.clinical.units.converting import converted_again, drop_written_units, split_by_unit
from engine.clinical.units.pivot import pivot
from engine.clinical.units.result_lists import ResultList
from engine.errors import LacunaError
from engine.files.reading import Reading, ReadOptions, read_file
from engine.progress import SILENT, Progress
from engine.project import Project
from engine.project.update.export import ShapedExport
from engine.project.update.last_import import without_unit
from engine.project.update.past import Past
from engine.table import Column, Table
from engine.table.edits import state_design
from engine.table.reshape import Repeats
from engine.table.steps import RecordedStep, StepKind, record_keys, steps_in
from engine.words import counted, listed

_JOINS = StepKind.JOIN, StepKind.JOIN_VISITS
_DONE = {
    StepKind.WIDE: "made one row for each patient",
    StepKind.LONG: "made one row for each visit",
    StepKind.PIVOT: "made a column for each test",
    StepKind.MERGE: "merged duplicates",
    StepKind.JOIN: "added the columns of “{source}”",
    StepKind.JOIN_VISITS: "joined “{source}”",
    StepKind.APPEND: "added the rows of “{source}”",
    StepKind.RECODE: "renamed the values of “{column}”",
    StepKind.CONVERT: "converted “{column}”",
    StepKind.DROP_UNITS: "took the units out of “{column}”",
    StepKind.SPLIT_UNITS: "split “{column}” by unit",
}


def shaped_export(
    project: Project, path: Path, options: ReadOptions, progress: Progress = SILENT
) -> tuple[ShapedExport, Reading]:
    """With the reading of its main sheet, whose `sheets` are those that no step took."""
    table, steps = project.table, steps_in(project.table.settings)
    if any(step.kind.moves_cells or step.kind in _JOINS for step in steps):
        reading = read_file(path, options.for_newer_export(table).matching(table), progress)
    else:
        reading = read_export(table, path, options, progress)
    sources = {step.options.get("source") for step in steps}
    if not options.sheet and reading.options.sheet in sources and set(reading.sheets) - sources:
        main = next(sheet for sheet in reading.sheets if sheet not in sources)
        return shaped_export(project, path, replace(options, sheet=main), progress)

    @cache
    def sheet(name: str) -> Table:
        return read_other(table, path, ReadOptions(name), progress)[0].table

    past = Past(project)
    replay = _Replay(past, reading, sheet, False, progress)
    corrected = _Replay(past, reading, sheet, True, progress).export.table if replay.export.is_contradicted else None
    # That the workbook has further sheets is no news once all of them are taken.
    taken = [f"“{name}”" for name in replay.used] if replay.used >= set(reading.further_sheets) else []
    notes = [note for note in reading.table.notes if not any(name in note for name in taken)]
    shaped = ShapedExport(
        replace(replay.export.table, notes=(*replay.notes, *notes)),
        {theirs: ours for ours, theirs in replay.export.ids.items()},
        corrected,
        frozenset(replay.converted),
        frozenset(replay.counted_visits),
        any(step.kind == StepKind.JOIN_VISITS for step in steps),
        frozenset(replay.of_patients),
        tuple(replay.doubts),
    )
    return shaped, replace(reading, sheets=tuple(name for name in reading.sheets if name not in replay.used))


class _Replay:
    def __init__(
        self, past: Past, reading: Reading, sheet: Callable[[str], Table], overrules: bool, progress: Progress
    ) -> None:
        self._past, self._reading, self._sheet = past, reading, sheet
        self.export = export = StagedExport(past, reading.table, overrules)
        self.notes, self.doubts, self.used = list[str](), list[str](), set[str]()
        self.converted, self.counted_visits, self.of_patients = set[str](), set[int](), set[int]()
        done = []
        for moment, step in past.steps:
            progress.check()
            export.prepare(step, moment)
            words = _DONE[step.kind].format(column=next(iter(step.columns.values()), ""), **step.options)
            try:
                if (after := self._redone(step, moment)) is not None:
                    export.table = after
                    done.append(words)
            except LacunaError as error:
                self.doubts.append(f"You {words}, which cannot be done with the export. {error}")
        export.finish()
        if done:
            self.notes.insert(0, f"As you did with your table, Lacuna {listed(list(dict.fromkeys(done)), 8)}.")
        if export.left_out:
            self.notes.append(f"Left out, as you had deleted them before: {counted(export.left_out, 'row')}.")
        if export.loses_corrections:
            self.doubts.append(
                "You corrected the table before you reshaped it, and without an identifier those corrections cannot be "
                "told from changes in the export."
            )

    def _redone(self, step: RecordedStep, moment: int) -> Table | None:
        """None where the export lacks what the step read, or holds what it made."""
        table, options = self.export.table, step.options
        ids = {key: column.id for key in step.columns if (column := self.export.find(key))}
        if step.kind in _JOINS:
            return self._joined(step, moment)
        if step.kind == StepKind.APPEND:
            return self._appended(step)
        if not ids or self._holds_result(step) or (len(ids) < len(step.columns) and step.kind != StepKind.LONG):
            return None
        first = next(iter(ids.values()))
        match step.kind:
            case StepKind.RECODE:
                column = as_levels(table.column(first))
                places = zip(column.encode(list(options["names"])).tolist(), options["names"].values(), strict=True)
                names = {column.levels[int(place)]: name for place, name in places if place == place}
                return rename_levels(table, first, names).table if names else None
            case StepKind.CONVERT:
                return self._converted(step, moment, table.column(first))
            case StepKind.DROP_UNITS:
                return drop_written_units(table, first)
            case StepKind.SPLIT_UNITS:
                return split_by_unit(table, first)
            case StepKind.MERGE:
                keys = [column.id for column in table.columns] if options["is_whole"] else list(ids.values())
                return merge_duplicates(table, keys, Conflicts(options["conflicts"])).table
            case StepKind.PIVOT:
                parts = ResultList(**{part: ids.get(key) for part, key in options["parts"].items()})  # type: ignore[arg-type]
                return with_inferred_design(pivot(table, parts, Repeats(options["repeats"])).table)
            case StepKind.WIDE:
                return self._widened(step, ids)
        return self._lengthened(step, ids)

    def _holds_result(self, step: RecordedStep) -> bool:
        """As a file does that was saved from the user's table."""
        present, table = set(map(without_unit, self.export.table.names)), self._past.table
        read = set(map(without_unit, step.columns.values()))
        names = ({name, column.name if (column := table.find(key)) else name} for key, name in step.made.items())
        held = sum(bool(present & set(map(without_unit, own)) - read) for own in names)
        return held > len(step.made) / 2

    def _converted(self, step: RecordedStep, moment: int, column: Column) -> Table:
        key = next(iter(step.columns))
        if column.spec.queried and (spec := self._past.spec(key, moment)):  # the user may have said that 99 is a value
            values = set(self._past.texts(key, moment))
            queried = (q for q in column.spec.queried if q in spec.queried or spec.notation.spell(q) not in values)
            column = column.with_spec(replace(column.spec, queried=tuple(queried)))
        table = converted_again(self.export.table.with_columns(column), column.id, **step.options)
        new = table.column(column.id)
        self.converted.update(new.texts.strings[np.unique(new.codes[new.codes != column.codes])])
        return table

    def _widened(self, step: RecordedStep, ids: dict[int, int]) -> Table:
        options, find = step.options, self.export.find
        table = state_design(self.export.table, patient=ids[options["patient"]])
        fixed = {column.id: key in options["fixed"] for key in self.export.ids if (column := find(key))}
        patients = table.patients()
        varying = (c for c in table.columns if fixed.get(c.id) and disagrees(c, patients, len(table)).any())
        if names := [f"“{column.name}”" for column in varying]:
            self.notes.append(
                f"Kept once for a patient, but differing between visits; the first is taken: {listed(names)}."
            )
        if not options["by_value"]:
            self.counted_visits.update(options["times"])
            if options["time"] is None and len(table) < options["height"]:
                self.doubts.append("Your table counts each patient's visits, and the export has fewer than it had.")
        chosen = ids[options["patient"]], ids.get(options["time"]), options["by_value"], options["marks_absent"]
        return to_patients(table, *chosen, fixed).table

    def _lengthened(self, step: RecordedStep, ids: dict[int, int]) -> Table:
        """A further visit's column, such as Hb_4, goes with its siblings, unless those were changed one by one."""
        table = self.export.table
        if step.keys and (patient := self.export.find(step.keys[0])):
            table = state_design(table, patient=patient.id)
        repeated = {ids[int(key)]: Measured(*own) for key, own in step.options["repeated"].items() if int(key) in ids}
        found = find_repeated(table)
        changed = {
            self.export.ids.get(key) for _, other in self._past.steps if other is not step for key in other.columns
        }
        names = {
            found[key].measurement: own.measurement for key, own in repeated.items() if key in found.keys() - changed
        }
        for key, own in found.items():
            if key not in self.export.ids.values() and own.measurement in names:
                repeated[key] = own._replace(measurement=names[own.measurement])
        return to_visits(table, repeated, step.options["keeps_empty"]).table

    def _appended(self, step: RecordedStep) -> Table | None:
        name, table = step.options["source"], self.export.table
        if name not in self._reading.further_sheets:
            return None
        self.used.add(name)
        other, targets = self._sheet(name), step.options["targets"]
        paired = (column for column in other.columns if column.name in targets)
        chosen = {c.id: ours.id if (ours := self.export.find(targets[c.name])) else None for c in paired}
        is_main = self._reading.options.sheet == next(s for s in self._reading.sheets if s not in self.used)
        return self._noted(append(table, other, name, chosen, step.options["own_name"] * is_main), other, name)

    def _joined(self, step: RecordedStep, moment: int) -> Table | None:
        name, table, find = step.options["source"], self.export.table, self.export.find
        if sheet := self._sheet_for(step):
            if not all(map(find, step.columns)):
                raise LacunaError(f"It lacks {listed([f'“{n}”' for key, n in step.columns.items() if not find(key)])}.")
            self.used.add(sheet)
            other = self._sheet(sheet)
            return self._noted(join(table, other, self._plan(step, other), name), other, sheet)
        shared = {*step.columns, *step.keys, *step.options["twins"]}
        if _fits(step, self._reading.table) and not any(find(key) for key in self.export.ids.keys() - shared):
            return self._with_only_the_other_table(step, moment)
        if self._holds_result(step):
            return None
        self.notes.append(f"“{name}” is not in this file, so its columns stay as they are. Update from it too.")
        return self._with_known_visits(step) if step.kind == StepKind.JOIN_VISITS else None

    def _sheet_for(self, step: RecordedStep) -> str | None:
        """By its name, or else by its columns."""
        sheets, sources = self._reading.further_sheets, {one.options.get("source") for _, one in self._past.steps}
        if step.options["source"] in sheets:
            return step.options["source"]
        for sheet in [sheet for sheet in sheets if sheet not in sources | self.used][:MOST_SHEETS]:
            try:
                if _fits(step, self._sheet(sheet)):
                    return sheet
            except LacunaError:  # a sheet of notes or charts
                continue
        return None

    def _plan(self, step: RecordedStep, other: Table) -> JoinPlan:
        options = step.options
        pairs = [KeyPair(self.export.ids[ours], other.named(theirs).id) for ours, theirs in options["pairs"]]
        return JoinPlan(
            tuple(pairs[: len(pairs) - options["is_nearest"]]),
            pairs[-1] if options["is_nearest"] else None,
            options["within"],
            Direction(options["direction"]),
            Several(options["several"]),
            options["loosely"],
            options["completes"],
            frozenset(column.id for column in other.columns if column.name in options["left_out"]),
        )

    def _with_only_the_other_table(self, step: RecordedStep, moment: int) -> Table:
        """The export is the file that was joined. Its rows go to the user's patients, as they did."""
        past, other = self._past, self._reading.table
        if any(at > moment and later.kind.moves_cells for at, later in past.steps):
            raise LacunaError("The table was reshaped since, so it needs a workbook that has all its sheets.")
        kept = {*step.columns, *(step.keys if step.kind == StepKind.JOIN_VISITS else record_keys(past.table))}
        ours = replace(past.table, columns=tuple(c for c in past.table.columns if c.id in kept), settings={})
        if not all(map(ours.find, step.columns)):
            raise LacunaError("A column that the two were matched by has been deleted.")
        if step.kind == StepKind.JOIN_VISITS:
            self.of_patients = {
                c.id for c in past.table.columns if past.spec(c.id, moment) and not c.spec.formula
            } - kept
            ours = ours.take(np.sort(np.unique(past.table.patients(), return_index=True)[1]))
        self.export.ids = {column.id: column.id for column in ours.columns}
        return self._noted(join(ours, other, self._plan(step, other), step.options["source"]), other, "the export")

    def _with_known_visits(self, step: RecordedStep) -> Table | None:
        """The export has a row for each patient, whose values go to all the visits that the user's table has."""
        table, time = self._past.table, self._past.table.design.time
        if time not in step.made or not all(table.find(key) and self.export.find(key) for key in step.columns):
            return None
        visits = replace(table, columns=tuple(c for c in table.columns if c.id == time or c.id in step.columns))
        plan = JoinPlan(tuple(KeyPair(self.export.ids[key], key) for key in step.columns), several=Several.ALL)
        return join(self.export.table, visits, plan, step.options["source"]).table

    def _noted(self, result: BuildResult, other: Table, name: str) -> Table:
        unused = sum(len(each.rows) for each in result.lists if each.table is other) if result.focus else 0
        if unused:
            self.notes.append(f"Not used, since nothing matches: {counted(unused, 'row')} of “{name}”.")
        return result.table


def _fits(step: RecordedStep, other: Table) -> bool:
    """Whether it has the keys, and most of the other columns, of the table that was joined."""
    names, keys = set(map(without_unit, other.names)), {without_unit(name) for _, name in step.options["pairs"]}
    others = set(map(without_unit, step.options["names"])) - keys
    return keys <= names and len(others & names) > len(others) / 2
