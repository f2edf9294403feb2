"""Work shared among the cores."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import threadpool_limits

from engine.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_THREADS = 8  # each needs some 100 MB, and more would only queue for the interpreter


@cache
def keep_blas_to_one_thread() -> None:
    """BLAS's own threads would fight ours, and make the last digits depend on the number of cores."""
    threadpool_limits(1, "blas")
    # scipy brings a BLAS of its own, which reads these when it is loaded later.
    os.environ.update(OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")


def switch_threads_often() -> None:
    """By default a busy thread makes another, such as the window's, wait 5 ms for the interpreter after each call."""
    # Windows waits in whole milliseconds, rounded down, so there anything shorter makes the waiting threads spin.
    sys.setswitchinterval(1e-3 if sys.platform == "win32" else 1e-4)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], progress: Progress, text: str) -> list[Result]:
    def checked(item: Item) -> Result:
        progress.check()
        return work(item)

    switch_threads_often()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        results = []
        for result in pool.map(checked, items):
            results.append(result)
            progress.report(len(results) / len(items), text)
        return results
