"""Python's values, as the native module takes them."""

import json
import operator
from datetime import datetime, timedelta, timezone
from typing import SupportsIndex
from uuid import UUID

from ._errors import invalid

Key = str | SupportsIndex
Id = str | SupportsIndex | UUID

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MILLISECOND = timedelta(milliseconds=1)


def request(call: str, **members: object) -> str:
    return json.dumps({"call": call, **members})


def text(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a str, not {type(value).__name__}")
    return value


def generator_name(name: object) -> str:
    return text("a generator's name", name)


def integer(what: str, value: object) -> int:
    """A float may have been rounded, and a bool is seldom meant as a number."""
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise TypeError(f"{what} must be an int, not {type(value).__name__}")
    return operator.index(value)


def unsigned(what: str, value: object) -> int:
    number = integer(what, value)
    if not 0 <= number < 2**63:
        raise invalid(f"{what} is {number}; give a number from 0 to 2**63 - 1")
    return number


def id_text(id: Id) -> str:
    if isinstance(id, str):
        return id
    return str(id if isinstance(id, UUID) else integer("an ID that is no str or UUID", id))


def unix_ms(time: datetime) -> int:
    return _since_epoch(time) // MILLISECOND


def end_unix_ms(time: datetime) -> int:
    """For the end of a span, so that a millisecond which is partly inside counts."""
    return -(-_since_epoch(time) // MILLISECOND)


def _since_epoch(time: datetime) -> timedelta:
    if not isinstance(time, datetime):
        raise TypeError(f"a time must be a datetime, not {type(time).__name__}")
    if time.utcoffset() is None:
        raise invalid(f"the time {time} has no zone; give it a tzinfo, such as timezone.utc")
    return time - EPOCH
