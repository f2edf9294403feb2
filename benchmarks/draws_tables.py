"""How lifelike the draws are on real tables, with known cells hidden more often in the commonest diagnosis.

Proper draws are exchangeable with the hidden value, so the span of 19 holds it nine times in ten.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import QUANTITATIVE, TABLES, load
from engine.imputation import draw
from engine.table import Role, Scale, Spec
from engine.table.build import assemble, column_of

DRAWS = 19


def completions(table, hidden):
    text = table.text.mask(hidden, "")
    columns = [
        column_of(name, text[name], Spec(name, Scale(spec["scale"]), levels=tuple(spec.get("levels", ()))))
        for name, spec in table.columns.items()
    ]
    draws = draw(assemble([*columns, column_of("", table.diagnosis, Spec("", role=Role.DIAGNOSIS))]), DRAWS)
    findings = draws.table.columns[:-1]
    truth = np.array([column.encode(table.text[column.name].to_numpy()) for column in findings]).T
    return truth, np.array([[draws.completed(column, number) for column in findings] for number in range(DRAWS)]).mT


def figures(table, seed):
    chance = np.where(table.diagnosis == table.diagnosis.mode()[0], 0.3, 0.1)[:, None]
    hidden = (np.random.default_rng(seed).random(table.text.shape) < chance) & (table.text != "").to_numpy()
    truth, drawn = completions(table, hidden)
    drawn[:, np.isnan(truth)] = np.nan
    numbers = np.isin(table.scales, QUANTITATIVE)
    # Ties count by the share of their places that lies inside the span.
    below, equal = (drawn < truth).sum(0), (drawn == truth).sum(0)
    inside = 1 - ((below == 0) * 1 + (below + equal == DRAWS)) / (equal + 1)
    ordered = np.not_equal(table.scales, "nominal") | (np.nanmax(truth, 0) == 1)
    pairs = np.triu_indices(ordered.sum(), 1)
    true, *found = (pd.DataFrame(x[:, ordered]).corr("spearman").to_numpy()[pairs] for x in (truth, *drawn[:5]))
    return {
        "inside": inside[hidden & numbers].mean() if numbers.any() else np.nan,
        "spread": np.median(np.nanstd(drawn, 1).mean(0)[numbers] / np.nanstd(truth, 0)[numbers])
        if numbers.any()
        else np.nan,
        "correlation": np.nansum(np.mean(found, 0) * true) / np.nansum(true**2),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--tables", type=Path, default=TABLES)
    parser.add_argument("--repeats", type=int, default=5, help="a short table has too few hidden cells for one")
    args = parser.parse_args()
    results = pd.DataFrame(
        {
            table.name: pd.DataFrame(figures(table, seed) for seed in range(args.repeats)).mean()
            for table in load(args.tables, args.names)
        }
    ).T
    results.loc["mean"] = results.mean()
    print(results.round(3))


if __name__ == "__main__":
    main()
