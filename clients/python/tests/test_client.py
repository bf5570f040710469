"""Run by crates/cli/tests/serve/clients.rs, which starts the servers and names them."""

import copy
import os
import pickle
import signal
import ssl
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from nivid_client import NividClient, NividError

SERVER, DOOMED, SECURE, IMPOSTOR, CLOSED, TOKEN = (
    os.environ[name] for name in ("SERVER", "DOOMED", "SECURE", "IMPOSTOR", "CLOSED", "TOKEN")
)


def client(generator="orders", servers=SERVER, **settings):
    return NividClient(servers, generator, **{"token": TOKEN, "timeout": 60, **settings})


def in_child(work):
    """What `work` returns after a fork."""
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.write(writer, pickle.dumps(work()))
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        result = pipe.read()
    os.waitpid(pid, 0)
    return pickle.loads(result)


class ClientTest(unittest.TestCase):
    def refusal(self, call):
        with self.assertRaises(NividError) as caught:
            call()
        self.assertNotIn(TOKEN, str(caught.exception))
        return caught.exception

    def buffering(self, **settings):
        """A client of a counter with IDs in its buffer, and a number above all of those."""
        users = client("users", **settings)
        for _ in range(4):
            users.next()
        return users, int(users.take(1)[0])

    def test_gives_every_kind(self):
        self.assertGreater(client().next_int(), 2**53)
        self.assertRegex(client("invoices").next(), r"^发票-\d{6}$")
        self.assertEqual(len(set(client("uuid7").take(100_000))), 100_000)
        self.assertEqual(self.refusal(client("uuid7").next_int).code, "invalid-input")

    def test_a_key_chooses_the_shard(self):
        for key, shard in [(1001, 233), ("a&count=2 é+", int(os.environ["SHARD_OF_ODD_KEY"]))]:
            ids = client("items").take(3, key)
            self.assertEqual([int(each) % 256 for each in ids], [shard] * 3)
        for key in [True, 1001.0]:
            self.assertRaises(TypeError, client("items").next, key)

    def test_each_tenant_gets_its_own_numbers_and_none_is_wasted(self):
        bills, seats = client("bills"), client("seats")
        keys = ["t1", "T1", "a&count=2 é+", '"' * 128]
        for number in range(1, 6):
            self.assertEqual([seats.next_int(key) for key in keys], [number] * len(keys))
        self.assertEqual(bills.next("发票"), "B-发票-0001")
        self.assertEqual(bills.take(2, 42), ["B-42-0001", "B-42-0002"])
        self.assertEqual(self.refusal(bills.next).code, "invalid-input")
        self.assertEqual(self.refusal(lambda: bills.next("")).code, "invalid-input")
        full = self.refusal(lambda: [seats.next(key) for key in range(99)])
        self.assertEqual(full.code, "too-many-keys")

    def test_serves_from_its_buffer_until_that_is_too_old(self):
        users, above = self.buffering(max_age=600)
        self.assertLess(users.next_int(), above)
        users, above = self.buffering(max_age=0.3)
        time.sleep(0.3)
        self.assertGreater(users.next_int(), above)

    def test_a_quiet_client_wastes_no_numbers(self):
        users = client("users", max_age=1e-9)
        first = users.next_int()
        self.assertEqual([users.next_int() - first for _ in range(3)], [1, 2, 3])

    def test_a_child_does_not_repeat_the_buffer_or_wait_for_a_held_lock(self):
        users, above = self.buffering(max_age=600)
        with users._local.lock:
            self.assertGreater(in_child(users.next_int), above)
        self.assertLess(users.next_int(), above)
        self.assertGreater(int(users.take(1)[0]), above)

    def test_cannot_be_copied(self):
        for duplicate in (pickle.dumps, copy.deepcopy):
            self.assertRaisesRegex(TypeError, "repeat", duplicate, client())

    def test_threads_get_no_error_and_no_duplicate_when_a_server_is_killed(self):
        orders = client(servers=[DOOMED, SERVER], batch=10)
        halfway = threading.Event()

        def work(_):
            ids = [orders.next_int() for _ in range(200)]
            halfway.set()
            return ids + [orders.next_int() for _ in range(1000)]

        with ThreadPoolExecutor(4) as pool:
            results = pool.map(work, range(4))
            self.assertTrue(halfway.wait(60))
            os.kill(int(os.environ["DOOMED_PID"]), signal.SIGKILL)
            ids = [each for result in results for each in result] + [int(orders.take(1)[0])]
        self.assertEqual(len(set(ids)), 4801)
        self.assertEqual(len({each >> 12 & 1023 for each in ids}), 2, "both servers' node IDs")

    def test_passes_over_what_is_no_working_server(self):
        others = [f"{IMPOSTOR}/{way}" for way in ("redirect", "ok", "huge", "busy")]
        self.assertGreater(client(servers=[CLOSED, *others, SERVER]).next_int(), 0)
        self.assertGreater(client(servers=[f"{IMPOSTOR}/hang", SERVER], timeout=6).next_int(), 0)

    def test_gives_up_in_time_and_names_the_server(self):
        for url in (CLOSED, f"{IMPOSTOR}/hang", f"{IMPOSTOR}/drip"):
            start = time.monotonic()
            error = self.refusal(client(servers=url, timeout=0.3).next)
            self.assertLess(time.monotonic() - start, 15)
            self.assertEqual(error.code, "server-unavailable")
            self.assertIn(url, error.detail)

    def test_reports_the_servers_refusals(self):
        for code, refused in [
            ("unauthenticated", client(token="wrong")),
            ("unknown-generator", client("no/such name?")),
            ("exhausted", client(servers=f"{IMPOSTOR}/busy")),
        ]:
            self.assertEqual(self.refusal(refused.next).code, code)

    def test_uses_no_id_of_a_server_on_another_store(self):
        stranger, store_id = os.environ["STRANGER"], os.environ["STORE_ID"]
        pinned = client("users", servers=stranger, store_id=store_id)
        self.assertEqual(self.refusal(pinned.next).code, "wrong-store")
        self.assertGreater(client(servers=[stranger, SERVER], store_id=store_id).next_int(), 0)
        self.assertEqual(len(client("uuid7", servers=stranger, store_id=store_id).next()), 36)
        unnamed = client(servers=f"{IMPOSTOR}/unnamed", store_id=store_id)
        self.assertEqual(self.refusal(unnamed.next).code, "wrong-store")

        learning = client("users", servers=[stranger, SERVER], batch=1, timeout=4)
        learning.next()
        os.kill(int(os.environ["STRANGER_PID"]), signal.SIGKILL)
        self.assertEqual(self.refusal(learning.next).code, "wrong-store")
        self.assertEqual(in_child(lambda: self.refusal(learning.next).code), "wrong-store")

    def test_checks_the_servers_certificate(self):
        trust = ssl.create_default_context(cafile=os.environ["AUTHORITY"])
        self.assertGreater(client(servers=SECURE, tls=trust).next_int(), 0)
        self.assertIn("CERTIFICATE_VERIFY_FAILED", self.refusal(client(servers=SECURE).next).detail)

    def test_refuses_bad_settings_without_showing_secrets(self):
        for settings in [
            {"servers": []},
            {"servers": "ids-1:7680"},
            {"servers": "http://app:secret@127.0.0.1"},
            {"token": "secret\r\nHost: other"},
            {"store_id": "redis://:secret@db"},
            {"batch": 0},
            {"timeout": 0},
        ]:
            with self.assertRaises(ValueError) as caught:
                client(**settings)
            self.assertNotIn("secret", str(caught.exception))


if __name__ == "__main__":
    unittest.main()
