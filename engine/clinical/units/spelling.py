"""Units as people spell them, and the conversions that hold whatever is measured."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from engine.table import Notation
from engine.table.parsing import TextKind, read

ONE_UNIT = "one unit"  # the topic that is settled once the user says that a column has only one
Amounts = TypeVar("Amounts", float, np.ndarray)
_PREFIXES = {"k": 1e3, "": 1, "d": 0.1, "c": 0.01, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_DAY = 86400.0
# Each spelling's dimension and size.
_SIZES: dict[str, tuple[str, float]] = {
    prefix + base: (base, size)
    for base in ("g", "l", "mol", "eq", "u", "kat", "osm", "m")
    for prefix, size in _PREFIXES.items()
    if prefix + base not in ("pm", "cu", "du", "fu", "pu", "nu")
} | {
    spelling: (dimension, size)
    for spellings, dimension, size in (
        ("gm gram grams", "g", 1),
        ("kgs kilo kilos", "g", 1e3),
        ("lb lbs pound pounds", "g", 453.59237),
        ("oz", "g", 28.349523125),
        ("in inch inches", "m", 0.0254),
        ("metre metres meter meters", "m", 1),
        ("ft feet", "m", 0.3048),
        ("mm3 cumm", "l", 1e-6),
        ("100ml", "l", 0.1),
        ("ms", "s", 1e-3),
        ("s sec secs second seconds", "s", 1),
        ("min mins minute minutes", "s", 60),
        ("h hr hrs hour hours", "s", 3600),
        ("d day days 24h", "s", _DAY),
        ("wk wks week weeks", "s", 7 * _DAY),
        ("mo mos mth mths month months", "s", 365.25 / 12 * _DAY),
        ("y yr yrs year years", "s", 365.25 * _DAY),
        ("mmhg torr", "pa", 133.322),
        ("kpa", "pa", 1e3),
        ("cmh2o", "pa", 98.0665),
        ("% percent", "share", 0.01),
        ("fraction", "share", 1),
        ("m2", "m2", 1),
        ("1.73m2", "1.73m2", 1),
    )
    for spelling in spellings.split()
}
_COUNTS = {"": 1, "1": 1, "cells": 1, "beats": 1, "breaths": 1, "k": 1e3, "thou": 1e3, "mio": 1e6, "gpt": 1e9}
_SAME = {"bpm": "/min", "c": "°c", "f": "°f", "degc": "°c", "degf": "°f", "celsius": "°c", "fahrenheit": "°f"}
_POWER = re.compile(r"[x×*]?10[\^*e]?\*?(3|6|9|12)")
_QUANTITY = re.compile(r"\s*([<>≤≥]?=?\s*[-+−]?[.,]?\d(?:[\d.,]*\d)?)\s*(\S.*?)\s*")
_OTHER_UNITS = {"°c", "°f", "‰"}


@dataclass(frozen=True)
class Conversion:
    """new = old × factor + offset"""

    factor: float = 1.0
    offset: float = 0.0

    def __call__(self, values: Amounts) -> Amounts:
        return values * self.factor + self.offset

    @property
    def inverse(self) -> "Conversion":
        return Conversion(1 / self.factor, -self.offset / self.factor)

    @property
    def changes_nothing(self) -> bool:
        return math.isclose(self.factor, 1) and abs(self.offset) < 1e-9

    def then(self, other: "Conversion") -> "Conversion":
        return Conversion(self.factor * other.factor, other(self.offset))


_TEMPERATURES = {("°c", "°f"): Conversion(1.8, 32), ("°f", "°c"): Conversion(1.8, 32).inverse}


@lru_cache(4096)
def unit_key(unit: str) -> str:
    """Equal for spellings of one unit: µmol/L, umol/l and "mcmol / L"."""
    key = "".join(unicodedata.normalize("NFKC", unit.replace("º", "°")).casefold().split()).rstrip(".")
    key = re.sub(r"^mc(?=g|mol)|μ", "u", key).replace("iu", "u").replace("m^", "m")
    return _SAME.get(key, key)


@lru_cache(4096)
def _measure(unit: str) -> tuple[tuple[str, ...], float] | None:
    """The dimensions above and below the stroke, and the size in their base units."""
    top, *below = unit_key(unit).split("/")
    if below and (power := _POWER.fullmatch(top)):
        parts: list[tuple[str, float] | None] = [("count", 10.0 ** int(power[1]))]
    else:
        parts = [("count", _COUNTS[top]) if below and top in _COUNTS else _SIZES.get(top)]
    parts += map(_SIZES.get, below)
    if len(known := [part for part in parts if part]) < len(parts):
        return None
    return tuple(dimension for dimension, _ in known), known[0][1] / math.prod(size for _, size in known[1:])


def is_known_unit(text: str) -> bool:
    return unit_key(text) in _OTHER_UNITS or _measure(text) is not None


def plain_conversion(source: str, target: str) -> Conversion | None:
    """Where it does not depend on the substance: g/dL to g/L, but not to mmol/L."""
    keys, old, new = (unit_key(source), unit_key(target)), _measure(source), _measure(target)
    if keys[0] == keys[1]:
        return Conversion()
    return Conversion(old[1] / new[1]) if old and new and old[0] == new[0] else _TEMPERATURES.get(keys)


@dataclass(frozen=True)
class Quantity:
    number: float
    unit: str
    sign: str = ""  # of a bound, such as <


def bound_sign(text: str) -> str:
    return "".join(letter for letter in text if letter in "<>=≤≥⩽⩾")


def parse_quantity(text: str, notation: Notation | None = None) -> Quantity | None:
    """Of "5.2 mmol/L" or "<5 mg/L"; None without a number and a known unit. A lone L is a flag for low, not litres."""
    if not (match := _QUANTITY.fullmatch(text)) or match[2] in ("L", "H") or not is_known_unit(match[2]):
        return None
    kind, number = read(match[1], Notation(notation.decimal if notation else "."))
    return Quantity(number, match[2], bound_sign(match[1])) if kind in (TextKind.NUMBER, TextKind.BOUND) else None
