"""The columns by which rows are matched, and whether the other identifiers bear the match out."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.clinical.design.names import DesignHint
from engine.clinical.disclosure import Concern
from engine.clinical.disclosure.columns import is_called, is_clinical_kind, judge
from engine.clinical.disclosure.vocabulary import PrivacyHint
from engine.clinical.disclosure.wording import words_of
from engine.project.update.matching import GAP, NEW, Pair, row_keys
from engine.table import Role, Table
from engine.table.names import Hint, NamePattern, is_unnamed, phrases
from engine.table.steps import StepKind, steps_in
from engine.words import counted

_STRAY_REPEATS = 0.02  # up to this share, repeated identifiers are slips and not visits


class KeyHint(NamePattern):
    VISIT = phrases(r"visits?|visite|besuch|визит|encounter|episode|instance|event name|wave|time ?point|^date$|sample")
    OWN_NAME = phrases(
        r"^(?:(?:first|last|given|family|full) ?)?name$|surname|forename|(?:patient|pt) (?:s )?name|name of patient"
        "|vorname|nachname|фамилия|фио"
    )


def choose_keys(table: Table, export: Table, pairs: Sequence[Pair]) -> list[Pair]:
    """The design's patient and visit. A running number gives way to any other identifier."""
    by_id, design = {pair.column.id: pair for pair in pairs}, table.design
    candidates = [pair for pair in pairs if pair.column.id == design.patient or _identifies(table, pair)]
    if "patient" in design.stated and design.patient in by_id:
        candidates = [by_id[design.patient]]
    if not candidates:
        return []
    patient = min(
        candidates,
        key=lambda pair: (_is_row_number(pair), _is_name(pair), pair.column.id != design.patient),
    )
    keys = [patient]
    if (design.numbered_by_centre or export.design.numbered_by_centre) and design.centre in by_id:
        keys.append(by_id[design.centre])
    others = [pair for pair in pairs if pair not in keys and not _is_row_number(pair) and not _is_birth(pair)]
    visit = next((pair for pair in others if pair.column.id == design.time), None)
    # The date of a result that was added to a row, or of a patient's second visit, does not say which row that is.
    added = {
        key for step in steps_in(table.settings) if step.kind in (StepKind.JOIN, StepKind.WIDE) for key in step.made
    }
    others = [pair for pair in others if pair.column.id not in added]
    visit = visit or next((pair for pair in others if pair.counterpart.id == export.design.time), None)
    if visit := visit or next((pair for pair in others if _is_another_visit(table, keys, pair)), None):
        keys.append(visit)
    if _repeats(keys) <= _STRAY_REPEATS:
        return keys
    more = (
        pair
        for pair in others
        if pair not in keys
        and (
            pair.column.spec.role in (Role.IDENTIFIER, Role.DATE)
            or DesignHint.VISIT.fits(pair.column.name)
            or pair.column.id == design.centre
        )
    )
    return min([keys, *([*keys, pair] for pair in more)], key=_repeats)[:3]


def disagreements(
    table: Table, keys: Sequence[Pair], pairs: Sequence[Pair], matches: np.ndarray, is_chosen: bool
) -> Iterator[str]:
    """Sentences on why rows with equal keys may be different patients. `is_chosen`: the user named the keys."""
    witnesses = [
        pair
        for pair in pairs
        if pair not in keys and not _is_row_number(pair) and (_identifies(table, pair) or _is_birth(pair))
    ]
    owners, _, exported = row_keys([keys[0], *(key for key in keys[1:] if key.column.id == table.design.centre)])
    owners = owners[: len(table)]
    for witness in witnesses:
        yield from _contradictions(keys[0], witness, owners, exported, matches)
    if not is_chosen and not witnesses and _is_running(keys[0]) and _has_shifted(keys, pairs, matches):
        yield (
            f"“{keys[0].column.name}” only numbers the rows, and rows with the same number hold other values in the "
            "export, so they may be different patients."
        )


def _contradictions(
    key: Pair, witness: Pair, owners: np.ndarray, exported: np.ndarray, matches: np.ndarray
) -> Iterator[str]:
    """`owners` and `exported` number the patients of the table's and the export's rows."""
    ours, theirs = witness.present[: len(owners)], witness.exported
    known = np.flatnonzero((ours != GAP) & (owners != GAP))
    size = max(owners.max(initial=0), exported.max(initial=0)) + 1
    row_of = np.full(size, -1)
    row_of[owners[known]] = known
    rows = np.where(matches < len(owners), matches, -1)
    if np.array_equal(ours[row_of[owners[known]]], ours[known]) and (
        _is_name(witness) or _is_birth(witness) or Hint.PATIENT.fits(witness.column.name)
    ):
        rows = np.where(matches == NEW, row_of[exported], rows)  # a new visit of a known patient
    compared = np.flatnonzero((rows >= 0) & (theirs != GAP))
    at = rows[compared]
    differs = (ours[at] != GAP) & (theirs[compared] != ours[at]) & (theirs[compared] != witness.imported[at])
    name, key_name = witness.column.name, key.column.name
    wrong = [row for row in compared[differs].tolist() if not _is_same_name(witness, rows[row], row)]
    if wrong:
        yield (
            f"“{key_name}” and “{name}” disagree in {counted(len(wrong), 'row')}: {key.text(wrong[0])} is "
            f"{witness.column.text(rows[wrong[0]]).strip()} in your table but {witness.text(wrong[0])} in the export."
        )
    elif not _is_birth(witness):
        gone = known[~np.isin(owners[known], exported) & ~np.isin(known, matches)]
        if len(moved := np.flatnonzero((matches == NEW) & (row_of[exported] < 0) & np.isin(theirs, ours[gone]))):
            former = gone[ours[gone] == theirs[moved[0]]][0]
            yield (
                f"“{key_name}” and “{name}” disagree in {counted(len(moved), 'row')}: {witness.text(moved[0])} is "
                f"{key.column.text(former).strip()} in your table but {key.text(moved[0])} in the export."
            )


