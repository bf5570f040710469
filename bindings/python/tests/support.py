"""A store for each test, and other Python processes on it."""

import contextlib
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path

import nivid

PATIENCE = 60

SETTINGS = """
store = "ids"

[generators]
logs = {}
orders = { layout = "sharded", shards = { count = "4x8" } }
users = { kind = "counter", block = 1000 }
seats = { kind = "counter" }
tenants = { kind = "counter", per_key = true }
invoices = { kind = "serial", template = "INV-{key}-{seq:4}", per_key = true }
# Two IDs in a tick.
slow = { layout = "time:41,node:4,sequence:1", epoch = 2026-01-01 }
"""


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class OnAStore(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.settings = self.directory / "nivid.toml"
        self.settings.write_text(SETTINGS)
        self.ids = self.open()
        self.ids.init()

    def open(self, store: str | None = None) -> nivid.Nivid:
        ids = nivid.open(self.settings, store=store)
        self.addCleanup(ids.close)
        return ids

    def silent_server(self) -> socket.socket:
        """It takes connections, and never answers."""
        server = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(server.close)
        server.settimeout(PATIENCE)
        return server

    @contextlib.contextmanager
    def fails(self, kind: str, words: str = "") -> Iterator[None]:
        with self.assertRaises(nivid.NividError) as caught:
            yield
        self.error = caught.exception
        self.assertEqual(self.error.kind, kind, self.error)
        self.assertIn(words, self.error.message)

    def python(self, *arguments: str, code: int = 0) -> subprocess.CompletedProcess[str]:
        ended = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.directory,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        self.assertEqual(ended.returncode, code, ended)
        return ended

    def program(self, source: str, *arguments: str) -> list[str]:
        """The words that it prints. It must print no warning."""
        (self.directory / "program.py").write_text(textwrap.dedent(source))
        ended = self.python("-W", "ignore::DeprecationWarning", "program.py", *arguments)
        self.assertEqual(ended.stderr, "")
        return ended.stdout.split()
