"""From a table's design, and any stated analysis, to the variables of a chain, their equations and outcome models."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from engine.arrays import known_of
from engine.clinical.design.follow_up import Ending, follow_up_values
from engine.clinical.rules.cells import row_values
from engine.filling.auto.arithmetic import Arithmetic
from engine.filling.common.limits import Limits
from engine.filling.eligibility import FEWEST_KNOWN, fillable, withheld
from engine.imputation.calculations import CalculatedVariable, SharedInputs, calculated_variables
from engine.imputation.chain import Chain, Equation
from engine.imputation.computed import computed_by_formula, following_formulas
from engine.imputation.eligibility import follow_ups, followed_ids, with_sources
from engine.imputation.outcome import Factor, Product, Response
from engine.imputation.terms import FEWEST_CASES, OutcomePlan, cases_of, is_followed_straight, scored
from engine.imputation.visits import OtherVisits, cluster_means
from engine.modelling import Dataset, Indicators, Scaling, Transform, Variable
from engine.modelling.analysis import Family, StatedAnalysis, TermCoder
from engine.modelling.cox import Cox
from engine.progress import Progress
from engine.table import Column, Role, Scale, State, Table
from engine.table.design import FollowUp, RuleKind

MANY_CENTRES = 8  # fewer are plain categories
MOST_MODELS = 4  # further outcomes are plain predictors
_MOST_CLUSTER_MEANS = 5
_MOST_COURSE_GROUPS = 6


class ChainPlan:
    """`table` has the true roles, `opened` is `with_drawn_as_findings`. The drawn `columns` are the first variables."""

    def __init__(self, table: Table, opened: Table, analysis: StatedAnalysis | None, progress: Progress) -> None:
        self._table, self._analysis, self._progress = table, analysis, progress
        self._patients = table.patients()
        self.visits = OtherVisits(table) if self._patients.max() + 1 < len(table) else None
        everyone = np.arange(len(table))
        self._first_visits = np.unique(self.visits.first_of(everyone)) if self.visits else everyone
        self.centres = _centres(table)
        apart = table.design.centre if self.centres is not None else None
        self.columns = [column for column in fillable(opened) if column.id != apart]
        self.limits = {j: _limits(column) for j, column in enumerate(self.columns) if column.is_number}
        self._formulas = self._following_formulas()
        self.inputs = [*self.columns, *self._given_columns(apart), *self._formulas]
        self._places = {column.id: j for j, column in enumerate(self.inputs)}
        self._data = Dataset.of(table, self.inputs, progress=progress)
        self.settled = self._data.values[:, : len(self.columns)]  # a view: the chain takes these as known
        self.arithmetic = Arithmetic(self.columns, self.limits, self.settled, progress)
        for j, column in enumerate(self.inputs):
            if column.id in table.design.fixed:
                self._data.values[:, j] = row_values(table, column)
        self.settled[:] = self.arithmetic.derived(self.settled)
        calculated = calculated_variables(opened, self.columns, self.limits)
        self._calculated = self._settle_calculations(calculated)
        self._shared = SharedInputs(calculated, self.settled, self.limits)
        self._variables, self._values = list(self._data.variables), list(self._data.values.T)
        self._stated = {self._places[key] for key in (analysis.covariates if analysis else ()) if key in self._places}
        self._arms = self._with_role(Role.TREATMENT)
        self._grouping = [j for j in self._with_role(Role.DIAGNOSIS) + self._arms[:1] if not self._wanted_as_drawn(j)]
        self._giving_way = {each: self._gives_way(each) for each in self._calculated}
        self.equations = self._equations(opened)
        self._summaries: dict[int, list[int]] = defaultdict(list)  # by variable, the predictors that are made of it
        self._add_visit_terms()
        self._straight = self._straight_outcomes()
        self.responses = self._responses()

    def chain(self, seed: int) -> Chain:
        stated, sources = self._stated_terms()
        optional, essential = self._auxiliaries(), [*self._arms, *sources]
        clusters, added = self._patients if self.visits else self.centres, len(optional)
        if clusters is not None and not all(response.is_once for response in self.responses):
            # An outcome's random level must not be taken for an effect of how the clusters differ in a covariate.
            open_numbers = [j for j in (sorted(self._stated) if stated else optional) if len(self.equations[j].wanted)]
            for j in [j for j in open_numbers if self._is_varying_number(j)][:_MOST_CLUSTER_MEANS]:
                optional.append(self._add(cluster_means(clusters, self._values[j]), serves=frozenset()))
        data = replace(self._data, variables=tuple(self._variables), values=np.array(self._values).T)
        computed = [each.computed for each, j in self._giving_way.items() if each.sources and self._is_passive(each, j)]
        computed += [computed_by_formula(self._table, column, self._places, self.limits) for column in self._formulas]
        summaries = (s for response in self.responses for j in response.telling for s in self._summaries[j])
        shares = self.visits.shares() if self.visits and any(each.is_once for each in self.responses) else []
        plan = OutcomePlan(
            data, self.responses, stated, essential, optional, self._arms, self.centres, self._first_visits,
            averaged={j: shares[: 1 + bool(len(self.equations[j].wanted))] for j in self._averaged()} if shares else {},
            of_visits=frozenset({*optional[added:], self._places.get(self._table.design.time or -1, -1)}),
            computed=computed,
            straight=self._straight,
            copies=frozenset({*self._copies(self.responses), *summaries}),
            grouping=frozenset(self._grouping),
        )  # fmt: skip
        arms = _numbered(self._values[self._arms[0]]) if self._arms else None
        modelled = plan if self.responses else None
        return Chain(data, self.equations, modelled, computed, self.centres, arms, seed, self._progress)

    def reconciled(self, values: np.ndarray) -> np.ndarray:
        """A completed table that obeys the relations and the calculators. Shapes: rows × `columns`."""
        self._shared.reconcile(values)
        values = self.arithmetic.reconciled(self.settled, values)
        for each, giving in self._giving_way.items():
            each.reconcile(self.settled, values, keeps_result=giving != each.index)
        for each in self._calculated[:-1]:  # a later one may have moved its inputs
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
        is_outcome = calculated.index in self._outcomes() and calculated.sources
        return calculated.sources[0] if is_outcome and calculated.sources[0] not in self._stated else calculated.index

    def _is_passive(self, calculated: CalculatedVariable, giving: int) -> bool:
        """Whether the result is worked out inside the chain, where an outcome model may hold it."""
        return giving == calculated.index and {*self._outcomes()}.isdisjoint((giving, *calculated.sources))

    def _following_formulas(self) -> list[Column]:
        """The analysis's own, or with none those among the findings. They only serve outcome models."""
        table, analysis = self._table, self._analysis
        wanted = with_sources(table, {*analysis.covariates} if analysis else {column.id for column in table.findings})
        outcomes = {column.id for column in table.with_role(Role.OUTCOME)} | followed_ids(table, analysis)
        outcomes = (outcomes - wanted) | {*analysis.outcome_ids} if analysis else outcomes
        formulas = following_formulas(table, {column.id for column in self.columns if column.gap_count}, outcomes)
        return [column for column in formulas if column.id in wanted]

    def _averaged(self) -> list[int]:
        """The variables whose mean over a patient's visits means something."""
        return [
            j
            for j, column in enumerate(self.inputs)
            if self.visits
            and not self.equations[j].is_fixed
            and (not self._variables[j].is_nominal or len(self._variables[j].levels) == 2)
            and column.id != self._table.design.time
            and column not in self._formulas
            and not self.visits.is_clock(self._values[j])
        ]

    def _given_columns(self, apart: int | None) -> list[Column]:
        """Never drawn. Left out, the relations of the diagnosis, outcomes and arms would be drawn too weak."""
        table, taken = self._table, {apart, *(column.id for column in self.columns)}
        taken |= followed_ids(table, self._analysis)
        columns = table.with_role(Role.DIAGNOSIS) + table.with_role(Role.OUTCOME) + table.with_role(Role.TREATMENT)
        given = {c.id: c for c in columns if not c.spec.formula and c.known.sum() >= FEWEST_KNOWN and c.id not in taken}
        if analysis := self._analysis:
            crossed = {key for term in analysis.terms if len(term) > 1 for key in term}
            for column in map(
                table.column, (*analysis.covariates, *([] if analysis.follow_up else analysis.outcome_ids))
            ):
                is_computed_anew = column.spec.formula and column.gap_count
                is_in = any(column.id == drawn.id for drawn in self.columns)
                if not is_in and not is_computed_anew and (column.id != apart or apart in crossed):
                    given[column.id] = column
        return list(given.values())

    def _with_role(self, role: Role) -> list[int]:
        columns = (column for column in self._table.with_role(role) if column not in self._formulas)
        return [self._places[column.id] for column in columns if column.id in self._places]

    def _wanted_as_drawn(self, index: int) -> bool:
        """Donors cannot be grouped by a value that is itself being drawn."""
        return index < len(self.columns) and bool(np.isnan(self._values[index]).any())

    def _is_varying_number(self, index: int) -> bool:
        return not self._variables[index].is_nominal and not self.equations[index].is_fixed

    def _add(self, values: np.ndarray, is_derived: bool = True, **parts: Any) -> int:
        """A further variable that only predicts."""
        self._variables.append(Variable("", Scale.INTERVAL))
        self._values.append(values if np.any(~np.isnan(values)) else np.zeros(len(values)))
        self.equations.append(Equation(np.empty(0, int), self._patients, is_derived=is_derived, **parts))
        return len(self._values) - 1

    def _equations(self, opened: Table) -> list[Equation]:
        table, design, equations = self._table, self._table.design, []
        groups, present = np.zeros(len(table), int), ~table.empty_rows()
        for j in self._grouping:
            groups = _numbered(groups * (len(table) + 1.0) + _numbered(self._values[j]))
        absent = {column.id: column.states == State.NOT_APPLICABLE.value for column in self.columns}
        for _, column, rows in withheld(opened):
            absent.get(column.id, np.empty(len(table), bool))[rows] = True
        barred = self._barred_by_arithmetic()
        for j, column in enumerate(self.inputs):
            self._progress.check()
            is_drawn = j < len(self.columns) and column.id not in (design.time, design.centre, design.form)
            wanted = np.flatnonzero(np.isnan(self._values[j]) & present & ~absent[column.id] if is_drawn else [])
            echoes = {self._places[echo] for echo in _echoes(table, column) & self._places.keys()}
            is_essential = table.column(column.id).spec.role != Role.FINDING or column.id == design.centre
            equation = Equation(wanted, groups, is_essential or j in self._stated, frozenset(barred[j] | echoes))
            if self.visits and column.id in design.fixed:
                firsts = np.arange(len(table))
                for rows in (wanted, np.flatnonzero(~np.isnan(self._values[j]))):
                    firsts[rows] = self.visits.first_of(rows)
                equation = replace(equation, firsts=firsts)
            equations.append(replace(equation, serves=frozenset()) if column in self._formulas else equation)
        for each, giving in self._giving_way.items():  # drawn from what follows them, they would never move
            for j in {each.index, *each.sources} - {giving}:
                equations[j] = replace(equations[j], barred=equations[j].barred | {giving})
        return equations

    def _barred_by_arithmetic(self) -> list[set[int]]:
        """Weight must not be drawn from a BMI that was drawn from that very weight: it would never move.

        So of the members of a relation that give way to a variable, that most often missing with it is left out.
        The analysis's own columns give way last.
        """
        barred: list[set[int]] = [set() for _ in self.inputs]
        for relation in self.arithmetic.relations:
            members = sorted(relation.members.tolist(), key=lambda member: member in self._stated)
            for place, member in enumerate(members[1:], 1):
                together = np.isnan(self.settled[np.isnan(self.settled[:, member])][:, members[:place]]).sum(0)
                # On a near tie the first, which follows all the others and would feed their draws back.
                together[0] *= 2
                barred[member].add(members[together.argmax()])
        return barred

    def _add_visit_terms(self) -> None:
        if not (visits := self.visits):
            return
        drawn = [j for j, equation in enumerate(self.equations) if len(equation.wanted)]
        fixed = frozenset(j for j in drawn if self.equations[j].is_fixed)
        varying = frozenset(drawn) - fixed
        for j in sorted(varying):
            self._progress.check()
            equation, variable, values = self.equations[j], self._variables[j], self._values[j]
            course = visits.course(variable, values, equation.wanted)
            if not (neighbours := visits.neighbours(variable, values, equation.wanted)):
                continue
            others = neighbours.predictors(values, with_nearest=not course)
            self._summaries[j] += (added := [self._add(predictor) for predictor in others])
            # A patient with other visits is better known, so takes errors from donors who also have some.
            is_alone = np.isnan(others[0])
            for rows, _ in () if course else neighbours.turns:
                is_alone[rows] = False
            self.equations[j] = replace(
                equation,
                groups=2 * equation.groups + is_alone,
                course=course,
                neighbours=None if course else (neighbours, added),
            )
        # Each arm has a course of its own, and so has any other lasting group, for as many as the table can bear.
        lasting = [j for j, equation in enumerate(self.equations) if equation.is_fixed and not len(equation.wanted)]
        lasting = [j for j in lasting if self.inputs[j] not in self._formulas]
        members = [(-1, np.ones(len(self._patients)))]
        for j in dict.fromkeys([*self._arms, *sorted(lasting, key=lambda j: not self.equations[j].essential)]):
            known = known_of(self._values[j])
            levels = Indicators.commonest(known).levels if len(known) else known
            if len(members) + len(levels) <= min(_MOST_COURSE_GROUPS, 1 + len(self._patients) // 60) + 1:
                members += [(j, 1.0 * (self._values[j] == level)) for level in levels]
        for term in visits.time_terms() if varying else ():
            for j, member in members:
                self._summaries[j].append(self._add(term * member, serves=varying))
        for j in self._averaged() if fixed else ():
            is_outcome = j in self._outcomes()
            for summary in visits.summaries(self._values[j])[: 1 + is_outcome]:
                self._summaries[j].append(self._add(summary, serves=fixed if is_outcome else None))

    def _outcomes(self) -> list[int]:
        """Those other than follow-up that are modelled. A computed outcome stands for what it is computed from."""
        if not (analysis := self._analysis):
            return self._with_role(Role.OUTCOME)
        if analysis.outcome in self._places or analysis.outcome is None:
            return [] if analysis.outcome is None else [self._places[analysis.outcome]]
        sources = with_sources(self._table, {analysis.outcome}) - with_sources(self._table, {*analysis.covariates})
        return sorted(self._places[key] for key in sources & self._places.keys())

    def _straight_outcomes(self) -> frozenset[int]:
        outcomes, numbers = self._outcomes(), [j for j, column in enumerate(self.columns) if column.is_number]
        others = [j for j in numbers if j not in outcomes and len(self.equations[j].wanted)]
        measured = (j for j in outcomes if self._variables[j].is_number and others)
        return frozenset(j for j in measured if is_followed_straight(j, others, self._data.values))

    def _responses(self) -> list[Response]:
        """Follow-up first, then what a patient has once, then the outcomes of single visits."""
        analysis, responses = self._analysis, []
        for follow_up in follow_ups(self._table, analysis):
            causes = self._add_follow_up(follow_up)
            if not analysis or follow_up == analysis.follow_up:
                responses += [replace(cause, is_once=bool(self.visits)) for cause in causes]
        following = {giving for each, giving in self._giving_way.items() if giving != each.index}
        for j in sorted(self._outcomes(), key=lambda j: not self.equations[j].is_fixed):
            if j not in self._copies(responses) | following and (response := self._response(j)):
                responses.append(replace(response, is_once=self.equations[j].is_fixed))
        values = np.array(self._values).T
        responses = [
            response
            for place, response in enumerate(responses)
            if cases_of(response, values, self._first_visits) >= (3 if analysis and not place else FEWEST_CASES)
        ][:MOST_MODELS]
        for place, response in enumerate(responses):
            if len(self.equations[j := response.factor.index].wanted):
                carrier = self._add(np.zeros(len(values)), serves=frozenset({j}))
                responses[place] = replace(response, fitted=carrier)
        return responses

    def _response(self, index: int) -> Response | None:
        variable, known, analysis = self._variables[index], known_of(self._values[index]), self._analysis
        distinct, own = np.unique(known), frozenset({index})
        if analysis and analysis.outcome == variable.id:
            level = self.inputs[index].encode([analysis.event])[0] if analysis.family == Family.LOGISTIC else None
            return Response(variable.name, analysis.family, Factor(index, level, spelt=variable), own)
        if len(distinct) == 2:
            return Response(variable.name, Family.LOGISTIC, Factor(index, distinct[1]), own)
        is_measured = not variable.is_nominal and len(distinct) > 4
        factor = Factor(index, transform=Transform.fit(known, Scaling.STANDARD)) if index in self._straight else None
        return Response(variable.name, Family.LINEAR, factor or scored(index, known), own) if is_measured else None

    def _add_follow_up(self, follow_up: FollowUp) -> list[Response]:
        """The event and the Nelson–Aalen hazard become predictors (White and Royston, 2009), for each cause."""
        times, endings = follow_up_values(self._table, follow_up)
        if self.visits:
            times, endings = (cluster_means(self._patients, times), np.round(cluster_means(self._patients, endings)))
        known, events, telling = ~np.isnan(times), [], set()
        for cause in (Ending.EVENT, Ending.COMPETING):
            if np.any(endings == cause):
                cox, hazard = Cox(times[known], endings[known] == cause), np.full(len(times), np.nan)
                hazard[known] = cox.at_own_times(cox.cumulative_hazard(np.zeros(known.sum())))
                events.append(self._add(np.where(known, endings == cause, np.nan), essential=True, is_derived=False))
                telling |= {events[-1], self._add(hazard, essential=True)}
        name = self._table.column(follow_up.times[0] if follow_up.status is None else follow_up.status).name
        return [Response(name, Family.COX, Factor(j, 1.0), frozenset(telling), times) for j in events]

    def _copies(self, responses: Iterable[Response]) -> set[int]:
        """Of each relation with a modelled outcome, one other member: together they would tell it exactly.

        With an analysis stated, the other outcomes too: adjusted for them, the model would be another one.
        """
        outcomes, copies = {j for response in responses for j in response.telling}, set()
        for relation in self.arithmetic.relations:
            if outcomes & {*relation.members.tolist()}:
                others = [j for j in relation.members.tolist() if j not in outcomes | self._stated]
                copies.update(sorted(others, key=lambda j: not self.equations[j].essential)[:1])
        for each, giving in self._giving_way.items():
            if outcomes & {each.index, *each.sources} and giving not in outcomes | self._stated:
                copies.add(giving)
        if self._analysis and outcomes:
            followed = range(len(self.inputs), len(self.equations))
            later = {*self._with_role(Role.OUTCOME), *(j for j in followed if self.equations[j].essential)}
            copies |= later - outcomes - self._stated
        return copies

    def _stated_terms(self) -> tuple[list[Product], list[int]]:
        """The analysis's terms, and what its computed columns follow, which stands in if they read other visits."""
        if not (analysis := self._analysis):
            return [], []
        coder, places, terms = TermCoder.of(analysis, self._table), self._places, []
        factors = {
            (place, category): Factor(
                places[c.variable.id], None if category is None else c.codes[category], spelt=c.variable
            )
            for place, c in enumerate(coder.covariates)
            if c.variable.id in places
            for category in (None, *range(len(c.codes)))
        }
        for coefficient in coder.coefficients:
            if all(part in factors for part in coefficient.parts):
                terms.append(tuple(factors[part] for part in coefficient.parts))
        computed = {
            key for key in analysis.covariates if key not in places or self._table.column(key) in self._formulas
        }
        sources = {places[key] for key in with_sources(self._table, computed) & places.keys()}
        sources.update(*(each.sources for each in self._calculated if each.index in self._stated))
        return terms, sorted(sources - {*self._outcomes()})

    def _auxiliaries(self) -> list[int]:
        """Every variable that is no outcome in a model, and does not merely follow from others."""
        left_out = self._copies(self.responses).union(
            *(response.telling for response in self.responses), *self._barred_by_arithmetic()
        )
        if self.centres is not None and (centre := self._places.get(self._table.design.centre or -1)) is not None:
            left_out.add(centre)
        is_plain = [j < len(self.inputs) or each.essential for j, each in enumerate(self.equations)]
        return [j for j, plain in enumerate(is_plain) if plain and j not in left_out]


def _centres(table: Table) -> np.ndarray | None:
    """Each row's centre, where there are enough for a level each."""
    centre = table.find(table.design.centre)
    centres = _numbered(row_values(table, centre)) if centre else np.zeros(1, int)
    return centres if centres.max() + 1 >= MANY_CENTRES else None


def _numbered(values: np.ndarray) -> np.ndarray:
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
