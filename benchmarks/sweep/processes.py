"""All work is done in child processes: a fault or a hang ends only its feature, and this process stays small.

It must, since a child starts with its parent's peak memory.
"""

import os
import shlex
import subprocess
import sys
import threading
import time
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.sweep.features import FEATURES
from benchmarks.sweep.results import Figure

MAIN = Path(__file__).resolve().parents[2] / "main.py"
_SPAWN = get_context("spawn")


def _call(target, *arguments):
    resolve_name(f"{__package__}.{target}")(*arguments)


def _start(target, *arguments):
    child = _SPAWN.Process(target=_call, args=(target, *arguments))
    child.start()
    return child


def _patience(by_cpu):
    """Seconds for one step."""
    return 600 if by_cpu else 150


def write_files(folder, size, features):
    _start("tables:write_files", folder, size, features).join()


def time_window(folder, features, by_cpu):
    """Gives pairs of a feature and a figure. After a failure a new window goes on with the next feature."""
    waiting, patience = list(features), _patience(by_cpu)
    while waiting:
        receiver, sender = _SPAWN.Pipe(duplex=False)
        child = _start("driver:drive", folder, waiting, by_cpu, sender)
        sender.close()
        try:
            while waiting:
                if not receiver.poll(patience):
                    raise TimeoutError(f"a step took over {patience} s")
                if (message := receiver.recv()) is None:
                    del waiting[0]
                elif isinstance(message, str):
                    raise ChildProcessError(message)
                else:
                    yield message
            child.join(patience)
        except (EOFError, OSError) as error:
            feature = waiting.pop(0)
            yield feature, Figure(f"The window's “{feature}”", failure=str(error) or "the process ended")
        finally:
            child.kill()
            child.join()


def time_commands(folder, features, by_cpu):
    for feature in features:
        for title, arguments in FEATURES[feature].commands.items():
            yield feature, _time_command(f"`lacuna {title}`", shlex.split(arguments), folder, by_cpu)


def _time_command(step, arguments, folder, by_cpu):
    errors, patience, start = folder / "errors.txt", _patience(by_cpu), time.perf_counter()
    with errors.open("wb") as log:
        child = subprocess.Popen([sys.executable, MAIN, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
    alarm = threading.Timer(patience, child.kill)
    alarm.start()
    _, status, usage = os.wait4(child.pid, 0)
    alarm.cancel()
    seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if seconds > patience:
        return Figure(step, failure=f"it took over {patience} s")
    if child.returncode:
        return Figure(step, failure=" ".join([f"status {child.returncode}.", *errors.read_text().splitlines()[-1:]]))
    return Figure(step, usage.ru_utime + usage.ru_stime if by_cpu else seconds, usage.ru_maxrss / 1024)
