"""Gives ranges back in the forked processes of `multiprocessing`, which end with `os._exit`."""

import multiprocessing
import multiprocessing.util
import sys
import threading

from . import _logs
from ._native import close_all


def close_when_they_end() -> None:
    """Call it once. It covers this process too, if that is such a child."""
    multiprocessing.util.register_after_fork(_add_finalizer, _add_finalizer)
    is_spawned = "--multiprocessing-fork" in sys.orig_argv
    if multiprocessing.parent_process() is not None and not is_spawned:
        _add_finalizer()


def _add_finalizer(_: object = None) -> None:
    multiprocessing.util.Finalize(None, _finalize, exitpriority=-sys.maxsize)


def _finalize() -> None:
    if threading.main_thread().is_alive():
        # Older Pythons run finalizers first, and only then wait for threads, this one among them.
        threading.Thread(target=_close_after_other_threads, name="nivid-exit", daemon=False).start()
    else:
        _close_after_other_threads()


def _close_after_other_threads() -> None:
    while others := [
        thread
        for thread in threading.enumerate()
        if thread.is_alive() and not thread.daemon and thread is not threading.current_thread()
    ]:
        others[0].join()
    close_all()
    _logs.flush()
