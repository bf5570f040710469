"""Generators by name, and their store."""

import json
import os
from collections.abc import Iterable, Mapping
from types import EllipsisType
from typing import Any

from . import _children, _logs
from ._arguments import Id, Key, generator_name, id_text, request, text, unsigned
from ._awaiting import finish
from ._errors import plain_error
from ._generator import Generator, adopt
from ._handle import Handle
from ._native import Engine, Opened, key_text
from ._public_ids import PublicIds
from ._reading import Decoded, decoded
from ._settings import origin
from ._shards import ShardPlan

_children.close_when_they_end()


class Nivid(Handle):
    """Opens generators by name, and looks after their store. It comes from `nivid.open`.

    Make one for the application. It works in any thread, and after a fork.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._generators: dict[str, Generator] = {}
        self._is_closed = False
        _logs.start()

    def generator(self, name: str) -> Generator:
        """The generator called `name`. The first call opens it, and later ones share that."""
        return self._known(name) or self._keep(name, self._engine.open(name).wait())

    async def generator_async(self, name: str) -> Generator:
        """`generator`, without blocking the event loop."""
        return self._known(name) or self._keep(name, await finish(self._engine.open(name)))

    def generator_names(self) -> list[str]:
        """The names in the settings, without the built-in ones. It opens nothing."""
        return list(json.loads(self._engine.query(request("generator_names"))))

    def open_generators(self) -> list[Generator]:
        """The generators that have been opened so far, by name."""
        return sorted(set(self._generators.copy().values()), key=lambda it: it.name)

    def decode(self, id: Id) -> Decoded:
        """What an ID of any kind holds. For an integer that is a guess."""
        return decoded(self._engine.query(request("decode", id=id_text(id))))

    def shards(self, name: str) -> ShardPlan:
        """The `shards` setting of the generator `name`."""
        return ShardPlan(self._engine, generator_name(name))

    def public_ids(self, name: str) -> PublicIds:
        """Turns the IDs of the generator `name` into public text, and back."""
        return PublicIds(self._engine, generator_name(name))

    def init(self) -> str:
        """Creates the store, and returns its ID. An existing store loses nothing.

        Call it once, when the store is new, and never at each start: an emptied store would then
        pass for a new one, and counters would begin again.
        """
        return str(self._run("init"))

    def status(self) -> dict[str, Any]:
        """The store, its generators and what needs attention, as `nivid status --json` has them."""
        return dict(self._run("status"))

    def raise_(
        self,
        name: str,
        above: Id | None = None,
        *,
        above_all: Iterable[Id] | None = None,
        key: Key | EllipsisType = ...,
        force: bool = False,
        gone: Iterable[str] = (),
    ) -> dict[str, Any]:
        """Keeps new IDs above one that exists, or above all of them, as `nivid raise` does.

        It ends the generator's pause, and returns only when no running process can still issue a
        lower ID. The answer is that of `nivid raise --json`.
        """
        every = None if above_all is None else list(map(id_text, _several("above_all", above_all)))
        answer = self._run(
            "raise",
            generator=generator_name(name),
            above=None if above is None else id_text(above),
            above_all=every,
            key=_given_key(key),
            force=force,
            gone=_several("gone", gone),
        )
        return dict(answer)

    def recover(
        self,
        skip: int | None = None,
        *,
        nothing_lost: bool = False,
        new: str | None = None,
        key: Key | EllipsisType = ...,
        new_keys: str | None = None,
        all_new: bool = False,
        gone: Iterable[str] = (),
    ) -> dict[str, Any]:
        """Ends a pause in one of the ways of `nivid recover`. With none, it says what they are.

        The answer is that of `nivid recover --json`.
        """
        answer = self._run(
            "recover",
            skip=None if skip is None else unsigned("skip", skip),
            nothing_lost=nothing_lost,
            new=new,
            key=_given_key(key),
            new_keys=new_keys,
            all_new=all_new,
            gone=_several("gone", gone),
        )
        return dict(answer)

    def close(self) -> None:
        """Stops the generators that use the store or servers, and gives back what is unused.

        In a forked child, it closes only the child's own.
        """
        self._is_closed = True
        self._run("close")

    async def close_async(self) -> None:
        """`close`, without blocking the event loop."""
        self._is_closed = True
        await finish(self._engine.command(request("close")))

    def __enter__(self) -> "Nivid":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> "Nivid":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close_async()

    def _known(self, name: str) -> Generator | None:
        if self._is_closed:
            raise plain_error("closed", "this Nivid was closed; make another")
        return self._generators.get(generator_name(name))

    def _keep(self, name: str, opened: Opened) -> Generator:
        # An empty name stands for the default generator, which has its own name too.
        fresh = adopt(opened, self._engine)
        return self._generators.setdefault(name, self._generators.setdefault(fresh.name, fresh))

    def _run(self, call: str, **members: object) -> Any:
        return json.loads(self._engine.command(request(call, **members)).wait())


def _given_key(key: Key | EllipsisType) -> str | None:
    """Without a key these calls mean every key, so a stray None must not stand for that."""
    return None if isinstance(key, EllipsisType) else key_text(key)


def _several(what: str, items: Iterable[Any]) -> list[Any]:
    if isinstance(items, str | bytes):
        raise TypeError(f"{what} must be a list, not a single {type(items).__name__}")
    return list(items)


def open(path: str | os.PathLike[str] | None = None, *, store: str | None = None) -> Nivid:
    """Reads a settings file, and touches no store.

    Without a path it finds one as the command does: `NIVID_CONFIG`, or `./nivid.toml`. The store
    in the file gives way to `store`, or else to `NIVID_STORE`.
    """
    config = None if path is None else os.fsdecode(path)
    return Nivid(Engine(origin("find", {"config": config, "store": store})))


def from_text(toml: str) -> Nivid:
    """Reads what a settings file would hold."""
    return Nivid(Engine(origin("text", text("the settings", toml))))


def from_values(settings: Mapping[str, object]) -> Nivid:
    """Reads nested dicts and lists with the keys of a settings file.

    A None is left out, unless it is all that is given for `store` and `servers`.
    """
    return Nivid(Engine(origin("values", settings)))


def from_properties(settings: Mapping[str, str]) -> Nivid:
    """Reads flat keys, such as `generators.orders.layout` or `servers[0]`, and their text."""
    return Nivid(Engine(origin("properties", settings)))
