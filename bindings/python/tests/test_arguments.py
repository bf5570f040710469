"""What is particular to Python's values. bindings/tests/behaviour.txt has the rest."""

import copy
import enum
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

import nivid
from support import OnAStore


class Tenant(enum.IntEnum):
    FIRST = 7


class LikeNumPy:
    def __index__(self) -> int:
        return 7


class Keys(OnAStore):
    def test_an_integer_of_any_type_is_its_decimal_text(self) -> None:
        tenants = self.ids.generator("tenants")
        keys: list[Any] = [7, "7", Tenant.FIRST, LikeNumPy()]
        self.assertEqual([tenants.next_int(key) for key in keys], [1, 2, 3, 4])
        self.assertEqual([tenants.take_ints(1, key)[0] for key in keys], [5, 6, 7, 8])
        self.assertEqual([tenants.next(key=2**70), tenants.next(key=str(2**70))], ["1", "2"])

    def test_nothing_else_passes_for_a_key(self) -> None:
        tenants, plan = self.ids.generator("tenants"), self.ids.shards("orders")
        calls: list[Any] = [tenants.next, tenants.next_int, plan.route_key]
        for call in [*calls, lambda key: tenants.take(1, key)]:
            for key in [True, 1.0, Decimal(1), b"1", (1,)]:
                with self.assertRaisesRegex(TypeError, f"not {type(key).__name__}"):
                    call(key)
            with self.fails("invalid-input", "surrogate"):
                call("\ud800")
        self.assertEqual(tenants.next_int(1), 1)

    def test_none_is_no_key(self) -> None:
        for name in ["orders", "tenants"]:
            with self.fails("invalid-input", "key"):
                self.ids.generator(name).next_int(key=None)
        self.assertEqual(self.ids.generator("users").next_int(None), 1)
        none: Any = None
        with self.assertRaisesRegex(TypeError, "NoneType"):
            self.ids.raise_("tenants", 5, key=none)
        with self.assertRaisesRegex(TypeError, "NoneType"):
            self.ids.recover(new="tenants", key=none)

    def test_a_call_with_other_arguments_takes_no_id(self) -> None:
        tenants: Any = self.ids.generator("tenants")
        for call in [tenants.next, tenants.next_int]:
            self.assertRaises(TypeError, call, 1, 2)
            self.assertRaises(TypeError, call, 1, key=1)
            self.assertRaises(TypeError, call, shard=1)
        self.assertEqual(tenants.next_int(1), 1)


