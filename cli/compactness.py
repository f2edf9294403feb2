"""lacuna compactness"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cli.common import add_table_options, load_table, print_assumptions, print_json, print_rows, terminal_progress
from engine.compactness import wording
from engine.compactness.analysis import Analysis, analyse
from engine.compactness.cases import as_numbers, spell
from engine.compactness.ranking import JudgedRule, Ranked
from engine.compactness.structure import Structure
from engine.modelling.accuracy import Accuracy
from engine.modelling.dataset import Dataset
from engine.modelling.variable import Variable
from engine.table import Table
from engine.words import percent

PATIENTS_PRINTED = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--diagnosis", metavar="COL", help="the column of diagnoses (default: the one recognised)")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_table_options(parser)


def run(args: Namespace) -> None:
    table = load_table(args.file, args)
    with terminal_progress() as progress:
        analysis = analyse(table, progress, published=True)
    if args.json:
        print_json(_as_json(analysis))
    else:
        _print(analysis, table)
    print_assumptions(table)


def _as_json(analysis: Analysis) -> dict[str, Any]:
    cases, selection, structure = analysis.ranking.cases, analysis.selection, analysis.structure
    return {
        "features": [_feature(one, cases) for one in analysis.ranking.findings],
        "latent": [
            {
                "name": one.name,
                "cr1": one.split.cr1,
                "exact": one.split.exact,
                "chance": analysis.latent.chance,
                "held_out": one.held_out,
                "parents_held_out": one.parents_held_out,
                "informative": one.informative,
                "verdict": one.verdict.value,
            }
            for one in analysis.latent.best
        ],
        "selected": _names(cases, selection.findings),
        "selection": {
            "steps": [
                {"added": _names(cases, step.added), "merit": step.merit, "held_out_accuracy": accuracy.correct}
                | {"found": _found(cases, accuracy)}
                for step, accuracy in zip(selection.steps, selection.accuracies, strict=True)
            ],
            "accuracy_of_all": selection.of_all.correct,
            "found_by_all": _found(cases, selection.of_all),
            "accuracy_of_guessing": selection.of_all.base_rate,
            "informative": selection.informative,
        },
        **asdict(structure.figures),
        "chance": asdict(structure.chance),
        "class_compactness": dict(zip(cases.classes, structure.groups.class_compactness.tolist(), strict=True)),
        "standards": int(structure.standards.sum()),
        "second_look": [_patient(structure, case) for case in structure.second_look],
        "with_fills": [_feature(change.filled, cases) for change in analysis.changes],
        "notes": analysis.notes,
    }


def _feature(one: Ranked, cases: Dataset) -> dict[str, Any]:
    return {
        "name": one.finding.name,
        "scale": one.finding.scale,
        "cr1": one.cr1,
        "cuts": as_numbers(one.finding, np.array(one.split.cuts)).tolist(),
        "intervals": one.intervals,
        "stability": one.stability,
        "exact": one.split.exact,
        "known": one.known,
        "chance": one.chance,
        "informative": one.informative,
        "verdict": one.verdict.value,
        "sign_of": cases.classes[one.label] if one.best else None,
        "rules": {cases.classes[label]: _rule(one.finding, judged) for label, judged in one.rules.items()},
    }


def _rule(finding: Variable, judged: JudgedRule) -> dict[str, Any]:
    rule = judged.rule
    side: dict[str, Any] = {"levels": [spell(finding, level) for level in rule.levels]}
    if rule.cut is not None:
        side = {"cut": as_numbers(finding, np.array([rule.cut])).item(), "above": rule.above}
    return side | {"sensitivity": rule.sensitivity, "specificity": rule.specificity, "margin": judged.margin}


def _patient(structure: Structure, case: int) -> dict[str, Any]:
    cases, rival = structure.cases, structure.groups.rival[case]
    return {
        "row": int(cases.rows[case]) + 1,
        "diagnosis": cases.classes[cases.labels[case]],
        "looks_like": cases.classes[cases.labels[rival]],
        "fris": float(structure.fris[case]),
        "identical": bool(structure.contradictory[case]),
    }


def _found(cases: Dataset, accuracy: Accuracy) -> dict[str, float]:
    return dict(zip(cases.classes, accuracy.found.tolist(), strict=True))


def _names(cases: Dataset, findings: Sequence[int]) -> list[str]:
    return [cases.variables[index].name for index in findings]


def _print(analysis: Analysis, table: Table) -> None:
    ranking, selection, structure = analysis.ranking, analysis.selection, analysis.structure
    cases, rows = ranking.cases, []
    for one in ranking.findings:
        test = [""] * 4
        if rule := one.best and one.best.rule:
            rates = percent(rule.sensitivity), percent(rule.specificity)
            test = [wording.condition(one.finding, rule), cases.classes[rule.label], *rates]
        rows.append([one.finding.name, *test, one.verdict.label, wording.score(one.split, 4), f"{one.chance:.4f}"])
    header = ["finding", "best cut", "points to", "sensitivity", "specificity", "verdict", "CR1", "its chance"]
    _section(wording.of_ranking(cases, ranking.findings), header, rows)
    rows = []
    for pair in analysis.latent.best:
        figures = wording.score(pair.split, 4), f"{pair.held_out:.4f}", f"{max(pair.parents_held_out):.4f}"
        rows.append([pair.name, *figures, pair.verdict.label])
    searched = f" {wording.of_search(analysis.latent)}" if rows else ""
    _section(
        wording.of_latent(analysis.latent) + searched,
        ["combination", "CR1", "held out", "better part", "verdict"],
        rows,
    )
    steps = zip(wording.of_steps(selection.steps, cases), selection.accuracies, strict=True)
    rows = [[*step, wording.of_accuracy(accuracy)] for step, accuracy in steps]
    _section(
        " ".join([*wording.of_selection(selection), wording.PUBLISHED_SET]), ["added", "criterion", "held out"], rows
    )
    print(wording.of_structure(structure))
    doubtful = [_patient(structure, case) for case in structure.second_look[:PATIENTS_PRINTED]]
    patients = [[table.patient(p["row"] - 1), p["diagnosis"], p["looks_like"], f"{p['fris']:.2f}"] for p in doubtful]
    _section(wording.of_second_look(structure), ["most striking", "diagnosis", "looks like", "FRiS"], patients)
    if analysis.changes:
        print(wording.of_fills(analysis.changes))
    for note in analysis.notes:
        print(note)


def _section(sentence: str, header: list[str], rows: list[list[Any]]) -> None:
    print(sentence)
    if rows:
        print_rows(header, rows)
    print()
