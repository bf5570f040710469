"""Prints "GROUP<tab>NAME<tab>NANOSECONDS" for each way to make an ID. The loop's time is included.

The contestants take short bursts in turn, so that noise falls on all alike, and the median leaves
out the bursts that were interrupted. The store is a new one in the working directory.
"""

import statistics
import time
import timeit

import nivid

# Under half of a tick's 4,096 IDs, so that nobody waits for the next one.
BURST = 2000
ROUNDS = 500

SETTINGS = """
store = "ids"
generators.orders = {}
generators.sharded = { layout = "time:41,node:2,sequence:12,shard:8", epoch = 2026-01-01 }
"""

# Each name is a local variable of the timed loop.
SETUP = """
import fastuuid7, fastuuidv7, snowflake, sonyflake_turbo, ulid_transform, uuid_utils.compat
from ulid import ULID
orders, sharded, uuid7, ulid = map(ids.generator, ["orders", "sharded", "uuid7", "ulid"])
# With one machine ID it would sleep after each 256 IDs.
sonyflake = sonyflake_turbo.SonyFlake(*range(1000))
snowflakes = snowflake.SnowflakeGenerator(1)
fastuuid7_str, fastuuid7_uuid = fastuuid7.uuid7_str, fastuuid7.uuid7
fastuuidv7_str, ulid_now = fastuuidv7.uuid7_str, ulid_transform.ulid_now
utils_own, utils_uuid = uuid_utils.uuid7, uuid_utils.compat.uuid7
"""

CONTESTANTS = {
    "snowflake": {
        "nivid": "orders.next_int()",
        "sonyflake-turbo": "next(sonyflake)",
        "snowflake-id": "next(snowflakes)",
    },
    "keyed": {"nivid": "sharded.next_int(key=1001)"},
    "uuid7-text": {
        "nivid": "uuid7.next()",
        "fastuuidv7": "fastuuidv7_str()",
        "fastuuid7": "fastuuid7_str()",
        "uuid-utils": "str(utils_own())",
    },
    "uuid7-object": {
        "nivid": "uuid7.next_uuid()",
        "fastuuid7": "fastuuid7_uuid()",
        "uuid-utils": "utils_uuid()",
    },
    "ulid-text": {
        "nivid": "ulid.next()",
        "ulid-transform": "ulid_now()",
        "python-ulid": "str(ULID())",
    },
}

with nivid.from_text(SETTINGS) as ids:
    ids.init()
    timers = {
        (group, name): timeit.Timer(call, SETUP, globals={"ids": ids})
        for group, calls in CONTESTANTS.items()
        for name, call in calls.items()
    }
    laps: dict[tuple[str, str], list[float]] = {contestant: [] for contestant in timers}
    for _ in range(ROUNDS):
        for contestant, timer in timers.items():
            laps[contestant].append(timer.timeit(BURST) * 1e9 / BURST)
        time.sleep(0.001)

for (group, name), times in laps.items():
    print(group, name, round(statistics.median(times), 1), sep="\t")