class Values(OnAStore):
    def test_counts_and_ids_are_exact(self) -> None:
        users: Any = self.ids.generator("users")
        for value in [True, 2.0, None]:
            self.assertRaises(TypeError, users.take, value)
            self.assertRaises(TypeError, users.decode, value)
        for count in [-1, 1_000_001, 2**70]:
            with self.fails("invalid-input", str(count)):
                users.take(count)
        self.assertEqual(users.take(1), ["1"])
        self.assertEqual(users.decode(2**53 + 1).fields, {"number": 2**53 + 1})

    def test_a_time_needs_its_zone_and_a_range_covers_its_last_microsecond(self) -> None:
        logs, noon = self.ids.generator("logs"), datetime(2026, 6, 1, 12, tzinfo=timezone.utc)
        with self.fails("invalid-input", "tzinfo"):
            logs.make(noon.replace(tzinfo=None))
        made = logs.make(noon.astimezone(timezone(timedelta(hours=8))))
        self.assertEqual((type(made), logs.decode(made).time), (int, noon))
        first, last = logs.range(noon, noon + timedelta(microseconds=1001))
        self.assertEqual((first, logs.decode(last).time), (made, noon + timedelta(milliseconds=1)))
        self.assertTrue(self.ids.decode(made).is_guess)

    def test_a_uuid_decodes_and_a_far_time_is_an_error(self) -> None:
        self.assertEqual(
            self.ids.decode(self.ids.generator("uuid7").next_uuid()).fields, {"version": 7}
        )
        with self.fails("invalid-input", "unix_ms"):
            _ = self.ids.decode("7" + "Z" * 25).time

    def test_a_uuid_is_like_any_other(self) -> None:
        id = self.ids.generator("uuid7").next_uuid()
        for other in [UUID(str(id)), pickle.loads(pickle.dumps(id))]:
            self.assertEqual((other, hash(other), other.is_safe), (id, hash(id), id.is_safe))

    def test_health_has_pythons_types(self) -> None:
        logs = self.ids.generator("logs")
        logs.take(3)
        health = logs.health()
        assert health is not None and health.reserved_for is not None
        self.assertEqual((health.issued, health.pause), (3, None))
        self.assertGreater(health.reserved_for, timedelta(0))

    def test_an_error_can_be_pickled_and_a_generator_cannot(self) -> None:
        with self.fails("unknown-generator"):
            self.ids.generator("refunds")
        self.assertEqual(str(pickle.loads(pickle.dumps(self.error))), str(self.error))
        self.assertTrue(str(self.error).startswith("unknown-generator: "))
        users = self.ids.generator("users")
        for handle in [self.ids, users, self.ids.shards("orders"), self.ids.public_ids("users")]:
            self.assertRaisesRegex(TypeError, "nivid.open", pickle.dumps, handle)
            self.assertIs(copy.deepcopy(handle), handle)

    def test_threads_share_one_generator(self) -> None:
        def take(_: int) -> list[int]:
            return [self.ids.generator("users").next_int() for _ in range(2000)]

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(sorted(sum(pool.map(take, range(4)), [])), list(range(1, 8001)))
        self.assertEqual(self.ids.open_generators(), [self.ids.generator("users")])


class Settings(OnAStore):
    def test_each_form_reaches_the_same_counter(self) -> None:
        store = self.directory / "ids"
        seats = {"kind": "counter", "timeout": timedelta(seconds=7.5), "step": None}
        logs = {"layout": "time:41,node:10,sequence:12", "epoch": date(2026, 1, 1)}
        forms = [
            nivid.from_text(f"store = '{store}'\ngenerators.seats.kind = 'counter'"),
            nivid.from_values({"store": store, "generators": {"seats": seats, "logs": logs}}),
            nivid.from_properties({"store": str(store), "generators.seats.kind": "counter"}),
        ]
        for number, ids in enumerate(forms, 1):
            with ids:
                self.assertEqual(ids.generator("seats").next_int(), number)

    def test_an_unset_variable_does_not_choose_the_default_store(self) -> None:
        unset: Any = None
        for key in ["store", "servers"]:
            with self.fails("invalid-input", f"{key} has no value"):
                nivid.from_values({key: unset})
        with self.fails("invalid-input", "servers[0] has no value"):
            nivid.from_properties({"servers[0]": unset})
        with nivid.from_values({"store": self.directory / "ids", "servers": unset}) as ids:
            self.assertEqual(ids.init(), self.ids.init())

    def test_the_store_stays_when_the_working_directory_changes(self) -> None:
        printed = self.program("""
            import os, nivid
            forms = [nivid.open("nivid.toml"), nivid.open(store="ids")]
            forms.append(nivid.from_values({"store": "ids"}))
            os.chdir("ids")
            print(*(ids.status()["store"]["id"] for ids in forms))
        """)
        self.assertEqual(printed, [self.ids.init()] * 3)

    def test_values_that_no_file_could_hold_are_refused(self) -> None:
        endless: dict[str, object] = {}
        endless["server"] = endless
        with self.fails("invalid-input", "hold itself"):
            nivid.from_values(endless)
        with self.fails("invalid-input", "finite"):
            nivid.from_values({"store": float("nan")})
        self.assertRaisesRegex(TypeError, "set", nivid.from_values, {"servers": {"a"}})
