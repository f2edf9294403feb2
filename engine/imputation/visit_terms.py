"""The predictors that a patient's other visits add to a chain."""

from dataclasses import replace

import numpy as np

from engine.arrays import known_of
from engine.imputation.variables import ChainVariables
from engine.modelling import Indicators

_MOST_COURSE_GROUPS = 6


def add_visit_terms(variables: ChainVariables) -> None:
    if not (visits := variables.visits):
        return
    drawn = [j for j, equation in enumerate(variables.equations) if len(equation.wanted)]
    fixed = frozenset(j for j in drawn if variables.equations[j].is_fixed)
    varying = frozenset(drawn) - fixed
    for j in sorted(varying):
        variables.progress.check()
        equation, variable, values = variables.equations[j], variables.described[j], variables.values[j]
        course = visits.course(variable, values, equation.wanted)
        if not (neighbours := visits.neighbours(variable, values, equation.wanted)):
            continue
        others = neighbours.predictors(values, with_nearest=not course)
        variables.summaries[j] += (added := [variables.add(predictor) for predictor in others])
        # A patient with other visits is better known, so takes errors from donors who also have some.
        is_alone = np.isnan(others[0])
        for rows, _ in () if course else neighbours.turns:
            is_alone[rows] = False
        variables.equations[j] = replace(
            equation,
            groups=2 * equation.groups + is_alone,
            course=course,
            neighbours=None if course else (neighbours, added),
        )
    # Each arm has a course of its own, and so has any other lasting group, for as many as the table can bear.
    lasting = [j for j, equation in enumerate(variables.equations) if equation.is_fixed and not len(equation.wanted)]
    lasting = [j for j in lasting if variables.inputs[j] not in variables.formulas]
    members = [(-1, np.ones(len(variables.patients)))]
    for j in dict.fromkeys([*variables.arms, *sorted(lasting, key=lambda j: not variables.equations[j].essential)]):
        known = known_of(variables.values[j])
        levels = Indicators.commonest(known).levels if len(known) else known
        if len(members) + len(levels) <= min(_MOST_COURSE_GROUPS, 1 + len(variables.patients) // 60) + 1:
            members += [(j, 1.0 * (variables.values[j] == level)) for level in levels]
    for term in visits.time_terms() if varying else ():
        for j, member in members:
            variables.summaries[j].append(variables.add(term * member, serves=varying))
    for j in variables.averaged() if fixed else ():
        is_outcome = j in variables.outcomes()
        for summary in visits.summaries(variables.values[j])[: 1 + is_outcome]:
            variables.summaries[j].append(variables.add(summary, serves=fixed if is_outcome else None))
