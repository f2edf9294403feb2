"""Finding "applies only if": columns blank at some levels of another, beyond a threshold, or on other forms."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import known_of
from engine.clinical.design.patients import has_repeats
from engine.clinical.rules.sample import RuleSample, excused, is_nothing, log_chance_of_few
from engine.table import Column, State, Table
from engine.table.design import Rule, RuleKind
from engine.table.names import phrases, words_in

_FORM = phrases(r"repeat(?:ing)? (?:instrument|form)")
_FIRST_ROWS, _FEWEST_ROWS = 600, 6  # in which a form is recognised; of one form
_MOST_FORMS = 100
_ANSWERED = 0.5  # the least share of known cells where a column applies
_EXPLAINED = 0.7  # of a column's blanks, where the parent has more than two levels
_EDGE = 15  # rows on either side of a threshold, which must be sharp there
_FULL = 0.95  # of the cells next to a threshold are known, or else the blanks must not gather toward it
_GATHERING = 2.0  # standard errors of the blanks' mean rank
_FEWEST_EMPTY = 25  # patients on the blank side of a rule that leaves many blanks unexplained
_Candidate = tuple[float, int, Rule]  # the log of its chance, and the place of its column


def find_skips(sample: RuleSample) -> Iterator[Rule]:
    """For each column, the condition that chance explains least."""
    children = np.flatnonzero((sample.blank.sum(0) >= 4) & (sample.known.sum(0) >= 3))
    best: dict[int, Rule] = {}
    candidates = [*_by_levels(sample, children), *_by_thresholds(sample, children)] if len(children) else []
    for _, child, rule in sorted(candidates, key=lambda candidate: candidate[0]):
        if not sample.is_fixed[child] or rule.parent in sample.table.design.fixed:
            best.setdefault(child, rule)
    return (best[child] for child in sorted(best))


def _by_levels(sample: RuleSample, children: np.ndarray) -> Iterator[_Candidate]:
    levels = sample.levels
    if not len(levels.owners):
        return
    # Shapes: levels × children, then parents × children.
    known, blank = (levels.rows.T @ cells[:, children].astype(np.float32) for cells in (sample.known, sample.blank))
    parents, starts = np.unique(levels.owners, return_index=True)
    is_out = (known <= excused(known + blank)) & (blank > 0)
    hits, drawn = (np.add.reduceat(counts * is_out, starts) for counts in (known, known + blank))
    given = sample.known[:, parents].T.astype(np.float32)
    marked, total = (given @ cells[:, children] for cells in (sample.known, sample.known | sample.blank))
    chances = log_chance_of_few(hits, drawn, marked, total)
    tests = len(children) * len(parents) * np.maximum(2.0 ** np.diff(starts, append=len(levels.owners)) - 2, 1)
    holds = (hits <= np.minimum(excused(drawn), excused(marked))) & (marked - hits >= _ANSWERED * (total - drawn))
    for p, c in np.argwhere(holds & sample.is_significant(chances, tests[:, None])):
        place, child = parents[p], int(children[c])
        parent, columns = sample.columns[place], (sample.columns[child].id,)
        own, explained = levels.owners == place, (drawn - hits)[p, c] / sample.blank[:, child].sum()
        # So few patients may all lack a value that is only mostly missing among them.
        if explained < _ANSWERED and sample.weight * drawn[p, c] < _FEWEST_EMPTY * (1 + hits[p, c]):
            continue
        if sample.has_few(place):
            applying, others = (
                tuple(parent.spell(levels.values[own & (is_out[:, c] == out)])) for out in (False, True)
            )
            # A rare level of one column may merely go with a whole block of missing ones.
            if explained >= _EXPLAINED or own.sum() == 2 or all(map(is_nothing, others)):
                yield chances[p, c], child, Rule(RuleKind.APPLIES_IF, columns, parent.id, applying)
        else:
            low = float(round(10.0**-parent.decimals, parent.decimals))
            yield chances[p, c], child, Rule(RuleKind.APPLIES_IF, columns, parent.id, low=low)


def _by_thresholds(sample: RuleSample, children: np.ndarray) -> Iterator[_Candidate]:
    """The edge is tested against the rows next to it, since values that merely grow rarer toward one end have none."""
    parents = [j for j, column in enumerate(sample.columns) if column.is_number and sample.is_finding[j]]
    known, tests = sample.known[:, children], 2 * len(parents) * len(children)
    # Columns of one block have the same blanks.
    _, firsts, blocks = np.unique(np.packbits(known.T, axis=1), axis=0, return_index=True, return_inverse=True)
    known = known[:, firsts]
    orders = np.argsort(sample.values[:, parents].T, axis=1)
    for place, order, count in zip(parents, orders, sample.known[:, parents].sum(0), strict=True):
        if count < _EDGE:
            continue
        for sign in (1, -1):
            rows = order[:count][::sign]
            for c in np.flatnonzero(~known[rows[:6]].any(0) | (known[rows[: 2 * _EDGE]].sum(0) <= 1)):
                values = sign * sample.values[rows, place]
                if (edge := _edge(values, known[rows, c], sample.weight)) and sample.is_significant(edge[0], tests):
                    ends = (edge[1], None) if sign > 0 else (None, -edge[1])
                    for child in children[blocks.ravel() == c].tolist():
                        columns, parent = (sample.columns[child].id,), sample.columns[place].id
                        # On a tie, levels read better.
                        yield edge[2] + 1e-6, child, Rule(RuleKind.APPLIES_IF, columns, parent, (), *ends)


def _edge(values: np.ndarray, known: np.ndarray, weight: float) -> tuple[float, float, float] | None:
    """For rising values: the log chance of the sharpest edge, its value, and the log chance of the whole pattern."""
    firsts = np.flatnonzero(known)
    if not len(firsts) or len(firsts) < _ANSWERED * (len(known) - firsts[int(excused(len(firsts)))]):
        return None
    best: tuple[float, float, float] | None = None
    for start in np.unique(values.searchsorted(values[firsts[: int(excused(len(firsts))) + 1]])):
        hits, inside = int(known[:start].sum()), known[start:]
        is_few = start < max(8, min(len(known) / 8, 25))
        if is_few or hits > excused(start) or inside[:_EDGE].mean() < 0.7 or inside.mean() < _ANSWERED:
            continue
        if _fades(inside, weight):
            continue
        outer, inner = known[max(start - 2 * _EDGE, 0) : start], inside[: 2 * _EDGE]
        near = float(log_chance_of_few(outer.sum(), len(outer), outer.sum() + inner.sum(), len(outer) + len(inner)))
        whole = float(log_chance_of_few(hits, start, len(firsts), len(known)))
        if best is None or whole < best[2]:
            best = near, float(values[start]), whole
    return best


def _fades(known: np.ndarray, weight: float) -> bool:
    """Whether blanks go on past an edge and thin out, as when their chance follows the value. Rows lead away from it.

    Somewhere along such a slope the search finds a run of blanks beside a run of values. `weight`: patients a row.
    """
    if known[: round(2 * _EDGE / weight)].mean() >= _FULL or known.all():
        return False
    return bool(np.corrcoef(known, np.arange(len(known)))[0, 1] * np.sqrt(weight * len(known)) > _GATHERING)


def find_form(table: Table) -> Column | None:
    """The column that names each row's form: by REDCap's name, or one whose blank rows have columns of their own."""
    if table.design.patient is None:
        return None
    columns = [c for c in table.columns if not c.is_number and len(c.texts) <= _MOST_FORMS and c.known.any()]
    if named := next((column for column in columns if _FORM.search(words_in(column.name))), None):
        return named
    columns = [column for column in columns if column.gap_count >= _FEWEST_ROWS]
    if not columns or not has_repeats(table.column(table.design.patient)):
        return None
    states = np.array([column.states[:_FIRST_ROWS] for column in table.columns])
    known = (states == State.OBSERVED.value)[:, (states != State.GAP.value).any(0)]
    return next((column for column in columns if _divides_columns(table, column, known)), None)


def _divides_columns(table: Table, form: Column, known: np.ndarray) -> bool:
    """Whether its blank rows, and two of its levels, each have a column to themselves. `known`: columns × rows."""
    values = form.values_at(slice(_FIRST_ROWS))[~table.empty_rows()[:_FIRST_ROWS]]
    groups = [np.isnan(values), *(values == level for level in np.unique(known_of(values)))]
    totals, counts = known.sum(1), [known[:, rows].sum(1) for rows in groups]
    owns = [
        np.any((own == totals) & (own >= max(0.7 * rows.sum(), _FEWEST_ROWS)))
        for own, rows in zip(counts, groups, strict=True)
    ]
    return bool(owns[0] and sum(owns[1:]) >= min(2, len(groups) - 1))


def form_rules(table: Table, form: Column) -> Iterator[Rule]:
    """Each column belongs to the forms on which it is ever filled in."""
    forms, names = np.nan_to_num(form.values + 1).astype(np.intp), np.array(["", *form.levels], dtype=object)
    used = np.bincount(forms[~table.empty_rows()], minlength=len(names)) > 0
    for column in table.columns:
        if column is not form and column.id != table.design.patient and column.known.any() and not column.spec.formula:
            has = np.bincount(forms[column.known], minlength=len(names)) > 0
            if np.any(used & ~has):
                yield Rule(RuleKind.APPLIES_IF, (column.id,), form.id, tuple(names[has]))
