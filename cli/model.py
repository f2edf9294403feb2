"""lacuna model"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from cli.cohort import endpoint_line, print_cohort, with_cohort
from cli.common import (
    load_table,
    print_assumptions,
    print_json,
    print_rows,
    refuse_overwriting,
    seed,
    terminal_progress,
)
from cli.paper import add_study_options, check_paper_name, write_paper
from engine.clinical.design.edits import state_follow_ups
from engine.clinical.design.follow_up import MOST_LEVELS
from engine.clinical.design.outcomes import few_levels
from engine.errors import LacunaError
from engine.filling.settings import FillSettings
from engine.modelling.analysis import StatedAnalysis
from engine.study.models import stating, wording
from engine.study.models.estimates import TermEstimates
from engine.study.models.result import ModelResult, fit_model
from engine.study.models.saved import SavedModel, Shift
from engine.study.models.sensitivity import sensitivity
from engine.table import Table
from engine.words import listed


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--outcome", required=True, metavar="COL", help="with --time: how follow-up ended")
    parser.add_argument("--time", metavar="COL", help="the time of follow-up, for Cox regression")
    parser.add_argument("--terms", nargs="+", action="extend", default=[], metavar="T", help="x, x^2 or a:b")
    parser.add_argument("--event", metavar="LEVEL", help="the outcome's value that is the event")
    parser.add_argument("--reference", action="append", default=[], metavar="COL=LEVEL", help="makes COL categories")
    parser.add_argument("--curves-by", metavar="COL", help="the groups of the survival curves")
    parser.add_argument("--shift", metavar="COL", help="find the tipping point for this column's imputed values")
    parser.add_argument("--draws", type=int, metavar="M", help="imputations (default: as many as are needed)")
    parser.add_argument("--seed", type=seed, help="default: the project's, else 0")
    add_study_options(parser)


def run(args: Namespace) -> None:
    refuse_overwriting([args.output], [args.file, args.columns])
    if args.draws is not None and args.draws < 2:
        raise LacunaError("Pooling needs at least 2 draws.")
    if args.output:
        check_paper_name(args.output)
    table = with_cohort(load_table(args.file, args), args)
    if args.seed is not None:
        table = replace(FillSettings.of(table), seed=args.seed).stored_in(table)
    analysis = _analysis(table, args)
    if analysis.follow_up and analysis.follow_up not in table.design.follow_ups:
        table = state_follow_ups(table, [analysis.follow_up])
    by, shifted = (table.named(name).id if name else None for name in (args.curves_by, args.shift))
    model = SavedModel(analysis=analysis, curves_by=by, draws=args.draws or 0, shift=Shift(column=shifted))
    if not model.is_stated:
        raise LacunaError("Name the terms after --terms.")
    with terminal_progress() as progress:
        result = fit_model(table, model, progress)
        found = sensitivity(result, progress) if args.shift else None
    if result.refusal:
        raise LacunaError(result.refusal)
    if args.shift and not (found and found.column.id == shifted):
        raise LacunaError(f"This model has no imputed value of “{args.shift}” to shift.")
    tipping = [wording.tipping_sentence(result, found)] if found else []
    if args.output:
        write_paper(table, args, models=[model])
    if args.json:
        print_json(_as_json(result) | ({"tipping_points": found.tipping_points} if found else {}))
    else:
        header, *rows = wording.estimate_rows(result)
        print(*wording.sentences(result), *wording.curve_sentences(result), *tipping, "", sep="\n")
        if rows:
            print_rows(header, rows)
    print_cohort(table)
    cautions = (wording.caution_text(result, caution) for caution in result.cautions)
    print(" ".join(wording.sample_sentences(result.sample)), *cautions, sep="\n", file=sys.stderr)
    if result.sample.endpoints:
        print(endpoint_line(result.sample.endpoints), file=sys.stderr)
    print_assumptions(table, uses_follow_up=bool(args.time) and args.event is None)


def _analysis(table: Table, args: Namespace) -> StatedAnalysis:
    outcome, references = table.named(args.outcome), {}
    if args.time:
        analysis = stating.for_follow_up(stating.follow_up_of(table, outcome, table.named(args.time), args.event))
    else:
        analysis = stating.for_outcome(outcome, args.event)
        if analysis.event and args.event is None and len(levels := few_levels(outcome, MOST_LEVELS)) > 2:
            raise LacunaError(f"“{outcome.name}” holds {listed(levels)}. Name the one to model after --event.")
    for text in args.reference:
        name, _, level = text.partition("=")
        references[table.named(name).id] = stating.level_of(table.named(name), level)
    terms = [stating.parse_term(table, text) for text in args.terms]
    return stating.with_terms(replace(analysis, references=references), terms)


def _as_json(result: ModelResult) -> dict[str, Any]:
    sample, curves, analysis = result.sample, result.curves, result.model.analysis

    def figures(estimates: TermEstimates, place: int) -> dict[str, float | None]:
        keys, is_there = ("estimate", "se", "low", "high", "p"), estimates.is_estimated[place]
        return {key: float(getattr(estimates, key)[place]) if is_there else None for key in keys}

    return {
        "family": result.family,
        "patients": sample.patient_count,
        "terms": [
            {"term": name}
            | figures(result.adjusted, place)
            | {"crude": figures(result.crude, place), "complete_case": figures(result.complete, place)}
            for place, name in enumerate(sample.coder.names)
        ],
        "complete_cases": sample.complete_patients,
        "matched_sets": None if sample.sets is None else int(sample.sets.max()) + 1,
        "rows": len(sample.rows),
        "event": analysis.follow_up.events if analysis.follow_up else [analysis.event] * bool(analysis.event),
        "events": None if sample.has_event is None else int(sample.has_event.sum()),
        "draws": sample.draws,
        "dropped": [vars(dropped) for dropped in sample.dropped],
        "cautions": [caution.trouble for caution in result.cautions],
        "proportional_hazards_p": result.hazards.p if result.hazards else None,
        "log_rank": {"by": curves.by, "chi_square": curves.test.statistic, "p": curves.test.p}
        if curves and curves.test
        else None,
    }
