"""Starts the window or a command."""

import gc
import os
import sys

_SHARING_THE_CORES = {"fill", "check", "diagnose", "aid", "validate", "compare", "model", "report"}  # by own threads
_KEPT_BYTES = 16_000_000
_OBJECTS_UNCOLLECTED = 50_000  # a command is short, and makes few cycles


def main() -> int:
    if sys.argv[1:] == ["--worker"]:
        from engine.files.child_process import serve

        try:
            return serve()
        except BaseException:  # the parent tells the user; uncaught, it would open a box on Windows and wait there
            return 1
    from cli.main import COMMANDS, run

    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        return run(sys.argv[1:])
    if sys.argv[1] in _SHARING_THE_CORES:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # else its idle threads spin while numpy loads and the table is read
    # Once glibc has freed so large a block, it keeps numpy's temporary arrays instead of asking the system each time.
    bytes(_KEPT_BYTES)
    gc.set_threshold(_OBJECTS_UNCOLLECTED)
    status = run(sys.argv[1:])
    gc.freeze()  # spares the collections at exit
    return status


if __name__ == "__main__":
    sys.exit(main())
