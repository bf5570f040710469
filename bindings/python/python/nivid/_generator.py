"""One generator, of any kind."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple, final
from uuid import UUID, SafeUUID

from ._arguments import Id, Key, end_unix_ms, id_text, request, unix_ms, unsigned
from ._awaiting import finish
from ._errors import invalid
from ._handle import Handle
from ._health import Health, health
from ._native import Engine, Issuer, Opened
from ._reading import Decoded, decoded

_new, _UNKNOWN = object.__new__, SafeUUID.unknown
_set_bits, _set_safety = vars(UUID)["int"].__set__, vars(UUID)["is_safe"].__set__


class IdRange(NamedTuple):
    """The smallest and the largest ID of a span of time. Both are inside it."""

    first: int | str
    last: int | str


@final
class Generator(Issuer, Handle):
    """Issues IDs. It comes from `Nivid.generator`, and works in any thread and after a fork.

    A generator with a shard field, or with a count for each key, needs a `key` in each call. The
    number 1001 and the text "1001" are the same key.
    """

    __slots__ = ("__weakref__", "_about", "_engine")
    _about: dict[str, Any]
    _engine: Engine

    @property
    def name(self) -> str:
        """Its name in the settings."""
        return str(self._about["name"])

    @property
    def kind(self) -> str:
        """Its `kind` setting, such as `snowflake`."""
        return str(self._known("kind"))

    @property
    def is_integer(self) -> bool:
        """Whether `next_int` works."""
        return bool(self._known("is_integer"))

    @property
    def needs_key(self) -> bool:
        """Whether each call is known to need a key."""
        return bool(self._about["needs_key"])

    @property
    def repeats_across_keys(self) -> bool:
        """Whether two keys are known to get the same IDs, as from a counter with `per_key`."""
        return bool(self._about["repeats_across_keys"])

    def next_uuid(self) -> UUID:
        """The next UUID, or the bits of the next ULID."""
        # The constructor's checks would take most of the time.
        id = _new(UUID)
        _set_bits(id, self._next_bits())
        _set_safety(id, _UNKNOWN)
        return id

    def take(self, count: int, key: Key | None = None) -> list[str]:
        """Up to a million IDs of any kind, as text."""
        return self._texts(unsigned("the count", count), key).wait()

    def take_ints(self, count: int, key: Key | None = None) -> list[int]:
        """Up to a million IDs of an integer kind."""
        return self._integers(unsigned("the count", count), key).wait()

    async def next_async(self, key: Key | None = None) -> str:
        """`next`, without blocking the event loop."""
        return (await finish(self._texts(1, key)))[0]

    async def next_int_async(self, key: Key | None = None) -> int:
        """`next_int`, without blocking the event loop."""
        return (await finish(self._integers(1, key)))[0]

    async def next_uuid_async(self) -> UUID:
        """`next_uuid`, without blocking the event loop."""
        return UUID(int=await finish(self._bits()))

    async def take_async(self, count: int, key: Key | None = None) -> list[str]:
        """`take`, without blocking the event loop."""
        return await finish(self._texts(unsigned("the count", count), key))

    async def take_ints_async(self, count: int, key: Key | None = None) -> list[int]:
        """`take_ints`, without blocking the event loop."""
        return await finish(self._integers(unsigned("the count", count), key))

    def decode(self, id: Id) -> Decoded:
        """The time and the fields of one of its IDs."""
        return decoded(self._query(request("decode", id=id_text(id))))

    def make(self, time: datetime, fields: Mapping[str, int] | None = None) -> int | str:
        """The ID with this time and these fields. It is not reserved, so use it only in queries."""
        return self._typed(self._ask("make", unix_ms=unix_ms(time), fields=_numbers(fields)))

    def range(
        self, start: datetime, end: datetime, fields: Mapping[str, int] | None = None
    ) -> IdRange:
        """The bounds of the IDs from `start` up to `end`, for a query with BETWEEN."""
        span = {"from_unix_ms": unix_ms(start), "to_unix_ms": end_unix_ms(end)}
        return IdRange(*map(self._typed, self._ask("range", **span, fields=_numbers(fields))))

    def health(self) -> Health | None:
        """Its state, if it reserves in a store from this process. It calls no store."""
        members = self._ask("health")
        return None if members is None else health(members)

    def __repr__(self) -> str:
        return f"<nivid.Generator {self.name!r}>"

    def _ask(self, call: str, **members: object) -> Any:
        return json.loads(self._query(request(call, **members)))

    def _typed(self, id: str) -> int | str:
        """MySQL compares text with an integer column as floats, which would round a bound."""
        return int(id) if self.is_integer else id

    def _known(self, member: str) -> object:
        if self._about[member] is None:
            raise invalid(
                f"only the servers know the kind of {self.name}; give this process the same "
                "[generators.NAME] table as they have"
            )
        return self._about[member]


def adopt(opened: Opened, engine: Engine) -> Generator:
    """It holds `engine`, which closes when nothing holds it."""
    generator = Generator(opened)
    generator._engine, generator._about = engine, generator._ask("describe")
    return generator


def _numbers(fields: Mapping[str, int] | None) -> dict[str, int]:
    return {name: unsigned(f"the field {name}", value) for name, value in (fields or {}).items()}
