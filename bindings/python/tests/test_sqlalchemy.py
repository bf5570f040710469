"""`nivid.sqlalchemy`, on SQLite."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any
from uuid import UUID

import sqlalchemy as sql
from sqlalchemy import orm
from sqlalchemy.ext.asyncio import create_async_engine

import nivid
from nivid.sqlalchemy import next_id
from support import OnAStore


class Defaults(OnAStore):
    def setUp(self) -> None:
        super().setUp()
        self.metadata = sql.MetaData()
        self.orders = sql.Table(
            "orders",
            self.metadata,
            sql.Column(
                "id", sql.BigInteger, primary_key=True, default=self.default("orders", "user_id")
            ),
            sql.Column("number", sql.String(20), default=self.default("invoices", "user_id")),
            sql.Column("trace", sql.Uuid, default=self.default("uuid7")),
            sql.Column("user_id", sql.Integer),
        )
        engine = sql.create_engine("sqlite://")
        self.addCleanup(engine.dispose)
        self.connection = engine.connect()
        self.addCleanup(self.connection.close)
        self.metadata.create_all(self.connection)

    def default(self, generator: str, key: str | None = None) -> object:
        return next_id(self.ids, generator, key=key)

    def assert_rows(self, connection: sql.Connection, numbers: list[str]) -> None:
        rows = connection.execute(self.orders.select().order_by("number")).all()
        self.assertEqual([row.number for row in rows], numbers)
        self.assertEqual(len({row.trace for row in rows}), len(rows))
        for row in rows:
            self.assertEqual(self.ids.generator("orders").decode(row.id).fields["shard"], row[3])
            self.assertIsInstance(row.trace, UUID)

    @contextlib.contextmanager
    def refuses(self, words: str) -> Iterator[None]:
        with self.assertRaisesRegex(sql.exc.StatementError, words) as caught:
            yield
        self.assertIsInstance(caught.exception.orig, nivid.NividError)

    def test_core_gives_each_row_its_own_id_and_key(self) -> None:
        self.assertEqual(self.ids.open_generators(), [])
        insert, execute = self.orders.insert(), self.connection.execute
        execute(insert.values(user_id=1))
        execute(insert, [{"user_id": 1}, {"user_id": 2}])
        execute(insert.values([{"user_id": 2}, {"user_id": "003"}]))
        returned = execute(insert.returning(self.orders.c.id), [{"user_id": 4}, {"user_id": 5}])
        self.assertEqual(len(set(returned.scalars())), 2)
        numbers = ["1-0001", "1-0002", "2-0001", "2-0002", "3-0001", "4-0001", "5-0001"]
        self.assert_rows(self.connection, [f"INV-{number}" for number in numbers])

    def test_the_orm_learns_the_ids_and_keeps_a_preset_one(self) -> None:
        class Base(orm.DeclarativeBase):
            pass

        class Order(Base):
            __table__ = self.orders
            id: orm.Mapped[int]

        preset = self.ids.generator("orders").next_int(3)
        with orm.Session(self.connection) as session:
            orders = [Order(user_id=1), Order(user_id=2), Order(id=preset, user_id=3)]
            session.add_all(orders)
            session.flush()
            self.assertEqual([order.id % 256 for order in orders], [1, 2, 3])
            self.assertEqual(orders[2].id, preset)
            session.execute(sql.insert(Order), [{"user_id": 4}, {"user_id": 4}])
            session.execute(sql.insert(Order).values([{"user_id": 5}, {"user_id": 6}]))
            numbers = ["1-0001", "2-0001", "3-0001", "4-0001", "4-0002", "5-0001", "6-0001"]
            self.assert_rows(session.connection(), [f"INV-{number}" for number in numbers])

    def test_every_spelling_of_a_uuid_is_one_key(self) -> None:
        seats = sql.Table(
            "seats",
            self.metadata,
            sql.Column("number", sql.BigInteger, default=self.default("tenants", "tenant")),
            sql.Column("tenant", sql.Uuid(as_uuid=False)),
        )
        seats.create(self.connection)
        tenant = str(UUID(int=0xABC))
        spellings = [tenant, tenant.upper(), tenant.replace("-", "")]
        self.connection.execute(seats.insert(), [{"tenant": it} for it in spellings])
        rows = self.connection.execute(seats.select().order_by("number"))
        self.assertEqual(list(map(tuple, rows)), [(1, tenant), (2, tenant), (3, tenant)])

    def test_a_count_for_each_key_is_unique_only_together_with_its_key(self) -> None:
        def insert(name: str, tenant_is_primary: bool, **options: Any) -> list[int]:
            default = self.default("tenants", "tenant")
            number = sql.Column("number", sql.BigInteger, default=default, **options)
            tenant = sql.Column("tenant", sql.String, primary_key=tenant_is_primary)
            table = sql.Table(name, self.metadata, number, tenant)
            table.create(self.connection)
            self.connection.execute(table.insert(), [{"tenant": "a"}, {"tenant": "b"}])
            return list(self.connection.scalars(sql.select(number)))

        with self.refuses("alone.number must be unique by itself, and 'tenants' gives different"):
            insert("alone", False, primary_key=True)
        with self.refuses("indexed.number must be unique by itself"):
            insert("indexed", False, unique=True)
        self.assertEqual(insert("together", True, primary_key=True), [1, 1])

    def test_an_id_that_is_longer_than_its_column_is_refused(self) -> None:
        insert, execute = self.orders.insert(), self.connection.execute
        fits, too_long = {"user_id": 10**10}, {"user_id": 10**11}
        execute(insert, fits)
        with self.refuses("'INV-100000000000-0001' has 21 characters, and orders.number holds 20"):
            execute(insert, too_long)
        with self.refuses("orders.number holds 20"):
            execute(insert.values([fits, too_long]))
        self.assertEqual(
            [row.number for row in execute(self.orders.select())], ["INV-10000000000-0001"]
        )

    def test_an_async_engine_awaits_its_ids(self) -> None:
        async def main() -> None:
            engine = create_async_engine("sqlite+aiosqlite://")
            try:
                async with engine.begin() as connection:
                    await connection.run_sync(self.metadata.create_all)
                    await connection.execute(self.orders.insert(), [{"user_id": 1}] * 2)
                    await connection.run_sync(self.assert_rows, ["INV-1-0001", "INV-1-0002"])
            finally:
                await engine.dispose()

        asyncio.run(main())

    def test_a_row_without_its_key_and_an_insert_from_a_select_are_refused(self) -> None:
        insert, execute = self.orders.insert(), self.connection.execute
        with self.refuses("orders.user_id is empty"):
            execute(insert, {"user_id": None})
        with self.refuses("orders.user_id is empty"):
            execute(insert.values(user_id=sql.func.abs(-1)))
        with self.refuses("orders.user_id is empty"):
            execute(insert.values(user_id=sql.func.abs(sql.bindparam("user_id"))), {"user_id": -1})
        with self.refuses("all its rows the same ID"):
            execute(insert.from_select(["user_id"], sql.select(self.orders.c.user_id)))
