"""Comparing treatments on synthetic cohorts: coverage, false claims, and the benefit lost beside grf's.

    python -m benchmarks.compare [--repeats 30] [--patients 500] [--grf FOLDER]

With --grf, R's grf runs on the first cohorts of each kind whose effect differs ($RSCRIPT, default Rscript). Its results
stay in FOLDER, and are used again. Times are CPU times, from the table to the advice for 500 new patients.
"""

import os
import subprocess
import time
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from engine.files.writing import write_columns
from engine.table.design import FollowUp
from engine.treatment.advice import advise
from engine.treatment.comparison import compare
from engine.treatment.settings import TreatmentSettings
from tests.support.treated_cohorts import HORIZON, KINDS, cohort, findings, numbers_table

NEW = findings(500, np.random.default_rng(0))


def columns_of(name: str, repeat: int, patients: int) -> dict[str, np.ndarray]:
    return cohort(KINDS[name], patients, np.random.default_rng([list(KINDS).index(name), repeat]))


def benefit_lost(name: str, effects: np.ndarray) -> float:
    """Against always giving each new patient the better treatment. Lower outcomes are better."""
    true = KINDS[name].expected(NEW, 1) - KINDS[name].expected(NEW, 0)
    return float(np.mean(np.abs(true) * ((effects < 0) != (true < 0))))


def run_grf(folder: Path, patients: int, repeats: int) -> dict[tuple[str, int], np.ndarray]:
    """By kind and repeat: the seconds, whether it claimed a difference, and its effect for each new patient."""
    folder /= str(patients)
    folder.mkdir(parents=True, exist_ok=True)
    keys = [(name, repeat) for repeat in range(repeats) for name in KINDS if KINDS[name].differs]
    stems = {key: f"{key[1]}-{list(KINDS).index(key[0])}" for key in keys}
    if not all((folder / f"grf-{stem}.txt").exists() for stem in stems.values()):
        write_columns({f"x{place}": values for place, values in enumerate(NEW)}, folder / "new.csv")
        for key, stem in stems.items():
            write_columns(columns_of(*key, patients), folder / f"cohort-{stem}.csv")
        script = Path(__file__).with_name("compare_grf.R")
        subprocess.run([os.environ.get("RSCRIPT", "Rscript"), script, folder], check=True)
    return {key: np.loadtxt(folder / f"grf-{stem}.txt") for key, stem in stems.items()}


def measure(name: str, repeat: int, patients: int, truth: float) -> tuple[float, ...]:
    """The error, whether the interval covers, whether a difference is claimed, the benefit lost, the seconds;
    of the new patients, the share whose own interval covers, and the share who get no figure; and how many groups
    are shown, and how many of their intervals cover."""
    table = numbers_table(columns_of(name, repeat, patients))
    outcome, follow_up = table.named("outcome").id, None
    if KINDS[name].link == "hazard":
        follow_up = FollowUp((table.named("time").id,), outcome, ("1",))
    settings = TreatmentSettings(table.named("treatment").id, outcome, follow_up=follow_up, horizon=HORIZON)
    start = time.process_time()
    result = compare(table, settings)
    advice = advise(result, NEW.T)
    seconds = time.process_time() - start
    estimate, low, high = result.adjusted.differences[1, 0]
    own, true = advice.differences[:, 1, 0], KINDS[name].expected(NEW, 1) - KINDS[name].expected(NEW, 0)
    # Where Lacuna gives no figure, the patient gets what did better overall.
    lost = benefit_lost(name, np.where(np.isnan(own[:, 0]), estimate, own[:, 0]))
    held = np.sum((own[:, 1] <= true) & (true <= own[:, 2])) / max(given := np.sum(~np.isnan(own[:, 0])), 1)
    past = findings(patients, np.random.default_rng([list(KINDS).index(name), repeat]))
    effects, groups = KINDS[name].expected(past, 1) - KINDS[name].expected(past, 0), []
    for group in result.subgroups:
        _, least, most = group.effects.differences[1, 0]
        groups.append(least <= effects[group.members].mean() <= most)
    overall = estimate - truth, low <= truth <= high, result.differs
    return *overall, lost, seconds, held, 1 - given / len(own), len(groups), sum(groups)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=30, help="cohorts of each kind")
    parser.add_argument("--patients", type=int, default=500, help="in each cohort")
    parser.add_argument("--grf-repeats", type=int, default=6)
    parser.add_argument("--grf", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    peer = run_grf(args.grf, args.patients, args.grf_repeats) if args.grf else {}
    everyone, found = findings(200_000, np.random.default_rng(1)), {}
    print(f"{'kind':32} bias   covered claimed lost    seconds own     none    groups  covered")
    for name, kind in KINDS.items():
        truth = float(np.mean(kind.expected(everyone, 1) - kind.expected(everyone, 0)))
        found[name] = np.array([measure(name, repeat, args.patients, truth) for repeat in range(args.repeats)])
        print(f"{name:32}", *(f"{figure:6.3f} " for figure in found[name].mean(0)), flush=True)
    every, alike = np.vstack(list(found.values())), np.vstack([found[n] for n in KINDS if not KINDS[n].differs])
    print(f"{len(every)} cohorts: covered {every[:, 1].mean():.3f}; of {len(alike)}, claimed {alike[:, 2].mean():.3f}")
    differing = np.vstack([found[name] for name in KINDS if KINDS[name].differs])
    print(f"single patients covered: {alike[:, 5].mean():.3f} if alike, {differing[:, 5].mean():.3f} if they differ")
    print(f"of {every[:, 7].sum():.0f} groups, covered {every[:, 8].sum() / max(every[:, 7].sum(), 1):.3f}")
    if keys := [key for key in peer if key[1] < args.repeats]:
        own = np.mean([found[name][repeat][2:5] for name, repeat in keys], axis=0)
        theirs = np.mean([(peer[key][1], benefit_lost(key[0], peer[key][2:]), peer[key][0]) for key in keys], axis=0)
        for what, ours, grf in zip(("claimed", "benefit lost", "seconds"), own, theirs, strict=True):
            print(f"{len(keys)} cohorts, {what}: {ours:.3f} against grf's {grf:.3f}, ratio {ours / grf:.2f}")


if __name__ == "__main__":
    main()
