"""Waiting for a call under asyncio.

A thread takes each call to its end, and only then tells its event loop. If the loop did the work, a
blocking call on the loop's thread could wait forever for a lock that a suspended call holds.
"""

import contextlib
import itertools
import threading
from typing import TYPE_CHECKING, Any, TypeVar

from ._native import Call, woken

if TYPE_CHECKING:
    from asyncio import Future

_T = TypeVar("_T")

_numbers = itertools.count()
_waiting: dict[int, tuple[Call[Any], "Future[None]"]] = {}
_thread: threading.Thread | None = None


async def finish(call: Call[_T]) -> _T:
    """The value of `call`. Cancelling this cancels the call."""
    # Importing it takes longer than all the rest, and many programs never need it.
    import asyncio

    number, ended = next(_numbers), asyncio.get_running_loop().create_future()
    _waiting[number] = call, ended
    try:
        if not call.poll(number):
            _start_thread()
            await ended
        return call.wait()
    finally:
        _waiting.pop(number, None)
        call.cancel()


def _start_thread() -> None:
    """A forked child needs its own. Callers that race may start two, which share the work."""
    global _thread
    if _thread is None or not _thread.is_alive():
        _thread = threading.Thread(target=_advance_calls, name="nivid-calls", daemon=True)
        _thread.start()


def _advance_calls() -> None:
    while True:
        for number in woken():
            _advance(number)


def _advance(number: int) -> None:
    if (waiting := _waiting.get(number)) and waiting[0].poll(number):
        _waiting.pop(number, None)
        # The loop may have been closed meanwhile.
        with contextlib.suppress(RuntimeError):
            waiting[1].get_loop().call_soon_threadsafe(_resume, waiting[1])


def _resume(ended: "Future[None]") -> None:
    if not ended.done():
        ended.set_result(None)
