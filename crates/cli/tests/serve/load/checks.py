"""Checks of a running server: checks.py CHECK PID HTTP GRPC RESP. mod.rs runs each."""

import http.client
import json
import os
import resource
import socket
import ssl
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import nivid_pb2 as pb
import redis
from nivid_pb2_grpc import IdsStub

CHECK = sys.argv[1]
PID, HTTP, GRPC, RESP = map(int, sys.argv[2:])
HOST = "127.0.0.1"
USES_TLS = "tls_cert" in Path("nivid.toml").read_text()
TLS = ssl.create_default_context()
TLS.check_hostname, TLS.verify_mode = False, ssl.CERT_NONE
MOST_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (MOST_FILES, MOST_FILES))


def wait_until(what, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, what
        time.sleep(0.02)


def peak_megabytes():
    words = Path(f"/proc/{PID}/status").read_text().split()
    return int(words[words.index("VmHWM:") + 1]) * 1024 / 1e6


def web(timeout=60):
    if USES_TLS:
        return http.client.HTTPSConnection(HOST, HTTP, timeout=timeout, context=TLS)
    return http.client.HTTPConnection(HOST, HTTP, timeout=timeout)


def ask(path, timeout=60):
    client = web(timeout)
    client.request("GET", path)
    return client


def ids_of(client):
    reply = client.getresponse()
    body = reply.read()
    assert reply.status == 200, body
    return json.loads(body)["ids"]


def metric(name):
    lines = ask("/metrics").getresponse().read().decode().splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


def waits(generator):
    return metric(f'nivid_waits_total{{generator="{generator}"}}')


def stub():
    own_connection = [("grpc.use_local_subchannel_pool", 1)]
    return IdsStub(grpc.insecure_channel(f"{HOST}:{GRPC}", own_connection))


def raw(port, request):
    client = socket.create_connection((HOST, port), timeout=60)
    client.sendall(request.encode())
    return client


def assert_small_requests_are_served():
    assert len(ids_of(ask("/v1/ids/orders"))) == 1
    assert len(ids_of(ask("/v1/ids/uuid7?count=1000"))) == 1000
    assert len(redis.Redis(HOST, RESP).execute_command("NEXT", "users", 500)) == 500
    assert len(stub().Next(pb.NextRequest(generator="ulid", count=500)).texts) == 500


def assert_all_is_given_back():
    wait_until("no reply is held", lambda: metric("nivid_reply_bytes ") == 0)
    assert peak_megabytes() < 256, peak_megabytes()


def large_calls():
    ids, request = stub(), pb.NextRequest(generator="uuid7", count=100_000)
    calls = [ids.Next.future(request, timeout=120) for _ in range(64)]
    assert_small_requests_are_served()
    answered = [call for call in calls if not call.exception()]
    assert all(len(set(call.result().texts)) == 100_000 for call in answered)
    assert len(answered) >= 10
    for error in filter(None, (call.exception() for call in calls)):
        trailers = {"nivid-error": "busy", "nivid-retry-after-ms": "1000"}
        assert dict(error.trailing_metadata()) == trailers, error
    assert_all_is_given_back()


def unread(port, request):
    # Two requests each, since the system's own buffers may take one reply.
    silent = [raw(port, request * 2) for _ in range(125)]
    wait_until("the budget is taken", lambda: metric("nivid_reply_bytes ") > 40e6)
    assert_small_requests_are_served()

    def is_answered():
        reply = ask("/v1/ids/uuid7?count=100000").getresponse()
        body = json.loads(reply.read())
        if reply.status == 200:
            return len(body["ids"]) == 100_000
        assert (body["code"], reply.getheader("retry-after")) == ("busy", "1")

    wait_until("a client that reads has its turn", is_answered)
    for client in silent:
        client.close()
    assert_all_is_given_back()


def unread_http():
    unread(HTTP, "GET /v1/ids/uuid7?count=100000 HTTP/1.1\r\nhost: a\r\n\r\n")


def unread_resp():
    unread(RESP, "MULTI\r\nNEXT uuid7 100000\r\nEXEC\r\n")


def unread_streams():
    ids = stub()
    request = pb.StreamRequest(generator="orders", chunk=3000)
    streams = [ids.Stream(request) for _ in range(8)]

    def has_stopped():
        before = metric("nivid_ids_issued_total")
        time.sleep(0.5)
        return 0 < before == metric("nivid_ids_issued_total")

    wait_until("flow control has stopped them", has_stopped)
    assert metric("nivid_reply_bytes ") > 8 * 24_000
    assert len(ids_of(ask("/v1/ids/orders?count=100000"))) == 100_000
    for stream in streams:
        stream.cancel()
    assert_all_is_given_back()


def slow_streams():
    stream = stub().Stream(pb.StreamRequest(generator="orders"))
    next(stream)
    # It is then overdue.
    time.sleep(8)
    assert metric("nivid_reply_bytes ") > 0
    rush = [ask("/v1/ids/uuid7?count=100000") for _ in range(6)]
    for client in rush:
        client.getresponse().read()
    # More than the client and the system can have buffered.
    for _ in range(400):
        next(stream)


def departures():
    """Each batch would take 30 s, and none is complete when its room is given back."""

    def by_http():
        return ask("/v1/ids/slow?count=600").close

    def by_resp():
        options = {"ssl": USES_TLS, "ssl_cert_reqs": "none"}
        client = redis.Redis(HOST, RESP, single_connection_client=True, **options)
        client.connection.send_command("NEXT", "slow", 600)
        return lambda: client.connection.disconnect()

    def by_grpc():
        return stub().Next.future(pb.NextRequest(generator="slow", count=600)).cancel

    for start in [by_http, by_resp] + ([] if USES_TLS else [by_grpc]):
        before = waits("slow")
        leave = start()
        wait_until("it is under way", lambda before=before: waits("slow") > before + 6)
        assert metric("nivid_reply_bytes ") > 0
        leave()
        assert_all_is_given_back()
        assert metric('nivid_ids_issued_total{generator="slow"}') == 0, start


def half_closes():
    def all_of(port, request):
        client = raw(port, request)
        client.shutdown(socket.SHUT_WR)
        # As a proxy that is written in Go reads it, such as Docker's.
        client.settimeout(None)
        (out, into), reply = os.pipe(), b""
        while length := os.splice(client.fileno(), into, 4096):
            reply += os.read(out, length)
        return reply

    request = "GET /v1/ids/slow?count=30 HTTP/1.1\r\nhost: a\r\n\r\n"
    nothing, *replies = all_of(HTTP, request * 2).split(b"HTTP/1.1 200 OK\r\n")
    bodies = [reply.split(b"\r\n\r\n")[1] for reply in replies]
    assert nothing == b"" and all(body.endswith(b"]}") for body in bodies)
    assert [len(json.loads(body)["ids"]) for body in bodies] == [30, 30]

    lines = all_of(RESP, "NEXT slow 20\r\n" * 2).split(b"\r\n")
    assert (lines[0], lines[41], lines[82:]) == (b"*20", b"*20", [b""]), lines


def order():
    batches = []
    for _ in range(4):
        before = metric("nivid_connections ")
        batches.append(ask("/v1/ids/steady?count=16000"))
        wait_until(
            "it has arrived",
            lambda before=before: metric("nivid_connections ") > before,
        )
        time.sleep(0.2)
    [single] = ids_of(ask("/v1/ids/steady"))
    batches = [list(map(int, ids_of(client))) for client in batches]
    in_order = [id for batch in batches for id in batch]
    assert in_order == sorted(in_order), "each batch is made whole, in its turn"
    assert int(single) < batches[-2][0], "one ID does not wait for the queue"

    ids_of(ask("/v1/ids/slow?count=30"))
    singles = []
    for _ in range(8):
        singles.append(ask("/v1/ids/slow"))
        # A later request on another connection is answered, so this one has been read.
        ids_of(ask("/v1/ids/uuid7"))
        time.sleep(0.02)
    lasts = [int(ids_of(client)[-1]) for client in singles]
    assert lasts == sorted(lasts), lasts


def retries():
    """Six batches take 3 s in all, and each client waits for little more than half of that."""

    def tries_for_two_answers(number):
        time.sleep(number * 0.27)
        answers = 0
        for tries in range(1, 13):
            client = ask("/v1/ids/steady?count=4000", timeout=1.7)
            try:
                answers += len(ids_of(client)) == 4000
            except TimeoutError:
                client.close()
            if answers == 2:
                return tries
        raise AssertionError(f"{answers} answers in {tries} tries")

    with ThreadPoolExecutor(6) as pool:
        print(list(pool.map(tries_for_two_answers, range(6))))


def grpc_crowd():
    seated = [raw(GRPC, "") for _ in range(4096)]
    wait_until("all are seated", lambda: metric("nivid_connections ") > len(seated))
    assert raw(GRPC, "").makefile("rb").read().endswith(b"too-many-connections")
    assert len(ids_of(ask("/v1/ids/orders"))) == 1


def liveness():
    seated = [ask("/healthz") for _ in range(2)]
    assert [client.getresponse().read() for client in seated] == [b"ok\n"] * 2
    stop = threading.Event()

    def retry():
        while not stop.is_set():
            assert ask("/v1/ids/orders").getresponse().status == 503

    with ThreadPoolExecutor() as pool:
        retrying = [pool.submit(retry) for _ in range(4)]
        try:
            for _ in range(5):
                silent = [raw(port, "") for port in [HTTP, RESP] * 300]
                reply = ask("/healthz", timeout=5).getresponse()
                assert (reply.status, reply.read()) == (200, b"ok\n")
                for client in silent:
                    client.close()
        finally:
            stop.set()
    # Among silent clients, one that is slow may be disconnected untold.
    assert not any(isinstance(each.exception(), AssertionError) for each in retrying)


def crowd():
    def used():
        client = ask("/v1/ids/users?count=50")
        assert len(ids_of(client)) == 50
        return client

    clients = [used() for _ in range(1100)]
    before = peak_megabytes()
    clients += [used() for _ in range(2000)]
    bytes_each = (peak_megabytes() - before) * 1e6 / 2000
    assert bytes_each < 8000, bytes_each
    for client in clients:
        client.request("GET", "/v1/ids/uuid7")
        assert len(ids_of(client)) == 1

    # The second request is split, and its start arrives with the first.
    request = "GET /v1/ids/uuid7?count=9000 HTTP/1.1\r\nhost: a\r\n\r\n"
    client = raw(HTTP, request + request[:20])
    time.sleep(0.5)
    client.sendall((request[20:] + request * 40).encode())
    client.shutdown(socket.SHUT_WR)
    assert client.makefile("rb").read().count(b'"]}') == 42


globals()[CHECK]()
