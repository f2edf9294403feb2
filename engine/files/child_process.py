"""Runs work, mostly a library's reader or writer, in a process of its own.

Those libraries keep the interpreter to themselves for seconds, which would freeze the window; they cannot be
cancelled; and a damaged file can crash them.
"""

import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from engine.errors import LacunaError
from engine.progress import Progress

Result = TypeVar("Result")
_MAIN = [] if getattr(sys, "frozen", False) else [str(Path(__file__).absolute().parents[2] / "main.py")]
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def run_in_subprocess(work: Callable[..., Result], *arguments: Any, progress: Progress, failure: str) -> Result:
    """`work(*arguments, progress)`. If the child dies, or runs out of memory, the user is told `failure`.

    A `LacunaError` or `OSError` comes through as it is. Any other is a fault, raised with the child's traceback.
    """
    pipe, command = subprocess.PIPE, [sys.executable, *_MAIN, "--worker"]
    with (
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, creationflags=_NO_CONSOLE
        ) as child,
        ThreadPoolExecutor(1) as pool,
    ):
        assert child.stdin and child.stdout
        try:
            answer = pool.submit(_converse, child.stdin, child.stdout, (work, arguments), progress)
            while not wait([answer], timeout=0.1).done:
                progress.check()
        finally:
            child.kill()
    try:
        outcome = answer.result()
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        raise LacunaError(failure) from error
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _converse(to_child: IO[bytes], from_child: IO[bytes], task: tuple, progress: Progress) -> Any:
    with suppress(BrokenPipeError), to_child:
        pickle.dump(task, to_child, pickle.HIGHEST_PROTOCOL)
    while True:
        is_done, content = pickle.load(from_child)
        if is_done:
            return content
        progress.report(*content)


def serve() -> int:
    """The child's side. Only these two processes see the pipes, so no pickle ever comes from a file."""

    def send(is_done: bool, content: Any) -> None:
        pickle.dump((is_done, content), answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()

    with open(0, "rb", closefd=False) as tasks, open(1, "wb", closefd=False) as answers:
        work, arguments = pickle.load(tasks)
        try:
            send(True, work(*arguments, Progress(lambda share, text: send(False, (share, text)))))
        except (LacunaError, OSError) as error:
            send(True, error)
        except MemoryError:
            return 1
        except Exception:
            send(True, RuntimeError(f"In the child process:\n{traceback.format_exc()}"))
    return 0
