"""What is measured of one step, and the file that keeps it: a line of JSON for each."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass

from benchmarks.sweep.features import FEATURES

STALL, CANCEL = 0.1, 0.5  # the targets, in seconds


@dataclass(frozen=True)
class Figure:
    step: str
    seconds: float = 0
    megabytes: float = 0
    stall: float | None = None
    cancel: float | None = None
    target: float | None = None  # for `seconds`
    places: tuple[str, ...] = ()  # in the code, of long waits
    failure: str = ""

    @property
    def is_command(self):
        return self.step.startswith("`")

    @property
    def misses(self):
        limits = (("time", self.seconds, self.target), ("stall", self.stall, STALL), ("cancel", self.cancel, CANCEL))
        over = [f"{name} {_ms(value)} ms" for name, value, limit in limits if value and limit and value > limit]
        return [self.cell()] if self.failure else over

    def cell(self):
        if self.failure:
            return f"failed: {self.failure}"
        waits = [] if self.stall is None else [_ms(self.stall), _ms(self.cancel) if self.cancel else "–"]
        time = f"{_ms(self.seconds)} ms" if self.seconds < 1 else f"{self.seconds:.1f} s"
        text = " · ".join([time, *waits, f"{self.megabytes:,.0f}"])
        return f"**{text}**" if self.misses else text


def _ms(seconds):
    return f"{1000 * seconds:,.0f}"


def add(path, size, feature, figure):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        print(json.dumps({"size": size, "feature": feature, **asdict(figure)}, ensure_ascii=False), file=file)


def read(path):
    """By (rows, columns) and step, the latest figures: the window's and then the commands, in the features' order."""
    parts = defaultdict(dict)
    for line in path.read_text(encoding="utf-8").splitlines():
        fields = json.loads(line)
        size, place = tuple(fields.pop("size")), list(FEATURES).index(fields.pop("feature"))
        figure = Figure(**fields)
        part = parts[figure.is_command, place, size]
        if not figure.is_command:  # a window's failure is the last of its feature's run, so this is a later run
            for step in [step for step, former in part.items() if former.failure]:
                del part[step]
        part[figure.step] = figure
    return {(size, step): figure for (*_, size), part in sorted(parts.items()) for step, figure in part.items()}
