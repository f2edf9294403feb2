"""lacuna compare"""

import math
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cli.cohort import add_cohort_options, endpoint_line, with_cohort
from cli.common import (
    add_table_options,
    load_table,
    print_assumptions,
    print_json,
    print_rows,
    refuse_overwriting,
    terminal_progress,
)
from engine.diagnosis.batch import read_new_patients
from engine.errors import LacunaError
from engine.files.writing import write_columns
from engine.study.models.stating import follow_up_of, level_of
from engine.table import Role, Table
from engine.treatment import wording
from engine.treatment.batch import advise_all
from engine.treatment.comparison import TreatmentComparison, compare
from engine.treatment.effects import Effects
from engine.treatment.settings import Better, TreatmentSettings, counted_levels


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--treatment", required=True, metavar="COL")
    parser.add_argument("--outcome", required=True, metavar="COL", help="with --time: how follow-up ended")
    parser.add_argument("--time", metavar="COL", help="the time of follow-up")
    parser.add_argument(
        "--horizon",
        type=float,
        metavar="T",
        help="count the event up to this time (default: the time until which a third of each group was followed)",
    )
    parser.add_argument("--event", metavar="LEVEL", help="the outcome's value that is counted")
    parser.add_argument("--better", choices=[each.value for each in Better], help="which way of the outcome is better")
    parser.add_argument("--reference", metavar="LEVEL", help="the treatment to compare with (default: the first)")
    parser.add_argument("--randomised", action="store_true", help="the treatment was given at random")
    parser.add_argument("--leave-out", nargs="+", action="extend", metavar="COL", help="findings not known beforehand")
    parser.add_argument("--patients", type=Path, metavar="NEW", help="patients to advise on; needs -o")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="with --patients a table, else Word or PDF")
    parser.add_argument("--json", action="store_true")
    add_cohort_options(parser)
    add_table_options(parser)


def run(args: Namespace) -> None:
    refuse_overwriting([args.output], [args.file, args.patients, args.columns])
    if args.patients and not args.output:
        raise LacunaError("--patients needs -o, the file to write the advice to.")
    if args.horizon is not None and not (args.time and math.isfinite(args.horizon)):
        raise LacunaError("--horizon needs a number, and --time, the column with the time of follow-up.")
    if args.output and not args.patients:
        from cli.paper import check_paper_name

        check_paper_name(args.output)
    table = with_cohort(load_table(args.file, args), args)
    settings = _settings(table, args)
    new = read_new_patients(args.patients, table, None, args.encoding) if args.patients else None
    with terminal_progress() as progress:
        result = compare(table, settings, progress.part(0, 0.5))
        if new is not None:
            write_columns(advise_all(result, new, progress.part(0.5, 0.95)), args.output, progress.part(0.95, 1))
        elif args.output:
            from cli.disclosure import vouched_and_listed
            from cli.documents import write_document
            from engine.report.treatments import treatment_blocks, with_treatment_stated

            vouched_and_listed(with_treatment_stated(table, result), Role.TREATMENT)
            write_document(treatment_blocks(table, result, progress.part(0.5, 0.9)), args.output, progress.part(0.9, 1))
    if args.json:
        print_json(_as_json(result))
    else:
        print(*wording.sentences(result), sep="\n")
        for header, *rows in (wording.arm_rows(result), wording.effect_rows(result), wording.subgroup_rows(result)):
            if rows:
                print()
                print_rows(header, rows)
    for line in (*result.sample.notes, *_assumptions(table, settings, result)):
        print(line, file=sys.stderr)
    print_assumptions(table, uses_follow_up=bool(args.time) and args.event is None)


