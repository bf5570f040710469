"""A client for `nivid serve`, in one file that needs only the standard library.

    orders = NividClient(["http://ids-1:7680", "http://ids-2:7680"], "orders", token=token)
    order_id = orders.next_int()

Threads may share a client, and a child may go on using it after a fork.
"""

# SPDX-License-Identifier: MIT OR Apache-2.0

from __future__ import annotations

import http.client
import io
import json
import math
import os
import re
import socket
import ssl
import threading
import time
import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any, cast
from urllib.parse import quote, urlencode, urlsplit

__all__ = ["MAX_COUNT", "NividClient", "NividError"]

MAX_COUNT = 100_000

_MAX_ID_BYTES = 512
_MAX_PROBLEM_BYTES = 16_384
_MAX_IDLE_CONNECTIONS = 16
_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.5
_VISIBLE_ASCII = re.compile(r"[!-~]+")
_STORE_ID = re.compile(r"[0-9A-Za-z_-]+")


class NividError(Exception):
    """A failure. `code` is the server's kind of error, or `server-unavailable` if none answered."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class NividClient:
    """The IDs of one generator, from the first of `servers` that answers.

    A server is refused unless its store has the ID `store_id`, which is by default that of the
    first answer. `next` asks for up to `batch` IDs at once, and drops those that are not used
    within `max_age` seconds. A call gives up after `timeout` seconds. `tls` replaces the system's
    authorities, or adds a client certificate.
    """

    def __init__(
        self,
        servers: str | Sequence[str],
        generator: str,
        *,
        token: str | None = None,
        store_id: str | None = None,
        batch: int = 100,
        max_age: float = 1.0,
        timeout: float = 5.0,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        urls = servers.split(",") if isinstance(servers, str) else servers
        self._servers = [_Server(url.strip(), tls) for url in urls]
        if not self._servers or not generator:
            raise ValueError("name at least one server, and a generator")
        if token is not None and not _VISIBLE_ASCII.fullmatch(token):
            raise ValueError("the token must be visible ASCII; look for a space or a line end")
        if store_id is not None and not _STORE_ID.fullmatch(store_id):
            raise ValueError("store_id is no store's ID; give the one that `nivid status` shows")
        _check_count("batch", batch)
        if not (max_age > 0 and 0 < timeout <= threading.TIMEOUT_MAX):
            raise ValueError(f"max_age is {max_age} and timeout {timeout}; use seconds above 0")
        self._path = f"/v1/ids/{quote(generator, safe='')}"
        self._headers = f"Authorization: Bearer {token}\r\n" if token else ""
        self._batch = batch
        self._max_age = max_age
        self._timeout = timeout
        self._preferred = 0
        # A dict, whose setdefault lets one thread win without a lock that a fork could copy.
        self._pinned = {} if store_id is None else {"store": store_id}
        self._local = _Local(self._servers)

    def next(self, key: str | int | None = None) -> str:
        """One ID of any kind: from the buffer if that is fresh, or with a `key` from a server."""
        if key is not None:
            return self.take(1, key)[0]
        deadline = time.monotonic() + self._timeout
        local = self._of_this_process()
        if not local.lock.acquire(timeout=self._timeout):
            raise NividError("server-unavailable", f"no server answered in {self._timeout:g} s")
        try:
            is_fresh = time.monotonic() < local.expires
            if not (local.ids and is_fresh):
                # Following the demand keeps a quiet process from wasting a counter's numbers.
                used = local.fetched - len(local.ids)
                count = min(max(2 * used if is_fresh else used, 1), self._batch)
                ids, asked_at = self._fetch(count, None, deadline)
                local.ids = deque(ids)
                local.fetched, local.expires = count, asked_at + self._max_age
            return local.ids.popleft()
        finally:
            local.lock.release()

    def next_int(self, key: str | int | None = None) -> int:
        """One ID of a Snowflake or a counter."""
        text = self.next(key)
        if not text.isdecimal():
            raise NividError("invalid-input", f"the ID {text!r} is no integer; call next()")
        return int(text)

    def take(self, count: int, key: str | int | None = None) -> list[str]:
        """`count` new IDs, straight from a server. `key` chooses their shard or tenant."""
        _check_count("count", count)
        return self._fetch(count, key, time.monotonic() + self._timeout)[0]

    def close(self) -> None:
        """Drops the buffer and the connections. A later call makes new ones."""
        self._local = _Local(self._servers)

    def __reduce__(self) -> str:
        raise TypeError("a copy of a NividClient would repeat its IDs; make a new client")

    def _of_this_process(self) -> _Local:
        local = self._local
        if local.process != _process():
            local = self._local = _Local(self._servers)
        return local

    def _fetch(self, count: int, key: str | int | None, deadline: float) -> tuple[list[str], float]:
        """The IDs, and when they were asked for. Asking again only ever leaves a gap."""
        if isinstance(key, (bool, float)):
            raise TypeError(f"the key {key!r} would choose another shard than an int; give an int")
        query = {"count": count} if key is None else {"count": count, "key": key}
        target = f"{self._path}?{urlencode(query)}"
        first = self._preferred
        turns = self._servers[first:] + self._servers[:first]
        # A server that hangs must leave time for the others.
        share = self._timeout / len(turns)
        failures: dict[_Server, _Setback] = {}
        pause = _FIRST_PAUSE
        while turns and time.monotonic() < deadline:
            for server in turns.copy():
                now = time.monotonic()
                if now >= deadline:
                    break
                try:
                    ids = self._ask(server, target, count, min(now + share, deadline))
                except _Setback as setback:
                    failures[server] = setback
                    self._preferred = (self._servers.index(server) + 1) % len(self._servers)
                    if time.monotonic() + setback.retry_after >= deadline:
                        turns.remove(server)
                else:
                    self._preferred = self._servers.index(server)
                    return ids, now
            if turns:
                time.sleep(max(min(pause, deadline - time.monotonic()), 0))
                pause = min(2 * pause, _LONGEST_PAUSE)
        codes = [each.code for each in failures.values() if each.code != "server-unavailable"]
        reasons = "; ".join(f"{server.url}: {each.detail}" for server, each in failures.items())
        detail = reasons or f"no server answered in {self._timeout:g} s"
        raise NividError(codes[0] if codes else "server-unavailable", detail)

    def _ask(self, server: _Server, target: str, count: int, deadline: float) -> list[str]:
        idle = self._of_this_process().idle[server]
        limit = count * _MAX_ID_BYTES + _MAX_PROBLEM_BYTES
        try:
            response, body = server.post(target, self._headers, idle, limit, deadline)
        except (OSError, http.client.HTTPException) as error:
            _close_all(idle)
            is_lasting = isinstance(error, ssl.SSLCertVerificationError)
            raise _Setback(
                "server-unavailable", repr(error), math.inf if is_lasting else 0
            ) from error
        ids = _read_answer(response, body, count)
        self._admit(response.getheader("Nivid-Store-Id", ""))
        return ids

    def _admit(self, reported: str) -> None:
        """Refuses an answer from another store, whose IDs could equal those of this one."""
        if reported == "none" or not (reported or self._pinned):
            return
        known = self._pinned.setdefault("store", reported)
        if reported == known:
            return
        detail = (
            f"its store is {reported!r}, not {known!r}; list only servers that share one store"
            if reported
            else "it names no store; upgrade it, or let its proxy pass Nivid-Store-Id on"
        )
        raise _Setback("wrong-store", detail, math.inf)


class _Setback(NividError):
    """A failure that another server, or this one after `retry_after` seconds, may not have."""

    def __init__(self, code: str, detail: str, retry_after: float) -> None:
        super().__init__(code, detail)
        self.retry_after = retry_after


def _read_answer(response: http.client.HTTPResponse, body: bytes, count: int) -> list[str]:
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        parsed = None
    answer = parsed if isinstance(parsed, dict) else {}
    status, ids, code = response.status, answer.get("ids"), answer.get("code")
    if status == 200 and isinstance(ids, list):
        if len(ids) == count and all(isinstance(each, str) for each in ids):
            return ids
    is_passing = status >= 500 or status in (408, 429)
    wait = response.getheader("Retry-After", "")
    retry_after = float(wait) if wait.isdecimal() else 0
    if status < 400 or not isinstance(code, str):
        detail = f"HTTP {status}, and not Nivid's answer; check the URL"
        raise _Setback("server-unavailable", detail, retry_after if is_passing else math.inf)
    if is_passing:
        raise _Setback(code, str(answer.get("detail")), retry_after)
    raise NividError(code, str(answer.get("detail")))


class _Server:
    """Plain sockets, which know of no proxy and follow no redirect: the token goes only here."""

    def __init__(self, url: str, tls: ssl.SSLContext | None) -> None:
        if re.search("[@?#]", url):
            raise ValueError("a server's URL takes no password and no query; pass token=")
        parts = urlsplit(url)
        is_http = parts.scheme in ("http", "https") and _VISIBLE_ASCII.fullmatch(url)
        if not is_http or not parts.hostname:
            raise ValueError(f"{url!r} is no server's URL; write one such as http://ids-1:7680")
        self.url = url
        self._host = parts.netloc
        self._prefix = parts.path.rstrip("/")
        self._tls = (tls or ssl.create_default_context()) if parts.scheme == "https" else None
        self._address = (parts.hostname, parts.port or (443 if self._tls else 80))

    def post(
        self, target: str, headers: str, idle: list[socket.socket], limit: int, deadline: float
    ) -> tuple[http.client.HTTPResponse, bytes]:
        request = (
            f"POST {self._prefix}{target} HTTP/1.1\r\nHost: {self._host}\r\n"
            f"Accept: application/json\r\nContent-Length: 0\r\n{headers}\r\n"
        )
        try:
            connection = idle.pop()
        except IndexError:
            connection = self._connect(deadline)
        try:
            connection.settimeout(_time_left(deadline))
            connection.sendall(request.encode("ascii"))
            reader = cast("socket.socket", _Reader(connection, deadline))
            response = http.client.HTTPResponse(reader)
            response.begin()
            body = response.read(limit)
            if response.length or not (response.isclosed() or response.will_close):
                raise http.client.HTTPException("the answer was cut short, or is too long")
        except BaseException:
            connection.close()
            raise
        if response.will_close or len(idle) >= _MAX_IDLE_CONNECTIONS:
            connection.close()
        else:
            idle.append(connection)
        return response, body

    def _connect(self, deadline: float) -> socket.socket:
        connection = socket.create_connection(self._address, _time_left(deadline))
        if self._tls is None:
            return connection
        # Wrapping takes the descriptor over, so this closes it only after a failure.
        with connection:
            connection.settimeout(_time_left(deadline))
            return self._tls.wrap_socket(connection, server_hostname=self._address[0])


class _Reader(io.RawIOBase):
    """A socket's own time-out is for each read; this one is for the whole answer."""

    def __init__(self, connection: socket.socket, deadline: float) -> None:
        self._connection = connection
        self._deadline = deadline

    def makefile(self, _mode: str) -> io.BufferedReader[_Reader]:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._connection.settimeout(_time_left(self._deadline))
        return self._connection.recv_into(buffer)


class _Local:
    """What a child must not inherit: unused IDs, connections, and a lock that may be held."""

    def __init__(self, servers: list[_Server]) -> None:
        self.process = _process()
        self.lock = threading.Lock()
        self.ids: deque[str] = deque()
        self.fetched = 0
        self.expires = -math.inf
        self.idle: dict[_Server, list[socket.socket]] = {server: [] for server in servers}
        for connections in self.idle.values():
            weakref.finalize(self, _close_all, connections)


_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_count_fork)


def _process() -> tuple[int, int]:
    # A process ID can be reused, and a fork made in C runs no hook.
    return os.getpid(), _forks


def _close_all(connections: list[socket.socket]) -> None:
    while True:
        try:
            connections.pop().close()
        except IndexError:
            return


def _time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError("timed out")
    return left


def _check_count(name: str, count: int) -> None:
    if not isinstance(count, int) or not 1 <= count <= MAX_COUNT:
        raise ValueError(f"{name} is {count!r}; use 1 to {MAX_COUNT}")
