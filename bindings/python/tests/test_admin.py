"""Looking after the store, by methods and by `python -m nivid`."""

import shutil
from datetime import datetime, timedelta, timezone

from support import OnAStore


class Methods(OnAStore):
    def test_a_raise_reaches_an_open_generator(self) -> None:
        users, tenants = self.ids.generator("users"), self.ids.generator("tenants")
        users.next()
        self.assertEqual(self.ids.raise_("users", 5000)["above"], "5000")
        self.assertEqual(users.next_int(), 5001)
        self.ids.raise_("seats", above_all=iter([1, 3, 2]))
        self.assertEqual(self.ids.generator("seats").next_int(), 4)
        self.ids.raise_("tenants", 9, key=7)
        self.assertEqual([tenants.next_int(7), tenants.next_int(8)], [10, 1])
        with self.assertRaisesRegex(TypeError, "list"):
            self.ids.raise_("seats", above_all="500")

    def test_a_remedy_names_an_argument_that_works(self) -> None:
        future = self.ids.generator("logs").make(datetime.now(timezone.utc) + timedelta(days=30))
        self.ids.close()
        ids = self.open()
        with self.fails("invalid-input", "add `force`"):
            ids.raise_("logs", future)
        self.assertEqual(self.error.remedy, "check the layout and its epoch, or add `force`")
        self.assertEqual(ids.raise_("logs", future, force=True)["above"], str(future))

    def test_a_store_that_was_not_created_is_refused(self) -> None:
        other = self.open(store=str(self.directory / "other"))
        with self.fails("not-initialised", "python -m nivid"):
            other.generator("users")
        self.assertIsNone(self.error.retry_after)
        self.assertEqual(other.init(), other.status()["store"]["id"])

    def test_a_restored_store_waits_for_a_way_on(self) -> None:
        self.ids.generator("users").next()
        self.ids.generator("tenants").next("a")
        self.ids.close()
        ids = self.open(store=str(shutil.copytree(self.directory / "ids", self.directory / "copy")))
        with self.fails("store-went-back", "recover()"):
            ids.generator("users").next()
        self.assertTrue(ids.recover()["needs_action"])
        self.assertTrue(ids.recover(100)["was_paused"])
        self.assertEqual(ids.generator("users").next_int(), 102)
        ids.recover(new="seats")
        self.assertEqual(ids.generator("seats").next_int(), 1)
        ids.recover(new="tenants", key=3)
        self.assertEqual(ids.recover()["doubts_new_keys"], ["tenants"])
        ids.recover(new_keys="tenants")
        self.assertEqual(ids.generator("tenants").next_int("d"), 1)


class Command(OnAStore):
    def run_command(self, line: str, code: int = 0) -> str:
        ended = self.python("-m", "nivid", *line.split(), code=code)
        return ended.stdout + ended.stderr

    def test_it_creates_raises_and_recovers_a_store(self) -> None:
        self.assertEqual(self.run_command("init"), f'store_id = "{self.ids.init()}"\n')
        self.run_command("raise users --above=41 --config nivid.toml")
        self.assertIn("next: 42", self.run_command("status"))
        restored = shutil.copytree(self.directory / "ids", self.directory / "restored")
        self.assertIn("--skip", self.run_command("recover --store restored", 1))
        self.assertIn("users", self.run_command("recover --store restored --skip 100"))
        self.assertEqual(self.open(store=str(restored)).generator("users").next_int(), 142)

    def test_a_mistake_is_named_and_changes_nothing(self) -> None:
        for line, words in [
            ("init --stor other", "--stor"),
            ("init postgres://app:hunter2@127.0.0.1/app", "only --store"),
            ("init --config postgres://app:hunter2@127.0.0.1/app", "only --store"),
            ("recover --skip 1 --nothing-lost", "only one of --skip, --nothing-lost"),
            ("recover --skip -1", "-1"),
            ("raise nobody --above 1", "unknown-generator"),
        ]:
            printed = self.run_command(line, 2)
            self.assertIn(words, printed)
            self.assertNotIn("hunter2", printed)
        self.assertFalse((self.directory / "other").exists())