def _settings(table: Table, args: Namespace) -> TreatmentSettings:
    """A project's own choices hold for the treatment and the outcome that they were made for."""
    treatment, outcome, saved = table.named(args.treatment), table.named(args.outcome), TreatmentSettings.of(table)
    follow_up = follow_up_of(table, outcome, table.named(args.time), args.event) if args.time else None
    settings = TreatmentSettings(treatment.id, None if follow_up else outcome.id, follow_up=follow_up)
    if saved.treatment == treatment.id:
        settings = replace(settings, reference=saved.reference, randomised=saved.randomised, left_out=saved.left_out)
    if (saved.outcome, saved.follow_up) == (settings.outcome, follow_up):
        settings = replace(settings, event=saved.event, horizon=saved.horizon, better=saved.better)
    if args.event is not None and not follow_up:
        if not counted_levels(outcome):
            raise LacunaError(f"--event needs an outcome of a few categories, and “{outcome.name}” is a number.")
        if (event := level_of(outcome, args.event)) != settings.event:
            settings = replace(settings, event=event, better=None)
    return replace(
        settings,
        horizon=settings.horizon if args.horizon is None else args.horizon,
        better=Better(args.better) if args.better else settings.better,
        reference=level_of(treatment, args.reference) if args.reference else settings.reference,
        randomised=args.randomised or settings.randomised,
        left_out=tuple(table.named(name).id for name in args.leave_out) if args.leave_out else settings.left_out,
    )


def _assumptions(table: Table, asked: TreatmentSettings, result: TreatmentComparison) -> list[str]:
    sample, lines = result.sample, []
    taken = sample.settings
    if taken.horizon != asked.horizon:
        lines.append(f"The event is counted up to time {taken.horizon:g}; give another with --horizon.")
    if taken.event != asked.event:
        lines.append(f"“{taken.event}” is counted as the event; name another value with --event.")
    if asked.better is None:
        guess = f"A {taken.better} outcome is taken as better" if taken.better else "No treatment is called better"
        lines.append(f"{guess}; say which way is better with --better lower or --better higher.")
    if timed := [one for one in table.design.follow_ups if not asked.follow_up and one.status == asked.outcome]:
        lines.append(
            f"Follow-up is ignored; allow for its length with --time “{table.column(timed[0].times[0]).name}”."
        )
    if result.doubtful:
        names = ", ".join(f"“{name}”" for name in result.doubtful)
        lines.append(
            f"Adjusted for, though it may follow from the treatment: {names}. If so, name it after --leave-out."
        )
    if sample.endpoints:
        lines.append(endpoint_line(sample.endpoints))
    if sample.findings:
        names = ", ".join(f"“{column.name}”" for column in sample.findings)
        lines.append(f"Taken as known before the treatment: {names}. Name any that were not after --leave-out.")
    return lines


def _as_json(result: TreatmentComparison) -> dict[str, Any]:
    sample, arms = result.sample, range(len(result.sample.names))

    def figures(key: str, ends: np.ndarray) -> dict[str, Any]:
        return {
            name: float(end) if np.isfinite(end) else None for name, end in zip((key, "low", "high"), ends, strict=True)
        }

    def contrast(effects: Effects, arm: int) -> dict[str, Any]:
        ends = effects.differences[arm, 0]
        ratio = figures("estimate", effects.ratios[arm, 0])
        of_risks = {"risk_ratio": ratio, "number_needed_to_treat": wording.number_to_treat(ends[0])}
        return figures("difference", ends) | (of_risks if sample.is_risk else {})

    def effects(own: TreatmentComparison) -> list[dict[str, Any]]:
        return [
            {"treatment": sample.names[arm], "versus": sample.names[0]}
            | contrast(own.adjusted, arm)
            | {"crude": contrast(own.crude, arm), "e_value": (wording.e_values(own, arm) or [None])[0]}
            for arm in arms[1:]
        ]

    return {
        "effects": effects(result),
        "doubtful_findings": result.doubtful,
        "effects_without_doubtful": effects(result.without_doubtful) if result.without_doubtful else None,
        "differs_between_patients": result.differs,
        "differs_by": wording.modifier_names(result),
        "heterogeneity_p": result.heterogeneity.p,
        "treatments": [
            {
                "treatment": sample.names[arm],
                "patients": int(sample.members[:, arm].sum()),
                "crude": figures("mean", result.crude.means[arm]),
                "adjusted": figures("mean", result.adjusted.means[arm]),
            }
            for arm in arms
        ],
        "comparable_patients": int(result.comparable.sum()),
        "horizon": sample.settings.horizon,
        "balance": [vars(each) for each in result.balance],
    }
