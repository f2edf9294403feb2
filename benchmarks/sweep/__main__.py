import argparse
import compileall
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import sweep
from benchmarks.sweep import results
from benchmarks.sweep.features import CASES, FEATURES, VISITS
from benchmarks.sweep.markdown import markdown
from benchmarks.sweep.processes import MAIN, time_commands, time_window, write_files

SIZES = ("300x14", "20000x30", "300x200", "200000x30")


def arguments():
    parser = argparse.ArgumentParser(description=sweep.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    usual = [name for name in FEATURES if name != "peers"]
    parser.add_argument("--sizes", nargs="*", default=SIZES, help="with none, it only prints the results")
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=usual, help="default: all but peers")
    parser.add_argument("--through", nargs="+", choices=("window", "commands"), default=("window", "commands"))
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    parser.add_argument("--results", type=Path, default=Path("build/sweep.jsonl"), help="added to; the latest counts")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="then it stops, and prints what it has")
    return parser.parse_args()


def figures(args, size, folder):
    features = [name for name, feature in FEATURES.items() if name in args.features and feature.suits(size)]
    write_files(folder, size, features)
    for table in (CASES, VISITS) if "window" in args.through else ():
        yield from time_window(folder, [name for name in features if FEATURES[name].table == table], args.cpu)
    if "commands" in args.through:
        yield from time_commands(folder, features, args.cpu)


def run(args):
    deadline = time.monotonic() + 60 * args.minutes
    for text in args.sizes:
        print(f"\n{text}", file=sys.stderr)
        size = tuple(map(int, text.split("x")))
        with tempfile.TemporaryDirectory() as scratch:
            for feature, figure in figures(args, size, Path(scratch)):
                results.add(args.results, size, feature, figure)
                print(f"{figure.step:42}{figure.cell()}", *figure.places, sep="\n    ", file=sys.stderr, flush=True)
                if time.monotonic() > deadline:
                    print(f"Out of time in “{feature}” on {text}; the rest was not run.\n")
                    return


def main():
    args = arguments()
    for package in ("cli", "engine", "gui"):
        compileall.compile_dir(MAIN.with_name(package), quiet=1)  # as in an installation
    run(args)
    print(markdown(results.read(args.results)))


if __name__ == "__main__":
    main()
