"""Bias and coverage of pooled draws for computed terms, tables of visits and missing tails, in synthetic studies.

Nothing is declared about the columns, and no analysis is stated. Bias is against the same studies without gaps.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.imputation import draw
from engine.modelling.cox import Cox
from engine.modelling.pooling import pool
from engine.modelling.regression import Linear, Logistic, expit, regress
from engine.table import Table
from engine.table.formula import add_computed_column
from tests.study.test_draws_design import completed, table_with
from tests.study.test_draws_terms import CREATININE, kidneys, visits


@dataclass(frozen=True)
class SimulatedStudy:
    table: Table
    name: str  # of the column whose coefficient is wanted
    whole: np.ndarray  # its values before the gaps
    analyse: Callable[[np.ndarray], tuple[float, float]]  # from its values to the coefficient and its variance
    truth: float


def fitted(likelihood, *terms):
    ones = [] if isinstance(likelihood, Cox) else [np.ones(len(terms[0]))]
    fit = regress(likelihood, np.column_stack([*ones, *terms]))
    return fit.slopes[-1], fit.covariance[-1, -1]


def computed_term(name, rng):
    columns, z = kidneys(rng, 500), rng.normal(size=500)
    term, truth = (columns["eGFR"], -0.04) if name == "eGFR" else (1.0 * (columns[CREATININE] >= 1.3), 1.5)
    y, gaps = truth * term + rng.normal(size=500), rng.random(500) < expit(z - 0.5)
    table = table_with(columns | {"z": z, "outcome": y}, **{CREATININE: gaps, "eGFR": gaps})
    table = add_computed_column(table, name, f"`{CREATININE}` >= 1.3") if name != "eGFR" else table
    return SimulatedStudy(table, name, term, lambda own: fitted(Linear(y), columns["age"], own), truth)


def in_visits(outcome, varies, rng):
    """The analysis takes the first visit's value, and of an outcome of each visit the patient's mean."""
    (patient, x, columns), z = visits(rng, 400), rng.normal(size=400)
    x, chances = (x + 0.4 * z)[patient] + varies * rng.normal(size=1200), expit(z - 0.8)
    gaps = rng.random(1200) < chances[patient] if varies else (rng.random(400) < chances)[patient]
    power = 1 if outcome == "survival" else 2
    score = 0.5 * z + 0.5 * x[::3] ** power
    if outcome == "survival":
        death, lost = 1000 * rng.exponential(size=400) / np.exp(score), rng.uniform(0, 3000, 400)
        days, died = 100 + np.ceil(np.minimum(death, lost)), death < lost
        likelihood, own = Cox(days, died), {"survival_days": days[patient], "died": 1 * died[patient]}
    elif outcome == "once":
        died = 1 * (rng.random(400) < expit(score - 1))
        likelihood, own = Logistic(died), {"died": died[patient]}
    else:
        y = (score + rng.normal(size=400))[patient] + rng.normal(size=1200)
        likelihood, own = Linear(y.reshape(-1, 3).mean(1)), {"outcome": y}
    table = table_with(columns | {"z": z[patient], "x": x} | own, x=gaps)
    return SimulatedStudy(
        table, "x", x, lambda x: fitted(likelihood, z, *(x[::3] ** (k + 1) for k in range(power))), 0.5
    )


def missing_tail(spread, bend, rng):
    """Nearly all of the quarter of the patients with the highest outcome lack the covariate."""
    x = np.exp(spread * rng.normal(size=600))
    y = 3 * bend(x) + rng.normal(size=600)
    table = table_with({"x": x, "outcome": y}, x=rng.random(600) < expit(3 * (y - np.quantile(y, 0.75))))
    return SimulatedStudy(table, "x", x, lambda own: fitted(Linear(y), bend(own)), 3)


STUDIES = {
    "recorded eGFR": partial(computed_term, "eGFR"),
    "computed threshold": partial(computed_term, "raised"),
    "fixed, curve in each visit's outcome": partial(in_visits, "each", 0),
    "fixed, survival": partial(in_visits, "survival", 0),
    "varying, survival": partial(in_visits, "survival", 0.6),
    "varying, curve in death": partial(in_visits, "once", 0.6),
    "tail": partial(missing_tail, 0.5, np.positive),
    "long tail": partial(missing_tail, 0.8, np.positive),
    "tail, logarithmic effect": partial(missing_tail, 0.5, np.log),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--only", default="", help="the beginning of the studies' titles")
    args = parser.parse_args()
    for title, make in (item for item in STUDIES.items() if item[0].startswith(args.only)):
        errors, covered = np.zeros((2, args.studies))
        for seed in range(args.studies):
            study = make(np.random.default_rng(seed))
            fits = np.array(list(map(study.analyse, completed(draw(study.table, args.draws), study.name))))
            pooled = pool(fits[:, 0], fits[:, 1], 400.0)
            errors[seed] = (pooled.estimate - study.analyse(study.whole)[0]) / study.truth
            covered[seed] = pooled.interval[0] <= study.truth <= pooled.interval[1]
        error = errors.std() / args.studies**0.5
        print(f"{title:40}bias {errors.mean():+.1%} ± {error:.1%}, covered {covered.mean():.0%}", flush=True)


if __name__ == "__main__":
    main()