def _is_same_name(witness: Pair, row: int, export_row: int) -> bool:
    """As "Quill, Ann" and "Ann M Quill" are."""
    if not _is_name(witness):
        return False
    ours, theirs = (set(words_of(text.casefold())) for text in (witness.column.text(row), witness.text(export_row)))
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours)


def _identifies(table: Table, pair: Pair) -> bool:
    column = pair.column
    if column.spec.role == Role.IDENTIFIER or _is_name(pair):
        return True
    if column.spec.role_stated or column.id == table.design.centre or is_called(column, Hint.PERSONAL):
        return False
    if not is_called(column, PrivacyHint.NUMBERING) and not Hint.SERIAL.fits(column.name):
        return False
    if column.name.casefold().split()[0] in ("bed", "room", "mobile", "cell", "fax") or is_clinical_kind(column):
        return False
    if Hint.SERIAL.fits(column.name):
        return _is_running(pair)
    is_numbering = judge(column, np.arange(len(column)), ()).concern in (Concern.NUMBERS, Concern.RARE, Concern.TEXT)
    return is_numbering and len(np.unique(pair.present)) >= 0.9 * len(np.unique(table.patients()[column.known]))


def _is_name(pair: Pair) -> bool:
    return not pair.column.is_number and any(is_called(pair.column, h) for h in (KeyHint.OWN_NAME, Hint.FULL_NAME))


def _is_birth(pair: Pair) -> bool:
    return is_called(pair.column, PrivacyHint.BIRTH) and (pair.column.is_date or Hint.DATE.fits(pair.column.name))


def _is_running(pair: Pair) -> bool:
    """Whether the export counts its rows in this column."""
    numbers = np.sort(pair.counterpart.texts.numbers[pair.counterpart.codes[pair.exported != GAP]])
    return bool(len(numbers) and numbers[0] in (0, 1) and np.all(np.diff(numbers) == 1))


def _is_row_number(pair: Pair) -> bool:
    """One that is called an identifier may well be one, although it runs from 1."""
    name = pair.column.name
    return _is_running(pair) and not (Hint.PATIENT.fits(name) or Hint.ID.fits(name))


def _has_shifted(keys: Sequence[Pair], pairs: Sequence[Pair], matches: np.ndarray) -> bool:
    """Under a mere row number no recorded value may differ. Under an identifier, no row may hold another's values."""
    others, rows = [pair for pair in pairs if pair not in keys], np.flatnonzero(matches >= 0)
    if not others:
        return False
    ours, theirs = (np.column_stack(side) for side in zip(*((p.imported, p.exported) for p in others), strict=True))
    differs = ((ours[matches[rows]] != theirs[rows]) & (ours[matches[rows]] != GAP)).sum(axis=1)
    if Hint.SERIAL.fits(keys[0].column.name) or is_unnamed(keys[0].column.name):
        return bool(differs.any())
    if any(_has_moved(pair, matches) for pair in others):
        return True
    contents = np.unique(np.concatenate([ours, theirs]), axis=0, return_inverse=True)[1].ravel()
    held = np.bincount(contents[: len(ours)], minlength=contents.max() + 1)
    moved = differs[(differs > 0) & (held[contents[len(ours) + rows]] == 1)]
    return bool(len(moved) >= max(2, np.count_nonzero(differs) / 2) or (moved >= 3).any())


def _has_moved(pair: Pair, matches: np.ndarray) -> bool:
    """Whether a word that only one row has in each file, such as a name under any heading, now has another key."""
    ours, theirs = pair.imported[pair.imported != GAP], pair.exported[pair.exported != GAP]
    if pair.column.is_number or pair.column.is_date or any(len(np.unique(side)) < len(side) for side in (ours, theirs)):
        return False
    values, rows, export_rows = np.intersect1d(pair.imported, pair.exported, return_indices=True)
    return bool(np.any((matches[export_rows] != rows) & (values != GAP)))


def _is_another_visit(table: Table, keys: Sequence[Pair], pair: Pair) -> bool:
    """Each file holds one visit a patient, but not the same one."""
    name, followed = pair.column.name, {one for each in table.design.follow_ups for one in each.column_ids}
    if not KeyHint.VISIT.fits(name) or DesignHint.LAST_SEEN.fits(name.casefold().replace("seen", "")):
        return False
    if pair.column.id in followed or (not pair.column.is_date and name.casefold().endswith("visits")):
        return False
    present, _, exported = row_keys(keys)
    _, ours, theirs = np.intersect1d(present, exported, return_indices=True)
    known = (pair.imported[ours] != GAP) & (pair.exported[theirs] != GAP)
    return bool(known.any() and np.mean(pair.imported[ours][known] != pair.exported[theirs][known]) > 0.5)


def _repeats(keys: Sequence[Pair]) -> float:
    present, _, exported = row_keys(keys)
    sides = present[present != GAP], exported[exported != GAP]
    return max((len(side) - len(np.unique(side))) / max(len(side), 1) for side in sides)
