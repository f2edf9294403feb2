"""From the chain's draws to values that the columns could hold, and an account of how they were made."""

from collections.abc import Callable, Iterator

import numpy as np

from engine.filling.completion import RuledCompletion, ruled_columns
from engine.filling.eligibility import wanted_rows
from engine.imputation.account import DrawMethod, ModelledOutcome, Traces
from engine.imputation.eligibility import follow_ups
from engine.imputation.outcome import OutcomeModel
from engine.imputation.planning import ChainPlan
from engine.imputation.variables import ChainVariables
from engine.modelling.analysis import StatedAnalysis
from engine.modelling.threads import keep_blas_to_one_thread
from engine.progress import Progress
from engine.table import Role, Table


class Imputer:
    def __init__(
        self, table: Table, opened: Table, analysis: StatedAnalysis | None, seed: int, progress: Progress
    ) -> None:
        """`opened` is the table `with_drawn_as_findings`."""
        keep_blas_to_one_thread()
        self._table, self._opened, self._analysis = table, opened, analysis
        self._variables = ChainVariables(table, opened, analysis, progress)
        self._chain, self._rng = ChainPlan(self._variables).chain(seed), np.random.default_rng([seed, 1])

    def completions(self, report: Callable[[float], None]) -> Iterator[dict[int, np.ndarray]]:
        """Without end: for each draw, by column id, the values of every row."""
        variables, table, everyone = self._variables, self._opened, np.arange(len(self._table))
        gaps = {key: rows for key, rows in wanted_rows(table).items() if len(rows)}
        wanted = {key: np.isin(everyone, gaps[key]) for key in ruled_columns(table) & gaps.keys()}
        for drawn in self._chain.draws(report):
            values = variables.settled.copy(order="F")
            for j in self._chain.state.incomplete:
                rows = variables.equations[j].wanted
                values[rows, j] = variables.limits[j].hold(drawn[rows, j]) if j in variables.limits else drawn[rows, j]
            values = variables.reconciled(values)
            completed = {column.id: values[:, j] for j, column in enumerate(variables.columns)}
            if wanted:
                ruled = RuledCompletion(table, everyone, wanted, completed, {}, self._rng).cells
                completed |= {column_id: ruled[column_id].values for column_id in wanted}
            yield completed

    @property
    def traces(self) -> Traces:
        chain = self._chain
        ids = tuple(self._variables.columns[j].id for j in chain.state.incomplete)
        return Traces(ids, np.array(chain.trace).T, chain.burn_in, chain.spacing)

    @property
    def method(self) -> DrawMethod:
        table, variables, chain = self._table, self._variables, self._chain
        followed = (key for one in follow_ups(table, self._analysis) for key in one.column_ids)
        centre = table.find(table.design.centre)
        return DrawMethod(
            burn_in=chain.burn_in,
            spacing=chain.spacing,
            inputs=tuple(
                dict.fromkeys([*(c.name for c in variables.inputs), *(table.column(key).name for key in followed)])
            ),
            outcomes=tuple(
                {model.response.name: self._described(model) for model in chain.state.models[::-1]}.values()
            )[::-1],
            is_compatible=bool(self._analysis and chain.state.models),
            arms=tuple(column.name for column in table.with_role(Role.TREATMENT)),
            centre=centre.name if centre and variables.centres is not None else "",
            courses=tuple(variables.columns[j].name for j in chain.state.incomplete if variables.equations[j].course),
        )

    def _described(self, model: OutcomeModel) -> ModelledOutcome:
        names = [variable.name for variable in self._chain.state.data.variables]
        pairs = dict.fromkeys(tuple(names[f.index] for f in term) for term in model.terms if len(term) == 2)
        return ModelledOutcome(
            model.response.name,
            model.response.family,
            curves=tuple(a for a, b in pairs if a and a == b),
            interactions=tuple((a, b) for a, b in pairs if a and b and a != b),
            has_competing=sum(other.response.telling == model.response.telling for other in self._chain.state.models)
            > 1,
        )
