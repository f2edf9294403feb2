"""Time `lacuna fill --draws` beside R's mice, both as whole processes from CSV to CSV; mice then reads the export."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.fill import hide
from benchmarks.speed import generated
from benchmarks.tables import run_product

IMPUTE = """
suppressMessages(library(mice)); a <- commandArgs(TRUE)
table <- read.csv(a[1], na.strings = "", stringsAsFactors = TRUE)
imputed <- mice(table, m = as.integer(a[3]), printFlag = FALSE, seed = 1)
write.csv(complete(imputed, "long", include = TRUE), a[2], row.names = FALSE)
"""
READ = """
suppressMessages(library(mice)); a <- commandArgs(TRUE)
imputed <- as.mids(read.csv(a[1], stringsAsFactors = TRUE))
# The last column names the estimated cells.
stopifnot(imputed$m == as.integer(a[2]), all(head(imputed$nmis, -1) > 0), !anyNA(complete(imputed, "long")))
stopifnot(all(pool(with(imputed, lm(x0 ~ x1 + x3)))$pooled$b > 0))
"""


def run_r(script, folder, *arguments):
    (folder / "script.R").write_text(script)
    subprocess.run(["Rscript", folder / "script.R", *map(str, arguments)], check=True)


def timed(run, *arguments):
    """Wall and processor seconds; the second holds on a busy machine too."""
    before = os.times()
    run(*arguments)
    spent = np.subtract(os.times(), before)
    return np.array([spent[4], spent[2] + spent[3]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", default="5000x30")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--numbers", action="store_true", help="no named columns, which mice is slowest at")
    args = parser.parse_args()
    table = generated(*map(int, args.size.split("x")))
    cells = table.text.mask(hide(table, "random"), "")
    if args.numbers:
        cells = cells.replace({"c": "0", "a": "1", "d": "2", "b": "3"})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cells.to_csv(folder / "in.csv", index=False)
        own = timed(run_product, "fill", folder / "in.csv", "-o", folder / "out.csv", "--draws", args.draws)
        run_r(READ, folder, folder / "out.csv", args.draws)
        mice = timed(run_r, IMPUTE, folder, folder / "in.csv", folder / "mice.csv", args.draws)
    figures = {"lacuna": own, "mice": mice, "share_of_mice": own / mice}
    print(json.dumps({key: dict(zip(("wall", "cpu"), pair.round(3), strict=True)) for key, pair in figures.items()}))


if __name__ == "__main__":
    main()
