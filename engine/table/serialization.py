"""Dataclasses to and from JSON values, led by their annotations, so that a new field needs no code to be saved."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

_annotations = cache(get_type_hints)


def to_json(value: Any) -> Any:
    """The value as a saved project gives it back: dicts with text keys, lists, texts, numbers and None."""
    return json.loads(json.dumps(value, default=as_plain))


def as_plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value.value


def from_json(annotation: Any, value: Any) -> Any:
    """The inverse of `to_json`. A field that `value` lacks takes its default, and an unknown one is passed over."""
    if value is None or annotation in (int, float, str, bool):
        return value
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType and arguments[1:] == (NoneType,):
        return from_json(arguments[0], value)
    if origin in (dict, Mapping):
        return {arguments[0](key): from_json(arguments[1], inner) for key, inner in value.items()}
    if origin and isinstance(value, list):
        each = arguments if origin is tuple and ... not in arguments else arguments[:1] * len(value)
        return (origin if origin in (tuple, set, frozenset) else list)(map(from_json, each, value))
    if isinstance(annotation, type) and is_dataclass(annotation):
        known = _annotations(annotation)
        return annotation(**{name: from_json(known[name], inner) for name, inner in value.items() if name in known})
    return annotation(value) if isinstance(annotation, type) and issubclass(annotation, Enum) else value
