"""An application that has issued IDs before it forks, with the settings in the directory."""

import asyncio
import os
from collections.abc import Callable

import nivid

ids = nivid.open()
NAMES = ["orders", "users", "uuid7"]
generators = [ids.generator(name) for name in NAMES]


def take() -> list[str]:
    """Lines of "NAME ID"."""
    lines = [f"{it.name} {id}" for it in generators for id in [it.next(), *it.take(3)]]
    return [*lines, f"bills {ids.generator('bills').next('t7')}"]


def take_in_every_way(_: object = None) -> list[str]:
    # This one is first opened after the fork.
    late = asyncio.run(ids.generator("late").take_async(2))
    public = ids.public_ids("users")
    assert public.decode(public.encode(42)) == 42
    return [*take(), *(f"late {id}" for id in late)]


PRELOADED = take()


def app(_: object, start_response: Callable[[str, list[tuple[str, str]]], object]) -> list[bytes]:
    start_response("200 OK", [("Worker", str(os.getpid())), ("Preloaded", ",".join(PRELOADED))])
    return ["\n".join(take_in_every_way()).encode()]
