"""From a table's design, and any stated analysis, to the variables of a chain and their equations."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from engine.clinical.rules.cells import row_values
from engine.filling.auto.arithmetic import Arithmetic
from engine.filling.common.limits import Limits
from engine.filling.eligibility import FEWEST_KNOWN, fillable, withheld
from engine.imputation.calculations import CalculatedVariable, SharedInputs, calculated_variables
from engine.imputation.computed import following_formulas
from engine.imputation.eligibility import followed_ids, with_sources
from engine.imputation.equation import Equation
from engine.imputation.visits import OtherVisits
from engine.modelling import Dataset, Variable
from engine.modelling.analysis import StatedAnalysis
from engine.progress import Progress
from engine.table import Column, Role, Scale, State, Table
from engine.table.design import RuleKind

MANY_CENTRES = 8  # fewer are plain categories


class ChainVariables:
    """`table` has the true roles, `opened` is `with_drawn_as_findings`. The drawn `columns` are the first variables."""

    def __init__(self, table: Table, opened: Table, analysis: StatedAnalysis | None, progress: Progress) -> None:
        self.table, self.analysis, self.progress = table, analysis, progress
        self.patients = table.patients()
        self.visits = OtherVisits(table) if self.patients.max() + 1 < len(table) else None
        everyone = np.arange(len(table))
        self.first_visits = np.unique(self.visits.first_of(everyone)) if self.visits else everyone
        self.centres = _centres(table)
        apart = table.design.centre if self.centres is not None else None
        self.columns = [column for column in fillable(opened) if column.id != apart]
        self.limits = {j: _limits(column) for j, column in enumerate(self.columns) if column.is_number}
        self.formulas = self._following_formulas()
        self.inputs = [*self.columns, *self._given_columns(apart), *self.formulas]
        self.places = {column.id: j for j, column in enumerate(self.inputs)}
        self.data = Dataset.of(table, self.inputs, progress=progress)
        self.settled = self.data.values[:, : len(self.columns)]  # a view: the chain takes these as known
        self.arithmetic = Arithmetic(self.columns, self.limits, self.settled, progress)
        for j, column in enumerate(self.inputs):
            if column.id in table.design.fixed:
                self.data.values[:, j] = row_values(table, column)
        self.settled[:] = self.arithmetic.derived(self.settled)
        calculated = calculated_variables(opened, self.columns, self.limits)
        self.calculated = self._settle_calculations(calculated)
        self._shared = SharedInputs(calculated, self.settled, self.limits)
        self.described, self.values = list(self.data.variables), list(self.data.values.T)
        self.stated = {self.places[key] for key in (analysis.covariates if analysis else ()) if key in self.places}
        self.arms = self.with_role(Role.TREATMENT)
        self.grouping = [j for j in self.with_role(Role.DIAGNOSIS) + self.arms[:1] if not self._wanted_as_drawn(j)]
        self.giving_way = {each: self._gives_way(each) for each in self.calculated}
        self.equations = self._equations(opened)
        self.summaries: dict[int, list[int]] = defaultdict(list)  # by variable, the predictors that are made of it

    def reconciled(self, values: np.ndarray) -> np.ndarray:
        """A completed table that obeys the relations and the calculators. Shapes: rows × `columns`."""
        self._shared.reconcile(values)
        values = self.arithmetic.reconciled(self.settled, values)
        for each, giving in self.giving_way.items():
            each.reconcile(self.settled, values, keeps_result=giving != each.index)
        for each in self.calculated[:-1]:  # a later one may have moved its inputs
            each.recalculate(self.settled, values)
        return values

    def _settle_calculations(self, found: list[CalculatedVariable]) -> list[CalculatedVariable]:
        """Those that are not among the relations already, as a body mass index mostly is."""
        related = [{*relation.members.tolist()} for relation in self.arithmetic.relations]
        found = [each for each in found if {each.index, *each.sources} not in related]
        for each in found:
            each.settle(self.settled)
        if found:
            self.settled[:] = self.arithmetic.derived(self.settled)
        return found

    def _gives_way(self, calculated: CalculatedVariable) -> int:
        """The result follows its inputs; but if it is the outcome, its strongest input follows it."""
        is_outcome = calculated.index in self.outcomes() and calculated.sources
        return calculated.sources[0] if is_outcome and calculated.sources[0] not in self.stated else calculated.index

    def is_passive(self, calculated: CalculatedVariable, giving: int) -> bool:
        """Whether the result is worked out inside the chain, where an outcome model may hold it."""
        return giving == calculated.index and {*self.outcomes()}.isdisjoint((giving, *calculated.sources))

    def _following_formulas(self) -> list[Column]:
        """The analysis's own, or with none those among the findings. They only serve outcome models."""
        table, analysis = self.table, self.analysis
        wanted = with_sources(table, {*analysis.covariates} if analysis else {column.id for column in table.findings})
        outcomes = {column.id for column in table.with_role(Role.OUTCOME)} | followed_ids(table, analysis)
        outcomes = (outcomes - wanted) | {*analysis.outcome_ids} if analysis else outcomes
        formulas = following_formulas(table, {column.id for column in self.columns if column.gap_count}, outcomes)
        return [column for column in formulas if column.id in wanted]

    def averaged(self) -> list[int]:
        """The variables whose mean over a patient's visits means something."""
        return [
            j
            for j, column in enumerate(self.inputs)
            if self.visits
            and not self.equations[j].is_fixed
            and (not self.described[j].is_nominal or len(self.described[j].levels) == 2)
            and column.id != self.table.design.time
            and column not in self.formulas
            and not self.visits.is_clock(self.values[j])
        ]

    def _given_columns(self, apart: int | None) -> list[Column]:
        """Never drawn. Left out, the relations of the diagnosis, outcomes and arms would be drawn too weak."""
        table, taken = self.table, {apart, *(column.id for column in self.columns)}
        taken |= followed_ids(table, self.analysis)
        columns = table.with_role(Role.DIAGNOSIS) + table.with_role(Role.OUTCOME) + table.with_role(Role.TREATMENT)
        given = {c.id: c for c in columns if not c.spec.formula and c.known.sum() >= FEWEST_KNOWN and c.id not in taken}
        if analysis := self.analysis:
            crossed = {key for term in analysis.terms if len(term) > 1 for key in term}
            for column in map(
                table.column, (*analysis.covariates, *([] if analysis.follow_up else analysis.outcome_ids))
            ):
                is_computed_anew = column.spec.formula and column.gap_count
                is_in = any(column.id == drawn.id for drawn in self.columns)
                if not is_in and not is_computed_anew and (column.id != apart or apart in crossed):
                    given[column.id] = column
        return list(given.values())

    def with_role(self, role: Role) -> list[int]:
        columns = (column for column in self.table.with_role(role) if column not in self.formulas)
        return [self.places[column.id] for column in columns if column.id in self.places]

    def _wanted_as_drawn(self, index: int) -> bool:
        """Donors cannot be grouped by a value that is itself being drawn."""
        return index < len(self.columns) and bool(np.isnan(self.values[index]).any())

    def is_varying_number(self, index: int) -> bool:
        return not self.described[index].is_nominal and not self.equations[index].is_fixed

    def add(self, values: np.ndarray, is_derived: bool = True, **parts: Any) -> int:
        """A further variable that only predicts."""
        self.described.append(Variable("", Scale.INTERVAL))
        self.values.append(values if np.any(~np.isnan(values)) else np.zeros(len(values)))
        self.equations.append(Equation(np.empty(0, int), self.patients, is_derived=is_derived, **parts))
        return len(self.values) - 1

    def _equations(self, opened: Table) -> list[Equation]:
        table, design, equations = self.table, self.table.design, []
        groups, present = np.zeros(len(table), int), ~table.empty_rows()
        for j in self.grouping:
            groups = numbered(groups * (len(table) + 1.0) + numbered(self.values[j]))
        absent = {column.id: column.states == State.NOT_APPLICABLE.value for column in self.columns}
        for _, column, rows in withheld(opened):
            absent.get(column.id, np.empty(len(table), bool))[rows] = True
        barred = self.barred_by_arithmetic()
        for j, column in enumerate(self.inputs):
            self.progress.check()
            is_drawn = j < len(self.columns) and column.id not in (design.time, design.centre, design.form)
            wanted = np.flatnonzero(np.isnan(self.values[j]) & present & ~absent[column.id] if is_drawn else [])
            echoes = {self.places[echo] for echo in _echoes(table, column) & self.places.keys()}
            is_essential = table.column(column.id).spec.role != Role.FINDING or column.id == design.centre
            equation = Equation(wanted, groups, is_essential or j in self.stated, frozenset(barred[j] | echoes))
            if self.visits and column.id in design.fixed:
                firsts = np.arange(len(table))
                for rows in (wanted, np.flatnonzero(~np.isnan(self.values[j]))):
                    firsts[rows] = self.visits.first_of(rows)
                equation = replace(equation, firsts=firsts)
            equations.append(replace(equation, serves=frozenset()) if column in self.formulas else equation)
        for each, giving in self.giving_way.items():  # drawn from what follows them, they would never move
            for j in {each.index, *each.sources} - {giving}:
                equations[j] = replace(equations[j], barred=equations[j].barred | {giving})
        return equations

    def barred_by_arithmetic(self) -> list[set[int]]:
        """Weight must not be drawn from a BMI that was drawn from that very weight: it would never move.

        So of the members of a relation that give way to a variable, that most often missing with it is left out.
        The analysis's own columns give way last.
        """
        barred: list[set[int]] = [set() for _ in self.inputs]
        for relation in self.arithmetic.relations:
            members = sorted(relation.members.tolist(), key=lambda member: member in self.stated)
            for place, member in enumerate(members[1:], 1):
                together = np.isnan(self.settled[np.isnan(self.settled[:, member])][:, members[:place]]).sum(0)
                # On a near tie the first, which follows all the others and would feed their draws back.
                together[0] *= 2
                barred[member].add(members[together.argmax()])
        return barred

    def outcomes(self) -> list[int]:
        """Those other than follow-up that are modelled. A computed outcome stands for what it is computed from."""
        if not (analysis := self.analysis):
            return self.with_role(Role.OUTCOME)
        if analysis.outcome in self.places or analysis.outcome is None:
            return [] if analysis.outcome is None else [self.places[analysis.outcome]]
        sources = with_sources(self.table, {analysis.outcome}) - with_sources(self.table, {*analysis.covariates})
        return sorted(self.places[key] for key in sources & self.places.keys())


