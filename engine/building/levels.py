"""Renaming and merging a column's levels, and giving labels to its codes."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.building.carrying import CODES
from engine.building.level_references import with_references_renamed
from engine.building.result import BuildResult, RowList
from engine.clinical.diagnoses import spelling_variants
from engine.errors import LacunaError
from engine.table import Column, Role, Scale, Table
from engine.table.edits import change_settings
from engine.table.parsing import key_of, tidy
from engine.table.sexes import coding, sex_of_word
from engine.table.spec import Form
from engine.table.splitting import parts_of
from engine.table.steps import StepKind, with_step
from engine.words import counted, listed

MOST_LEVELS = 1000
_LABELLED = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?)\s*[=:]\s*(.+?)(?=[\s,;|/]+-?\d+(?:\.\d+)?\s*[=:]|[\s,;|]*$)")


def as_levels(column: Column) -> Column:
    """Numbers and free text read as categories."""
    if column.is_date or column.spec.role == Role.IDENTIFIER:
        raise LacunaError(f"“{column.name}” holds {'dates' if column.is_date else 'identifiers'}, not categories.")
    if len(np.unique(column.codes)) > MOST_LEVELS:
        raise LacunaError(f"“{column.name}” has more than {MOST_LEVELS:,} different values, too many for categories.")
    return column.with_spec(replace(column.spec, scale=Scale.NOMINAL)) if column.is_number else column


def level_counts(column: Column) -> dict[str, int]:
    """The cells of each level, estimates too, in the levels' order."""
    column = as_levels(column)
    values = column.values_with_fills
    counts = np.bincount(values[values == values].astype(int), minlength=len(column.levels))
    return dict(zip(column.levels, counts.tolist(), strict=True))


def near_spellings(column: Column) -> dict[str, str]:
    """For each level that looks like a slip, the commoner one that it resembles."""
    return {variant.label: variant.usual for variant in spelling_variants(as_levels(column))}


def labels_in(text: str, column: Column) -> dict[str, str]:
    """By level, from a key such as "1 = male, 2 = female". It may stand in brackets, as in a column's name."""
    bracketed = re.search(r"[(\[](\s*-?\d[^=:]*[=:].*)[)\]]", text)
    pairs, column = _LABELLED.findall(tidy(bracketed[1] if bracketed else text)), as_levels(column)
    values = column.encode([code for code, _ in pairs]).tolist()
    return {column.levels[int(value)]: label for (_, label), value in zip(pairs, values, strict=True) if value == value}


def rename_levels(table: Table, column_id: int, names: Mapping[str, str]) -> BuildResult:
    """Levels that are given one name are merged. Estimates, the levels' order and all that names a level follow."""
    original = table.column(column_id)
    old, wanted = as_levels(original), {level: tidy(name) for level, name in names.items() if tidy(name)}
    if original.spec.formula:
        raise LacunaError(f"“{old.name}” is computed, so its values are named in its formula.")
    if unknown := [level for level in wanted if level not in old.levels]:
        raise LacunaError(f"“{old.name}” has no value “{unknown[0]}”.")
    spellings = {key_of(name): name for level, name in wanted.items() if name != level}
    labels = [spellings.get(key_of(name), name) for name in (wanted.get(level, level) for level in old.levels)]
    changes = {level: label for level, label in zip(old.levels, labels, strict=True) if level != label}
    if not changes:
        return BuildResult(table, f"Type a new name beside a value of “{old.name}”. Values with one name are merged.")
    new = _relabelled(original, old, labels)
    linked = [*parts_of(table, column_id), *[new] * bool(new.spec.part)]
    after = table.with_columns(new, *(replace(c, spec=replace(c.spec, part=None)) for c in linked))
    after = with_references_renamed(table, _with_codes(after, old, labels), old, labels)
    after = with_step(table, after, StepKind.RECODE, [column_id], names=changes)
    counts, merged = level_counts(old), [f"“{label}”" for label in dict.fromkeys(labels) if labels.count(label) > 1]
    bare = [label for label in labels if label not in changes.values() and _is_code(label)]
    remarks = [
        f"Several values become one: {listed(merged)}." * bool(merged),
        f"Still without a label: {listed(bare, 8)}." * bool(bare),
        "The split column and its parts no longer follow each other." * bool(linked),
    ]
    before = replace(old, id=after.next_id, spec=replace(old.spec, name=f"{old.name} until now"))
    changed = np.flatnonzero(new.codes != old.codes)
    shown = (table.identifier.id,) if table.identifier else ()
    return BuildResult(
        after,
        f"{counted(sum(counts[level] for level in changes), 'cell')} of “{old.name}” renamed; "
        f"it has {counted(len(set(labels)), 'value')} afterwards.",
        tuple(filter(None, remarks)),
        (
            RowList(
                "Renamed cells", replace(after, columns=(*after.columns, before)), changed, (*shown, before.id, new.id)
            ),
        ),
        (*shown, column_id),
    )


def _is_code(level: str) -> bool:
    return level.removeprefix("-").isdecimal()


def _relabelled(original: Column, old: Column, labels: list[str]) -> Column:
    positions = old.encode(old.texts.strings)
    texts, codes = old.texts.including(labels)
    recoded = np.arange(len(old.texts), dtype=np.int32)
    recoded[positions == positions] = codes[positions[positions == positions].astype(int)]
    spec = replace(old.spec, levels=tuple(dict.fromkeys(labels)), guessed=False, low=None, high=None)
    sexes = tuple(labels[int(at)] if at == at else "" for at in old.encode(coding(old)).tolist())
    spec = replace(spec, sexes=sexes if np.isnan(list(map(sex_of_word, sexes))).all() else ())  # unless the words tell
    if spec.notation.form is Form.CHOICES:
        spec = replace(spec, notation=replace(spec.notation, form=Form.PLAIN))
    new = replace(old, texts=texts, codes=recoded[old.codes]).with_spec(spec)
    # A dash was a gap among numbers, and would be a level among words.
    dashes = old.texts.strings[np.unique(old.codes[original.gaps & ~new.gaps])]
    return new.with_spec(replace(spec, gap_codes=(*spec.gap_codes, *dashes)))


def _with_codes(table: Table, old: Column, labels: list[str]) -> Table:
    """An export to SPSS gives each label the number that it replaced."""
    everyone = table.settings.get(CODES, {})
    known = everyone.get(str(old.id), {})
    codes = {label: code for label, code in known.items() if label not in old.levels}
    for level, label in zip(old.levels, labels, strict=True):
        if level in known or (_is_code(level) and not _is_code(label)):
            codes.setdefault(label, known[level] if level in known else float(level))
    return change_settings(table, **{CODES: everyone | {str(old.id): codes}}) if codes else table
