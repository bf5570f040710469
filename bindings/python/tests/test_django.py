"""`nivid.django`, on SQLite."""

import io
import shutil
from pathlib import Path

import django
from django.conf import settings
from django.core import serializers
from django.core.management import call_command
from django.db import IntegrityError, connection, models, transaction
from django.forms import modelform_factory
from django.test.utils import CaptureQueriesContext, isolate_apps, override_settings
from django.views.debug import SafeExceptionReporterFilter

import nivid
from nivid.django import NividField, ids
from support import OnAStore

DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
settings.configure(INSTALLED_APPS=["shop"], DATABASES=DATABASES, SECRET_KEY="unused")
django.setup()
call_command("migrate", run_syncdb=True, verbosity=0)

from shop.models import Admin, MistakenSeat, Order, Seat, User  # noqa: E402


class Fields(OnAStore):
    def setUp(self) -> None:
        super().setUp()
        overridden = override_settings(NIVID=self.settings)
        overridden.enable()
        self.addCleanup(overridden.disable)
        self.addCleanup(ids().close)
        User.objects.all().delete()

    def test_only_saving_takes_an_id(self) -> None:
        User(name="Ann").full_clean()
        form = modelform_factory(User, fields="__all__")({"name": "Ann"})
        self.assertEqual((list(form.fields), form.is_valid()), (["name"], True))
        self.assertEqual(ids().open_generators(), [])
        with CaptureQueriesContext(connection) as queries:
            user = form.save()
        self.assertEqual([query["sql"].split()[0] for query in queries], ["INSERT"])
        user.save()
        self.assertEqual([user.id, Admin.objects.create().id, User.objects.count()], [1, 2, 2])

    def test_each_row_gets_the_ids_of_its_own_key(self) -> None:
        users = [User(), User()]
        orders = [Order(user=users[0]), Order(user=users[1]), Order(user_id="001")]
        User.objects.bulk_create(users)
        Order.objects.bulk_create(orders)
        orders.append(Order.objects.create(user=users[1]))
        numbers = ["INV-1-0001", "INV-2-0001", "INV-1-0002", "INV-2-0002"]
        self.assertEqual([order.number for order in orders], numbers)
        self.assertEqual([order.id % 256 for order in orders], [1, 2, 1, 2])
        self.assertEqual(len({order.trace for order in orders}), 4)
        self.assertEqual(
            list(Order.objects.order_by("trace").values_list("id", "number")),
            [(order.id, order.number) for order in orders],
        )
        for order in [Order(), Order(user_id=models.Value(1))]:
            with self.fails("invalid-input", "shop.Order.id takes its key from user"):
                order.save()

    def test_a_count_for_each_key_cannot_be_the_primary_key(self) -> None:
        with self.fails("invalid-input", "shop.MistakenSeat.id must be unique by itself"):
            MistakenSeat.objects.create(tenant="a")
        self.assertEqual([Seat.objects.create(tenant=it).number for it in "aba"], [1, 1, 2])

    def test_an_id_that_is_longer_than_its_column_is_refused(self) -> None:
        fits, too_long = User.objects.bulk_create([User(id=10**10), User(id=10**11)])
        self.assertEqual(Order.objects.create(user=fits).number, "INV-10000000000-0001")
        with self.fails("invalid-input", "21 characters, and shop.Order.number holds 20"):
            Order.objects.create(user=too_long)
        self.assertEqual(Order.objects.count(), 1)

    def test_a_preset_id_is_kept_and_a_fixture_loads_twice(self) -> None:
        User(id=500).save()
        User.objects.bulk_create([User(id=501), User()])
        fixture = serializers.serialize("json", User.objects.all())
        for loaded in serializers.deserialize("json", fixture):
            loaded.save()
        self.assertEqual(sorted(user.id for user in User.objects.all()), [1, 500, 501])

    def test_a_new_row_never_overwrites_an_imported_one(self) -> None:
        User.objects.bulk_create([User(id=1, name="old"), User(id=2, name="old")])
        duplicate = User.objects.get(id=1)
        duplicate.pk, duplicate.name = None, "new"
        for user in [User(name="new"), duplicate]:
            with self.assertRaises(IntegrityError), transaction.atomic():
                user.save()
        self.assertEqual({user.name for user in User.objects.all()}, {"old"})

    def test_the_setting_may_be_a_nivid_and_not_a_dict(self) -> None:
        users = {"kind": "counter", "start": 70}
        values = {"store": self.directory / "other", "generators": {"users": users}}
        with override_settings(NIVID=nivid.from_values(values)), ids():
            ids().init()
            self.assertEqual(User.objects.create().id, 70)
        with override_settings(NIVID=values), self.fails("invalid-input", "nivid.from_values"):
            User.objects.create()

    def test_an_error_report_does_not_show_the_stores_password(self) -> None:
        with override_settings(NIVID=nivid.from_values({"store": "redis://:hunter2@127.0.0.1"})):
            shown = repr(SafeExceptionReporterFilter().get_safe_settings()["NIVID"])
        self.assertIn("Nivid", shown)
        self.assertNotIn("hunter2", shown)

    @isolate_apps("shop")
    def test_the_checks_find_a_wrong_key_and_a_default(self) -> None:
        class Wrong(models.Model):
            id = NividField("orders", key="usr", primary_key=True)
            other = NividField("users", default=5)

            class Meta:
                app_label = "shop"

        self.assertEqual([it.id for it in Wrong.check()], ["nivid.E001", "nivid.E002"])
        call_command("check", fail_level="WARNING", stdout=io.StringIO())

    def test_migrations_keep_the_fields_and_need_no_store(self) -> None:
        shop = shutil.copytree(Path(__file__).with_name("shop"), self.directory / "shop")
        shutil.rmtree(self.directory / "ids")
        (self.directory / "project.py").write_text(f"INSTALLED_APPS = ['shop']\n{DATABASES = }")
        for command in ["makemigrations shop", "migrate", "makemigrations --check"]:
            self.python("-m", "django", *command.split(), "--settings", "project")
        self.assertIn(
            "nivid.django.NividField(generator='orders', key='user', primary_key=True,",
            (shop / "migrations/0001_initial.py").read_text(),
        )
