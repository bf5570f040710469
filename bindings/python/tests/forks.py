"""Forks, on the store or the server that the settings in the working directory name."""

import collections
import http.client
import multiprocessing
import socket
import subprocess
import sys
import threading
import unittest

from forking_app import PRELOADED, take, take_in_every_way
from support import PATIENCE, wait_until


class Forks(unittest.TestCase):
    def setUp(self) -> None:
        self.lines = list(PRELOADED)

    def tearDown(self) -> None:
        counts = collections.Counter(self.lines + take())
        self.assertEqual([line for line, count in counts.items() if count > 1], [])

    def in_children(self, way: str, count: int) -> None:
        pool = multiprocessing.get_context(way).Pool(2, maxtasksperchild=1)
        with pool:
            for lines in pool.map_async(take_in_every_way, range(count), 1).get(PATIENCE):
                self.lines += lines
            pool.close()
            pool.join()

    def test_forks_and_subprocesses_while_other_threads_issue(self) -> None:
        stop, failures = threading.Event(), list[Exception]()

        def issue() -> None:
            try:
                while not stop.wait(0.001):
                    self.lines.extend(take())
            except Exception as failure:
                failures.append(failure)

        threads = [threading.Thread(target=issue) for _ in range(2)]
        for thread in threads:
            thread.start()
        try:
            self.in_children("fork", 8)
            subprocess.run(["true"], check=True, timeout=PATIENCE)
            # With this argument it forks, and runs the handlers of a fork.
            subprocess.run(["true"], check=True, timeout=PATIENCE, preexec_fn=lambda: None)
        finally:
            stop.set()
            for thread in threads:
                thread.join()
        self.assertEqual(failures, [])

    def test_spawned_processes(self) -> None:
        self.in_children("spawn", 2)

    def test_gunicorn_with_preload(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
            options = "--preload --workers 2 --max-requests 3 --no-control-socket"
            command = [sys.executable, "-m", "gunicorn", *options.split(), "--log-level=warning"]
            command += [f"--bind=fd://{listener.fileno()}", "forking_app:app"]
            gunicorn = subprocess.Popen(command, pass_fds=[listener.fileno()])
        self.addCleanup(gunicorn.kill)
        workers, preloaded = set[str](), set[str]()

        def ask() -> bool:
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
            connection.request("GET", "/", headers={"Connection": "close"})
            with connection.getresponse() as response:
                self.assertEqual(response.status, 200)
                self.lines += response.read().decode().splitlines()
                workers.add(response.headers["Worker"])
                preloaded.add(response.headers["Preloaded"])
            # Then some have replaced others, in forks of a master that had been running.
            return len(workers) >= 4

        try:
            wait_until(ask)
        finally:
            gunicorn.terminate()
        self.assertEqual(gunicorn.wait(PATIENCE), 0)
        self.assertEqual(len(preloaded), 1)
        self.lines += preloaded.pop().split(",")
