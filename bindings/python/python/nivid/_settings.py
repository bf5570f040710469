"""Settings that are given as Python's values."""

import json
import os
from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal

from ._errors import invalid

_MAX_DEPTH = 32


def origin(way: str, settings: object) -> str:
    """What `Engine` takes."""
    try:
        return json.dumps({way: _plain(settings, 0)}, allow_nan=False)
    except ValueError:
        raise invalid("a setting cannot be nan or infinite; give a finite number") from None


def _plain(value: object, depth: int) -> object:
    if depth > _MAX_DEPTH:
        raise invalid(f"the values nest more than {_MAX_DEPTH} deep; does a dict hold itself?")
    match value:
        case str() | int() | float():
            return value
        case os.PathLike():
            return os.fsdecode(value)
        case date():
            return value.isoformat()
        case timedelta():
            return f"{Decimal(value // timedelta.resolution) / 1000:f}ms"
        case Mapping():
            return {
                name: None if item is None else _plain(item, depth + 1)
                for name, item in value.items()
            }
        case list() | tuple():
            return [_plain(item, depth + 1) for item in value]
    raise TypeError(
        f"a setting cannot be a {type(value).__name__}; give text, a number, a bool, a list or a "
        "dict"
    )
