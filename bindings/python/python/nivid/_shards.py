"""The database and the table that a row belongs in."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ._arguments import Id, Key, end_unix_ms, id_text, request, unix_ms
from ._handle import Handle
from ._native import Engine, key_text


@dataclass(frozen=True)
class Destination:
    """Where a row belongs. Numbers count from 0, and names come from the `shards` setting."""

    database: str | None
    """The database's name, if the plan names databases."""
    table: str
    """The table's name. If the plan names no tables, it is the table's number, or the shard's."""
    shard: int | None
    """The shard among all of them, unless the tables go by time."""
    database_number: int | None
    """The database, if the shards are databases by tables."""
    table_number: int | None
    """The table in that database."""

    def __str__(self) -> str:
        return self.table if self.database is None else f"{self.database} {self.table}"


def _destination(members: dict[str, Any]) -> Destination:
    return Destination(
        database=members.get("database_name"),
        table=str(members.get("table_name", members.get("table", members.get("shard", 0)))),
        shard=members.get("shard"),
        database_number=members.get("database"),
        table_number=members.get("table"),
    )


class ShardPlan(Handle):
    """A generator's `shards` setting, from `Nivid.shards`. It needs no store or server."""

    def __init__(self, engine: Engine, name: str) -> None:
        engine.query(request("shards", generator=name))
        self._engine, self._name = engine, name

    def route(self, id: Id) -> Destination:
        """Where the row with this ID is."""
        return _destination(self._ask({"id": id_text(id)}))

    def route_key(self, key: Key) -> Destination:
        """Where the rows are whose IDs were issued for this key."""
        return _destination(self._ask({"key": key_text(key)}))

    def between(self, start: datetime, end: datetime) -> list[Destination]:
        """For tables by time, each that the times from `start` up to `end` touch."""
        span = [unix_ms(start), end_unix_ms(end)]
        return list(map(_destination, self._ask({"between": span})))

    def all(self) -> list[Destination]:
        """Every shard. Tables by time have no end, so for those it is empty."""
        return list(map(_destination, self._ask("all")))

    def _ask(self, question: object) -> Any:
        return json.loads(self._engine.query(request("route", generator=self._name, of=question)))
