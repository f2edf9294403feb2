"""One column, learnt: its estimates by every route, and how far each can be trusted."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from engine.filling.auto.aligned import AlignedTable
from engine.filling.auto.calibrator import NumberCalibrator, RestoredCells, Route, RoutedEstimates, calibrator_of
from engine.filling.auto.detection import detection_limits
from engine.filling.auto.predictor import BlendOutput, ExpertBlend
from engine.filling.auto.table_fit import RowBatch, TableFit
from engine.filling.common.limits import Limits
from engine.progress import Progress
from engine.table import Grade, Scale, State

if TYPE_CHECKING:
    from engine.filling.auto.visit_blend import VisitInputs, VisitOutput

FEWEST_EXTREMES = 3
FEWEST_CELLS, ENOUGH_CELLS = 5, 25  # to check an exact route, and the experts


class ColumnModel:
    def __init__(self, table_fit: TableFit, position: int, progress: Progress) -> None:
        self._table_fit, self.position = table_fit, position
        self.predictor = predictor = ExpertBlend(table_fit.joint, position, progress)
        self.target, self._least = predictor.target, predictor.known.min()
        column = table_fit.columns[position]
        self._level_numbers = (
            table_fit.joint.variables[position].level_numbers if column.spec.scale == Scale.ORDINAL else None
        )
        aligned, fair = table_fit.aligned, len(predictor.rows)
        # Slips and further cases of rare diagnoses are checked too: an extreme value may be typical of its diagnosis.
        learnt = table_fit.rows[predictor.rows]
        more = np.sort(np.concatenate([np.delete(table_fit.rows, predictor.rows), table_fit.more_rows]))
        more = more[column.known[more]]
        self.rows = np.concatenate([learnt, more])
        truth, values, prediction = (
            aligned.column_values(position, self.rows),
            table_fit.joint.values,
            predictor.left_out,
        )
        values = values[predictor.rows]
        if len(more):
            extra = table_fit.read(aligned, more, without=position)
            values, prediction = np.vstack([values, extra.values]), prediction.joined(predictor.predict(extra.inputs))
        values[:, position] = np.nan
        cells, everyone = RowBatch(table_fit, aligned, self.rows, values), np.arange(len(truth))
        self.visit_blend, by_visits = None, None
        if cells.histories:
            from engine.filling.auto.visit_blend import VisitBlend

            inputs, patients = (
                self.visit_inputs(prediction, cells, everyone),
                cells.histories.visits.patients[self.rows],
            )
            if found := VisitBlend.fit(self.target, position, table_fit.courses, truth, inputs, patients, fair):
                self.visit_blend, by_visits = found

        self._routes = set(Route)
        draft = self._routed(prediction, cells, everyone, by_visits)
        self._by_route = restored = self._restored_by_route(truth, draft, prediction)
        self._routes = set(restored)
        self.calibrator = calibrator_of(restored, self.target)
        self.restored = self._routed(prediction, cells, everyone, by_visits)  # of `self.rows`, each left out
        is_bound = column.states[learnt] == State.BOUND.value
        self.detection_limits = detection_limits(truth[:fair], is_bound, self.restored.estimates[:fair, 0])

    def draft(self, rows: RowBatch, cells: np.ndarray) -> RoutedEstimates:
        """For those of `rows`, by position, in which this column is a gap."""
        prediction = self.predictor.predict(rows.inputs.take(cells))
        places = self._table_fit.places(rows.aligned.table.row_ids[rows.rows[cells]])
        return self._routed(self.predictor.forgetting(prediction, places), rows, cells)

    def values(self, draft: RoutedEstimates, aligned: AlignedTable) -> np.ndarray:
        values = self.target.choose(draft.estimates)
        for limit in self.detection_limits:
            values = np.where(draft.routes == Route.DERIVED, values, limit.snapped(values))
        return self._limits(aligned).hold(values) if isinstance(self.calibrator, NumberCalibrator) else values

    def records(
        self, values: np.ndarray, draft: RoutedEstimates, aligned: AlignedTable, rows: np.ndarray
    ) -> np.ndarray:
        if isinstance(self.calibrator, NumberCalibrator):
            records = self.calibrator.records(values, draft, self._limits(aligned))
            for limit in self.detection_limits:
                unsure = limit.is_open(records["low"], records["high"])
                records["grade"][unsure] = np.minimum(records["grade"][unsure], Grade.FAIR)
        else:
            records = self.calibrator.records(values, draft, self._level_numbers)
        if not self.predictor.beats_chance:
            records["grade"][(draft.routes == Route.ROW) & (records["grade"] == Grade.STRONG)] = Grade.FAIR
        records["row"], records["value"] = rows, aligned.in_own_terms(self.position, records["value"])
        gone = np.isnan(records["value"])
        return records.compress(~gone) if gone.any() else records

    def chance_of(self, values: np.ndarray, draft: RoutedEstimates) -> np.ndarray:
        """The probability of these levels; NaN for numbers, and for levels too rare to have been learnt."""
        if isinstance(self.calibrator, NumberCalibrator):
            return np.full(len(values), np.nan)
        certain = self.target.certain(values)
        return np.where(certain.any(1), (self.calibrator.chances(draft) * certain).sum(1), np.nan)

    def errors(self, route: Route) -> tuple[float, float]:
        """This route's and the typical value's, on known cells: mean absolute error, or share of wrong levels."""

        def error(cells: RestoredCells) -> float:
            guess, truth = self.values(cells.draft, self._table_fit.aligned)[: cells.fair], cells.truth[: cells.fair]
            return float(
                np.mean(abs(guess - truth) if isinstance(self.calibrator, NumberCalibrator) else guess != truth)
            )

        return error(self._by_route[route]), error(self._by_route[Route.TYPICAL])

    def visit_inputs(self, prediction: BlendOutput, rows: RowBatch, cells: np.ndarray) -> "VisitInputs":
        assert rows.histories
        return rows.histories.inputs(self.position, rows.rows[cells], rows.values[cells], prediction.estimates)

    def _restored_by_route(
        self, truth: np.ndarray, draft: RoutedEstimates, prediction: BlendOutput
    ) -> dict[Route, RestoredCells]:
        fair = len(self.predictor.rows)
        draft = replace(draft, diagnoses=np.where(self._lone_slips(truth, draft.diagnoses, fair), -1, draft.diagnoses))
        typical = RestoredCells(truth, replace(draft, estimates=np.repeat(self.target.typical, len(truth), 0)), fair)
        restored, counts = {Route.TYPICAL: typical}, np.bincount(draft.routes[:fair], minlength=len(Route))
        for route, fewest in ((Route.ROW, ENOUGH_CELLS), (Route.VISITS, FEWEST_CELLS), (Route.DERIVED, FEWEST_CELLS)):
            if counts[route] >= fewest:
                taken = draft.routes == route
                restored[route] = RestoredCells(truth[taken], draft.take(taken), int(counts[route]))
        if Route.ROW not in restored:
            # The experts can be checked on cells that had a better way, unless that way helped them too.
            if Route.DERIVED in restored or (Route.VISITS in restored and self.predictor.patient_count < ENOUGH_CELLS):
                restored[Route.UNCHECKED] = typical
            else:
                restored[Route.ROW] = RestoredCells(truth, replace(draft, estimates=prediction.estimates), fair)
        return restored

    def _lone_slips(self, truth: np.ndarray, diagnoses: np.ndarray, fair: int) -> np.ndarray:
        """Extreme values that too few others of their diagnosis share. They must not widen its ranges."""
        fences, lone = self._table_fit.fences, np.zeros(len(truth), bool)
        for extreme in (truth < fences.low[self.position], truth > fences.high[self.position]):
            extreme[:fair] = False
            lone |= extreme & (np.bincount(diagnoses + 1, extreme)[diagnoses + 1] < FEWEST_EXTREMES)
        return lone

    def _limits(self, aligned: AlignedTable) -> Limits:
        fitted, column = self._table_fit.limits[self.position], aligned.columns[self.position]
        return fitted if column.spec == self._table_fit.columns[self.position].spec else Limits.of(column, self._least)

    def _routed(
        self, prediction: BlendOutput, rows: RowBatch, cells: np.ndarray, by_visits: "VisitOutput | None" = None
    ) -> RoutedEstimates:
        """Each cell's estimate by the best route that is open to it."""
        estimates, visit_features = prediction.estimates.copy(), np.empty((len(cells), 0))
        routes = np.full(len(cells), (Route.ROW if Route.ROW in self._routes else Route.UNCHECKED).value)
        blind = rows.is_blank[cells] | (not self.predictor.skill)
        estimates[blind], routes[blind] = self.target.typical, Route.TYPICAL
        if self.visit_blend and Route.VISITS in self._routes:
            by_visits = by_visits or self.visit_blend.predict(self.visit_inputs(prediction, rows, cells))
            seen, visit_features = by_visits.seen, by_visits.error_features
            taken = seen | (routes == Route.ROW)
            estimates[taken], routes[seen] = by_visits.estimates[taken], Route.VISITS
        if Route.DERIVED in self._routes and self._table_fit.arithmetic.solvable(self.position):
            derived = self.target.certain(rows.derived[cells, self.position])
            exact = ~np.isnan(derived[:, 0]) & (derived.any(1) | (derived.shape[1] == 1))
            estimates[exact], routes[exact] = derived[exact], Route.DERIVED
        return RoutedEstimates(
            estimates,
            prediction.error_features,
            prediction.extra_variance,
            routes,
            rows.aligned.diagnoses(rows.rows[cells]),
            visit_features,
        )