def _centres(table: Table) -> np.ndarray | None:
    """Each row's centre, where there are enough for a level each."""
    centre = table.find(table.design.centre)
    centres = numbered(row_values(table, centre)) if centre else np.zeros(1, int)
    return centres if centres.max() + 1 >= MANY_CENTRES else None


def numbered(values: np.ndarray) -> np.ndarray:
    """From 0; the unknown are one more group."""
    return np.unique(values, return_inverse=True)[1]


def _echoes(table: Table, column: Column) -> set[int]:
    """The columns that by a rule only repeat this one. Drawn from their draws, it would never move."""
    echoes: set[int] = set()
    rules = table.design.rules
    for place, rule in enumerate(rules):
        is_member = rule.kind == RuleKind.EXACTLY_ONE and column.id in rule.columns
        if is_member or (rule.kind == RuleKind.APPLIES_IF and rule.parent == column.id):
            echoes.update(rule.columns)
        elif rule.kind == RuleKind.IMPLIES and rule.parent == column.id:
            converses = (later for later in rules[place:] if later.kind == rule.kind and column.id in later.columns)
            echoes.update(set(rule.columns) & {converse.parent for converse in converses})
    return echoes


def _limits(column: Column) -> Limits:
    """An extreme that patients share is taken for the end of the scale, as with a saturation of 100."""
    known = column.values[column.known]
    least, most = known.min(), known.max()
    limits = Limits.of(column, least)
    is_percentage = "%" in (column.spec.unit, column.spec.notation.suffix.strip()) and most <= 100
    low = least if np.sum(known == least) > 1 else -np.inf
    high = most if np.sum(known == most) > 1 else 100 if is_percentage else np.inf
    low, high = np.clip([low, high], limits.low, limits.high).tolist()
    return replace(limits, low=low, high=high)
