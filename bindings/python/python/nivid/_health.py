"""A generator's state."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from ._arguments import MILLISECOND
from ._errors import NividError, plain_error


@dataclass(frozen=True)
class Health:
    """A generator's state in this process. What does not apply to its kind is None."""

    store_id: str | None
    can_issue: bool
    """It holds a range that it can draw on now."""
    reserves_on_demand: bool
    """It is well even with no range, since it reserves one for each call."""
    trouble: NividError | None
    """Why its last call to the store failed."""
    pause: NividError | None
    """Why the store is paused."""
    node: int | None
    reserved_ids: int | None
    reserved_for: timedelta | None
    """How long it can go on without the store."""
    remaining_ids: int | None
    exhausted_in: timedelta | None
    period_ends_in: timedelta | None
    open_keys: int | None
    issued: int
    waits: int
    clock_steps: int
    node_changes: int
    order_breaks: int
    store_alarms: int


def health(members: dict[str, Any]) -> Health:
    for name in ("trouble", "pause"):
        members[name] = members[name] and plain_error(**members[name])
    for name in ("reserved_for", "exhausted_in", "period_ends_in"):
        ms = members.pop(f"{name}_ms")
        members[name] = ms if ms is None else min(ms, timedelta.max // MILLISECOND) * MILLISECOND
    return Health(**members)
