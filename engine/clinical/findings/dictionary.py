"""The dictionary of common findings, `resources/findings.toml`: their names, units and ranges."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

import resources
from engine.arrays import known_of
from engine.clinical.units.spelling import Conversion, is_known_unit, plain_conversion, unit_key
from engine.table import Column
from engine.table.names import unit_in

Range = tuple[float, float]  # an open end is infinite
# Where the middle of a column of adults lies, for findings that have no usual range. Only for telling units apart.
_TYPICAL = {"age": (18.0, 90.0), "weight": (50.0, 100.0), "height": (150.0, 190.0), "fio2": (21.0, 100.0)}
_CELL_COUNTS = {"g/l": "10^9/L", "t/l": "10^12/L", "m/ul": "10^6/µL"}  # giga, tera and million
_FILLERS = {"serum", "plasma", "blood", "s", "p", "b", "level", "value", "result", "baseline", "admission", "lab"}
_FILLERS |= {"pre", "post", "preop", "first", "last", "min", "max", "mean", "peak", "count", "total", "at", "on", "in"}
_FILLERS |= {"day", "week", "month", "visit", "bl", "discharge", "initial", "final", "latest", "postop", "entry"}
_FARTHEST = math.log(4)  # from the usual range, for the middle of a column
_CLEARLY_NEARER = math.log(1.3)


@dataclass(frozen=True, eq=False)
class Finding:
    key: str
    name: str
    unit: str  # of the ranges
    units: Mapping[str, Conversion]  # from `unit` to each, itself first
    possible: Range
    usual: Range | None
    usual_female: Range | None
    usual_male: Range | None
    note: str

    def conversion_to(self, unit: str) -> Conversion | None:
        """From the finding's own unit. None for a unit in which it is not measured."""
        if "10^9/L" in self.units or "10^12/L" in self.units:
            unit = _CELL_COUNTS.get(unit_key(unit), unit)
        onward = ((first, plain_conversion(listed, unit)) for listed, first in self.units.items())
        return next((first.then(second) for first, second in onward if second), None)

    @property
    def typical(self) -> Range | None:
        """The usual range with both ends closed."""
        if not self.usual:
            return _TYPICAL.get(self.key)
        low, high = self.usual
        return (low if low > 0 else high / 3), (high if high < math.inf else low * 1.5)

    def remoteness(self, value: float, unit: str) -> float:
        """The logarithm of the factor by which a value lies outside the typical range; infinite if impossible."""
        if not (conversion := self.conversion_to(unit)):
            return math.inf
        own = conversion.inverse(value)
        if not self.possible[0] <= own <= self.possible[1]:
            return math.inf
        if not self.typical or self.typical[0] <= own <= self.typical[1] or self.possible[0] < 0:
            return 0.0
        return max(math.log(self.typical[0] / own), math.log(own / self.typical[1])) if own > 0 else math.inf

    def evident_unit(self, values: np.ndarray) -> str | None:
        """The one unit in which the median of these values is near the usual range."""
        if not len(values := known_of(values)):
            return None
        median = float(np.median(values))
        best, *others = sorted(self.units, key=lambda unit: self.remoteness(median, unit))
        rivals = [unit for unit in others if not self.units[best].inverse.then(self.units[unit]).changes_nothing]
        if self.key == "age":  # children are as usual as adults, and ages are in years unless they cannot be
            return self.unit if values.max() <= self.possible[1] else None
        nearest, next_nearest = self.remoteness(median, best), (self.remoteness(median, unit) for unit in rivals)
        is_clear = nearest <= _FARTHEST and min(next_nearest, default=math.inf) > nearest + _CLEARLY_NEARER
        may_be_toddlers = best == "in" and (np.quantile(values, 0.05) < 55 or np.quantile(values, 0.9) > 78)
        return best if is_clear and not may_be_toddlers else None


def conversion(source: str, target: str, finding: Finding | None = None) -> Conversion | None:
    """Between two units; None where none is known. Mass and amount of substance need the finding."""
    if finding and (old := finding.conversion_to(source)) and (new := finding.conversion_to(target)):
        return old.inverse.then(new)
    return plain_conversion(source, target)


@cache
def findings() -> dict[str, Finding]:
    return {key: _finding(key, entry) for key, entry in _entries().items()}


@lru_cache(4096)
def finding_named(name: str) -> Finding | None:
    """What a name suggests: "S-Creatinine (µmol/L)", "creat_2". That alone proves nothing; see `finding_of`."""
    words, by_name = _words(name), _keys_by_name()
    if " ".join(words) not in by_name and (unit := unit_named(name)):
        words = _words(name[: name.rindex(unit)])
    while words and " ".join(words) not in by_name:
        if words[-1] in _FILLERS or words[-1].isdigit():
            words.pop()
        elif words[0] in _FILLERS:
            del words[0]
        elif (stem := words[-1].rstrip("0123456789")) != words[-1] and len(stem) > 1:
            words[-1] = stem
        else:
            return None
    return findings()[by_name[" ".join(words)]] if words else None


def finding_mentioned(name: str) -> Finding | None:
    """Also among other words, as in "Kreatinin bei Aufnahme". Weaker still: only for what the values must confirm."""
    by_name = _keys_by_name()
    keys = {by_name[word] for word in _words(name) if len(word) > 1 and word in by_name}
    return finding_named(name) or (findings()[keys.pop()] if len(keys) == 1 else None)


def unit_named(name: str) -> str:
    """The unit in a column's name, also as in age_months."""
    if _words(name)[-2:] == ["ejection", "fraction"]:  # mostly a percentage
        return ""
    last = name.rpartition("_")[2]
    return unit_in(name) or (last if last != name and len(last) > 1 and is_known_unit(last) else "")


def finding_of(column: Column) -> Finding | None:
    """The finding that the column's name suggests, if its unit or else its values bear that out."""
    if not column.is_number or not (finding := finding_named(column.name)):
        return None
    if unit := column.spec.unit or unit_named(column.name):
        return finding if finding.conversion_to(unit) else None
    values = known_of(column.values)
    is_near = len(values) and min(finding.remoteness(float(np.median(values)), u) for u in finding.units) <= _FARTHEST
    return finding if is_near else None


def unit_of(column: Column) -> str | None:
    """The unit that is stated, or else evident from the values of a known finding."""
    if stated := column.spec.unit or unit_named(column.name):
        return stated
    finding = finding_of(column)
    return finding.evident_unit(column.values) if finding and np.count_nonzero(column.known) > 1 else None


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(resources.__file__).with_name("findings.toml").read_text("utf-8"))["findings"]


@cache
def _keys_by_name() -> dict[str, str]:
    return {" ".join(_words(name)): key for key, entry in _entries().items() for name in entry["synonyms"]}


def _words(name: str) -> list[str]:
    return re.findall(r"[%#]|[^\W_]+", re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z])", " ", name).casefold())


def _finding(key: str, entry: dict[str, Any]) -> Finding:
    def closed(ends: list[float]) -> Range:
        return -math.inf if math.isnan(ends[0]) else ends[0], math.inf if math.isnan(ends[1]) else ends[1]

    units = {unit: Conversion(*np.atleast_1d(how).tolist()) for unit, how in entry["units"].items()}
    usual, female, male = (closed(entry[k]) if k in entry else None for k in ("usual", "usual_female", "usual_male"))
    units = {entry["unit"]: Conversion(), **units}
    note = entry.get("note", "")
    return Finding(key, entry["name"], entry["unit"], units, closed(entry["possible"]), usual, female, male, note)
