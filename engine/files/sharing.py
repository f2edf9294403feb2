"""The copy for sharing: what may leave, under random study numbers and in an order that tells nothing."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.clinical.design.follow_up import Ending, follow_up_values
from engine.clinical.design.inference import MIGRATED_FROM
from engine.clinical.disclosure import Disclosure
from engine.clinical.disclosure.decision import STUDY_NUMBER
from engine.clinical.disclosure.rewriting import new_column
from engine.errors import LacunaError
from engine.files.sheet import compacted
from engine.files.writing import with_units_in_names, write_table
from engine.progress import SILENT, Progress
from engine.project import SUFFIX, save_project
from engine.project.lock import AlreadyOpen, Lock
from engine.table import Column, Role, Scale, Spec, Table
from engine.table.design import FollowUp
from engine.table.edits import free_name, state_design
from engine.table.fill_reasons import reason_codes
from engine.table.table import DESIGN
from engine.table.texts import Texts


def copy_for_sharing(disclosure: Disclosure) -> Table:
    """The numbers come from the system's randomness and are kept nowhere, so no two copies can be matched by them."""
    if not any(disclosure.leaves(column.id) for column in disclosure.source.columns):
        raise LacunaError("No column is left to share: none is shown to be harmless, and none is ticked.")
    table, random = disclosure.table, np.random.default_rng()
    patients, time = table.patients(), table.find(table.design.time)
    count = int(patients.max(initial=-1)) + 1
    lowest = 10 ** max(3, len(str(count)))
    numbers = (lowest + random.choice(9 * lowest, count, replace=False))[patients]
    order = np.lexsort((time.values if time else np.arange(len(table)), numbers))
    order = order[~disclosure.source.empty_rows()[order]]
    others = [column for column in table.columns if column.id != table.design.patient]
    table = replace(table, columns=tuple(others))
    spec = Spec(free_name(table, STUDY_NUMBER), role=Role.IDENTIFIER)
    study_number = new_column(table.next_id, spec, [f"R{number}" for number in numbers.tolist()])
    columns = tuple(_in_new_order(column, order) for column in (study_number, *others))
    settings = {key: value for key, value in table.settings.items() if key in (MIGRATED_FROM, DESIGN)}
    copy = Table(columns, np.arange(len(order)), settings=settings, next_id=max(len(order), table.next_id + 1))
    return _with_follow_up(state_design(copy, patient=study_number.id))


def save_for_sharing(disclosure: Disclosure, path: Path, progress: Progress = SILENT, password: str = "") -> None:
    """As a project without history, which gets the `password`, or in any format of `write_table`."""
    progress.report(0, "Making the copy")
    copy = copy_for_sharing(disclosure)
    if path.suffix.lower() != SUFFIX:
        write_table(with_units_in_names(copy), path, progress=progress.part(0.3, 1))
        return
    try:
        with closing(Lock(path)):
            save_project(path, copy, (), progress.part(0.3, 1), password)
    except AlreadyOpen as error:
        raise LacunaError(f"“{path.name}” is a project that is open; give the copy another name.") from error


def _in_new_order(column: Column, order: np.ndarray) -> Column:
    """The texts too: they stand in order of first appearance, which would give the former order away."""
    taken = column.take(order)
    strings, codes = compacted(taken.texts.strings, np.concatenate([taken.codes, reason_codes(taken)]))
    return replace(taken, texts=Texts.parse(strings, taken.spec.notation), codes=codes[: len(taken)])


def _with_follow_up(copy: Table) -> Table:
    """Follow-up that dates gave gets a time and a status, which any program reads."""
    follow_ups = []
    for follow_up in copy.design.follow_ups:
        if follow_up.start is not None:
            times, endings = follow_up_values(copy, follow_up)
            days = [f"{time:z.10g}" if time == time else "" for time in times.tolist()]
            copy = _with_outcome(copy, Spec("Follow-up time (days)", Scale.RATIO, unit="days"), days)
            time = copy.columns[-1].id
            if follow_up.status is None:
                events = np.select([np.isnan(endings), endings == Ending.EVENT], ["", "1"], "0").tolist()
                copy = _with_outcome(copy, Spec("Event"), events)
                follow_up = FollowUp((time,), copy.columns[-1].id, ("1",))
            follow_up = replace(follow_up, times=(time,), start=None)
        follow_ups.append(follow_up)
    if tuple(follow_ups) == copy.design.follow_ups:
        return copy
    return state_design(copy, follow_ups=tuple(follow_ups))


def _with_outcome(table: Table, spec: Spec, cells: list[str]) -> Table:
    column = new_column(table.next_id, replace(spec, name=free_name(table, spec.name), role=Role.OUTCOME), cells)
    return replace(table, columns=(*table.columns, column), next_id=table.next_id + 1)
