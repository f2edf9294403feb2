"""Hide known cells, let `lacuna fill` restore them, and compare its error with the peers' on the same cells.

Error 1.0 is what filling with the column's mean, median level or commonest name gives; 0 is perfect.
"""

import argparse
import json
import tempfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.fill_peers import PEERS, typical
from benchmarks.tables import (
    PRODUCT,
    QUANTITATIVE,
    TABLES,
    Table,
    geometric_mean,
    load,
    peer_figures,
    read_text,
    run_product,
)

PATTERNS = ("random", "dependent")


def hide(table: Table, pattern: str) -> np.ndarray:
    """A fifth of the known cells: at random, or more often where another column is high."""
    values = table.encode(table.text)
    rng = np.random.default_rng(zlib.crc32(f"{table.name}/{pattern}".encode()))
    chance = np.full(values.shape, 0.2)
    if pattern == "dependent":
        width = values.shape[1]
        drivers = rng.choice(width, max(1, width // 4), replace=False)
        ranks = pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
        chance = 0.8 * ranks[:, rng.choice(drivers, width)] ** 2
        chance[:, drivers] = 0
    hidden = (rng.random(values.shape) < chance) & ~np.isnan(values)
    hidden[(hidden | np.isnan(values)).all(1)] = False
    return hidden


def decimals(column: np.ndarray) -> int:
    """The column's own precision; every method's fills are rounded to it."""
    return next((d for d in range(9) if np.array_equal(column.round(d), column, equal_nan=True)), 9)


def error(table: Table, hidden: np.ndarray, filled: np.ndarray) -> float:
    """RMSE for numbers, rank distance for levels, misses for names; each kind relative to the typical value."""
    truth = table.encode(table.text)
    baseline = typical(np.where(hidden, np.nan, truth), table.scales)
    filled = np.where(np.isnan(filled), baseline, filled)
    kinds: dict[str, list[list[float]]] = {}
    for j, scale in enumerate(table.scales):
        cells = hidden[:, j]
        if not cells.any():
            continue
        guesses, right = np.array([filled[cells, j], baseline[cells, j]]), truth[cells, j]
        if scale in QUANTITATIVE:
            guesses = guesses.round(decimals(truth[:, j]))
            scale, loss = "number", np.sqrt(((guesses - right) ** 2).mean(1)) / np.nanstd(truth[:, j])
        elif scale == "ordinal":
            top = np.nanmax(truth[:, j])
            loss = abs(np.clip(np.round(guesses), 0, top) - right).mean(1) / top
        else:
            loss = (guesses != right).mean(1)
        kinds.setdefault(scale, []).append(loss)
    sums = [(np.sum(losses, 0), len(losses)) for losses in kinds.values() if np.sum(losses, 0)[1] > 0]
    return float(np.average([ours / base for (ours, base), _ in sums], weights=[count for _, count in sums]))


def fill_with_product(table: Table, hidden: np.ndarray, options: list[str], guess_scales: bool, product: str = PRODUCT):
    with tempfile.TemporaryDirectory() as scratch:
        source, result, cells, columns = (Path(scratch, n) for n in ("in.csv", "out.csv", "cells.csv", "columns.json"))
        given = table.text.mask(hidden, "")
        given.to_csv(source, index=False)
        columns.write_text(json.dumps(table.declarations))
        declared = [] if guess_scales else ["--columns", columns]
        seconds = run_product("fill", source, "-o", result, "--cells", cells, *declared, *options, product=product)
        output, report = read_text(result).drop(columns="Estimated cells", errors="ignore"), read_text(cells)
    if output.shape != given.shape or ((output != given) & (given != "")).any(axis=None):
        raise SystemExit(f"{table.name}: the shape or a known cell changed")
    if len(report) != (output != given).sum(axis=None):
        raise SystemExit(f"{table.name}: the cells file does not list exactly the filled cells")
    return table.encode(output), report, seconds


def honesty(table: Table, hidden: np.ndarray, report: pd.DataFrame) -> tuple[list[tuple], list[tuple]]:
    """Per hidden number: inside its 90% range, and that range's width over the column's own.

    Per hidden name or level: its confidence, and whether it was right. What is not stated counts against the product.
    """
    ranged, named = [], []
    low, high = np.nanquantile(table.encode(table.text), [0.05, 0.95], axis=0)
    for cell in report.itertuples():
        i, j = int(cell.row) - 1, table.text.columns.get_loc(cell.column)
        if hidden[i, j] and table.scales[j] in QUANTITATIVE:
            start, end = float(cell.low or "nan"), float(cell.high or "nan")
            width = (end - start) / (high[j] - low[j]) if high[j] > low[j] else np.nan
            ranged.append((start <= float(table.text.iat[i, j]) <= end, width))
        elif hidden[i, j]:
            named.append((float(cell.confidence or 0), cell.value == table.text.iat[i, j]))
    return ranged, named


def confidence_brier(named: list[tuple[float, bool]]) -> float:
    """Relative to stating the same confidence everywhere, which would be calibrated but useless."""
    confidence, right = np.array(named, float).T
    return float(((confidence - right) ** 2).mean() / right.var())


def calibration_error(named: list[tuple[float, bool]]) -> float:
    frame = pd.DataFrame(named, columns=["confidence", "right"]).astype(float)
    bins = frame.groupby((frame.confidence * 10).astype(int)).sum()
    return float(abs(bins.confidence - bins.right).sum() / max(len(frame), 1))


def peer_error(table: Table, hidden: np.ndarray, peer: str) -> float:
    filled = PEERS[peer](np.where(hidden, np.nan, table.encode(table.text)), table.scales)
    return round(error(table, hidden, filled), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="tables to run (default: all)")
    parser.add_argument("--tables", type=Path, default=TABLES)
    parser.add_argument("--method", help="passed on to lacuna fill")
    parser.add_argument("--guess-scales", action="store_true", help="give no --columns file, as most users will")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=["missforest_r", "miceforest", "iterative", "knn"])
    parser.add_argument("--peers-only", action="store_true", help="only keep the peers' errors for later runs")
    args = parser.parse_args()

    rows, ranged, named = {}, [], []
    options = ["--method", args.method] if args.method else []
    for table in load(args.tables, args.names):
        for pattern in PATTERNS:
            case, hidden = f"{table.name}/{pattern}", hide(table, pattern)
            theirs = peer_figures(args.tables, "fill", table, pattern, args.peers, partial(peer_error, table, hidden))
            if args.peers_only:
                continue
            filled, report, seconds = fill_with_product(table, hidden, options, args.guess_scales)
            inside, answers = honesty(table, hidden, report)
            ranged, named = ranged + inside, named + answers
            rows[case] = {"lacuna": error(table, hidden, filled), **theirs, "seconds": seconds}
            rows[case]["coverage"] = np.mean(inside, 0)[0] if inside else np.nan
            rows[case]["unfilled"] = np.isnan(filled[hidden]).mean()
    if not rows:
        return
    results = pd.DataFrame(rows).T
    print(results.round(3).to_string())
    rivals = results[args.peers]
    summary = {f"vs_{peer}": geometric_mean((results.lacuna / rivals[peer]).dropna()) for peer in rivals}
    summary |= {
        "vs_best_peer_of_each_case": geometric_mean((results.lacuna / rivals.min(axis=1)).dropna()),
        "share_of_cases_won": float((results.lacuna <= rivals.min(axis=1)).mean()),
        "coverage_of_90_ranges": float(np.mean(ranged, 0)[0]) if ranged else None,
        "worst_coverage": float(results.coverage.min()) if ranged else None,
        "width_of_90_ranges": float(np.nanmean(ranged, 0)[1]) if ranged else None,
        "confidence_brier": confidence_brier(named) if named else None,
        "calibration_error": calibration_error(named) if named else None,
        "unfilled": float(results.unfilled.mean()),
    }
    print(json.dumps({key: value if value is None else round(value, 3) for key, value in summary.items()}))


if __name__ == "__main__":
    main()
