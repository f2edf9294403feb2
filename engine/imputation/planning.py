"""Which outcomes a chain models, and on which terms."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from engine.arrays import known_of
from engine.clinical.design.follow_up import Ending, follow_up_values
from engine.imputation.chain import Chain
from engine.imputation.computed import computed_by_formula
from engine.imputation.eligibility import follow_ups, with_sources
from engine.imputation.outcome import Factor, Product, Response
from engine.imputation.state import ChainState
from engine.imputation.terms import FEWEST_CASES, OutcomePlan, cases_of, is_followed_straight, scored
from engine.imputation.variables import ChainVariables, numbered
from engine.imputation.visit_terms import add_visit_terms
from engine.imputation.visits import cluster_means
from engine.modelling import Scaling, Transform
from engine.modelling.analysis import Family, TermCoder
from engine.modelling.cox import Cox
from engine.table import Role
from engine.table.design import FollowUp

MOST_MODELS = 4  # further outcomes are plain predictors
_MOST_CLUSTER_MEANS = 5


class ChainPlan:
    def __init__(self, variables: ChainVariables) -> None:
        """It adds to the `variables` those that only predict."""
        self.variables = variables
        add_visit_terms(variables)
        self._straight = self._straight_outcomes()
        self.responses = self._responses()

    def chain(self, seed: int) -> Chain:
        variables = self.variables
        stated, sources = self._stated_terms()
        optional, essential = self._auxiliaries(), [*variables.arms, *sources]
        clusters, added = variables.patients if variables.visits else variables.centres, len(optional)
        if clusters is not None and not all(response.is_once for response in self.responses):
            # An outcome's random level must not be taken for an effect of how the clusters differ in a covariate.
            open_numbers = [
                j for j in (sorted(variables.stated) if stated else optional) if len(variables.equations[j].wanted)
            ]
            for j in [j for j in open_numbers if variables.is_varying_number(j)][:_MOST_CLUSTER_MEANS]:
                optional.append(variables.add(cluster_means(clusters, variables.values[j]), serves=frozenset()))
        data = replace(variables.data, variables=tuple(variables.described), values=np.array(variables.values).T)
        computed = [
            each.computed for each, j in variables.giving_way.items() if each.sources and variables.is_passive(each, j)
        ]
        computed += [
            computed_by_formula(variables.table, column, variables.places, variables.limits)
            for column in variables.formulas
        ]
        summaries = (s for response in self.responses for j in response.telling for s in variables.summaries[j])
        shares = variables.visits.shares() if variables.visits and any(each.is_once for each in self.responses) else []
        plan = OutcomePlan(
            data,
            self.responses,
            stated,
            essential,
            optional,
            variables.arms,
            variables.centres,
            variables.first_visits,
            averaged={j: shares[: 1 + bool(len(variables.equations[j].wanted))] for j in variables.averaged()}
            if shares
            else {},
            of_visits=frozenset({*optional[added:], variables.places.get(variables.table.design.time or -1, -1)}),
            computed=computed,
            straight=self._straight,
            copies=frozenset({*self._copies(self.responses), *summaries}),
            grouping=frozenset(variables.grouping),
        )
        arms = numbered(variables.values[variables.arms[0]]) if variables.arms else None
        modelled = plan if self.responses else None
        return Chain(
            ChainState(data, variables.equations, modelled, computed, variables.centres, arms, seed, variables.progress)
        )

    def _straight_outcomes(self) -> frozenset[int]:
        variables = self.variables
        outcomes, numbers = variables.outcomes(), [j for j, column in enumerate(variables.columns) if column.is_number]
        others = [j for j in numbers if j not in outcomes and len(variables.equations[j].wanted)]
        measured = (j for j in outcomes if variables.described[j].is_number and others)
        return frozenset(j for j in measured if is_followed_straight(j, others, variables.data.values))

    def _responses(self) -> list[Response]:
        """Follow-up first, then what a patient has once, then the outcomes of single visits."""
        variables = self.variables
        analysis, responses = variables.analysis, []
        for follow_up in follow_ups(variables.table, analysis):
            causes = self._add_follow_up(follow_up)
            if not analysis or follow_up == analysis.follow_up:
                responses += [replace(cause, is_once=bool(variables.visits)) for cause in causes]
        following = {giving for each, giving in variables.giving_way.items() if giving != each.index}
        for j in sorted(variables.outcomes(), key=lambda j: not variables.equations[j].is_fixed):
            if j not in self._copies(responses) | following and (response := self._response(j)):
                responses.append(replace(response, is_once=variables.equations[j].is_fixed))
        values = np.array(variables.values).T
        responses = [
            response
            for place, response in enumerate(responses)
            if cases_of(response, values, variables.first_visits) >= (3 if analysis and not place else FEWEST_CASES)
        ][:MOST_MODELS]
        for place, response in enumerate(responses):
            if len(variables.equations[j := response.factor.index].wanted):
                carrier = variables.add(np.zeros(len(values)), serves=frozenset({j}))
                responses[place] = replace(response, fitted=carrier)
        return responses

    def _response(self, index: int) -> Response | None:
        variables = self.variables
        variable, known, analysis = variables.described[index], known_of(variables.values[index]), variables.analysis
        distinct, own = np.unique(known), frozenset({index})
        if analysis and analysis.outcome == variable.id:
            level = variables.inputs[index].encode([analysis.event])[0] if analysis.family == Family.LOGISTIC else None
            return Response(variable.name, analysis.family, Factor(index, level, spelt=variable), own)
        if len(distinct) == 2:
            return Response(variable.name, Family.LOGISTIC, Factor(index, distinct[1]), own)
        is_measured = not variable.is_nominal and len(distinct) > 4
        factor = Factor(index, transform=Transform.fit(known, Scaling.STANDARD)) if index in self._straight else None
        return Response(variable.name, Family.LINEAR, factor or scored(index, known), own) if is_measured else None

    def _add_follow_up(self, follow_up: FollowUp) -> list[Response]:
        """The event and the Nelson–Aalen hazard become predictors (White and Royston, 2009), for each cause."""
        variables = self.variables
        times, endings = follow_up_values(variables.table, follow_up)
        if variables.visits:
            times, endings = (
                cluster_means(variables.patients, times),
                np.round(cluster_means(variables.patients, endings)),
            )
        known, events, telling = ~np.isnan(times), [], set()
        for cause in (Ending.EVENT, Ending.COMPETING):
            if np.any(endings == cause):
                cox, hazard = Cox(times[known], endings[known] == cause), np.full(len(times), np.nan)
                hazard[known] = cox.at_own_times(cox.cumulative_hazard(np.zeros(known.sum())))
                events.append(
                    variables.add(np.where(known, endings == cause, np.nan), essential=True, is_derived=False)
                )
                telling |= {events[-1], variables.add(hazard, essential=True)}
        name = variables.table.column(follow_up.times[0] if follow_up.status is None else follow_up.status).name
        return [Response(name, Family.COX, Factor(j, 1.0), frozenset(telling), times) for j in events]

    def _copies(self, responses: Iterable[Response]) -> set[int]:
        """Of each relation with a modelled outcome, one other member: together they would tell it exactly.

        With an analysis stated, the other outcomes too: adjusted for them, the model would be another one.
        """
        variables = self.variables
        outcomes, copies = {j for response in responses for j in response.telling}, set()
        for relation in variables.arithmetic.relations:
            if outcomes & {*relation.members.tolist()}:
                others = [j for j in relation.members.tolist() if j not in outcomes | variables.stated]
                copies.update(sorted(others, key=lambda j: not variables.equations[j].essential)[:1])
        for each, giving in variables.giving_way.items():
            if outcomes & {each.index, *each.sources} and giving not in outcomes | variables.stated:
                copies.add(giving)
        if variables.analysis and outcomes:
            followed = range(len(variables.inputs), len(variables.equations))
            later = {*variables.with_role(Role.OUTCOME), *(j for j in followed if variables.equations[j].essential)}
            copies |= later - outcomes - variables.stated
        return copies

    def _stated_terms(self) -> tuple[list[Product], list[int]]:
        """The analysis's terms, and what its computed columns follow, which stands in if they read other visits."""
        variables = self.variables
        if not (analysis := variables.analysis):
            return [], []
        coder, places, terms = TermCoder.of(analysis, variables.table), variables.places, []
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
            key for key in analysis.covariates if key not in places or variables.table.column(key) in variables.formulas
        }
        sources = {places[key] for key in with_sources(variables.table, computed) & places.keys()}
        sources.update(*(each.sources for each in variables.calculated if each.index in variables.stated))
        return terms, sorted(sources - {*variables.outcomes()})

    def _auxiliaries(self) -> list[int]:
        """Every variable that is no outcome in a model, and does not merely follow from others."""
        variables = self.variables
        left_out = self._copies(self.responses).union(
            *(response.telling for response in self.responses), *variables.barred_by_arithmetic()
        )
        if (
            variables.centres is not None
            and (centre := variables.places.get(variables.table.design.centre or -1)) is not None
        ):
            left_out.add(centre)
        is_plain = [j < len(variables.inputs) or each.essential for j, each in enumerate(variables.equations)]
        return [j for j, plain in enumerate(is_plain) if plain and j not in left_out]
