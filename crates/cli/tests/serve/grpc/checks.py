"""Checks of a running server: checks.py CHECK ADDRESS ARGUMENT. python.rs runs each."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import grpc
import nivid_pb2 as pb
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from nivid_pb2_grpc import IdsStub

CHECK, ADDRESS, ARGUMENT = sys.argv[1:]
ALL = {"metadata": [("authorization", "Bearer all-secret")], "timeout": 60}
SHOP = {"metadata": [("authorization", "Bearer shop-secret")], "timeout": 60}
ORDERS = pb.Format(generator="orders")
Code = grpc.StatusCode

channel = grpc.insecure_channel(ADDRESS)
ids, health = IdsStub(channel), HealthStub(channel)


def refusal(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except grpc.RpcError as error:
        return error.code(), dict(error.trailing_metadata() or ())
    raise AssertionError("it was not refused")


def calls():
    users = ids.Next(pb.NextRequest(generator="users", count=3), **ALL)
    assert list(users.ids) == [1, 2, 3] and len(users.store_id) == 32
    assert ids.Next(pb.NextRequest(generator="tickets"), **ALL).texts == ["T-1"]
    chunks = ids.Stream(pb.StreamRequest(generator="users", count=5, chunk=2), **ALL)
    assert [list(chunk.ids) for chunk in chunks] == [[4, 5], [6, 7], [8]]
    chunks = ids.Stream(pb.StreamRequest(generator="ulid", count=1025), **ALL)
    assert [len(chunk.texts) for chunk in chunks] == [1024, 1]

    day, next_day = "2026-12-25T00:00:00.000Z", "2026-12-26"
    made = ids.Make(pb.MakeRequest(time=day, fields={"node": 7}, format=ORDERS), **SHOP)
    decoded = ids.Decode(pb.DecodeRequest(id=made.id, format=ORDERS), **SHOP)
    [reading] = decoded.readings
    assert (reading.time, reading.fields["node"]) == (day, 7), reading
    assert json.loads(decoded.json)["id"] == made.id
    assert ids.Decode(pb.DecodeRequest(id="1050118621198921728"), **ALL).readings
    payment = ids.Make(
        pb.MakeRequest(time="now", format=pb.Format(generator="payments")), **ALL
    )
    guessed = ids.Decode(pb.DecodeRequest(id=payment.id), **ALL)
    assert [each.generator for each in guessed.readings[:2]] == [
        "payments",
        "orders",
    ], guessed
    assert "ambiguous" in guessed.flags
    request = pb.RangeRequest(from_time=day, to_time=next_day, format=ORDERS, sql="id")
    span = ids.Range(request, **SHOP)
    assert int(span.min) < int(made.id) < int(span.max) and span.min in span.sql
    assert "; widen includes" in span.notes[0]
    request.widen = True
    assert int(ids.Range(request, **SHOP).max) - int(span.max) == 1000 << 22

    assert len(ids.Status(pb.StatusRequest(), **ALL).generators) == 4
    status = ids.Status(pb.StatusRequest(), **SHOP)
    assert [each.name for each in status.generators] == ["orders"]
    assert "users" not in status.json
    assert {each.store_id for each in (made, decoded, span, status)} == {users.store_id}


def routes():
    def route(generator, options=SHOP, zone=None, **request):
        format = pb.Format(generator=generator, zone=zone)
        return ids.Route(pb.RouteRequest(format=format, **request), **options)

    issued = ids.Next(pb.NextRequest(generator="orders", key="1001"), **SHOP)
    order = str(issued.ids[0])
    home = pb.Destination(
        shard=41, database=2, table=9, database_name="shop_2", table_name="orders_9"
    )
    assert route("orders", id=order) == pb.RouteReply(
        destination=home, store_id=issued.store_id
    )
    assert route("orders", key="1001").destination == home
    assert route("orders", id=order, shards="8").destination == pb.Destination(shard=1)
    dealt = route("orders", key="1001", shards="4x16", interleave=True).destination
    assert dealt == pb.Destination(shard=41, database=1, table=10), dealt

    span = pb.TimeSpan(from_time="2026-11", to_time="2027", sql="id")
    found = route("logs", span=span)
    assert [each.destination.table_name for each in found.tables] == [
        "log_202611",
        "log_202612",
    ]
    november, december = found.tables
    assert int(november.max) + 1 == int(december.min) and november.max in november.sql
    assert route("logs", id=november.max).destination == november.destination
    assert "; widen includes" in found.notes[0]
    assert (
        route("logs", span=span, zone="Asia/Tokyo").tables[0].destination.table_name
        == "log_202610"
    )
    span.widen = True
    assert route("logs", span=span).tables[-1].destination.table_name == "log_202701"

    assert refusal(route, "orders", {}, id=order)[0] == Code.UNAUTHENTICATED
    assert refusal(route, "users", id="1")[0] == Code.PERMISSION_DENIED
    for wrong in [{}, {"id": "x"}, {"span": span}, {"id": order, "shards": "0"}]:
        assert refusal(route, "orders", **wrong)[0] == Code.INVALID_ARGUMENT, wrong


def refusals():
    invalid = Code.INVALID_ARGUMENT, {"nivid-error": "invalid-input"}
    forbidden = Code.PERMISSION_DENIED, {"nivid-error": "forbidden"}
    for count in (0, 100_001):
        request = pb.NextRequest(generator="orders", count=count)
        assert refusal(ids.Next, request, **ALL) == invalid
    assert (
        refusal(list, ids.Stream(pb.StreamRequest(generator="payments"), **ALL))
        == invalid
    )
    assert refusal(ids.Decode, pb.DecodeRequest(id="\n雪" * 3000), **ALL) == invalid
    assert refusal(ids.Next, pb.NextRequest(generator="雪"), **ALL)[0] == Code.NOT_FOUND
    assert (
        refusal(list, ids.Stream(pb.StreamRequest(generator="users"), **SHOP))
        == forbidden
    )
    request = pb.DecodeRequest(id="1", format=pb.Format(generator="payments"))
    assert refusal(ids.Decode, request, **SHOP) == forbidden
    assert refusal(ids.Status, pb.StatusRequest())[0] == Code.UNAUTHENTICATED

    assert (
        refusal(ids.Next, pb.NextRequest(key="k" * 17_000), **ALL)[0]
        == Code.OUT_OF_RANGE
    )
    request = pb.NextRequest(generator="orders")
    refusal(ids.Next, request, metadata=[*ALL["metadata"], ("padding", "p" * 17_000)])
    assert ids.Next(request, wait_for_ready=True, **ALL).ids


def discovery():
    for name in ("", "nivid.v1.Ids", "orders"):
        state = health.Check(HealthCheckRequest(service=name)).status
        assert state == HealthCheckResponse.SERVING
    assert (
        refusal(health.Check, HealthCheckRequest(service="nothing"))[0]
        == Code.NOT_FOUND
    )
    described = ProtoReflectionDescriptorDatabase(channel)
    assert {"nivid.v1.Ids", "grpc.health.v1.Health"} <= set(described.get_services())
    [service] = described.FindFileContainingSymbol("nivid.v1.Ids").service
    names = [method.name for method in service.method]
    assert names == [
        "Next",
        "Stream",
        "Decode",
        "Make",
        "Range",
        "Route",
        "EncodePublic",
        "DecodePublic",
        "Status",
    ]


def back_pressure():
    stream = ids.Stream(pb.StreamRequest(generator="users"), **ALL)
    next(stream)
    before, request = None, pb.NextRequest(generator="users")
    while (now := ids.Next(request, **ALL).ids[0]) - 1 != before:
        assert now < 5_000_000, "it goes on issuing"
        before = now
        time.sleep(0.3)
    while next(stream).ids[0] < now:
        pass
    stream.cancel()


def endings():
    server = int(ARGUMENT)
    request = pb.StreamRequest(generator="orders", chunk=100)
    stream = ids.Stream(request, **SHOP)
    next(stream)
    settings = Path("nivid.toml")
    settings.write_text(settings.read_text().replace("shop-secret", "new-secret"))
    os.kill(server, signal.SIGHUP)
    assert refusal(list, stream)[0] == Code.UNAUTHENTICATED

    stream, watch = (
        ids.Stream(request, **ALL),
        health.Watch(HealthCheckRequest(), timeout=60),
    )
    next(stream)
    assert next(watch).status == HealthCheckResponse.SERVING
    os.kill(server, signal.SIGTERM)
    trailers = {"nivid-error": "draining", "nivid-retry-after-ms": "1000"}
    assert refusal(list, stream) == (Code.UNAVAILABLE, trailers)
    assert [each.status for each in watch] == [HealthCheckResponse.NOT_SERVING]


def tls():
    names = ("ca.crt", "client.key", "client.crt")
    authority, key, cert = (Path(ARGUMENT, name).read_bytes() for name in names)

    def first_user(*credentials):
        secure = grpc.secure_channel(
            ADDRESS, grpc.ssl_channel_credentials(*credentials)
        )
        return IdsStub(secure).Next(pb.NextRequest(generator="users"), timeout=60).ids

    assert refusal(first_user, authority)[0] == Code.UNAVAILABLE
    assert first_user(authority, key, cert) == [1]


globals()[CHECK]()
