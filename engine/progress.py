"""How a long job tells where it is, and learns that it should stop."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from threading import Event


class Cancelled(Exception):
    """Unwinds a job that nobody waits for any more."""


@dataclass(frozen=True)
class Progress:
    listener: Callable[[float, str], None] | None = None
    cancelled: Event = field(default_factory=Event)
    start: float = 0.0
    end: float = 1.0

    def check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    def report(self, share: float, text: str = "") -> None:
        """Say that `share` (0 to 1) of this part is done; raises `Cancelled` when it should stop."""
        self.check()
        if self.listener:
            self.listener(self._overall(share), text)

    def part(self, start: float, end: float) -> "Progress":
        """The progress of a step that takes this stretch of the whole."""
        return replace(self, start=self._overall(start), end=self._overall(end))

    def _overall(self, share: float) -> float:
        return self.start + share * (self.end - self.start)


SILENT = Progress()
CURRENT_JOB = ContextVar("CURRENT_JOB", default=SILENT)  # set by whoever runs a job, in its thread


def check_cancelled() -> None:
    """For the steps on a whole column, so that what is made of them, such as an edit, stops without a `Progress`."""
    CURRENT_JOB.get().check()
