"""Passes Nivid's log on to the logger `nivid`.

A handler may block, so Nivid's own threads only fill a queue. The thread that empties it sleeps in
Python and not in native code, where under gevent it would stop every greenlet.
"""

import atexit
import contextlib
import logging
import os
import threading

from ._native import next_log

_LEVELS = {"error": logging.ERROR, "warn": logging.WARNING, "info": logging.INFO}
_PAUSE_SECONDS = 0.2
_PATIENCE_SECONDS = 1.0

_logger = logging.getLogger("nivid")
_turn = threading.RLock()
"""Held while a handler runs. That may hold stderr's lock, which a fork or an exit must not meet."""
_thread: threading.Thread | None = None


def start() -> None:
    global _thread
    if _thread is None or not _thread.is_alive():
        _thread = threading.Thread(target=_run, name="nivid-logs", daemon=True)
        # Python starts no thread during its exit.
        with contextlib.suppress(RuntimeError):
            _thread.start()


def flush() -> None:
    """Passes on the last records. The thread then stays out of the handlers for good."""
    if _take_turn():
        _pass_on()


def _run() -> None:
    # Not `time.sleep`, which an application's tests often replace.
    never = threading.Event()
    while not never.wait(_PAUSE_SECONDS):
        with _turn:
            _pass_on()


def _pass_on() -> None:
    while record := next_log():
        try:
            _logger.log(_LEVELS[record[0]], "%s", record[1])
        except Exception:
            # One faulty handler or filter must not end the log.
            logging.Handler().handleError(logging.makeLogRecord({"msg": record[1]}))


def _take_turn() -> bool:
    return _turn.acquire(timeout=_PATIENCE_SECONDS)


def _after_fork_in_parent() -> None:
    # It may have given up on its turn.
    with contextlib.suppress(RuntimeError):
        _turn.release()


def _after_fork_in_child() -> None:
    global _turn
    _turn = threading.RLock()
    if _thread is not None:
        start()


atexit.register(flush)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_take_turn,
        after_in_parent=_after_fork_in_parent,
        after_in_child=_after_fork_in_child,
    )
