"""Time the slow commands beside another checkout's, as whole processes in turn, on the sweep's synthetic tables."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.sweep.processes import MAIN
from benchmarks.sweep.tables import write_files

COMMANDS = {  # the table's size, and arguments that the first release knows too
    "diagnose": ((20_000, 30), "cases.csv --diagnosis Diagnosis --patients new.csv -o out.csv"),
    "report": ((20_000, 30), "cases.csv -o out.pdf"),
    "compactness": ((20_000, 30), "cases.csv --diagnosis Diagnosis"),
    "check": ((300, 200), "cases.csv"),
}


def seconds(main: Path, arguments: str, folder: str) -> tuple[float, float]:
    """Wall time and CPU time."""
    before, start = os.times(), time.perf_counter()
    subprocess.run([sys.executable, main, *arguments.split()], cwd=folder, check=True, capture_output=True)
    wall, after = time.perf_counter() - start, os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the folder of the checkout to compare with")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--repeats", type=int, default=3, help="the median is given")
    args = parser.parse_args()
    mains = (MAIN, args.other.resolve() / MAIN.name)
    for program in mains:
        for package in ("cli", "engine", "gui"):
            compileall.compile_dir(program.with_name(package), quiet=1)  # as in an installation
    print("| Command | Table | This (s) | Other (s) | Ratio | Ratio of CPU time |\n|---|---|---|---|---|---|")
    for name in args.commands:
        size, arguments = COMMANDS[name]
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), size, [name])
            runs = [[seconds(program, f"{name} {arguments}", folder) for program in mains] for _ in range(args.repeats)]
        (wall, cpu), (other_wall, other_cpu) = np.median(runs, axis=0)
        figures = " | ".join(f"{figure:.2f}" for figure in (wall, other_wall, wall / other_wall, cpu / other_cpu))
        print("| `{}` | {:,}×{:,} | {} |".format(name, *size, figures), flush=True)


if __name__ == "__main__":
    main()
