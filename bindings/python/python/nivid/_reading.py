"""What an ID holds."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ._arguments import EPOCH, MILLISECOND
from ._errors import invalid


@dataclass(frozen=True)
class Decoded:
    """What an ID holds."""

    id: str
    """An integer is in decimal."""
    unix_ms: int | None
    """A counter, a random UUID and some serials have no time."""
    fields: dict[str, int | str]
    """In the ID's order."""
    is_guess: bool
    """The layout was guessed. The time and the fields are the likeliest one's, if any fits."""
    details: dict[str, Any] = field(repr=False)
    """All that `nivid decode --json` prints."""

    @property
    def time(self) -> datetime | None:
        """Its time, in UTC."""
        try:
            return None if self.unix_ms is None else EPOCH + self.unix_ms * MILLISECOND
        except OverflowError:
            raise invalid(f"no datetime can hold the time of {self.id}; use unix_ms") from None


def decoded(answer: str) -> Decoded:
    details = json.loads(answer)
    reading = (details.get("candidates") or [details])[0]
    # A count's number is text in JSON, where JavaScript would round it.
    fields = {
        name: int(value) if name == "number" else value
        for name, value in reading.get("fields", {}).items()
    }
    return Decoded(details["id"], reading.get("unix_ms"), fields, "candidates" in details, details)
